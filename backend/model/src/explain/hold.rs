//! What keeps a ready job off one worker: the one table of holds, with all their wording.

use std::fmt;

use super::hold_table::holds;
use crate::JobId;
use crate::nix::StorePath;
use crate::record::Ability;
use crate::units::{Size, Span};

/// What it takes for a hold to lift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persistence {
    /// It lifts by itself, usually within moments.
    Brief,
    /// It may lift when some running attempt ends.
    UntilAttemptsEnd,
    /// It lifts when something happens whose time the scheduler cannot tell.
    Indefinite,
    /// Waiting cannot lift it.
    Permanent,
}

// The columns are explained in `hold_table.rs`.
holds! {
    /// The job is one of very many that became ready at once, and they enter the queue in slices.
    Entering = "entering", 10, Brief,
        label: "Entering the queue",
        one: "will consider it as soon as it has entered the queue";

    /// The scheduler is between two passes.
    Resting { remaining_secs: f64 } = "resting", 20, Brief,
        label: "Waiting for the scheduler's next pass",
        one: format!("is waiting for the scheduler's next pass, in {}", span(remaining_secs)),
        many: "are waiting for the scheduler's next pass";

    /// The farm has been restored from a backup, and gives its workers time to say what they run.
    Restored { remaining_secs: f64 } = "restored", 30, Brief,
        label: "Waiting for the workers after a restore",
        one: format!(
            "waits {} for the workers to say what they run, as the farm was restored from a backup",
            span(remaining_secs)
        ),
        many: "are waiting for each other after a restore from a backup";

    /// The ordering provider is being asked.
    AwaitingProvider = "awaiting_provider", 40, Brief,
        label: "Waiting for the ordering provider",
        one: "is waiting for the ordering provider",
        many: "are waiting for the ordering provider";

    /// The activation filter is being asked about this job or a better one.
    AwaitingActivation = "awaiting_activation", 50, Brief,
        label: "Waiting for the activation filter",
        one: "is waiting for the activation filter",
        many: "are waiting for the activation filter";

    /// The worker has yet to say whether it has a program.
    AwaitingProgram { program: String } = "awaiting_program", 60, Brief,
        label: "Waiting for a report of programs",
        one: format!("has yet to say whether it has the program {program}"),
        many: format!("have yet to say whether they have the program {program}"),
        by: program;

    /// The worker could start a job now, but first another one is to say what it lacks of the inputs.
    AwaitingReport { from: String } = "awaiting_report", 70, Brief,
        label: "Waiting for a report of inputs",
        one: format!("is waiting a moment for {from} to report which inputs it has"),
        many: "are waiting a moment for a report of inputs";

    /// The job is held for a worker that would finish it sooner, for at most the time that remains.
    SoonerElsewhere { worker: String, finish_secs: f64, remaining_secs: f64 } = "sooner_elsewhere", 80, Brief,
        label: "Waiting for a better worker",
        one: format!(
            "leaves it to {worker}, which should finish it sooner, in {}, for at most another {}",
            span(finish_secs), span(remaining_secs)
        ),
        many: format!("leave it to {worker}, which should finish it sooner"),
        by: worker;

    /// A rule vetoes the job.
    Vetoed { rule: String, why: String } = "vetoed", 90, Brief,
        label: "Vetoed by a rule",
        one: format!("{why} (vetoed by {rule})"),
        many: format!("have it vetoed by {rule}"),
        by: rule;

    /// The job's total is below zero, and this rule took the most.
    NegativeTotal { total: f64, rule: String, why: Option<String> } = "negative_total", 100, UntilAttemptsEnd,
        label: "Held back by a rule's penalty",
        one: format!(
            "{} ({rule} takes the total to {total:.0})",
            why.as_deref().unwrap_or("scores it below zero")
        ),
        many: format!("have it held back by {rule}"),
        by: rule;

    /// Too little of the worker's memory is free now.
    ShortOfMemory { need_bytes: u64, free_bytes: u64, kept_bytes: u64, kept_for: Option<JobId> } = "short_of_memory", 110, UntilAttemptsEnd,
        label: "Too little memory is free",
        one: format!(
            "is short of memory: the job needs {}, and {} is free{}",
            Size(*need_bytes), Size(*free_bytes), beside_kept(*kept_bytes, *kept_for)
        ),
        many: format!(
            "are short of memory: the job needs {}, and at most {} is free",
            Size(*need_bytes), Size(*free_bytes)
        );

    /// The ordering provider has failed, so nothing is dispatched.
    ProviderFault { fault: String } = "provider_fault", 120, Indefinite,
        label: "The ordering provider is failing",
        one: format!("gets no work while the ordering provider fails: {fault}"),
        many: format!("get no work while the ordering provider fails: {fault}"),
        by: fault;

    /// An upstream may have the job's outputs, and does not answer.
    AwaitingUpstream { outage: String, remaining_secs: Option<f64> } = "awaiting_upstream", 130, UntilAttemptsEnd,
        label: "An upstream cache is failing",
        one: match remaining_secs.map(Span::from_secs) {
            Some(rest) => format!("may not start it, as {outage}; it is built instead in {rest}"),
            None => format!("may not start it, as {outage}"),
        },
        by: outage;

    /// Whoever submitted the job may no longer submit to its project.
    SubmitterBarred = "submitter_barred", 140, Indefinite,
        label: "The submitter has lost access",
        one: "may not start it, as its submitter has lost access to the project";

    /// The activation filter said no, and is asked again.
    NotActivated { why: String, remaining_secs: f64 } = "not_activated", 150, Indefinite,
        label: "Refused by the activation filter",
        one: format!(
            "may not start it, as the activation filter said: {why} (it is asked again in {})",
            span(remaining_secs)
        ),
        by: why;

    /// The job's project has as many attempts as it may.
    ProjectLimit {
        limit: u32,
        #[serde(rename = "in_doubt")]
        unconfirmed: u32,
    } = "project_limit", 160, UntilAttemptsEnd,
        label: "The project is at its limit",
        one: format!(
            "may not start it, as its project is at its limit of {limit} running{}",
            of_which(*unconfirmed)
        ),
        by: (limit, unconfirmed);

    /// The farm has as many attempts as it may.
    FarmLimit {
        limit: u32,
        #[serde(rename = "in_doubt")]
        unconfirmed: u32,
    } = "farm_limit", 170, UntilAttemptsEnd,
        label: "The farm is at its limit",
        one: format!(
            "may not start it, as the farm is at its limit of {limit} running{}",
            of_which(*unconfirmed)
        ),
        by: (limit, unconfirmed);

    /// Too little of a counted resource is free now.
    ResourceBusy {
        resource: String,
        wanted: u32,
        free: u32,
        of_farm: bool,
        #[serde(rename = "in_doubt")]
        unconfirmed: u32,
    } = "resource_busy", 180, UntilAttemptsEnd,
        label: "A counted resource is in use",
        one: format!(
            "waits for {wanted} of the resource {resource}, of which {} has {free} free{}",
            holder(*of_farm), of_which(*unconfirmed)
        ),
        many: format!("wait for the resource {resource}"),
        by: resource;

    /// What is free of a counted resource is kept for another job, which is named if the caller may see it.
    ResourceKept { resource: String, job: Option<JobId> } = "resource_kept", 190, UntilAttemptsEnd,
        label: "A counted resource is kept for another job",
        one: format!("is keeping the free {resource} for {}", other_job(*job)),
        many: format!("keep the resource {resource} for another job"),
        by: resource;

    /// The worker's free slots are kept for another job, which is named if the caller may see it.
    SlotsKept { job: Option<JobId>, starts_in_secs: Option<f64> } = "slots_kept", 200, UntilAttemptsEnd,
        label: "Free slots are kept for another job",
        one: match (other_job(*job), starts_in_secs.map(Span::from_secs)) {
            (job, Some(start)) => format!(
                "is keeping its free slots for {job}, which should start in {start}, before this one would end"
            ),
            (job, None) => format!("is keeping its free slots for {job}"),
        },
        many: "are keeping their free slots for other jobs";

    /// Too few of the worker's slots are free now.
    SlotsBusy { cores: u32, free: u32, slots: u32 } = "slots_busy", 210, UntilAttemptsEnd,
        label: "Too few slots are free",
        one: match free {
            0 => format!("is full, with 0 of {slots} slots free"),
            _ => format!("has {free} of {slots} slots free, and the job takes {cores}"),
        },
        many: match free {
            0 => "are full",
            _ => "have too few slots free",
        },
        by: *free == 0;

    /// The job has failed on the worker, and another could take it.
    FailedHere { other: String } = "failed_here", 220, UntilAttemptsEnd,
        label: "Left to a worker where it has not failed",
        one: format!("has failed it before, and leaves it to {other}"),
        many: "have failed it before";

    /// The worker has another copy of a store path than the job needs, and cannot replace it.
    OtherCopy { path: StorePath } = "other_copy", 230, Indefinite,
        label: "Workers have another copy of a store path",
        one: format!(
            "has another copy of a path than the job needs, which is in use or not its own; \
             unless a build is using it, remove its roots there and run \
             `nix-store --delete {path}`, or give the worker a store of its own"
        ),
        many: format!("have another copy of {path}"),
        by: path;

    /// The worker's owner is using it, so it runs only one job at a time, and only short ones.
    ShortJobsOnly { owner: String, most_secs: f64 } = "short_jobs_only", 240, Indefinite,
        label: "Borrowed workers take only short jobs for now",
        one: format!(
            "is in use by {owner}, so it runs one job at a time, of those known to take at most {}",
            span(most_secs)
        ),
        many: "are in use by their owners, and run only short jobs, one at a time";

    /// The worker's owner is using it, and another could run the job.
    OwnerBusy { owner: String } = "owner_busy", 250, Indefinite,
        label: "Borrowed workers are in use",
        one: format!("is in use by {owner}, and leaves it to another worker"),
        many: "are in use by their owners";

    /// The worker, or what is free of a resource, is set aside for another project.
    Reserved { resource: Option<String>, remaining_secs: f64 } = "reserved", 260, Indefinite,
        label: "Reserved for another project",
        one: match (resource, span(remaining_secs)) {
            (Some(name), rest) => format!("has the free {name} reserved for another project, for another {rest}"),
            (None, rest) => format!("is reserved for another project, for another {rest}"),
        },
        many: match resource {
            Some(name) => format!("have the free {name} reserved for other projects"),
            None => "are reserved for other projects".into(),
        },
        by: resource;

    /// The worker's disk is nearly full.
    LowDisk { free_bytes: u64, floor_bytes: u64 } = "low_disk", 270, Indefinite,
        label: "Workers are low on disk space",
        one: format!(
            "has {} of disk free, which is below its floor of {}",
            Size(*free_bytes), Size(*floor_bytes)
        ),
        many: "are low on disk space";

    /// The worker gets no work for a while, after a fault of its own.
    Benched { fault: String, remaining_secs: f64 } = "benched", 280, Indefinite,
        label: "Workers are benched",
        one: format!("is benched for another {}: {fault}", span(remaining_secs)),
        many: "are benched";

    /// A superuser has paused the worker.
    Paused { note: Option<String> } = "paused", 290, Indefinite,
        label: "Workers are paused",
        one: match note {
            Some(note) => format!("is paused: {note}"),
            None => "is paused".into(),
        },
        many: "are paused";

    /// No superuser has approved the worker yet.
    Unapproved = "unapproved", 300, Indefinite,
        label: "Workers await approval",
        one: "has yet to be approved",
        many: "have yet to be approved";

    /// The worker is shutting down.
    Draining = "draining", 310, Indefinite,
        label: "Workers are draining",
        one: "is draining",
        many: "are draining";

    /// The worker is not calling.
    Offline { silent_secs: f64 } = "offline", 320, Indefinite,
        label: "Workers are offline",
        one: format!("is offline, last seen {} ago", span(silent_secs)),
        many: "are offline";

    /// The job needs more memory than the worker has free even when it is idle.
    NeverEnoughMemory { need_bytes: u64, idle_free_bytes: u64 } = "never_enough_memory", 330, Permanent,
        label: "No suitable worker ever has the memory free",
        one: format!(
            "has only {} of memory free even when idle, and the job needs {}",
            Size(*idle_free_bytes), Size(*need_bytes)
        ),
        many: format!(
            "have at most {} of memory free even when idle, and the job needs {}",
            Size(*idle_free_bytes), Size(*need_bytes)
        );

    /// The job declares more memory than the worker has.
    TooLittleMemory { declared_bytes: u64, total_bytes: u64 } = "too_little_memory", 340, Permanent,
        label: "No suitable worker has enough memory",
        one: format!(
            "is too small: the job declares {} of memory, and it has {}",
            Size(*declared_bytes), Size(*total_bytes)
        ),
        many: format!(
            "are too small: the job declares {} of memory, and the largest has {}",
            Size(*declared_bytes), Size(*total_bytes)
        );

    /// The job takes more slots than the worker has.
    TooFewSlots { cores: u32, slots: u32 } = "too_few_slots", 350, Permanent,
        label: "No suitable worker has enough slots",
        one: format!("is too small: the job takes {cores} slots, and it has {slots}"),
        many: format!("are too small: the job takes {cores} slots, and the largest has {slots}");

    /// The farm, or else the worker, has less of a counted resource than the job takes.
    ResourceMissing { resource: String, wanted: u32, total: u32, of_farm: bool } = "resource_missing", 360, Permanent,
        label: "There is too little of a counted resource",
        one: format!("cannot have {wanted} of the resource {resource}, since {} has {total}", holder(*of_farm)),
        many: format!("have too little of the resource {resource}"),
        by: resource;

    /// The worker takes only builds that require this feature.
    MandatoryFeature { feature: String } = "mandatory_feature", 370, Permanent,
        label: "Workers take only jobs with certain features",
        one: format!("takes only builds that require the feature {feature}"),
        many: format!("take only builds that require the feature {feature}"),
        by: feature;

    /// The worker cannot keep this kind of work from its own files, and the job is not a superuser's.
    SuperusersOnly { ability: Ability } = "superusers_only", 380, Permanent,
        label: "Workers take only superusers' jobs",
        one: match ability {
            Ability::Commands => "takes only superusers' commands, as it runs them as its own user \
                (start it as root, or with --trust-submitters)",
            _ => "takes only superusers' builds, as its Nix has no sandbox \
                (allow it namespaces, or start it with --trust-submitters)",
        },
        many: match ability {
            Ability::Commands => "take only superusers' commands, as they run them as their own users \
                (start one as root, or with --trust-submitters)",
            _ => "take only superusers' builds, as their Nix has no sandbox \
                (allow one namespaces, or start it with --trust-submitters)",
        },
        by: ability;

    /// The worker is limited to other projects.
    OtherProjects = "other_projects", 390, Permanent,
        label: "Workers are limited to other projects",
        one: "works only for other projects",
        many: "work only for other projects";

    /// The worker lacks a program.
    MissingProgram { program: String } = "missing_program", 400, Permanent,
        label: "No suitable worker has the required program",
        one: format!("lacks the program {program}"),
        many: format!("lack the program {program}"),
        by: program;

    /// The job avoids the worker.
    Avoided = "avoided", 410, Permanent,
        label: "The job avoids the workers that could run it",
        one: "is avoided by the job",
        many: "are avoided by it";

    /// The job lists its workers, and this is not among them.
    NotListed = "not_listed", 420, Permanent,
        label: "None of the workers that it lists can run it",
        one: "is not among the job's workers",
        many: "are not among its workers";

    /// The worker lacks a feature.
    MissingFeature { feature: String } = "missing_feature", 430, Permanent,
        label: "No suitable worker has the required features",
        one: format!("lacks the feature {feature}"),
        many: format!("lack the feature {feature}"),
        by: feature;

    /// The worker does not build for the job's system.
    MissingSystem { system: String } = "missing_system", 440, Permanent,
        label: "No suitable worker has the required system",
        one: format!("lacks the system {system}"),
        many: format!("lack the system {system}"),
        by: system;

    /// The worker does not do this kind of work.
    MissingAbility { ability: Ability } = "missing_ability", 450, Permanent,
        label: "No worker does this kind of work",
        one: format!("does not {}", ability.verb()),
        many: format!("do not {}", ability.verb()),
        by: ability;
}

