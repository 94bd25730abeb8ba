//! A chromedriver on loopback, with a Chromium that cannot outlive the test.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use fantoccini::{Client, ClientBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::{Semaphore, SemaphorePermit};

/// Ends its whole process group once its input closes, as it does however the test ends.
const KEEPER: &str = "chromedriver --port=0 </dev/null & exec >&-; read -r _; kill -KILL 0";

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage \
    --no-proxy-server --window-size=1280,900";

/// A browser takes about a core and half a gigabyte.
static ROOM: Semaphore = Semaphore::const_new(2);

pub(crate) struct Chromium {
    keeper: Child,
    url: String,
    home: TempDir,
    _room: SemaphorePermit<'static>,
}

impl Chromium {
    pub(crate) async fn start() -> Self {
        let (_room, home) = (ROOM.acquire().await.unwrap(), TempDir::new().unwrap());
        let mut command = Command::new("sh");
        command.args(["-c", KEEPER]).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let keeper = command.env("HOME", home.path()).env("TMPDIR", home.path()).spawn().unwrap();
        let mut chromium = Self { keeper, url: String::new(), home, _room };
        let output = BufReader::new(chromium.keeper.stdout.as_mut().unwrap());
        let port = output.lines().map_while(Result::ok).find_map(|line| {
            Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
        });
        let port = port.expect("chromedriver did not start; ./check installs it and chromium");
        chromium.url = format!("http://127.0.0.1:{port}");
        chromium
    }

    pub(crate) async fn open(&self) -> Client {
        let mut flags: Vec<_> = FLAGS.split_whitespace().map(String::from).collect();
        flags.push(format!("--user-data-dir={}/profile", self.home.path().display()));
        let is_root = self.home.path().metadata().unwrap().uid() == 0;
        flags.extend(is_root.then(|| "--no-sandbox".into()));
        let capabilities = [
            ("goog:chromeOptions".into(), json!({ "args": flags })),
            ("goog:loggingPrefs".into(), json!({ "browser": "WARNING" })),
        ];
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(capabilities.into_iter().collect()).connect(&self.url).await.unwrap()
    }

    /// A command of chromedriver's own, beyond the WebDriver standard.
    pub(crate) async fn extension(&self, client: &Client, path: &str, body: Value) -> Value {
        let session = client.session_id().await.unwrap().unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let request = http.post(format!("{}/session/{session}/{path}", self.url)).json(&body);
        let reply = request.send().await.unwrap().error_for_status().unwrap();
        reply.json::<Value>().await.unwrap()["value"].take()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // This closes its input first.
        drop(self.keeper.wait());
    }
}
