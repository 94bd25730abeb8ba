//! The planner, over a cache in memory.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tally_model::nix::{DerivationWork, Limits, StorePath, SubstitutionWork};
use tally_model::record::{Ability, JobDefinition, Requirements, Work};
use tally_model::units::Span;
use tally_nix::derivation::{Feature, Summary, Unsupported};
use tally_nix::plan::{Catalog, Jobs, Known, Plan, Planner, Refusal, Root};
use tally_nix::upstream::Upstreams;

use crate::fixtures::{Server, assert_says, path};
use crate::upstream::patient;

/// The derivation `a` has the outputs `a.out` and `a.dev`.
#[derive(Default)]
struct Farm {
    summaries: HashMap<StorePath, Arc<Summary>>,
    present: HashSet<StorePath>,
    references: HashMap<StorePath, StorePath>,
    upstreams: Upstreams,
    /// Whether it answers with every summary that it has.
    generous: bool,
    calls: AtomicUsize,
}

impl Catalog for Farm {
    type Error = Infallible;

    async fn summaries(&self, derivations: &[StorePath]) -> Result<Vec<Arc<Summary>>, Infallible> {
        self.calls.fetch_add(1, Relaxed);
        Ok(match self.generous {
            true => self.summaries.values().cloned().collect(),
            false => {
                derivations.iter().filter_map(|path| self.summaries.get(path).cloned()).collect()
            }
        })
    }

    async fn known(&self, paths: &[StorePath]) -> Result<Vec<Known>, Infallible> {
        self.calls.fetch_add(1, Relaxed);
        let known = |path: &StorePath| Known {
            path: path.clone(),
            references: self.references.get(path).cloned().into_iter().collect(),
            nar_bytes: 1,
            upstream: None,
            is_own_build: true,
            outage: None,
        };
        Ok(paths.iter().filter(|path| self.present.contains(path)).map(known).collect())
    }
}

fn drv(name: &str) -> StorePath {
    path(&format!("{name}.drv"))
}

impl Farm {
    /// Defines a derivation that uses the outputs named in `uses`.
    fn define(&mut self, name: &str, uses: &str) -> &mut Summary {
        let mut summary = Summary {
            path: drv(name),
            outputs: ["out", "dev"]
                .map(|output| (output.into(), path(&format!("{name}.{output}"))))
                .into(),
            inputs: Default::default(),
            sources: BTreeSet::new(),
            system: "riscv64-linux".into(),
            features: BTreeSet::new(),
            builtin: false,
            package: format!("package-{name}"),
            allows_substitutes: true,
            timeout: None,
            max_silence: None,
            hash_modulo: None,
            unsupported: None,
            resolved: None,
        };
        for (input, output) in uses.split_whitespace().map(|used| used.split_once('.').unwrap()) {
            summary.inputs.entry(drv(input)).or_default().insert(output.into());
        }
        let entry = self.summaries.entry(summary.path.clone()).insert_entry(Arc::new(summary));
        Arc::get_mut(entry.into_mut()).unwrap()
    }

    fn cache(&mut self, outputs: &str) {
        self.present.extend(outputs.split_whitespace().map(path));
    }

    async fn upstream(&mut self, outputs: &str) -> Server {
        let server = Server::start().await;
        outputs.split_whitespace().for_each(|output| server.add(output, 100));
        self.upstreams = Upstreams::new(vec![server.upstream()], &[], patient()).unwrap();
        server
    }

    fn planner(&self) -> Planner<'_, Self> {
        Planner { catalog: self, upstreams: &self.upstreams }
    }

    async fn plan(&self, roots: &str) -> Plan {
        let roots: Vec<_> = roots.split_whitespace().map(|name| drv(name).into()).collect();
        let Ok(plan) = self.planner().plan(&roots).await;
        plan
    }
}

