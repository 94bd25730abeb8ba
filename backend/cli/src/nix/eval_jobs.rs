//! Adds the lines of nix-eval-jobs to a run as they arrive.

use std::collections::HashMap;
use std::io::{BufRead, Read};
use std::thread;

use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_client::{Client, ClientError};
use tally_model::nix::StorePath;
use tally_model::text::{MAX_NAME_BYTES, decode_lossy};
use tally_model::units::Size;
use tally_model::{RunId, RunState};
use tally_nix::copy::{Amount, CopyError};
use tally_nix::eval_jobs::parse_line;
use tally_protocol::api::{ErrorCode, Run, RunWait};
use tally_protocol::nix::{MoreTargets, TargetSpec};
use tokio::sync::mpsc;

use super::LocalStore;
use crate::failure::{Failure, Result};
use crate::input::Stream;
use crate::output;

/// How many lines of something else, such as warnings, may come before the first of them.
const PEEKED_LINES: usize = 20;
const MAX_LINE_BYTES: u64 = 16 << 20;
/// The most lines that wait to be sent, and the most in one request.
const BATCH_LINES: usize = 1000;
const ATTEND_SECS: f64 = 30.0;

/// Whether the stream holds such lines, rather than a job file.
pub(crate) fn is_in(stream: &mut Stream) -> Result<bool> {
    #[derive(Deserialize)]
    struct Keys {
        jobs: Option<IgnoredAny>,
        attr: Option<IgnoredAny>,
        #[serde(rename = "attrPath")]
        attr_path: Option<IgnoredAny>,
    }
    let judge = |line: &str| match serde_json::from_str(line) {
        Ok(Keys { jobs, attr, attr_path }) => Some(jobs.is_none() && attr.or(attr_path).is_some()),
        Err(_) => (line.contains("[[jobs]]") || line.contains("\"jobs\"")).then_some(false),
    };
    Ok(stream.peek(PEEKED_LINES, judge)? == Some(true))
}

/// Sends every line, and tells the run that there are no more. Counts those that are malformed.
pub(crate) async fn send(
    stream: Stream,
    store: LocalStore,
    client: &Client,
    run: RunId,
) -> Result<u64> {
    let (sender, mut targets) = mpsc::channel(BATCH_LINES);
    // Tokio's standard input would keep the runtime from ending.
    let reader = thread::spawn(move || read(stream, &sender));
    let mut feed = Feed { store, client, run, uploaded: Amount::default() };
    let sending = async {
        let mut batch = Vec::new();
        while targets.recv_many(&mut batch, BATCH_LINES).await > 0 {
            feed.add(std::mem::take(&mut batch)).await?;
        }
        Ok(())
    };
    tokio::select! {
        sent = sending => sent,
        failure = attend(client, run) => Err(failure),
    }
    .map_err(|failure: Failure| failure.at(format!("run {run}")))?;
    feed.post(Vec::new(), false).await?;
    LocalStore::report("Uploaded", feed.uploaded);
    reader.join().map_err(|_| Failure::failed("the input was not read to its end"))
}

/// Keeps the run from lapsing while the next line is slow to come.
async fn attend(client: &Client, run: RunId) -> Failure {
    let query = RunWait { wait_secs: Some(ATTEND_SECS), finished: None, attend: true };
    loop {
        match client.get_run(run, query).retrying().await {
            Ok(Run { state: RunState::Running, .. }) => {}
            Ok(Run { state, .. }) => {
                return Failure::failed(format!("it ended before its last line, and is {state}"));
            }
            Err(error) => return error.into(),
        }
    }
}

/// A malformed line becomes a target with an error, so that the run cannot pass for complete.
fn read(Stream { name, mut reader, .. }: Stream, targets: &mpsc::Sender<TargetSpec>) -> u64 {
    let mut seen = HashMap::new();
    let mut malformed_lines = 0;
    for number in 1_u64.. {
        let line = next_line(&mut reader);
        let is_last = line.is_err();
        let parsed = match line {
            Ok(None) => break,
            Ok(Some(line)) => line.and_then(|line| parse_line(&line)),
            Err(error) => Err(format!("cannot read it: {error}")),
        };
        parsed.iter().flatten().for_each(warn_if_failed);
        let target = parsed.unwrap_or_else(|problem| {
            let error = format!("{name}, line {number}: {problem}");
            output::warn(&error);
            malformed_lines += 1;
            let attribute = format!("line {number}");
            Some(TargetSpec { attribute, error: Some(error), ..TargetSpec::default() })
        });
        let Some(mut target) = target else { continue };
        make_distinct(&mut target, number, &mut seen);
        if targets.blocking_send(target).is_err() || is_last {
            break;
        }
    }
    malformed_lines
}

