//! Trying again while the service is away.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tally_client::ClientError;
use tally_protocol::api::ErrorCode;

/// Pauses that double up to a cap, with jitter so that a farm does not return all at once.
#[derive(Debug)]
pub(crate) struct Backoff(ExponentialBackoff);

impl Default for Backoff {
    fn default() -> Self {
        // Jitter adds up to the whole pause again.
        let pauses = ExponentialBuilder::new().with_jitter().without_max_times();
        Self(pauses.with_min_delay(Self::FIRST / 2).with_max_delay(Self::CAP / 2).build())
    }
}

impl Backoff {
    const FIRST: Duration = Duration::from_millis(50);
    const CAP: Duration = Duration::from_secs(2);

    pub(crate) fn next_pause(&mut self) -> Duration {
        self.0.next().unwrap_or(Self::CAP)
    }
}

/// Goes on for as long as the service is away, but only a few times if it is there and the call
/// goes wrong, since that is unlikely to mend.
#[derive(Debug, Default)]
pub(crate) struct Retries {
    backoff: Backoff,
    errors: u32,
}

impl Retries {
    const MAX_ERRORS: u32 = 5;

    /// Whether the service is unreachable or busy, or has yet to learn the worker's credential again.
    pub(crate) fn is_away(error: &ClientError) -> bool {
        matches!(
            error,
            ClientError::Unreachable { .. }
                | ClientError::Refused {
                    code: ErrorCode::Unavailable | ErrorCode::Unauthenticated,
                    ..
                }
        )
    }

    /// Says whether to try again after such an error, and if so waits until it is time.
    pub(crate) async fn pause(&mut self, is_away: bool, is_transient: bool) -> bool {
        self.errors += u32::from(!is_away);
        let again = is_away || (is_transient && self.errors <= Self::MAX_ERRORS);
        if again {
            tokio::time::sleep(self.backoff.next_pause()).await;
        }
        again
    }
}

/// Repeats a call as far as [`Retries`] allows.
pub(crate) async fn persistently<T, F>(mut call: impl FnMut() -> F) -> Result<T, ClientError>
where
    F: Future<Output = Result<T, ClientError>>,
{
    let mut retries = Retries::default();
    loop {
        let error = match call().await {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        if !retries.pause(Retries::is_away(&error), error.is_transient()).await {
            return Err(error);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_to_the_cap_and_differ() {
        let mut backoff = Backoff::default();
        let pauses: Vec<_> = (0..100).map(|_| backoff.next_pause()).collect();
        assert!(pauses[0] <= Backoff::FIRST);
        assert!(pauses[7..].iter().all(|pause| (Backoff::CAP / 2..=Backoff::CAP).contains(pause)));
        assert!(pauses[7..].iter().any(|pause| *pause != pauses[7]));
    }
}
