//! Reading the native format, WfFormat and SWF.

use std::io::Read;

use flate2::read::GzEncoder;
use serde_json::{Value, json};
use tally_model::units::Span;
use tally_simulator::{Error, Fleet, Job, ReadOptions, Recorded, Scenario, Worker, Workload};

use crate::fixture::*;

const LOG: &str = "\
; Computer: made up
; MaxProcs: 8

1   0  -1  100   4 -1 1024   4  60 -1  1  7  2  3 -1 -1 -1 -1
2   5  -1    0  -1 -1   -1   8  -1 -1  0 -1 -1 -1 -1 -1 -1 -1
3   6  -1   -1   4 -1   -1   4  60 -1  5  7  2  3 -1 -1 -1 -1
4   7  -1   -1   4 -1   -1   4  60 -1  5  7  2  3 -1 -1 -1 -1
5   8  -1   10   0 -1   -1  -1  60 -1  1  7  2  3 -1 -1 -1 -1
6   9  -1   10   4 -1   -1   4  60 -1  2  7  2  3 -1 -1 -1 -1
";

fn gzipped(text: &str) -> Vec<u8> {
    let mut packed = Vec::new();
    GzEncoder::new(text.as_bytes(), Default::default()).read_to_end(&mut packed).unwrap();
    packed
}

fn workflow() -> Value {
    json!({"schemaVersion": "1.5", "workflow": {
        "specification": {
            "tasks": [
                {"id": "t1", "name": "split_ID01", "children": ["t2"], "outputFiles": ["x", "y"]},
                {"id": "t2", "name": "ALIGN_2", "parents": []},
                {"id": "t3", "name": "merge", "parents": ["t2"]}],
            "files": [{"id": "x", "sizeInBytes": 100}, {"id": "y", "sizeInBytes": 20}]},
        "execution": {
            "tasks": [
                {"id": "t2", "runtimeInSeconds": 4, "command": {"program": "align a | sort"}},
                {"id": "t1", "runtimeInSeconds": 1.5, "command": {"program": "splitter"},
                 "coreCount": 1.5, "memoryInBytes": 1000},
                {"id": "stray", "runtimeInSeconds": 9}],
            "machines": [{"nodeName": "node", "cpu": {"coreCount": 2}}]}}})
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    read(text).unwrap_err().to_string()
}

#[test]
fn a_workload_survives_being_written_with_its_fleet_and_gzipped() {
    let text = r#"{"history": [{"package": "p", "secs": 1, "peak_bytes": 2e9}],
        "runs": [{"at_secs": 2, "project": "team", "jobs": [{"name": "a", "package": "p", "cores": 2.0,
            "memory": "1GiB", "timeout": "1h", "recorded": {"secs": 3, "output_bytes": 4}}]}],
        "fleet": {"workers": [{"name": "own", "slots": 2}]}}"#;
    let workload = read(text).unwrap().content;
    assert_eq!(workload.history[0].peak_bytes, Some(2_000_000_000));
    let written = serde_json::to_string(&workload).unwrap();
    assert_eq!(read(gzipped(&written)).unwrap().content, workload);
    assert_eq!(attempts("simple", &Scenario::new(workload, None).unwrap()), ["a own 2-5"]);
}

#[test]
fn unknown_fields_are_listed_once() {
    let job = |name| json!({"name": name, "neds": [], "recorded": {"secs": 1}});
    let loaded = read(one_run([job("a"), job("b")]).to_string()).unwrap();
    assert_eq!(loaded.unknown_fields, ["neds"]);
}

