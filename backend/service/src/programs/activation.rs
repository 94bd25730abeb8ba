//! The activation filter, whose exit status says whether a job may start now.

use std::sync::Arc;

use serde_json::json;
use tally_model::record::{JobDefinition, RunRecord};
use tally_model::{JobId, Timestamp};
use tally_pool::Pool;
use tally_protocol::programs::VERSION;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::ProgramRunner;
use super::process::{Keep, last_line, run};
use crate::config::Program;
use crate::scheduler::Question;
use crate::{Error, Result};

/// The most activation filters that run at once.
pub(super) const AT_ONCE: usize = 16;

/// A queued job with its run.
type Subject = (RunRecord, JobDefinition);

/// What the filter said of a job.
#[must_use]
pub(crate) struct Answer {
    runner: Arc<ProgramRunner>,
    job: JobId,
    filter: Program,
    subject: Option<Subject>,
    verdict: Result<(), String>,
}

impl Answer {
    /// Gives it to the pool, unless the job or the filter has changed since. Says whether it did.
    pub(crate) fn give(self, pool: &mut Pool, now: Timestamp) -> bool {
        let is_same_job = match (&self.subject, pool.to_activate(self.job)) {
            (Some((old_run, old)), Some((run, definition))) => {
                *old == definition
                    && old_run.project == run.project
                    && old_run.status.terms == run.status.terms
            }
            (None, Some(_)) => false,
            (_, None) => true,
        };
        let is_current = is_same_job && self.filter == self.runner.configured().activation;
        if is_current {
            pool.activate(self.job, self.verdict, now);
        }
        is_current
    }
}

impl ProgramRunner {
    /// Answers the pool's questions for ever.
    pub(crate) async fn answer_activations(self: Arc<Self>) {
        let requests = self.scheduler.program_requests();
        let mut asked = requests.asked.subscribe();
        let mut open = JoinSet::new();
        loop {
            for Question { job, pool_gone } in requests.take_questions() {
                let answering = self.clone().answer(job, pool_gone.clone());
                open.spawn(pool_gone.run_until_cancelled_owned(answering));
            }
            tokio::select! {
                _ = asked.changed() => {}
                Some(_) = open.join_next() => {}
            }
        }
    }

    /// Asks until the pool has its one answer. An error means that this pool is going, and the
    /// next asks for itself.
    async fn answer(self: Arc<Self>, job: JobId, pool_gone: CancellationToken) -> Result<()> {
        loop {
            let (answer, pool_gone) = (self.ask_activation(job).await?, pool_gone.clone());
            let give =
                move |pool: &mut Pool, now| pool_gone.is_cancelled() || answer.give(pool, now);
            if self.scheduler.change(give).await? {
                self.scheduler.events().publish_farm();
                return Ok(());
            }
        }
    }

    /// Runs the filter on a job. Without a filter, or if the job is not queued, the answer is yes.
    pub(crate) async fn ask_activation(self: &Arc<Self>, job: JobId) -> Result<Answer> {
        let runner = Arc::clone(self);
        let _at_work = runner.at_work();
        let _turn = self.activation_turns.acquire().await.map_err(Error::internal)?;
        let filter = runner.configured().activation.clone();
        let subject = self.scheduler.read(move |pool, _| pool.to_activate(job)).await?;
        let verdict = match subject.as_ref().filter(|_| filter.is_set()) {
            Some(subject) => {
                let request = self.activation_request(job, subject);
                let judged =
                    self.scheduler.stopping().run_until_cancelled(judge(&filter, job, request));
                judged.await.ok_or_else(Error::unavailable)?
            }
            None => Ok(()),
        };
        Ok(Answer { runner, job, filter, subject, verdict })
    }

    fn activation_request(&self, job: JobId, (run, definition): &Subject) -> String {
        let request = json!({
            "version": VERSION,
            "id": job,
            "project": self.directory.project_name(run.project),
            "run": {
                "id": run.id,
                "task": run.task,
                "submitter": run.submitter,
                "priority": run.status.terms.priority,
                "created_at": run.created_at,
            },
            "job": definition,
        });
        format!("{request}\n")
    }
}

/// Yes, or why not in words for all who can see the job.
async fn judge(filter: &Program, job: JobId, request: String) -> Result<(), String> {
    match run(&filter.command, request.as_bytes(), Keep::Tail, filter.timeout).await {
        Ok(ended) if ended.status.success() => Ok(()),
        Ok(ended) => Err(last_line(&ended.output)
            .or(ended.last_error_line)
            .unwrap_or_else(|| format!("nothing, and it ended with {}", ended.status))),
        Err(failure) => {
            tracing::warn!("the activation filter failed on job {job}: {}", failure.in_full());
            Err(format!("nothing, as {}", failure.problem))
        }
    }
}
