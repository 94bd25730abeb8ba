//! A run is accepted whole or not at all.

use futures_util::FutureExt;
use serde_json::json;
use tally_model::{File, JobId, JobState, RunId};
use tally_protocol::api::{Digests, ErrorCode, RunWait};

use crate::farm::{Farm, body, chain, code, eventually, file};

/// Three slices.
const LARGE: usize = 5000;

#[tokio::test]
async fn a_refused_run_stores_nothing_not_even_its_project() {
    let farm = Farm::on_sqlite().await;
    let (present, absent) = (file("in", "here"), file("in", "not here"));
    farm.upload(&present, "here").await;
    let asked = Digests { digests: vec![present.digest, absent.digest] };
    assert_eq!(
        farm.service.missing_blobs(&farm.admin, asked).await.unwrap().digests,
        [absent.digest]
    );

    let spec = |field: &str, value, file: &File| {
        let job = json!({"name": "a", "command": "true", field: [value]});
        body(json!({"project": "new", "jobs": [job], "files": [file]}))
    };
    for (spec, expected) in [
        (spec("needs", "a", &present), "job \"a\", field \"needs\": these jobs form a cycle"),
        (spec("neds", "a", &present), "did you mean `needs`?"),
        (spec("inputs", "in", &absent), "\"in\" is not in the cache; upload it first"),
        (
            spec("inputs", "in", &File { bytes: 1, ..present.clone() }),
            "4 bytes in the cache, not 1",
        ),
    ] {
        let error = farm.service.submit(&farm.admin, spec).await.unwrap_err();
        assert!(error.code == ErrorCode::Invalid && error.message.contains(expected), "{error}");
    }
    assert_eq!(farm.sql("SELECT id FROM projects UNION ALL SELECT id FROM runs").await, 0);
    farm.service.submit(&farm.admin, spec("inputs", "in", &present)).await.unwrap();
}

#[tokio::test]
async fn large_runs_enter_side_by_side_with_ids_in_the_order_of_their_files() {
    for farm in Farm::on_each_database().await {
        let (one, other) = tokio::join!(farm.submit(chain(LARGE)), farm.submit(chain(LARGE)));
        for (run, first) in [(one.min(other), 1), (one.max(other), LARGE as i64 + 1)] {
            let counts = farm.run(run).await.counts;
            assert_eq!((counts.queued, counts.blocked), (1, LARGE as u64 - 1));
            let head = farm.service.job(&farm.admin, JobId(first)).await.unwrap();
            assert_eq!((head.job.run, &*head.job.name), (run, "j0"));
            assert_eq!(head.needs, [JobId(first + 1)]);
            assert_eq!(farm.job(first + LARGE as i64 - 1).await.state, JobState::Queued);
        }
    }
}

#[tokio::test]
async fn a_client_that_hangs_up_midway_leaves_a_whole_run() {
    let farm = Farm::on_sqlite().await;
    let mut submit = Box::pin(farm.service.submit(&farm.admin, body(chain(4 * LARGE))));
    while farm.sql("SELECT id FROM runs").await == 0 {
        (&mut submit).now_or_never().map(Result::unwrap);
    }
    drop(submit);
    let run = || farm.service.run(&farm.admin, RunId(1), RunWait::default());
    eventually(async || run().await.is_ok()).await;
    assert_eq!(run().await.unwrap().counts.total(), 4 * LARGE as u64);
}

#[tokio::test]
async fn a_run_whose_last_slice_fails_leaves_no_trace() {
    for farm in Farm::on_each_database().await {
        farm.sql("CREATE UNIQUE INDEX trap ON jobs (run) WHERE id < 3").await;
        let refused = farm.service.submit(&farm.admin, body(chain(LARGE))).await;
        assert_eq!(code(refused), Some(ErrorCode::Unavailable));

        eventually(async || farm.service.health().is_ok()).await;
        assert_eq!(farm.sql("SELECT id FROM jobs UNION ALL SELECT id FROM runs").await, 0);
        assert_eq!(
            farm.service.queue(&farm.admin, Default::default()).await.unwrap().counts.total(),
            0
        );
        assert_eq!(farm.submit(chain(2)).await, RunId(2));
    }
}
