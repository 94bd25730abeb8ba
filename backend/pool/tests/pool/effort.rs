//! The bounds on a pass, and the rest after a slow one.

use std::time::Duration;

use tally_model::explain::Hold;
use tally_model::{JobState, ProjectId};
use tally_pool::EffortLimits;

use crate::farm::{Farm, job, projects, worker};

/// The projects of the jobs that each pass assigns, when three projects have 4 jobs each.
fn passes(effort: EffortLimits) -> Vec<Vec<i64>> {
    let mut farm = Farm::new();
    farm.configure(|settings| settings.effort = effort);
    (1..=3).for_each(|project| _ = farm.submit_to(ProjectId(project), (0..4).map(job)));
    farm.pool.poll(&worker("w", 64).poll(farm.now), farm.now).unwrap();
    let mut passes = Vec::new();
    loop {
        let effects = farm.pool.settle(farm.now);
        farm.pool.check_invariants(farm.now).unwrap();
        let attempts = effects.changes.new_attempts.iter();
        passes.push(Vec::from_iter(attempts.map(|(attempt, _)| attempt.context.project.0)));
        if effects.wake_at != Some(farm.now) {
            passes.retain(|pass| !pass.is_empty());
            return passes;
        }
    }
}

#[test]
fn each_limit_cuts_a_pass_short_and_the_next_follows_at_once() {
    let none = EffortLimits::default();
    assert_eq!(passes(none).len(), 1);
    assert_eq!(
        passes(EffortLimits { max_assignments: 5, ..none }),
        [&[1, 1, 1, 1, 2][..], &[2, 2, 2, 3, 3], &[3, 3]]
    );
    assert_eq!(passes(EffortLimits { max_per_bucket: 2, ..none }), [[1, 1, 2, 2, 3, 3]; 2]);
    let two_skipped = EffortLimits { max_per_bucket: 2, max_skipped_buckets: 2, ..none };
    assert_eq!(passes(two_skipped), [&[1, 1, 2, 2][..], &[1, 1, 2, 2], &[3, 3], &[3, 3]]);
}

#[test]
fn after_a_slow_pass_results_are_taken_but_nothing_starts_until_the_rest_is_over() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.submit([job("a").secs(1.0), job("b"), job("c")]);
    farm.pool.note_effort(Duration::from_millis(500), farm.now);
    farm.advance(1.5);
    assert_eq!(
        (farm.state("a"), farm.hold("b")),
        (JobState::Succeeded, Hold::Resting { remaining_secs: 0.5 })
    );
    let effort = farm.pool.effort(&projects(&[1]), farm.now);
    assert_eq!(
        (effort.slow_passes, effort.buckets[0].jobs, effort.resting_until.is_some()),
        (1, 2, true)
    );
    assert!(farm.pool.effort(&projects(&[2]), farm.now).buckets.is_empty());

    // A step that made no pass starts no rest, however long it took, and neither does a quick one.
    farm.pool.note_effort(Duration::from_secs(9), farm.now);
    farm.advance(10.0);
    farm.pool.note_effort(Duration::from_millis(100), farm.now);
    farm.advance(10.0);
    assert_eq!(["b", "c"].map(|name| farm.started_secs(name)), [2.0, 12.0]);
}
