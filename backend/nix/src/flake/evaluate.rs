//! Finding the derivations that patterns match, with as few processes as errors allow.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tally_protocol::nix::{Source, StorePath, TargetSpec};
use tally_protocol::units::Span;
use tokio::sync::mpsc;

use super::confinement::{Confinement, STORED};
use super::imports::Goals;
use super::messages::Remark;
use super::pattern::{MAX_DEPTH, Pattern, attribute};
use super::reference::REMOTE_TRANSPORTS;
use super::session::{Answer, Error, Runner, Session};

/// Nix frees nothing that it has evaluated, so a process ends after this many targets.
const TARGETS_PER_PROCESS: usize = 500;
const MAX_ATTRIBUTES: usize = 1_000_000;
/// After this many attributes in a row that wait for imports which are known already, the rest of
/// their set is left for the next pass, since each costs a process.
const MAX_FRUITLESS: usize = 8;
/// Ten years. A longer limit is none.
const MAX_LIMIT_SECS: u64 = 10 * 365 * 24 * 3600;
/// The beginnings of the messages that a flake's author wrote or should read.
const FOR_USERS: [&str; 3] = ["trace:", "warning:", "evaluation warning:"];

/// What to evaluate.
#[derive(Clone, Copy, Debug)]
pub struct Evaluation<'a> {
    /// The flake, whose paths are in the store.
    pub source: &'a Source,
    /// The attributes to find.
    pub patterns: &'a [String],
    /// Whether `builtins.fetchTarball` and its like may use the network.
    pub may_download: bool,
}

/// Where an evaluation puts its targets. It pauses while the other end is far behind.
#[derive(Debug)]
pub struct Targets(mpsc::Sender<TargetSpec>);

impl Targets {
    /// Both ends. The receiver's closes when the evaluation has ended.
    pub fn channel() -> (Self, mpsc::Receiver<TargetSpec>) {
        let (sender, receiver) = mpsc::channel(4 * TARGETS_PER_PROCESS);
        (Self(sender), receiver)
    }
}

/// What `walk.nix` reports.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Entered(Place),
    /// At the place that was last entered.
    Found {
        derivation: serde_json::Value,
        timeout: Option<u64>,
        max_silence: Option<u64>,
    },
}

#[derive(Clone, Deserialize)]
struct Place {
    pattern: usize,
    path: Vec<String>,
}

#[derive(Deserialize)]
struct Walked {
    finished: bool,
}

/// One pass over the patterns, which goes on from process to process.
struct Pass {
    patterns: Vec<Pattern>,
    nar_hash: String,
    confinement: Confinement,
    /// The attribute that was last begun. All before it are dealt with.
    place: Option<Place>,
    /// The patterns that have led to a target, or may yet once their imports are built.
    matched: BTreeSet<usize>,
    sent: HashSet<String>,
    imports: BTreeSet<StorePath>,
    fruitless: usize,
}

impl Pass {
    /// Whether the run does not have this attribute yet, as patterns may overlap.
    fn is_new(&mut self, place: &Place) -> bool {
        self.matched.insert(place.pattern);
        self.sent.insert(attribute(&place.path))
    }

    fn note(&mut self, event: Event) -> Option<TargetSpec> {
        let (derivation, timeout, max_silence) = match event {
            Event::Entered(place) => {
                self.place = Some(place);
                return None;
            }
            Event::Found { derivation, timeout, max_silence } => (derivation, timeout, max_silence),
        };
        self.fruitless = 0;
        let place = self.place.clone().filter(|place| self.is_new(place))?;
        let attribute = attribute(&place.path);
        let path = derivation.as_str().and_then(|path| path.parse().ok());
        let Some(derivation) = path.filter(StorePath::is_derivation) else {
            return Some(failed(
                attribute,
                "error: its drvPath is not a .drv file in the store".into(),
            ));
        };
        let span = |secs: Option<u64>| {
            secs.filter(|secs| *secs <= MAX_LIMIT_SECS).map(|secs| Span(Duration::from_secs(secs)))
        };
        let (timeout, max_silence) = (span(timeout), span(max_silence));
        Some(TargetSpec {
            attribute,
            derivation: Some(derivation),
            error: None,
            timeout,
            max_silence,
            ..TargetSpec::default()
        })
    }
}

