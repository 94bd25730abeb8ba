//! The listening socket. Each connection is served here, passed on to the leader, or rejected.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use hyper::Request;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use tally_protocol::api::ErrorCode;
use tokio::io::{self, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};

/// How long a client gets for the head of each request, and so how long it may stay idle.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);
/// How long it may leave a reply unread.
#[cfg(target_os = "linux")]
const UNREAD_MILLIS: u32 = 300_000;
/// The longest head, which is also what a connection buffers.
const BUFFER_BYTES: usize = 128 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// How long, and for how many at once, a refusal waits to be read.
const LINGER: Duration = Duration::from_secs(1);
const MAX_LINGERING: usize = 256;

/// What becomes of connections. Those that are open end when it changes.
#[derive(Clone)]
pub(super) enum Route {
    /// They are served by this process.
    Local(Router),
    /// They are passed on to the leader at this `HOST:PORT`.
    Forward(String),
    /// They are answered with 503.
    Unavailable,
}

/// Accepts connections for as long as it is polled.
pub(super) async fn accept(
    listener: TcpListener,
    route: watch::Receiver<Route>,
    max_connections: u32,
) {
    let permits = Arc::new(Semaphore::new(max_connections as usize));
    let lingering = Arc::new(Semaphore::new(MAX_LINGERING));
    loop {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        if let Ok(permit) = permits.clone().try_acquire_owned() {
            let route = route.clone();
            tokio::spawn(async move { (handle(stream, peer, route).await, permit) });
        } else if let Ok(permit) = lingering.clone().try_acquire_owned() {
            let why = "the service has as many connections as `max_connections` allows";
            tokio::spawn(async move { (reject(stream, why).await, permit) });
        }
    }
}

async fn handle(mut stream: TcpStream, peer: SocketAddr, mut route: watch::Receiver<Route>) {
    // Without this a small reply can wait 40 ms, which a chain of jobs would pay at each hop.
    drop(stream.set_nodelay(true));
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, UNREAD_MILLIS);
    let now = route.borrow_and_update().clone();
    match now {
        Route::Local(routes) => serve(stream, peer, routes, route).await,
        Route::Forward(leader) => {
            let Ok(Ok(mut upstream)) = timeout(CONNECT_TIMEOUT, TcpStream::connect(leader)).await
            else {
                return reject(stream, "this service stands by, and cannot reach the leader").await;
            };
            drop(upstream.set_nodelay(true));
            let (mut from_leader, mut to_leader) = upstream.split();
            let (mut from_client, mut to_client) = stream.split();
            // HTTP has no use for a connection that is half closed.
            tokio::select! {
                _ = io::copy(&mut from_client, &mut to_leader) => {}
                _ = io::copy(&mut from_leader, &mut to_client) => {}
                _ = route.changed() => {}
            }
        }
        Route::Unavailable => reject(stream, "the service is starting, or has no leader").await,
    }
}

async fn serve(
    stream: TcpStream,
    peer: SocketAddr,
    routes: Router,
    mut route: watch::Receiver<Route>,
) {
    let routes = TowerToHyperService::new(routes);
    let respond = service_fn(move |mut request: Request<_>| {
        // Logins are throttled by address.
        request.extensions_mut().insert(ConnectInfo(peer));
        routes.call(request)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIMEOUT)
            .max_buf_size(BUFFER_BYTES)
            .serve_connection(TokioIo::new(stream), respond)
    );
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = route.changed() => connection.as_mut().graceful_shutdown(),
    }
    drop(timeout(super::GRACE, connection).await);
}

/// Answers without reading the request.
async fn reject(mut stream: TcpStream, why: &str) {
    let message = format!("{why}; try again shortly");
    let body = json!({"error": {"code": ErrorCode::Unavailable, "message": message}}).to_string();
    let reply = format!(
        "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\n\
         content-length: {}\r\nretry-after: 1\r\nconnection: close\r\n\r\n{body}",
        body.len()
    );
    let refusal = async {
        // A client would take a reply to nothing for a broken connection.
        stream.peek(&mut [0]).await?;
        stream.write_all(reply.as_bytes()).await?;
        stream.shutdown().await?;
        // Closing with the request unread would reset the connection, and the reply with it.
        io::copy(&mut stream, &mut io::sink()).await
    };
    drop(timeout(LINGER, refusal).await);
}
