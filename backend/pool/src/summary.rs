//! Explanations in one sentence.

use tally_model::explain::Hold;
use tally_model::record::{Ability, Requirements};
use tally_model::units::{Size, Span};
use tally_model::{JobId, JobState, Timestamp};

use crate::Pool;
use crate::explain::Held;
use crate::fleet::{Fleet, Room, Worker};

impl Pool {
    /// Why a job waits, as a clause: workers counted by their reason.
    pub(crate) fn why_waiting(&self, id: JobId, holds: &[Held], now: Timestamp) -> String {
        if let Some(outage) = self.graph[id].definition.work.outage().filter(|it| !it.given_up) {
            let end =
                outage.remaining(now).map(|it| format!("; it is built instead in {}", Span(it)));
            return format!("{outage}{}", end.unwrap_or_default());
        }
        if let Some(shortage) = self.fleet.shortage(self.graph[id].definition.needs(), now) {
            return shortage;
        }
        let mut groups: Vec<(String, &Held, usize)> = Vec::new();
        for held in holds {
            let plural = plural(&held.hold);
            match groups.iter_mut().find(|(other, ..)| *other == plural) {
                Some((.., count)) => *count += 1,
                None => groups.push((plural, held, 1)),
            }
        }
        let clause = |(plural, first, count): &(String, &Held, usize)| match count {
            1 => format!("{} {}", first.worker.info.name, first.hold),
            2 if holds.len() == 2 => format!("both workers {plural}"),
            _ if *count == holds.len() => format!("all {count} workers {plural}"),
            _ => format!("{count} of {} workers {plural}", holds.len()),
        };
        let kept = self.fleet.keeper(id).and_then(|keeper| {
            let (kept, name) = (keeper.kept?, &keeper.info.name);
            let room = match kept.need {
                Room { cores: 1, bytes } => format!("{} is", Size(bytes)),
                Room { cores, bytes: 0 } => format!("{cores} slots are"),
                Room { cores, bytes } => format!("{cores} slots and {} are", Size(bytes)),
            };
            let start =
                kept.window(now).map(|wait| format!(", where it should start in {}", Span(wait)));
            Some(format!("{room} being kept for it on {name}{}", start.unwrap_or_default()))
        });
        groups.iter().map(clause).chain(kept).collect::<Vec<_>>().join("; ")
    }

    pub(crate) fn why_blocked(
        &self,
        id: JobId,
        root: JobId,
        holds: &[Held],
        now: Timestamp,
    ) -> String {
        let job = &self.graph[root];
        if job.status.progress.unplanned {
            let name = if root == id { "it" } else { job.definition.name() };
            return format!("Blocked while the service works out what {name} needs.");
        }
        if root == id {
            return format!(
                "Blocked on its dependencies, and then it will wait: {}.",
                self.why_waiting(id, holds, now)
            );
        }
        let progress = match (job.status.state, job.status.worker) {
            (JobState::Running, Some(worker)) => {
                format!("is running on {}", self.fleet[worker].info.name)
            }
            (JobState::Queued, _) => {
                format!("is waiting: {}", self.why_waiting(root, holds, now))
            }
            _ => format!("will wait: {}", self.why_waiting(root, holds, now)),
        };
        format!("Blocked on {} (job {root}), which {progress}.", job.definition.name())
    }
}

