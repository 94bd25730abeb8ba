//! The small vocabularies of states, kinds and outcomes.

/// Declares an enum whose variants have one spelling in JSON, the database and on screen.
#[macro_export]
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $(#[$doc])*
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The word for this value.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text {
                    $($word => Ok(Self::$variant),)*
                    _ => Err(format!("{text:?} is not one of {}", [$($word),*].join(", "))),
                }
            }
        }
    };
}

words! {
    /// What a job does.
    JobKind {
        /// Runs a command or builds a derivation.
        Build = "build",
        /// Copies outputs from an upstream cache.
        Substitution = "substitution",
        /// Gets a flake's source.
        Fetch = "fetch",
        /// Evaluates a flake.
        Evaluation = "evaluation",
    }
}

words! {
    /// Where a job stands.
    JobState {
        /// A dependency has not finished.
        Blocked = "blocked",
        /// Ready, and waiting for a worker.
        Queued = "queued",
        /// Assigned to a worker.
        Running = "running",
        /// An attempt succeeded.
        Succeeded = "succeeded",
        /// The last attempt that it was allowed failed.
        Failed = "failed",
        /// A dependency did not succeed.
        Skipped = "skipped",
        /// Someone cancelled it or its run.
        Cancelled = "cancelled",
    }
}

impl JobState {
    /// Whether nothing more will happen to the job unless someone retries it.
    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Blocked | Self::Queued | Self::Running)
    }
}

words! {
    /// Where a run stands.
    RunState {
        /// Some job has not finished.
        Running = "running",
        /// Every job succeeded.
        Succeeded = "succeeded",
        /// Every job has finished, and at least one failed.
        Failed = "failed",
        /// The run was cancelled, or some job was and none failed.
        Cancelled = "cancelled",
    }
}

words! {
    /// What an attempt is doing.
    Stage {
        /// Getting the inputs that the worker lacks, and laying all of them out.
        Prefetch = "prefetch",
        /// Doing the work itself.
        Build = "build",
        /// Collecting the outputs and sending them to the cache.
        Upload = "upload",
    }
}

words! {
    /// How an attempt ended.
    Outcome {
        /// The work is done and its outputs are in the cache.
        Succeeded = "succeeded",
        /// The job's own failure: it could not start, exited with an error or left out an output.
        Failed = "failed",
        /// It ran past its `timeout`.
        TimedOut = "timed_out",
        /// It was killed for memory.
        OutOfMemory = "out_of_memory",
        /// Its worker restarted or fell silent, or a transfer broke.
        Lost = "lost",
        /// A transfer stopped making progress.
        Stalled = "stalled",
        /// The worker failed for a reason of its own, such as a full disk.
        WorkerFault = "worker_fault",
        /// It was stopped on request.
        Cancelled = "cancelled",
        /// It gave up its slot until something is supplied: an evaluation's imports, or an input.
        /// Or it was assigned ahead of a slot, and taken back before it had one.
        Deferred = "deferred",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_and_display_agree() {
        for outcome in Outcome::ALL {
            assert_eq!(serde_json::to_value(outcome).unwrap(), outcome.as_str());
            assert_eq!(outcome.as_str().parse(), Ok(*outcome));
        }
    }

    #[test]
    fn an_unknown_word_lists_the_known_ones() {
        let error = "done".parse::<Stage>().unwrap_err();
        assert_eq!(error, "\"done\" is not one of prefetch, build, upload");
    }
}
