//! Getting and checking one narinfo.

use reqwest::{Client, StatusCode, Url};
use tally_protocol::client::{http_builder, root_cause};
use tally_protocol::nix::StorePath;

use super::Upstream;
use crate::narinfo::{MAX_NARINFO_BYTES, NarInfo};
use crate::signing::{PublicKey, is_signed};

#[derive(Debug)]
pub(super) struct Fetcher {
    http: Client,
    /// Without Nix's parameters, and ending in a slash.
    base: Url,
}

impl Fetcher {
    pub(super) fn new(upstream: &Upstream) -> Result<Self, String> {
        let url = Url::parse(&upstream.url).ok();
        let mut base =
            url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
                format!(
                    "the upstream {:?} is not a URL like https://cache.example.org",
                    upstream.url
                )
            })?;
        if base.password().is_some() {
            return Err(format!(
                "the URL of the upstream {} holds a password, which every job would show",
                base.host_str().unwrap_or_default()
            ));
        }
        base.set_query(None);
        base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
        if upstream.public_keys.is_empty() {
            return Err(format!("the upstream {base} needs a public key to check its paths with"));
        }
        let http = http_builder(&base).build().map_err(|error| root_cause(&error))?;
        Ok(Self { http, base })
    }

    pub(super) fn name(&self) -> &str {
        self.base.as_str()
    }

    /// The size of the path's NAR, if the upstream has it to be trusted. An error says that the
    /// upstream is not working; one bad narinfo does not.
    pub(super) async fn nar_bytes(
        &self,
        path: &StorePath,
        keys: &[PublicKey],
    ) -> Result<Option<u64>, String> {
        let body = self.get(path).await.map_err(|error| root_cause(&error))?;
        let checked = body.map(|body| check(&body, path, keys)).transpose();
        Ok(checked.unwrap_or_else(|why| {
            tracing::warn!("{path} is not taken from the upstream {}: {why}", self.name());
            None
        }))
    }

    /// The narinfo, or as much of it as shows that it is too long.
    async fn get(&self, path: &StorePath) -> reqwest::Result<Option<Vec<u8>>> {
        let url = format!("{}{}.narinfo", self.base, path.hash_part());
        let mut response = self.http.get(url).send().await?;
        // S3 answers 403 for what is not there, unless the bucket may be listed.
        let is_miss = matches!(
            response.status(),
            StatusCode::NOT_FOUND | StatusCode::FORBIDDEN | StatusCode::GONE
        );
        if !is_miss {
            response.error_for_status_ref()?;
        }
        // A miss is read too, or its connection could not be used again.
        let mut body = Vec::new();
        while body.len() <= MAX_NARINFO_BYTES
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        Ok((!is_miss).then_some(body))
    }
}

fn check(body: &[u8], path: &StorePath, keys: &[PublicKey]) -> Result<u64, String> {
    let NarInfo { info, .. } = NarInfo::parse(body)?;
    if info.path != *path {
        Err(format!("its narinfo is that of {}", info.path))
    } else if !is_signed(&info, keys) {
        Err("none of the upstream's public keys has signed it".into())
    } else {
        Ok(info.nar_bytes)
    }
}
