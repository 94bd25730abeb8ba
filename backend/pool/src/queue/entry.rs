//! What the queue knows of a job.

use std::cmp::Reverse;
use std::time::Duration;

use tally_model::explain::Hold;
use tally_model::nix::StorePath;
use tally_model::record::Requirements;
use tally_model::{JobId, JobKind, ProjectId, Timestamp, WorkerId};
use tally_rules::weights::FALLBACK_WRITE_BPS;
use tally_rules::{Figures, Policy, Reads, Traits};

use crate::graph::Urgency;

/// What the jobs of a bucket have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Class {
    pub(crate) project: ProjectId,
    /// The projects that share the jobs, or none if they are for their owner alone.
    pub(crate) payers: Box<[ProjectId]>,
    pub(crate) kind: JobKind,
    pub(crate) urgency: Urgency,
    pub(crate) details: Details,
    pub(crate) has_inputs: bool,
    /// An absent figure is neither above nor below a known one, so it cannot share a tree with it.
    pub(crate) known_time: bool,
    pub(crate) known_cpu_score: bool,
    pub(crate) known_peak: bool,
    pub(crate) gating: Gating,
    pub(crate) awaits_upstream: bool,
    pub(crate) kept_copies: Box<[StorePath]>,
    pub(crate) failed_on: Box<[WorkerId]>,
    pub(crate) traits: Traits,
    /// Whether `requirements` only stand in for the jobs' own, which no worker tells from them.
    pub(crate) is_mixed: bool,
    pub(crate) requirements: Requirements,
}

/// Where a job stands with the gates, which are asked just before it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gating {
    /// No gate has been asked, or each has said yes.
    Open,
    Asked,
    Refused,
}

impl Class {
    /// The projects that want its jobs. A job may start whenever it may for one of them.
    pub(crate) fn projects(&self) -> impl Iterator<Item = ProjectId> + Clone {
        self.payers.iter().copied().chain(self.payers.is_empty().then_some(self.project))
    }

    /// Nothing if one of those projects has no hold, and otherwise the hold nearest to a start.
    pub(crate) fn held_for_all(&self, hold: impl Fn(ProjectId) -> Option<Hold>) -> Option<Hold> {
        if self.payers.is_empty() {
            return hold(self.project);
        }
        self.projects()
            .map(hold)
            .min_by_key(|hold| hold.as_ref().map(|hold| hold.kind().distance()))?
    }
}

/// What a policy mostly ranks by, and so which jobs should lie together in a tree.
#[derive(Clone, Copy)]
pub(crate) enum Grouping {
    OwnTime,
    Graph,
    Order,
}

impl Grouping {
    pub(crate) fn of(policy: &Policy) -> Self {
        if policy.reads(Reads::Order) {
            Self::Order
        } else if policy.reads(Reads::Graph) {
            Self::Graph
        } else {
            Self::OwnTime
        }
    }
}

/// What the rules want to know about jobs of some kinds only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Details {
    pub(crate) builtin: bool,
    pub(crate) fetches: bool,
    pub(crate) outputs: Option<u32>,
    pub(crate) fetch: Option<Duration>,
    pub(crate) evaluation: Option<Duration>,
}

/// What differs among the jobs of a bucket. In every field but `figures`, less is better.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Costs {
    pub(crate) ready_at: Timestamp,
    pub(crate) build_secs: f64,
    pub(crate) built_cpu_score: f64,
    pub(crate) kill_rate: f64,
    pub(crate) learned_peak_bytes: u64,
    pub(crate) declared_bytes: u64,
    pub(crate) output_bytes: u64,
    /// `chain` and `run_left` are in seconds times CPU score.
    pub(crate) chain: Reverse<u64>,
    pub(crate) run_left: u64,
    /// Infinite if it has no time limit.
    pub(crate) limit_secs: f32,
    /// The id of its first run.
    pub(crate) run: u32,
    pub(crate) figures: Figures,
}

