//! `tally provider rotate`: projects take turns, and each brings its oldest job.

use std::collections::{HashMap, HashSet};
use std::io;

use tally_model::failure::{Failure, Result};
use tally_model::{JobId, ProjectId};
use tally_protocol::programs::{MAX_PROPOSED, OrderRequest, Pending, VERSION};

use crate::output;

/// Answers each line of standard input, until that ends.
pub(super) fn serve() -> Result {
    let mut rotation = Rotation::default();
    for (number, line) in (1..).zip(io::stdin().lines()) {
        let request = line.map_err(|error| error.to_string()).and_then(|line| read(&line));
        let request =
            request.map_err(|why| Failure::bad_input(why).at(format!("line {number}")))?;
        output::line(serde_json::to_string(&rotation.order(request)).map_err(Failure::failed)?)?;
    }
    Ok(())
}

fn read(line: &str) -> std::result::Result<OrderRequest, String> {
    let request: OrderRequest = serde_json::from_str(line).map_err(|error| error.to_string())?;
    match request.version {
        VERSION => Ok(request),
        other => Err(format!("the request has version {other}, and only {VERSION} is known")),
    }
}

/// Whose turn it is. A request does not say, since a short job may start and end between two.
#[derive(Default)]
struct Rotation {
    turns: u64,
    last_turn: HashMap<ProjectId, u64>,
    proposed: Vec<Pending>,
}

impl Rotation {
    fn order(&mut self, request: OrderRequest) -> Vec<JobId> {
        self.count_turns(&request);
        let mut pending = request.pending;
        pending.sort_by(|a, b| a.created_at.total_cmp(&b.created_at).then(a.id.cmp(&b.id)));
        // A project's first job is in the first round, its second in the second, and so on.
        let mut seen = HashMap::new();
        let mut places = Vec::new();
        for (age, job) in pending.into_iter().enumerate() {
            let (round, oldest) = seen.entry(job.project_id).or_insert((0, age));
            places.push(((*round, self.last_turn.get(&job.project_id).copied(), *oldest), job));
            *round += 1;
        }
        places.sort_by_key(|(place, _)| *place);
        self.proposed = places.into_iter().take(MAX_PROPOSED).map(|(_, job)| job).collect();
        self.proposed.iter().map(|job| job.id).collect()
    }

    /// A project has had a turn if a job that was proposed for it waits no longer.
    fn count_turns(&mut self, request: &OrderRequest) {
        let waiting: HashSet<_> = request.pending.iter().map(|job| job.id).collect();
        // After a restart, running attempts are all that tells of earlier turns.
        let running = request.active.iter().map(|attempt| attempt.project_id);
        let unknown = Vec::from_iter(running.filter(|it| !self.last_turn.contains_key(it)));
        let gone = self.proposed.iter().filter(|job| !waiting.contains(&job.id));
        for project in unknown.into_iter().chain(gone.map(|job| job.project_id)) {
            self.turns += 1;
            self.last_turn.insert(project, self.turns);
        }
    }
}

#[cfg(test)]
mod tests {
    use tally_model::AttemptId;
    use tally_protocol::programs::Active;

    use super::*;

    /// A job's hundreds are its project, and a lower id is older.
    fn request(ids: &[i64]) -> OrderRequest {
        let job = |&id: &i64| Pending {
            id: JobId(id),
            project_id: ProjectId(id / 100),
            created_at: id as f64,
        };
        OrderRequest { version: VERSION, pending: ids.iter().map(job).collect(), active: vec![] }
    }

    #[test]
    fn projects_alternate_and_each_brings_its_oldest_job() {
        let order = Rotation::default().order(request(&[202, 103, 101, 301, 102, 201]));
        assert_eq!(order, [101, 201, 301, 102, 202, 103].map(JobId));
        assert_eq!(Rotation::default().order(request(&Vec::from_iter(100..300))).len(), 64);
    }

    #[test]
    fn the_turn_moves_on_when_a_job_has_started_and_only_then() {
        let (mut rotation, mut waiting) = (Rotation::default(), vec![101, 102, 103, 201, 202, 301]);
        for expected in [101, 201, 301, 102, 202, 103] {
            assert_eq!(rotation.order(request(&waiting))[0], JobId(expected));
            assert_eq!(rotation.order(request(&waiting))[0], JobId(expected));
            waiting.retain(|id| *id != expected);
        }
    }

    #[test]
    fn after_a_restart_a_project_that_is_running_goes_last() {
        let running = Active { id: AttemptId(1), job_id: JobId(100), project_id: ProjectId(1) };
        let request = OrderRequest { active: vec![running], ..request(&[101, 201]) };
        assert_eq!(Rotation::default().order(request), [JobId(201), JobId(101)]);
    }
}
