//! Builds: each request becomes one run, and how that ends becomes Nix's results.

use std::collections::BTreeMap;

use tally_client::ClientError;
use tally_client::diagnosis::{self, FAILED_JOBS_SHOWN, FailedJob};
use tally_model::nix::StorePath;
use tally_model::record::RunOptions;
use tally_model::text::printable_log;
use tally_model::{JobState, RunState};
use tally_nix::copy::Spool;
use tally_nix::daemon::server::{self, Outcome, Outputs, Wanted, answer};
use tally_nix::daemon::wire::Message;
use tally_nix::derivation::{Derivation, Unsupported};
use tally_nix::nar;
use tally_nix::untrusted::UntrustedPaths;
use tally_protocol::api::Run;
use tally_protocol::nix::{BuildSpec, Target, TargetSpec};

use crate::query::{not_cached, outputs_by_derivation};
use crate::{Farm, Peer, RequestError, Served, follow, refused, send};

/// The name of the file that stands in for a `.drv` file.
const RESOLVED_NAME: &str = "resolved-derivation";

/// How a run has ended.
#[derive(Default)]
struct RunResult {
    targets: BTreeMap<StorePath, Target>,
    /// What went wrong, if anything did.
    report: String,
}

impl Farm {
    /// Builds a derivation that comes without its `.drv` closure.
    pub(crate) async fn build_resolved(
        &self,
        path: StorePath,
        derivation: &Derivation,
        untrusted: &UntrustedPaths,
        peer: &mut Peer,
    ) -> Served<Message> {
        let target = self.target_for(path, derivation, untrusted).await?;
        let mut result = self.run(vec![target], peer).await?;
        Ok(answer().outcome(&match result.targets.pop_first() {
            Some((_, target)) if target.state == JobState::Succeeded => Ok(target.outputs),
            _ => Err(result.report),
        }))
    }

    /// Fails unless all that is wanted can be had.
    pub(crate) async fn build_all(&self, wanted: &[Wanted], peer: &mut Peer) -> Served<()> {
        let (outcomes, report) = self.build(wanted, peer).await?;
        first_failure(&outcomes, report)
    }

    /// Answers with a result for each thing that is wanted.
    pub(crate) async fn build_each(&self, wanted: &[Wanted], peer: &mut Peer) -> Served<Message> {
        let (outcomes, report) = self.build(wanted, peer).await?;
        // Nix's build hook asks for one thing, and overlooks a result that is a failure.
        if wanted.len() == 1 {
            first_failure(&outcomes, report)?;
        } else if !report.is_empty() {
            let note = server::note(&format!("error: {report}"));
            send(&mut peer.writer, &note).await.map_err(RequestError::Broken)?;
        }
        let results = wanted.iter().zip(&outcomes);
        Ok(answer().list(results, |reply, (wanted, outcome)| reply.wanted(wanted).outcome(outcome)))
    }

    async fn build(&self, wanted: &[Wanted], peer: &mut Peer) -> Served<(Vec<Outcome>, String)> {
        let missing = self.unknown(wanted).await?;
        let targets = outputs_by_derivation(wanted).into_iter();
        let targets =
            Vec::from_iter(targets.map(|(path, outputs)| TargetSpec { outputs, ..target(path) }));
        let result =
            if targets.is_empty() { RunResult::default() } else { self.run(targets, peer).await? };
        let outcome = |wanted: &Wanted| match wanted.outputs {
            Outputs::None if missing.contains(&wanted.path) => Err(not_cached(&wanted.path)),
            Outputs::None => Ok(BTreeMap::new()),
            _ => result.outcome(wanted),
        };
        Ok((wanted.iter().map(outcome).collect(), result.report))
    }

    async fn target_for(
        &self,
        path: StorePath,
        derivation: &Derivation,
        untrusted: &UntrustedPaths,
    ) -> Served<TargetSpec> {
        if self.has(&path).await? {
            return Ok(target(path));
        }
        if let Some(feature) = derivation.unsupported_feature() {
            return Err(refused(Unsupported { feature, derivation: path }));
        }
        if self.cache.trusted {
            let resolved = Some(self.add_derivation(RESOLVED_NAME, derivation).await?);
            Ok(TargetSpec { resolved, ..target(path) })
        } else if derivation.is_fixed() {
            let derivation = self.with_checkable_inputs(&path, derivation, untrusted).await?;
            // Its output follows from its hash alone, so as it is it makes a sound `.drv` file.
            Ok(target(self.add_derivation(path.name(), &derivation).await?))
        } else {
            Err(refused(format!(
                "the farm does not take {path} without its .drv closure, since it could claim any \
                 output. Use Nix 2.16 or later, or Lix, which send that closure; or build with \
                 `--store ssh-ng://… --eval-store auto`; or ask a superuser for a token from \
                 `tally token create --role member --trusted`"
            )))
        }
    }

