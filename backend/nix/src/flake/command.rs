//! Running `nix flake`, whose messages may quote what a flake is not allowed to read.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;

use super::lock::NOWHERE;
use super::messages::LogEvent;
use super::ownership::others_directories;
use super::reference::{Location, lies_within, refusal};
use super::session::{Answer, Error, Runner, Session, parsed};

/// How Nix warns that it could not reach a source and goes on with what it got last time.
const STALE: [&str; 2] = ["continuing with the most recent version", "using cached version"];

impl<R: Runner> Session<'_, R> {
    /// Runs a subcommand of `nix flake` that prints JSON.
    pub(super) async fn flake_command<T: DeserializeOwned>(
        &self,
        arguments: &[&str],
        allowed_paths: &[String],
    ) -> Result<T, Error<R::Stop>> {
        loop {
            let mut others = BTreeSet::new();
            let answer = self.try_flake_command(arguments, allowed_paths, &mut others).await?;
            let mut is_worth_retrying = false;
            for path in
                others.iter().filter(|path| answer.is_err() && lies_within(path, allowed_paths))
            {
                is_worth_retrying |= self.home.trust_repository(path)?;
            }
            if !is_worth_retrying {
                return Ok(answer?);
            }
        }
    }

    /// Nix reads an input that is not locked before anyone can check it, and what it then says
    /// may quote it. So its messages are not passed on, and its complaint only with care.
    /// `others` gets the directories of other users that it mentions.
    async fn try_flake_command<T: DeserializeOwned>(
        &self,
        arguments: &[&str],
        allowed_paths: &[String],
        others: &mut BTreeSet<String>,
    ) -> Result<Answer<T>, Error<R::Stop>> {
        // Without a registry of its own, Nix would download the global one.
        let registry = self.scratch.join("registry.json");
        tokio::fs::write(&registry, r#"{"version": 2, "flakes": []}"#).await?;
        let registry = registry.to_string_lossy();
        // Our own flakes are in the scratch directory, and a tree known only by its hash nowhere.
        let own = [self.scratch.to_string_lossy().into(), NOWHERE.into()];
        let allowed_paths = &[allowed_paths, &own].concat();
        let (subcommand, rest) = arguments.split_at(1);
        let options = [
            "--json",
            "--show-trace",
            "--option",
            "accept-flake-config",
            "false",
            "--option",
            "flake-registry",
            &registry,
        ];
        let arguments = [&["flake"], subcommand, &options, rest].concat();
        let (mut refused, mut stale, mut incomplete) = (None, None, false);
        let listener = |event: LogEvent<'_>| {
            if let LogEvent::Stray(text) = event {
                others.extend(others_directories(text));
            }
            let text = match event {
                LogEvent::Text(text) => text,
                // Some versions overlook that `git fetch` has failed.
                LogEvent::Stray(text) if text.starts_with("fatal:") => {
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
        let output = self.run(self.nix_argv(&arguments), &[], None, listener).await?;
        let answer = parsed(output).map_err(|error_text| {
            others.extend(others_directories(&error_text));
            let quoted = error_text.split('\'').filter(|piece| !piece.starts_with('/'));
            let mut checks = quoted.map(|source| check_mention(source, allowed_paths, "the input"));
            refused
                .or_else(|| checks.find_map(Result::err))
                .unwrap_or_else(|| without_hashes(&error_text))
        });
        if let (Ok(_), Some(warning)) = (&answer, stale) {
            return Ok(Err(format!(
                "a source cannot be reached, and no older copy will do ({warning})"
            )));
        }
        if incomplete && answer.is_ok() {
            self.runner.log(
                "flake.lock does not cover every input, so the others are taken as they are now",
            );
        }
        Ok(answer)
    }
}

pub(super) fn check_mention(
    reference: &str,
    allowed_paths: &[String],
    what: &str,
) -> Result<(), String> {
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
