//! Derivations from a real Nix, made-up outputs, and ways to get both into a farm.

use std::collections::HashSet;
use std::{fs, io};

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt, stream};
use tally_model::nix::{PathInfo, Produced, StorePath};
use tally_model::record::Work;
use tally_model::{Outcome, RunId};
use tally_nix::derivation::Derivation;
use tally_nix::testing::{Store, newest_nix};
use tally_nix::{bundle, hash, nar};
use tally_protocol::api::{Paging, Role};
use tally_protocol::nix::{BuildSpec, Paths, Target, TargetSpec, Uploader};
use tally_protocol::poll::AttemptResult;
use tally_service::{Content, Result};

use crate::farm::Farm;
use crate::worker::Worker;

/// A path with its NAR.
pub(crate) type Object = (PathInfo, Vec<u8>);

pub(crate) fn path(number: u32) -> StorePath {
    StorePath::from_base_name(&format!("{number:032}-made-up")).unwrap()
}

/// A content-addressed text.
pub(crate) fn text(content: impl AsRef<[u8]>, references: &[&Object]) -> Object {
    let references = references.iter().map(|(info, _)| info.path.clone()).collect();
    nar::from_text("text", content.as_ref(), references).unwrap()
}

/// A file that is not content-addressed, so only a trusted uploader may add it.
pub(crate) fn plain(path: &StorePath, content: impl AsRef<[u8]>) -> Object {
    let (info, nar) = text(content, &[]);
    (PathInfo { path: path.clone(), ca: None, ..info }, nar)
}

/// Bytes that do not compress.
pub(crate) fn noise(bytes: usize) -> Vec<u8> {
    let mut noise = vec![0; bytes];
    fastrand::Rng::with_seed(bytes as u64).fill(&mut noise);
    noise
}

pub(crate) fn paths(objects: &[&Object]) -> Paths {
    Paths { paths: objects.iter().map(|(info, _)| info.path.clone()).collect() }
}

pub(crate) async fn bundle_of(objects: &[&Object]) -> Vec<u8> {
    let mut writer = bundle::Writer::new(Vec::new());
    for (info, nar) in objects {
        writer.add_nar(info, nar.as_slice()).await.unwrap();
    }
    writer.finish().await.unwrap()
}

pub(crate) fn in_pieces(bytes: &[u8]) -> impl Stream<Item = io::Result<Bytes>> + Send + use<> {
    stream::iter(Vec::from_iter(bytes.chunks(50_000).map(|it| Ok(Bytes::copy_from_slice(it)))))
}

pub(crate) async fn whole(content: Content) -> io::Result<Vec<u8>> {
    content.map_ok(Vec::from).try_concat().await
}

pub(crate) fn target(attribute: &str, derivation: &StorePath) -> TargetSpec {
    let derivation = Some(derivation.clone());
    TargetSpec { attribute: attribute.into(), derivation, ..TargetSpec::default() }
}

/// Derivations that Nix has written.
pub(crate) struct Recipes {
    store: Store,
    pub(crate) roots: Vec<StorePath>,
}

impl Recipes {
    /// From a list, in which `job NAME INPUTS` makes a derivation.
    pub(crate) async fn of(list: &str) -> Self {
        let store = newest_nix().fresh_store();
        let store = store.with_settings("extra-experimental-features = ca-derivations");
        let job = r#"name: inputs: build name "" { inherit inputs; }"#;
        let roots = store.instantiate_all(&format!("let job = {job}; in {list}")).await;
        Self { store, roots }
    }