/// What several workers with this hold have in common.
fn plural(hold: &Hold) -> String {
    match hold {
        Hold::MissingAbility { ability } => format!("do not {}", ability.verb()),
        Hold::MandatoryFeature { feature } => {
            format!("take only builds that require the feature {feature}")
        }
        Hold::MissingSystem { system } => format!("lack the system {system}"),
        Hold::MissingFeature { feature } => format!("lack the feature {feature}"),
        Hold::TooFewSlots { .. } => "have too few slots".into(),
        Hold::TooLittleMemory { .. } => "have too little memory".into(),
        Hold::NeverEnoughMemory { .. } => "have too little memory free even when idle".into(),
        Hold::NotListed => "are not among its workers".into(),
        Hold::Avoided => "are avoided by it".into(),
        Hold::MissingProgram { program } => format!("lack the program {program}"),
        Hold::AwaitingProgram { program } => {
            format!("have yet to say whether they have the program {program}")
        }
        Hold::OtherProjects => "work only for other projects".into(),
        Hold::SuperusersOnly { ability: Ability::Commands } => {
            "take only superusers' commands, as they run them as their own users \
             (start one as root, or with --trust-submitters)"
                .into()
        }
        Hold::SuperusersOnly { .. } => "take only superusers' builds, as their Nix has no sandbox \
             (allow one namespaces, or start it with --trust-submitters)"
            .into(),
        Hold::Unapproved => "have yet to be approved".into(),
        Hold::Paused { .. } => "are paused".into(),
        Hold::Reserved { resource: None, .. } => "are reserved for other projects".into(),
        Hold::Reserved { resource: Some(resource), .. } => {
            format!("have the free {resource} reserved for other projects")
        }
        Hold::ProjectLimit { .. }
        | Hold::FarmLimit { .. }
        | Hold::SubmitterBarred
        | Hold::AwaitingUpstream { .. }
        | Hold::NotActivated { .. } => hold.to_string(),
        Hold::FailedHere { .. } => "have failed it before".into(),
        Hold::OtherCopy { path } => format!("have another copy of {path}"),
        Hold::OwnerBusy { .. } => "are in use by their owners".into(),
        Hold::ShortJobsOnly { .. } => {
            "are in use by their owners, and run only short jobs, one at a time".into()
        }
        Hold::AwaitingActivation => "are waiting for the activation filter".into(),
        Hold::AwaitingProvider => "are waiting for the ordering provider".into(),
        Hold::ProviderFault { fault } => {
            format!("get no work while the ordering provider fails: {fault}")
        }
        Hold::Restored { .. } => "are waiting for each other after a restore from a backup".into(),
        Hold::Resting { .. } => "are waiting for the scheduler's next pass".into(),
        Hold::Offline { .. } => "are offline".into(),
        Hold::Draining => "are draining".into(),
        Hold::Benched { .. } => "are benched".into(),
        Hold::LowDisk { .. } => "are low on disk space".into(),
        Hold::SlotsBusy { free: 0, .. } => "are full".into(),
        Hold::SlotsBusy { .. } => "have too few slots free".into(),
        Hold::SlotsKept { .. } => "are keeping their free slots for other jobs".into(),
        Hold::ResourceMissing { resource, .. } => {
            format!("have too little of the resource {resource}")
        }
        Hold::ResourceBusy { resource, .. } => {
            format!("wait for the resource {resource}")
        }
        Hold::ResourceKept { resource, .. } => {
            format!("keep the resource {resource} for another job")
        }
        Hold::ShortOfMemory { .. } => "are short of memory".into(),
        Hold::SoonerElsewhere { worker, .. } => {
            format!("leave it to {worker}, which should finish it sooner")
        }
        Hold::Vetoed { rule, .. } => format!("have it vetoed by {rule}"),
        Hold::NegativeTotal { rule, .. } => format!("have it held back by {rule}"),
        Hold::AwaitingReport { .. } => "are waiting a moment for a report of inputs".into(),
        Hold::Entering => "will consider it as soon as it has entered the queue".into(),
    }
}

