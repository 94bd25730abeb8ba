//! What a worker lacks for a job, and why it takes none. Decisions and explanations both come here.

use std::collections::BTreeMap;
use std::mem::{Discriminant, discriminant};

use tally_model::explain::Hold;
use tally_model::record::{Ability, Admission, Placement, Requirements};
use tally_model::{JobId, Timestamp};
use tally_protocol::poll::Intent;

use super::Fleet;
use super::bench::Bench;
use super::worker::Worker;

/// Why a job could never run on a worker. It borrows, because the search only asks whether.
pub(crate) enum Mismatch<'a> {
    Ability(Ability),
    System(&'a str),
    Feature(&'a str),
    MandatoryFeature(&'a str),
    NotListed,
    Avoided,
    Program(&'a str),
    Slots { cores: u32, slots: u32 },
    Memory { declared_bytes: u64, total_bytes: u64 },
}

/// All that filters and rules make of some requirements on one worker, but for the words of a hold.
/// The queue mixes jobs by this, so whatever reads a requirement must show here.
#[derive(PartialEq, Hash)]
pub(crate) enum Fit<'a> {
    Mismatch(Discriminant<Mismatch<'a>>),
    LacksResource,
    AwaitsProgram,
    Suits { cores: u32, resources: &'a BTreeMap<String, u32>, is_preferred: bool },
}

/// Why a worker takes no job at all for now.
pub(crate) enum Unavailability<'a> {
    Offline { seen_at: Timestamp },
    Unapproved,
    Paused(Option<&'a str>),
    Draining,
    Benched(&'a Bench),
    LowDisk { free_bytes: u64, floor_bytes: u64 },
}

impl Fleet {
    pub(crate) fn fit<'a>(&self, worker: &'a Worker, needs: &'a Requirements) -> Fit<'a> {
        let Requirements { cores, resources, .. } = needs;
        match worker.mismatch(needs, 0) {
            Some(mismatch) => Fit::Mismatch(discriminant(&mismatch)),
            None if self.resource_mismatch(worker, resources).is_some() => Fit::LacksResource,
            None if worker.unreported_program(needs).is_some() => Fit::AwaitsProgram,
            None => {
                Fit::Suits { cores: *cores, resources, is_preferred: worker.is_preferred(needs) }
            }
        }
    }
}

impl Worker {
    /// A program that a job needs, and that the worker has yet to look for.
    pub(crate) fn unreported_program<'a>(&self, needs: &'a Requirements) -> Option<&'a String> {
        let programs = &needs.placement.as_ref()?.programs;
        programs.iter().find(|name| !self.info.programs.contains_key(*name))
    }

    pub(crate) fn is_preferred(&self, needs: &Requirements) -> bool {
        needs.placement.as_ref().is_some_and(|it| it.prefer.binary_search(&self.info.name).is_ok())
    }

    /// A mandatory feature that a build does not require.
    pub(super) fn unmet_mandatory_feature(&self, needs: &Requirements) -> Option<&str> {
        self.info.unmet_mandatory_feature(needs.ability, &needs.features)
    }

    pub(crate) fn mismatch<'a>(
        &'a self,
        needs: &'a Requirements,
        declared_bytes: u64,
    ) -> Option<Mismatch<'a>> {
        let offers = &self.info;
        if !offers.is_able(needs.ability) {
            Some(Mismatch::Ability(needs.ability))
        } else if let Some(system) =
            needs.system.as_ref().filter(|system| !offers.systems.contains(system))
        {
            Some(Mismatch::System(system))
        } else if let Some(feature) =
            needs.features.iter().find(|feature| !offers.features.contains(feature))
        {
            Some(Mismatch::Feature(feature))
        } else if let Some(feature) = self.unmet_mandatory_feature(needs) {
            Some(Mismatch::MandatoryFeature(feature))
        } else if let Some(mismatch) =
            needs.placement.as_ref().and_then(|it| self.placement_mismatch(it))
        {
            Some(mismatch)
        } else if needs.cores > offers.slots {
            Some(Mismatch::Slots { cores: needs.cores, slots: offers.slots })
        } else {
            self.memory_mismatch(declared_bytes)
        }
    }

    fn placement_mismatch<'a>(&self, placement: &'a Placement) -> Option<Mismatch<'a>> {
        let is_in = |names: &[String]| names.binary_search(&self.info.name).is_ok();
        if !placement.workers.is_empty() && !is_in(&placement.workers) {
            Some(Mismatch::NotListed)
        } else if is_in(&placement.avoid) {
            Some(Mismatch::Avoided)
        } else {
            let lacks = |program: &&String| self.info.programs.get(*program) == Some(&false);
            placement.programs.iter().find(lacks).map(|program| Mismatch::Program(program))
        }
    }

    /// The one filter that can differ among the jobs of a bucket.
    pub(crate) fn memory_mismatch(&self, declared_bytes: u64) -> Option<Mismatch<'static>> {
        let total_bytes = self.metrics.memory_total_bytes?;
        (declared_bytes > total_bytes).then_some(Mismatch::Memory { declared_bytes, total_bytes })
    }

    pub(crate) fn unavailability(&self) -> Option<Unavailability<'_>> {
        if !self.is_online() {
            Some(Unavailability::Offline { seen_at: self.seen_at })
        } else if self.admin_state.admission == Admission::Unapproved {
            Some(Unavailability::Unapproved)
        } else if self.admin_state.admission == Admission::Paused {
            Some(Unavailability::Paused(self.admin_state.note.as_deref()))
        } else if self.intent != Intent::Working || self.admin_state.admission != Admission::Active
        {
            Some(Unavailability::Draining)
        } else if let Some(bench) = &self.bench {
            Some(Unavailability::Benched(bench))
        } else {
            let (free_bytes, floor_bytes) =
                self.metrics.disk_free_bytes.zip(self.metrics.disk_floor_bytes)?;
            (free_bytes < floor_bytes)
                .then_some(Unavailability::LowDisk { free_bytes, floor_bytes })
        }
    }

    /// Why too few slots are free now, for this job or else for any that no room is kept for.
    pub(crate) fn slots_hold(
        &self,
        cores: u32,
        job: Option<JobId>,
        backfills: bool,
        now: Timestamp,
    ) -> Option<Hold> {
        let free = self.free_slots();
        if cores > free {
            return Some(Hold::SlotsBusy { cores, free, slots: self.info.slots });
        }
        let kept = self.matching.kept.filter(|kept| Some(kept.job) != job && !backfills)?;
        let starts_in_secs = kept.starts_at.map(|start| start.since(now).as_secs_f64());
        (cores > free.saturating_sub(kept.withheld.cores))
            .then_some(Hold::SlotsKept { job: Some(kept.job), starts_in_secs })
    }
}

