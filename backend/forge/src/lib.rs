//! All that Tally knows of GitHub, Gitea, Forgejo and GitLab, behind the one type [`Forge`].
//!
//! A hook is only taken as word that a ref may have changed. What the ref is at is always asked of
//! the forge, so hooks may be repeated, late, or out of order.

mod api;
mod app;
mod heads;
mod hook;
mod status;
#[cfg(feature = "testing")]
pub mod testing;

use std::time::Duration;

use tally_model::nix::GitRef;
use tally_model::text::path_segment;
use tally_model::units::Span;
use tally_model::words;

pub use app::AppKey;
pub use heads::{Head, Pull, Wanted};
pub use hook::{Hook, HookRefusal, signature};
pub use status::{State, Status};

words! {
    /// The program that a forge runs.
    Kind {
        GitHub = "github",
        Gitea = "gitea",
        Forgejo = "forgejo",
        GitLab = "gitlab",
    }
}

/// What Tally calls a forge's API with.
#[derive(Clone)]
pub enum Login {
    Token(String),
    /// A GitHub App, which gets a token for one repository at a time.
    App {
        id: String,
        key: AppKey,
    },
}

/// Why a call came to nothing. No message holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The forge as a whole is down, slow or answers nonsense.
    #[error("{0}")]
    Away(String),
    /// No call may be made for so long.
    #[error("its rate limit is used up for another {}", Span(*.0))]
    Limited(Duration),
    /// The login may not do that in this repository.
    #[error("{0}")]
    Denied(String),
    /// What the call is about is not there, or the call would be refused however often it is made.
    #[error("{0}")]
    Refused(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One forge. A repository is named by its path there, such as `team/site`.
pub struct Forge {
    kind: Kind,
    api: api::Api,
    login: Login,
    tokens: app::Tokens,
    hook_secret: Option<String>,
    pace: status::Pace,
}

impl Forge {
    /// `url` is that of the forge's pages. Without a secret, it takes no hooks.
    pub fn new(kind: Kind, url: &str, login: Login, hook_secret: Option<String>) -> Result<Self> {
        let api = api::Api::new(&kind.api_url(url))?;
        let (tokens, pace) = Default::default();
        Ok(Self { kind, api, login, tokens, hook_secret, pace })
    }

    /// The name and password with which Git fetches a repository over HTTP. An App's
    /// password can only read, and only that repository.
    pub async fn git_login(&self, repository: &str) -> Result<(&'static str, String)> {
        let name = if self.kind == Kind::GitLab { "oauth2" } else { "x-access-token" };
        Ok((name, self.token(repository, app::Use::Fetching).await?))
    }

    /// The path of something in a repository, below the API's URL.
    fn path(&self, repository: &str, rest: &str) -> String {
        match self.kind {
            Kind::GitLab => format!("/projects/{}{rest}", path_segment(repository)),
            _ => format!("/repos/{repository}{rest}"),
        }
    }
}

impl Kind {
    /// The address of its public instance, if it has one that nearly everybody means.
    pub fn usual_url(self) -> Option<&'static str> {
        match self {
            Self::GitHub => Some("https://github.com"),
            Self::GitLab => Some("https://gitlab.com"),
            Self::Gitea | Self::Forgejo => None,
        }
    }

    /// The name under which Git fetches a ref.
    pub fn git_name(self, name: &GitRef) -> String {
        match name {
            GitRef::Pull(number) if self == Self::GitLab => {
                format!("refs/merge-requests/{number}/head")
            }
            name => name.full_name(),
        }
    }

    fn api_url(self, url: &str) -> String {
        let url = url.trim_end_matches('/');
        match self {
            Self::GitHub if Some(url) == self.usual_url() => "https://api.github.com".into(),
            Self::GitHub => format!("{url}/api/v3"),
            Self::Gitea | Self::Forgejo => format!("{url}/api/v1"),
            Self::GitLab => format!("{url}/api/v4"),
        }
    }
}

/// The URL from which Git fetches a repository of the forge at `url`.
pub fn git_url(url: &str, repository: &str) -> String {
    format!("{}/{repository}.git", url.trim_end_matches('/'))
}

/// Accepts the path of a repository, which is then safe in a URL.
pub fn check_repository(repository: &str) -> Result<(), String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    let is_name = |name: &str| !matches!(name, "" | "." | "..") && name.bytes().all(is_plain);
    if repository.contains('/')
        && repository.split('/').all(is_name)
        && !repository.ends_with(".git")
    {
        return Ok(());
    }
    Err("write it like team/site, without the forge's address or `.git`".into())
}
