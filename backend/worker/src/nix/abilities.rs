//! What the worker can offer with its Nix.
//!
//! The protocol cannot ask for a daemon's settings, and they need not be those that the worker's
//! user sees. So each system and feature is tried. A daemon of the worker's own is simply told.

use std::slice;
use std::time::Duration;

use tally_model::finding::Findings;
use tally_model::worker::WorkerInfo;
use tally_nix::daemon::{BuildStatus, Connection, DaemonError, Options};
use tokio::time::timeout;

use super::setup::Access;
use super::{Installation, quiet_settings, watch};
use crate::config::{check, distinct};
use crate::{Config, WorkerError};

/// A daemon whose build users are all busy answers only when one is free.
const TIMEOUT: Duration = Duration::from_secs(20);
/// What a relay tries where it is not told what its machine has.
const USUAL_SYSTEMS: &str = "x86_64-linux aarch64-linux aarch64-darwin x86_64-darwin i686-linux \
    armv7l-linux riscv64-linux powerpc64le-linux x86_64-freebsd";
const USUAL_FEATURES: &str = "apple-virt benchmark big-parallel kvm nixos-test";

/// Some of the systems and features that a worker might offer.
#[derive(Default)]
struct Names {
    systems: Vec<String>,
    features: Vec<String>,
}

impl Installation {
    /// Adds to the offer what the worker can do with this Nix.
    pub(crate) async fn add_to(
        &mut self,
        offer: &mut WorkerInfo,
        config: &Config,
        findings: &mut Findings,
    ) -> Result<(), WorkerError> {
        let own = &self.settings;
        let (systems, features) = match config.machine() {
            Some(machine) => (
                Some(machine.systems.clone()).filter(|it| !it.is_empty()),
                machine.features.clone(),
            ),
            None => {
                let systems = distinct([&own.system].into_iter().chain(&own.extra_platforms));
                (Some(systems), Some(own.system_features.clone()))
            }
        };
        let words = |text: &str| Vec::from_iter(text.split(' ').map(String::from));
        let guessed = Names {
            systems: words(USUAL_SYSTEMS).into_iter().filter(|_| systems.is_none()).collect(),
            features: words(USUAL_FEATURES).into_iter().filter(|_| features.is_none()).collect(),
        };
        if config.systems.is_empty() {
            offer.systems = distinct(systems.iter().flatten().chain(&guessed.systems));
        }
        let features = features.iter().flatten().chain(&guessed.features);
        offer.features = distinct(offer.features.iter().chain(features));
        offer.nix = Some(self.version.clone());
        offer.can_fetch = config.can_fetch && !offer.is_relay;
        if let Some(link) = self.link()
            && config.slots.or(config.machine().and_then(|it| it.slots)).is_none()
        {
            offer.slots = link.vitals.read().cores.unwrap_or(1);
        }
        check(offer.clone())?;
        self.confirm(offer, config, &guessed, findings).await?;
        let features = if offer.features.is_empty() {
            "no features".into()
        } else {
            offer.features.join(", ")
        };
        findings
            .ok("builds", format!("it builds for {}, with {features}", offer.systems.join(", ")));
        if offer.is_relay {
            self.settings.system.clone_from(&offer.systems[0]);
        }
        if !config.trusts_submitters {
            self.require_sandbox(offer, findings).await;
        }
        self.fit_to_build_users(offer, config, findings);
        if let Access::Socket(socket) = &self.access {
            watch::examine(socket, self.settings.use_cgroups, findings).await;
        }
        Ok(())
    }

    /// Takes out of the offer what the daemon lacks. That is an error if a flag asked for it, and
    /// nothing to speak of if it was only a guess.
    async fn confirm(
        &self,
        offer: &mut WorkerInfo,
        config: &Config,
        guessed: &Names,
        findings: &mut Findings,
    ) -> Result<(), WorkerError> {
        if matches!(self.access, Access::Own) {
            return Ok(());
        }
        let mut lacking = Names::default();
        match timeout(TIMEOUT, lacking.find(self, offer)).await {
            Ok(found) => found.map_err(|error| {
                WorkerError::Nix(format!("cannot ask Nix's daemon what it builds for: {error}"))
            })?,
            Err(_) if guessed.systems.is_empty() && guessed.features.is_empty() => {
                findings.warning("builds", "Nix's daemon is too busy to say what it builds for");
            }
            Err(_) => {
                return Err(WorkerError::Nix(
                    "Nix's daemon is too busy to say what it builds for".into(),
                ));
            }
        }
        offer.systems.retain(|system| !lacking.systems.contains(system));
        offer.features.retain(|feature| !lacking.features.contains(feature));
        if offer.systems.is_empty() && config.systems.is_empty() && !guessed.systems.is_empty() {
            let problem =
                "Nix's daemon builds for none of the usual systems; name its own with --system";
            return Err(WorkerError::Nix(problem.into()));
        }
        for system in &lacking.systems {
            let is_needed = config.systems.contains(system) || offer.systems.is_empty();
            if is_needed || !guessed.systems.contains(system) {
                report("system", system, "extra-platforms", is_needed, findings)?;
            }
        }
        for feature in &lacking.features {
            let is_needed =
                config.features.contains(feature) || offer.mandatory_features.contains(feature);
            if is_needed || !guessed.features.contains(feature) {
                report("feature", feature, "system-features", is_needed, findings)?;
            }
        }
        Ok(())
    }
}

impl Names {
    /// Adds those of the offer that the daemon rejects.
    async fn find(&mut self, nix: &Installation, offer: &WorkerInfo) -> Result<(), DaemonError> {
        let mut daemon =
            nix.connect(&Options { overrides: quiet_settings(), ..Options::default() }).await?;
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

fn report(
    kind: &str,
    name: &str,
    setting: &str,
    is_needed: bool,
    findings: &mut Findings,
) -> Result<(), WorkerError> {
    if is_needed {
        return Err(WorkerError::Nix(format!(
            "Nix's daemon lacks the {kind} {name}; add it to `{setting}` in nix.conf and restart \
             the daemon, or start this worker without it"
        )));
    }
    let text = format!(
        "Nix's daemon lacks the {kind} {name}, so this worker does not offer it; add it to `{setting}` in nix.conf"
    );
    findings.warning("builds", text);
    Ok(())
}
