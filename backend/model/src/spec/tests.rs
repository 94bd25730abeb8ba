use serde_json::{Value, json};

use super::*;
use crate::record::Work;

fn plan(run: Value) -> Result<Plan, SpecError> {
    RunSpec::from_json(run.to_string().as_bytes())?.plan()
}

#[test]
fn a_mistake_names_its_job_and_field() {
    let cases = [
        (json!({"needs": ["a"]}), r#"job "a", field "needs": these jobs form a cycle: a → a"#),
        (
            json!({"needs": ["lnk"]}),
            r#"job "a", field "needs": no job is named "lnk"; did you mean "link"?"#,
        ),
        (json!({"name": "link"}), r#"job "link", field "name": two jobs have this name"#),
        (
            json!({"neds": []}),
            r#"job "a", field "neds": unknown field `neds`; did you mean `needs`?"#,
        ),
        (
            json!({"outputs": ["../x"]}),
            r#"job "a", field "outputs": "../x" leaves the job's directory"#,
        ),
        (json!({"inputs": ["/x"]}), r#"job "a", field "inputs": "/x" leaves the job's directory"#),
        (
            json!({"inputs": ["x"]}),
            r#"job "a", field "inputs": no uploaded file is at or below "x""#,
        ),
        (json!({"memory": "lots"}), r#"job "a", field "memory": "lots" is not a size"#),
        (json!({"command": []}), r#"job "a", field "command": must not be empty"#),
        (json!({"command": 7}), r#"job "a", field "command": expected a string or a list"#),
        (json!({"cores": 0}), r#"job "a", field "cores": must be at least 1"#),
        (json!({"env": {"A=B": ""}}), r#"job "a", field "env": a variable's name"#),
        (json!({"name": "a\u{1b}"}), r#"job "a\u{1b}", field "name": must not contain control"#),
        (json!({"name": 7}), r##"job "#2", field "name": invalid type"##),
    ];
    for (change, expected) in cases {
        let mut job = json!({"name": "a", "command": "true"});
        job.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        let run = json!({"jobs": [{"name": "link", "command": "true"}, job]});
        let error = plan(run).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn jobs_are_planned_after_what_they_need() {
    let jobs = json!([
        {"name": "link", "command": "true", "needs": ["compile", "compile"]},
        {"name": "compile", "command": "true"},
    ]);
    let jobs = plan(json!({ "jobs": jobs })).unwrap().jobs;
    let planned: Vec<_> = jobs.iter().map(|job| (job.position, job.needs.clone())).collect();
    assert_eq!(planned, [(1, vec![]), (0, vec![1])]);
}

#[test]
fn a_directory_input_brings_the_files_below_it() {
    let file = |path| json!({"path": path, "digest": "0".repeat(64), "bytes": 1});
    let run = json!({
        "jobs": [{"name": "a", "command": "true", "inputs": ["lib"]}],
        "files": [file("lib.c"), file("lib/a.c"), file("lib/x/b.c"), file("library")],
    });
    let Work::Command(work) = &plan(run).unwrap().jobs[0].definition.work else { panic!() };
    let paths: Vec<_> = work.inputs.iter().map(|file| file.path.as_str()).collect();
    assert_eq!(paths, ["lib/a.c", "lib/x/b.c"]);
}

#[test]
fn a_deep_graph_needs_no_deep_stack() {
    let mut needs: Vec<_> = (1..=200_000).map(|next| vec![next]).collect();
    needs.push(vec![]);
    assert_eq!(graph::order(&needs).unwrap()[0], 200_000);
    needs[200_000].push(199_999);
    assert_eq!(graph::order(&needs), Err(vec![199_999, 200_000]));
}

#[test]
fn each_list_of_a_job_is_read_up_to_its_limit() {
    for (field, most) in [
        ("command", 100_000),
        ("needs", 1_000_000),
        ("inputs", 100_000),
        ("outputs", 10_000),
        ("features", 256),
        ("workers", 1024),
        ("avoid", 1024),
        ("prefer", 1024),
        ("programs", 32),
        ("resources", 256),
        ("env", 4096),
    ] {
        let read = |count: usize| {
            let names = (0..count).map(|index| format!("n{index}"));
            let mut job = json!({"name": "a", "command": "true"});
            job[field] = match field {
                "resources" => names.map(|name| (name, 1)).collect(),
                "env" => names.map(|name| (name, "value")).collect(),
                _ => names.collect(),
            };
            RunSpec::from_json(json!({"jobs": [job]}).to_string().as_bytes()).map(drop)
        };
        assert_eq!(read(most), Ok(()));
        let expected = format!(r#"job "a", field "{field}": may list at most {most}"#);
        assert_eq!(read(most + 1).unwrap_err().to_string(), expected);
    }
}

#[test]
fn many_lists_of_tiny_items_are_refused_together_and_ordinary_ones_are_not() {
    let read = |field: &str, item: &str| {
        let list = vec![json!(item).to_string(); 1000].join(",");
        let command = if field == "command" { "" } else { r#""command":"echo \"[[\"","# };
        let job = format!(r#"{{"name":"a",{command}"{field}":[{list}]}}"#);
        RunSpec::from_json(format!(r#"{{"jobs":[{}]}}"#, vec![job; 600].join(",")).as_bytes())
    };
    for field in ["command", "needs", "outputs"] {
        assert!(read(field, "a").unwrap_err().problem.contains("so many short items"), "{field}");
    }
    assert!(read("needs", "j123").is_ok() && read("command", "src/main.c").is_ok());
}
