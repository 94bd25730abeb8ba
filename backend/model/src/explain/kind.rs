//! Holds without their figures, to count and filter by.

use super::Hold;
use crate::words;

/// Declares the kinds with their labels, and the kind of each hold.
macro_rules! kinds {
    ($($kind:ident = $word:literal, $label:literal;)*) => {
        words! {
            /// A kind of hold. They are in order, from the nearest to a start to the farthest, and
            /// a job counts under the first kind that it meets on any worker.
            HoldKind {
                $(#[doc = $label] $kind = $word,)*
                /// No worker has ever called
                NoWorker = "no_worker",
            }
        }

        impl HoldKind {
            /// What it means where it is the nearest that some jobs come to a start.
            pub fn label(self) -> &'static str {
                match self {
                    $(Self::$kind => $label,)*
                    Self::NoWorker => "No worker has ever called",
                }
            }
        }

        impl Hold {
            /// Its kind.
            pub fn kind(&self) -> HoldKind {
                match self {
                    $(Self::$kind { .. } => HoldKind::$kind,)*
                }
            }
        }
    };
}

kinds! {
    Entering = "entering", "Entering the queue";
    Resting = "resting", "Waiting for the scheduler's next pass";
    Restored = "restored", "Waiting for the workers after a restore";
    AwaitingProvider = "awaiting_provider", "Waiting for the ordering provider";
    AwaitingActivation = "awaiting_activation", "Waiting for the activation filter";
    AwaitingProgram = "awaiting_program", "Waiting for a report of programs";
    AwaitingReport = "awaiting_report", "Waiting for a report of inputs";
    SoonerElsewhere = "sooner_elsewhere", "Waiting for a better worker";
    Vetoed = "vetoed", "Vetoed by a rule";
    NegativeTotal = "negative_total", "Held back by a rule's penalty";
    ShortOfMemory = "short_of_memory", "Too little memory is free";
    ProviderFault = "provider_fault", "The ordering provider is failing";
    AwaitingUpstream = "awaiting_upstream", "An upstream cache is failing";
    SubmitterBarred = "submitter_barred", "The submitter has lost access";
    NotActivated = "not_activated", "Refused by the activation filter";
    ProjectLimit = "project_limit", "The project is at its limit";
    FarmLimit = "farm_limit", "The farm is at its limit";
    ResourceBusy = "resource_busy", "A counted resource is in use";
    ResourceKept = "resource_kept", "A counted resource is kept for another job";
    SlotsKept = "slots_kept", "Free slots are kept for another job";
    SlotsBusy = "slots_busy", "Too few slots are free";
    FailedHere = "failed_here", "Left to a worker where it has not failed";
    OtherCopy = "other_copy", "Workers have another copy of a store path";
    ShortJobsOnly = "short_jobs_only", "Borrowed workers take only short jobs for now";
    OwnerBusy = "owner_busy", "Borrowed workers are in use";
    Reserved = "reserved", "Reserved for another project";
    LowDisk = "low_disk", "Workers are low on disk space";
    Benched = "benched", "Workers are benched";
    Paused = "paused", "Workers are paused";
    Unapproved = "unapproved", "Workers await approval";
    Draining = "draining", "Workers are draining";
    Offline = "offline", "Workers are offline";
    NeverEnoughMemory = "never_enough_memory", "No worker ever has the memory free";
    TooLittleMemory = "too_little_memory", "No worker has enough memory";
    TooFewSlots = "too_few_slots", "No worker has enough slots";
    ResourceMissing = "resource_missing", "There is too little of a counted resource";
    MandatoryFeature = "mandatory_feature", "Workers take only jobs with certain features";
    SuperusersOnly = "superusers_only", "Workers take only superusers' jobs";
    OtherProjects = "other_projects", "Workers are limited to other projects";
    MissingProgram = "missing_program", "No worker has the required program";
    Avoided = "avoided", "The job avoids the workers that could run it";
    NotListed = "not_listed", "None of the workers that it lists can run it";
    MissingFeature = "missing_feature", "No worker has the required feature";
    MissingSystem = "missing_system", "No worker has the required system";
    MissingAbility = "missing_ability", "No worker does this kind of work";
}

impl HoldKind {
    /// Whether waiting cannot lift a hold of this kind.
    pub fn is_permanent(self) -> bool {
        self >= Self::NeverEnoughMemory
    }
}

impl Hold {
    /// Whether waiting cannot lift this hold.
    pub fn is_permanent(&self) -> bool {
        self.kind().is_permanent()
    }
}