#[test]
fn a_malformed_file_gets_its_line_and_cause() {
    let row = "1 0 -1 100 4 -1 -1 4 60 -1 1 7 2 3 -1 -1 -1 -1";
    let cases = [
        (" \n".into(), "it is empty"),
        ("\nname,secs".into(), "line 2: a workload is a JSON object, or an SWF log"),
        (
            "{\"runs\": [\n{\"jobs\": [}".into(),
            "line 2, column 11, in runs[0].jobs[0]: expected value",
        ),
        ("{\"runs\": []}\n{}".into(), "line 2, column 1: trailing characters"),
        (
            "{\"runs\": [{\"jobs\": [\n\n{\"name\": \"a\"}]}]}".into(),
            "line 3, column 13, in runs[0].jobs[0]: missing field `recorded`",
        ),
        (
            format!("; a log\n{row}\n2 0 -1"),
            "line 3: a row of SWF has 18 numbers with spaces between them, and this has 3",
        ),
        (row.replace("100", "NaN"), "line 1: the run time, \"NaN\", is not a number"),
        (r#"{"schemaVersion": "1.4", "workflow": {}}"#.into(), "it is WfFormat 1.4"),
        (
            r#"{"workflow": {}}"#.into(),
            "line 1, column 15, in workflow: missing field `specification`",
        ),
    ];
    for (text, start) in cases {
        assert!(refusal(&text).starts_with(start), "{text}: {}", refusal(&text));
    }
    assert!(refusal(&gzipped(LOG)[..40]).starts_with("its gzip data is damaged"));
}

#[test]
fn a_mistake_in_the_content_names_its_run_job_or_worker() {
    let sound = || one_run([job("a", 1.0, &[])]);
    let worker = json!({"name": "w", "slots": 1});
    let cases = [
        (
            one_run([job("a", 1.0, &["a"])]),
            one_worker(1),
            "run 0: job \"a\", field \"needs\": these",
        ),
        (one_run([job("a", 1.0, &["zz"])]), one_worker(1), "no job is named \"zz\""),
        (one_run([job("a", -1.0, &[])]), one_worker(1), "run 0: job \"a\": `secs` must be from 0"),
        (json!({"runs": []}), one_worker(1), "the workload has no jobs"),
        (sound(), one_worker(0), "worker \"only\": `slots` must be from 1"),
        (sound(), json!({"workers": []}), "it needs at least one worker"),
        (sound(), json!({"workers": [worker, worker]}), "two workers have this name"),
        (sound(), json!({"workers": [{"name": "w", "slots": 1, "speed": 0}]}), "`speed` must be"),
        (sound(), json!({"workers": [{"name": "w", "slots": 1.5}]}), "expected a whole number"),
    ];
    for (workload, fleet, phrase) in cases {
        let error = try_scenario(workload, fleet).unwrap_err();
        assert!(matches!(&error, Error::Input(text) if text.contains(phrase)), "{error}");
    }
}

#[test]
fn each_usable_row_of_a_log_is_a_run_and_the_rest_are_counted() {
    let loaded = read(LOG).unwrap();
    let first = Job {
        name: "1".into(),
        package: Some("user-7/program-3/limit-60".into()),
        cores: Some(4),
        recorded: Recorded { secs: 100.0, peak_bytes: Some(4 << 20), output_bytes: None },
        ..Job::default()
    };
    assert_eq!(loaded.content.runs[0].jobs, [first]);
    let skipped = [
        ("it is one part of a job that has a row of its own", 1),
        ("its number of processors is unknown", 1),
        ("its run time is unknown", 2),
    ];
    assert_eq!(loaded.skipped, skipped.into());
    for line_end in ["\r\n", "\r"] {
        assert_eq!(read(LOG.replace('\n', line_end)).unwrap(), loaded);
    }
    let scenario = Scenario::new(loaded.content, None).unwrap();
    assert_eq!(attempts("simple", &scenario), ["1 machine 0-100", "2 machine 100-100"]);
}

#[test]
fn a_log_can_be_fitted_to_a_fleet_and_held_to_its_requested_times() {
    let fleet = Fleet { workers: vec![Worker::new("narrow", 4)], ..Fleet::default() };
    let options = ReadOptions { fleet: Some(&fleet), requested_time_is_timeout: true };
    let loaded = Workload::read(LOG.as_bytes(), options).unwrap();
    assert_eq!(loaded.skipped["it has more processors than any worker has slots"], 1);
    assert_eq!(loaded.content.runs.len(), 1);
    assert_eq!(loaded.content.runs[0].jobs[0].timeout, Some(Span::from_secs(60.0)));
}

#[test]
fn a_workflow_joins_its_specification_and_execution() {
    let loaded = read(workflow().to_string()).unwrap();
    let jobs = &loaded.content.runs[0].jobs;
    let packages: Vec<_> = jobs.iter().flat_map(|job| &job.package).collect();
    assert_eq!(packages, ["splitter", "ALIGN", "merge"]);
    let truth = Recorded { secs: 1.5, peak_bytes: Some(1000), output_bytes: Some(120) };
    assert_eq!((jobs[0].cores, jobs[0].recorded), (Some(2), truth));
    assert_eq!(Vec::from_iter(loaded.skipped.into_values()), [1, 1]);
    let scenario = Scenario::new(loaded.content, None).unwrap();
    assert_eq!(
        attempts("simple", &scenario),
        ["t1 node 0-1.5", "t2 node 1.5-5.5", "t3 node 5.5-5.5"]
    );
}

#[test]
fn a_workflow_with_a_child_that_does_not_exist_is_refused() {
    let mut workflow = workflow();
    workflow["workflow"]["specification"]["tasks"][2]["children"] = json!(["t9"]);
    let expected = "task \"t3\", field \"children\": no task has the id \"t9\"";
    assert_eq!(refusal(workflow.to_string()), expected);
}
