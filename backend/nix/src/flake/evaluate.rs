//! Finding the derivations that patterns match, so that each attribute fails or waits alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tally_model::nix::{EvaluationWork, Remainder, Source, StorePath};
use tally_protocol::nix::TargetSpec;
use tokio::sync::mpsc;

use super::evaluator::{Evaluator, Failure, Found, Reply, Setup, question};
use super::findings::Findings;
use super::imports::{Goal, Imports};
use super::pace::Pace;
use super::reference::REMOTE_TRANSPORTS;
use super::session::{Error, Runner, Session};
use super::walk::{Place, Walk};

const MAX_ATTRIBUTES: u32 = 1_000_000;
/// How many targets may be waiting for their receiver.
const MAX_UNSENT: usize = 2000;
/// However little time an attempt has left, an attribute gets this much.
const LEAST_TIME: Duration = Duration::from_secs(1);

/// What to evaluate.
#[derive(Clone, Copy, Debug)]
pub struct Evaluation<'a> {
    /// The flake, whose paths are in the store.
    pub source: &'a Source,
    /// The attributes to find, the limits, and what is known of imports.
    pub work: &'a EvaluationWork,
    /// Whether `builtins.fetchTarball` and its like may use the network.
    pub may_download: bool,
    /// When the runner will stop the evaluation.
    pub deadline: Option<Instant>,
    /// How much work must seem to lie ahead before another evaluator is started.
    pub worth_sharing: Duration,
}

/// What an evaluation could not do yet.
#[derive(Debug, Default)]
pub struct Unfinished {
    /// The derivations that must be built first, with the names of the outputs that are read. If
    /// there are none, the evaluation is complete.
    pub imports: BTreeMap<StorePath, BTreeSet<String>>,
    /// Where the evaluation goes on once the imports are built.
    pub remainder: Remainder,
}

/// Where an evaluation puts its targets. It pauses while the other end is far behind.
#[derive(Debug)]
pub struct Targets(mpsc::Sender<TargetSpec>);

impl Targets {
    /// The sending and receiving ends. The receiver closes when the evaluation has ended.
    pub fn channel() -> (Self, mpsc::Receiver<TargetSpec>) {
        let (sender, receiver) = mpsc::channel(MAX_UNSENT);
        (Self(sender), receiver)
    }
}

/// One attempt's pass over a flake, as its evaluators share it.
struct Pass<'a, R> {
    session: &'a Session<'a, R>,
    evaluation: Evaluation<'a>,
    setup: Setup<'a>,
    targets: mpsc::Sender<TargetSpec>,
    imports: tokio::sync::Mutex<Imports>,
    state: Mutex<State>,
}

struct State {
    walk: Walk,
    /// The attributes that wait for `fetchTree` or `getFlake`, by what they have asked for.
    requests: BTreeMap<String, Vec<Place>>,
    visited: u32,
    pace: Pace,
    evaluators: usize,
    is_stopped: bool,
}

impl<R: Runner> Session<'_, R> {
    /// Sends each target as soon as it is found.
    ///
    /// If the receiver is dropped, this ends early.
    pub async fn evaluate(
        &self,
        evaluation: Evaluation<'_>,
        Targets(targets): Targets,
    ) -> Result<Unfinished, Error<R::Stop>> {
        let Evaluation { source, work, may_download, .. } = evaluation;
        let patterns = work.patterns.iter().map(|text| text.parse());
        let patterns = patterns.collect::<Result<_, String>>()?;
        let walk = Walk::new(patterns, work.remainder.clone().unwrap_or_default());
        let setup = Setup {
            nar_hash: &super::fetch::nar_hash(source)?,
            systems: &work.systems,
            confinement: self
                .confinement(if may_download { &REMOTE_TRANSPORTS } else { &[] })
                .await?,
            most_bytes: work.evaluator_bytes,
            fetched: BTreeMap::new(),
        };
        let (requests, pace, imports) = Default::default();
        let state =
            State { walk, requests, visited: 0, pace, evaluators: 0, is_stopped: false }.into();
        let mut pass = Pass { session: self, evaluation, setup, targets, imports, state };
        loop {
            pass.run().await?;
            let requests = std::mem::take(&mut pass.state().requests);
            if requests.is_empty() {
                break;
            }
            for (request, places) in requests.into_iter().rev() {
                let answer = self.fetch_requested(&request, may_download).await?;
                pass.setup.fetched.insert(request, answer);
                places.into_iter().rev().for_each(|place| pass.state().walk.put_back(place));
            }
        }

        let state = pass.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (unmatched, remainder) = state.walk.finish();
        for pattern in unmatched {
            let error = format!("the pattern {pattern} matches no derivation of the flake");
            self.runner.log(&error);
            let (attribute, error) = (pattern.to_string(), Some(error));
            let _ =
                pass.targets.send(TargetSpec { attribute, error, ..TargetSpec::default() }).await;
        }
        Ok(Unfinished { imports: pass.imports.into_inner().into_awaited(), remainder })
    }
}

