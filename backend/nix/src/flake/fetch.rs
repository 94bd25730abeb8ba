//! Locking a flake, and getting it and all its inputs into the store.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tally_protocol::nix::{FetchWork, Source, StorePath};

use super::lock::Metadata;
use super::messages::Remark;
use super::reference::{Location, at_revision, check_reference, decoded, lies_within, refusal};
use super::session::{Error, Runner, Session};

/// How Nix warns that it could not reach a source and goes on with what it got last time.
const STALE: [&str; 2] = ["continuing with the most recent version", "using cached version"];
const HASH_PARAMETER: &str = "?narHash=";

#[derive(Deserialize)]
struct Archived {
    path: StorePath,
    #[serde(default)]
    inputs: BTreeMap<String, Archived>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prefetched {
    store_path: StorePath,
    hash: String,
}

impl<R: Runner> Session<'_, R> {
    /// Gets the flake as it is now, or at its revision. Nothing that is refused is among the
    /// source's paths, or shows in the log or the error.
    pub async fn fetch(&self, work: &FetchWork) -> Result<Source, Error<R::Stop>> {
        let allowed = &work.allowed_paths;
        // A path may be allowed under another name, which only the disk knows.
        match Location::of(&work.flake) {
            Location::Local(_) => {
                check_mention(&work.flake, allowed, "the flake")?;
                check_reference(&work.flake, &["/".into()])?;
            }
            _ => check_reference(&work.flake, allowed)?,
        }
        let reference = match &work.revision {
            Some(revision) => at_revision(&work.flake, revision)?,
            None => work.flake.clone(),
        };

        let lock = ["metadata", "--no-write-lock-file", "--refresh", "--", &reference];
        let metadata: Metadata = self.flake_command(&lock, allowed).await?;
        metadata.check(allowed)?;

        self.write_flake("trees", metadata.archive_flake()).await?;
        let archive = ["archive", "--no-update-lock-file", "path:./trees"];
        let archived: Archived = self.flake_command(&archive, &["/".into()]).await?;
        let mut paths: Vec<_> = archived.inputs.into_values().map(|input| input.path).collect();
        self.keep(&paths).await?;
        for (_, tree) in metadata.trees().filter(|(_, tree)| tree.has_submodules()) {
            self.check_submodules(tree, allowed).await?;
        }

        self.write_flake("offline", metadata.offline_flake()?).await?;
        let Prefetched { store_path, hash } =
            self.flake_command(&["prefetch", "path:./offline"], &["/".into()]).await?;
        let hash = utf8_percent_encode(&hash, NON_ALPHANUMERIC).to_string().replace("%2D", "-");
        let locked = format!("path:{store_path}{HASH_PARAMETER}{hash}");
        self.keep(std::slice::from_ref(&store_path)).await?;
        paths.push(store_path);
        paths.sort();
        paths.dedup();
        let revision = metadata.revision().map(String::from);
        let at = revision.as_ref().map(|revision| format!(" at {revision}")).unwrap_or_default();
        self.runner.log(&format!("fetched the flake{at} as {locked}"));
        Ok(Source { locked, revision, paths })
    }

    /// Nix reads an input that is not locked before anyone can check it, and what it then says
    /// may quote it. So its messages are not passed on, and its complaint only with care.
    async fn flake_command<T: DeserializeOwned>(
        &self,
        arguments: &[&str],
        allowed_paths: &[String],
    ) -> Result<T, Error<R::Stop>> {
        let (subcommand, rest) = arguments.split_at(1);
        let options = ["--json", "--option", "accept-flake-config", "false"];
        let arguments = [&["flake"], subcommand, &options, rest].concat();
        let (mut refused, mut stale, mut incomplete) = (None, None, false);
        let listener = |remark: Remark<'_>| {
            let text = match remark {
                Remark::Text(text) => text,
                // Some versions overlook that `git fetch` has failed.
                Remark::Stray(text) if text.starts_with("fatal:") => {
                    return stale = Some(without_hashes(text));
                }
                _ => return,
            };
            if let Some((_, source)) =
                text.strip_prefix("got tree '").and_then(|rest| rest.split_once("' from '"))
            {
                let source = source.strip_suffix('\'').unwrap_or(source);
                refused =
                    refused.take().or(check_mention(source, allowed_paths, "the input").err());
            } else if text.starts_with("warning:") {
                incomplete |= text.contains("not writing modified lock file");
                if STALE.iter().any(|phrase| text.contains(phrase)) {
                    stale = Some(without_hashes(text));
                }
            }
        };
        let answer = self.nix(&arguments, &[("GIT_TERMINAL_PROMPT", "0")], listener).await?;
        let answer = answer.map_err(|complaint| {
            let quoted = complaint.split('\'').filter(|piece| !piece.starts_with('/'));
            let mut checks = quoted.map(|source| check_mention(source, allowed_paths, "the input"));
            refused
                .or_else(|| checks.find_map(Result::err))
                .unwrap_or_else(|| without_hashes(&complaint))
        })?;
        if let Some(warning) = stale {
            return Err(format!(
                "a source cannot be reached, and no older copy will do ({warning})"
            )
            .into());
        }
        if incomplete {
            self.runner.log(
                "flake.lock does not cover every input, so the others are taken as they are now",
            );
        }
        Ok(answer)
    }
}

/// The hash of the flake that a source's `locked` names.
pub(super) fn nar_hash(source: &Source) -> Result<String, String> {
    let hash = source.locked.split_once(HASH_PARAMETER).map(|(_, hash)| decoded(hash));
    hash.ok_or_else(|| format!("{:?} is not a source that a worker has fetched", source.locked))
}

fn check_mention(reference: &str, allowed_paths: &[String], what: &str) -> Result<(), String> {
    match Location::of(reference) {
        Location::Local(path) if !lies_within(path, allowed_paths) => Err(refusal(what, reference)),
        _ => Ok(()),
    }
}

/// Whoever knows the hash or store path of a tree can read it from the store, refused or not.
pub(super) fn without_hashes(text: &str) -> String {
    let in_hash = |character: char| character.is_ascii_alphanumeric() || "+/=%".contains(character);
    let text = hide_after(text, "sha256-", in_hash);
    hide_after(&text, "/nix/store/", |character| character.is_ascii_alphanumeric())
}

fn hide_after(text: &str, prefix: &str, hidden: impl Fn(char) -> bool) -> String {
    let mut pieces = text.split(prefix);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces
        .fold(first, |text, piece| format!("{text}{prefix}…{}", piece.trim_start_matches(&hidden)))
}
