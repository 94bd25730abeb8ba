//! Work that keeps the demo's board alive, with some reasons to wait among it.

use std::time::Duration;

use serde_json::json;
use tally_client::Client;
use tally_model::spec::RunSpec;
use tally_protocol::api::Submitted;

use crate::failure::Result;

const RUNS: u32 = 150;
/// The first runs come faster than the farm can take them, so that a queue forms.
const FIRST_INTERVAL: Duration = Duration::from_secs(10);
const INTERVAL: Duration = Duration::from_secs(30);

pub(super) async fn run(client: &Client, nightly: &RunSpec) -> Result {
    let stuck = json!({ "project": "ports", "jobs": [
        { "name": "boot-test", "command": "true", "features": ["kvm"] },
        { "name": "build-riscv", "command": "true", "system": "riscv64-linux" },
        { "name": "publish", "command": "true", "needs": ["boot-test", "build-riscv"] },
    ]});
    client.post::<Submitted>("/runs", &stuck).await?;
    for run in 0..RUNS {
        client.post::<Submitted>("/runs", nightly).await?;
        tokio::time::sleep(if run < 2 { FIRST_INTERVAL } else { INTERVAL }).await;
    }
    Ok(())
}
