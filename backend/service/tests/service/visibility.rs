//! What each project can read of the cache, and the ways that lead no further.

use std::collections::BTreeSet;
use std::fs;

use bytes::Bytes;
use serde_json::json;
use tally_model::nix::{PathInfo, Produced, Source, StorePath};
use tally_model::{Digest, File, JobState, Outcome, RunId, RunState};
use tally_nix::ca::{ContentAddress, Method};
use tally_nix::derivation::{Derivation, Output};
use tally_nix::narinfo::NarInfo;
use tally_nix::signing::SecretKey;
use tally_nix::{hash, nar};
use tally_protocol::api::{Digests, ErrorCode, NewToken, Role};
use tally_protocol::nix::{BuildSpec, ForecastQuery, MoreTargets, Paths, TargetSpec, Uploader};
use tally_protocol::poll::AttemptResult;
use tally_service::{Caller, Result};

use crate::builds::upstream_with;
use crate::farm::{Farm, body, chain, code, eventually, file};
use crate::nix::{Object, Recipes, bundle_of, in_pieces, noise, path, plain, target, text};
use crate::tasks::nightly;
use crate::worker::Worker;

/// Too large for the database.
const LARGE: usize = 400_000;

impl Farm {
    async fn members(&self) -> [Caller; 2] {
        [self.caller(Role::Member, &["a"]).await, self.caller(Role::Member, &["b"]).await]
    }

    async fn trusted(&self, project: &str) -> Caller {
        let (role, projects) = (Role::Member, vec![project.into()]);
        let new = NewToken { name: None, role, projects, trusted: true, expires_in: None };
        let issued = self.service.create_token(&self.admin, new).await.unwrap();
        self.service.authenticate(&issued.secret).unwrap()
    }

    pub(crate) async fn send(&self, caller: &Caller, objects: &[&Object]) -> Result<Paths> {
        let bundle = in_pieces(&bundle_of(objects).await);
        self.service.import_paths(caller, Uploader::default(), bundle).await
    }

    pub(crate) async fn send_file(&self, caller: &Caller, content: &[u8]) -> Digest {
        let digest = hash::sha256(content);
        self.service.put_blob(caller, digest, in_pieces(content)).await.unwrap();
        digest
    }

    /// Uploads the recipes, and starts a run of one.
    pub(crate) async fn build_as(&self, caller: &Caller, recipes: &Recipes, root: usize) -> RunId {
        self.send(caller, &Vec::from_iter(&recipes.objects())).await.unwrap();
        self.service.build(caller, recipes.spec(root)).await.unwrap().run
    }

    /// Whether a caller gets a path that the cache holds. Every route must say the same.
    pub(crate) async fn reads(&self, caller: &Caller, path: &StorePath) -> bool {
        let (service, hash) = (&self.service, path.hash_part());
        let asked = || Paths { paths: vec![path.clone()] };
        let narinfo = service.narinfo(Some(&self.admin), hash).await.unwrap();
        let url = NarInfo::parse(narinfo.as_bytes()).unwrap().url;
        let closure = service.closure(caller, asked()).await.unwrap();
        assert_eq!(closure.missing, if closure.paths.is_empty() { asked().paths } else { vec![] });
        let answers = [
            is_found(service.narinfo(Some(caller), hash).await),
            is_found(service.nar(Some(caller), url.trim_start_matches("nar/")).await),
            is_found(service.nar(Some(caller), &format!("{hash}.nar.zst")).await),
            is_found(service.path_info_by_hash(caller, hash).await),
            is_found(service.export_paths(caller, asked()).await),
            service.missing_paths(caller, asked()).await.unwrap().paths.is_empty(),
            !service.path_infos(caller, asked()).await.unwrap().paths.is_empty(),
            !closure.paths.is_empty(),
        ];
        assert_eq!(answers, [answers[0]; 8], "{path}");
        answers[0]
    }

    /// Whether a caller can read a file, which every route must agree on.
    pub(crate) async fn reads_file(&self, caller: &Caller, digest: Digest) -> bool {
        let (service, name) = (&self.service, format!("{}.nar.xz", hash::to_base32(&digest.0)));
        let is_read = is_found(service.blob(caller, digest).await);
        assert_eq!(is_found(service.nar(Some(caller), &name).await), is_read);
        if caller.role() != Role::Viewer {
            let missing = service.missing_blobs(caller, Digests { digests: vec![digest] }).await;
            assert_eq!(missing.unwrap().digests.is_empty(), is_read);
        }
        is_read
    }
}

