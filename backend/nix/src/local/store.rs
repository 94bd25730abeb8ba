//! The user's own Nix store, and the copies between it and the farm.

use std::collections::BTreeMap;

use tally_client::Client;
use tally_model::failure::{Failure, Result};
use tally_model::nix::StorePath;
use tally_model::text::summary_line;
use tally_model::units::Size;
use tally_protocol::nix::{MAX_PATHS, Paths};
use tokio::io::AsyncReadExt;

use super::evaluate::Outputs;
use super::{Built, Console, Links, Wanted};
use crate::copy::{self, Amount, CopyError};
use crate::daemon::{Connection, DaemonError};
use crate::derivation::{Derivation, MAX_DERIVATION_BYTES};
use crate::nar;
use crate::signing::PublicKey;
use crate::tools::Tools;

pub struct LocalStore {
    pub(super) tools: Tools,
    pub(super) console: &'static dyn Console,
    connection: Connection,
    pub(super) client: Client,
    farm_key: String,
}

impl LocalStore {
    /// Makes sure of both the farm and the store, before any long work. Without a URI, the store
    /// is the one that Nix is configured for.
    pub async fn open(
        uri: Option<&str>,
        client: &Client,
        console: &'static dyn Console,
    ) -> Result<Self> {
        let farm_key = client.describe_cache().await?.public_key;
        let tools = uri.into_iter().fold(Tools::default(), Tools::with_store);
        let connection = Connection::open(&tools).await.map_err(Failure::failed)?;
        Ok(Self { tools, console, connection, client: client.clone(), farm_key })
    }

    /// The paths of the outputs that are wanted. Those of a content-addressed derivation are
    /// unknown, and it is for the farm to refuse that.
    pub async fn choose_outputs(&mut self, wanted: &Wanted) -> Result<Built> {
        let derivation = wanted.derivation.clone();
        let mut outputs = self.read_derivation(&derivation).await?.outputs;
        if let Outputs::Named(names) = &wanted.outputs {
            if let Some(unknown) = names.iter().find(|name| !outputs.contains_key(*name)) {
                let known = outputs.into_keys().collect::<Vec<_>>().join(", ");
                let problem = format!("{derivation} has no output {unknown:?}, only {known}");
                return Err(Failure::bad_input(problem));
            }
            outputs.retain(|name, _| names.contains(name));
        }
        let outputs = outputs.into_iter().filter_map(|(name, output)| Some((name, output.path?)));
        Ok(Built { derivation, outputs: BTreeMap::from_iter(outputs) })
    }

    async fn read_derivation(&mut self, path: &StorePath) -> Result<Derivation> {
        let Some(info) = self.connection.path_info(path).await.map_err(Failure::failed)? else {
            let advice = "pass the --store that it was evaluated in";
            return Err(Failure::bad_input(format!("{path} is not in the Nix store; {advice}")));
        };
        if info.nar_bytes > MAX_DERIVATION_BYTES {
            return Err(Failure::bad_input(format!("{path} is too long for a .drv file")));
        }
        let mut archive = Vec::new();
        let mut nar = self.connection.nar(&info).await.map_err(Failure::failed)?;
        nar.read_to_end(&mut archive).await.map_err(Failure::failed)?;
        let text = nar::to_file(&archive).map_err(|why| Failure::bad_input(why).at(path))?;
        Derivation::parse(path, text).map_err(Failure::bad_input)
    }

    /// Uploads what the farm lacks of these paths and all that they refer to.
    pub async fn upload(&mut self, roots: &[StorePath]) -> std::result::Result<Amount, CopyError> {
        if !self.connection.is_open() {
            self.connection = Connection::open(&self.tools).await?;
        }
        let mut progress = self.console.copying("Uploading");
        self.client
            .retrying(async || {
                copy::push(&mut self.connection, &self.client, roots, None, &mut *progress).await
            })
            .await
    }

    /// An output that the farm's cache does not hold.
    pub async fn first_missing(&self, built: &[Built]) -> Result<Option<StorePath>> {
        for paths in outputs(built).chunks(MAX_PATHS) {
            let asked = Paths { paths: paths.into() };
            let missing = self.client.find_missing_paths(&asked).retrying().await?;
            if let Some(path) = missing.paths.into_iter().next() {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Copies outputs from the farm, and links them.
    pub async fn fetch(mut self, built: &[Built], links: &Links) -> Result {
        match self.download(built).await? {
            Some(lost) => Err(CopyError::NotInCache(lost).into()),
            None => self.link(links).await,
        }
    }

    /// Copies outputs from the farm, which must have signed each path. Stops at a path that the
    /// farm has lost, and gives that.
    pub async fn download(&mut self, built: &[Built]) -> Result<Option<StorePath>> {
        let roots = outputs(built);
        // The daemon may have been restarted during a long build.
        if self.connection.add_temp_roots(&roots).await.is_err() {
            self.connection = Connection::open(&self.tools).await.map_err(Failure::failed)?;
        }
        let keys: [PublicKey; 1] = [self.farm_key.parse().map_err(Failure::failed)?];
        let mut progress = self.console.copying("Downloading");
        let pulled = self.client.retrying(async || {
            copy::pull_signed(&mut self.connection, &self.client, &roots, &keys, &mut *progress)
                .await
        });
        let pulled = match pulled.await {
            Err(CopyError::NotInCache(path)) => return Ok(Some(path)),
            pulled => pulled.map_err(|error| self.with_advice(error))?,
        };
        drop(progress);
        self.report("Downloaded", pulled);
        Ok(None)
    }

    pub async fn link(mut self, links: &Links) -> Result {
        links.make(&mut self.connection).await?;
        self.connection.close().await;
        Ok(())
    }

    /// A daemon that does not trust the user wants a signature by a key that it knows.
    fn with_advice(&self, error: CopyError) -> Failure {
        match error {
            CopyError::Store(DaemonError::Refused(message)) if message.contains("signature") => {
                Failure::failed(format!(
                    "the build succeeded, but the Nix daemon trusts neither you nor the farm's key \
                     ({}); as root, add `extra-trusted-public-keys = {}` to /etc/nix/nix.conf (on \
                     NixOS, to nix.settings), restart the daemon, and run this again",
                    summary_line(&message),
                    self.farm_key,
                ))
            }
            error => error.into(),
        }
    }

    /// Says how much was copied, if anything was.
    pub fn report(&self, verb: &str, Amount { paths, bytes }: Amount) {
        if paths > 0 {
            let noun = if paths == 1 { "path" } else { "paths" };
            self.console.note(&format!("{verb} {paths} {noun} ({}).", Size(bytes)));
        }
    }
}

fn outputs(built: &[Built]) -> Vec<StorePath> {
    built.iter().flat_map(|built| built.outputs.values().cloned()).collect()
}
