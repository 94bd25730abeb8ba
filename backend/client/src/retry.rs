//! Repeating calls while the service is away, as it is during a restart.

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tally_model::units::Span;

use crate::{Client, ClientError};

/// How long calls are repeated before their error is returned.
const LONGEST_OUTAGE: Duration = Duration::from_secs(300);
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_max_delay(Duration::from_secs(2))
    .without_max_times();

/// An error that may only mean that the service is away.
pub trait Transient {
    /// Whether the same call may succeed later.
    fn is_transient(&self) -> bool;
}

impl Transient for ClientError {
    fn is_transient(&self) -> bool {
        ClientError::is_transient(self)
    }
}

impl Client {
    /// Repeats work that is safe to repeat while its errors are transient, for up to five minutes.
    ///
    /// A command makes its first call without this, so that a wrong address fails at once.
    pub async fn retrying<T, E: Transient>(
        &self,
        mut work: impl AsyncFnMut() -> Result<T, E>,
    ) -> Result<T, E> {
        let mut outage = Outage::default();
        loop {
            match work().await {
                Err(error) if error.is_transient() && outage.wait(self).await => {}
                result => return result,
            }
        }
    }
}

/// When one call first failed, and the pauses between its further tries.
#[derive(Default)]
pub(crate) struct Outage(Option<(Instant, ExponentialBackoff)>);

impl Outage {
    /// Pauses before the next try, or says that there is to be none.
    pub(crate) async fn wait(&mut self, client: &Client) -> bool {
        let (since, pauses) = self.0.get_or_insert_with(|| {
            let limit = Span(LONGEST_OUTAGE);
            (client.warn)(&format!("the service is away; trying again for {limit}"));
            (Instant::now(), PAUSES.build())
        });
        let Some(pause) = pauses.next().filter(|_| since.elapsed() <= LONGEST_OUTAGE) else {
            return false;
        };
        tokio::time::sleep(pause).await;
        true
    }
}
