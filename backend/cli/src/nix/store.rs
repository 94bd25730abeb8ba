//! The user's own Nix store, and the copies between it and the farm.

use std::collections::BTreeMap;

use indicatif::ProgressBar;
use tally_client::Client;
use tally_model::nix::StorePath;
use tally_model::units::Size;
use tally_nix::copy::{self, Amount, CopyError, Progress};
use tally_nix::daemon::{Connection, DaemonError};
use tally_nix::derivation::{Derivation, MAX_DERIVATION_BYTES};
use tally_nix::nar;
use tally_nix::signing::PublicKey;
use tally_nix::tools::Tools;
use tally_protocol::nix::{MAX_PATHS, Paths};
use tokio::io::AsyncReadExt;

use super::evaluate::Outputs;
use super::{Built, Links, Wanted, store_uri};
use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct StoreChoice {
    /// The Nix store on this side [default: the one that Nix is configured for]
    #[arg(long, value_name = "URI", value_parser = store_uri)]
    store: Option<String>,
}

impl StoreChoice {
    /// Makes sure of both the farm and the store, before any long work.
    pub(crate) async fn open(&self, client: &Client) -> Result<LocalStore> {
        let cache = client.describe_cache().await?;
        let tools = self.store.iter().fold(Tools::default(), Tools::with_store);
        let connection = Connection::open(&tools).await.map_err(Failure::failed)?;
        Ok(LocalStore { tools, connection, client: client.clone(), farm_key: cache.public_key })
    }
}

pub(crate) struct LocalStore {
    pub(crate) tools: Tools,
    connection: Connection,
    client: Client,
    farm_key: String,
}

impl LocalStore {
    /// The paths of the outputs that are wanted. Those of a content-addressed derivation are
    /// unknown, and it is for the farm to refuse that.
    pub(crate) async fn choose_outputs(&mut self, wanted: &Wanted) -> Result<Built> {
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
    pub(crate) async fn upload(
        &mut self,
        roots: &[StorePath],
    ) -> std::result::Result<Amount, CopyError> {
        if !self.connection.is_open() {
            self.connection = Connection::open(&self.tools).await?;
        }
        let bar = output::transfer_bar("Uploading");
        self.client
            .retrying(async || {
                copy::push(&mut self.connection, &self.client, roots, None, shown_on(&bar)).await
            })
            .await
    }

    /// An output that the farm's cache does not hold.
    pub(crate) async fn first_missing(&self, built: &[Built]) -> Result<Option<StorePath>> {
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
    pub(crate) async fn fetch(mut self, built: &[Built], links: &Links) -> Result {
        match self.download(built).await? {
            Some(lost) => Err(CopyError::NotInCache(lost).into()),
            None => self.link(links).await,
        }
    }

    /// Copies outputs from the farm, which must have signed each path. Stops at a path that the
    /// farm has lost, and gives that.
    pub(crate) async fn download(&mut self, built: &[Built]) -> Result<Option<StorePath>> {
        let roots = outputs(built);
        // The daemon may have been restarted during a long build.
        if self.connection.add_temp_roots(&roots).await.is_err() {
            self.connection = Connection::open(&self.tools).await.map_err(Failure::failed)?;
        }
        let keys: [PublicKey; 1] = [self.farm_key.parse().map_err(Failure::failed)?];
        let bar = output::transfer_bar("Downloading");
        let pulled = self.client.retrying(async || {
            copy::pull_signed(&mut self.connection, &self.client, &roots, &keys, shown_on(&bar))
                .await
        });
        let pulled = match pulled.await {
            Err(CopyError::NotInCache(path)) => return Ok(Some(path)),
            pulled => pulled.map_err(|error| self.with_advice(error))?,
        };
        drop(bar);
        Self::report("Downloaded", pulled);
        Ok(None)
    }

    pub(crate) async fn link(mut self, links: &Links) -> Result {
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
                    output::gist(&message),
                    self.farm_key,
                ))
            }
            error => error.into(),
        }
    }

    pub(crate) fn report(verb: &str, Amount { paths, bytes }: Amount) {
        if paths > 0 {
            output::note(format!("{verb} {} ({}).", output::count(paths, "path"), Size(bytes)));
        }
    }
}

fn outputs(built: &[Built]) -> Vec<StorePath> {
    built.iter().flat_map(|built| built.outputs.values().cloned()).collect()
}

fn shown_on(bar: &ProgressBar) -> impl FnMut(Progress) {
    |Progress { done, total }| {
        bar.set_length(total.bytes);
        bar.set_position(done.bytes);
    }
}
