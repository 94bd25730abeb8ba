//! Hashing passwords: slow on purpose, and so off the async threads and few at a time.

use std::sync::Arc;

use argon2::{Algorithm, Argon2, Params, PasswordHasher, PasswordVerifier, Version};
use tally_protocol::api::{ErrorCode, Password};
use tokio::sync::Semaphore;

use crate::{Error, Result};

/// OWASP's choice for Argon2id: 19 MiB, two passes, one lane. A hash names its own parameters, so
/// these can be raised without locking anybody out.
const PARAMS: Params = match Params::new(19 * 1024, 2, 1, None) {
    Ok(params) => params,
    Err(_) => panic!("Argon2 does not take these parameters"),
};
const MAX_RUNNING: usize = 2;
/// More than the throttle lets strangers try at once, so that they cannot take every place.
const MAX_WAITING: usize = 128;

pub(super) struct Hasher {
    running: Arc<Semaphore>,
    waiting: Semaphore,
}

impl Default for Hasher {
    fn default() -> Self {
        Self {
            running: Arc::new(Semaphore::new(MAX_RUNNING)),
            waiting: Semaphore::new(MAX_WAITING),
        }
    }
}

impl Hasher {
    /// The hash to store for a new password, if that is acceptable.
    pub(super) async fn hash(&self, password: Password) -> Result<String> {
        password.check().map_err(|why| Error::invalid(why).about("password"))?;
        let mut salt = [0; 16];
        getrandom::fill(&mut salt).map_err(Error::internal)?;
        let hash = self.run(move |argon2| {
            argon2.hash_password_with_salt(password.0.as_bytes(), &salt).map(|it| it.to_string())
        });
        hash.await?.map_err(Error::internal)
    }

    /// Whether there is a hash and the password has it. It takes as long without one.
    pub(super) async fn verify(&self, password: Password, hash: Option<String>) -> Result<bool> {
        if password.0.len() > Password::MAX_BYTES {
            return Ok(false);
        }
        self.run(move |argon2| match hash {
            Some(hash) => argon2.verify_password(password.0.as_bytes(), hash.as_str()).is_ok(),
            None => {
                let wasted = argon2.hash_password_with_salt(password.0.as_bytes(), &[0; 16]);
                std::hint::black_box(&wasted);
                false
            }
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(Argon2<'static>) -> T + Send + 'static,
    ) -> Result<T> {
        let _place = self.waiting.try_acquire().map_err(|_| {
            Error::new(ErrorCode::Throttled, "too many are logging in; try again in a few seconds")
        })?;
        let turn = self.running.clone().acquire_owned().await.map_err(Error::internal)?;
        let done = tokio::task::spawn_blocking(move || {
            // The work goes on if its caller hangs up, so the turn goes with the work.
            let _turn = turn;
            work(Argon2::new(Algorithm::Argon2id, Version::V0x13, PARAMS))
        });
        done.await.map_err(Error::internal)
    }
}