impl Hold {
    /// How much the worker has of what it lacks. Of workers that are counted together, the one with
    /// the most gives the figures.
    pub fn amount_at_hand(&self) -> u64 {
        match *self {
            Self::ShortOfMemory { free_bytes: bytes, .. }
            | Self::NeverEnoughMemory { idle_free_bytes: bytes, .. }
            | Self::TooLittleMemory { total_bytes: bytes, .. } => bytes,
            Self::TooFewSlots { slots, .. } => slots.into(),
            _ => 0,
        }
    }
}

impl HoldKind {
    /// How far a job with such a hold is from a start. It means something only beside another's.
    pub fn distance(self) -> u16 {
        self.row().0
    }

    /// Whichever of two kinds is nearer to a start.
    #[must_use]
    pub fn nearer(self, other: Self) -> Self {
        std::cmp::min_by_key(self, other, |kind| kind.distance())
    }

    pub fn persistence(self) -> Persistence {
        self.row().1
    }

    /// Whether waiting cannot lift a hold of this kind.
    pub fn is_permanent(self) -> bool {
        self.persistence() == Persistence::Permanent
    }

    /// What the kind means where it is the nearest that some jobs come to a start.
    pub fn label(self) -> &'static str {
        self.row().2
    }
}

impl Hold {
    /// Stands in for a worker's fault that may quote a job which the caller may not see.
    pub const HIDDEN_FAULT: &str = "it had a fault during another project's job";
    /// Stands in for the activation filter's answer about a run which the caller may not see.
    pub const HIDDEN_REFUSAL: &str = "no, to another project that needs the job too";

