//! An S3 bucket, or a folder in one.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::buffered::BufWriter;
use object_store::path::Path;
use object_store::signer::Signer;
use object_store::{
    ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig,
};
use tokio::io::{AsyncRead, AsyncWriteExt};

use crate::{CacheError, Pieces};

type Result<T> = std::result::Result<T, CacheError>;

/// An upload holds at most three of these in memory.
const PART_BYTES: usize = 8 << 20;

/// How to reach a bucket.
#[derive(Clone, Default)]
pub struct BucketConfig {
    /// `s3://BUCKET` or `s3://BUCKET/FOLDER`.
    pub url: Option<String>,
    /// The server, unless it is Amazon's.
    pub endpoint: Option<String>,
    /// The region, which most other servers ignore.
    pub region: Option<String>,
    /// Whether the bucket is named in the host, and not in the path.
    pub virtual_host: bool,
    pub access_key_id: String,
    pub secret_key: Option<String>,
    /// What goes with a key that is temporary.
    pub session_token: Option<String>,
}

impl BucketConfig {
    /// Fills in what is not configured from the variables that AWS's own tools read. It never asks
    /// a machine for its role.
    pub fn with_environment(&self) -> Self {
        let variable = |names: &[&str]| {
            let values = names.iter().filter_map(|name| std::env::var(name).ok());
            values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
        };
        let mut config = self.clone();
        // The parts of one key are never mixed with those of another.
        if self.access_key_id.is_empty() && self.secret_key.is_none() {
            config.access_key_id = variable(&["AWS_ACCESS_KEY_ID"]).unwrap_or_default();
            config.secret_key = variable(&["AWS_SECRET_ACCESS_KEY"]);
            config.session_token = variable(&["AWS_SESSION_TOKEN"]);
            config.region = config.region.or(variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]));
            config.endpoint =
                config.endpoint.or(variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]));
        }
        config
    }

    /// Refuses what could not go into a request.
    pub fn check(&self) -> std::result::Result<(), String> {
        let Some(url) = &self.url else { return Ok(()) };
        let bucket = url.trim_start_matches("s3://").split('/').next().unwrap_or_default();
        let is_url = |url: &str| {
            reqwest::Url::parse(url).is_ok_and(|it| matches!(it.scheme(), "http" | "https"))
        };
        let is_plain = |text: &String| text.bytes().all(|byte| byte.is_ascii_graphic());
        let is_region = |text: &String| {
            text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
        };
        Err(if !self.endpoint.as_deref().is_none_or(is_url) {
            "the bucket's endpoint must be a URL like https://s3.example.org"
        } else if !self.endpoint_for(bucket).as_deref().is_none_or(is_url) {
            "`storage.virtual_host` needs an endpoint with a host's name, not an IP address"
        } else if !self.region.as_ref().is_none_or(is_region) {
            "the bucket's region must be a word like eu-west-1"
        } else if !is_plain(&self.access_key_id)
            || !self.session_token.as_ref().is_none_or(is_plain)
        {
            "the bucket's access key id or session token has characters that none has"
        } else {
            return Ok(());
        }
        .into())
    }

    /// The server's URL, with the bucket in its host if that is where it belongs.
    fn endpoint_for(&self, bucket: &str) -> Option<String> {
        let endpoint = self.endpoint.as_deref()?.trim_end_matches('/');
        Some(match endpoint.split_once("://") {
            Some((scheme, host))
                if self.virtual_host && !host.starts_with(&format!("{bucket}.")) =>
            {
                format!("{scheme}://{bucket}.{host}")
            }
            _ => endpoint.into(),
        })
    }
}

/// A bucket that has answered.
#[derive(Clone, Debug)]
pub struct Bucket {
    store: Arc<AmazonS3>,
    folder: Path,
}

impl Bucket {
    /// Connects, and tries a write. Everything goes below the configured folder and then `farm`.
    pub async fn open(config: &BucketConfig, farm: &str) -> Result<Self> {
        let config = config.with_environment();
        // An error means that a provider is installed already.
        #[allow(deprecated, reason = "the other provider adds minutes to a cold build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let place = config.url.as_deref().unwrap_or_default().trim_start_matches("s3://");
        let (name, folder) = place.split_once('/').unwrap_or((place, ""));
        let is_plain = config.endpoint.as_ref().is_some_and(|url| url.starts_with("http:"));
        let options = ClientOptions::new()
            .with_allow_http(is_plain)
            .with_no_system_certificates(is_plain)
            .with_timeout_disabled()
            .with_read_timeout(Duration::from_secs(60));
        // Callers try again by themselves, and a worker's call must not outlast its lease.
        let retry_timeout = Duration::from_secs(5);
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(name)
            .with_region(config.region.as_deref().unwrap_or("us-east-1"))
            .with_access_key_id(&config.access_key_id)
            .with_secret_access_key(config.secret_key.as_deref().unwrap_or_default())
            .with_virtual_hosted_style_request(config.virtual_host)
            .with_client_options(options)
            .with_retry(RetryConfig { max_retries: 2, retry_timeout, ..RetryConfig::default() });
        if let Some(endpoint) = config.endpoint_for(name) {
            builder = builder.with_endpoint(endpoint);
        }
        if let Some(token) = &config.session_token {
            builder = builder.with_token(token);
        }
        let folder = Path::from(format!("{folder}/{farm}"));
        let bucket = Self { store: Arc::new(builder.build()?), folder };
        bucket.store.put(&bucket.path("farm"), farm.to_owned().into()).await?;
        Ok(bucket)
    }

