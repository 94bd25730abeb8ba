//! Making sure that a system's daemon builds for what the worker offers.
//!
//! The protocol cannot ask for the daemon's settings, and they need not be those that the worker's
//! user sees. So each system and feature is tried. A daemon of the worker's own is simply told.

use std::path::Path;
use std::slice;
use std::time::Duration;

use tally_model::worker::WorkerInfo;
use tally_nix::daemon::{BuildStatus, Connection, DaemonError, Options};
use tokio::time::timeout;

use super::Installation;
use super::build::quiet_settings;
use crate::{Config, WorkerError};

/// A daemon whose build users are all busy answers only when one is free.
const TIMEOUT: Duration = Duration::from_secs(20);

/// The systems and features that the worker offers and the daemon rejects.
#[derive(Default)]
struct Lacking {
    systems: Vec<String>,
    features: Vec<String>,
}

impl Installation {
    /// Takes out of the offer what the daemon lacks. That is an error if a flag asked for it.
    pub(crate) async fn confirm(
        &self,
        config: &Config,
        offer: &mut WorkerInfo,
    ) -> Result<(), WorkerError> {
        let Some(socket) = &self.socket else { return Ok(()) };
        let mut lacking = Lacking::default();
        match timeout(TIMEOUT, lacking.find(socket, offer)).await {
            Ok(found) => found.map_err(|error| {
                WorkerError::Nix(format!("cannot ask Nix's daemon what it builds for: {error}"))
            })?,
            Err(_) => tracing::warn!("Nix's daemon is too busy to say what it builds for"),
        }
        offer.systems.retain(|system| !lacking.systems.contains(system));
        offer.features.retain(|feature| !lacking.features.contains(feature));

        for system in &lacking.systems {
            let is_needed = config.systems.contains(system) || offer.systems.is_empty();
            report("system", system, "extra-platforms", is_needed)?;
        }
        for feature in &lacking.features {
            let mut asked_for = config.features.iter().chain(&config.mandatory_features);
            report("feature", feature, "system-features", asked_for.any(|it| it == feature))?;
        }
        Ok(())
    }
}

impl Lacking {
    async fn find(&mut self, socket: &Path, offer: &WorkerInfo) -> Result<(), DaemonError> {
        let mut daemon = Connection::connect(socket).await?;
        daemon.set_options(&Options { overrides: quiet_settings(), ..Options::default() }).await?;
        for system in &offer.systems {
            if rejects(&mut daemon, system, &[]).await? {
                self.systems.push(system.clone());
            }
        }
        let Some(system) = offer.systems.iter().find(|it| !self.systems.contains(it)) else {
            return Ok(());
        };
        for feature in &offer.features {
            if rejects(&mut daemon, system, slice::from_ref(feature)).await? {
                self.features.push(feature.clone());
            }
        }
        Ok(())
    }
}

/// Whether the daemon refuses such a build. Other errors, such as a full disk, may pass, and must
/// not keep the worker from starting.
async fn rejects(
    daemon: &mut Connection,
    system: &str,
    features: &[String],
) -> Result<bool, DaemonError> {
    match daemon.probe_build(system, features).await {
        Ok(built) => Ok(built.status == BuildStatus::Mismatch),
        Err(DaemonError::Refused(_)) => Ok(false),
        Err(error) => Err(error),
    }
}

fn report(kind: &str, name: &str, setting: &str, is_needed: bool) -> Result<(), WorkerError> {
    if is_needed {
        return Err(WorkerError::Nix(format!(
            "Nix's daemon lacks the {kind} {name}; add it to `{setting}` in nix.conf and restart \
             the daemon, or start this worker without it"
        )));
    }
    tracing::warn!("Nix's daemon lacks the {kind} {name}, so this worker does not offer it");
    Ok(())
}
