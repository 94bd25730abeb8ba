//! One Nix process that answers questions about a flake's attributes, one after another.
//!
//! It is `nix repl`, the only program of Nix's that outlives any kind of error with all that it
//! has evaluated so far.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use tally_model::units::Span;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::sync::mpsc;

use super::confinement::{Confinement, STORED};
use super::imports::{Goal, Goals};
use super::literal::{literal, string};
use super::messages::{LogEvent, cause_first, shortened};
use super::session::{Answer, Error, EvaluatorHandle, Runner, Session};
use super::walk::{CONFIGURATIONS, Place, Walk};

/// Follows each question. Older versions take a file that ends too early for a question that does,
/// and wait for more. This line then makes a syntax error of it.
const END: &str = "with v; v null";
const LEAST_HEAP_BYTES: u64 = 16 << 20;
/// The beginnings of the messages that a flake's author wrote or should read.
const FOR_USERS: [&str; 3] = ["trace:", "warning:", "evaluation warning:"];

/// What each evaluator of an evaluation starts from.
pub(super) struct Setup<'a> {
    pub(super) nar_hash: &'a str,
    pub(super) systems: &'a [String],
    pub(super) confinement: Confinement,
    /// The size at which an evaluator is replaced.
    pub(super) most_bytes: Option<u64>,
    /// The answers to `fetchTree` and `getFlake`: a graph, or why there is none.
    pub(super) fetched: BTreeMap<String, Value>,
}

/// What `visit.nix` finds at an attribute.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Found {
    Absent,
    Set {
        names: Vec<String>,
        recurse: bool,
    },
    Derivation {
        path: Value,
        timeout: Option<u64>,
        max_silence: Option<u64>,
    },
    /// A derivation for this system, which is none of the task's.
    OtherSystem(String),
    /// A derivation at which no pattern ends.
    Unwanted,
    /// A value of this type.
    Other(String),
}

pub(super) enum Reply {
    Found(Found),
    Failed(Failure),
    /// The attribute needs the answer to this call of `fetchTree` or `getFlake`.
    Request(String),
    /// The process is gone, for this reason.
    Died(String),
    /// The time is up, and the process cannot be used again.
    Late(Span),
}

#[derive(Default)]
pub(super) struct Failure {
    pub(super) error_text: String,
    /// Whether the attribute had turned out to be a derivation that the task wants.
    pub(super) is_wanted: bool,
    /// The derivations that the attribute last imported from.
    pub(super) goals: BTreeSet<Goal>,
}

type Process<'a, Stop> = BoxFuture<'a, Result<Answer<Vec<u8>>, Error<Stop>>>;

pub(super) struct Evaluator<'a, Stop> {
    /// Absent once the process has ended.
    process: Option<Process<'a, Stop>>,
    handle: Arc<EvaluatorHandle>,
    input: pipe::Sender,
    replies: mpsc::UnboundedReceiver<(Reply, BTreeSet<Goal>)>,
    /// What has to be sent before the first question.
    prelude: String,
}

/// Makes a FIFO, and opens it for writing before it has a reader.
#[cfg(target_os = "linux")]
fn new_fifo(path: &std::path::Path) -> io::Result<pipe::Sender> {
    use rustix::fs::{CWD, Mode, mkfifoat};
    mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?;
    pipe::OpenOptions::new().read_write(true).open_sender(path)
}

#[cfg(not(target_os = "linux"))]
fn new_fifo(_: &std::path::Path) -> io::Result<pipe::Sender> {
    Err(io::Error::other("only a worker on Linux evaluates"))
}

impl<R: Runner> Session<'_, R> {
    pub(super) fn evaluator(&self, setup: &Setup<'_>) -> io::Result<Evaluator<'_, R::Stop>> {
        // Random, so that nothing of the flake's own is taken for a report.
        let marker = format!("{:032x}", fastrand::u128(..));
        let questions = self.scratch.join(&marker);
        let input = new_fifo(&questions)?;
        // With a heap of this size it spends little time collecting garbage, yet does so in time.
        let heap = setup.most_bytes.map(|bytes| {
            format!("export GC_INITIAL_HEAP_SIZE={}; ", LEAST_HEAP_BYTES.max(bytes / 4))
        });
        let script = format!(r#"{}exec "$@" < "$0" > /dev/null"#, heap.unwrap_or_default());
        let shell = vec!["/bin/sh".into(), "-c".into(), script.into(), questions.into()];
        let argv = [shell, self.nix_argv(&["repl"])].concat();
        let handle = Arc::<EvaluatorHandle>::default();
        let (sender, replies) = mpsc::unbounded_channel();
        let prelude = prelude(setup, &marker);
        let mut parser = ReplyParser { marker, ..ReplyParser::default() };
        let listener = move |event: LogEvent<'_>| {
            if let Some(reply) = parser.receive(&event, self.runner) {
                let _ = sender.send(reply);
            }
        };
        let (confinement, own_handle) = (setup.confinement, Arc::clone(&handle));
        let process =
            async move { self.confined(argv, confinement, Some(&own_handle), listener).await };
        Ok(Evaluator { process: Some(process.boxed()), handle, input, replies, prelude })
    }
}