    /// Does all that a service does to a bucket, in a folder that it leaves empty.
    pub async fn try_out(config: &BucketConfig) -> Result<()> {
        let bucket = Self::open(config, "doctor").await?;
        bucket.get("farm", None).await?;
        bucket.list("").try_next().await?;
        bucket.delete(vec!["farm".into()]).await
    }

    /// The object appears whole or not at all.
    pub(crate) async fn put(&self, key: &str, mut content: impl AsyncRead + Unpin) -> Result<()> {
        let writer = BufWriter::with_capacity(self.store.clone(), self.path(key), PART_BYTES);
        let mut writer = writer.with_max_concurrency(2);
        if let Err(error) = tokio::io::copy(&mut content, &mut writer).await {
            // Parts that stay behind are for the bucket's lifecycle rule.
            drop(writer.abort().await);
            return Err(unwrapped(error));
        }
        writer.shutdown().await.map_err(unwrapped)
    }

    /// The object's length, and its content or this part of it.
    pub(crate) async fn get(
        &self,
        key: &str,
        range: Option<Range<u64>>,
    ) -> Result<Option<(u64, Pieces)>> {
        let options = GetOptions { range: range.map(Into::into), ..GetOptions::default() };
        let found = if_found(self.store.get_opts(&self.path(key), options).await)?;
        Ok(found.map(|it| (it.meta.size, it.into_stream().map_err(io::Error::other).boxed())))
    }

    /// A URL that is enough to read the object, for this long.
    pub(crate) async fn signed_url(&self, key: &str, lifetime: Duration) -> Result<String> {
        Ok(self.store.signed_url(reqwest::Method::GET, &self.path(key), lifetime).await?.into())
    }

    pub(crate) async fn get_range(&self, key: &str, range: Range<u64>) -> Result<Bytes> {
        Ok(if_found(self.store.get_range(&self.path(key), range).await)?.unwrap_or_default())
    }

    pub(crate) async fn size(&self, key: &str) -> Result<Option<u64>> {
        Ok(if_found(self.store.head(&self.path(key)).await)?.map(|meta| meta.size))
    }

    pub(crate) fn list(&self, folder: &str) -> BoxStream<'static, Result<ObjectMeta>> {
        self.store.list(Some(&self.path(folder))).map_err(CacheError::from).boxed()
    }

    pub(crate) async fn delete(&self, keys: Vec<String>) -> Result<()> {
        let paths = Vec::from_iter(keys.iter().map(|key| Ok(self.path(key))));
        let mut deleted = self.store.delete_stream(stream::iter(paths).boxed());
        while let Some(outcome) = deleted.next().await {
            if_found(outcome)?;
        }
        Ok(())
    }

    fn path(&self, key: &str) -> Path {
        Path::from_iter(self.folder.parts().chain(Path::from(key).parts()))
    }
}

/// The writer reports the bucket's errors as if they were a file's.
fn unwrapped(error: io::Error) -> CacheError {
    error.downcast().map_or_else(CacheError::Io, CacheError::Bucket)
}

fn if_found<T>(result: object_store::Result<T>) -> object_store::Result<Option<T>> {
    match result {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_that_cannot_be_called_is_refused() {
        for (endpoint, problem) in
            [("http://127.0.0.1:1", "not an IP address"), ("s3.example.org", "a URL like")]
        {
            let (url, endpoint) = (Some("s3://farm".into()), Some(endpoint.into()));
            let config =
                BucketConfig { url, endpoint, virtual_host: true, ..BucketConfig::default() };
            assert!(config.check().unwrap_err().contains(problem));
        }
    }

    #[test]
    fn a_virtual_host_has_the_buckets_name_once() {
        for (endpoint, virtual_host, expected) in [
            ("https://s3.example.org/", false, "https://s3.example.org"),
            ("https://s3.example.org", true, "https://farm.s3.example.org"),
            ("https://farm.s3.example.org", true, "https://farm.s3.example.org"),
        ] {
            let config = BucketConfig {
                endpoint: Some(endpoint.into()),
                virtual_host,
                ..BucketConfig::default()
            };
            assert_eq!(config.endpoint_for("farm").unwrap(), expected);
        }
    }
}
