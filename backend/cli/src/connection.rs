//! Finds the service and a token for it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use tally_client::Client;
use tally_client::data_dir::{ADMIN_TOKEN_FILE, URL_FILE, WORKER_TOKEN_FILE, WhileServing};
use tally_model::failure::{Failure, Result};
use tally_model::text;

use crate::output;

/// Where the service is. A secret is never a flag, because every user can read command lines.
#[derive(clap::Args)]
#[command(next_help_heading = "Finding the service")]
pub(crate) struct Connection {
    /// The service's address, or several with commas between [default: TALLY_URL, else `url` in the
    /// data directory]
    #[arg(long)]
    url: Option<String>,
    /// A file that holds the token [default: TALLY_TOKEN, else the file TALLY_TOKEN_FILE, else the
    /// token in the data directory, for that directory's service only]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The data directory [default: TALLY_DATA_DIR, else ~/.local/share/tally]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl Connection {
    /// The service that keeps its files here, whatever the environment says.
    pub(crate) fn to(url: &str, data_dir: &Path) -> Self {
        let token_file = Some(data_dir.join(ADMIN_TOKEN_FILE));
        Self { url: Some(url.into()), token_file, data_dir: Some(data_dir.into()) }
    }

    pub(crate) fn data_dir(&self) -> PathBuf {
        self.data_dir.clone().unwrap_or_else(usual_data_dir)
    }

    /// A client for a person. A mistyped `--data-dir` must not lead them to another farm, so only
    /// one directory is tried.
    pub(crate) fn client(&self) -> Result<Client> {
        let client = self.connect(&self.data_dir(), ADMIN_TOKEN_FILE)?;
        Ok(client.with_warnings(|warning| output::warn(warning)))
    }

    pub(crate) fn worker_client(&self) -> Result<Client> {
        self.connect(&self.workers_service_dir(), WORKER_TOKEN_FILE)
    }

    /// Whether a worker has an address to call, and a token that may go there.
    pub(crate) fn is_announced(&self) -> bool {
        let names_both = self.named_url().is_some() && !matches!(self.named_token(), Ok(None));
        names_both || self.workers_service_dir().join(URL_FILE).exists()
    }

    /// A worker's own data directory may or may not be the service's.
    fn workers_service_dir(&self) -> PathBuf {
        let own = self.data_dir();
        let is_the_services = own.join(URL_FILE).exists() || own.join(WORKER_TOKEN_FILE).exists();
        if is_the_services { own } else { usual_data_dir() }
    }

    fn named_url(&self) -> Option<String> {
        self.url.clone().or_else(|| variable("TALLY_URL"))
    }

    fn named_token(&self) -> Result<Option<String>> {
        let named_file = |file: &Path| read(file, "it should hold a token").map(Some);
        match (&self.token_file, variable("TALLY_TOKEN"), variable("TALLY_TOKEN_FILE")) {
            (Some(file), ..) => named_file(file),
            (None, Some(token), _) => Ok(Some(token)),
            (None, None, Some(file)) => named_file(file.as_ref()),
            (None, None, None) => Ok(None),
        }
    }

    /// A token that nobody named goes only to the address that its own service announced. No token
    /// goes to an announced address unless that service is running.
    fn connect(&self, data_dir: &Path, token_name: &str) -> Result<Client> {
        let (url_file, token_file) = (data_dir.join(URL_FILE), data_dir.join(token_name));
        let announced = || read(&url_file, "start `tally serve`, or set TALLY_URL to a service");
        let while_serving = |url: &str, token: &str| -> Result<Client> {
            let guard = WhileServing { data_dir: data_dir.into(), url: url.trim().into() };
            Ok(Client::new(url.trim(), token)?.guarded(guard))
        };
        let url = self.named_url().map_or_else(announced, Ok)?;
        match self.named_token()? {
            Some(token) if self.named_url().is_none() => return while_serving(&url, &token),
            Some(token) => return Ok(Client::new(url.trim(), &token)?),
            None => {}
        }
        let token = read(&token_file, "set TALLY_TOKEN, or pass --token-file")?;
        let named = Client::new(url.trim(), &token)?;
        let home = announced().and_then(|url| while_serving(&url, &token)).ok();
        let is_named = |home: &Client| named.urls().iter().all(|url| stands_for(url, home.url()));
        home.filter(is_named).ok_or_else(|| {
            Failure::bad_input(format!(
                "{} goes only to the address in {}; for another, set TALLY_TOKEN or pass --token-file",
                token_file.display(),
                url_file.display()
            ))
        })
    }
}

/// `localhost` is two addresses, and the caller then dials only the one that was announced.
fn stands_for(named: &str, announced: &str) -> bool {
    let spelt_out = |address| named.replacen("http://localhost", &format!("http://{address}"), 1);
    named == announced || ["127.0.0.1", "[::1]"].map(spelt_out).iter().any(|url| url == announced)
}

fn usual_data_dir() -> PathBuf {
    let named = env::var_os("TALLY_DATA_DIR").filter(|value| !value.is_empty());
    named.map_or_else(tally_service::default_data_dir, PathBuf::from)
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn read(file: &Path, advice: &str) -> Result<String> {
    let bytes = fs::read(file).map_err(|error| error.to_string());
    bytes.and_then(|bytes| text::decode(&bytes)).map_err(|problem| {
        Failure::bad_input(format!("cannot read {}: {problem}; {advice}", file.display()))
    })
}
