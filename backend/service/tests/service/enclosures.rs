//! What a result encloses is checked as an upload would be.

use tally_model::nix::Produced;
use tally_model::{JobId, JobState, Outcome};
use tally_protocol::enclosed::{EnclosedOutputs, EnclosedPaths, Encoded};
use tally_protocol::poll::{AttemptResult, Intent};

use crate::farm::Farm;
use crate::nix::{Recipes, bundle_of, path, plain};
use crate::worker::Worker;

#[tokio::test]
async fn only_the_attempt_s_own_outputs_are_admitted_and_only_a_worker_that_asks_gets_any() {
    let farm = Farm::on_sqlite().await;
    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    farm.build(recipes.spec(1)).await;
    let mut worker = Worker::new(&farm, "w");
    let (own, foreign) = (plain(&recipes.output(1), "made"), plain(&path(7), "planted"));
    for (object, state) in [(&foreign, JobState::Queued), (&own, JobState::Succeeded)] {
        worker.take().await;
        let enclosed = worker.assignment().enclosed.as_ref();
        assert_eq!(
            enclosed.is_some_and(|it| it.derivation.is_some()),
            worker.state.takes_enclosures
        );
        let bundle = Encoded(bundle_of(&[object]).await);
        let paths = Some(EnclosedPaths { bundle, inputs: None, cache_epoch: None });
        let produced = Produced { outputs: [(recipes.output(1), 1)].into(), ..Produced::default() };
        worker.state.intent = Intent::Draining;
        worker
            .report(AttemptResult {
                produced: Some(produced.into()),
                enclosed: Some(EnclosedOutputs { paths, ..EnclosedOutputs::default() }.into()),
                ..Worker::success()
            })
            .await;
        assert_eq!(farm.job(1).await.state, state);
        worker.state.intent = Intent::Working;
        worker.state.takes_enclosures = true;
    }
    assert!(farm.has(&own).await && !farm.has(&foreign).await);
    let history = farm.service.job(&farm.admin, JobId(1)).await.unwrap().history;
    let refused = history[0].end.as_ref().unwrap();
    assert!(
        refused.outcome == Outcome::Lost && refused.message.contains("is refused"),
        "{refused:?}"
    );
}
