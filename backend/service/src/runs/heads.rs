//! Which ref and commit a run of a task is to build.

use tally_forge::{Error as ForgeError, Head};
use tally_model::nix::{GitRef, RunOrigin};
use tally_nix::flake::{at_revision, on_ref, ref_of};
use tally_protocol::api::ErrorCode;
use tally_store::RefRow;

use crate::{Error, Result, Runs, TaskConfig};

pub(super) struct Chosen {
    /// The task's flake, on that ref.
    pub(super) flake: String,
    /// Without one, the fetch finds it.
    pub(super) revision: Option<String>,
    pub(super) origin: RunOrigin,
    /// The ref as its forge has it, if that is what is built.
    pub(super) seen: Option<RefRow>,
}

impl Runs {
    /// What somebody means by a ref, a commit, both or neither. A bare commit is on no ref, so that
    /// it stands for no branch and is nobody's release.
    pub(super) async fn choose(
        &self,
        task: &TaskConfig,
        name: Option<GitRef>,
        revision: Option<String>,
    ) -> Result<Chosen> {
        let (is_bare, revision) =
            (name.is_none() && revision.is_some(), revision.map(|it| it.to_lowercase()));
        let chosen = match &task.forge {
            Some(forge) => self.choose_on_forge(task, forge, name, revision).await?,
            None => {
                let own = ref_of(&task.flake);
                let other = name.filter(|name| Some(name) != own.as_ref());
                let flake = other
                    .as_ref()
                    .map_or(Ok(task.flake.clone()), |it| on_ref(&task.flake, &it.full_name()));
                let flake = flake.map_err(|why| Error::invalid(why).about("ref"))?;
                let origin = RunOrigin {
                    on_default: other.is_none(),
                    git_ref: other.or(own),
                    ..RunOrigin::default()
                };
                Chosen { flake, revision, origin, seen: None }
            }
        };
        Ok(if is_bare {
            Chosen { origin: RunOrigin::default(), seen: None, ..chosen }
        } else {
            chosen
        })
    }

    async fn choose_on_forge(
        &self,
        task: &TaskConfig,
        forge_name: &str,
        name: Option<GitRef>,
        revision: Option<String>,
    ) -> Result<Chosen> {
        let (forge, repository) = (self.forges.named(forge_name)?, &task.repository);
        // A client would repeat a request that is answered as unavailable, and never say why.
        let unread = |error| Error::conflict(cannot_read(task, &error));
        let absent = |what: String| {
            Error::new(ErrorCode::NotFound, format!("{repository} has no {what}")).about("ref")
        };
        let default = forge.default_branch(repository).await.map_err(unread)?;
        let name = name.or(default.clone()).ok_or_else(|| absent("default branch".into()))?;
        let head = forge.head(repository, &name).await.map_err(unread)?;
        let head =
            head.ok_or_else(|| absent(format!("branch, tag or open pull request {name}")))?;
        let row = ref_row(head, default.as_ref());
        if row.origin.from_fork && revision.as_ref() != Some(&row.revision) {
            let commit = &row.revision;
            let message = format!(
                "{name} is from a fork and is now at {commit}; name that revision to approve it"
            );
            return Err(Error::conflict(message));
        }
        let Some(other) = revision.filter(|revision| *revision != row.revision) else {
            return self.at_head(task, row);
        };
        at_revision(&task.flake, &other).map_err(|why| Error::invalid(why).about("revision"))?;
        // Any other commit may be a fork's, which must not get the project's credentials.
        if !forge.is_ancestor(repository, &other, &row.revision).await.map_err(unread)? {
            let message =
                format!("{other} is not on {name}; name its branch or pull request as the ref");
            return Err(Error::conflict(message).about("revision"));
        }
        // An older commit says nothing of how the ref stands now.
        let flake = self.at_head(task, row)?.flake;
        Ok(Chosen { flake, revision: Some(other), origin: RunOrigin::default(), seen: None })
    }

    /// A run of a forge's ref, which approves it if it waits.
    pub(super) fn at_head(&self, task: &TaskConfig, row: RefRow) -> Result<Chosen> {
        let kind =
            task.forge.as_ref().and_then(|name| self.config.forges.get(name)).map(|it| it.kind);
        let name = kind.map_or_else(|| row.name.full_name(), |kind| kind.git_name(&row.name));
        Ok(Chosen {
            flake: on_ref(&task.flake, &name).map_err(Error::invalid)?,
            revision: Some(row.revision.clone()),
            origin: row.origin.clone(),
            seen: Some(RefRow { waiting: false, ..row }),
        })
    }
}

/// A ref as it is stored when its commit is first seen.
pub(super) fn ref_row(Head { name, commit, pull }: Head, default: Option<&GitRef>) -> RefRow {
    let mut origin = RunOrigin {
        on_default: Some(&name) == default,
        git_ref: Some(name.clone()),
        ..RunOrigin::default()
    };
    if let Some(pull) = pull {
        (origin.title, origin.base, origin.from_fork) =
            (Some(pull.title), pull.base, pull.from_fork);
    }
    RefRow { name, revision: commit, waiting: origin.from_fork, origin }
}

pub(super) fn cannot_read(task: &TaskConfig, error: &ForgeError) -> String {
    format!(
        "cannot read {} on {}: {error}",
        task.repository,
        task.forge.as_deref().unwrap_or_default()
    )
}