impl Fleet {
    /// Why no worker that is online could ever run a job, if that is so.
    pub(crate) fn shortage(
        &self,
        (wanted, memory_bytes): (&Requirements, u64),
        now: Timestamp,
    ) -> Option<String> {
        let resources = &wanted.resources;
        for (resource, wanted) in resources {
            if let Some(total) = self.resources.get(resource).filter(|total| *total < wanted) {
                return Some(format!(
                    "it takes {wanted} of the resource {resource}, and the farm has {total}"
                ));
            }
        }
        let is_capable = |worker: &&Worker| self.is_capable(worker, (wanted, memory_bytes));
        let capable = self.iter().filter(is_capable);
        if capable.clone().any(|worker| worker.is_online()) {
            return None;
        }
        let needs = self.scarce_needs(wanted, memory_bytes);
        Some(match capable.max_by_key(|worker| worker.seen_at) {
            Some(worker) => {
                let (name, ago) = (&worker.info.name, Span(now.since(worker.seen_at)));
                format!("no worker{needs} is online; {name} was last seen {ago} ago")
            }
            None => match self.removed().find(is_capable) {
                Some(worker) => {
                    format!("no worker{needs} is left; {} was removed", worker.info.name)
                }
                None => format!("no worker{needs} has ever been seen"),
            },
        })
    }

    /// Why no worker that is online takes a job, if that is for its not being a superuser's.
    pub(crate) fn distrust(&self, needs: (&Requirements, u64)) -> Option<String> {
        let ability = needs.0.ability;
        let mut capable = self.iter().filter(|it| it.is_online() && self.is_capable(it, needs));
        let name = &capable.clone().next()?.info.name;
        capable
            .all(|worker| worker.info.superusers_only.contains(&ability))
            .then(|| format!("{name} {}", Hold::SuperusersOnly { ability }))
    }

    /// Whether a worker could run a job if it were online and idle.
    pub(crate) fn is_capable(
        &self,
        worker: &Worker,
        (wanted, memory_bytes): (&Requirements, u64),
    ) -> bool {
        worker.misfit(wanted, memory_bytes).is_none()
            && self.resource_misfit(worker, &wanted.resources).is_none()
    }

    /// What a job needs that some worker lacks, as in " with the feature kvm and 4 slots".
    fn scarce_needs(&self, wanted: &Requirements, memory_bytes: u64) -> String {
        let mut needs = Vec::new();
        let mut consider = |need: String, has: &dyn Fn(&Worker) -> bool| {
            if self.iter().next().is_none() || !self.iter().all(has) {
                needs.push(need);
            }
        };
        if let Some(system) = &wanted.system {
            consider(format!("the system {system}"), &|worker| {
                worker.info.systems.contains(system)
            });
        }
        for feature in &wanted.features {
            consider(format!("the feature {feature}"), &|worker| {
                worker.info.features.contains(feature)
            });
        }
        for (resource, count) in
            wanted.resources.iter().filter(|(name, _)| !self.resources.contains_key(*name))
        {
            consider(format!("{count} of the resource {resource}"), &|worker| {
                worker.count_of(resource) >= *count
            });
        }
        let placement = wanted.placement.as_deref().cloned().unwrap_or_default();
        for program in &placement.programs {
            consider(format!("the program {program}"), &|worker| {
                worker.info.programs.get(program) != Some(&false)
            });
        }
        if wanted.cores > 1 {
            consider(format!("{} slots", wanted.cores), &|worker| {
                worker.info.slots >= wanted.cores
            });
        }
        if memory_bytes > 0 {
            let need = format!("{} of memory", Size(memory_bytes));
            consider(need, &|worker| worker.memory_misfit(memory_bytes).is_none());
        }
        let mut phrase =
            if needs.is_empty() { String::new() } else { format!(" with {}", needs.join(" and ")) };
        for (word, names) in [("among", &placement.workers), ("other than", &placement.avoid)] {
            const SHOWN: usize = 8;
            if !names.is_empty() {
                let more = if names.len() > SHOWN { ", …" } else { "" };
                phrase += &format!(" {word} {}{more}", names[..names.len().min(SHOWN)].join(", "));
            }
        }
        if !self.iter().all(|worker| worker.is_able(wanted.ability)) {
            phrase += &format!(" that may {}", wanted.ability.verb());
        } else if self.iter().any(|worker| worker.unmet_condition(wanted).is_some()) {
            phrase += " whose mandatory features allow it";
        }
        phrase
    }
}
