//! The worker's secrets, and the addresses to which each may go.
//!
//! A secret is for one farm. It goes to the addresses with which it was first used, and to any
//! other only once the service there has proved that it knows the secret already.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, fs};

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use tally_client::{Client, ClientError, Guard};
use tally_model::Digest;
use tally_protocol::api::{Challenge, Proof};
use tempfile::NamedTempFile;

use crate::enrol::Refusals;
use crate::ledger::Ledger;
use crate::{WorkerError, blocking, lock};

const FILE: &str = "credentials.json";
const CALL_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Serialize, Deserialize)]
struct Credentials {
    /// The ledger that the secrets belong to. With any other ledger they are void.
    ledger: String,
    farms: Vec<Farm>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Farm {
    secret: String,
    addresses: Vec<String>,
}

/// The worker's secret for one farm, and clients that call only that farm.
pub(crate) struct FarmClients {
    pub(crate) secret: String,
    /// A client whose token is the worker's secret.
    pub(crate) client: Client,
    /// A client with the shared token, for the call whose body has the secret.
    pub(crate) enrolling: Client,
}

/// The secret for the farm that `shared` calls. At a new address, this waits until the service has
/// said whether it knows any.
pub(crate) async fn choose(
    shared: &Client,
    ledger: &Ledger,
    state_dir: &Path,
) -> Result<FarmClients, WorkerError> {
    let path = state_dir.join(FILE);
    let unusable = WorkerError::at(&path);
    let mut all = Credentials::load(&path, ledger.identity()).map_err(&unusable)?;
    let is_named = |farm: &Farm| farm.addresses.iter().any(|url| shared.urls().contains(url));
    let mut known = all.farms.iter().position(is_named);
    let mut refusals = Refusals::default();
    while known.is_none() && !all.farms.is_empty() {
        match all.proven_by(shared).await {
            Ok(None) => break,
            Ok(farm) => known = farm,
            Err(error) => refusals.pause_after(&error, ledger).await?,
        }
    }
    let farm = known.unwrap_or(all.farms.len());
    if known.is_none() {
        let secret = match farm {
            0 => ledger.secret().into(),
            _ => format!("tally_{}", random().map_err(&unusable)?),
        };
        all.farms.push(Farm { secret, addresses: shared.urls().into() });
        all.save(&path).map_err(&unusable)?;
    }
    let (secret, all) = (all.farms[farm].secret.clone(), Arc::new(Mutex::new(all)));
    let guard = AddressGuard { all, farm, shared: shared.clone(), path: path.clone() };
    let enrolling = shared.clone().guarded(guard);
    let client =
        enrolling.with_token(&secret).map_err(|error| WorkerError::Config(error.to_string()))?;
    Ok(FarmClients { secret, client, enrolling })
}

impl Credentials {
    fn load(path: &Path, ledger: &str) -> io::Result<Self> {
        let stored: Option<Self> = match fs::read(path) {
            Ok(json) => Some(serde_json::from_slice(&json).map_err(|_| {
                io::Error::other("it is damaged; delete it and identity.json to start anew")
            })?),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let none = Self { ledger: ledger.into(), farms: Vec::new() };
        Ok(stored.filter(|stored| stored.ledger == ledger).unwrap_or(none))
    }

    /// A secret is on disk before a service hears of it, and for the worker's user alone to read.
    fn save(&self, path: &Path) -> io::Result<()> {
        let directory = path.parent().unwrap_or(path);
        let mut temp_file = NamedTempFile::new_in(directory)?;
        temp_file.write_all(&serde_json::to_vec(self)?)?;
        temp_file.as_file().sync_all()?;
        temp_file.persist(path)?;
        fs::File::open(directory)?.sync_all()
    }

    /// Which farm's secret the service proves to know.
    async fn proven_by(&self, service: &Client) -> Result<Option<usize>, ClientError> {
        let challenge = Challenge { ledger: self.ledger.clone(), nonce: random()? };
        let Proof { answers } = service.prove(&challenge).timeout(CALL_TIMEOUT).await?;
        let answer = |farm: &Farm| challenge.answer(Digest(Sha256::digest(&farm.secret).into()));
        Ok(self.farms.iter().position(|farm| answers.contains(&answer(farm))))
    }
}

/// Keeps one farm's secret from the addresses that are not known to be that farm's.
struct AddressGuard {
    all: Arc<Mutex<Credentials>>,
    farm: usize,
    shared: Client,
    path: PathBuf,
}

impl Guard for AddressGuard {
    fn admit<'a>(&'a self, url: &'a str) -> BoxFuture<'a, Result<(), String>> {
        Box::pin(async move {
            if lock(&self.all).farms[self.farm].addresses.iter().any(|known| known == url) {
                return Ok(());
            }
            let asked = lock(&self.all).clone();
            let proven = asked.proven_by(&self.shared.only(url)).await;
            let proven = proven.map_err(|error| {
                format!("it is new to this worker, and has not proved to be of its farm: {error}")
            })?;
            if proven != Some(self.farm) {
                return Err("it is not of the farm with which this worker enrolled".into());
            }
            let (all, farm, path) = (self.all.clone(), self.farm, self.path.clone());
            let url = url.to_owned();
            blocking(move || {
                let mut all = lock(&all);
                all.farms[farm].addresses.push(url);
                // At worst the service is asked again after a restart.
                let _ = all.save(&path);
            })
            .await;
            Ok(())
        })
    }
}

impl fmt::Debug for AddressGuard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("OnlyItsFarm").field("path", &self.path).finish_non_exhaustive()
    }
}

fn random() -> io::Result<Digest> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(Digest(bytes))
}