fn warn_if_failed(TargetSpec { attribute, error, .. }: &TargetSpec) {
    if let Some(error) = error {
        output::warn(format!("{attribute} fails: {}", output::gist(error)));
    }
}

fn next_line(
    reader: &mut impl BufRead,
) -> std::io::Result<Option<std::result::Result<String, String>>> {
    let mut line = Vec::new();
    if reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
        return Ok(Some(Err(format!("it is longer than {}", Size(MAX_LINE_BYTES)))));
    }
    Ok(Some(Ok(decode_lossy(&line).into())))
}

/// The farm ignores an attribute that it has seen, and two evaluations may well use the same one.
fn make_distinct(
    target: &mut TargetSpec,
    line: u64,
    seen: &mut HashMap<String, Option<StorePath>>,
) {
    let first = seen.entry(target.attribute.clone()).or_insert_with(|| target.derivation.clone());
    if *first != target.derivation {
        let suffix = format!(" (line {line})");
        target
            .attribute
            .truncate(target.attribute.floor_char_boundary(MAX_NAME_BYTES - suffix.len()));
        target.attribute.push_str(&suffix);
    }
}

struct Feed<'a> {
    store: LocalStore,
    client: &'a Client,
    run: RunId,
    uploaded: Amount,
}

impl Feed<'_> {
    /// A batch that is refused is halved until the targets at fault stand alone, and they fail.
    async fn add(&mut self, batch: Vec<TargetSpec>) -> Result {
        let mut batches = vec![batch];
        while let Some(mut batch) = batches.pop() {
            let error = match self.offer(&batch).await {
                Ok(()) => continue,
                Err(error) if is_about_a_target(&error) => error,
                Err(error) => return Err(error.into()),
            };
            match &mut batch[..] {
                [TargetSpec { derivation: None, .. }] => return Err(error.into()),
                [target] => {
                    (target.derivation, target.error) = (None, Some(error.to_string()));
                    warn_if_failed(target);
                }
                _ => batches.push(batch.split_off(batch.len() / 2)),
            }
            batches.push(batch);
        }
        Ok(())
    }

    async fn offer(&mut self, targets: &[TargetSpec]) -> std::result::Result<(), CopyError> {
        let roots: Vec<_> = targets.iter().filter_map(|target| target.derivation.clone()).collect();
        let Amount { paths, bytes } = self.store.upload(&roots).await?;
        self.uploaded.paths += paths;
        self.uploaded.bytes += bytes;
        Ok(self.post(targets.into(), true).await?)
    }

    async fn post(
        &self,
        targets: Vec<TargetSpec>,
        more: bool,
    ) -> std::result::Result<(), ClientError> {
        let targets = MoreTargets { targets, more };
        let added = self.client.add_targets(self.run, &targets).retrying().await?;
        added.warnings.iter().for_each(output::warn);
        Ok(())
    }
}

fn is_about_a_target(error: &CopyError) -> bool {
    match error {
        CopyError::Farm(ClientError::Refused { code, .. }) => {
            matches!(code, ErrorCode::Invalid | ErrorCode::Forbidden | ErrorCode::TooLarge)
        }
        CopyError::Farm(_) => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stream(text: &str) -> Stream {
        Stream {
            name: "lines".into(),
            reader: Box::new(std::io::Cursor::new(text.to_owned())),
            is_too_large: false,
        }
    }

    #[test]
    fn a_job_file_is_not_taken_for_lines_whatever_its_scripts_hold() {
        let line = r#"{"attr": "a", "error": "no"}"#;
        let cases = [
            (format!("{line}\n"), true),
            (format!("\nwarning: dirty tree\n{line}"), true),
            (format!("[[jobs]]\ncommand = '''\n{line}\n'''"), false),
            (format!("{{\"jobs\": [{{\"env\":\n{line}\n}}]}}"), false),
            (r#"{"jobs": [], "attr": "a"}"#.into(), false),
            (String::new(), false),
        ];
        for (text, expected) in cases {
            let mut stream = stream(&text);
            assert_eq!(is_in(&mut stream).unwrap(), expected, "{text}");
            assert_eq!(std::io::read_to_string(stream.reader).unwrap(), text);
        }
    }

    #[test]
    fn an_endless_line_costs_only_itself() {
        let long = "x".repeat(MAX_LINE_BYTES as usize + 1);
        let (sender, mut targets) = mpsc::channel(2);
        assert_eq!(
            read(stream(&format!("{long}\n{{\"attr\": \"a\", \"error\": \"no\"}}")), &sender),
            1
        );
        assert_eq!([(); 2].map(|()| targets.try_recv().unwrap().attribute), ["line 1", "a"]);
    }
}