/// Each job as `a: b c` for a build with its needs, or `a: substitute`, sorted.
fn outline(jobs: &Jobs) -> Vec<String> {
    let line = |(position, (definition, needs)): (usize, &(JobDefinition, Vec<usize>))| {
        assert!(needs.iter().all(|need| *need < position), "{} is too early", definition.name);
        let mut words: Vec<_> = needs.iter().map(|need| jobs[*need].0.name.as_str()).collect();
        words.sort_unstable();
        words.extend(matches!(definition.work, Work::Substitution(_)).then_some("substitute"));
        format!("{}: {}", definition.name, words.join(" ")).trim().into()
    };
    let mut lines: Vec<String> = jobs.iter().enumerate().map(line).collect();
    lines.sort();
    lines
}

/// The name of each root's job, `cached`, or `refused`.
fn fates(plan: &Plan) -> Vec<&str> {
    let jobs = plan.roots.iter().map(|root| root.as_ref().map(|planned| planned.job));
    let name = |job: Option<usize>| job.map_or("cached", |job| &plan.jobs[job].0.name);
    jobs.map(|job| job.map_or("refused", name)).collect()
}

#[tokio::test]
async fn a_derivation_has_one_job_however_it_is_reached() {
    let mut farm = Farm::default();
    farm.define("base", "");
    farm.define("middle", "base.out base.dev");
    farm.define("top", "base.out middle.out");
    let plan = farm.plan("base top top").await;
    assert_eq!(outline(&plan.jobs), ["base:", "middle: base", "top: base middle"]);
    assert_eq!(fates(&plan), ["base", "top", "top"]);
}

#[tokio::test]
async fn cached_outputs_prune_all_below_them() {
    let mut farm = Farm::default();
    farm.define("cached", "unknown.out");
    farm.define("top", "cached.out");
    farm.cache("cached.out cached.dev");
    let plan = farm.plan("top cached").await;
    assert_eq!(outline(&plan.jobs), ["top:"]);
    assert_eq!(fates(&plan), ["top", "cached"]);
    assert_eq!(plan.roots[1].as_ref().unwrap().outputs["dev"], path("cached.dev"));
}

#[tokio::test]
async fn a_cached_output_is_waited_for_only_if_a_build_will_replace_it() {
    let mut farm = Farm::default();
    farm.define("library", "");
    farm.define("runs", "library.out");
    farm.define("compiles", "library.dev");
    farm.define("above", "compiles.out");
    farm.cache("library.out");
    assert_eq!(outline(&farm.plan("runs").await.jobs), ["runs:"]);
    assert_eq!(outline(&farm.plan("library").await.jobs), ["library:"]);
    let expected = ["above: compiles", "compiles: library", "library:", "runs: library"];
    assert_eq!(outline(&farm.plan("runs above").await.jobs), expected);
}

#[tokio::test]
async fn a_build_says_what_it_needs_of_its_worker() {
    let mut farm = Farm::default();
    farm.define("download", "").builtin = true;
    let top = farm.define("top", "download.dev");
    top.features = ["kvm".into(), "big-parallel".into()].into();
    top.sources.insert(path("source"));
    let Plan { jobs, .. } = farm.plan("top").await;
    assert_eq!(jobs[0].0.requirements, Requirements::of(Ability::Builds));
    assert!(matches!(jobs[0].0.work, Work::Derivation(DerivationWork { builtin: true, .. })));
    let expected = JobDefinition {
        labels: Default::default(),
        name: "top".into(),
        package: "package-top".into(),
        requirements: Requirements {
            resources: Default::default(),
            system: Some("riscv64-linux".into()),
            features: vec!["big-parallel".into(), "kvm".into()],
            ..Requirements::of(Ability::Builds)
        },
        memory_bytes: 0,
        timeout: None,
        retries: 0,
        work: Work::Derivation(DerivationWork {
            derivation: drv("top"),
            resolved: None,
            outputs: farm.summaries[&drv("top")].outputs.clone(),
            inputs: BTreeSet::from([path("source"), path("download.dev")]).into_iter().collect(),
            builtin: false,
            max_silence: None,
            failed_in: None,
            own_limits: Limits::default(),
            outage: None,
            wanted: BTreeSet::new(),
        }),
    };
    assert_eq!(jobs[1].0, expected);
}

