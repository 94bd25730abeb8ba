//! Nix runs each build as a user of its own, and has further builds wait.

use tally_model::finding::Findings;
use tally_model::worker::WorkerInfo;

use super::Installation;
use super::setup::Access;
use crate::{Config, sys};

/// The group that a daemon uses where `nix.conf` names none, and which others then do not see.
const USUAL_GROUP: &str = "nixbld";

impl Installation {
    /// Offers no more slots than there are build users, unless commands are meant to fill them.
    pub(super) fn fit_to_build_users(
        &self,
        offer: &mut WorkerInfo,
        config: &Config,
        findings: &mut Findings,
    ) {
        let Some(users) = self.build_users() else { return };
        let slots = offer.slots;
        if slots <= users {
            return findings.ok("build users", format!("Nix has {users}, which is enough"));
        }
        let outcome = if config.slots.is_some() && config.runs_commands {
            "further builds wait"
        } else {
            offer.slots = users;
            "this worker offers only that many"
        };
        let text = format!(
            "Nix has {users} build users for {slots} slots, so {outcome}; add users (on NixOS, \
             with `nix.nrBuildUsers`), or turn on `auto-allocate-uids`"
        );
        findings.warning("build users", text);
    }

    /// How many builds can run at once, if users limit that and are known.
    fn build_users(&self) -> Option<u32> {
        let group = match (&self.access, self.settings.build_users_group.as_str()) {
            _ if self.settings.auto_allocate_uids => return None,
            (Access::Socket(_), "") => USUAL_GROUP,
            (Access::Socket(_), group) => group,
            (Access::Own, group) if rustix::process::geteuid().is_root() => group,
            _ => return None,
        };
        sys::group_size(group).filter(|members| *members > 0)
    }
}
