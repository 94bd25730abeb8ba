//! Where an upstream's files are, and how a request for one proves who sends it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use object_store::ClientOptions;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::signer::Signer;
use reqwest::{Client, Method, RequestBuilder, Url};

use super::{Upstream, client_for, netrc};

const SIGNATURE_LIFETIME: Duration = Duration::from_hours(1);

pub(super) struct Location {
    /// The configured URL, without Nix's parameters or a final slash.
    pub(super) name: String,
    /// What `?priority=` says, which comes before what the upstream says of itself.
    pub(super) priority: Option<i64>,
    http: Client,
    /// An `http` or `https` URL that ends in a slash.
    base: Url,
    access: Access,
}

enum Access {
    Open,
    Netrc(PathBuf),
    Bucket { signer: Box<AmazonS3>, folder: String },
}

/// Accepts the URL of an upstream, or says what is wrong without repeating it.
pub fn check_url(text: &str) -> Result<Url, String> {
    let is_known = |url: &Url| matches!(url.scheme(), "http" | "https" | "s3") && url.has_host();
    let url = Url::parse(text).ok().filter(is_known);
    let url = url.ok_or("write it like https://cache.example.org or s3://BUCKET")?;
    match url.password() {
        Some(_) => Err("every job would show its password; put that in a `netrc_file`".into()),
        None => Ok(url),
    }
}

impl Location {
    pub(super) fn new(upstream: &Upstream) -> Result<Self, String> {
        let mut url =
            check_url(&upstream.url).map_err(|why| format!("the URL of an upstream: {why}"))?;
        let parameters: HashMap<_, _> = url.query_pairs().into_owned().collect();
        url.set_query(None);
        let name = url.as_str().trim_end_matches('/').to_owned();
        let located = || {
            if upstream.public_keys.is_empty() {
                return Err("it needs a public key to check its paths with".into());
            }
            let priority = parameters.get("priority").map(|number| number.parse());
            let priority = priority.transpose().map_err(|_| "its priority is not a number")?;
            let (base, access) = match url.scheme() {
                "s3" => bucket(upstream, &url, &parameters)?,
                _ => server(upstream, &name)?,
            };
            Ok(Self { name: name.clone(), priority, http: client_for(&base)?, base, access })
        };
        located().map_err(|why: String| format!("the upstream {name}: {why}"))
    }

    /// A request for a file, which a narinfo may also name by a whole URL.
    pub(super) async fn get(&self, file: &str) -> Result<RequestBuilder, String> {
        let url = self.url(file).await?;
        let is_own = url.origin() == self.base.origin();
        let request = self.http.get(url);
        let Access::Netrc(path) = &self.access else { return Ok(request) };
        if !is_own {
            return Ok(request);
        }
        let (path, base) = (path.clone(), self.base.clone());
        let read = tokio::task::spawn_blocking(move || netrc::read(&path, &base)).await;
        let login = read.map_err(|error| error.to_string())??;
        Ok(request.basic_auth(login.name, Some(login.password)))
    }

    /// A URL that is enough to get a file. A password would open every file, so it is never shared.
    pub(super) async fn open_url(&self, file: &str) -> Option<Url> {
        let url = self.url(file).await.ok()?;
        let needs_password =
            matches!(self.access, Access::Netrc(_)) && url.origin() == self.base.origin();
        (!needs_password).then_some(url)
    }

    async fn url(&self, file: &str) -> Result<Url, String> {
        match &self.access {
            Access::Bucket { signer, folder } if !file.contains("://") => {
                let key = Path::from(format!("{folder}/{file}"));
                let signed = signer.signed_url(Method::GET, &key, SIGNATURE_LIFETIME).await;
                signed.map_err(|error| error.to_string())
            }
            _ => self.base.join(file).map_err(|error| error.to_string()),
        }
    }
}

fn server(upstream: &Upstream, name: &str) -> Result<(Url, Access), String> {
    if upstream.access_key_id.is_some() || upstream.secret_key.is_some() {
        return Err("an access key is for an s3:// URL; give this one a `netrc_file`".into());
    }
    let base = Url::parse(&format!("{name}/")).map_err(|error| error.to_string())?;
    let Some(path) = upstream.netrc_file.clone() else { return Ok((base, Access::Open)) };
    netrc::read(&path, &base)?;
    Ok((base, Access::Netrc(path)))
}

/// Reads Nix's parameters `endpoint`, `scheme` and `region`.
fn bucket(
    upstream: &Upstream,
    url: &Url,
    parameters: &HashMap<String, String>,
) -> Result<(Url, Access), String> {
    if upstream.netrc_file.is_some() {
        return Err("a bucket takes `access_key_id` and `secret_key_file`, not a netrc".into());
    }
    let parameter = |name| parameters.get(name).map(String::as_str);
    let (bucket, folder) = (url.host_str().unwrap_or_default(), url.path().trim_matches('/'));
    let (scheme, region) =
        (parameter("scheme").unwrap_or("https"), parameter("region").unwrap_or("us-east-1"));
    let endpoint = match parameter("endpoint") {
        Some(url) if url.contains("://") => url.trim_end_matches('/').into(),
        Some(host) => format!("{scheme}://{host}"),
        None => format!("{scheme}://s3.{region}.amazonaws.com"),
    };
    let base = format!("{}/", format!("{endpoint}/{bucket}/{folder}").trim_end_matches('/'));
    let base = Url::parse(&base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let base = base.ok_or("its endpoint is not like s3.example.org or http://host:9000")?;
    let (id, secret) = match (&upstream.access_key_id, &upstream.secret_key) {
        (Some(id), Some(secret)) => (id, secret),
        (None, None) => return Ok((base, Access::Open)),
        _ => return Err("give both `access_key_id` and `secret_key_file`, or neither".into()),
    };
    // The signer makes a client too, which it never uses, and which wants TLS to be set up.
    client_for(&base)?;
    let signer = AmazonS3Builder::new()
        .with_endpoint(endpoint)
        .with_region(region)
        .with_bucket_name(bucket)
        .with_access_key_id(id)
        .with_secret_access_key(secret)
        .with_client_options(ClientOptions::new().with_no_system_certificates(true))
        .build()
        .map_err(|error| error.to_string())?;
    Ok((base, Access::Bucket { signer: signer.into(), folder: folder.into() }))
}
