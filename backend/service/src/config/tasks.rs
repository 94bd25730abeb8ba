//! The settings of one task, and of a forge whose repositories tasks follow.

use std::time::Duration;

use tally_forge::{AppKey, Kind, Login, check_repository, git_url};
use tally_model::nix::GitRef;
use tally_model::text::path_segment;
use tally_model::units::Span;
use tally_nix::flake::check_reference;
use wildmatch::WildMatch;

use super::key::{key, keys, settings};
use super::values::*;
use super::{Config, ConfigError, Recipients};

settings! {
    /// One of the `[[tasks]]`.
    #[derive(Clone)]
    pub struct TaskConfig {
        pub project: String => key("project", name).required(),
        /// The name, which is unique in the project.
        pub name: String => key("name", name).required(),
        /// With a forge, it follows from the repository.
        pub flake: String => key("flake", |value| Ok(value.text.into())),
        pub forge: Option<String> => key("forge", |value| name(value).map(Some)),
        pub repository: String =>
            key("repository", |value| check_repository(value.text).map(|()| value.text.into())),
        /// Where in the repository the flake is.
        pub directory: Option<String> => key("directory", |value| Ok(Some(value.text.into()))),
        pub submodules: bool => key("submodules", flag).default("false"),
        /// The branches to build besides the default one.
        pub branches: Vec<WildMatch> => key("branches", wildcards).list(),
        pub tags: Vec<WildMatch> => key("tags", wildcards).list(),
        pub pull_requests: bool => key("pull_requests", flag).default("true"),
        /// The branches whose last success is kept, in place of `branches`.
        pub long_lived: Option<Vec<WildMatch>> =>
            key("long_lived", |value| wildcards(value).map(Some)).list(),
        /// The attributes to build, such as `checks.*.*`.
        pub patterns: Vec<String> =>
            key("attributes", |value| each(value, pattern)).list().required(),
        /// The systems to build for, in place of those of the farm's workers.
        pub systems: Vec<String> => key("systems", |value| each(value, system)).list(),
        /// How often the task starts by itself.
        pub interval: Option<Span> => key("interval", |value| seconds(value).map(Span).map(Some)),
        pub notify: Recipients => keys!(Recipients {
            webhook => key("webhook_file", url_in_file),
            webhook => key("webhook", url),
            webhook_secret => key("webhook_secret_file", secret_in_file),
            program => key("program", program).list(),
        }),
    }
}

settings! {
    /// One of the `[forges.NAME]`.
    #[derive(Clone)]
    pub struct ForgeConfig {
        pub kind: Kind = Kind::GitHub => key("kind", |value| value.text.parse()).required(),
        pub url: Option<String> => key("url", server_url),
        pub token: Option<String> => key("token_file", secret_in_file),
        pub app_id: Option<String> => key("app_id", |value| word(value).map(Some)),
        pub app_key: Option<AppKey> => key("app_key_file", |value| {
            secret_in_file(value)?.map(|pem| pem.parse()).transpose()
        }),
        pub hook_secret: Option<String> => key("hook_secret_file", secret_in_file),
        /// How often each of its repositories is asked for all its refs.
        pub poll: Duration => key("poll", seconds).default("1m"),
    }
}

fn wildcards(value: Value) -> Result<Vec<WildMatch>, String> {
    each(value, |pattern| Ok(WildMatch::new(pattern)))
}

fn matches(patterns: &[WildMatch], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.matches(name))
}

impl TaskConfig {
    pub(crate) fn is(&self, project: &str, name: &str) -> bool {
        self.project == project && self.name == name
    }

    /// Whether a new commit on a ref starts a run, given that it is not the default branch.
    pub(crate) fn follows(&self, name: &GitRef) -> bool {
        match name {
            GitRef::Branch(name) => matches(&self.branches, name),
            GitRef::Tag(name) => matches(&self.tags, name),
            GitRef::Pull(_) => self.pull_requests,
        }
    }

    /// Whether a ref's last success never expires, given that it is not the default branch.
    pub(crate) fn is_long_lived(&self, name: &GitRef) -> bool {
        let patterns = self.long_lived.as_ref().unwrap_or(&self.branches);
        matches!(name, GitRef::Branch(name) if matches(patterns, name))
    }

    /// Refuses keys that do not go together, of those that `has` says were given.
    pub(super) fn check_keys(has: impl Fn(&str) -> bool) -> Result<(), String> {
        let of_forge =
            ["repository", "directory", "submodules", "branches", "tags", "pull_requests"];
        Err(match (has("forge"), has("flake")) {
            (false, false) => {
                "`flake` is missing or empty; give it, or a `forge` and a `repository`".into()
            }
            (true, true) => "give `flake` or `forge`, not both".into(),
            (true, _) if !has("repository") => "`repository` is missing or empty".into(),
            (true, _) if has("interval") => {
                "a forge's task needs no `interval`; the forge's `poll` finds new commits".into()
            }
            (false, _) if let Some(key) = of_forge.into_iter().find(|key| has(key)) => {
                format!("`{key}` needs a `forge`")
            }
            _ => return Ok(()),
        })
    }
}

impl ForgeConfig {
    pub(crate) fn url(&self) -> &str {
        self.url.as_deref().or(self.kind.usual_url()).unwrap_or_default()
    }

    pub(crate) fn login(&self) -> Login {
        match self.app_id.clone().zip(self.app_key.clone()) {
            Some((id, key)) => Login::App { id, key },
            None => Login::Token(self.token.clone().unwrap_or_default()),
        }
    }

    /// Refuses keys that do not go together, of those that `has` says were given.
    pub(super) fn check_keys(&self, has: impl Fn(&str) -> bool) -> Result<(), String> {
        Err(match ["token_file", "app_id", "app_key_file"].map(has) {
            _ if self.url().is_empty() => "`url` is missing",
            [true, false, false] => return Ok(()),
            [false, true, true] if self.kind == Kind::GitHub => return Ok(()),
            _ if self.kind == Kind::GitHub => {
                "give either `token_file`, or `app_id` and `app_key_file`"
            }
            _ => "give `token_file`; only GitHub has apps",
        }
        .into())
    }
}

/// Gives each task of a forge its flake, and checks all flakes. It comes last, since a variable may
/// set the allowed paths.
pub(super) fn complete(config: &mut Config) -> Result<(), ConfigError> {
    config.live.tasks.iter_mut().try_for_each(|task| {
        let place = format!("the task {}/{}", task.project, task.name);
        let wrong = || ConfigError::at(&place);
        if let Some(name) = &task.forge {
            let absent = || wrong()(format!("there is no `[forges.{name}]`"));
            let url = git_url(config.forges.get(name).ok_or_else(absent)?.url(), &task.repository);
            let directory = task.directory.as_deref().map(|it| format!("dir={}", path_segment(it)));
            let submodules = task.submodules.then(|| "submodules=1".into());
            let query = Vec::from_iter(directory.into_iter().chain(submodules)).join("&");
            task.flake = format!("git+{url}?{query}").trim_end_matches('?').into();
        }
        check_reference(&task.flake, &config.nix.allowed_paths).map_err(wrong())
    })
}
