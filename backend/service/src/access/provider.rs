//! OpenID Connect's code flow with PKCE. Nothing is kept between its two halves: the state, the nonce
//! and the verifier all follow from one secret, which the browser holds.

use std::error::Error as StdError;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tally_client::http_builder;
use tally_model::text::printable;

use super::secret;
use crate::SsoConfig;

const TIMEOUT: Duration = Duration::from_secs(10);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub(super) struct Provider<'a> {
    config: &'a SsoConfig,
    client: Client,
}

/// Who the provider says that somebody is.
pub(super) struct Person {
    /// Never changes, and is never somebody else's.
    pub(super) subject: String,
    pub(super) name: String,
    pub(super) groups: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Claims {
    #[serde(flatten)]
    all: Map<String, Value>,
}

impl AdditionalClaims for Claims {}

#[derive(Debug, thiserror::Error)]
enum CallError {
    #[error(transparent)]
    Failed(#[from] reqwest::Error),
    #[error(transparent)]
    Malformed(#[from] openidconnect::http::Error),
}

impl<'a> Provider<'a> {
    /// Asks the provider for its addresses and keys, which it may change at any time.
    pub(super) async fn discover(
        config: &'a SsoConfig,
        issuer: &str,
        back: String,
    ) -> Result<Self, String> {
        let issuer = IssuerUrl::new(issuer.into()).map_err(causes)?;
        let metadata = CoreProviderMetadata::discover_async(issuer, &call).await.map_err(causes)?;
        let (id, secret) = (ClientId::new(config.client_id.clone()), config.client_secret.clone());
        let client =
            CoreClient::from_provider_metadata(metadata, id, secret.map(ClientSecret::new));
        Ok(Self {
            config,
            client: client.set_redirect_uri(RedirectUrl::new(back).map_err(causes)?),
        })
    }

    /// Where to send the browser that holds this secret.
    pub(super) fn login_url(&self, secret: &str) -> String {
        let (state, nonce) = (CsrfToken::new(state(secret)), nonce(secret));
        let request = self.client.authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            || state,
            || nonce,
        );
        let request = request
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier(secret)));
        request.add_scopes(self.config.scopes.iter().cloned().map(Scope::new)).url().0.into()
    }

    /// Exchanges the code with which that browser has come back.
    pub(super) async fn person(&self, secret: &str, code: &str) -> Result<Person, String> {
        let request =
            self.client.exchange_code(AuthorizationCode::new(code.into())).map_err(causes)?;
        let tokens = request
            .set_pkce_verifier(verifier(secret))
            .request_async(&call)
            .await
            .map_err(causes)?;
        let token = tokens.extra_fields().id_token().ok_or("it gave no ID token")?;
        let checked =
            token.claims(&self.client.id_token_verifier(), &nonce(secret)).map_err(causes)?;
        // The library has checked these very bytes, but drops the claims that it does not know.
        let payload =
            URL_SAFE_NO_PAD.decode(token.to_string().split('.').nth(1).unwrap_or_default());
        let mut claims: Map<String, Value> =
            serde_json::from_slice(&payload.map_err(causes)?).map_err(causes)?;
        let more =
            self.client.user_info(tokens.access_token().clone(), Some(checked.subject().clone()));
        if let Some(request) = more.ok().filter(|_| !claims.contains_key(&self.config.groups_claim))
        {
            let more: UserInfoClaims<Claims, CoreGenderClaim> =
                request.request_async(&call).await.map_err(causes)?;
            claims.extend(
                serde_json::to_value(more)
                    .map_err(causes)?
                    .as_object()
                    .cloned()
                    .unwrap_or_default(),
            );
        }
        let mut names = ["preferred_username", "email", "sub"]
            .into_iter()
            .filter_map(|it| claims.get(it)?.as_str());
        let groups = match claims.get(&self.config.groups_claim) {
            Some(Value::Array(groups)) => groups.as_slice(),
            one => one.map(std::slice::from_ref).unwrap_or_default(),
        };
        Ok(Person {
            subject: secret::hash(&format!(
                "{:?}",
                (checked.issuer().as_str(), checked.subject().as_str())
            ))
            .to_string(),
            name: format!(
                "{:.48}",
                printable(names.find(|name| !name.trim().is_empty()).unwrap_or("user").trim())
            ),
            groups: groups.iter().filter_map(Value::as_str).map(String::from).collect(),
        })
    }
}

/// What the provider must send back to the browser that holds this secret.
pub(super) fn state(secret: &str) -> String {
    secret::hash(&format!("state {secret}")).to_string()
}

fn nonce(secret: &str) -> Nonce {
    Nonce::new(secret::hash(&format!("nonce {secret}")).to_string())
}

fn verifier(secret: &str) -> PkceCodeVerifier {
    PkceCodeVerifier::new(secret::hash(&format!("verifier {secret}")).to_string())
}

async fn call(request: HttpRequest) -> Result<HttpResponse, CallError> {
    let request = reqwest::Request::try_from(request)?;
    let http =
        http_builder(request.url()).redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT);
    let response = http.build()?.execute(request).await?;
    let mut answer = openidconnect::http::Response::builder().status(response.status());
    answer.headers_mut().into_iter().for_each(|headers| headers.clone_from(response.headers()));
    Ok(answer.body(response.bytes().await?.into())?)
}

fn causes(error: impl StdError + 'static) -> String {
    let all = std::iter::successors(Some(&error as &dyn StdError), |error| (*error).source());
    Vec::from_iter(all.map(ToString::to_string)).join(": ")
}
