//! The daemon client and copying, against every real Nix.

mod builds;
mod connections;
mod copying;
mod farm;
mod stores;

use std::time::{Duration, Instant};

use tally_model::nix::StorePath;
use tally_nix::daemon::Connection;
use tally_nix::testing::Store;

async fn connect(store: &Store) -> Connection {
    Connection::open(&store.tools()).await.unwrap()
}

/// The output of an expression, built by Nix itself.
async fn built(store: &Store, expression: &str) -> StorePath {
    store.realise(&store.instantiate(expression).await).await.remove(0)
}

fn unknown_path() -> StorePath {
    StorePath::from_base_name(&format!("{}-unknown", "1".repeat(32))).unwrap()
}

async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds().await {
        assert!(Instant::now() < deadline, "waited in vain");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
