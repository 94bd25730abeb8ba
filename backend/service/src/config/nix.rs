//! The settings for Nix work, tasks and notifications.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use tally_model::units::Span;
use tally_nix::signing::PublicKey;

use crate::Webhook;

/// The section `[nix]`.
#[derive(Clone, Debug)]
pub struct NixConfig {
    /// The key that signs the cache's paths, in place of the one in the data directory.
    pub signing_key_file: Option<PathBuf>,
    /// Whether the binary cache can be read without a token.
    pub public_cache: bool,
    /// The keys whose signature admits a path to the cache, besides ours and the upstreams'.
    pub trusted_public_keys: Vec<PublicKey>,
    /// The directories on workers within which `path:` and `file:` sources may lie.
    pub allowed_paths: Vec<String>,
    /// How long a build may last, where nothing else says.
    pub timeout: Option<Span>,
    /// How long it may be silent, likewise.
    pub max_silence: Option<Span>,
    /// How long an attempt at a fetch or an evaluation may last.
    pub evaluation_timeout: Option<Span>,
    /// How long one attribute of a flake may take.
    pub attribute_timeout: Option<Span>,
    /// The size beyond which an evaluator is replaced.
    pub evaluator_bytes: u64,
    /// How often an evaluation may stop to have imports built.
    pub max_deferrals: u32,
}

impl Default for NixConfig {
    fn default() -> Self {
        let hours = |hours| Some(Span(Duration::from_hours(hours)));
        Self {
            signing_key_file: None,
            public_cache: false,
            trusted_public_keys: Vec::new(),
            allowed_paths: Vec::new(),
            timeout: hours(10),
            max_silence: hours(2),
            evaluation_timeout: hours(1),
            attribute_timeout: Some(Span(Duration::from_mins(10))),
            evaluator_bytes: 4 << 30,
            max_deferrals: 500,
        }
    }
}

/// One of the `[[tasks]]`.
#[derive(Clone, Default)]
pub struct TaskConfig {
    /// Its owner.
    pub project: String,
    /// Its name, unique in the project.
    pub name: String,
    /// The flake's reference.
    pub flake: String,
    /// The attributes to build, such as `checks.*.*`.
    pub patterns: Vec<String>,
    /// The systems to build them for, in place of those of the farm's workers.
    pub systems: Vec<String>,
    /// How often it starts by itself.
    pub interval: Option<Span>,
    /// Who is told the results of its runs.
    pub notify: Recipients,
}

impl TaskConfig {
    pub(crate) fn is(&self, project: &str, name: &str) -> bool {
        self.project == project && self.name == name
    }
}

/// Who is told the result of a run.
#[derive(Clone, Default)]
pub struct Recipients {
    /// Gets it in a POST.
    pub webhook: Option<Webhook>,
    /// A program with its arguments, which gets it on standard input. Empty for none.
    pub program: Vec<OsString>,
}
