//! The executor of commands: lay out the inputs, run the program, collect and send the outputs.

mod inputs;
mod outputs;
mod resources;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use tally_model::record::CommandWork;
use tally_model::worker::WorkerInfo;
use tally_model::{File, ProjectId, Stage};
use tally_protocol::poll::{Assignment, AttemptResult};

use crate::attempt::Attempt;
use crate::blobs::Pinned;
use crate::error::Failure;
use crate::programs::SearchPath;
use crate::supervisor::{Ending, Program, Supervisors};
use crate::transfer::Transfers;
use crate::user::JobUsers;
use crate::{WorkerError, blocking};
pub(crate) use resources::resource_variable;
use workspace::{Workspace, Workspaces};

pub(crate) struct CommandExecutor {
    workspaces: Arc<Workspaces>,
    transfers: Transfers,
    supervisors: Arc<Supervisors>,
    search_path: SearchPath,
    /// The names of the counted resources that the worker has.
    resources: Vec<String>,
}

impl CommandExecutor {
    pub(crate) fn new(
        state_dir: &Path,
        identity: &str,
        info: &WorkerInfo,
        users: JobUsers,
        search_path: SearchPath,
        transfers: Transfers,
        supervisors: Arc<Supervisors>,
    ) -> Result<Self, WorkerError> {
        let workspaces = Arc::new(Workspaces::open(state_dir, identity, users)?);
        let resources = info.resources.keys().cloned().collect();
        Ok(Self { workspaces, transfers, supervisors, search_path, resources })
    }

    /// The directory below which commands run.
    pub(crate) fn directory(&self) -> &Path {
        &self.workspaces.root
    }

    pub(crate) async fn execute(
        &self,
        assignment: &Assignment,
        work: &CommandWork,
        attempt: &Arc<Attempt>,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let workspace = self.prefetch(assignment.project, work, attempt, result).await?;
        if let Err(failure) = self.build(assignment, work, &workspace, attempt, result).await {
            let own_bytes = inputs::resolve(&work.inputs)?.iter().map(|file| file.bytes).sum();
            let spare_bytes = self.transfers.blobs.evictable_bytes().saturating_sub(own_bytes);
            return Err(blocking(move || workspace.blame(failure, spare_bytes)).await);
        }
        attempt.leave_slot();
        if !work.outputs.is_empty() {
            result.outputs = self.upload(work, workspace, attempt, result).await?;
        }
        Ok(())
    }

    async fn prefetch(
        &self,
        project: Option<ProjectId>,
        work: &CommandWork,
        attempt: &Arc<Attempt>,
        result: &mut AttemptResult,
    ) -> Result<Workspace, Failure> {
        let began = Instant::now();
        let files = inputs::resolve(&work.inputs)?;
        let blobs = self.transfers.blobs.clone();
        let pins = blobs.pin(files.iter().map(File::blob).collect::<BTreeSet<_>>());
        let downloaded = attempt.unless_halted(self.transfers.fetch(&pins, attempt)).await?;
        let (workspaces, owner) = (self.workspaces.clone(), attempt.clone());
        let workspace = blocking(move || {
            // The job gets copies, so the originals are free to go once those are made.
            let _pins: Vec<Pinned> = pins;
            let workspace = workspaces.create(owner.id, project)?;
            inputs::lay_out(&files, &blobs, &workspace, &owner)?;
            workspace.hand_over().map_err(Failure::cannot("give the job its directory"))?;
            Ok::<_, Failure>(workspace)
        })
        .await?;
        result.measured.prefetch = Some(attempt.transfer(began, downloaded));
        Ok(workspace)
    }

    async fn build(
        &self,
        assignment: &Assignment,
        work: &CommandWork,
        workspace: &Workspace,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let program = Program {
            argv: work.argv.clone(),
            env: self.environment(assignment, work, workspace),
            directory: workspace.directory.clone(),
            user: workspace.account.user,
            separation: workspace.account.separation.clone(),
            splits_output: false,
        };
        attempt.start_build().await?;
        let log = |_, bytes: &[u8]| attempt.log.write(bytes);
        let exit = self.supervisors.run(program, assignment.timeout, attempt, log).await?;
        result.measured.build_secs = Some(exit.secs);
        result.measured.cpu_secs = Some(exit.usage.cpu_secs);
        result.measured.peak_bytes = Some(exit.usage.peak_bytes);
        if let Ending::Exited(code) = exit.ending {
            result.exit_code = Some(code);
        }
        exit.check(Failure::of_job)
    }

    async fn upload(
        &self,
        work: &CommandWork,
        workspace: Workspace,
        attempt: &Arc<Attempt>,
        result: &mut AttemptResult,
    ) -> Result<Vec<File>, Failure> {
        attempt.enter(Stage::Upload);
        let began = Instant::now();
        let (wanted, blobs, owner) =
            (work.outputs.clone(), self.transfers.blobs.clone(), attempt.clone());
        let (files, pins) =
            blocking(move || outputs::collect(wanted, &workspace, &blobs, &owner)).await?;
        result.measured.disk = Some(attempt.transfer(began, files.iter().map(|file| file.bytes)));
        if let Some(blobs) = self.transfers.enclosable(&pins, attempt) {
            result.enclosed.get_or_insert_default().blobs = blobs;
            return Ok(files);
        }
        let began = Instant::now();
        let sent = attempt.unless_halted(self.transfers.upload(&pins, attempt)).await?;
        result.measured.upload = Some(attempt.transfer(began, sent));
        Ok(files)
    }

    fn environment(
        &self,
        assignment: &Assignment,
        work: &CommandWork,
        workspace: &Workspace,
    ) -> BTreeMap<String, String> {
        let scratch = workspace.scratch.display().to_string();
        let given = [
            ("PATH", self.search_path.to_string()),
            ("HOME", scratch.clone()),
            ("TMPDIR", scratch),
            ("TALLY_JOB", assignment.job.to_string()),
            ("TALLY_JOB_NAME", assignment.name.clone()),
            ("TALLY_RUN", assignment.run.to_string()),
            ("TALLY_ATTEMPT", assignment.attempt.to_string()),
            ("TALLY_CORES", assignment.cores.to_string()),
        ];
        given
            .into_iter()
            .chain(workspace.account.name.clone().map(|name| ("USER", name)))
            .map(|(name, value)| (name.into(), value))
            .chain(work.env.clone())
            .chain(resources::variables(&self.resources, &assignment.indices))
            .collect()
    }

    pub(crate) async fn shut_down(&self) {
        let workspaces = self.workspaces.clone();
        blocking(move || workspaces.close()).await;
    }
}
