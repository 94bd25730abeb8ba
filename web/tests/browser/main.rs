//! The board in headless Chromium, in front of the real service.

mod chromium;
mod sign_on;
mod tab;

use serde_json::{Value, json};
use tally_api::testing::{Farm, add_task};
use tally_model::Outcome;
use tally_protocol::poll::AttemptResult;

#[path = "."]
mod on_sqlite {
    mod acting;
    mod layout;
    mod live;
    mod tasks;

    pub(crate) async fn farm() -> super::Farm {
        super::Farm::start_with(super::add_task, tally_web::router).await
    }
}

#[path = "."]
#[allow(clippy::duplicate_mod, reason = "each test runs on both databases")]
mod on_postgres {
    mod acting;
    mod layout;
    mod live;
    mod tasks;

    pub(crate) async fn farm() -> super::Farm {
        let url = tally_store::testing::postgres_url().await.parse().unwrap();
        let configure = |config: &mut tally_service::Config| {
            super::add_task(config);
            config.database_url = Some(url);
        };
        super::Farm::start_with(configure, tally_web::router).await
    }
}

/// A run of independent jobs with these names.
fn run_of(names: impl IntoIterator<Item = impl ToString>) -> Value {
    let jobs = names.into_iter().map(|name| json!({ "name": name.to_string(), "command": "true" }));
    json!({ "jobs": jobs.collect::<Vec<_>>() })
}

fn success() -> AttemptResult {
    AttemptResult::new(Outcome::Succeeded, "")
}