impl Mismatch<'_> {
    pub(crate) fn hold(self) -> Hold {
        match self {
            Self::Ability(ability) => Hold::MissingAbility { ability },
            Self::MandatoryFeature(feature) => Hold::MandatoryFeature { feature: feature.into() },
            Self::NotListed => Hold::NotListed,
            Self::Avoided => Hold::Avoided,
            Self::Program(program) => Hold::MissingProgram { program: program.into() },
            Self::System(system) => Hold::MissingSystem { system: system.into() },
            Self::Feature(feature) => Hold::MissingFeature { feature: feature.into() },
            Self::Slots { cores, slots } => Hold::TooFewSlots { cores, slots },
            Self::Memory { declared_bytes, total_bytes } => {
                Hold::TooLittleMemory { declared_bytes, total_bytes }
            }
        }
    }
}

impl Unavailability<'_> {
    pub(crate) fn hold(self, now: Timestamp) -> Hold {
        match self {
            Self::Offline { seen_at } => {
                Hold::Offline { silent_secs: now.since(seen_at).as_secs_f64() }
            }
            Self::Draining => Hold::Draining,
            Self::Unapproved => Hold::Unapproved,
            Self::Paused(note) => Hold::Paused { note: note.map(Into::into) },
            Self::LowDisk { free_bytes, floor_bytes } => Hold::LowDisk { free_bytes, floor_bytes },
            Self::Benched(bench) => Hold::Benched {
                fault: bench.fault.clone(),
                remaining_secs: bench.until.since(now).as_secs_f64(),
            },
        }
    }
}
