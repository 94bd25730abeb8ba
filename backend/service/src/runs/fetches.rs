//! What a worker asks and says while it fetches or evaluates a task's flake.

use std::path::PathBuf;

use reqwest::Url;
use tally_forge::Error as ForgeError;
use tally_model::nix::{FetchWork, SourceAccess};
use tally_model::record::Work;
use tally_model::{AttemptId, RunId};
use tally_nix::flake::at_revision;
use tally_pool::{Pool, Target};
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::Revision;

use crate::access::secret;
use crate::config::read_text;
use crate::{Authorised, Error, Result, Runs, can};

/// An attempt that is running.
struct Fetching {
    run: RunId,
    work: FetchWork,
    /// Whether it is an evaluation whose flake has been fetched.
    has_source: bool,
    can_fetch: bool,
}

impl Runs {
    /// `GET /attempts/{id}/source-access`: the credentials of the attempt's project, unless it is for a
    /// fork.
    pub async fn source_access(
        &self,
        caller: &Authorised<can::Work>,
        attempt: AttemptId,
        ledger: String,
    ) -> Result<SourceAccess> {
        caller.check_attempt(attempt).await?;
        let Fetching { run, work, has_source, can_fetch } =
            self.scheduler.read(move |pool, _| fetching(pool, attempt, &ledger)).await??;
        let row =
            self.store.triggered_run(run).await?.ok_or_else(|| Error::not_found("run", run))?;
        let mut access =
            SourceAccess { from_fork: row.origin.from_fork, ..SourceAccess::default() };
        if let Some(source) =
            self.store.trigger_of(run).await?.and_then(|it| it.forge).filter(|_| !has_source)
        {
            access.repository_netrc = self.repository_netrc(source, &work.flake).await?;
        }
        // A project's id is never used again, though its name may be.
        let project = self.directory.existing_project(&row.project)?;
        let forks_of = row.task.filter(|_| row.origin.from_fork);
        access.cache = Some(secret::hash(&format!("{project} {forks_of:?}")));
        if can_fetch && !row.origin.from_fork {
            let own = self.current.layers().config.project(&row.project);
            let read = |file: Option<PathBuf>| {
                let unread =
                    |path: &PathBuf, why| Error::internal(format!("{}: {why}", path.display()));
                file.map(|path| read_text(&path).map_err(|why| unread(&path, why))).transpose()
            };
            (access.netrc, access.ssh_key, access.access_tokens) =
                (read(own.netrc_file)?, read(own.ssh_key_file)?, read(own.access_tokens_file)?);
        }
        Ok(access)
    }

    async fn repository_netrc(
        &self,
        (forge, repository): (String, String),
        flake: &str,
    ) -> Result<Option<String>> {
        // A run may be retried after its forge has been given another address, or none.
        let url =
            self.config.forges.get(&forge).map(|it| tally_forge::git_url(it.url(), &repository));
        let url = url.filter(|url| flake.starts_with(&format!("git+{url}?")));
        let Some(url) = url.and_then(|url| Url::parse(&url).ok()) else { return Ok(None) };
        match self.forges.named(&forge)?.git_login(&repository).await {
            Ok((name, password)) => Ok(url
                .host_str()
                .map(|host| format!("machine {host} login {name} password {password}"))),
            Err(ForgeError::Denied(_) | ForgeError::Refused(_)) => Ok(None),
            Err(error) => {
                Err(Error::new(ErrorCode::Unavailable, format!("the forge {forge}: {error}")))
            }
        }
    }

    /// `PUT /attempts/{id}/revision`: has the run of a fetch keep to the commit that it has found. An
    /// interval's run ends there if that commit has been built.
    pub async fn pin_revision(
        &self,
        caller: &Authorised<can::Work>,
        attempt: AttemptId,
        ledger: String,
        found: Revision,
    ) -> Result<Revision> {
        caller.check_attempt(attempt).await?;
        let holder = ledger.clone();
        let Fetching { run, work, .. } =
            self.scheduler.read(move |pool, _| fetching(pool, attempt, &holder)).await??;
        at_revision(&work.flake, &found.revision).map_err(Error::invalid)?;
        let is_built = self.is_built_already(run, &found.revision).await?;
        let pinned = self.scheduler.change_with_rows(move |pool, rows, now| {
            fetching(pool, attempt, &ledger)?;
            pool.pin_revision(run, &found.revision);
            if is_built && pool.cancel(Target::Run(run), |_| true, now).is_ok() {
                rows.unchanged.push(run);
            }
            Ok(found)
        });
        pinned.await?
    }
}

fn fetching(pool: &Pool, attempt: AttemptId, ledger: &str) -> Result<Fetching> {
    let can_fetch = pool.holder(attempt).is_some_and(|worker| worker.can_fetch);
    match pool.work_of(attempt, ledger).map(|(run, job)| (run, job.work)) {
        Some((run, Work::Fetch(work))) => Ok(Fetching { run, work, has_source: false, can_fetch }),
        Some((run, Work::Evaluation(it))) => {
            Ok(Fetching { run, has_source: it.source.is_some(), work: it.fetch, can_fetch })
        }
        _ => Err(Error::conflict(format!(
            "attempt {attempt} is not a fetch that this worker is running"
        ))),
    }
}
