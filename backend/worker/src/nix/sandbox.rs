//! Keeping members' builds in Nix's sandbox, whatever `nix.conf` says.
//!
//! Outside it, a builder can read what its user can, and change the outputs of other builds.

use std::time::Duration;

use tally_model::finding::Findings;
use tally_model::record::Ability;
use tally_model::worker::WorkerInfo;
use tally_nix::daemon::{BuildStatus, DaemonError, Options};
use tokio::time::timeout;

use super::Installation;
use super::build::quiet_settings;
use crate::relay::Obedience;

/// A daemon whose build users are all busy answers only when one is free.
const TIMEOUT: Duration = Duration::from_secs(20);

/// Options after which a connection builds in a sandbox, or not at all.
pub(super) fn required() -> Options {
    let settings = [("sandbox", "true"), ("sandbox-fallback", "false")];
    let settings = settings.map(|(name, value)| (name.into(), value.into()));
    Options { overrides: [quiet_settings(), settings.into()].concat(), ..Options::default() }
}

impl Installation {
    /// Requires the sandbox of every build. A Nix that builds only without gets only superusers'.
    pub(super) async fn require_sandbox(
        &mut self,
        offer: &mut WorkerInfo,
        findings: &mut Findings,
    ) {
        if self.link().is_some_and(|link| link.obedience == Obedience::Not) {
            findings.warning(
                "sandbox",
                "SSH forces the command line of nix-daemon there, so this worker cannot require \
                 the sandbox, and takes only superusers' builds; allow its arguments, or set \
                 `sandbox = true` there and start the worker with --trust-submitters",
            );
            offer.superusers_only.insert(Ability::Builds);
            return;
        }
        let as_configured = Options { overrides: quiet_settings(), ..Options::default() };
        let lacks_it = async {
            !self.starts_builder(&required()).await && self.starts_builder(&as_configured).await
        };
        // Other trouble, such as a full disk, may pass, and is no reason to do without.
        if timeout(TIMEOUT, lacks_it).await.unwrap_or(false) {
            findings.warning(
                "sandbox",
                "Nix cannot set up its sandbox here, so this worker takes only superusers' builds; \
                 allow it namespaces, or start it with --trust-submitters",
            );
            offer.superusers_only.insert(Ability::Builds);
        } else {
            findings.ok("sandbox", "every build runs in one");
            self.requires_sandbox = true;
        }
    }

    async fn starts_builder(&self, options: &Options) -> bool {
        let rehearsing = async {
            let mut daemon = self.connect(options).await?;
            let built = daemon.probe_build(&self.settings.system, &[]).await;
            daemon.close().await;
            Ok::<_, DaemonError>(built?.status)
        };
        rehearsing.await.is_ok_and(|status| status != BuildStatus::OtherFailure)
    }
}
