//! The executor of substitutions: Nix copies from the upstream, and the worker on to the farm.

use std::collections::BTreeSet;
use std::time::Instant;

use serde::Deserialize;
use serde_json::Value;
use tally_nix::tools::without_colours;
use tally_protocol::nix::{StorePath, SubstitutionWork};
use tally_protocol::poll::{Assignment, AttemptResult};

use super::Nix;
use super::session::store_fault;
use crate::attempt::Attempt;
use crate::error::Failure;

/// Nix would try for many minutes, while the farm could be building instead.
const SETTINGS: [(&str, &str); 8] = [
    ("connect-timeout", "10"),
    ("stalled-download-timeout", "30"),
    ("download-attempts", "2"),
    ("narinfo-cache-negative-ttl", "0"),
    ("narinfo-cache-positive-ttl", "0"),
    ("require-sigs", "true"),
    // Nix would trust their public halves too.
    ("secret-key-files", ""),
    ("substituters", ""),
];

const COPY_PATH: u64 = 100;
const PROGRESS: u64 = 105;
const WARNING: u64 = 1;
/// A longer line is cut, and then means nothing.
const MAX_LINE_BYTES: usize = 64 * 1024;

impl Nix {
    pub(crate) async fn substitute(
        &self,
        assignment: &Assignment,
        work: &SubstitutionWork,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let done = self.relay(assignment, work, attempt, result).await;
        // Whatever went wrong, the farm does better to build than to try again.
        done.map_err(|Failure { message, .. }| {
            let failed = || Failure::of_job(format!("cannot substitute: {message}"));
            attempt.check_halt().err().unwrap_or_else(failed)
        })
    }

    async fn relay(
        &self,
        assignment: &Assignment,
        work: &SubstitutionWork,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let began = Instant::now();
        let outputs: Vec<_> = work.outputs.values().cloned().collect();
        let mut session = attempt.unless_halted(self.session()).await?;
        attempt.unless_halted(session.keep(&outputs)).await?;
        let copied = self.ask_upstream(&["copy", "--from"], assignment, work, attempt).await?;
        let infos = session.path_infos(&Vec::from_iter(copied)).await.map_err(store_fault)?;
        let sizes = infos.iter().flatten().map(|info| info.nar_bytes);
        let prefetch = attempt.transfer(began, sizes);
        session.count(prefetch.bytes);
        result.measured.prefetch = Some(prefetch);
        let Err(refusal) = self.upload(&mut session, &outputs, attempt, result).await else {
            return Ok(());
        };
        // Nix leaves alone what the store had, which the farm refuses unless the upstream vouches.
        let copy_signatures = ["store", "copy-sigs", "--recursive", "--substituter"];
        self.ask_upstream(&copy_signatures, assignment, work, attempt)
            .await
            .map_err(|_| refusal)?;
        self.upload(&mut session, &outputs, attempt, result).await
    }

    /// Runs `nix` with these words, the upstream and the outputs, and says which paths it copied.
    async fn ask_upstream(
        &self,
        words: &[&str],
        assignment: &Assignment,
        work: &SubstitutionWork,
        attempt: &Attempt,
    ) -> Result<BTreeSet<StorePath>, Failure> {
        let mut program = self.program(self.tools.argv("nix"));
        let keys = work.public_keys.join(" ");
        let settings = SETTINGS.into_iter().chain([("trusted-public-keys", keys.as_str())]);
        let arguments = (settings.flat_map(|(name, value)| ["--option", name, value]))
            .chain(["--log-format", "internal-json"])
            .chain(words.iter().copied())
            .chain([work.upstream.as_str()])
            .chain(work.outputs.values().map(StorePath::as_str));
        program.argv.extend(arguments.map(String::from));
        program.splits_output = false;
        let mut follower = Follower::default();
        let listen = |_, bytes: &[u8]| follower.feed(bytes, attempt);
        let exit = self.run(program, assignment.timeout, attempt, listen).await?;
        let said = follower.last_message.as_deref().map(|text| text.trim_start_matches("error: "));
        exit.check(|ending| Failure::of_job(said.map_or(ending, String::from)))?;
        Ok(follower.copied)
    }
}

/// Reads Nix's `internal-json` log.
#[derive(Default)]
struct Follower {
    line: Vec<u8>,
    copied: BTreeSet<StorePath>,
    last_message: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    action: String,
    r#type: u64,
    level: u64,
    msg: String,
    fields: Vec<Value>,
}

impl Follower {
    fn feed(&mut self, bytes: &[u8], attempt: &Attempt) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece.iter().take(MAX_LINE_BYTES - self.line.len()));
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                self.read(&line, attempt);
            }
        }
    }

    fn read(&mut self, line: &[u8], attempt: &Attempt) {
        let Some(json) = line.strip_prefix(b"@nix ") else { return self.say(line, attempt) };
        let event: Event = serde_json::from_slice(json).unwrap_or_default();
        match (event.action.as_str(), event.r#type) {
            ("msg", _) if event.level <= WARNING => self.say(event.msg.as_bytes(), attempt),
            ("start", COPY_PATH) => {
                let path = event.fields.first().and_then(|path| path.as_str()?.parse().ok());
                if let Some(path) = path {
                    attempt.log.write(format!("copying {path}\n").as_bytes());
                    self.copied.insert(path);
                }
            }
            // Nix gives up by itself on a download that stands still, so any sign of life counts.
            ("start", _) | ("result", PROGRESS) => attempt.advance(1),
            _ => {}
        }
    }

    fn say(&mut self, message: &[u8], attempt: &Attempt) {
        let message = without_colours(message);
        if !message.is_empty() {
            attempt.log.write(format!("{message}\n").as_bytes());
            self.last_message = Some(message);
        }
    }
}
