//! The jobs of a long queue, and the history that predicts them.

use fastrand::Rng;
use tally_model::record::{
    Ability, AttemptContext, AttemptEnd, AttemptRecord, CommandWork, JobDefinition, Requirements,
    Work,
};
use tally_model::worker::Measured;
use tally_model::{AttemptId, JobId, JobKind, Label, Outcome, WorkerId};

use super::{GIB, PROJECT, START};

pub(super) const SYSTEM: &str = "x86_64-linux";
const MISSING_SYSTEM: &str = "riscv64-linux";
pub(super) const FEATURES: [&str; 15] =
    ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o"];
const PACKAGES: u64 = 20_000;

/// What a queue is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Jobs of 20,000 packages that differ in time, memory, output and CPU score, and in age.
    Varied,
    /// Jobs that differ as those of `Varied` do, but are all of one age.
    AtOnce,
    /// Jobs of one package and one age.
    Tied,
    /// As `Varied`, but nine in ten are vetoed for want of memory.
    Vetoed,
    /// As `Varied`, but nine in ten need a system that no worker has.
    MissingSystem,
    /// As `Varied`, with 1,000 sets of features, all of which the worker has.
    ManyRequirements,
    /// As `Varied`, with 20,000 such sets.
    MostRequirements,
    /// As `Varied`, where each package has a `rank` of its own, and one job in a hundred `signs`.
    Labelled,
}

impl Shape {
    /// Every shape, the plain one first.
    pub const ALL: [Self; 8] = [
        Self::Varied,
        Self::AtOnce,
        Self::Tied,
        Self::Vetoed,
        Self::MissingSystem,
        Self::ManyRequirements,
        Self::MostRequirements,
        Self::Labelled,
    ];

    /// What sets it apart, in a few words.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Varied => "varied",
            Self::AtOnce => "all arrive at once",
            Self::Tied => "all tie",
            Self::Vetoed => "90% vetoed",
            Self::MissingSystem => "90% need a missing system",
            Self::ManyRequirements => "1,000 sets of requirements",
            Self::MostRequirements => "20,000 sets of requirements",
            Self::Labelled => "20,000 sets of labels",
        }
    }

    pub(super) fn has_ages(self) -> bool {
        !matches!(self, Self::AtOnce | Self::Tied)
    }
}

pub(super) struct Jobs {
    shape: Shape,
    rng: Rng,
}

impl Jobs {
    pub(super) fn new(shape: Shape) -> Self {
        Self { shape, rng: Rng::with_seed(1) }
    }

    /// One earlier build of each package on each system that jobs name.
    pub(super) fn history(&self) -> impl Iterator<Item = AttemptRecord> + use<> {
        let missing = (self.shape == Shape::MissingSystem).then_some(MISSING_SYSTEM);
        let systems = [SYSTEM].into_iter().chain(missing);
        systems.flat_map(|system| (0..PACKAGES).map(move |package| past_build(package, system)))
    }

    pub(super) fn any(&mut self) -> JobDefinition {
        let mut job = self.runnable();
        match (self.shape, self.rng.u8(..10)) {
            (Shape::Vetoed, 1..) => job.memory_bytes = self.rng.u64(25 * GIB..60 * GIB),
            (Shape::MissingSystem, 1..) => job.requirements.system = Some(MISSING_SYSTEM.into()),
            (Shape::Labelled, 0) if self.rng.u8(..10) == 0 => {
                job.labels.0.insert("signs".into(), "true".into());
            }
            _ => {}
        }
        job
    }

    /// A job that is not of the nine in ten.
    pub(super) fn runnable(&mut self) -> JobDefinition {
        let package = if self.shape == Shape::Tied { 0 } else { self.rng.u64(..PACKAGES) };
        let set = match self.shape {
            Shape::ManyRequirements => self.rng.u32(..1000),
            Shape::MostRequirements => self.rng.u32(..20_000),
            _ => 0,
        };
        let rank =
            (self.shape == Shape::Labelled).then_some(("rank", Label::Number(package as f64)));
        let features = FEATURES.into_iter().enumerate().filter(|(bit, _)| set >> bit & 1 == 1);
        JobDefinition {
            name: "job".into(),
            package: package.to_string(),
            requirements: Requirements {
                system: Some(SYSTEM.into()),
                features: features.map(|(_, name)| name.into()).collect(),
                ..Requirements::of(Ability::Commands)
            },
            memory_bytes: 0,
            timeout: None,
            retries: 0,
            labels: rank.into_iter().collect(),
            work: Work::Command(CommandWork::default()),
        }
    }
}

/// How a package's builds go: from 1 s to 1 h, 32 MiB to 32 GiB, and 1 kB to 1 GB of output.
fn past_build(package: u64, system: &str) -> AttemptRecord {
    let mut rng = Rng::with_seed(package);
    let mut between = |least: f64, most: f64| least * (most / least).powf(rng.f64());
    let measured = Measured {
        build_secs: Some(between(1.0, 3600.0)),
        peak_bytes: Some(between(GIB as f64 / 32.0, 32.0 * GIB as f64) as u64),
        ..Measured::default()
    };
    let end = AttemptEnd {
        unstarted: false,
        at: START,
        outcome: Outcome::Succeeded,
        message: String::new(),
        exit_code: Some(0),
        measured,
        output_bytes: between(1e3, 1e9) as u64,
        outputs: 1,
        neighbours: 0.0,
    };
    let context = AttemptContext {
        start_within: None,
        limits: Default::default(),
        project: PROJECT,
        kind: JobKind::Build,
        history: tally_estimator::history_key(&format!("{PROJECT}/{package}"), Some(system)),
        cores: 1,
        resources: Default::default(),
        indices: Default::default(),
        predicted_bytes: 0,
        predicted_secs: 0.0,
        is_guess: false,
        waited_secs: 600.0,
        missing_bytes: Some(0),
        missing_paths: Some(0),
        cpu_score: Some(between(500.0, 4000.0)),
    };
    AttemptRecord {
        id: AttemptId(0),
        job: JobId(0),
        worker: WorkerId(0),
        number: 1,
        started_at: START,
        context,
        peak_bytes: 0,
        end: Some(end),
    }
}
