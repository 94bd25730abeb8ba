//! Bringing one forge's statuses up to date. Each forge has a loop of its own, which sends one status
//! at a time. It always sends how a commit stands now, so an old state never follows a newer one.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tally_forge::{Error as ForgeError, Forge, Status};
use tally_model::nix::GitRef;
use tally_model::{RunState, Timestamp};
use tally_protocol::api::ForgeTrouble;
use tally_store::Unreported;
use tokio::time::{Instant, sleep};

use super::{Forges, lock};
use crate::Result;
use crate::scheduler::Topic;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// One pass over all that a forge has yet to be told.
struct Pass<'a> {
    forge: &'a Forge,
    /// The last error. Unless it is only that of one repository, it ends the pass.
    error: Option<ForgeError>,
    denied: HashSet<String>,
}

impl Forges {
    /// Reports to a forge for ever.
    pub(crate) async fn report(self: Arc<Self>, name: String) {
        let (host, mut pause) = (&self.hosts[&name], SHORTEST_PAUSE);
        loop {
            let mut news = self.scheduler.events().subscribe(Topic::Statuses);
            let mut pass = Pass { forge: &host.forge, error: None, denied: HashSet::new() };
            if self.report_all(&name, &mut pass).await.is_err() {
                sleep(SHORTEST_PAUSE).await;
                continue;
            }
            self.note_trouble(&name, pass.error.as_ref());
            pause = match pass.error {
                None => {
                    news.wait_until(Instant::now() + LONGEST_PAUSE).await;
                    SHORTEST_PAUSE
                }
                // Other repositories need not wait for that one.
                Some(ForgeError::Denied(_)) => {
                    news.wait_until(Instant::now() + pause).await;
                    LONGEST_PAUSE.min(2 * pause)
                }
                Some(error) => {
                    sleep(if let ForgeError::Limited(wait) = error { wait } else { pause }).await;
                    LONGEST_PAUSE.min(2 * pause)
                }
            };
            // While the service stops, nothing above waits, and only a loop that yields can be dropped.
            tokio::task::yield_now().await;
        }
    }

    async fn report_all(&self, name: &str, pass: &mut Pass<'_>) -> Result<()> {
        self.scheduler.health()?;
        for task in self.current.tasks().iter().filter(|task| task.forge.as_deref() == Some(name)) {
            let key = self.directory.task_key(task)?;
            for row in self.store.waiting_refs(&key, true).await? {
                let status = self.awaiting_approval(task);
                // Anybody can open a pull request of a commit that is green, which must stay so.
                if self.store.has_run_at(&key, &row.revision).await?
                    || pass.send(&task.repository, &row.revision, Some(&row.name), &status).await
                {
                    self.store.note_reported_ref(&key, &row).await?;
                }
            }
        }
        for run in self.store.unreported_runs(name).await? {
            if pass.may_call(&run.repository) {
                self.report_run(&run, pass).await?;
            }
        }
        Ok(())
    }

    async fn report_run(&self, unreported: &Unreported, pass: &mut Pass<'_>) -> Result<()> {
        // That a pull request was closed says nothing about a commit that a branch has too.
        let runs = self.store.runs_at_same_commit(unreported.run).await?;
        let run = runs.iter().find(|run| run.state != RunState::Cancelled).or(runs.first());
        let (mut told, mut is_all) = (self.store.reported(unreported.run).await?, true);
        if let Some((run, commit)) = run.and_then(|run| Some((run, run.revision.as_ref()?))) {
            let fork = run.origin.git_ref.as_ref().filter(|_| run.origin.from_fork);
            for (key, status) in self.statuses(run, &told).await? {
                let Status { state, description, link, .. } = &status;
                let text =
                    format!("{state:?} {description} {}", link.as_deref().unwrap_or_default());
                if told.get(&key) != Some(&text) {
                    is_all = pass.send(&unreported.repository, commit, fork, &status).await;
                    if !is_all {
                        break;
                    }
                    told.insert(key, text);
                }
            }
        }
        Ok(self.store.note_reported(unreported, &told, is_all).await?)
    }

    fn note_trouble(&self, name: &str, error: Option<&ForgeError>) {
        let mut trouble = lock(&self.hosts[name].trouble);
        let since = trouble.as_ref().map(|it| it.since);
        *trouble = error.map(|error| {
            let problem = match error {
                ForgeError::Denied(_) => "it does not let Tally set them in some repository".into(),
                other => other.to_string(),
            };
            ForgeTrouble {
                forge: name.into(),
                since: since.unwrap_or_else(Timestamp::now),
                problem,
            }
        });
        if since.is_some() != trouble.is_some() {
            self.scheduler.events().publish_farm();
        }
    }
}

impl Pass<'_> {
    fn may_call(&self, repository: &str) -> bool {
        matches!(self.error, None | Some(ForgeError::Denied(_)))
            && !self.denied.contains(repository)
    }

    /// Returns whether the status is done with.
    async fn send(
        &mut self,
        repository: &str,
        commit: &str,
        fork: Option<&GitRef>,
        status: &Status,
    ) -> bool {
        if !self.may_call(repository) {
            return false;
        }
        let Err(error) = self.forge.set_status(repository, commit, fork, status).await else {
            return true;
        };
        tracing::warn!("cannot set a status of {repository} at {commit}: {error}");
        match error {
            // The commit is gone, as after a force-push.
            ForgeError::Refused(_) => return true,
            ForgeError::Denied(_) => _ = self.denied.insert(repository.into()),
            ForgeError::Away(_) | ForgeError::Limited(_) => {}
        }
        self.error = Some(error);
        false
    }
}