    /// `app`, which needs `lib`, and `lib`.
    pub(crate) async fn app_and_lib() -> Self {
        Self::of(r#"let lib = job "lib" []; in [ (job "app" [lib]) lib ]"#).await
    }

    pub(crate) fn text(&self, path: &StorePath) -> Vec<u8> {
        fs::read(self.store.real_path(path)).unwrap()
    }

    pub(crate) fn output(&self, root: usize) -> StorePath {
        let derivation = Derivation::parse(&self.roots[root], &self.text(&self.roots[root]));
        derivation.unwrap().outputs["out"].path.clone().unwrap()
    }

    /// Every `.drv` file after its inputs.
    pub(crate) fn objects(&self) -> Vec<Object> {
        let (mut objects, mut seen) = (Vec::new(), HashSet::new());
        self.roots.iter().for_each(|root| self.visit(root, &mut objects, &mut seen));
        objects
    }

    fn visit(&self, path: &StorePath, objects: &mut Vec<Object>, seen: &mut HashSet<StorePath>) {
        if seen.insert(path.clone()) {
            let text = self.text(path);
            let inputs = Vec::from_iter(Derivation::parse(path, &text).unwrap().inputs.into_keys());
            inputs.iter().for_each(|input| self.visit(input, objects, seen));
            objects.push(nar::from_text(path.name(), &text, inputs).unwrap());
        }
    }

    pub(crate) async fn uploaded_to(self, farm: &Farm) -> Self {
        farm.import(&Vec::from_iter(&self.objects())).await.unwrap();
        self
    }

    pub(crate) fn spec(&self, root: usize) -> BuildSpec {
        BuildSpec { targets: vec![target("it", &self.roots[root])], ..BuildSpec::default() }
    }
}

impl Farm {
    pub(crate) async fn import(&self, objects: &[&Object]) -> Result<Paths> {
        self.import_bytes(&bundle_of(objects).await).await
    }

    pub(crate) async fn import_bytes(&self, bundle: &[u8]) -> Result<Paths> {
        let untrusted = self.caller(Role::Worker, &[]).await;
        self.service.import_paths(&untrusted, Uploader::default(), in_pieces(bundle)).await
    }

    pub(crate) async fn has(&self, object: &Object) -> bool {
        self.service.missing_paths(&self.admin, paths(&[object])).await.unwrap().paths.is_empty()
    }

    /// Checks each NAR against its hash on the way.
    pub(crate) async fn export(&self, asked: Paths) -> Vec<Object> {
        let bytes = whole(self.service.export_paths(&self.admin, asked).await.unwrap()).await;
        let bytes = bytes.unwrap();
        let (mut reader, mut objects) = (bundle::Reader::new(bytes.as_slice()), Vec::new());
        while let Some(record) = reader.next().await.unwrap() {
            let (info, mut nar) = (record.info().clone(), Vec::new());
            record.copy_nar(&mut nar).await.unwrap();
            assert_eq!(hash::sha256(&nar), info.nar_hash);
            objects.push((info, nar));
        }
        objects
    }

    pub(crate) async fn build(&self, spec: BuildSpec) -> RunId {
        self.service.build(&self.admin, spec).await.unwrap().run
    }

    pub(crate) async fn targets(&self, run: RunId) -> Vec<Target> {
        self.service.targets(&self.admin, run, Paging::default()).await.unwrap().items
    }
}

impl Worker {
    /// Uploads on behalf of its latest attempt.
    pub(crate) async fn import(&self, objects: &[&Object]) -> Result<Paths> {
        let (attempt, ledger) = (self.assignment().attempt, self.state.worker.ledger.clone());
        let uploader =
            Uploader { attempt: Some(attempt), ledger: Some(ledger), ..Uploader::default() };
        self.service
            .import_paths(&self.caller, uploader, in_pieces(&bundle_of(objects).await))
            .await
    }

    pub(crate) fn work(&self) -> Work {
        self.assignment().work.clone()
    }

    pub(crate) async fn produce(&mut self, outcome: Outcome, produced: Produced) {
        let mut result = AttemptResult::new(outcome, "");
        (result.produced, result.measured.build_secs) = (Some(Box::new(produced)), Some(1.0));
        self.report(result).await;
    }

    /// Uploads the outputs of its build or substitution, and reports them.
    pub(crate) async fn realise(&mut self) {
        let work = self.work();
        let outputs = work.derivation().unwrap().1.values();
        for output in outputs.clone() {
            self.import(&[&plain(output, "built")]).await.unwrap();
        }
        let outputs = outputs.map(|path| (path.clone(), 120)).collect();
        self.produce(Outcome::Succeeded, Produced { outputs, ..Produced::default() }).await;
    }
}
