//! As much of the service as a worker can see, on a loopback port, with switches for its faults.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use sha2::{Digest as _, Sha256};
use tally_model::record::{CommandWork, Work};
use tally_model::units::Span;
use tally_model::{AttemptId, CredentialId, Digest, File, JobId, Outcome, RunId};
use tally_protocol::api::{
    Credential, Digests, Enrolment, ErrorCode, ErrorDetail, ErrorReply, LogAppend, LogLength,
};
use tally_protocol::poll::{Answer, Assignment, AttemptResult, Intent, Poll, PollReply, Question};
use tokio::runtime::Runtime;
use tokio::sync::Notify;

use crate::nix::cache::{self, Cache};
use crate::process::{Machine, Worker, eventually};

#[derive(Default)]
pub(crate) struct Farm {
    assigned: i64,
    assignments: Vec<Assignment>,
    pub(crate) cancellations: BTreeSet<AttemptId>,
    pub(crate) recalls: BTreeSet<AttemptId>,
    /// If present, assignments are made ahead.
    pub(crate) start_within: Option<Span>,
    pub(crate) questions: Vec<Question>,
    pub(crate) enrolments: Vec<Enrolment>,
    pub(crate) loses_enrolment_replies: bool,
    pub(crate) polls: Vec<Poll>,
    pub(crate) answers: BTreeMap<JobId, Answer>,
    pub(crate) results: BTreeMap<AttemptId, AttemptResult>,
    pub(crate) blobs: BTreeMap<Digest, Vec<u8>>,
    pub(crate) cache: Cache,
    pub(crate) logs: BTreeMap<AttemptId, Vec<u8>>,
    /// The method and path of every request.
    requests: Vec<String>,
    /// Requests whose method and path contain this are refused.
    pub(crate) refusal: Option<(&'static str, ErrorCode)>,
    pub(crate) withholds_acknowledgements: bool,
    pub(crate) holds_downloads: bool,
    pub(crate) log_limit_bytes: Option<usize>,
}

impl Farm {
    pub(crate) fn requests(&self, part: &str) -> usize {
        self.requests.iter().filter(|request| request.contains(part)).count()
    }

    fn take_in(&mut self, poll: &Poll) {
        poll.check().unwrap();
        for report in &poll.attempts {
            self.assignments.retain(|assignment| assignment.attempt != report.id);
            if !report.waiting || report.result.is_some() {
                self.recalls.remove(&report.id);
            }
            if let Some(result) = &report.result {
                self.cancellations.remove(&report.id);
                self.results.insert(report.id, result.clone());
            }
        }
        for answer in &poll.answers {
            self.questions.retain(|question| question.job != answer.job);
            self.answers.insert(answer.job, *answer);
        }
        self.polls.push(poll.clone());
    }

    fn reply(&self, poll: &Poll) -> PollReply {
        let ended = poll.attempts.iter().filter(|report| report.result.is_some());
        PollReply {
            recalls: self.recalls.iter().copied().collect(),
            resume: false,
            latest_attempt: None,
            timeouts: Vec::new(),
            sequence: poll.sequence,
            assignments: self.assignments.clone(),
            cancellations: self.cancellations.iter().copied().collect(),
            acknowledged: ended
                .map(|report| report.id)
                .filter(|_| !self.withholds_acknowledgements)
                .collect(),
            questions: self.questions.clone(),
            drain: false,
            programs: Default::default(),
        }
    }

    fn is_overtaken(&self, poll: &Poll) -> bool {
        self.polls
            .last()
            .is_some_and(|last| (last.boot, last.sequence) > (poll.boot, poll.sequence))
    }
}

#[derive(Default)]
pub(crate) struct Shared {
    farm: Mutex<Farm>,
    changed: Notify,
}

impl Shared {
    pub(crate) fn farm(&self) -> MutexGuard<'_, Farm> {
        self.farm.lock().unwrap()
    }

    async fn until<T>(&self, look: impl Fn(&Farm) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = look(&self.farm()) {
                return found;
            }
            changed.await;
        }
    }
}

pub(crate) type Service = State<Arc<Shared>>;

pub(crate) struct Mock {
    pub(crate) url: String,
    shared: Arc<Shared>,
    pub(crate) runtime: Runtime,
}

/// A mock, a machine, and a worker there that has made its first call.
pub(crate) fn farm() -> (Mock, Machine, Worker) {
    farm_with(|_| {})
}

