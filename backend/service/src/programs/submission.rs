//! The submission filter, which accepts, rewrites or rejects a run before it is queued or modified.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tally_model::RunId;
use tally_model::text::with_suggestion;
use tally_protocol::api::{ErrorCode, Role};
use tally_protocol::programs::VERSION;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::process::{Failure, Keep, one_line, run};
use crate::config::Program;
use crate::{Action, Authorised, Error, ProgramRunner, Result, can};

/// The most submission filters that run at once.
pub(super) const AT_ONCE: usize = 8;
/// A reply may be twice as long as its request, and this much more.
const SPARE_REPLY_BYTES: usize = 1 << 20;

/// What is being submitted, and so what shape it has.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Jobs,
    Build,
    /// More targets for a build that is under way.
    Targets,
    Task,
    Modify,
}

/// What the filter is told besides the run itself.
#[derive(Clone, Copy)]
pub(crate) struct Submission<'a> {
    pub(crate) kind: Kind,
    /// Absent where the service starts a task by itself.
    pub(crate) caller: Option<&'a Authorised<can::Submit>>,
    pub(crate) project: &'a str,
    /// The run that is changed, unless it is a new one.
    pub(crate) run: Option<RunId>,
}

#[derive(Serialize)]
struct Request<S> {
    version: u32,
    kind: Kind,
    submitter: Option<Submitter>,
    project: String,
    run_id: Option<RunId>,
    run: S,
}

#[derive(Serialize)]
struct Submitter {
    name: String,
    role: Role,
    projects: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reply<'a> {
    verdict: Verdict,
    message: Option<String>,
    #[serde(borrow)]
    run: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Accept,
    Rewrite,
    Reject,
}

enum Ruling<S> {
    Accept,
    Rewrite(S),
    Reject,
}

impl ProgramRunner {
    /// What `check` makes of a run that the filter lets through, and the filter's note on it.
    ///
    /// `check` holds all validation and authorisation, and changes nothing. It gets the run first,
    /// so that the filter sees only sound ones, and then any rewrite. Nothing else gets either.
    pub(crate) async fn filter_submission<S, T, F>(
        &self,
        submission: Submission<'_>,
        spec: S,
        check: impl Fn(S) -> F,
    ) -> Result<(T, Option<String>)>
    where
        S: Serialize + DeserializeOwned + Send + 'static,
        F: Future<Output = Result<T>>,
    {
        let filter = self.configured().submission.clone();
        if !filter.is_set() {
            return Ok((check(spec).await?, None));
        }
        let (spec, request) = submission.request(spec).await?;
        let original = check(spec).await?;
        let judged = self.scheduler.stopping().run_until_cancelled(self.judge(&filter, request));
        let (ruling, message) = judged
            .await
            .ok_or_else(Error::unavailable)?
            .map_err(|failure| failed(&failure, submission.caller))?;
        // The filter may have taken its time.
        submission.caller.map(Authorised::recheck).transpose()?;
        let said = |what: &str| match &message {
            Some(message) => format!("the submission filter {what}: {message}"),
            None => format!("the submission filter {what}"),
        };
        match ruling {
            Ruling::Accept => Ok((original, message.is_some().then(|| said("says")))),
            Ruling::Reject => Err(Error::new(ErrorCode::Forbidden, said("rejected it"))),
            Ruling::Rewrite(spec) => {
                drop(original);
                let rewritten = check(spec).await.map_err(|Error { code, message, .. }| {
                    Error::new(code, format!("as the submission filter rewrote it: {message}"))
                })?;
                Ok((rewritten, Some(said("rewrote it"))))
            }
        }
    }

    async fn judge<S: DeserializeOwned + Send + 'static>(
        &self,
        filter: &Program,
        request: Vec<u8>,
    ) -> Result<(Ruling<S>, Option<String>), Failure> {
        let _at_work = self.at_work();
        let turn = timeout(filter.timeout, self.submission_turns.acquire()).await;
        let _turn = turn.map_err(|_| Failure::new("it is busy with other runs", None))?;
        let keep = Keep::All(request.len() * 2 + SPARE_REPLY_BYTES);
        let reply = run(&filter.command, &request, keep, filter.timeout).await?.success()?;
        let read = spawn_blocking(move || read_reply(&reply)).await;
        read.unwrap_or_else(|error| Err(error.to_string()))
            .map_err(|why| Failure::wrong_reply(&why))
    }
}

impl Submission<'_> {
    /// Gives the run back, with the line for the filter. A run may be large.
    async fn request<S: Serialize + Send + 'static>(self, run: S) -> Result<(S, Vec<u8>)> {
        let submitter = self.caller.map(|caller| Submitter {
            name: caller.name().into(),
            role: caller.role(),
            projects: caller.projects().into(),
        });
        let (kind, project, run_id) = (self.kind, self.project.into(), self.run);
        let request = Request { version: VERSION, kind, submitter, project, run_id, run };
        let writing = spawn_blocking(move || {
            let mut line = serde_json::to_vec(&request).map_err(Error::internal)?;
            line.push(b'\n');
            Ok((request.run, line))
        });
        writing.await.map_err(Error::internal)?
    }
}

fn read_reply<S: DeserializeOwned>(json: &[u8]) -> Result<(Ruling<S>, Option<String>), String> {
    let explain = |error: serde_json::Error| with_suggestion(&error.to_string());
    let Reply { verdict, message, run } = serde_json::from_slice(json).map_err(explain)?;
    let ruling = match (verdict, run) {
        (Verdict::Accept, None) => Ruling::Accept,
        (Verdict::Reject, None) => Ruling::Reject,
        (Verdict::Rewrite, Some(run)) => Ruling::Rewrite(
            serde_json::from_str(run.get()).map_err(|it| format!("in `run`: {}", explain(it)))?,
        ),
        _ => return Err("`run` goes with the verdict `rewrite`, and with no other".into()),
    };
    Ok((ruling, message.as_deref().map(one_line).filter(|message| !message.is_empty())))
}

/// Not `Unavailable`, on which a client would send the run again and again.
fn failed(failure: &Failure, caller: Option<&Authorised<can::Submit>>) -> Error {
    tracing::error!("the submission filter failed: {}", failure.in_full());
    let cause = match caller.is_some_and(|caller| caller.may(Action::Configure)) {
        true => failure.in_full(),
        false => format!("{}; the service's log has more", failure.problem),
    };
    let message = format!("the submission filter failed, so nothing was changed: {cause}");
    Error::new(ErrorCode::Internal, message)
}