impl<R: Runner> Session<'_, R> {
    /// Sends each target as soon as it is found, and returns the derivations that must be built
    /// before the other attributes can be evaluated.
    ///
    /// If the receiver is dropped, this ends early.
    pub async fn evaluate(
        &self,
        evaluation: Evaluation<'_>,
        Targets(targets): Targets,
    ) -> Result<Vec<StorePath>, Error<R::Stop>> {
        let schemes: &[_] = if evaluation.may_download { &REMOTE_TRANSPORTS } else { &[] };
        let mut pass = Pass {
            patterns: evaluation
                .patterns
                .iter()
                .map(|text| text.parse())
                .collect::<Result<_, String>>()?,
            nar_hash: super::fetch::nar_hash(evaluation.source)?,
            confinement: self.confinement(schemes).await?,
            place: None,
            matched: BTreeSet::new(),
            sent: HashSet::new(),
            imports: BTreeSet::new(),
            fruitless: 0,
        };
        while let Ok(mut permits) = targets.reserve_many(TARGETS_PER_PROCESS + 1).await {
            let mut send = |target| {
                if let Some(permit) = permits.next() {
                    permit.send(target);
                }
            };
            let (answer, goals) = self.walk(&mut pass, &mut send).await?;
            if pass.sent.len() > MAX_ATTRIBUTES {
                return Err(
                    format!("the patterns match more than {MAX_ATTRIBUTES} attributes").into()
                );
            }
            let complaint = match answer {
                Ok(Walked { finished: true }) => break,
                Ok(_) => continue,
                Err(complaint) => complaint,
            };
            let Some(place) = pass.place.clone() else { return Err(complaint.into()) };
            let waits = self.waits(&mut pass, &place, goals).await?;
            match (waits, place.path.is_empty()) {
                (true, true) => return Ok(pass.imports.into_iter().collect()),
                (false, true) => return Err(complaint.into()),
                (false, false) if pass.is_new(&place) => {
                    let attribute = attribute(&place.path);
                    self.runner.log(&format!("{attribute}: {complaint}"));
                    send(failed(attribute, complaint));
                }
                _ => {}
            }
        }
        let unmatched =
            pass.patterns.iter().enumerate().filter(|(index, _)| !pass.matched.contains(index));
        for (_, pattern) in unmatched {
            let error = format!("the pattern {pattern} matches no derivation of the flake");
            self.runner.log(&error);
            let _ = targets.send(failed(pattern.to_string(), error)).await;
        }
        Ok(pass.imports.into_iter().collect())
    }

    /// Runs one process, which goes on until an error, its limit or the end. Also gives the
    /// derivations that its last attribute last imported from.
    async fn walk(
        &self,
        pass: &mut Pass,
        send: &mut (impl FnMut(TargetSpec) + Send),
    ) -> Result<(Answer<Walked>, BTreeSet<StorePath>), Error<R::Stop>> {
        // Random, so that no trace of the flake's own is taken for a report.
        let marker = format!("{:032x}", fastrand::u128(..));
        let resume = pass.place.take().map(|place| (place.pattern, place.path));
        let (pattern, path) = resume.unzip();
        let argument = json!({
            "source": {"url": STORED, "sha256": pass.nar_hash},
            "patterns": pass.patterns,
            "resume": {"pattern": pattern.unwrap_or(0), "path": path},
            "limit": TARGETS_PER_PROCESS,
            "maxDepth": MAX_DEPTH,
            "marker": marker,
        });
        let (marker, confinement) = (format!("trace: {marker}"), pass.confinement);
        let (mut goals, mut derivations) = (Goals::default(), Vec::new());
        let listener = |remark: Remark<'_>| {
            goals.hear(&remark);
            let Remark::Text(text) = remark else { return };
            if let Some(Ok(event)) = text.strip_prefix(&marker).map(serde_json::from_str) {
                goals = Goals::default();
                if let Some(target) = pass.note(event) {
                    derivations.extend(target.derivation.clone());
                    send(target);
                }
            } else if FOR_USERS.iter().any(|prefix| text.starts_with(prefix))
                && !text.contains("Internet access")
            {
                self.runner.log(text);
            }
        };
        let answer =
            self.confined(include_str!("walk.nix"), &argument, confinement, listener).await?;
        let goals = goals.into_latest();
        derivations.extend(goals.iter().cloned());
        self.keep(&derivations).await?;
        Ok((answer, goals))
    }

    /// Whether an attribute failed for want of imports, which are then noted.
    async fn waits(
        &self,
        pass: &mut Pass,
        place: &Place,
        goals: BTreeSet<StorePath>,
    ) -> Result<bool, Error<R::Stop>> {
        let (known, mut waits) = (pass.imports.len(), false);
        for derivation in goals {
            if pass.imports.contains(&derivation) {
                waits = true;
            } else if self.is_unbuilt(&derivation).await? {
                let who =
                    if place.path.is_empty() { "the flake".into() } else { attribute(&place.path) };
                self.runner
                    .log(&format!("{who} imports from {derivation}, which is yet to be built"));
                pass.imports.insert(derivation);
                waits = true;
            }
        }
        pass.fruitless = if waits && pass.imports.len() == known { pass.fruitless + 1 } else { 0 };
        if waits {
            pass.matched.insert(place.pattern);
        }
        if pass.fruitless == MAX_FRUITLESS {
            pass.fruitless = 0;
            pass.place.as_mut().and_then(|place| place.path.pop());
        }
        Ok(waits)
    }
}

fn failed(attribute: String, error: String) -> TargetSpec {
    TargetSpec { attribute, error: Some(error), ..TargetSpec::default() }
}