impl<R: Runner> Pass<'_, R> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Visits all that lies ahead, with more evaluators while that pays and the worker has room.
    async fn run(&self) -> Result<(), Error<R::Stop>> {
        let worth_sharing = self.evaluation.worth_sharing;
        let mut reviews = tokio::time::interval(worth_sharing / 4);
        let (mut lanes, mut result) = (FuturesUnordered::new(), Ok(()));
        loop {
            tokio::select! {
                _ = reviews.tick() => {
                    let mut state = self.state();
                    let is_long = state.pace.is_worth_sharing(state.walk.places_ahead(), worth_sharing);
                    if lanes.is_empty() || (is_long && state.evaluators <= self.session.runner.spare_slots()) {
                        state.evaluators += 1;
                        lanes.push(self.lane());
                    }
                }
                Some(ended) = lanes.next() => {
                    self.state().is_stopped |= ended.is_err();
                    result = result.and(ended);
                    if lanes.is_empty() {
                        return result;
                    }
                }
            }
        }
    }

    /// Keeps one evaluator at a time busy.
    async fn lane(&self) -> Result<(), Error<R::Stop>> {
        let mut next = self.next_place();
        while next.is_some() {
            let (mut evaluator, mut derivations) =
                (self.session.evaluator(&self.setup)?, Vec::new());
            let used = self.run_evaluator(&mut evaluator, &mut next, &mut derivations).await;
            let kept = self.session.keep(&derivations).await;
            evaluator.close().await.and(used).and(kept)?;
        }
        Ok(())
    }

    /// Visits attributes until there are no more, or the evaluator has to be replaced.
    async fn run_evaluator(
        &self,
        evaluator: &mut Evaluator<'_, R::Stop>,
        next: &mut Option<Place>,
        derivations: &mut Vec<StorePath>,
    ) -> Result<(), Error<R::Stop>> {
        let most_bytes = self.setup.most_bytes.unwrap_or(u64::MAX);
        let mut is_usable = true;
        while is_usable && let Some(place) = next.clone() {
            let question = question(&self.state().walk, &place);
            let (was_fresh, began) = (evaluator.is_fresh(), Instant::now());
            let (mut reply, goals) = evaluator.ask(&question, self.time_for(&place)).await?;
            if !matches!(reply, Reply::Found(Found::Set { .. })) {
                self.state().pace.note(began.elapsed());
            }
            is_usable = !matches!(reply, Reply::Died(_) | Reply::Late(_))
                && evaluator.used_bytes() <= most_bytes;
            // The evaluator remembers what it has read, so a wrong copy would reach other attributes.
            if self.has_read_wrong_copy(&reply, &goals).await? {
                let is_wanted = matches!(
                    reply,
                    Reply::Found(Found::Derivation { .. })
                        | Reply::Failed(Failure { is_wanted: true, .. })
                );
                reply = Reply::Failed(Failure { goals, is_wanted, ..Failure::default() });
                is_usable = false;
            }
            // What earlier attributes have left in memory may be to blame.
            if matches!(reply, Reply::Died(_)) && !was_fresh {
                break;
            }
            if let Some(target) = self.conclude(place, reply).await? {
                if let Some(why) = &target.left_out {
                    self.session.runner.log(&format!("{} is left out: {why}", target.attribute));
                }
                derivations.extend(target.derivation.clone());
                let is_heard = self.targets.send(target).await.is_ok();
                self.state().is_stopped |= !is_heard;
            }
            *next = self.next_place();
        }
        Ok(())
    }

    /// Whether a reply rests on an import that is not known to be the farm's copy. Nix gets past
    /// one that was absent only if a copy has entered the store since.
    async fn has_read_wrong_copy(
        &self,
        reply: &Reply,
        goals: &BTreeSet<Goal>,
    ) -> Result<bool, Error<R::Stop>> {
        if goals.is_empty() {
            return Ok(false);
        }
        let unbuilt = self.imports.lock().await.unbuilt(self.session, goals).await?;
        Ok(unbuilt.iter().any(|import| import.is_present || !matches!(reply, Reply::Failed(_))))
    }

    /// The next attribute to visit. If there is none, the lane that has asked ends.
    fn next_place(&self) -> Option<Place> {
        let mut state = self.state();
        let is_surplus =
            state.evaluators > 1 && state.evaluators > 1 + self.session.runner.spare_slots();
        let place = if state.is_stopped || is_surplus { None } else { state.walk.next() };
        state.evaluators -= usize::from(place.is_none());
        state.visited += u32::from(place.is_some());
        place
    }

    /// An attribute never gets all of the attempt's time, so that the others still have some.
    fn time_for(&self, place: &Place) -> Option<Duration> {
        let left = self.evaluation.deadline.map(|at| at.saturating_duration_since(Instant::now()));
        let half = left.map(|left| (left / 2).max(LEAST_TIME));
        let limit = self.evaluation.work.attribute_timeout.map(|limit| limit.0);
        half.into_iter().chain(limit).min().filter(|_| !place.path.is_empty())
    }

    /// Acts on a reply, and gives the target that comes of it.
    async fn conclude(
        &self,
        place: Place,
        reply: Reply,
    ) -> Result<Option<TargetSpec>, Error<R::Stop>> {
        if self.state().visited > MAX_ATTRIBUTES {
            return Err(format!("the patterns reach more than {MAX_ATTRIBUTES} attributes").into());
        }
        let (work, runner) = (self.evaluation.work, self.session.runner);
        let failure = |error_text| Failure { error_text, ..Failure::default() };
        let failure = match reply {
            Reply::Found(found) => {
                let walk = &mut self.state().walk;
                return Ok(Findings { walk, work, runner }.found(&place, found));
            }
            Reply::Request(request) if !self.setup.fetched.contains_key(&request) => {
                self.state().requests.entry(request).or_default().push(place);
                return Ok(None);
            }
            Reply::Request(request) => failure(format!("error: cannot fetch {request}")),
            Reply::Failed(failure) => failure,
            Reply::Died(error_text) => failure(error_text),
            Reply::Late(limit) => failure(format!(
                "error: its evaluation took more than {limit}; if that is as it should be, raise \
                 nix.attribute_timeout and nix.evaluation_timeout"
            )),
        };
        let mut imports = self.imports.lock().await;
        let unbuilt = imports.unbuilt(self.session, &failure.goals).await?;
        let walk = &mut self.state().walk;
        Ok(Findings { walk, work, runner }.failed(place, failure, &unbuilt, &mut imports)?)
    }
}
