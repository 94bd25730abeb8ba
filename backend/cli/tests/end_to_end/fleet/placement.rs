//! GPUs, programs, and jobs that name workers.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::farm::Farm;
use crate::process::{Ended, eventually};

#[test]
fn each_attempt_is_told_gpus_that_no_other_has() {
    let farm = Farm::start();
    let _worker =
        farm.worker("w", &["--slots", "8", "--resource", "gpu=4", "--resource", "my-fpga=1"]);
    let told = r#""[$CUDA_VISIBLE_DEVICES|${TALLY_RESOURCE_GPU?}|${TALLY_RESOURCE_MY_FPGA?}]""#;
    let command = format!("{}; {}", farm.trace(told), farm.gate("go"));
    let submit = |resources| {
        let env = json!({"CUDA_VISIBLE_DEVICES": "7"});
        farm.submit_one(json!({"command": command, "resources": resources, "env": env}))
    };
    for (index, wanted) in
        [json!({"gpu": 2}), json!({"gpu": 1, "my-fpga": 1}), json!({})].into_iter().enumerate()
    {
        submit(wanted);
        farm.await_traced(index + 1);
    }
    assert_eq!(farm.traced(), ["[0,1|0,1|]", "[2|2|0]", "[||]"]);
    let last = submit(json!({"gpu": 4}));
    farm.await_held(&last, "gpu");
    farm.open("go");
    farm.ran_on(&last);
    assert_eq!(farm.traced()[3], "[0,1,2,3|0,1,2,3|]");
}

#[test]
fn flags_that_make_no_sense_keep_a_worker_from_starting() {
    let farm = Farm::start();
    for (flags, status, phrase) in [
        ("--resource gpu", 2, "like gpu=4"),
        ("--resource gpu=-1", 2, "a count from 0"),
        ("--resource =1", 2, "its name must not be empty"),
        ("--resource gpu=1 --resource gpu=2", 2, "twice"),
        ("--resource a-b=1 --resource a_b=2", 1, "TALLY_RESOURCE_A_B"),
        ("--busy-command true", 2, "--owner"),
        ("--owner ann --busy-cores 0", 2, "above zero"),
        ("--owner ann --busy-command true --busy-interval 0s", 2, "above zero"),
    ] {
        let flags: Vec<_> = flags.split(' ').collect();
        Ended::of(&mut farm.worker_command("w", &flags)).fails(status, &[phrase]);
    }
    assert_eq!(farm.worker_state("w"), None);
}

#[test]
fn a_job_waits_for_its_program_to_be_installed_which_is_not_run_to_find_out() {
    let farm = Farm::start();
    let path = format!("{}:/usr/bin:/bin", farm.path("bin").display());
    let _worker = farm.start_worker("w", farm.worker_command("w", &[]).env("PATH", path));
    let run = farm.submit_one(json!({"command": "solver job", "programs": ["sh", "solver"]}));
    let answers = json!({"sh": true, "solver": false});
    eventually("it has looked", || farm.about("w")["programs"] == answers);
    farm.await_held(&run, "solver");

    farm.write("bin/solver", format!("#!/bin/sh\n{}", farm.trace("ran $1")));
    fs::set_permissions(farm.path("bin/solver"), Permissions::from_mode(0o755)).unwrap();
    farm.ran_on(&run);
    assert_eq!(farm.traced(), ["ran job"]);
}

#[test]
fn a_job_goes_where_it_may_and_if_it_can_where_it_would_rather() {
    let farm = Farm::start();
    let _workers = [("fast", "1100"), ("slow", "1000")]
        .map(|(name, score)| farm.worker(name, &["--cpu-score", score]));
    let place = |fields| farm.ran_on(&farm.submit_one(fields));
    assert_eq!(place(json!({})), "fast");
    assert_eq!(place(json!({"workers": ["slow", "absent"]})), "slow");
    assert_eq!(place(json!({"avoid": ["fast"]})), "slow");
    assert_eq!(place(json!({"prefer": ["slow"]})), "slow");

    farm.run(&["workers", "pause", "slow"]).ok();
    assert_eq!(place(json!({"prefer": ["slow"]})), "fast");
    farm.await_held(&farm.submit_one(json!({"avoid": ["fast"]})), "avoid");
}