impl<Stop> Evaluator<'_, Stop> {
    /// Whether the evaluator has yet to be asked anything.
    pub(super) fn is_fresh(&self) -> bool {
        !self.prelude.is_empty()
    }

    pub(super) fn used_bytes(&self) -> u64 {
        self.handle.used_bytes()
    }

    /// The reply, and all that Nix has set out to import on the way to it.
    pub(super) async fn ask(
        &mut self,
        question: &str,
        limit: Option<Duration>,
    ) -> Result<(Reply, BTreeSet<Goal>), Error<Stop>> {
        let process = self.process.as_mut().expect("an evaluator that has died is replaced");
        let lines = format!("{}v {question}\n{END}\n", take(&mut self.prelude));
        let conversation = async {
            self.input.write_all(lines.as_bytes()).await?;
            match self.replies.recv().await {
                Some(reply) => io::Result::Ok(reply),
                None => std::future::pending().await,
            }
        };
        let limit = limit.unwrap_or(Duration::MAX);
        tokio::select! {
            reply = tokio::time::timeout(limit, conversation) => {
                Ok(reply.unwrap_or(Ok((Reply::Late(Span(limit)), BTreeSet::new())))?)
            }
            ended = process => {
                self.process = None;
                let why = ended?.err().unwrap_or_else(|| "Nix ended without an answer".into());
                Ok((Reply::Died(why), BTreeSet::new()))
            }
        }
    }

    /// Ends the process, and with it the protection of its derivations from garbage collection.
    pub(super) async fn close(self) -> Result<(), Error<Stop>> {
        self.handle.kill();
        match self.process {
            Some(process) => process.await.map(drop),
            None => Ok(()),
        }
    }
}

/// The arguments of `visit.nix`. They are short, since a line editor reads them a byte at a time.
pub(super) fn question(walk: &Walk, place: &Place) -> String {
    let path: Vec<_> = place.path.iter().map(|name| string(name)).collect();
    format!(r#"[{}] {} "{:?}""#, path.join(" "), walk.needs_names(place), walk.build(place))
}

/// Defines `v` as the function of `visit.nix`.
fn prelude(setup: &Setup<'_>, marker: &str) -> String {
    let source = json!({"url": STORED, "sha256": setup.nar_hash});
    let configurations = BTreeMap::from(CONFIGURATIONS);
    let Setup { systems, fetched, .. } = setup;
    let definitions = [
        ("load", include_str!("load.nix")),
        ("scope", include_str!("scope.nix")),
        ("visit", include_str!("visit.nix")),
        (
            "given",
            &literal(
                &json!({"source": source, "fetched": fetched, "systems": systems, "configurations": configurations, "marker": marker}),
            ),
        ),
        ("v", "visit (given // { outputs = scope (given // { inherit load; }); })"),
    ];
    let definitions = definitions.map(|(name, code)| format!("{name} = {code};\n"));
    format!(":add rec {{ {} }}\n", definitions.concat())
}

/// Turns an evaluator's output and log into replies.
#[derive(Default)]
struct ReplyParser {
    marker: String,
    found: Option<Found>,
    is_wanted: bool,
    error: Option<String>,
    /// What has bypassed Nix's logger, and says why Git has failed.
    stray_text: String,
    goals: Goals,
    last_file: String,
    /// Newer versions remember that a value has failed, and repeat the error without its goals.
    goals_by_cause: HashMap<String, BTreeSet<Goal>>,
}

impl ReplyParser {
    fn receive(
        &mut self,
        event: &LogEvent<'_>,
        runner: &impl Runner,
    ) -> Option<(Reply, BTreeSet<Goal>)> {
        self.goals.receive(event);
        let text = match *event {
            LogEvent::Text(text) => text,
            LogEvent::Stray(line) => {
                self.stray_text = shortened(format!("{}\n{line}", self.stray_text));
                return None;
            }
            LogEvent::Realising => return None,
        };
        if let Some(report) =
            text.strip_prefix("trace: ").and_then(|it| it.strip_prefix(&self.marker))
        {
            match report {
                r#""end""# => return Some(self.reply()),
                r#""wanted""# => self.is_wanted = true,
                _ => self.found = serde_json::from_str(report).ok(),
            }
        } else if text.starts_with("error:") && text.contains(END) {
            let file = &self.last_file;
            self.error
                .get_or_insert(format!("error: syntax error, unexpected end of file, at {file}"));
            return Some(self.reply());
        } else if text.starts_with("error:") {
            self.error = Some(text.into());
        } else if let Some(file) = text.strip_prefix("evaluating file ") {
            self.last_file = file.trim_matches('\'').into();
        } else if FOR_USERS.iter().any(|prefix| text.starts_with(prefix))
            && !text.contains("Internet access")
        {
            runner.log(text);
        }
        None
    }

    fn reply(&mut self) -> (Reply, BTreeSet<Goal>) {
        let goals = self.goals.all();
        (self.take_reply(), goals)
    }

    fn take_reply(&mut self) -> Reply {
        let (is_wanted, error) = (take(&mut self.is_wanted), self.error.take());
        let stray_text = take(&mut self.stray_text);
        let mut goals = take(&mut self.goals).into_latest();
        if let Some(found) = self.found.take() {
            return Reply::Found(found);
        }
        let error = error.unwrap_or_else(|| "error: Nix's answer cannot be read".into());
        if let Some(request) = error.rsplit(&self.marker).nth(1).filter(|it| it.starts_with('{')) {
            return Reply::Request(request.into());
        }
        let error_text = cause_first(&error);
        let cause = error_text.split("\n… ").next().unwrap_or_default();
        if goals.is_empty() {
            goals = self.goals_by_cause.get(cause).cloned().unwrap_or_default();
        } else {
            let earlier = self.goals_by_cause.entry(cause.into()).or_default();
            // A cause that names none of them, such as a lack of build slots, is new each time.
            if goals.iter().any(|goal| cause.contains(goal.derivation.as_str())) {
                earlier.clone_from(&goals);
            }
            goals.extend(earlier.iter().cloned());
        }
        Reply::Failed(Failure { error_text: error_text + &stray_text, is_wanted, goals })
    }
}
