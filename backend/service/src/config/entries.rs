//! The settings of one project, upstream or entry for jobs.

use std::ffi::OsString;
use std::path::PathBuf;

use tally_model::record::Terms;
use tally_model::spec::JobEntry;
use tally_model::text::check_name;
use tally_model::units::{Size, Span};
use tally_nix::upstream::{Upstream, check_url};
use tally_pool::ProjectSettings;
use wildmatch::WildMatch;

use super::key::{Key, key, keys, settings};
use super::values::*;
use crate::notify::Webhook;

settings! {
    /// One of the `[projects.NAME]`.
    #[derive(Clone, Debug, PartialEq)]
    pub struct ProjectConfig {
        pub share: ProjectSettings => keys!(ProjectSettings {
            weight => key("weight", |value| number(value, 0.001..=1e6)).settable(),
            max_running => key("max_running", max_count).settable(),
        }),
        /// The highest priority that the project's members may give a run.
        pub max_priority: i32 =>
            key("max_priority", |value| number(value, Terms::PRIORITIES)).settable(),
        /// The files with its credentials for private sources, which are read for each fetch.
        pub netrc_file: Option<PathBuf> => key("netrc_file", secret_file),
        pub ssh_key_file: Option<PathBuf> => key("ssh_key_file", secret_file),
        pub access_tokens_file: Option<PathBuf> => key("access_tokens_file", secret_file),
    }
}

/// Who is told the result of a run.
#[derive(Clone, Default)]
pub struct Recipients {
    /// A URL that gets the result in a POST.
    pub webhook: Option<Webhook>,
    /// What that POST is signed with.
    pub webhook_secret: Option<String>,
    /// A program with its arguments, which gets the result on standard input. Empty for none.
    pub program: Vec<OsString>,
}

/// The keys of one of the `[[upstreams]]`.
pub(super) fn upstream_keys() -> Vec<Key<Upstream>> {
    Vec::from(keys!(Upstream {
        url => key("url", |value| check_url(value.text).map(|_| value.text.into())).required(),
        public_keys => key("public_keys", |value| each(value, str::parse)).list().required(),
        netrc_file => key("netrc_file", |value| path(value).map(Some)),
        access_key_id => key("access_key_id", |value| word(value).map(Some)),
        secret_key => key("secret_key_file", secret_in_file),
        max_outage => key("max_outage", age),
    }))
}

/// The keys of one of the `[[jobs]]`, but for its two tables.
pub(super) fn job_keys() -> Vec<Key<JobEntry>> {
    fn names(value: Value) -> Result<Vec<String>, String> {
        let names = each(value, |name| check_name(name).map(|()| name.into()))?;
        if names.is_empty() {
            Err("name at least one, or leave the key out".into())
        } else {
            Ok(names)
        }
    }
    fn exact_names(value: Value) -> Result<Vec<String>, String> {
        let names = names(value)?;
        match names.iter().any(|name| name.contains('*')) {
            true => Err("only `package` takes a pattern; list the names".into()),
            false => Ok(names),
        }
    }
    Vec::from(keys!(JobEntry {
        projects => key("project", exact_names).list(),
        tasks => key("task", exact_names).list(),
        packages => key("package", |it| Ok(names(it)?.iter().map(|it| WildMatch::new(it)).collect())).list(),
        systems => key("system", |value| names(value).and(each(value, system))).list(),
        features => key("feature", exact_names).list(),
        gives.cores => key("cores", |value| positive(value).map(Some)),
        gives.memory => key("memory", |value| size(value).map(Size).map(Some)),
        gives.timeout => key("timeout", |value| seconds(value).map(Span).map(Some)),
        gives.retries => key("retries", |value| count(value).map(Some)),
    }))
}