#[tokio::test]
async fn a_build_carries_the_limits_of_its_derivation() {
    let mut farm = Farm::default();
    let [timeout, max_silence] = [20.0, 2.0].map(|secs| Some(Span::from_secs(secs)));
    let summary = farm.define("own", "");
    (summary.timeout, summary.max_silence) = (timeout, max_silence);
    let Plan { jobs, .. } = farm.plan("own").await;
    let Work::Derivation(work) = &jobs[0].0.work else { panic!("it is not built") };
    assert_eq!(work.own_limits, Limits { timeout, max_silence });
}

#[tokio::test]
async fn upstreams_supply_inputs_without_jobs_and_a_root_by_a_substitution() {
    let mut farm = Farm::default();
    farm.define("whole", "unknown.out").features.insert("kvm".into());
    farm.define("part", "whole.out");
    farm.define("local", "part.out").allows_substitutes = false;
    farm.define("compiles", "part.dev");
    let server = farm.upstream("whole.out whole.dev part.out local.out local.dev").await;
    let Plan { jobs, offers, .. } = farm.plan("local").await;
    assert_eq!((outline(&jobs), &offers[0].info.path), (vec!["local:".into()], &path("part.out")));
    assert_eq!(outline(&farm.plan("compiles").await.jobs), ["compiles: part", "part:"]);

    let Plan { jobs, .. } = farm.plan("whole").await;
    assert_eq!(jobs[0].0.requirements, Requirements::of(Ability::Nix));
    let expected = SubstitutionWork {
        derivation: drv("whole"),
        outputs: farm.summaries[&drv("whole")].outputs.clone(),
        output_bytes: 200,
        upstream: server.upstream().url,
        public_keys: vec![server.key.public_key().to_string()],
        outage: None,
        after_needs: false,
    };
    assert_eq!(jobs[0].0.work, Work::Substitution(expected));
}

#[tokio::test]
async fn an_upstream_does_not_supply_the_sibling_of_an_output_that_the_farm_has_built() {
    let mut farm = Farm::default();
    farm.define("library", "");
    farm.define("compiles", "library.dev");
    let _upstream = farm.upstream("library.out library.dev").await;
    assert_eq!(outline(&farm.plan("compiles").await.jobs), ["compiles:"]);
    farm.cache("library.out");
    assert_eq!(outline(&farm.plan("compiles").await.jobs), ["compiles: library", "library:"]);
}

#[tokio::test]
async fn a_root_may_want_only_some_outputs() {
    let mut farm = Farm::default();
    farm.define("part", "");
    let _server = farm.upstream("part.out").await;
    let root = |name: &str| Root { outputs: [name.into()].into(), ..drv("part").into() };
    let Ok(plan) = farm.planner().plan(&[root("out"), root("doc")]).await;
    assert_eq!(outline(&plan.jobs), ["part: substitute"]);
    assert_eq!(plan.roots[1], Err(Refusal::NoSuchOutput(drv("part"), "doc".into())));
    assert_eq!(outline(&farm.plan("part").await.jobs), ["part:"]);
}

#[tokio::test]
async fn a_hole_in_a_closure_is_filled_before_what_refers_to_it_is_planned_again() {
    let mut farm = Farm::default();
    farm.define("hole", "");
    farm.define("middle", "hole.out");
    farm.define("top", "middle.out");
    let server = farm.upstream("").await;
    server.add_referring("middle.out", "hole.out");
    let expected = ["hole:", "middle: hole substitute", "top: middle"];
    let plan = farm.plan("top").await;
    assert_eq!((outline(&plan.jobs), plan.offers.len()), (expected.map(String::from).into(), 0));

    // One that the cache itself has lost is no different.
    farm.upstreams = Upstreams::default();
    farm.cache("middle.out");
    farm.references.insert(path("middle.out"), path("hole.out"));
    assert_eq!(outline(&farm.plan("top").await.jobs), expected);
}

#[tokio::test]
async fn after_a_failed_substitution_only_that_derivation_must_be_built() {
    let mut farm = Farm::default();
    farm.define("offered", "");
    farm.define("deep", "");
    farm.define("built", "deep.out");
    farm.define("failed", "offered.out built.out");
    let _server = farm.upstream("failed.out failed.dev offered.out offered.dev").await;
    let Ok(plan) = farm.planner().plan(&[Root { must_build: true, ..drv("failed").into() }]).await;
    assert_eq!(outline(&plan.jobs), ["built: deep", "deep:", "failed: built"]);
}

