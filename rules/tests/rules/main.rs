//! The rules against their reference answers.

mod expressions;

use tally_rules::{Answer, Snapshot};

fn snapshots() -> impl Iterator<Item = Snapshot> {
    include_str!("../data/snapshots.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn every_reference_snapshot_gives_its_answer() {
    let close = |left: f64, right: f64| (left - right).abs() <= 0.01;
    let answers: Vec<_> = include_str!("../data/expected.jsonl").lines().collect();
    assert_eq!((snapshots().count(), answers.len()), (200, 200));
    for (line, (snapshot, expected)) in (1..).zip(snapshots().zip(answers)) {
        let expected: Answer = serde_json::from_str(expected).unwrap();
        let answer = snapshot.answer().unwrap();
        assert_eq!(
            (&answer.policy, answer.winner),
            (&expected.policy, expected.winner),
            "line {line}"
        );
        assert_eq!(answer.jobs.len(), expected.jobs.len(), "line {line}");
        for (job, expected) in answer.jobs.iter().zip(&expected.jobs) {
            let same = (job.id, job.eligible, &job.vetoes)
                == (expected.id, expected.eligible, &expected.vetoes)
                && close(job.total, expected.total)
                && job.shares.keys().eq(expected.shares.keys())
                && job.shares.iter().all(|(rule, points)| close(*points, expected.shares[rule]));
            assert!(same, "line {line}:\n{job:?}\n{expected:?}");
        }
    }
}

#[test]
fn a_snapshot_that_is_written_out_scores_the_same() {
    for snapshot in snapshots() {
        let again: Snapshot =
            serde_json::from_str(&serde_json::to_string(&snapshot).unwrap()).unwrap();
        assert_eq!(again, snapshot);
    }
}

#[test]
fn a_snapshot_that_makes_no_sense_is_refused() {
    let cases = [
        (
            r#"[{"id": 7, "kind": "build", "build_secs": -1}]"#,
            "job 7: build_secs must not be negative",
        ),
        (r#"[{"id": 7, "kind": "build"}, {"id": 7, "kind": "fetch"}]"#, "two jobs have the id 7"),
    ];
    for (jobs, expected) in cases {
        let snapshot: Snapshot = serde_json::from_str(&format!(r#"{{"jobs": {jobs}}}"#)).unwrap();
        assert_eq!(snapshot.answer().unwrap_err(), expected);
    }
}
