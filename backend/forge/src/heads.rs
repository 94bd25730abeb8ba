//! The commits that a repository's branches, tags and open pull requests are at.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tally_model::nix::GitRef;
use tally_model::text::{path_segment, printable};

use crate::app::Use;
use crate::{Error, Forge, Kind, Result};

/// A ref and its commit. Those whose names Git itself would refuse are passed over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    pub name: GitRef,
    pub commit: String,
    pub pull: Option<Pull>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pull {
    pub title: String,
    /// The branch that it is to be merged into.
    pub base: Option<GitRef>,
    /// Whether its commit may be from somebody who cannot push to the repository.
    pub from_fork: bool,
}

/// The kinds of ref to list.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    pub branches: bool,
    pub tags: bool,
    pub pulls: bool,
}

#[derive(Deserialize)]
struct Repository {
    default_branch: Option<String>,
}

#[derive(Deserialize)]
struct Comparison {
    commits: Vec<IgnoredAny>,
}

/// A branch or a tag.
#[derive(Deserialize)]
struct Named {
    name: String,
    commit: Option<Commit>,
}

#[derive(Deserialize)]
struct Commit {
    #[serde(alias = "id")]
    sha: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum PullBody {
    Pull {
        number: u64,
        state: String,
        title: String,
        head: Side,
        base: Side,
    },
    Merge {
        iid: u64,
        state: String,
        title: String,
        sha: Option<String>,
        target_branch: String,
        source_project_id: Option<u64>,
        target_project_id: u64,
    },
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    name: String,
    sha: String,
    /// A fork that has been deleted is absent.
    repo: Option<Id>,
}

#[derive(Deserialize, PartialEq)]
struct Id {
    id: u64,
}

impl Forge {
    /// An empty repository may have none. It fails if the repository cannot be seen, in which case
    /// each of its refs would seem to be gone.
    pub async fn default_branch(&self, repository: &str) -> Result<Option<GitRef>> {
        let absent =
            || Error::Denied("it has no such repository, or hides it from Tally's login".into());
        let body: Repository = self.get(repository, "").await?.ok_or_else(absent)?;
        Ok(body.default_branch.and_then(|name| GitRef::branch(&name).ok()))
    }

    /// Nothing if the ref is gone, or the pull request closed.
    pub async fn head(&self, repository: &str, name: &GitRef) -> Result<Option<Head>> {
        let head = match name {
            GitRef::Branch(branch) => {
                let path = format!("{}/branches/{}", self.refs(), path_segment(branch));
                self.get::<Named>(repository, &path).await?.and_then(|it| it.head(GitRef::branch))
            }
            // GitHub names the commit of an annotated tag only in this list.
            GitRef::Tag(_) => {
                let tags =
                    self.heads(repository, Wanted { tags: true, ..Wanted::default() }).await?;
                tags.into_iter().find(|tag| tag.name == *name)
            }
            GitRef::Pull(number) => {
                let path = format!("{}/{number}", self.pulls().0);
                self.get(repository, &path).await?.and_then(PullBody::head)
            }
        };
        Ok(head.filter(|head| head.name == *name))
    }

    /// A ref may be missed if the lists change while they are read.
    pub async fn heads(&self, repository: &str, wanted: Wanted) -> Result<Vec<Head>> {
        let (refs, (pulls, open)) = (self.refs(), self.pulls());
        let branches =
            self.list::<Named>(wanted.branches, repository, format!("{refs}/branches?")).await?;
        let tags = self.list::<Named>(wanted.tags, repository, format!("{refs}/tags?")).await?;
        let pulls = self.list(wanted.pulls, repository, format!("{pulls}?state={open}&")).await?;
        let branches = branches.into_iter().filter_map(|it| it.head(GitRef::branch));
        let tags = tags.into_iter().filter_map(|it| it.head(GitRef::tag));
        Ok(branches.chain(tags).chain(pulls.into_iter().filter_map(PullBody::head)).collect())
    }

    /// Whether a commit is in the history of another, later one. A forge also serves the commits
    /// of forks under a repository's name, so that it has a commit says nothing.
    pub async fn is_ancestor(&self, repository: &str, commit: &str, later: &str) -> Result<bool> {
        let adds_commits = async |from: &str, to: &str| {
            let (from, to) = (path_segment(from), path_segment(to));
            let rest = match self.kind {
                Kind::GitLab => format!("/repository/compare?from={from}&to={to}"),
                _ => format!("/compare/{from}...{to}"),
            };
            let comparison = self.get::<Comparison>(repository, &rest).await?;
            Ok(comparison.map(|it| !it.commits.is_empty()))
        };
        // Between unrelated histories, Gitea lists nothing either way.
        let needs_both = matches!(self.kind, Kind::Gitea | Kind::Forgejo);
        Ok(adds_commits(later, commit).await? == Some(false)
            && (!needs_both || adds_commits(commit, later).await? == Some(true)))
    }

    fn refs(&self) -> &'static str {
        if self.kind == Kind::GitLab { "/repository" } else { "" }
    }

    /// The path of the pull requests, and the state of the open ones.
    fn pulls(&self) -> (&'static str, &'static str) {
        if self.kind == Kind::GitLab { ("/merge_requests", "opened") } else { ("/pulls", "open") }
    }

    async fn get<T: DeserializeOwned>(&self, repository: &str, rest: &str) -> Result<Option<T>> {
        self.api
            .get(&self.token(repository, Use::Calling).await?, &self.path(repository, rest))
            .await
    }

    async fn list<T: DeserializeOwned>(
        &self,
        is_wanted: bool,
        repository: &str,
        rest: String,
    ) -> Result<Vec<T>> {
        if !is_wanted {
            return Ok(Vec::new());
        }
        self.api
            .list(&self.token(repository, Use::Calling).await?, &self.path(repository, &rest))
            .await
    }
}

impl Named {
    fn head(self, kind: fn(&str) -> Result<GitRef, String>) -> Option<Head> {
        Some(Head { name: kind(&self.name).ok()?, commit: self.commit?.sha, pull: None })
    }
}

impl PullBody {
    fn head(self) -> Option<Head> {
        let (number, state, title, commit, base, from_fork) = match self {
            Self::Pull { number, state, title, head, base } => {
                // On Gitea, whoever may read a repository can push a pull request that has no branch.
                let is_own = head.repo.is_some()
                    && head.repo == base.repo
                    && !head.name.starts_with("refs/");
                (number, state, title, head.sha, base.name, !is_own)
            }
            Self::Merge {
                iid,
                state,
                title,
                sha,
                target_branch,
                source_project_id,
                target_project_id,
            } => (
                iid,
                state,
                title,
                sha?,
                target_branch,
                source_project_id != Some(target_project_id),
            ),
        };
        let title = format!("{:.255}", printable(&title));
        let pull = Some(Pull { title, base: GitRef::branch(&base).ok(), from_fork });
        let is_open = matches!(&*state, "open" | "opened") && !commit.is_empty();
        is_open.then_some(Head { name: GitRef::Pull(number), commit, pull })
    }
}
