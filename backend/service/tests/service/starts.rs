//! Following a run as its attempts start.

use tally_protocol::api::{ErrorCode, Role, Starts, StartsQuery};

use crate::farm::{Farm, code};
use crate::nix::Recipes;
use crate::worker::Worker;

fn names(starts: &Starts) -> (Vec<&str>, bool) {
    (starts.items.iter().map(|start| start.name.as_str()).collect(), starts.complete)
}

#[tokio::test]
async fn each_start_is_told_once_to_each_run_that_has_its_job() {
    for farm in Farm::on_each_database().await {
        let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
        let (lib, mut worker) = (farm.build(recipes.spec(1)).await, Worker::new(&farm, "w"));
        let starts = async |run, after, wait_secs| {
            farm.service.starts(&farm.admin, run, StartsQuery { after, wait_secs }).await.unwrap()
        };
        let before = starts(lib, None, None).await;
        assert_eq!(names(&before), (vec![], false));
        let (first, ()) = tokio::join!(starts(lib, Some(before.next), Some(60.0)), async {
            worker.take().await;
        });
        assert_eq!(names(&first), (vec!["lib"], false));
        assert_eq!(first.items[0].derivation.as_ref(), Some(&recipes.roots[1]));

        let app = farm.build(recipes.spec(0)).await;
        assert_eq!(starts(app, None, None).await, first);
        worker.realise().await;
        worker.take().await;
        worker.realise().await;
        assert_eq!(names(&starts(lib, Some(first.next), Some(60.0)).await), (vec![], true));
        assert_eq!(names(&starts(app, Some(first.next), None).await), (vec!["app"], true));
        assert_eq!(names(&starts(app, Some(before.next), None).await), (vec!["lib", "app"], true));

        let stranger = farm.caller(Role::Member, &["other"]).await;
        let refused = farm.service.starts(&stranger, app, StartsQuery::default()).await;
        assert_eq!(code(refused), Some(ErrorCode::NotFound));
    }
}
