//! Teaches a new pool a workload's history.

use tally_estimator::history_key;
use tally_model::record::{AttemptContext, AttemptEnd, AttemptRecord};
use tally_model::worker::Measured;
use tally_model::{AttemptId, JobId, JobKind, Outcome, ProjectId, Timestamp, WorkerId};
use tally_pool::Pool;

use crate::{CPU_SCORE_AT_SPEED_1, Scenario};

/// Every build counts as having just ended, alone on a worker that has left the farm since.
pub(super) fn teach(pool: &mut Pool, scenario: &Scenario, now: Timestamp) {
    for build in &scenario.history {
        let output_bytes = build.output_bytes.filter(|_| scenario.fleet.has_transfers());
        let context = AttemptContext {
            start_within: None,
            resources: Default::default(),
            project: ProjectId(0),
            kind: JobKind::Build,
            history: history_key(&format!("nix/{}", build.package), build.system.as_deref()),
            cores: 1,
            predicted_bytes: 0,
            predicted_secs: 0.0,
            // Its wait is not known, and the estimator ignores a figure that is not a number.
            waited_secs: f64::NAN,
            missing_bytes: None,
            missing_paths: None,
            cpu_score: Some(CPU_SCORE_AT_SPEED_1),
            indices: Default::default(),
            is_guess: false,
            limits: Default::default(),
        };
        let end = AttemptEnd {
            unstarted: false,
            at: now,
            outcome: Outcome::Succeeded,
            message: String::new(),
            exit_code: None,
            measured: Measured {
                build_secs: Some(build.secs),
                peak_bytes: build.peak_bytes,
                ..Measured::default()
            },
            output_bytes: output_bytes.unwrap_or(0),
            outputs: 1,
            neighbours: 0.0,
        };
        pool.learn(&AttemptRecord {
            id: AttemptId(0),
            job: JobId(0),
            worker: WorkerId(0),
            number: 1,
            started_at: now,
            context,
            peak_bytes: build.peak_bytes.unwrap_or(0),
            end: Some(end),
        });
    }
}
