//! What an ordering provider is asked, and how the operator's programs stand.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use tally_model::{AttemptId, JobId, ProjectId, Timestamp};
use utoipa::ToSchema;

/// The version of what filters and providers are sent.
pub const VERSION: u32 = 1;
/// The most jobs in a provider's reply.
pub const MAX_PROPOSED: usize = 64;

/// The line that an ordering provider reads. It answers with an array of job ids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OrderRequest {
    /// The version of this protocol, which is [`VERSION`].
    pub version: u32,
    /// The jobs to choose from, oldest first.
    pub pending: Vec<Pending>,
    /// The attempts that are running.
    pub active: Vec<Active>,
}

/// A job that waits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    pub id: JobId,
    pub project_id: ProjectId,
    /// When its run was submitted, in seconds since 1970.
    pub created_at: f64,
}

/// An attempt that is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Active {
    pub id: AttemptId,
    pub job_id: JobId,
    pub project_id: ProjectId,
}

impl OrderRequest {
    /// The order in a reply to this request, or what is wrong with it.
    pub fn read_reply(&self, line: &[u8]) -> Result<Vec<JobId>, String> {
        let order: Vec<JobId> = serde_json::from_slice(line)
            .map_err(|error| format!("it is not an array of job ids: {error}"))?;
        if order.len() > MAX_PROPOSED {
            return Err(format!("it names {} jobs, and may name {MAX_PROPOSED}", order.len()));
        }
        let pending: HashSet<_> = self.pending.iter().map(|job| job.id).collect();
        for (place, job) in order.iter().enumerate() {
            if !pending.contains(job) {
                return Err(format!("it names job {job}, which is not among the pending ones"));
            } else if order[..place].contains(job) {
                return Err(format!("it names job {job} twice"));
            }
        }
        Ok(order)
    }
}

/// The operator's programs. Each is absent unless it is configured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ProgramsStatus {
    /// Sees each run before it is queued or modified.
    pub submission_filter: Option<ProgramStatus>,
    /// Is asked before a job starts.
    pub activation_filter: Option<ProgramStatus>,
    /// The program that proposes an order of jobs.
    pub provider: Option<ProgramStatus>,
    /// Why no job starts, for as long as the provider fails.
    pub provider_fault: Option<ProviderFault>,
}

/// A program that is configured.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ProgramStatus {
    /// The program and its arguments. Only superusers get them.
    pub command: Option<Vec<String>>,
}

/// A failure of the ordering provider that has yet to be followed by a good reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ProviderFault {
    /// When jobs stopped being started.
    pub since: Timestamp,
    /// How often it has failed since then.
    pub failures: u64,
    /// What went wrong the last time, such as `it took more than 5s`.
    pub problem: String,
    /// Its own words, which may name any project's work. Only superusers get them.
    pub detail: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_names_at_most_64_pending_jobs_once_each() {
        let job = |id| Pending { id: JobId(id), project_id: ProjectId(1), created_at: 0.0 };
        let request =
            OrderRequest { version: VERSION, pending: (1..=70).map(job).collect(), active: vec![] };
        let first = |count| format!("{:?}", Vec::from_iter(1..=count));
        let read = |line: &str| request.read_reply(line.as_bytes());
        assert_eq!(read("[]"), Ok(vec![]));
        assert_eq!(read(" [3, 1]\r\n"), Ok(vec![JobId(3), JobId(1)]));
        assert_eq!(read(&first(64)).unwrap().len(), 64);
        for (line, problem) in [
            (&*first(65), "names 65 jobs"),
            ("[1, 71]", "job 71, which is not"),
            ("[1, 2, 1]", "job 1 twice"),
            ("[\"1\"]", "not an array"),
            ("[1.5]", "not an array"),
            ("[1] [2]", "not an array"),
            ("null", "not an array"),
            ("", "not an array"),
        ] {
            assert!(read(line).unwrap_err().contains(problem), "{line}");
        }
    }
}