fn is_found<T>(result: Result<T>) -> bool {
    code(result).inspect(|code| assert_eq!(*code, ErrorCode::NotFound)).is_none()
}

fn run_with(project: &str, input: &File) -> Bytes {
    let mut spec = chain(1);
    (spec["project"], spec["files"]) = (project.into(), json!([input]));
    spec["jobs"][0]["inputs"] = json!([input.path]);
    body(spec)
}

/// A derivation whose one output is a file with this content.
fn fixed(name: &str, content: &str) -> Derivation {
    let digest = hash::sha256(content.as_bytes());
    let path = ContentAddress::sha256(Method::Flat, digest).path(name, []).unwrap();
    let environment = [(b"out".into(), path.as_str().into())].into();
    let output =
        Output { path: Some(path), hash_algorithm: "sha256".into(), hash: digest.to_string() };
    let (outputs, system) = ([("out".into(), output)].into(), "builtin".into());
    Derivation { outputs, system, environment, ..Derivation::default() }
}

fn file_of(name: &str, derivation: &Derivation) -> Object {
    nar::from_text(name, &derivation.to_text(), derivation.references().cloned().collect()).unwrap()
}

fn spec_of(target: TargetSpec) -> BuildSpec {
    BuildSpec { targets: vec![target], ..BuildSpec::default() }
}

#[tokio::test]
async fn a_file_is_for_the_project_that_uploaded_or_made_it() {
    for farm in Farm::on_each_database().await {
        let [a, b] = farm.members().await;
        let [input, output] = ["input", "output"].map(|name| file(name, name));
        let unknown = farm.service.submit(&b, run_with("b", &input)).await.unwrap_err();
        farm.send_file(&a, b"input").await;
        farm.service.submit(&a, run_with("a", &input)).await.unwrap();
        let mut worker = Worker::new(&farm, "w");
        worker.take().await;
        assert!(farm.reads_file(&worker.caller, input.digest).await);
        farm.send_file(&worker.caller, b"output").await;
        worker.report(AttemptResult { outputs: vec![output.clone()], ..Worker::success() }).await;

        // Naming it gets the answer that it got before anybody had it, whatever the size.
        for named in [input.clone(), File { bytes: 1, ..input.clone() }] {
            let refusal = farm.service.submit(&b, run_with("b", &named)).await.unwrap_err();
            assert_eq!(refusal.message, unknown.message);
        }
        assert!(farm.service.put_blob(&b, input.digest, in_pieces(b"guess")).await.is_err());
        let farm = farm.restarted().await;
        let [a, b] = farm.members().await;
        let [viewer_a, viewer_b, viewer_all] = [
            farm.caller(Role::Viewer, &["a"]).await,
            farm.caller(Role::Viewer, &["b"]).await,
            farm.caller(Role::Viewer, &[]).await,
        ];
        for (caller, reads) in
            [(&a, true), (&viewer_a, true), (&viewer_all, true), (&b, false), (&viewer_b, false)]
        {
            assert_eq!(farm.reads_file(caller, input.digest).await, reads);
            assert_eq!(farm.reads_file(caller, output.digest).await, reads);
        }
        farm.send_file(&b, b"input").await;
        assert!(farm.reads_file(&viewer_b, input.digest).await);
        assert!(!farm.reads_file(&b, output.digest).await);
    }
}

#[tokio::test]
async fn an_upload_without_one_project_goes_to_the_project_whose_run_uses_it() {
    let recipes = Recipes::app_and_lib().await;
    for role in [Role::Member, Role::Superuser] {
        let farm = Farm::on_sqlite().await;
        let [a, b] = farm.members().await;
        let both = farm.caller(role, if role == Role::Member { &["a", "b"] } else { &[] }).await;
        let input = file("input", "input");
        farm.send_file(&both, b"input").await;
        farm.send(&both, &Vec::from_iter(&recipes.objects())).await.unwrap();
        let reads = async |caller| {
            [
                farm.reads_file(caller, input.digest).await,
                farm.reads(caller, &recipes.roots[1]).await,
            ]
        };
        assert_eq!([reads(&both).await, reads(&a).await], [[true; 2], [false; 2]]);

        farm.service.submit(&both, run_with("a", &input)).await.unwrap();
        let spec = BuildSpec { project: Some("a".into()), ..recipes.spec(0) };
        farm.service.build(&both, spec).await.unwrap();
        assert_eq!([reads(&a).await, reads(&b).await], [[true; 2], [false; 2]]);
    }
}

