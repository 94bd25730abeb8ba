//! Leading, and standing by whenever another service leads.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use sd_notify::NotifyState;
use tally_model::failure::Failure;
use tally_service::{Leader, Standby};
use tokio::signal::unix::Signal;
use tokio::sync::watch;
use tokio::time::sleep;

use super::{Server, reload};

/// What a server has just become.
#[derive(Clone, Copy)]
pub enum Role {
    Leader,
    Standby,
}

impl Server {
    /// Leads, or with failover stands by whenever another service does, until it cannot go on. Each
    /// `hangup` reloads the config, and `report` is told of each change of role.
    pub fn run(&mut self, hangup: Signal, report: fn(Role, &Self)) -> LocalBoxFuture<'_, Failure> {
        Box::pin(lead_or_stand_by(self, hangup, report))
    }
}

async fn lead_or_stand_by(
    server: &mut Server,
    mut hangup: Signal,
    report: fn(Role, &Server),
) -> Failure {
    let mut standby = match Standby::new(&server.config) {
        Ok(standby) => standby,
        Err(error) => return Failure::bad_input(error),
    };
    let mut has_served = false;
    loop {
        if let Some(standby) = &mut standby {
            has_served |= stand_by(standby, server, &mut hangup, report).await;
        }
        let service = match server.lead().await {
            Ok(service) => service,
            Err(error) if standby.is_some() && error.is_beaten() => continue,
            // What cannot be reached now was fine at the start, or for another service.
            Err(error) if has_served && error.may_pass() => {
                tracing::error!("cannot take over: {error}");
                sleep(Duration::from_secs(1)).await;
                continue;
            }
            Err(error) => return Failure::failed(error),
        };
        has_served = true;
        take_role(Role::Leader, server, report);
        loop {
            tokio::select! {
                () = service.deposed() => break,
                _ = hangup.recv() => {
                    reload::announce();
                    let reloaded = service.settings.reload_policy().await;
                    let outcome = reloaded.map(|it| it.awaiting_restart).map_err(|it| it.message);
                    reload::conclude(server.data_dir(), &outcome);
                }
            }
        }
        tracing::warn!("another service has taken over");
        server.step_down().await;
        // What it reloaded as the leader must still hold when it leads again.
        let _ = reload_standing_by(server);
    }
}

/// A standby is ready too, since it passes calls on.
fn take_role(role: Role, server: &Server, report: fn(Role, &Server)) {
    let status = if matches!(role, Role::Leader) { "Leading" } else { "Standing by" };
    reload::notify(&[NotifyState::Ready, NotifyState::Status(status)]);
    report(role, server);
}

fn reload_standing_by(server: &mut Server) -> reload::Outcome {
    server.config.reload().inspect_err(|problem| tracing::error!("{problem} (nothing has changed)"))
}

/// Follows the leader until there is none, and says whether there was one.
async fn stand_by(
    standby: &mut Standby,
    server: &mut Server,
    hangup: &mut Signal,
    report: fn(Role, &Server),
) -> bool {
    let (news, mut leader) = watch::channel(None);
    let note = |now: Option<Leader>| {
        _ = news.send_if_modified(|known| std::mem::replace(known, now) != *known)
    };
    let (mut vacancy, mut has_followed) = (std::pin::pin!(standby.vacancy(note)), false);
    loop {
        tokio::select! {
            () = &mut vacancy => {
                if has_followed {
                    server.follow(None);
                }
                return has_followed;
            }
            _ = leader.changed() => {
                let leader = leader.borrow().clone();
                let is_first = leader.is_some() && !std::mem::replace(&mut has_followed, true);
                server.follow(leader);
                if is_first {
                    take_role(Role::Standby, server, report);
                }
            }
            _ = hangup.recv() => {
                reload::announce();
                let outcome = reload_standing_by(server);
                reload::conclude(server.data_dir(), &outcome);
            }
        }
    }
}
