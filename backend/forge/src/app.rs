//! The tokens of a GitHub App, each for one repository and one use.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;
use serde_json::json;
use tally_model::Timestamp;

use crate::api::lock;
use crate::{Error, Forge, Login, Result};

/// A token lasts an hour. One that is handed to a worker should have some of that left.
const RENEWAL: Duration = Duration::from_mins(30);
/// A claim may end at most ten minutes ahead by GitHub's clock, and must not begin ahead of it.
const CLAIM_SECS: [i64; 2] = [-60, 540];

/// The private key of a GitHub App, read from PEM.
#[derive(Clone)]
pub struct AppKey(Arc<RsaKeyPair>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Use {
    Calling,
    Fetching,
}

#[derive(Default)]
pub(crate) struct Tokens(Mutex<HashMap<(String, Use), (String, Instant)>>);

#[derive(Deserialize)]
struct Installation {
    id: u64,
}

#[derive(Deserialize)]
struct Issued {
    token: String,
}

impl Forge {
    pub(crate) async fn token(&self, repository: &str, purpose: Use) -> Result<String> {
        let (id, key) = match &self.login {
            Login::Token(token) => return Ok(token.clone()),
            Login::App { id, key } => (id, key),
        };
        let name = (repository.to_owned(), purpose);
        let known = lock(&self.tokens.0).get(&name).cloned();
        if let Some((token, _)) = known.filter(|(_, issued_at)| issued_at.elapsed() < RENEWAL) {
            return Ok(token);
        }
        let claim = key.claim(id)?;
        let installation = self.api.get(&claim, &self.path(repository, "/installation")).await?;
        let Installation { id } = installation
            .ok_or_else(|| Error::Denied("the App is not installed in the repository".into()))?;
        let permissions = match purpose {
            Use::Calling => {
                json!({"contents": "read", "pull_requests": "read", "statuses": "write"})
            }
            Use::Fetching => json!({"contents": "read"}),
        };
        let asked =
            json!({"repositories": [repository.rsplit('/').next()], "permissions": permissions});
        let path = format!("/app/installations/{id}/access_tokens");
        let Issued { token } =
            self.api.post(&claim, &path, &asked).await.map_err(|error| match error {
                Error::Refused(why) => Error::Denied(why),
                other => other,
            })?;
        lock(&self.tokens.0).insert(name, (token.clone(), Instant::now()));
        Ok(token)
    }
}

impl AppKey {
    /// A JSON Web Token which says that the caller is the App.
    fn claim(&self, app: &str) -> Result<String> {
        let [begin, end] = CLAIM_SECS.map(|secs| Timestamp::now().micros() / 1_000_000 + secs);
        let parts =
            [json!({"alg": "RS256", "typ": "JWT"}), json!({"iat": begin, "exp": end, "iss": app})];
        let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.0.public().modulus_len()];
        (self.0.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature))
            .map_err(|_| Error::Denied("the App's key cannot sign".into()))?;
        Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
    }
}

impl FromStr for AppKey {
    type Err = String;

    fn from_str(pem: &str) -> Result<Self, String> {
        let key = match PrivateKeyDer::from_pem_slice(pem.as_bytes()) {
            Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
            Ok(PrivateKeyDer::Pkcs8(key)) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok(),
            _ => None,
        };
        key.map(|key| Self(key.into()))
            .ok_or_else(|| "it is not an RSA key in PEM, as GitHub gives it".into())
    }
}

impl std::fmt::Debug for AppKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("AppKey").finish_non_exhaustive()
    }
}