    /// Whether waiting cannot lift this hold.
    pub fn is_permanent(&self) -> bool {
        self.kind().is_permanent()
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.sentence())
    }
}

fn span(secs: &f64) -> Span {
    Span::from_secs(*secs)
}

/// Another job, by its id unless that is hidden.
fn other_job(job: Option<JobId>) -> String {
    job.map_or("another project's job".into(), |job| format!("job {job}"))
}

fn holder(is_farm: bool) -> &'static str {
    if is_farm { "the farm" } else { "it" }
}

fn beside_kept(bytes: u64, job: Option<JobId>) -> String {
    match bytes {
        0 => String::new(),
        _ => format!(" beside the {} kept for {}", Size(bytes), other_job(job)),
    }
}

/// How much of what is in use belongs to attempts whose fate is unknown.
fn of_which(unconfirmed: u32) -> String {
    match unconfirmed {
        0 => String::new(),
        count => format!(" ({count} held by attempts whose fate is unknown)"),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_kinds_are_equally_near() {
        let distances = HashSet::<u16>::from_iter(HoldKind::ALL.iter().map(|it| it.distance()));
        assert_eq!(distances.len(), HoldKind::ALL.len());
    }

    #[test]
    fn workers_are_counted_together_if_one_phrase_fits_them_all() {
        let busy = |free, slots| Hold::SlotsBusy { cores: 4, free, slots };
        let lacks = |feature: &str| Hold::MissingFeature { feature: feature.into() };
        let holds =
            [busy(0, 4), busy(0, 8), busy(1, 8), lacks("kvm"), lacks("big"), Hold::Draining];
        for (one, other) in holds.iter().flat_map(|one| holds.iter().map(move |it| (one, it))) {
            assert_eq!(one.is_like(other), one.plural() == other.plural(), "{one}; {other}");
        }
    }
}