    async fn with_checkable_inputs(
        &self,
        path: &StorePath,
        derivation: &Derivation,
        untrusted: &UntrustedPaths,
    ) -> Served<Derivation> {
        if !derivation.sources.iter().any(|source| untrusted.contains(source)) {
            return Ok(derivation.clone());
        }
        let mut spool = Spool::new().map_err(refused)?;
        let derivation = untrusted.copy_for(derivation, &mut spool).await.map_err(|error| {
            refused(format!(
                "Nix sends {path} without its .drv closure, and the farm cannot use the inputs \
                 that were built here: {error}. First run `nix copy --derivation --to ssh-ng://… \
                 {path}`, and the farm builds them itself"
            ))
        })?;
        self.upload(spool).await.map(|()| derivation)
    }

    async fn add_derivation(&self, name: &str, derivation: &Derivation) -> Served<StorePath> {
        let references = derivation.references().cloned().collect();
        let (info, nar) =
            nar::from_text(name, &derivation.to_text(), references).map_err(refused)?;
        self.add(&info, nar.as_slice()).await?;
        Ok(info.path)
    }

    async fn run(&self, targets: Vec<TargetSpec>, peer: &mut Peer) -> Served<RunResult> {
        let options = RunOptions {
            build_request: true,
            attached: true,
            fail_fast: !self.options.keep_going,
            ..RunOptions::default()
        };
        let project = self.options.project.clone();
        let spec = BuildSpec { project, targets, options, ..BuildSpec::default() };
        let submitted = self.client.submit_build(&spec).idempotent().retrying().await?;
        let run = follow::until_ended(&self.client, &submitted, peer).await?;
        Ok(self.client.retrying(async || self.result(&run).await).await?)
    }

    async fn result(&self, run: &Run) -> Result<RunResult, ClientError> {
        let targets = self.client.list_targets(run.id).all().await?;
        let targets = targets.into_iter().filter_map(|it| Some((it.derivation.clone()?, it)));
        let report = match run.state {
            RunState::Succeeded => String::new(),
            _ => self.report(run).await?,
        };
        Ok(RunResult { targets: targets.collect(), report })
    }

    async fn report(&self, run: &Run) -> Result<String, ClientError> {
        let mut parts = vec![format!(
            "run {} on the farm {}.",
            run.id,
            match run.state {
                RunState::Cancelled => "was cancelled",
                _ => "failed",
            }
        )];
        parts.extend(diagnosis::failures(&self.client, run.id).await?.iter().map(describe));
        if run.counts.failed > FAILED_JOBS_SHOWN.into() {
            parts.push(format!("{} jobs failed in all.", run.counts.failed));
        } else if run.counts.failed == 0 {
            let cancelled = diagnosis::jobs(&self.client, run.id, JobState::Cancelled, 1).await?;
            parts.extend(
                cancelled.into_iter().filter_map(|job| {
                    Some(format!("Job {}, {}: {}", job.id, job.name, job.message?))
                }),
            );
        }
        Ok(printable_log(parts.join("\n").as_bytes()))
    }
}

impl RunResult {
    fn outcome(&self, wanted: &Wanted) -> Outcome {
        let path = &wanted.path;
        let target = self.targets.get(path).ok_or_else(|| not_cached(path))?;
        if let Some(name) = wanted.names().into_iter().find(|it| !target.outputs.contains_key(*it))
        {
            return Err(format!("derivation '{path}' has no output {name:?}"));
        }
        let outputs = target.outputs.clone().into_iter();
        match target.state {
            JobState::Succeeded => Ok(outputs.filter(|(name, _)| wanted.includes(name)).collect()),
            JobState::Failed => Err(format!("builder for '{path}' failed")),
            JobState::Skipped => Err(format!("a dependency of '{path}' failed to build")),
            _ => Err(format!("the build of '{path}' was cancelled")),
        }
    }
}

/// Two derivations may have one name, so the hash stays in the attribute.
fn target(derivation: StorePath) -> TargetSpec {
    let attribute = derivation.base_name().into();
    TargetSpec { attribute, derivation: Some(derivation), ..TargetSpec::default() }
}

fn first_failure(outcomes: &[Outcome], report: String) -> Served<()> {
    match outcomes.iter().find_map(|outcome| outcome.as_ref().err()) {
        None => Ok(()),
        Some(why) if report.is_empty() => Err(refused(why)),
        Some(_) => Err(RequestError::Refused(report)),
    }
}

/// A failed job with the end of its log, in the form in which Nix quotes one.
fn describe(failed: &FailedJob) -> String {
    let mut lines = vec![format!("{}: {}", failed.heading(), failed.message)];
    let log = String::from_utf8_lossy(&failed.last_lines);
    if !log.is_empty() {
        lines.push(format!("last {} log lines:", log.lines().count()));
        lines.extend(log.lines().map(|line| format!("> {line}")));
    }
    if failed.is_cut {
        lines.push(format!("The whole log is on the farm's board, at /jobs/{}.", failed.job.id));
    }
    lines.join("\n")
}