#[tokio::test]
async fn a_closure_is_for_those_who_have_its_derivations_and_a_name_gains_nothing() {
    let recipes = Recipes::app_and_lib().await;
    let (app, objects) = (&recipes.roots[0], recipes.objects());
    let closure = [app.clone(), recipes.roots[1].clone(), recipes.output(0), recipes.output(1)];
    for farm in Farm::on_each_database().await {
        let ([a, b], service) = (farm.members().await, &farm.service);
        let forecast = async || {
            let asked = ForecastQuery { paths: vec![app.clone()], ..ForecastQuery::default() };
            service.forecast(&b, asked).await.unwrap()
        };
        let unknown = (service.build(&b, recipes.spec(0)).await.unwrap_err(), forecast().await);
        farm.build_as(&a, &recipes, 0).await;
        let mut worker = Worker::new(&farm, "w");
        for _ in 0..2 {
            let refusal = service.build(&b, recipes.spec(0)).await.unwrap_err();
            assert_eq!((&refusal.message, &forecast().await), (&unknown.0.message, &unknown.1));
            worker.take().await;
            worker.realise().await;
        }
        let open = service.build(&b, BuildSpec { more: true, ..BuildSpec::default() }).await;
        let (open, targets) = (open.unwrap().run, recipes.spec(0).targets);
        service.add_targets(&b, open, MoreTargets { targets, more: false }).await.unwrap();
        let [named] = farm.targets(open).await.try_into().unwrap();
        assert_eq!((named.state, named.outputs.len()), (JobState::Failed, 0));
        // It has the text of one derivation, and not that of its input.
        let refusal = farm.send(&b, &[&objects[1]]).await.unwrap_err().message;
        assert!(refusal.contains("which the cache lacks"), "{refusal}");
        for path in &closure {
            assert_eq!([farm.reads(&a, path).await, farm.reads(&b, path).await], [true, false]);
        }

        farm.send(&b, &Vec::from_iter(&objects)).await.unwrap();
        assert_eq!(forecast().await.builds.len(), 2);
        assert!(!farm.reads(&b, &recipes.output(0)).await);
        let run = farm.run(service.build(&b, recipes.spec(0)).await.unwrap().run).await;
        assert_eq!((run.state, run.counts.total()), (RunState::Succeeded, 0));
        for path in &closure {
            assert!(farm.reads(&b, path).await);
        }
    }
}

