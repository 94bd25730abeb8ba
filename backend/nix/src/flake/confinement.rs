//! Evaluating where nothing of the worker's can be read, and nothing is built or substituted.

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::messages::Remark;
use super::session::{Answer, Error, Runner, Session};

/// What our expressions give as the URL of a tree that is in the store already. Nix looks there
/// for its hash first, and could not download from this.
pub(super) const STORED: &str = "stored://source";

/// Before 2.20, pure evaluation lets `builtins.path` list and copy anything if it is given a hash.
const PROBE: &str = r#"hash: builtins.path { path = /dev/null/probe; sha256 = hash; }"#;
/// Restricted evaluation has no such gap. Nix applies this once it has set up a pure evaluator,
/// so the flake still finds no `currentSystem` or `currentTime`.
const RESTRICTING_FLAKE: &str = r#"{
  nixConfig = { pure-eval = false; experimental-features = "nix-command"; };
  outputs = _: { nothing = null; };
}"#;

/// What an expression may do, and how Nix is held to that.
#[derive(Clone, Copy, Default)]
pub(super) struct Confinement {
    /// The schemes of the URLs from which it may download.
    schemes: &'static [&'static str],
    purity_leaks: bool,
}

impl<R: Runner> Session<'_, R> {
    /// The confinement for a stranger's code.
    pub(super) async fn confinement(
        &self,
        schemes: &'static [&'static str],
    ) -> Result<Confinement, Error<R::Stop>> {
        let any_hash = "0".repeat(64);
        let probed =
            self.confined::<IgnoredAny>(PROBE, &any_hash, Confinement::default(), |_| {}).await?;
        let purity_leaks = !probed.is_err_and(|complaint| complaint.contains("is forbidden"));
        if purity_leaks {
            self.write_flake("restricting", [("flake.nix", RESTRICTING_FLAKE.into())]).await?;
        }
        Ok(Confinement { schemes, purity_leaks })
    }

    /// Applies a function of ours to an argument.
    pub(super) async fn confined<T: DeserializeOwned>(
        &self,
        function: &str,
        argument: &(impl Serialize + Sync),
        Confinement { schemes, purity_leaks }: Confinement,
        mut listener: impl FnMut(Remark<'_>) + Send,
    ) -> Result<Answer<T>, Error<R::Stop>> {
        let prefixes =
            schemes.iter().map(|scheme| format!("{scheme}:// git+{scheme}:// hg+{scheme}://"));
        let allowed_uris = prefixes.chain([STORED.into()]).collect::<Vec<_>>().join(" ");
        let options = [
            ("pure-eval", "true"),
            ("restrict-eval", "true"),
            // No `file:` prefix is among them, since Nix would let `..` and links lead out of it.
            ("allowed-uris", &allowed_uris),
            ("allow-unsafe-native-code-during-evaluation", "false"),
            // An import then succeeds exactly if its outputs are in the store.
            ("allow-import-from-derivation", "true"),
            ("max-jobs", "0"),
            ("builders", ""),
            ("substitute", "false"),
        ];
        let mut arguments = vec!["eval", "--json"];
        arguments.extend(options.iter().flat_map(|(name, value)| ["--option", name, value]));
        // Both ways switch flakes off: `getFlake` ignores `allowed-uris`, as `fetchTree` once did.
        let expression = format!("({function}) ({})", literal(argument));
        let applied = format!("_: {expression}");
        arguments.extend(match purity_leaks {
            false => ["--experimental-features", "nix-command", "--expr", &expression],
            true => ["--accept-flake-config", "path:./restricting#nothing", "--apply", &applied],
        });
        // Nix checks no submodule's URL. This has it leave local ones to Git, which refuses them.
        let protocols = schemes.join(":");
        let variables = [("_NIX_FORCE_HTTP", "1"), ("GIT_ALLOW_PROTOCOL", &protocols)];
        let mut escaped = false;
        let guard = |remark: Remark<'_>| {
            escaped |= matches!(remark, Remark::Text(text) if is_unchecked_download(text));
            if !escaped {
                listener(remark);
            }
        };
        let answer = self.nix(&arguments, &variables, guard).await?;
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

/// A Nix expression for a value, in which text stays text.
fn literal(value: &impl Serialize) -> String {
    let json = serde_json::json!(value).to_string();
    let escaped = json.replace('\\', r"\\").replace('"', r#"\""#).replace('$', r"\$");
    format!(r#"builtins.fromJSON "{escaped}""#)
}
