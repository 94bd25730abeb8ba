//! What keeps a ready job off one worker.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::JobId;
use crate::nix::StorePath;
use crate::record::Ability;
use crate::units::{Size, Span};

/// Why a ready job is not running on a worker: a filter, a veto or a negative total.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Hold {
    /// The worker does not do this kind of work.
    MissingAbility { ability: Ability },
    /// The worker does not build for the job's system.
    MissingSystem { system: String },
    /// The worker lacks a feature.
    MissingFeature { feature: String },
    /// The worker takes only builds that require this feature.
    MandatoryFeature { feature: String },
    /// The job lists its workers, and this is not among them.
    NotListed,
    /// The job avoids the worker.
    Avoided,
    /// The worker lacks a program.
    MissingProgram { program: String },
    /// The worker is limited to other projects.
    OtherProjects,
    /// The worker cannot keep this kind of work from its own files, and the job is not a superuser's.
    SuperusersOnly { ability: Ability },
    /// The job takes more slots than the worker has.
    TooFewSlots { cores: u32, slots: u32 },
    /// The job declares more memory than the worker has.
    TooLittleMemory { declared_bytes: u64, total_bytes: u64 },
    /// The job needs more memory than the worker has free even when it is idle.
    NeverEnoughMemory { need_bytes: u64, idle_free_bytes: u64 },
    /// The worker is not calling.
    Offline { silent_secs: f64 },
    /// No superuser has approved the worker yet.
    Unapproved,
    /// A superuser has paused the worker.
    Paused { note: Option<String> },
    /// The worker is shutting down.
    Draining,
    /// The worker gets no work for a while, after a fault of its own.
    Benched { fault: String, remaining_secs: f64 },
    /// The worker's disk is nearly full.
    LowDisk { free_bytes: u64, floor_bytes: u64 },
    /// Too few of the worker's slots are free now.
    SlotsBusy { cores: u32, free: u32, slots: u32 },
    /// The worker's free slots are kept for another job, which is named if the caller may see it.
    SlotsKept { job: Option<JobId>, starts_in_secs: Option<f64> },
    /// The farm, or else the worker, has less of a counted resource than the job takes.
    ResourceMissing { resource: String, wanted: u32, total: u32, of_farm: bool },
    /// Too little of a counted resource is free now.
    ResourceBusy {
        resource: String,
        wanted: u32,
        free: u32,
        of_farm: bool,
        #[serde(rename = "in_doubt")]
        unconfirmed: u32,
    },
    /// What is free of a counted resource is kept for another job, which is named if the caller may see it.
    ResourceKept { resource: String, job: Option<JobId> },
    /// The worker, or what is free of a resource, is set aside for another project.
    Reserved { resource: Option<String>, remaining_secs: f64 },
    /// The job's project has as many attempts as it may.
    ProjectLimit {
        limit: u32,
        #[serde(rename = "in_doubt")]
        unconfirmed: u32,
    },
    /// The farm has as many attempts as it may.
    FarmLimit {
        limit: u32,
        #[serde(rename = "in_doubt")]
        unconfirmed: u32,
    },
    /// Whoever submitted the job may no longer submit to its project.
    SubmitterBarred,
    /// The job has failed on the worker, and another could take it.
    FailedHere { other: String },
    /// The worker has another copy of a store path than the job needs, and cannot replace it.
    OtherCopy { path: StorePath },
    /// The worker's owner is using it, and another could run the job.
    OwnerBusy { owner: String },
    /// The worker's owner is using it, so it runs only one job at a time, and only short ones.
    ShortJobsOnly { owner: String, most_secs: f64 },
    /// The worker has yet to say whether it has a program.
    AwaitingProgram { program: String },
    /// The activation filter said no, and is asked again.
    NotActivated { why: String, remaining_secs: f64 },
    /// The activation filter is being asked about this job or a better one.
    AwaitingActivation,
    /// The ordering provider is being asked.
    AwaitingProvider,
    /// The ordering provider has failed, so nothing is dispatched.
    ProviderFault { fault: String },
    /// An upstream may have the job's outputs, and does not answer.
    AwaitingUpstream { outage: String, remaining_secs: Option<f64> },
    /// The farm has been restored from a backup, and some workers have yet to say what they run.
    Restored { remaining_secs: f64 },
    /// The scheduler is between two passes.
    Resting { remaining_secs: f64 },
    /// Too little of the worker's memory is free now.
    ShortOfMemory { need_bytes: u64, free_bytes: u64, kept_bytes: u64, kept_for: Option<JobId> },
    /// The job is held for a worker that would finish it sooner, for at most the time that remains.
    SoonerElsewhere { worker: String, finish_secs: f64, remaining_secs: f64 },
    /// A rule vetoes the job.
    Vetoed { rule: String, why: String },
    /// The job's total is below zero, and this rule took the most.
    NegativeTotal { total: f64, rule: String, why: Option<String> },
    /// The worker could start a job now, but first another one is to say what it lacks of the inputs.
    AwaitingReport { from: String },
    /// The job is one of very many that became ready at once, and they enter the queue in slices.
    Entering,
}

