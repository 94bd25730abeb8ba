//! Evaluating where nothing of the worker's can be read, and nothing is built or substituted.

use std::ffi::OsString;
use std::path::Path;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tally_model::nix::STORE_DIR;

use super::literal::literal;
use super::messages::LogEvent;
use super::session::{Answer, Error, EvaluatorHandle, Runner, Session, parsed};

/// What our expressions give as the URL of a tree that is in the store already. Nix looks there
/// for its hash first, and could not download from this.
pub(super) const STORED: &str = "stored://source";

/// Before 2.20, pure evaluation lets `builtins.path` list and copy anything if it is given a hash.
const PROBE: &str = r#"hash: builtins.path { path = /dev/null/probe; sha256 = hash; }"#;

/// What an expression may do, and how Nix is held to that.
#[derive(Clone, Copy, Default)]
pub(super) struct Confinement {
    /// The schemes of the URLs from which it may download.
    schemes: &'static [&'static str],
    /// Restricted evaluation has no such gap as [`PROBE`] looks for, unless it is pure too.
    purity_leaks: bool,
}

impl<R: Runner> Session<'_, R> {
    /// The confinement for evaluating untrusted code.
    pub(super) async fn confinement(
        &self,
        schemes: &'static [&'static str],
    ) -> Result<Confinement, Error<R::Stop>> {
        let any_hash = "0".repeat(64);
        let probed = self.apply::<IgnoredAny>(PROBE, &any_hash).await?;
        let purity_leaks = !probed.is_err_and(|error_text| error_text.contains("is forbidden"));
        Ok(Confinement { schemes, purity_leaks })
    }

    /// Applies a function of ours to an argument.
    pub(super) async fn apply<T: DeserializeOwned>(
        &self,
        function: &str,
        argument: &(impl Serialize + Sync),
    ) -> Result<Answer<T>, Error<R::Stop>> {
        let expression = format!("({function}) ({})", literal(argument));
        let command = self.nix_argv(&["eval", "--json", "--expr", &expression]);
        Ok(parsed(self.confined(command, Confinement::default(), None, |_| {}).await?))
    }

    /// Runs a command line that ends in a subcommand of `nix` which evaluates.
    pub(super) async fn confined(
        &self,
        mut argv: Vec<OsString>,
        Confinement { schemes, purity_leaks }: Confinement,
        handle: Option<&EvaluatorHandle>,
        mut listener: impl FnMut(LogEvent<'_>) + Send,
    ) -> Result<Answer<Vec<u8>>, Error<R::Stop>> {
        let prefixes =
            schemes.iter().map(|scheme| format!("{scheme}:// git+{scheme}:// hg+{scheme}://"));
        let allowed_uris = prefixes.chain([STORED.into()]).collect::<Vec<_>>().join(" ");
        let options = [
            // Flakes are off: `getFlake` ignores `allowed-uris`, as `fetchTree` once did.
            ("experimental-features", "nix-command"),
            ("pure-eval", if purity_leaks { "false" } else { "true" }),
            ("restrict-eval", "true"),
            // Restricted evaluation may read whatever is on the search path.
            ("nix-path", ""),
            // A full trace takes longer to print than most attributes take to fail.
            ("show-trace", "false"),
            // No `file:` prefix is among them, since Nix would let `..` and links lead out of it.
            ("allowed-uris", &allowed_uris),
            ("allow-unsafe-native-code-during-evaluation", "false"),
            // An import then succeeds exactly if its outputs are in the store.
            ("allow-import-from-derivation", "true"),
            ("max-jobs", "0"),
            ("builders", ""),
            ("substitute", "false"),
        ];
        argv.extend(
            options.iter().flat_map(|(name, value)| ["--option", name, value]).map(Into::into),
        );
        // Nix checks no submodule's URL. This has it leave local ones to Git, which refuses them.
        let protocols = schemes.join(":");
        let mut variables =
            vec![("_NIX_FORCE_HTTP", "1"), ("GIT_ALLOW_PROTOCOL", &protocols), ("NIX_PATH", "")];
        // An evaluator makes a directory for its history there, and the worker's home may be
        // read-only. But where there is no /nix, that is also where Nix has its store.
        let data_home = self.scratch.to_string_lossy();
        if self.tools.store().is_some() || Path::new(STORE_DIR).exists() {
            variables.push(("XDG_DATA_HOME", &data_home));
        }
        let mut escaped = false;
        let guard = |event: LogEvent<'_>| {
            escaped |= matches!(event, LogEvent::Text(text) if is_unchecked_download(text));
            match handle {
                _ if !escaped => listener(event),
                Some(handle) => handle.kill(),
                None => {}
            }
        };
        let answer = self.run(argv, &variables, handle, guard).await?;
        if escaped {
            let refusal =
                "the flake gives builtins.findFile a URL, which is forbidden; make it an input";
            return Err(refusal.to_owned().into());
        }
        Ok(answer)
    }
}

/// No setting keeps `builtins.findFile` from unpacking a local tarball, so from then on nothing
/// that the process says may be passed on.
fn is_unchecked_download(text: &str) -> bool {
    let element = text.strip_prefix("resolved search path element '");
    element.is_some_and(|element| !element.starts_with('/') && element.contains(':'))
}
