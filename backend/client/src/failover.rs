//! Which of a farm's services to call.
//!
//! A service that is frozen accepts connections and never answers, which looks just like a long
//! poll. So with several to choose from, one that has been quiet for a while is asked for its health.

use std::time::Duration;

use futures_util::future::select_all;
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep, timeout};

/// How long a service that has answered is trusted.
const TRUST: Duration = Duration::from_millis(1500);
const PROBE_TIMEOUT: Duration = Duration::from_millis(1500);
const PAUSE: Duration = Duration::from_millis(250);
/// For how long, and how often, all services are asked once one has failed. A standby is healthy
/// only when it has taken over.
const SEARCH: Duration = Duration::from_secs(3);
const SEARCH_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct Services {
    pub(super) urls: Vec<String>,
    chosen: watch::Sender<usize>,
    trusted_until: watch::Sender<Option<Instant>>,
    /// Held by whoever probes, so that the others need not. It says whether the last search failed.
    probing: Mutex<bool>,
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
            let mut has_failed = self.probing.lock().await;
            // Calls that have lined up behind probes which found nothing do not each repeat them.
            if !self.is_trusted() && waited_since.elapsed() < PAUSE {
                *has_failed = !self.probe_all(http, *has_failed).await;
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

    /// Says whether a service is healthy. The current one is asked first, unless it `has_failed`.
    async fn probe_all(&self, http: &reqwest::Client, has_failed: bool) -> bool {
        let probe = |service: usize| {
            let request = http.get(format!("{}/healthz", self.urls[service]));
            let answer = request.timeout(PROBE_TIMEOUT).send();
            Box::pin(async move { answer.await?.error_for_status().map(|_| service) })
        };
        let current = self.chosen();
        let until_healthy = |service: usize| {
            Box::pin(async move {
                // The service that has just failed gets no head start.
                sleep(if service == current { SEARCH_INTERVAL } else { Duration::ZERO }).await;
                while probe(service).await.is_err() {
                    sleep(SEARCH_INTERVAL).await;
                }
                service
            })
        };
        let healthy = if !has_failed && probe(current).await.is_ok() {
            Some(current)
        } else {
            let first = select_all((0..self.urls.len()).map(until_healthy));
            timeout(SEARCH, first).await.ok().map(|(service, ..)| service)
        };
        if let Some(service) = healthy {
            self.chosen.send_replace(service);
            self.note(service, true);
        }
        healthy.is_some()
    }
}
