//! Leading, and standing by whenever another service leads.

use std::mem::replace;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use tally_model::failure::Failure;
use tally_service::{Leader, Standby};
use tokio::signal::unix::Signal;
use tokio::time::sleep;

use super::Server;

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
            has_served |= stand_by(standby, server, report).await;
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
        report(Role::Leader, server);
        loop {
            tokio::select! {
                () = service.deposed() => break,
                // The service logs what comes of it.
                _ = hangup.recv() => drop(service.settings.reload_policy().await),
            }
        }
        tracing::warn!("another service has taken over");
        server.step_down().await;
    }
}

/// Follows the leader until there is none, and says whether there was one.
async fn stand_by(standby: &mut Standby, server: &mut Server, report: fn(Role, &Server)) -> bool {
    let (mut followed, mut has_followed) = (None, false);
    let follow = |leader: Option<Leader>| {
        if leader != followed {
            followed.clone_from(&leader);
            server.follow(leader);
        }
        if followed.is_some() && !replace(&mut has_followed, true) {
            report(Role::Standby, server);
        }
    };
    standby.vacancy(follow).await;
    has_followed
}
