//! Which of a farm's services to call.
//!
//! A service that is frozen accepts connections and never answers, which looks just like a long
//! poll. So with several to choose from, one that has been quiet for a while is asked for its health.

use std::time::Duration;

use futures_util::future::select_ok;
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep};

/// How long a service that has answered is trusted.
const TRUST: Duration = Duration::from_secs(4);
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(super) struct Services {
    pub(super) urls: Vec<String>,
    chosen: watch::Sender<usize>,
    trusted_until: watch::Sender<Option<Instant>>,
    /// Held by whoever probes, so that the others need not.
    probing: Mutex<()>,
}

impl Services {
    pub(super) fn new(urls: Vec<String>) -> Self {
        let (chosen, trusted_until, probing) = Default::default();
        Self { urls, chosen, trusted_until, probing }
    }

    pub(super) fn chosen(&self) -> usize {
        *self.chosen.borrow()
    }

    /// Notes how a call to a service went.
    pub(super) fn note(&self, service: usize, is_up: bool) {
        if service == self.chosen() {
            self.trusted_until.send_replace(is_up.then(|| Instant::now() + TRUST));
        }
    }

    /// Prefers the next service to one that is not to be called, however healthy that is.
    pub(super) fn pass_over(&self, service: usize) {
        self.note(service, false);
        self.chosen.send_if_modified(|chosen| {
            let is_chosen = *chosen == service;
            *chosen = (*chosen + usize::from(is_chosen)) % self.urls.len();
            is_chosen
        });
    }

    /// The service to call now. It stays the same unless it fails and another is healthy.
    pub(super) async fn choose(&self, http: &reqwest::Client) -> usize {
        let waited_since = Instant::now();
        if self.urls.len() > 1 && !self.is_trusted() {
            let _probing = self.probing.lock().await;
            // Calls that have lined up behind probes which found nothing do not each repeat them.
            if !self.is_trusted() && waited_since.elapsed() < PAUSE {
                self.probe_all(http).await;
            }
        }
        self.chosen()
    }

    /// Returns once another service has been chosen in place of this one.
    pub(super) async fn replaced(&self, service: usize, http: &reqwest::Client) {
        let mut chosen = self.chosen.subscribe();
        let watching = async {
            while self.urls.len() > 1 {
                sleep(PAUSE).await;
                self.choose(http).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            _ = chosen.wait_for(|chosen| *chosen != service) => {}
            () = watching => {}
        }
    }

    fn is_trusted(&self) -> bool {
        self.trusted_until.borrow().is_some_and(|until| Instant::now() < until)
    }

    async fn probe_all(&self, http: &reqwest::Client) {
        let probe = |service: usize| {
            let request = http.get(format!("{}/healthz", self.urls[service]));
            let answer = request.timeout(PROBE_TIMEOUT).send();
            Box::pin(async move { answer.await?.error_for_status().map(|_| service) })
        };
        let current = self.chosen();
        let others = (0..self.urls.len()).filter(|service| *service != current);
        let healthy = match probe(current).await {
            Ok(service) => Some(service),
            Err(_) => select_ok(others.map(probe)).await.ok().map(|(service, _)| service),
        };
        if let Some(service) = healthy {
            self.chosen.send_replace(service);
            self.note(service, true);
        }
    }
}
