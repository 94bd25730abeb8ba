//! `tally submit` with the lines of nix-eval-jobs.

use serde_json::json;
use tally_nix::testing::newest_nix;

use super::farm::{NixFarm, oldest_nix};
use crate::process::{Ended, Process, assert_has, eventually};

const JOBS: &str = r#"{
  early = build "early" "touch $out" { };
  late = build "late" "touch $out" { };
}"#;
const ABSENT: &str = "/nix/store/g1w7hy3qg1w7hy3qg1w7hy3qg1w7hy3q-absent.drv";

fn line(attribute: &str, derivation: impl ToString) -> String {
    let line =
        json!({"attr": attribute, "attrPath": [attribute], "drvPath": derivation.to_string()});
    format!("{line}\n")
}

#[test]
fn builds_start_while_lines_arrive_and_a_bad_line_fails_alone() {
    let farm = NixFarm::start(oldest_nix());
    let _worker = farm.nix_worker("one", &[]);
    farm.define(JOBS);
    let mut submitting = Process::start(&mut farm.client(&["submit", "-", "--wait"]));
    submitting.write(&line("early", farm.instantiate("early")));
    submitting.expect("run 1");
    eventually("the first is built", || farm.targets("1") == ["early succeeded"]);
    assert_eq!(farm.status("1")["state"], "running");

    let error = json!({"attr": "broken", "attrPath": ["broken"], "error": "error:\n  error: boom"});
    let late = line("late", farm.instantiate("late"));
    let rest = format!("{error}\n{}\n{{\"attr\": \n{late}", line("absent", ABSENT));
    submitting.feed(rest.as_bytes()).fails(1, &["line 5", "error: boom", ABSENT]);
    let expected =
        ["absent failed", "broken failed", "early succeeded", "late succeeded", "line 5 failed"];
    assert_eq!(farm.targets("1"), expected);
}

#[test]
fn a_file_of_lines_is_told_by_its_content_and_an_attribute_may_repeat() {
    let farm = NixFarm::start(newest_nix());
    let _worker = farm.nix_worker("one", &[]);
    farm.define(JOBS);
    let lines =
        ["early", "early", "late"].map(|name| line("same", farm.instantiate(name))).concat();
    let submit = |content: String| {
        farm.write("lines.json", content);
        let mut command = farm.client(&["submit", "lines.json", "--json", "--project", "ci"]);
        Ended::of(
            command.env("NIX_REMOTE", farm.path("other")).args(["--store", &farm.store.uri()]),
        )
    };
    assert_eq!(submit(format!("\u{feff}{}", lines.replace('\n', "\r\n"))).json()["run"], 1);
    farm.run(&["wait", "1"]).ok();
    assert_eq!(farm.targets("1"), ["same (line 3) succeeded", "same succeeded"]);
    assert_eq!(farm.status("1")["project"], "ci");

    let ended = submit(format!("warning: dirty tree\n{lines}")).fails(2, &["lines.json, line 1"]);
    assert_has(&ended.stdout, &[r#""run":2"#]);
    farm.await_state("2", "failed");
    assert_eq!(farm.targets("2").len(), 3);
}
