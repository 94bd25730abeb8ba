//! Substitution from other binary caches, which may be sound, damaged or dead.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use tally_nix::testing::{Nix, Store, newest_nix};
use tally_protocol::nix::StorePath;

use super::farm::{NixFarm, oldest_nix};
use super::server::Server;
use crate::farm::{Farm, block_on};
use crate::process::{assert_has, eventually};

const PACKAGES: &str = r#"rec {
  compiler = build "compiler" "echo compiled > $out" { };
  runtime = build "runtime" "echo runtime > $out" { };
  library = build "library" "cat ${compiler} > $out; echo ${runtime} >> $out" { };
  program = build "program" "head -1 ${library} > $out; cat $(tail -1 ${library}) >> $out" { };
}"#;

/// A cache that real Nix filled with `library` and the `runtime` that it refers to.
struct Upstream {
    server: Server,
    directory: PathBuf,
    public_key: String,
    library: StorePath,
    _store: Store,
}

impl Upstream {
    fn start(nix: &Nix) -> Self {
        let store = nix.fresh_store();
        let (directory, secret, public) =
            ["cache", "secret", "public"].map(|name| store.dir().join(name)).into();
        let library = block_on(async {
            let files = [secret.to_str().unwrap(), public.to_str().unwrap()];
            store
                .run("nix-store", &["--generate-binary-cache-key", "up-1", files[0], files[1]])
                .await;
            let derivation = store.instantiate(&format!("({PACKAGES}).library")).await;
            let library = store.realise(&derivation).await.remove(0);
            let to = format!("file://{}?secret-key={}", directory.display(), files[0]);
            store.run("nix", &["copy", "--to", &to, library.as_str()]).await;
            library
        });
        let (server, public_key) =
            (Server::of_files(directory.clone()), fs::read_to_string(public).unwrap());
        Self { server, directory, public_key, library, _store: store }
    }

    fn edit_narinfo(&self, edit: impl Fn(&str) -> String) {
        let file = self.directory.join(format!("{}.narinfo", self.library.hash_part()));
        fs::write(&file, edit(&fs::read_to_string(&file).unwrap())).unwrap();
    }

    fn config(&self, url: &str) -> String {
        format!("[[upstreams]]\nurl = '{url}'\npublic_keys = ['{}']\n", self.public_key)
    }
}

/// Builds `program`, and says what each job was, as "name kind attempts".
fn build_program(nix: Nix, upstream: &Upstream) -> Vec<String> {
    let farm = NixFarm::new(nix, Farm::start_with(&upstream.config(&upstream.server.url), &[]));
    let _worker = farm.nix_worker("one", &[]);
    farm.define(PACKAGES);
    assert_eq!(farm.content(&farm.build(&["program"]).ok()), "compiled\nruntime\n");
    assert!(farm.is_cached(&upstream.library));
    let status = farm.status("1");
    let jobs = status["jobs"].as_array().unwrap().iter();
    let jobs = jobs.map(|job| format!("{} {} {}", job["name"], job["kind"], job["attempts"]));
    let mut jobs: Vec<_> = jobs.map(|job| job.replace('"', "")).collect();
    jobs.sort();
    jobs
}

#[test]
fn a_substitution_takes_the_place_of_a_build_and_of_its_dependencies() {
    let upstream = Upstream::start(&oldest_nix());
    assert_eq!(
        build_program(oldest_nix(), &upstream),
        ["library substitution 1", "program build 1"]
    );
}

#[test]
fn a_substitution_whose_nar_is_truncated_becomes_a_build() {
    let upstream = Upstream::start(&newest_nix());
    upstream.edit_narinfo(|narinfo| {
        let nar = narinfo.lines().find_map(|line| line.strip_prefix("URL: ")).unwrap();
        let nar = fs::File::options().write(true).open(upstream.directory.join(nar)).unwrap();
        nar.set_len(nar.metadata().unwrap().len() / 2).unwrap();
        narinfo.into()
    });
    let expected =
        ["compiler build 1", "library build 2", "program build 1", "runtime substitution 1"];
    assert_eq!(build_program(newest_nix(), &upstream), expected);
}

#[test]
fn a_narinfo_that_is_malformed_or_not_what_was_signed_is_passed_over() {
    let upstream = Upstream::start(&newest_nix());
    for wrong in ["NarSize: 1", "NarSize? "] {
        upstream.edit_narinfo(|narinfo| narinfo.replace("NarSize: ", wrong));
        assert_has(&build_program(newest_nix(), &upstream).join("\n"), &["library build 1"]);
    }
}

#[test]
fn an_upstream_that_never_answers_holds_up_nothing_else() {
    let (sound, dead) = (Upstream::start(&oldest_nix()), Server::start(|_, _| None));
    let config = sound.config(&dead.url) + &sound.config(&sound.server.url);
    let farm = NixFarm::new(oldest_nix(), Farm::start_with(&config, &[]));
    let _worker = farm.nix_worker("one", &[]);
    farm.define(PACKAGES);
    let building = farm.start_build(&["program"]);
    eventually("the dead one is asked", || !dead.requests().is_empty());
    let command = farm.submit(json!([{"name": "meanwhile", "command": "true"}]));
    farm.run(&["wait", &command]).ok();
    building.end().ok();

    // It is left alone from then on.
    let asked = dead.requests().len();
    farm.build(&["compiler"]).ok();
    assert_eq!(dead.requests().len(), asked);
}