pub(crate) fn farm_with(prepare: impl FnOnce(&mut Machine)) -> (Mock, Machine, Worker) {
    let mock = Mock::start();
    let mut machine = Machine::new(&mock.url);
    prepare(&mut machine);
    let worker = machine.start();
    mock.wait("the first call", |farm| farm.polls.first().map(drop));
    (mock, machine, worker)
}

pub(crate) fn shell(script: &str) -> CommandWork {
    CommandWork { argv: ["sh", "-c", script].map(String::from).into(), ..CommandWork::default() }
}

pub(crate) fn producing(script: &str, outputs: &[&str]) -> CommandWork {
    CommandWork {
        outputs: outputs.iter().map(|path| path.parse().unwrap()).collect(),
        ..shell(script)
    }
}

pub(crate) fn reading(script: &str, inputs: &[&File]) -> CommandWork {
    CommandWork { inputs: inputs.iter().copied().cloned().collect(), ..shell(script) }
}

impl Mock {
    pub(crate) fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::<Shared>::default();
        let routes = Router::new()
            .route("/api/v1/enrol", post(enrol))
            .route("/api/v1/poll", post(poll))
            .route("/api/v1/attempts/{id}/log", post(append_log))
            .route("/api/v1/blobs/missing", post(missing))
            .route("/api/v1/blobs/{digest}", get(download).put(upload))
            .merge(cache::routes())
            .layer(from_fn_with_state(shared.clone(), admit))
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { url, shared, runtime }
    }

    /// Reads or changes the service's state.
    pub(crate) fn with<T>(&self, act: impl FnOnce(&mut Farm) -> T) -> T {
        let value = act(&mut self.shared.farm());
        self.shared.changed.notify_waiters();
        value
    }

    #[track_caller]
    pub(crate) fn wait<T>(&self, what: &str, look: impl Fn(&Farm) -> Option<T>) -> T {
        eventually(what, || look(&self.shared.farm()))
    }

    /// Puts content into the service's cache.
    pub(crate) fn file(&self, path: &str, content: &str) -> File {
        let digest = Digest(Sha256::digest(content).into());
        self.with(|farm| farm.blobs.insert(digest, content.into()));
        File { path: path.parse().unwrap(), digest, bytes: content.len() as u64, executable: false }
    }

    pub(crate) fn assign(&self, work: CommandWork) -> AttemptId {
        self.assign_within(work, None)
    }

    pub(crate) fn assign_within(&self, work: CommandWork, timeout: Option<Span>) -> AttemptId {
        self.assign_work(Work::Command(work), timeout)
    }

    pub(crate) fn assign_work(&self, work: Work, timeout: Option<Span>) -> AttemptId {
        self.with(|farm| {
            farm.assigned += 1;
            let (attempt, job) = (AttemptId(farm.assigned), JobId(100 + farm.assigned));
            let (run, name) = (RunId(7), "a job".into());
            let outputs = work.derivation().into_iter().flat_map(|(_, outputs)| outputs.values());
            farm.cache.awaited.extend(outputs.map(|output| (attempt, output.clone())));
            farm.assignments.push(Assignment {
                max_build_cores: Default::default(),
                enclosed: None,
                missing_bytes: None,
                start_within: farm.start_within,
                ticket: None,
                attempt,
                job,
                run,
                project: Some(tally_model::ProjectId(1)),
                name,
                cores: 1,
                timeout,
                work,
                indices: Default::default(),
                cache_epoch: Some(farm.cache.epoch),
            });
            attempt
        })
    }

    #[track_caller]
    pub(crate) fn result(&self, attempt: AttemptId) -> AttemptResult {
        self.wait("a result", |farm| farm.results.get(&attempt).cloned())
    }

    /// Waits for the result, which must be of this kind.
    #[track_caller]
    pub(crate) fn expect(&self, attempt: AttemptId, outcome: Outcome) -> AttemptResult {
        let result = self.result(attempt);
        assert_eq!(result.outcome, outcome, "{result:?}, with the log {:?}", self.log(attempt));
        result
    }

    /// Runs work that must succeed, and returns its log.
    #[track_caller]
    pub(crate) fn output_of(&self, work: CommandWork) -> String {
        let attempt = self.assign(work);
        self.expect(attempt, Outcome::Succeeded);
        self.log(attempt)
    }

    /// Runs work that must end like this, and returns the message.
    #[track_caller]
    pub(crate) fn message_of(&self, work: CommandWork, outcome: Outcome) -> String {
        self.expect(self.assign(work), outcome).message
    }

    pub(crate) fn log(&self, attempt: AttemptId) -> String {
        String::from_utf8(self.shared.farm().logs.get(&attempt).cloned().unwrap_or_default())
            .unwrap()
    }

    /// Waits for the log to hold `text`.
    #[track_caller]
    pub(crate) fn log_with(&self, attempt: AttemptId, text: &str) -> String {
        eventually(text, || Some(self.log(attempt)).filter(|log| log.contains(text)))
    }

    /// Waits for a call that fits, among all since the start.
    #[track_caller]
    pub(crate) fn call_where(&self, fits: impl Fn(&Poll) -> bool) -> Poll {
        self.wait("a call that fits", |farm| farm.polls.iter().find(|poll| fits(poll)).cloned())
    }

    #[track_caller]
    pub(crate) fn hears(&self, intent: Intent) -> Poll {
        self.call_where(|poll| poll.intent == intent)
    }
}

