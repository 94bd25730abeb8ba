//! Substitution from other binary caches.

mod like_nix;
mod outages;
mod private;
mod supply;

use tally_model::nix::StorePath;
use tally_nix::testing::{Nix, Store, newest_nix};

use super::farm::NixFarm;
use super::upstream::Upstream;
use crate::farm::{Farm, block_on};

/// `library` refers to `runtime`, and only its build needs `compiler`.
const PACKAGES: &str = r#"rec {
  compiler = build "compiler" "echo compiled > $out" { };
  runtime = build "runtime" "echo runtime > $out" { };
  library = build "library" ''
    cat ${compiler} > $out; echo ${runtime} >> $out; echo symbols > $debug
  '' { outputs = [ "out" "debug" ]; };
  program = build "program" "head -1 ${library} > $out; cat $(tail -1 ${library}) >> $out" { };
  wrapper = build "wrapper" "echo ${library} > $out" { };
  other = build "other" "tail -1 ${library} > $out" { };
}"#;
const PROGRAM: &str = "compiled\nruntime\n";

/// A store in which real Nix has built `library`.
struct Origin {
    nix: Nix,
    store: Store,
    library: StorePath,
    runtime: StorePath,
}

impl Origin {
    fn new() -> Self {
        Self::of(newest_nix())
    }

    fn of(nix: Nix) -> Self {
        let store = nix.fresh_store();
        let [library, runtime] = ["library", "runtime"].map(|name| {
            let derivation = block_on(store.instantiate(&format!("({PACKAGES}).{name}")));
            let outputs = block_on(store.realise(&derivation));
            outputs.into_iter().find(|path| path.name() == name).unwrap()
        });
        Self { nix, store, library, runtime }
    }

    /// An upstream with the output `out` of `library`, and `runtime`.
    fn upstream(&self, name: &str) -> Upstream {
        Upstream::start(name, &self.store, std::slice::from_ref(&self.library))
    }

    /// A farm without workers, whose client is a member.
    fn farm(&self, config: &str) -> NixFarm {
        let farm = NixFarm::new(self.nix.clone(), Farm::start_with(config, &[]));
        farm.define(PACKAGES);
        farm.write("member.token", farm.member_token(&["--project", "p"]));
        farm
    }

    /// Builds `program` on a new farm, and says what each job was.
    fn build_program(&self, config: &str) -> Vec<String> {
        let farm = self.farm(config);
        let _worker = farm.nix_worker("one", &[]);
        assert_eq!(farm.content(&farm.start_as_member("program").end().ok()), PROGRAM);
        farm.outline("1")
    }
}

impl NixFarm {
    fn start_as_member(&self, attribute: &str) -> crate::process::Process {
        let mut command = self.client(&["build", "--file", "default.nix", attribute]);
        command.env("TALLY_URL", self.read("data/url").trim());
        crate::process::Process::start(command.env("TALLY_TOKEN", self.read("member.token").trim()))
    }

    /// Each job of a run as "name kind attempts", sorted.
    fn outline(&self, run: &str) -> Vec<String> {
        let status = self.status(run);
        let jobs = status["jobs"].as_array().unwrap().iter();
        let jobs = jobs.map(|job| format!("{} {} {}", job["name"], job["kind"], job["attempts"]));
        let mut jobs: Vec<_> = jobs.map(|job| job.replace('"', "")).collect();
        jobs.sort();
        jobs
    }

    /// The names of the derivations that workers have built for a run, sorted.
    fn built(&self, run: &str) -> Vec<String> {
        let built = |job: String| {
            let (name, attempts) = job.split_once(" build ")?;
            (attempts != "0").then(|| name.to_owned())
        };
        self.outline(run).into_iter().filter_map(built).collect()
    }
}
