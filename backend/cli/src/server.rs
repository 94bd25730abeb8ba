//! The service behind its listening socket, as `tally serve` and `tally demo` run it.

use std::fs;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use axum::serve::ListenerExt;
use tally_service::{Config, Service, StartError, data_dir_in_use};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::connection::URL_FILE;
use crate::failure::{Failure, Result};

/// How long open requests, such as transfers, may hold up a shutdown. Workers repeat them later.
const GRACE: Duration = Duration::from_secs(3);

pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) service: Service,
    stop_accepting: oneshot::Sender<()>,
    connections: JoinHandle<()>,
}

impl Server {
    pub(crate) async fn start(config: Config) -> Result<Self> {
        // Binding comes first, so that a port in use leaves the database untouched.
        let listener = bind(&config).await?;
        let url = url_of(listener.local_addr().map_err(Failure::failed)?);
        let url_file = config.data_dir.join(URL_FILE);
        let service = Service::start(config).await.map_err(Failure::failed)?;
        service.announce(&url).map_err(|error| Failure::failed(error).at(url_file.display()))?;

        let routes = tally_api::router(service.clone()).merge(tally_web::router(service.clone()));
        // Logins are throttled by address.
        let routes = routes.into_make_service_with_connect_info::<SocketAddr>();
        // Without this a small reply can wait 40 ms, which a chain of jobs would pay at each hop.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let (stop_accepting, stopped) = oneshot::channel();
        let serving =
            axum::serve(listener, routes).with_graceful_shutdown(async { drop(stopped.await) });
        // It retries failed accepts by itself, and never returns an error.
        let connections = tokio::spawn(async { drop(serving.await) });
        Ok(Self { url, service, stop_accepting, connections })
    }

    pub(crate) async fn stop(self) {
        drop(self.stop_accepting);
        self.service.shutdown().await;
        if tokio::time::timeout(GRACE, self.connections).await.is_err() {
            tracing::info!("closing the connections that are still open");
        }
    }
}

async fn bind(config: &Config) -> Result<TcpListener> {
    let address = config.listen;
    // Port 0 takes the last port again if it can, so that workers find a restarted service.
    if address.port() == 0
        && let Some(port) = last_port(config)
        && let Ok(listener) = TcpListener::bind((address.ip(), port)).await
    {
        return Ok(listener);
    }
    TcpListener::bind(address).await.map_err(|error| match error.kind() {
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