#[tokio::test]
async fn projects_that_both_have_a_derivation_share_its_build_and_nothing_above_it() {
    let farm = Farm::on_sqlite().await;
    let [a, b] = farm.members().await;
    let (whole, part) = (Recipes::app_and_lib().await, Recipes::of(r#"[ (job "lib" []) ]"#).await);
    let runs = [farm.build_as(&a, &whole, 0).await, farm.build_as(&b, &part, 0).await];
    let mut worker = Worker::new(&farm, "w");
    for _ in 0..2 {
        worker.take().await;
        worker.realise().await;
    }
    for run in runs {
        assert_eq!(farm.run(run).await.state, RunState::Succeeded);
    }
    assert_eq!(farm.sql("SELECT 1 FROM attempts").await, 2);
    assert!(farm.reads(&b, &whole.output(1)).await && !farm.reads(&b, &whole.output(0)).await);
}

#[tokio::test]
async fn an_upload_cannot_refer_to_another_projects_path_or_pass_for_it() {
    let key = SecretKey::generate("listed").unwrap();
    let farm = Farm::configured(|it| it.nix.trusted_public_keys = vec![key.public_key().clone()]);
    let farm = farm.await;
    let ([a, b], trusted) = (farm.members().await, farm.trusted("b").await);
    let sign = |(info, nar): Object| (PathInfo { signatures: vec![key.sign(&info)], ..info }, nar);
    for (bytes, number) in [(10, 1), (LARGE, 2)] {
        let (source, built) = (text(noise(bytes), &[]), sign(plain(&path(number), noise(bytes))));
        let sources = BTreeSet::from([source.0.path.clone()]);
        let thief = file_of("thief.drv", &Derivation { sources, ..fixed("thief", "") });
        let undeclared = PathInfo { references: Vec::new(), ca: None, ..thief.0.clone() };
        let tries = [
            (&b, text("mine", &[&source])),
            (&b, thief.clone()),
            (&trusted, (undeclared, thief.1.clone())),
            (&b, (source.0.clone(), nar::from_file(&vec![0; bytes]))),
            (&b, (built.0.clone(), nar::from_file(&vec![0; bytes]))),
            (&b, plain(&built.0.path, noise(bytes))),
        ];
        let refusals = async || {
            let mut refusals = Vec::new();
            for (caller, object) in &tries {
                refusals.push(farm.send(caller, &[object]).await.unwrap_err().message);
            }
            refusals
        };
        let unknown = refusals().await;
        farm.send(&a, &[&source, &built]).await.unwrap();
        assert_eq!(refusals().await, unknown);

        let forged = plain(&built.0.path, vec![0; bytes]);
        let above = text("above", &[&forged]);
        for (caller, forged) in [(&b, sign(forged.clone())), (&trusted, forged)] {
            assert_eq!(
                code(farm.send(caller, &[&forged, &above]).await),
                Some(ErrorCode::Conflict)
            );
        }
        for object in [&source, &built, &above] {
            assert!(!farm.reads(&b, &object.0.path).await);
        }
        // A large NAR is a blob too, which is no way in for anybody.
        let narinfo = farm.service.narinfo(Some(&a), source.0.path.hash_part()).await.unwrap();
        let frame = NarInfo::parse(narinfo.as_bytes()).unwrap().file_hash.unwrap();
        assert!(!farm.reads_file(&b, frame).await);

        farm.send(&b, &[&source, &built]).await.unwrap();
        assert!(farm.reads(&b, &source.0.path).await && farm.reads(&b, &built.0.path).await);
    }
}

#[tokio::test]
async fn a_source_that_looks_like_a_derivation_leads_only_to_its_references() {
    let farm = Farm::on_sqlite().await;
    let ([a, b], private) = (farm.members().await, text("private", &[]));
    farm.send(&a, &[&private]).await.unwrap();
    // A worker uploads a flake's sources unseen, and may refer to anything.
    let dynamic = format!(
        r#"DrvWithVersion("xp-dyn-drv",[("out","","","")],[],["{}"],"builtin","b",[],[])"#,
        private.0.path
    );
    let source = nar::from_text("source.drv", dynamic.as_bytes(), Vec::new()).unwrap();
    let sources = [source.0.path.clone()].into();
    let root = file_of("root.drv", &Derivation { sources, ..fixed("root", "") });
    farm.import(&[&source, &root]).await.unwrap();
    farm.build(BuildSpec { project: Some("b".into()), ..spec_of(target("it", &root.0.path)) })
        .await;
    assert!(farm.reads(&b, &source.0.path).await && !farm.reads(&b, &private.0.path).await);
}

#[tokio::test]
async fn a_narinfo_cannot_name_a_file_that_another_project_has_put() {
    let farm = Farm::on_sqlite().await;
    let ([a, b], (info, nar)) = (farm.members().await, text("private", &[]));
    let url = format!("nar/{}.nar", hash::to_base32(&farm.send_file(&a, &nar).await.0));
    let (path, compression) = (info.path.clone(), "none".into());
    let narinfo = NarInfo { info, url, compression, file_hash: None, file_bytes: None }.to_string();
    let put =
        |caller| farm.service.put_narinfo(caller, path.hash_part(), "none", narinfo.clone().into());
    assert!(put(&b).await.unwrap_err().message.contains("put its NAR"));
    put(&a).await.unwrap();
    assert_eq!([farm.reads(&a, &path).await, farm.reads(&b, &path).await], [true, false]);
    farm.send_file(&b, &nar).await;
    put(&b).await.unwrap();
    assert!(farm.reads(&b, &path).await);
}

#[tokio::test]
async fn a_fixed_output_is_open_to_whoever_knows_its_hash() {
    let farm = Farm::on_sqlite().await;
    let ([a, b], trusted) = (farm.members().await, farm.trusted("c").await);
    let derivation = fixed("tarball", "content");
    let output = derivation.outputs["out"].path.clone().unwrap();
    farm.send(&farm.trusted("a").await, &[&plain(&output, "content")]).await.unwrap();
    assert_eq!([farm.reads(&a, &output).await, farm.reads(&b, &output).await], [true, false]);

    let (real, stand_in) = (file_of("tarball.drv", &derivation), file_of("it", &derivation));
    farm.send(&b, &[&real]).await.unwrap();
    farm.service.build(&b, spec_of(target("it", &real.0.path))).await.unwrap();
    let other = StorePath::from_base_name(&format!("{:032}-tarball.drv", 1)).unwrap();
    farm.send(&trusted, &[&stand_in]).await.unwrap();
    let resolved = TargetSpec { resolved: Some(stand_in.0.path), ..target("it", &other) };
    farm.service.build(&trusted, spec_of(resolved)).await.unwrap();
    assert!(farm.reads(&b, &output).await && farm.reads(&trusted, &output).await);
}

#[tokio::test]
async fn a_resolved_derivation_gets_another_projects_output_only_if_it_is_the_same() {
    let recipes = Recipes::app_and_lib().await;
    let (lib, output) = (&recipes.roots[1], recipes.output(1));
    let same = Derivation::parse(lib, &recipes.text(lib)).unwrap();
    let forged = Derivation { builder: "/bin/forger".into(), ..same.clone() };
    let elsewhere = StorePath::from_base_name(&format!("{:032}-lib.drv", 1)).unwrap();
    for is_first_resolved in [false, true] {
        let farm = Farm::on_sqlite().await;
        let (a, b) = (farm.trusted("a").await, farm.trusted("b").await);
        let claim = async |caller, name: &StorePath, derivation: &Derivation| {
            let file = text(derivation.to_text(), &[]);
            farm.send(caller, &[&file]).await.unwrap();
            let spec = spec_of(TargetSpec { resolved: Some(file.0.path), ..target("it", name) });
            code(farm.service.build(caller, spec).await)
        };
        match is_first_resolved {
            true => assert_eq!(claim(&a, lib, &same).await, None),
            false => _ = farm.build_as(&a, &recipes, 1).await,
        }
        assert_eq!(claim(&b, lib, &forged).await, Some(ErrorCode::Forbidden));
        let mut worker = Worker::new(&farm, "w");
        worker.take().await;
        let (info, nar) = plain(&output, "built");
        worker.import(&[&(PathInfo { deriver: Some(lib.clone()), ..info }, nar)]).await.unwrap();
        worker.realise().await;

        let reader = Derivation { sources: [output.clone()].into(), ..fixed("reader", "") };
        for (name, derivation) in [(lib, &forged), (&elsewhere, &forged), (&elsewhere, &reader)] {
            assert_eq!(claim(&b, name, derivation).await, Some(ErrorCode::Forbidden));
        }
        assert_eq!([farm.reads(&a, &output).await, farm.reads(&b, &output).await], [true, false]);
        assert_eq!(claim(&b, lib, &same).await, None);
        assert!(farm.reads(&b, &output).await);
        assert!(is_first_resolved || !farm.reads(&b, lib).await);
        assert_eq!(farm.sql("SELECT 1 FROM jobs").await, 1);
    }
}

#[tokio::test]
async fn what_an_upstream_has_is_for_all_only_if_it_needs_no_credentials() {
    let recipes = Recipes::app_and_lib().await;
    let (output, netrc) = (recipes.output(1), tempfile::NamedTempFile::new().unwrap());
    fs::write(&netrc, "machine 127.0.0.1\npassword word\n").unwrap();
    for is_public in [true, false] {
        let mut upstream = upstream_with(&output).await;
        upstream.netrc_file = (!is_public).then(|| netrc.path().into());
        let farm = Farm::configured(|config| config.upstreams = vec![upstream]).await;
        let [a, b] = farm.members().await;
        farm.build_as(&a, &recipes, 1).await;
        let offered = farm.service.narinfo(Some(&b), output.hash_part()).await;
        assert_eq!(is_found(offered), is_public);
        let mut worker = Worker::new(&farm, "w");
        worker.take().await;
        worker.realise().await;
        assert_eq!(
            [farm.reads(&a, &output).await, farm.reads(&b, &output).await],
            [true, is_public]
        );
    }
}

#[tokio::test]
async fn a_public_cache_opens_every_path_and_no_file() {
    let farm = Farm::configured(|config| config.live.public_cache = true).await;
    let ([a, b], object) = (farm.members().await, text("open", &[]));
    farm.send(&a, &[&object]).await.unwrap();
    let digest = farm.send_file(&a, b"closed").await;
    assert!(farm.reads(&b, &object.0.path).await && !farm.reads_file(&b, digest).await);
}

#[tokio::test]
async fn a_task_s_project_reads_its_flake_its_imports_and_its_targets() {
    let recipes = Recipes::of(r#"[ (job "import" []) (job "target" []) ]"#).await;
    let farm = Farm::configured(|config| config.live.tasks = vec![nightly()]).await;
    let site = farm.caller(Role::Viewer, &["site"]).await;
    let (other, flake) = (farm.caller(Role::Member, &["b"]).await, text("flake", &[]));
    let mut worker = Worker::fetcher(&farm).await;
    let run = farm.trigger().await;
    worker.take().await;
    farm.import(&Vec::from_iter(recipes.objects().iter().chain([&flake]))).await.unwrap();
    let (locked, paths) = ("locked".into(), vec![flake.0.path.clone()]);
    let (source, imports) = (Source { locked, revision: None, paths }, recipes.roots[..1].into());
    let produced = Produced { source: Some(source), imports, ..Produced::default() };
    worker.produce(Outcome::Deferred, produced).await;
    worker.take().await;
    worker.realise().await;
    worker.take().await;
    worker.find(&recipes.roots[1]).await.unwrap();
    worker.succeed().await;
    worker.take().await;
    worker.realise().await;
    eventually(async || farm.run(run).await.state == RunState::Succeeded).await;
    for path in [flake.0.path, recipes.output(0), recipes.output(1)].iter().chain(&recipes.roots) {
        assert_eq!([farm.reads(&site, path).await, farm.reads(&other, path).await], [true, false]);
    }
}

/// The frozen databases have no Nix work under way, so the migration is given a farm that has.
#[tokio::test]
async fn the_migration_gives_runs_that_are_under_way_what_they_go_on_to_build() {
    let recipes =
        Recipes::of(r#"[ (job "whole" [ (job "input" []) ]) (job "resolved" []) ]"#).await;
    for url in [None, Some(tally_store::testing::postgres_url().await)] {
        let farm = Farm::configured(|config| {
            (config.live.tasks, config.database_url) =
                (vec![nightly()], url.map(|it| it.parse().unwrap()));
        });
        let (farm, flake) = (farm.await, text("flake", &[]));
        let mut worker = Worker::fetcher(&farm).await;
        farm.trigger().await;
        worker.take().await;
        farm.import(&[&flake]).await.unwrap();
        let source =
            Source { locked: "locked".into(), revision: None, paths: vec![flake.0.path.clone()] };
        worker
            .produce(Outcome::Succeeded, Produced { source: Some(source), ..Produced::default() })
            .await;
        let (a, b) = (farm.caller(Role::Member, &["a"]).await, farm.trusted("b").await);
        farm.send(&a, &Vec::from_iter(&recipes.objects()[..2])).await.unwrap();
        farm.service.build(&a, recipes.spec(0)).await.unwrap();
        let stand_in = text(recipes.text(&recipes.roots[1]), &[]);
        farm.send(&b, &[&stand_in]).await.unwrap();
        let resolved = Some(stand_in.0.path.clone());
        let spec = spec_of(TargetSpec { resolved, ..target("it", &recipes.roots[1]) });
        farm.service.build(&b, spec).await.unwrap();

        farm.sql("DROP TABLE readers; DELETE FROM _sqlx_migrations WHERE version = 5").await;
        let farm = farm.restarted().await;
        let mut worker = Worker { state: worker.state, ..Worker::new(&farm, "fetcher") };
        for _ in 0..3 {
            worker.take().await;
            worker.realise().await;
        }
        let owners = [
            (recipes.objects()[0].0.path.clone(), "a"),
            (recipes.output(0), "a"),
            (stand_in.0.path, "b"),
            (recipes.output(1), "b"),
            (flake.0.path, "site"),
        ];
        for project in ["a", "b", "site"] {
            let viewer = farm.caller(Role::Viewer, &[project]).await;
            for (path, owner) in &owners {
                assert_eq!(farm.reads(&viewer, path).await, *owner == project, "{project}: {path}");
            }
        }
    }
}