pub(crate) fn refuse(code: ErrorCode) -> Response {
    let error = ErrorDetail { code, message: format!("the mock says {code}") };
    (StatusCode::BAD_REQUEST, Json(ErrorReply { error })).into_response()
}

async fn admit(State(shared): Service, request: Request, next: Next) -> Response {
    let name = format!("{} {}", request.method(), request.uri().path());
    let refusal = {
        let mut farm = shared.farm();
        farm.requests.push(name.clone());
        farm.refusal.filter(|(part, _)| name.contains(part))
    };
    match refusal {
        Some((_, code)) => refuse(code),
        None => next.run(request).await,
    }
}

async fn enrol(State(shared): Service, Json(enrolment): Json<Enrolment>) -> Response {
    let mut farm = shared.farm();
    farm.enrolments.push(enrolment.clone());
    if farm.loses_enrolment_replies {
        return refuse(ErrorCode::Unavailable);
    }
    let Enrolment { name, ledger, .. } = enrolment;
    Json(Credential { id: CredentialId(1), name, ledger }).into_response()
}

async fn poll(State(shared): Service, Json(poll): Json<Poll>) -> Json<PollReply> {
    let nothing = PollReply { sequence: poll.sequence, ..PollReply::default() };
    if !shared.farm().is_overtaken(&poll) {
        shared.farm().take_in(&poll);
        shared.changed.notify_waiters();
    }
    let news = shared.until(|farm| match farm.is_overtaken(&poll) {
        true => Some(nothing.clone()),
        false => Some(farm.reply(&poll)).filter(|reply| !reply.is_empty()),
    });
    let reply = tokio::time::timeout(Duration::from_secs_f64(poll.wait_secs), news).await;
    Json(reply.unwrap_or(nothing))
}

async fn append_log(
    State(shared): Service,
    Path(attempt): Path<AttemptId>,
    Query(LogAppend { offset, .. }): Query<LogAppend>,
    bytes: Bytes,
) -> Json<LogLength> {
    let mut farm = shared.farm();
    let limit = farm.log_limit_bytes.unwrap_or(usize::MAX);
    let log = farm.logs.entry(attempt).or_default();
    if let Some(known) = log.len().checked_sub(offset as usize) {
        log.extend(bytes.get(known..).unwrap_or_default());
        log.truncate(limit);
    }
    Json(LogLength { bytes: log.len() as u64, full: log.len() == limit })
}

async fn missing(State(shared): Service, Json(mut asked): Json<Digests>) -> Json<Digests> {
    asked.digests.retain(|digest| !shared.farm().blobs.contains_key(digest));
    Json(asked)
}

async fn download(State(shared): Service, Path(digest): Path<Digest>) -> Response {
    let content =
        shared.until(|farm| (!farm.holds_downloads).then(|| farm.blobs.get(&digest).cloned()));
    content.await.map_or_else(|| refuse(ErrorCode::NotFound), IntoResponse::into_response)
}

async fn upload(
    State(shared): Service,
    Path(digest): Path<Digest>,
    content: Bytes,
) -> Json<tally_model::Blob> {
    let bytes = content.len() as u64;
    assert_eq!(Digest(Sha256::digest(&content).into()), digest);
    shared.farm().blobs.insert(digest, content.into());
    Json(tally_model::Blob { digest, bytes })
}
