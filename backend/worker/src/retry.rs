//! Trying again while the service is away.

use std::time::Duration;

use tally_protocol::api::ErrorCode;
use tally_protocol::client::ClientError;

/// Pauses that double up to a cap, with jitter so that a farm does not return all at once.
#[derive(Debug, Default)]
pub(crate) struct Backoff {
    failures: u32,
}

impl Backoff {
    const FIRST: Duration = Duration::from_millis(50);
    const CAP: Duration = Duration::from_secs(5);

    pub(crate) fn next_pause(&mut self) -> Duration {
        let longest =
            Self::FIRST.saturating_mul(2_u32.saturating_pow(self.failures)).min(Self::CAP);
        self.failures = self.failures.saturating_add(1);
        longest.mul_f64(0.5 + fastrand::f64() / 2.0)
    }
}

/// Repeats a call for as long as the service is away, but only a few times if it is there and
/// the call goes wrong, since that is unlikely to mend.
pub(crate) async fn persistently<T, F>(mut call: impl FnMut() -> F) -> Result<T, ClientError>
where
    F: Future<Output = Result<T, ClientError>>,
{
    const MAX_MISHAPS: u32 = 5;
    let (mut backoff, mut mishaps) = (Backoff::default(), 0);
    loop {
        match call().await {
            Err(
                ClientError::Unreachable { .. }
                | ClientError::Refused { code: ErrorCode::Unavailable, .. },
            ) => {}
            Err(error) if error.is_transient() && mishaps < MAX_MISHAPS => mishaps += 1,
            ended => return ended,
        }
        tokio::time::sleep(backoff.next_pause()).await;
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
