//! Attempts that come before their slot is free.

use tally_model::units::Span;
use tally_model::{AttemptId, Outcome, Stage};
use tally_protocol::api::ErrorCode;

use crate::mock::{Mock, farm, producing, reading, shell};

/// Fills both slots, and has later assignments wait this long at most.
fn fill(mock: &Mock, secs: f64) -> [AttemptId; 2] {
    let running = [(); 2].map(|()| mock.assign(shell("echo started; sleep 300")));
    running.iter().for_each(|attempt| drop(mock.log_with(*attempt, "started")));
    mock.with(|farm| farm.start_within = Some(Span::from_secs(secs)));
    running
}

fn await_waiting(mock: &Mock, id: AttemptId) {
    mock.call_where(|poll| {
        poll.attempts.iter().any(|it| it.id == id && it.waiting && it.stage == Stage::Build)
    });
}

#[test]
fn they_prefetch_at_once_and_get_slots_in_order() {
    let (mock, _machine, _worker) = farm();
    let [running, _] = fill(&mock, 300.0);
    let input = mock.file("in", "first\n");
    let [first, second] = [(); 2].map(|()| mock.assign(reading("cat in; sleep 300", &[&input])));
    [first, second].into_iter().for_each(|attempt| await_waiting(&mock, attempt));
    assert_eq!((mock.with(|farm| farm.requests("GET /api/v1/blobs")), &*mock.log(first)), (1, ""));

    mock.with(|farm| farm.cancellations.insert(running));
    mock.log_with(first, "first");
    mock.with(|farm| farm.recalls.extend([first, second]));
    assert!(mock.expect(second, Outcome::Deferred).unstarted && mock.log(second).is_empty());
    mock.with(|farm| farm.cancellations.insert(first));
    assert!(mock.expect(first, Outcome::Cancelled).measured.idle_secs > Some(0.0));
}

#[test]
fn one_that_gets_no_slot_in_time_or_never_arrived_is_handed_back() {
    let (mock, _machine, _worker) = farm();
    fill(&mock, 0.2);
    let late = mock.assign(shell("echo started"));
    mock.with(|farm| farm.recalls.insert(AttemptId(99)));
    for attempt in [late, AttemptId(99)] {
        assert!(mock.expect(attempt, Outcome::Deferred).unstarted && mock.log(attempt).is_empty());
    }
}

#[test]
fn uploads_take_no_slot_until_they_are_more_than_the_slots() {
    let (mock, _machine, _worker) = farm();
    mock.with(|farm| {
        farm.refusal = Some(("PUT /api/v1/blobs", ErrorCode::Unavailable));
        farm.start_within = Some(Span::from_secs(300.0));
    });
    let attempts = [(); 5].map(|()| mock.assign(producing("echo $TALLY_JOB > out", &["out"])));
    mock.call_where(|poll| {
        let uploading = poll.attempts.iter().filter(|it| it.stage == Stage::Upload).count();
        uploading == 4 && poll.attempts.iter().any(|it| it.waiting)
    });
    mock.with(|farm| farm.refusal = None);
    attempts.into_iter().for_each(|attempt| drop(mock.expect(attempt, Outcome::Succeeded)));
}
