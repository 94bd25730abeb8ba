//! How large a run may be. Each limit applies before the memory that it guards is taken.

use std::fmt;

use serde::{Deserializer, de};

use super::JobSpec;

/// The most jobs in a run.
pub const MAX_JOBS: usize = 1_000_000;
pub(super) const MAX_EDGES: usize = 10_000_000;
/// A directory counts as its files, once for each job that names it.
pub(super) const MAX_INPUTS: usize = 10_000_000;
/// A value of a few bytes takes some tens of them once it is read.
const MAX_VALUES: usize = 20_000_000;

/// Refuses JSON with too many values. It counts commas, those in text too.
pub(super) fn check_values(json: &[u8]) -> Result<(), String> {
    if json.len() > MAX_VALUES && json.iter().filter(|byte| **byte == b',').count() > MAX_VALUES {
        return Err(format!("it may hold at most {MAX_VALUES} values; split it up"));
    }
    Ok(())
}

pub(super) fn too_many(most: usize, things: &str) -> String {
    format!("a run may have at most {most} {things}; split it up")
}

pub(super) fn jobs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<JobSpec>, D::Error> {
    struct Jobs;

    impl<'de> de::Visitor<'de> for Jobs {
        type Value = Vec<JobSpec>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a sequence")
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let mut jobs = Vec::new();
            while let Some(job) = list.next_element()? {
                if jobs.len() == MAX_JOBS {
                    return Err(de::Error::custom(too_many(MAX_JOBS, "jobs")));
                }
                jobs.push(job);
            }
            Ok(jobs)
        }
    }
    deserializer.deserialize_seq(Jobs)
}
