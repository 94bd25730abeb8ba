//! Adds the lines of nix-eval-jobs to a run as they arrive.

use std::collections::HashMap;
use std::io::{BufRead, Read};
use std::thread;

use tally_client::{Client, ClientError};
use tally_model::failure::{Failure, Result};
use tally_model::nix::StorePath;
use tally_model::text::{MAX_NAME_BYTES, decode_lossy, summary_line};
use tally_model::units::Size;
use tally_model::{RunId, RunState};
use tally_protocol::api::{ErrorCode, Run, RunWait};
use tally_protocol::nix::{MoreTargets, TargetSpec};
use tokio::sync::mpsc;

use super::LocalStore;
use crate::copy::{Amount, CopyError};
use crate::eval_jobs::parse_line;

const MAX_LINE_BYTES: u64 = 16 << 20;
/// The most lines that wait to be sent, and the most in one request.
const BATCH_LINES: usize = 1000;
const ATTEND_SECS: f64 = 30.0;

/// Sends every line, and tells the run that there are no more. Counts the malformed lines.
/// Messages call the input by its `name`.
pub async fn feed_run(
    name: String,
    lines: Box<dyn BufRead + Send>,
    store: LocalStore,
    run: RunId,
) -> Result<u64> {
    let (client, console) = (store.client.clone(), store.console);
    let (sender, mut targets) = mpsc::channel(BATCH_LINES);
    // Tokio's standard input would keep the runtime from ending.
    let reader = thread::spawn(move || read(&name, lines, &sender, &|it| console.warn(it)));
    let mut feed = Feed { store, run, uploaded: Amount::default() };
    let sending = async {
        let mut batch = Vec::new();
        while targets.recv_many(&mut batch, BATCH_LINES).await > 0 {
            feed.add(std::mem::take(&mut batch)).await?;
        }
        Ok(())
    };
    tokio::select! {
        sent = sending => sent,
        failure = attend(&client, run) => Err(failure),
    }
    .map_err(|failure: Failure| failure.at(format!("run {run}")))?;
    feed.post(Vec::new(), false).await?;
    feed.store.report("Uploaded", feed.uploaded);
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
fn read(
    name: &str,
    mut reader: impl BufRead,
    targets: &mpsc::Sender<TargetSpec>,
    warn: &dyn Fn(&str),
) -> u64 {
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
        parsed.iter().flatten().filter_map(failure_warning).for_each(|warning| warn(&warning));
        let target = parsed.unwrap_or_else(|problem| {
            let error = format!("{name}, line {number}: {problem}");
            warn(&error);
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

fn failure_warning(TargetSpec { attribute, error, .. }: &TargetSpec) -> Option<String> {
    error.as_ref().map(|error| format!("{attribute} fails: {}", summary_line(error)))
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

struct Feed {
    store: LocalStore,
    run: RunId,
    uploaded: Amount,
}

impl Feed {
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
                    failure_warning(target).inspect(|warning| self.store.console.warn(warning));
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
        let added = self.store.client.add_targets(self.run, &targets).retrying().await?;
        added.warnings.iter().for_each(|warning| self.store.console.warn(warning));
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

    #[test]
    fn an_endless_line_costs_only_itself() {
        let long = "x".repeat(MAX_LINE_BYTES as usize + 1);
        let (sender, mut targets) = mpsc::channel(2);
        let lines = format!("{long}\n{{\"attr\": \"a\", \"error\": \"no\"}}");
        assert_eq!(read("lines", lines.as_bytes(), &sender, &|_| ()), 1);
        assert_eq!([(); 2].map(|()| targets.try_recv().unwrap().attribute), ["line 1", "a"]);
    }
}