impl fmt::Display for Hold {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingAbility { ability } => write!(out, "does not {}", ability.verb()),
            Self::MandatoryFeature { feature } => {
                write!(out, "takes only builds that require the feature {feature}")
            }
            Self::MissingSystem { system } => write!(out, "lacks the system {system}"),
            Self::MissingFeature { feature } => write!(out, "lacks the feature {feature}"),
            Self::TooFewSlots { cores, slots } => {
                write!(out, "is too small: the job takes {cores} slots, and it has {slots}")
            }
            Self::TooLittleMemory { declared_bytes, total_bytes } => {
                let (declared, total) = (Size(*declared_bytes), Size(*total_bytes));
                write!(
                    out,
                    "is too small: the job declares {declared} of memory, and it has {total}"
                )
            }
            Self::NeverEnoughMemory { need_bytes, idle_free_bytes } => {
                let (need, free) = (Size(*need_bytes), Size(*idle_free_bytes));
                write!(
                    out,
                    "has only {free} of memory free even when idle, and the job needs {need}"
                )
            }
            Self::Offline { silent_secs } => {
                write!(out, "is offline, last seen {} ago", Span::from_secs(*silent_secs))
            }
            Self::Draining => write!(out, "is draining"),
            Self::Unapproved => write!(out, "has yet to be approved"),
            Self::Paused { note: None } => write!(out, "is paused"),
            Self::Paused { note: Some(note) } => write!(out, "is paused: {note}"),
            Self::NotListed => write!(out, "is not among the job's workers"),
            Self::Avoided => write!(out, "is avoided by the job"),
            Self::MissingProgram { program } => write!(out, "lacks the program {program}"),
            Self::AwaitingProgram { program } => {
                write!(out, "has yet to say whether it has the program {program}")
            }
            Self::OtherProjects => write!(out, "works only for other projects"),
            Self::SuperusersOnly { ability: Ability::Commands } => write!(
                out,
                "takes only superusers' commands, as it runs them as its own user (start it as root, or with --trust-submitters)"
            ),
            Self::SuperusersOnly { .. } => write!(
                out,
                "takes only superusers' builds, as its Nix has no sandbox (allow it namespaces, or start it with --trust-submitters)"
            ),
            Self::Reserved { resource, remaining_secs } => {
                match resource {
                    Some(resource) => write!(out, "has the free {resource} reserved")?,
                    None => write!(out, "is reserved")?,
                }
                write!(
                    out,
                    " for another project, for another {}",
                    Span::from_secs(*remaining_secs)
                )
            }
            Self::ProjectLimit { limit, unconfirmed } => write!(
                out,
                "may not start it, as its project is at its limit of {limit} running{}",
                Unconfirmed(*unconfirmed)
            ),
            Self::FarmLimit { limit, unconfirmed } => write!(
                out,
                "may not start it, as the farm is at its limit of {limit} running{}",
                Unconfirmed(*unconfirmed)
            ),
            Self::SubmitterBarred => {
                write!(out, "may not start it, as its submitter has lost access to the project")
            }
            Self::FailedHere { other } => {
                write!(out, "has failed it before, and leaves it to {other}")
            }
            Self::OtherCopy { path } => write!(
                out,
                "has another copy of a path than the job needs, which is in use or not its own; \
                 unless a build is using it, remove its roots there and run \
                 `nix-store --delete {path}`, or give the worker a store of its own"
            ),
            Self::OwnerBusy { owner } => {
                write!(out, "is in use by {owner}, and leaves it to another worker")
            }
            Self::ShortJobsOnly { owner, most_secs } => write!(
                out,
                "is in use by {owner}, so it runs one job at a time, of those known to take at most {}",
                Span::from_secs(*most_secs)
            ),
            Self::NotActivated { why, remaining_secs } => write!(
                out,
                "may not start it, as the activation filter said: {why} (it is asked again in {})",
                Span::from_secs(*remaining_secs)
            ),
            Self::AwaitingActivation => write!(out, "is waiting for the activation filter"),
            Self::AwaitingProvider => write!(out, "is waiting for the ordering provider"),
            Self::ProviderFault { fault } => {
                write!(out, "gets no work while the ordering provider fails: {fault}")
            }
            Self::AwaitingUpstream { outage, remaining_secs } => {
                write!(out, "may not start it, as {outage}")?;
                let remaining = remaining_secs.map(Span::from_secs);
                remaining.map_or(Ok(()), |span| write!(out, "; it is built instead in {span}"))
            }
            Self::Restored { remaining_secs } => write!(
                out,
                "waits at most {} for all workers to say what they run, as the farm was restored from a backup",
                Span::from_secs(*remaining_secs)
            ),
            Self::Resting { remaining_secs } => write!(
                out,
                "is waiting for the scheduler's next pass, in {}",
                Span::from_secs(*remaining_secs)
            ),
            Self::Benched { fault, remaining_secs } => {
                write!(out, "is benched for another {}: {fault}", Span::from_secs(*remaining_secs))
            }
            Self::LowDisk { free_bytes, floor_bytes } => {
                let (free, floor) = (Size(*free_bytes), Size(*floor_bytes));
                write!(out, "has {free} of disk free, which is below its floor of {floor}")
            }
            Self::SlotsBusy { free: 0, slots, .. } => {
                write!(out, "is full, with 0 of {slots} slots free")
            }
            Self::SlotsBusy { cores, free, slots } => {
                write!(out, "has {free} of {slots} slots free, and the job takes {cores}")
            }
            Self::ResourceMissing { resource, wanted, total, of_farm } => {
                write!(
                    out,
                    "cannot have {wanted} of the resource {resource}, since {} has {total}",
                    holder(*of_farm)
                )
            }
            Self::ResourceBusy { resource, wanted, free, of_farm, unconfirmed } => {
                let (holder, unconfirmed) = (holder(*of_farm), Unconfirmed(*unconfirmed));
                write!(
                    out,
                    "waits for {wanted} of the resource {resource}, of which {holder} has {free} free{unconfirmed}"
                )
            }
            Self::ResourceKept { resource, job } => {
                write!(out, "is keeping the free {resource} for {}", Other(*job))
            }
            Self::SlotsKept { job, starts_in_secs } => {
                write!(out, "is keeping its free slots for {}", Other(*job))?;
                let start = starts_in_secs.map(Span::from_secs);
                start.map_or(Ok(()), |start| {
                    write!(out, ", which should start in {start}, before this one would end")
                })
            }
            Self::ShortOfMemory { need_bytes, free_bytes, kept_bytes, kept_for } => {
                let (need, free) = (Size(*need_bytes), Size(*free_bytes));
                write!(out, "is short of memory: the job needs {need}, and {free} is free")?;
                match kept_bytes {
                    0 => Ok(()),
                    _ => write!(
                        out,
                        " beside the {} kept for {}",
                        Size(*kept_bytes),
                        Other(*kept_for)
                    ),
                }
            }
            Self::SoonerElsewhere { worker, finish_secs, remaining_secs } => {
                let (finish, remaining) =
                    (Span::from_secs(*finish_secs), Span::from_secs(*remaining_secs));
                write!(
                    out,
                    "leaves it to {worker}, which should finish it sooner, in {finish}, for at most another {remaining}"
                )
            }
            Self::Vetoed { rule, why } => write!(out, "{why} (vetoed by {rule})"),
            Self::NegativeTotal { total, rule, why: Some(why) } => {
                write!(out, "{why} ({rule} takes the total to {total:.0})")
            }
            Self::NegativeTotal { total, rule, why: None } => {
                write!(out, "scores it below zero ({rule} takes the total to {total:.0})")
            }
            Self::AwaitingReport { from } => {
                write!(out, "is waiting a moment for {from} to report which inputs it has")
            }
            Self::Entering => write!(out, "will consider it as soon as it has entered the queue"),
        }
    }
}

/// Another job, by its id unless that is hidden.
struct Other(Option<JobId>);

impl fmt::Display for Other {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(job) => write!(out, "job {job}"),
            None => write!(out, "another project's job"),
        }
    }
}

fn holder(is_farm: bool) -> &'static str {
    if is_farm { "the farm" } else { "it" }
}

/// How much of what is in use belongs to attempts whose fate is unknown.
struct Unconfirmed(u32);

impl fmt::Display for Unconfirmed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0 => Ok(()),
            count => write!(out, " ({count} held by attempts whose fate is unknown)"),
        }
    }
}
