//! A web server on loopback that stands in for an upstream or a webhook.

use axum::Router;
use tokio::net::TcpListener;

/// Serves until the test ends, and returns its URL.
pub(crate) async fn serve(routes: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, routes).await });
    url
}
