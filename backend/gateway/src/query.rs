//! Questions about the farm's cache.

use std::collections::{BTreeMap, BTreeSet};

use tally_client::ClientError;
use tally_model::nix::{PathInfo, StorePath};
use tally_nix::copy;
use tally_nix::daemon::server::{Outputs, Wanted, answer};
use tally_nix::daemon::wire::Message;
use tally_nix::derivation::Derivation;
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::{Forecast, ForecastQuery, MAX_PATHS, Paths};

use crate::{Farm, Served, refused};

impl Farm {
    /// The paths that are worth uploading, though an upstream may have some of them.
    pub(crate) async fn missing(&self, paths: &[StorePath]) -> Served<BTreeSet<StorePath>> {
        let mut missing = BTreeSet::new();
        for paths in paths.chunks(MAX_PATHS) {
            let asked = Paths { paths: paths.into() };
            missing.extend(self.client.find_missing_paths(&asked).retrying().await?.paths);
        }
        Ok(missing)
    }

    /// The paths that are wanted as they are, and that the cache does not know.
    pub(crate) async fn unknown(&self, wanted: &[Wanted]) -> Served<BTreeSet<StorePath>> {
        let plain = wanted.iter().filter(|it| it.outputs == Outputs::None);
        let paths = Vec::from_iter(plain.map(|wanted| wanted.path.clone()));
        let mut unknown = BTreeSet::from_iter(paths.iter().cloned());
        for paths in paths.chunks(MAX_PATHS) {
            let known =
                self.client.get_path_infos(&Paths { paths: paths.into() }).retrying().await?;
            known.paths.iter().for_each(|info| _ = unknown.remove(&info.path));
        }
        Ok(unknown)
    }

    pub(crate) async fn has(&self, path: &StorePath) -> Served<bool> {
        Ok(self.path_info(path).await?.is_some())
    }

    pub(crate) async fn require(&self, path: &StorePath) -> Served<()> {
        self.has(path).await?.then_some(()).ok_or_else(|| refused(not_cached(path)))
    }

    pub(crate) async fn valid_paths(&self, mut paths: Vec<StorePath>) -> Served<Message> {
        let missing = self.missing(&paths).await?;
        paths.retain(|path| !missing.contains(path));
        Ok(answer().list(&paths, Message::path))
    }

    pub(crate) async fn path_info(&self, path: &StorePath) -> Served<Option<PathInfo>> {
        let asked = Paths { paths: vec![path.clone()] };
        Ok(self.client.get_path_infos(&asked).retrying().await?.paths.pop())
    }

    /// Answers with the path that has this hash part, or with an empty string if there is none.
    pub(crate) async fn path_by_hash(&self, hash: &str) -> Served<Message> {
        if hash.is_empty() || !hash.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Ok(answer().string(""));
        }
        match self.client.get_path_info_by_hash(hash).retrying().await {
            Err(ClientError::Refused { code: ErrorCode::NotFound, .. }) => Ok(answer().string("")),
            found => Ok(answer().path(&found?.path)),
        }
    }

    /// The cache knows only the derivation that made a path, not others that would.
    pub(crate) async fn derivers(&self, path: &StorePath) -> Served<Message> {
        let deriver = self.path_info(path).await?.and_then(|info| info.deriver);
        self.valid_paths(Vec::from_iter(deriver)).await
    }

    pub(crate) async fn output_map(&self, path: &StorePath) -> Served<Message> {
        self.require(path).await?;
        let text =
            self.client.retrying(async || copy::derivation_text(&self.client, path).await).await?;
        let outputs = Derivation::parse(path, &text).map_err(refused)?.outputs;
        Ok(answer().list(&outputs, |message, (name, output)| {
            message.string(name).string(output.path.as_ref().map_or("", StorePath::as_str))
        }))
    }

    pub(crate) async fn forecast(&self, wanted: &[Wanted]) -> Served<Message> {
        let paths: Vec<_> = wanted.iter().map(|wanted| wanted.path.clone()).collect();
        let missing = self.missing(&paths).await?;
        let mut outputs = outputs_by_derivation(wanted);
        // Nix asks before it uploads, and would say that it does not know how to build these.
        let to_upload = Vec::from_iter(outputs.extract_if(.., |path, _| missing.contains(path)));
        let mut forecast = match outputs.is_empty() {
            true => Forecast::default(),
            false => {
                let paths = outputs.keys().cloned().collect();
                self.client.get_forecast(&ForecastQuery { paths, outputs }).retrying().await?
            }
        };
        forecast.builds.extend(to_upload.into_iter().map(|(path, _)| path));
        forecast.refused.extend(self.unknown(wanted).await?);
        let Forecast { builds, substitutes, substitute_bytes, refused } = forecast;
        let lists = [builds, substitutes, refused];
        let lists = lists.iter().fold(answer(), |reply, paths| reply.list(paths, Message::path));
        // The size of the download is not known, and that of the NARs is the most it can be.
        Ok(lists.number(substitute_bytes).number(substitute_bytes))
    }
}

/// The names of the outputs that are wanted of each derivation. None stand for all.
pub(crate) fn outputs_by_derivation(wanted: &[Wanted]) -> BTreeMap<StorePath, BTreeSet<String>> {
    let mut outputs = BTreeMap::<_, BTreeSet<_>>::new();
    for wanted in wanted.iter().filter(|it| it.outputs != Outputs::None) {
        outputs
            .entry(wanted.path.clone())
            .or_default()
            .extend(wanted.names().into_iter().map(String::from));
    }
    for wanted in wanted.iter().filter(|it| it.outputs == Outputs::All) {
        outputs.insert(wanted.path.clone(), BTreeSet::new());
    }
    outputs
}

/// The error for a path that the cache lacks. Nix recognises it by the words before the colon.
pub(crate) fn not_cached(path: &StorePath) -> String {
    format!("path '{path}' is not valid: the farm's cache lacks it")
}