impl Costs {
    /// Applies `min` or `max` to each field.
    #[inline]
    fn pick(&self, other: &Self, least: bool) -> Self {
        fn pick<T: PartialOrd>(left: T, right: T, least: bool) -> T {
            if (left < right) == least { left } else { right }
        }
        Self {
            ready_at: pick(self.ready_at, other.ready_at, least),
            build_secs: pick(self.build_secs, other.build_secs, least),
            built_cpu_score: pick(self.built_cpu_score, other.built_cpu_score, least),
            kill_rate: pick(self.kill_rate, other.kill_rate, least),
            learned_peak_bytes: pick(self.learned_peak_bytes, other.learned_peak_bytes, least),
            declared_bytes: pick(self.declared_bytes, other.declared_bytes, least),
            output_bytes: pick(self.output_bytes, other.output_bytes, least),
            chain: pick(self.chain, other.chain, least),
            run_left: pick(self.run_left, other.run_left, least),
            limit_secs: pick(self.limit_secs, other.limit_secs, least),
            run: pick(self.run, other.run, least),
            figures: [0, 1].map(|at| pick(self.figures[at], other.figures[at], least)),
        }
    }

    /// A number that starts alike for jobs that score alike. It affects speed, never the answer.
    ///
    /// It takes its bits from the logarithm of each cost, so that each level of a tree narrows one
    /// of them. Large peaks go first, since one job that does not fit, and so stays, would keep the
    /// bound of its neighbours high. Declared peaks lie apart from learned ones, or the least of
    /// both would be small. Among jobs that are alike in all this, ids give the order of age.
    fn z_order(&self, grouping: Grouping) -> u64 {
        const SMALL_PEAK_BYTES: u64 = 4 << 30;
        // The leading bits of a positive float are its logarithm, and eight of them the whole part.
        let log = |cost: f64| (cost as f32).to_bits() << 1;
        let peak = self.learned_peak_bytes.max(self.declared_bytes).max(SMALL_PEAK_BYTES);
        let [first, second, third] = match grouping {
            Grouping::Order => return self.run.into(),
            Grouping::Graph => {
                // An hour of age is worth about as much as a doubling of the other two.
                let hours = self.ready_at.micros() / (3_600_000_000 >> 24);
                [log(self.chain.0 as f64), log(self.run_left as f64), hours as u32]
            }
            Grouping::OwnTime => {
                let build_secs = self.build_secs * (1.0 + self.kill_rate);
                let upload_secs = self.output_bytes as f64 / FALLBACK_WRITE_BPS;
                let upload_part = upload_secs / (build_secs + upload_secs) * f64::from(1 << 24);
                [log(build_secs), log(self.built_cpu_score), upload_part as u32]
            }
        };
        let is_declared = peak == self.declared_bytes;
        let mut z_order = (u64::from(log(peak as f64) >> 23) << 1) | u64::from(is_declared);
        // Rules mostly use a figure as it is, and not its logarithm, so it is split more finely.
        let [one, other] = self.figures.map(|figure| (figure != 0.0).then(|| log(figure) << 1));
        let costs = [one, other, Some(third), Some(first), Some(second)].into_iter().flatten();
        let bits = (0..29).rev().flat_map(|bit| costs.clone().map(move |cost| (cost >> bit) & 1));
        for bit in bits.take(54) {
            z_order = (z_order << 1) | u64::from(bit);
        }
        z_order
    }
}

/// A job in a tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) id: JobId,
    pub(crate) costs: Costs,
    pub(super) z_order: u64,
}

impl Entry {
    pub(crate) fn new(id: JobId, costs: Costs, grouping: Grouping) -> Self {
        Self { id, costs, z_order: costs.z_order(grouping) }
    }

    pub(super) fn key(&self) -> u128 {
        key(self.z_order, self.id)
    }

    pub(crate) fn extremes(&self) -> Extremes {
        Extremes { best: self.costs, worst: self.costs, lowest_id: self.id }
    }
}

pub(super) fn key(z_order: u64, id: JobId) -> u128 {
    (u128::from(z_order) << 64) | u128::from(id.0.cast_unsigned())
}

/// The extremes of some jobs, field by field.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)] // What a search reads comes first.
pub(crate) struct Extremes {
    pub(crate) lowest_id: JobId,
    pub(crate) best: Costs,
    pub(crate) worst: Costs,
}

impl Extremes {
    pub(super) fn join(self, other: Self) -> Self {
        Self {
            best: self.best.pick(&other.best, true),
            worst: self.worst.pick(&other.worst, false),
            lowest_id: self.lowest_id.min(other.lowest_id),
        }
    }
}
