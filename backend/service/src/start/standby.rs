//! A service that waits for its turn to lead.

use std::time::Duration;

use tally_store::{Database, Leader, LeaderWatch};
use tokio::time::sleep;

use crate::{Config, Result, StartError, data_dir_in_use};

const LOOK_INTERVAL: Duration = Duration::from_millis(250);

/// Watches the leader.
pub struct Standby {
    watch: LeaderWatch,
    own_address: Option<String>,
}

impl Standby {
    /// Nothing, unless the config has failover.
    pub fn new(config: &Config) -> Result<Option<Self>, StartError> {
        config.check_complete().map_err(StartError::Config)?;
        let Some(url) = config.database_url.clone().filter(|_| config.failover.enabled) else {
            return Ok(None);
        };
        if data_dir_in_use(&config.data_dir) {
            return Err(StartError::DataDirInUse(config.data_dir.clone()));
        }
        if config.nix.signing_key_file.is_none() {
            tracing::warn!(
                "without one `nix.signing_key_file` for all services, each signs with its own key"
            );
        }
        let watch = LeaderWatch::new(Database::Postgres(url));
        Ok(Some(Self { watch, own_address: config.failover.address.clone() }))
    }

    /// Waits until nobody leads, and meanwhile tells `follow` whom to pass requests on to.
    pub async fn vacancy(&mut self, mut follow: impl FnMut(Option<Leader>)) {
        let mut last_error = None;
        loop {
            match self.watch.leader().await {
                Ok(None) => return follow(None),
                // A new leader takes a moment to replace the address, which may be this service's.
                Ok(leader) => {
                    last_error = None;
                    follow(leader.filter(|leader| leader.address != self.own_address));
                }
                // The leader may well be reaching the database, so nothing changes.
                Err(error) => {
                    if last_error.replace(error.to_string()) != last_error {
                        tracing::warn!("cannot tell who leads: {error}");
                    }
                }
            }
            sleep(LOOK_INTERVAL).await;
        }
    }
}
