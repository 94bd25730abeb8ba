//! The board in headless Chromium, in front of the real service.

mod acting;
mod chromium;
mod layout;
mod live;
mod tab;

use serde_json::{Value, json};
use tally_api::testing::{Farm, add_task};
use tally_model::Outcome;
use tally_protocol::poll::AttemptResult;

async fn farm() -> Farm {
    Farm::start_with(add_task, tally_web::router).await
}

/// A run of independent jobs with these names.
fn run_of(names: impl IntoIterator<Item = impl ToString>) -> Value {
    let jobs = names.into_iter().map(|name| json!({ "name": name.to_string(), "command": "true" }));
    json!({ "jobs": jobs.collect::<Vec<_>>() })
}

fn success() -> AttemptResult {
    AttemptResult::new(Outcome::Succeeded, "")
}
