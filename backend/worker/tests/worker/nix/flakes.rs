//! Fetching and evaluating, as far as they depend on the worker's store and supervisors.

use std::fs;

use tally_model::Outcome;
use tally_model::nix::{EvaluationWork, FetchWork};
use tally_model::record::Work;
use tally_nix::testing::build_function;

use super::each_bench;

#[test]
fn a_flake_is_fetched_and_then_evaluated_from_the_farms_cache() {
    for bench in each_bench() {
        let (directory, build) = (bench.origin.dir().join("flake"), build_function());
        let flake =
            format!(r#"{{ outputs = _: {{ jobs.a = {build} "a" "echo > $out" {{ }}; }}; }}"#);
        fs::create_dir(&directory).unwrap();
        fs::write(directory.join("flake.nix"), flake).unwrap();
        let allowed_paths = vec![directory.display().to_string()];
        let fetch = FetchWork {
            flake: format!("path:{}", allowed_paths[0]),
            revision: None,
            allowed_paths,
        };
        let run = |work| {
            let mut worker = bench.start();
            let result = bench.mock.expect(bench.mock.assign_work(work, None), Outcome::Succeeded);
            worker.drain();
            result
        };
        let source = run(Work::Fetch(fetch.clone())).produced.unwrap().source.unwrap();
        bench.remove(&source.paths[0]);
        fs::remove_dir_all(directory).unwrap();

        let (source, patterns) = (Some(source), vec!["jobs.*".into()]);
        let work = EvaluationWork { fetch, source, patterns, ..EvaluationWork::default() };
        let measured = run(Work::Evaluation(Box::new(work))).measured;
        assert!(measured.prefetch.unwrap().paths > 0 && measured.peak_bytes > Some(0));
        let [target] = bench.mock.with(|farm| farm.cache.targets.clone()).try_into().unwrap();
        assert_eq!(target.attribute, "jobs.a");
        assert!(bench.text(&target.derivation.unwrap()).starts_with("Derive("));
    }
}
