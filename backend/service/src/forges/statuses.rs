//! The statuses that stand for a run. Whoever can see the repository reads them, so they quote no log
//! and no error.

use std::collections::BTreeMap;

use tally_forge::{State, Status};
use tally_model::record::Work;
use tally_model::text::path_segment;
use tally_model::units::Span;
use tally_model::{JobState, RunState};
use tally_store::{RunRow, Scope, TargetRow};

use super::Forges;
use crate::{Result, TaskConfig};

/// The most attributes of one commit that get a status of their own.
const MAX_ATTRIBUTES: u32 = 50;
/// Stands for the whole run among the attributes that a commit has been told of.
const WHOLE_RUN: &str = "";

impl Forges {
    pub(super) fn awaiting_approval(
        &self,
        TaskConfig { project, name, .. }: &TaskConfig,
    ) -> Status {
        Status {
            name: format!("tally/{project}/{name}"),
            state: State::Waiting,
            description: "Waits for a member's approval, as it is from a fork".into(),
            link: self.config.link(&format!(
                "/tasks/{}/{}",
                path_segment(project),
                path_segment(name)
            )),
        }
    }

    /// A run's statuses by attribute, with its own last. An attribute that its commit has been `told`
    /// of has one even if it no longer fails.
    pub(super) async fn statuses(
        &self,
        run: &RunRow,
        told: &BTreeMap<String, String>,
    ) -> Result<Vec<(String, Status)>> {
        let whole = self.of_run(run);
        let earlier = Vec::from_iter(told.keys().map(String::as_str).filter(|it| *it != WHOLE_RUN));
        let found = self.store.named_targets(run.id, &earlier).await?;
        let mut broken = self.store.broken_targets(run.id, MAX_ATTRIBUTES).await?;
        broken.retain(|it| it.attribute != WHOLE_RUN && !told.contains_key(&it.attribute));
        broken.truncate((MAX_ATTRIBUTES as usize).saturating_sub(earlier.len()));

        let targets = earlier.iter().map(|attribute| (*attribute, found.get(*attribute)));
        let targets =
            Vec::from_iter(targets.chain(broken.iter().map(|it| (&*it.attribute, Some(it)))));
        let mut statuses = Vec::new();
        for (attribute, target) in targets {
            let status = match target {
                Some(target) => self.of_target(target, &whole).await?,
                None => whole.clone(),
            };
            statuses.push((
                attribute.into(),
                Status { name: format!("{}: {attribute}", whole.name), ..status },
            ));
        }
        statuses.push((WHOLE_RUN.into(), whole));
        Ok(statuses)
    }

    fn of_run(&self, run: &RunRow) -> Status {
        let took = Span(run.ended_at.unwrap_or(run.created_at).since(run.created_at));
        let (state, description) = match run.state {
            RunState::Running => (State::Running, "Running".into()),
            RunState::Succeeded => (State::Succeeded, format!("Succeeded in {took}")),
            RunState::Failed => (State::Failed, format!("Failed after {took}")),
            RunState::Cancelled => (State::Cancelled, "Cancelled".into()),
        };
        let name = format!("tally/{}/{}", run.project, run.task.as_deref().unwrap_or_default());
        Status { name, state, description, link: self.config.link(&format!("/runs/{}", run.id)) }
    }

    async fn of_target(&self, target: &TargetRow, whole: &Status) -> Result<Status> {
        let (state, description) = match target.state {
            _ if target.left_out.is_some() => (State::Succeeded, "Left out"),
            JobState::Succeeded => (State::Succeeded, "Succeeded"),
            JobState::Failed => (State::Failed, "Failed"),
            JobState::Skipped => (State::Failed, "Something that it needs has failed"),
            JobState::Cancelled => (State::Cancelled, "Cancelled"),
            JobState::Blocked | JobState::Queued | JobState::Running => (State::Running, "Running"),
        };
        let detail = match target.job.filter(|_| state == State::Failed) {
            Some(job) => self.store.job_detail(&Scope::All, job).await?,
            None => None,
        };
        let page = detail.map(|detail| match detail.definition.work {
            Work::Derivation(work) if let Some(earlier) = work.failed_in => {
                format!("/jobs/{earlier}/log")
            }
            _ if detail.job.attempts > 0 => format!("/jobs/{}/log", detail.job.id),
            // Its page has the error of its evaluation, or leads to what it needs.
            _ => format!("/jobs/{}", detail.job.id),
        });
        let link = page.map_or(whole.link.clone(), |page| self.config.link(&page));
        Ok(Status { name: whole.name.clone(), state, description: description.into(), link })
    }
}
