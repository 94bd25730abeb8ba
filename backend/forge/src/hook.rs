//! Checking a hook, and reading which ref it is about.

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use ring::hmac::{self, HMAC_SHA256, Key};
use serde::Deserialize;
use tally_model::nix::GitRef;

use crate::{Forge, Kind};

/// Word that a ref may have changed. A ping, or an event of another kind, names none.
#[derive(Debug, PartialEq, Eq)]
pub struct Hook {
    pub repository: Option<String>,
    pub changed: Option<GitRef>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum HookRefusal {
    WrongSignature,
    Malformed,
}

#[derive(Deserialize)]
struct Payload {
    repository: Option<Repository>,
    /// GitLab's word for the repository.
    project: Option<Repository>,
    #[serde(rename = "ref")]
    name: Option<String>,
    /// An event that creates or deletes a ref has this, and may have the ref's short name.
    ref_type: Option<String>,
    pull_request: Option<Numbered>,
    object_kind: Option<String>,
    object_attributes: Option<Numbered>,
}

#[derive(Deserialize)]
struct Repository {
    #[serde(alias = "path_with_namespace")]
    full_name: Option<String>,
}

#[derive(Deserialize)]
struct Numbered {
    #[serde(alias = "iid")]
    number: Option<u64>,
}

/// The signature of a body as GitHub writes it, which Tally's own webhook does too.
pub fn signature(secret: &str, body: &[u8]) -> String {
    format!("sha256={}", hex::encode(hmac::sign(&key(secret), body)))
}

fn key(secret: &str) -> Key {
    Key::new(HMAC_SHA256, secret.as_bytes())
}

impl Forge {
    pub fn read_hook(&self, headers: &HeaderMap, body: &[u8]) -> Result<Hook, HookRefusal> {
        let header = |name| headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
        let secret = self.hook_secret.as_deref().ok_or(HookRefusal::WrongSignature)?;
        let from_hex = |digits| hex::decode(digits).unwrap_or_default();
        let (signed, given) = match self.kind {
            Kind::GitHub => {
                (body, from_hex(header("x-hub-signature-256").trim_start_matches("sha256=")))
            }
            Kind::Gitea => (body, from_hex(header("x-gitea-signature"))),
            Kind::Forgejo => (body, from_hex(header("x-forgejo-signature"))),
            // It sends the secret itself. Comparing signatures of the two takes constant time.
            Kind::GitLab => {
                let given = hmac::sign(&key(secret), header("x-gitlab-token").as_bytes());
                (secret.as_bytes(), given.as_ref().into())
            }
        };
        hmac::verify(&key(secret), signed, &given).map_err(|_| HookRefusal::WrongSignature)?;

        // A new hook on GitHub sends a form unless it is told otherwise.
        let payload = match header(CONTENT_TYPE.as_str()) {
            "application/x-www-form-urlencoded" => {
                let field = form_urlencoded::parse(body).find(|(name, _)| name == "payload");
                serde_json::from_str(&field.unwrap_or_default().1)
            }
            _ => serde_json::from_slice(body),
        };
        payload.map(Payload::hook).map_err(|_| HookRefusal::Malformed)
    }
}

impl Payload {
    fn hook(self) -> Hook {
        let merge =
            self.object_attributes.filter(|_| self.object_kind.as_deref() == Some("merge_request"));
        let pull = self.pull_request.or(merge).and_then(|it| it.number).map(GitRef::Pull);
        let pushed = self.name.and_then(|name| match self.ref_type.as_deref() {
            _ if name.starts_with("refs/") => name.parse().ok(),
            Some("branch") => GitRef::branch(&name).ok(),
            Some("tag") => GitRef::tag(&name).ok(),
            _ => None,
        });
        let mut names = [self.repository, self.project].into_iter().flatten();
        Hook { repository: names.find_map(|it| it.full_name), changed: pull.or(pushed) }
    }
}
