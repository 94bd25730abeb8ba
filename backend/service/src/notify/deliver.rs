//! One try at telling a webhook or a program. Dropping it ends it.

use std::ffi::OsString;
use std::process::Stdio;
use std::str::FromStr;
use std::{env, io};

use reqwest::Url;
use reqwest::header::CONTENT_TYPE;
use rustix::process::{Pid, Signal, kill_process_group};
use tally_protocol::client::{http_builder, root_cause};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

/// All that a program gets of the service's environment, where any other variable may be a secret.
const PASSED_VARIABLES: [&str; 8] =
    ["PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR", "SSL_CERT_FILE", "NIX_SSL_CERT_FILE"];

/// The URL of a webhook. It cannot be printed, since such a URL is usually a secret.
#[derive(Clone)]
pub struct Webhook(Url);

impl FromStr for Webhook {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url =
            Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self).ok_or_else(|| "it is not a URL like https://ci.example.org/hook".into())
    }
}

pub(super) enum Recipient<'a> {
    Webhook(&'a Webhook),
    Program(&'a OsString, &'a [OsString]),
}

impl Recipient<'_> {
    /// The error says what went wrong, and never holds a URL.
    pub(super) async fn tell(self, json: Vec<u8>) -> Result<(), String> {
        match self {
            Self::Webhook(Webhook(url)) => match post(url, json).await {
                Ok(status) if status.is_success() => Ok(()),
                Ok(status) => Err(format!("it answered {status}")),
                Err(error) => Err(root_cause(&error.without_url())),
            },
            Self::Program(program, arguments) => match run(program, arguments, &json).await {
                Ok(status) if status.success() => Ok(()),
                Ok(status) => Err(format!("it ended with {status}")),
                Err(error) => Err(format!("cannot run {}: {error}", program.display())),
            },
        }
    }
}

async fn post(url: &Url, json: Vec<u8>) -> reqwest::Result<reqwest::StatusCode> {
    // A redirect would turn the POST into a GET, whose success would pass for a delivery.
    let http = http_builder(url)
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("tally/", env!("CARGO_PKG_VERSION")))
        .build()?;
    let request = http.post(url.clone()).header(CONTENT_TYPE, "application/json").body(json);
    Ok(request.send().await?.status())
}

async fn run(
    program: &OsString,
    arguments: &[OsString],
    json: &[u8],
) -> io::Result<std::process::ExitStatus> {
    let variables = PASSED_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?)));
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(variables).process_group(0);
    let mut group = Group(command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?);
    if let Some(mut input) = group.0.stdin.take() {
        // A program need not read it. Its status says how it went.
        drop(input.write_all(json).await);
    }
    group.0.wait().await
}

/// A program that is killed with its children, unless it has ended.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            // It fails only if they are all gone.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}
