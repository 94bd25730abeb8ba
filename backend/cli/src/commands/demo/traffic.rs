//! Work that keeps the demo's board alive, with some reasons to wait among it.

use std::time::Duration;

use tally_client::Client;
use tally_model::failure::Result;
use tally_model::spec::RunSpec;

const RUNS: u32 = 150;
/// The first runs come faster than the farm can take them, so that a queue forms.
const FIRST_INTERVAL: Duration = Duration::from_secs(10);
const INTERVAL: Duration = Duration::from_secs(30);

pub(super) async fn run(client: &Client, stuck: &RunSpec, nightly: &RunSpec) -> Result {
    client.submit_run(stuck).await?;
    for run in 0..RUNS {
        client.submit_run(nightly).await?;
        tokio::time::sleep(if run < 2 { FIRST_INTERVAL } else { INTERVAL }).await;
    }
    Ok(())
}
