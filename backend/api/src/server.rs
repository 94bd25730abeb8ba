//! The service behind its listening socket, as `tally serve` and `tally demo` run it.

mod failover;
mod listener;
pub mod reload;

use std::fs;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use axum::Router;
use axum::middleware::map_request;
use futures_util::future::LocalBoxFuture;
use tally_client::data_dir::{Announcement, URL_FILE, live_url};
use tally_model::failure::{Failure, Result};
use tally_service::{Config, Leader, Service, StartError, data_dir_in_use};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::watch;
use tokio::task::JoinHandle;

pub use self::failover::Role;
use self::listener::Route;
use crate::body;

/// How long open requests, such as transfers, may hold up a shutdown. Workers repeat them later.
const GRACE: Duration = Duration::from_secs(3);

/// A listening socket, and the service while this process is the farm's leader.
pub struct Server {
    url: String,
    config: Config,
    board: fn(Service) -> Router,
    service: Option<Service>,
    announcement: Option<Announcement>,
    route: watch::Sender<Route>,
    /// Until there is somewhere for connections to go, they wait in its backlog.
    listener: Option<TcpListener>,
    accepting: Option<JoinHandle<()>>,
}

impl Server {
    /// Binding comes first, so that a port in use leaves the database untouched. `board` makes the
    /// routes that are served beside the API.
    pub fn bind(mut config: Config, board: fn(Service) -> Router) -> Result<Self> {
        let listener = bind(&config)?;
        let address = listener.local_addr().map_err(Failure::failed)?;
        if !address.ip().is_unspecified() {
            config.failover.address.get_or_insert(address.to_string());
        }
        let (url, route) = (url_of(address), watch::Sender::new(Route::Unavailable));
        Ok(Self {
            url,
            config,
            board,
            service: None,
            announcement: None,
            route,
            listener: Some(listener),
            accepting: None,
        })
    }

    /// The address at which a client on this machine reaches it.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn data_dir(&self) -> &Path {
        &self.config.data_dir
    }

    /// Starts the service, and gives it the connections.
    pub fn lead(&mut self) -> LocalBoxFuture<'_, std::result::Result<Service, StartError>> {
        // Boxed, so that the service's start is compiled once, here, for all callers.
        Box::pin(async {
            let service = Service::start(self.config.clone()).await?;
            let path = self.config.data_dir.join(URL_FILE);
            let announced = Announcement::make(&self.config.data_dir, &self.url);
            self.announcement = Some(announced.map_err(|cause| StartError::File { path, cause })?);
            let board = (self.board)(service.clone()).layer(map_request(body::watch));
            self.set_route(Route::Local(crate::router(service.clone()).merge(board)));
            Ok(self.service.insert(service).clone())
        })
    }

    /// Passes connections on to another service, or with none rejects them.
    fn follow(&mut self, leader: Option<Leader>) {
        // A data directory that has served before still has tokens, with which clients call here.
        let dir = &self.config.data_dir;
        if self.announcement.is_none() && dir.join(URL_FILE).exists() && live_url(dir).is_none() {
            self.announcement = Announcement::make(dir, &self.url).ok();
        }
        self.set_route(leader.and_then(|it| it.address).map_or(Route::Unavailable, Route::Forward));
    }

    async fn step_down(&mut self) {
        self.route.send_replace(Route::Unavailable);
        if let Some(service) = self.service.take() {
            service.shutdown().await;
        }
    }

    /// Shuts the service down, and gives open requests a moment to finish.
    pub async fn stop(mut self) {
        reload::notify(&[sd_notify::NotifyState::Stopping]);
        self.announcement = None;
        self.accepting.take().inspect(JoinHandle::abort);
        self.step_down().await;
        // Each connection holds a receiver.
        if tokio::time::timeout(GRACE, self.route.closed()).await.is_err() {
            tracing::info!("closing the connections that are still open");
        }
    }

    fn set_route(&mut self, route: Route) {
        self.route.send_replace(route);
        if let Some(listener) = self.listener.take() {
            let (route, max_connections) = (self.route.subscribe(), self.config.max_connections);
            self.accepting = Some(tokio::spawn(listener::accept(listener, route, max_connections)));
        }
    }
}

fn bind(config: &Config) -> Result<TcpListener> {
    let address = config.listen;
    // Port 0 takes the last port again if it can, so that workers find a restarted service.
    if address.port() == 0
        && let Some(port) = last_port(config)
        && let Ok(listener) = listen((address.ip(), port).into())
    {
        return Ok(listener);
    }
    listen(address).map_err(|error| match error.kind() {
        // Starting it twice is the likelier mistake, and another port would not help with that.
        ErrorKind::AddrInUse if data_dir_in_use(&config.data_dir) => {
            Failure::failed(StartError::DataDirInUse(config.data_dir.clone()))
        }
        ErrorKind::AddrInUse => Failure::failed(format!(
            "the address {address} is in use; stop what listens there, or pass another --listen"
        )),
        _ => Failure::failed(format!("cannot listen on {address}: {error}")),
    })
}

/// After a restart all workers call at once, and the usual backlog would drop most of them.
fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(4096)
}

fn last_port(config: &Config) -> Option<u16> {
    let url = fs::read_to_string(config.data_dir.join(URL_FILE)).ok()?;
    url.trim().rsplit_once(':')?.1.parse().ok()
}

/// An address that stands for every interface is reached here through loopback.
fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    format!("http://{address}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_announced_address_can_be_dialled() {
        let urls = ["0.0.0.0:80", "[::]:80", "10.0.0.1:80"].map(|at| url_of(at.parse().unwrap()));
        assert_eq!(urls, ["http://127.0.0.1:80", "http://[::1]:80", "http://10.0.0.1:80"]);
    }
}
