//! The metrics of the queue. A kind of job whose queue has emptied reads 0 for a day.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tally_model::explain::HoldKind;
use tally_model::record::Ability;
use tally_model::worker::WorkerInfo;
use tally_model::{JobState, ProjectId, Timestamp};
use tally_protocol::api::{Overview, QueuedSlots, Worker};

use super::Page;
use crate::forges::lock;

/// Further kinds are added up under the system and features `(other)`.
const MAX_KINDS: usize = 1000;
const OTHER: &str = "(other)";
const MEMORY: Duration = Duration::from_hours(24);

/// What a job needs of a worker. Any system will do where that is empty.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Kind {
    ability: Ability,
    system: String,
    features: Vec<String>,
}

impl Kind {
    fn of(demand: &QueuedSlots) -> Self {
        let (system, features) =
            (demand.system.clone().unwrap_or_default(), demand.features.clone());
        Self { ability: demand.ability, system, features }
    }

    fn other(ability: Ability) -> Self {
        Self { ability, system: OTHER.into(), features: vec![OTHER.into()] }
    }

    fn suits(&self, worker: &WorkerInfo) -> bool {
        worker.is_able(self.ability)
            && (self.system.is_empty() || worker.systems.contains(&self.system))
            && self.features.iter().all(|feature| worker.features.contains(feature))
            && worker.unmet_mandatory_feature(self.ability, &self.features).is_none()
    }
}

/// When each kind was last seen, for each set of projects that has been scraped. A kind's names
/// are its project's text, so no other is shown them.
#[derive(Default)]
pub(in crate::queries) struct KnownKinds(Mutex<HashMap<Vec<ProjectId>, BTreeMap<Kind, Instant>>>);

impl KnownKinds {
    /// The kinds that get series: those seen lately, and the plain ones that the workers could run.
    pub(super) fn update(
        &self,
        audience: Vec<ProjectId>,
        demand: &[QueuedSlots],
        workers: &[Worker],
    ) -> Vec<Kind> {
        let (mut all, now) = (lock(&self.0), Instant::now());
        all.retain(|_, kinds| {
            kinds.retain(|_, seen_at| now - *seen_at < MEMORY);
            !kinds.is_empty()
        });
        let plain =
            |ability, system: &str| Kind { ability, system: system.into(), features: Vec::new() };
        let offered = workers.iter().flat_map(|Worker { info, .. }| {
            let systems = info.systems.iter().filter(|_| info.nix.is_some());
            let builds = systems.map(|system| plain(Ability::Builds, system));
            builds.chain(info.runs_commands.then(|| plain(Ability::Commands, "")))
        });
        let known = all.entry(audience).or_default();
        for kind in offered.chain(demand.iter().map(Kind::of)) {
            let has_room = known.len() < MAX_KINDS || known.contains_key(&kind);
            known.insert(if has_room { kind } else { Kind::other(kind.ability) }, now);
        }
        known.keys().cloned().collect()
    }
}

#[derive(Default)]
struct Sum {
    jobs: u64,
    slots: u64,
    missing_slots: u64,
    wait_secs: f64,
}

impl Page {
    pub(super) fn queue(&mut self, Overview { counts, capacity, holds, .. }: &Overview) {
        let states = JobState::ALL.iter().filter(|state| !state.is_finished());
        let states = states.map(|state| ([state.as_str()], counts.get(*state) as f64));
        self.gauges("tally_jobs", "Unfinished jobs.", ["state"], states);

        let held = |kind| holds.iter().find(|it| it.hold == kind).map_or(0.0, |it| it.jobs as f64);
        let holds = HoldKind::ALL.iter().map(|kind| ([kind.as_str()], held(*kind)));
        self.gauges("tally_held_jobs", "Queued jobs by what holds them.", ["hold"], holds);

        self.gauge("tally_workers", "Workers that take work.", Some(capacity.workers as f64));
        self.gauge("tally_slots", "Their slots.", Some(capacity.slots as f64));
        self.gauge("tally_free_slots", "Their free slots.", Some(capacity.free_slots as f64));
    }

    pub(super) fn demand(
        &mut self,
        demand: &[QueuedSlots],
        known: Vec<Kind>,
        workers: &[Worker],
        now: Timestamp,
    ) {
        let mut sums = BTreeMap::from_iter(known.into_iter().map(|kind| (kind, Sum::default())));
        for queued in demand {
            let kind = Some(Kind::of(queued)).filter(|kind| sums.contains_key(kind));
            let sum = sums.entry(kind.unwrap_or(Kind::other(queued.ability))).or_default();
            sum.jobs += queued.jobs;
            sum.slots += queued.slots;
            sum.missing_slots += queued.slots.saturating_sub(queued.capacity.free_slots);
            sum.wait_secs = sum.wait_secs.max(now.since(queued.since).as_secs_f64());
        }
        let mut systems = BTreeMap::new();
        for (kind, sum) in &sums {
            *systems.entry([&kind.system]).or_default() += sum.jobs as f64;
        }
        self.gauges("tally_queued_jobs", "Queued jobs by their system.", ["system"], systems);

        let mut each = |name, help, figure: &dyn Fn(&Kind, &Sum) -> Option<f64>| {
            let samples = sums.iter().filter_map(|(kind, sum)| {
                let labels =
                    [kind.ability.to_string(), kind.system.clone(), kind.features.join(",")];
                Some((labels, figure(kind, sum)?))
            });
            self.gauges(name, help, ["ability", "system", "features"], samples);
        };
        each("tally_demand_slots", "Slots that the queued jobs would take.", &|_, it| {
            Some(it.slots as f64)
        });
        each(
            "tally_demand_missing_slots",
            "Those beyond the free slots that suit them.",
            &|_, it| Some(it.missing_slots as f64),
        );
        each("tally_demand_workers", "Workers that suit them.", &|kind, _| {
            let suited = workers.iter().filter(|it| it.state.takes_work() && kind.suits(&it.info));
            (*kind != Kind::other(kind.ability)).then(|| suited.count() as f64)
        });
        each("tally_demand_wait_seconds", "The longest wait among them.", &|_, it| {
            Some(it.wait_secs)
        });
    }
}