#[tokio::test]
async fn a_refusal_names_the_derivation_at_fault_and_spares_other_roots() {
    let mut farm = Farm::default();
    let floating = farm.define("floating", "");
    floating.outputs.clear();
    floating.unsupported =
        Some(Unsupported { feature: Feature::ContentAddressed, derivation: drv("floating") });
    farm.define("shared", "");
    farm.define("useless", "");
    farm.define("between", "floating.out useless.out");
    farm.define("unsupported", "between.out shared.out");
    farm.define("incomplete", "unknown.out");
    farm.define("fine", "shared.out");
    let plan = farm.plan("unsupported incomplete unknown floating fine").await;
    assert_eq!(fates(&plan), ["refused", "refused", "refused", "refused", "fine"]);
    assert_eq!(outline(&plan.jobs), ["fine: shared", "shared:"]);
    assert_says(
        plan.roots[0].as_ref().unwrap_err(),
        &["content-addressed", drv("floating").as_str()],
    );
    assert_says(plan.roots[1].as_ref().unwrap_err(), &["upload", drv("unknown").as_str()]);
}

#[tokio::test]
async fn a_deep_chain_needs_no_stack_and_two_calls_of_a_generous_catalog() {
    let mut farm = Farm::default();
    farm.define("0", "");
    (1..10_000).for_each(|link| _ = farm.define(&link.to_string(), &format!("{}.out", link - 1)));
    let plan = farm.plan("9999").await;
    assert_eq!((plan.jobs.len(), &plan.jobs[9999].1), (10_000, &vec![9998]));
    (farm.generous, farm.calls) = (true, AtomicUsize::new(0));
    assert!(farm.plan("9999").await == plan);
    assert_eq!(farm.calls.into_inner(), 2);
}

#[tokio::test]
async fn a_wide_graph_takes_two_calls_a_level() {
    let mut farm = Farm::default();
    farm.define("base", "");
    let names: Vec<_> = (0..50_000).map(|number| number.to_string()).collect();
    names.iter().for_each(|name| _ = farm.define(name, "base.out"));
    farm.define("top", &(names.join(".out ") + ".out"));
    assert_eq!(farm.plan("top").await.jobs.len(), 50_002);
    assert_eq!(farm.calls.into_inner(), 6);
}

#[tokio::test]
async fn in_any_graph_every_input_is_there_in_time_and_no_job_is_spare() {
    for seed in 0..100 {
        let (mut farm, mut random) = (Farm::default(), fastrand::Rng::with_seed(seed));
        let mut outputs = Vec::<String>::new();
        for name in 0..20 {
            let uses: Vec<_> = outputs.iter().filter(|_| random.u8(..8) == 0).cloned().collect();
            farm.define(&name.to_string(), &uses.join(" "));
            outputs.extend([format!("{name}.out"), format!("{name}.dev")]);
        }
        outputs.iter().filter(|_| random.u8(..3) == 0).for_each(|output| farm.cache(output));
        let Plan { jobs, roots, .. } = farm.plan("19 18 7").await;
        let mut wanted: HashSet<_> =
            roots.iter().filter_map(|root| root.as_ref().unwrap().job).collect();
        let work = |position: usize| match &jobs[position].0.work {
            Work::Derivation(work) => work,
            other => panic!("{other:?}"),
        };
        for (position, (_, needs)) in jobs.iter().enumerate() {
            let maker = |input| {
                (0..position).find(|job| work(*job).outputs.values().any(|output| output == input))
            };
            let inputs = &work(position).inputs;
            assert!(inputs.iter().all(|it| farm.present.contains(it) || maker(it).is_some()));
            let makers = BTreeSet::from_iter(inputs.iter().filter_map(maker));
            assert_eq!(
                (makers.len(), makers),
                (needs.len(), needs.iter().copied().collect()),
                "seed {seed}"
            );
            wanted.extend(needs);
        }
        assert_eq!(wanted.len(), jobs.len(), "seed {seed}");
    }
}
