//! Inputs, outputs and the local cache.

use std::fs;

use tally_model::record::CommandWork;
use tally_model::worker::Transfer;
use tally_model::{Blob, File, JobId, Outcome, Stage};
use tally_protocol::api::ErrorCode;
use tally_protocol::poll::Question;

use crate::mock::{Mock, farm, farm_with, producing, reading, shell};

fn moved(transfer: Option<Transfer>) -> (u64, u32) {
    transfer.map(|transfer| (transfer.bytes, transfer.paths)).unwrap()
}

fn downloads(mock: &Mock) -> usize {
    mock.with(|farm| farm.requests("GET"))
}

fn about(blobs: Vec<Blob>) -> Question {
    Question { job: JobId(1), blobs, inputs: Vec::new(), outputs: Vec::new() }
}

#[test]
fn files_pass_through_and_only_what_moved_is_counted() {
    let (mock, _machine, _worker) = farm();
    let tool = File { executable: true, ..mock.file("bin/tool", "#!/bin/sh\ncat a\n") };
    let inputs = vec![mock.file("a", "overridden"), mock.file("a", "abc"), tool.clone()];
    let script =
        "mkdir -p out/deep out/empty; bin/tool > out/same; echo new > out/deep/b; cp bin/tool t";
    let work = CommandWork { inputs, ..producing(script, &["out", "out/same", "t"]) };
    let result = mock.expect(mock.assign(work), Outcome::Succeeded);
    let outputs = result.outputs.iter().map(|file| (file.path.as_str(), file.executable));
    assert_eq!(
        outputs.collect::<Vec<_>>(),
        [("out/deep/b", false), ("out/same", false), ("t", true)]
    );
    assert_eq!(mock.with(|farm| farm.blobs[&result.outputs[0].digest].clone()), b"new\n");
    assert_eq!(moved(result.measured.prefetch), (3 + tool.bytes, 2));
    assert_eq!(moved(result.measured.disk), (7 + tool.bytes, 3));
    assert_eq!(moved(result.measured.upload), (4, 1));

    let dependent = mock.assign(reading("cat out/deep/b", &[&result.outputs[0]]));
    assert_eq!(moved(mock.expect(dependent, Outcome::Succeeded).measured.prefetch), (0, 0));
    assert_eq!(mock.log(dependent), "new\n");
}

#[test]
fn an_output_that_is_missing_special_or_behind_a_link_fails_the_job() {
    let (mock, _machine, _worker) = farm();
    let cases = [
        ("true", "out", "output \"out\" is missing"),
        ("touch out", "out/a", "output \"out/a\" is missing"),
        ("ln -s /etc/passwd out", "out", "\"out\" is a symbolic link"),
        ("ln -s /etc out", "out/passwd", "\"out\" is a symbolic link"),
        ("mkdir -p out/a; ln -s /etc out/a/etc", "out", "\"etc\" is a symbolic link"),
        ("mkfifo out", "out", "\"out\" is a special file"),
        ("mkdir out; touch out/$(printf '\\377')", "out", "not UTF-8"),
        ("mkdir out; cd out; seq 10001 | xargs touch", "out", "more than 10000 files"),
    ];
    for (script, output, problem) in cases {
        let message = mock.message_of(producing(script, &[output]), Outcome::Failed);
        assert!(message.contains(problem), "{script}: {message}");
    }
    assert!(mock.with(|farm| farm.blobs.is_empty()));
}

#[test]
fn inputs_that_clash_are_the_jobs_failure() {
    let (mock, _machine, _worker) = farm();
    let work = reading("true", &[&mock.file("a/b/c", "1"), &mock.file("a", "2")]);
    let message = mock.message_of(work, Outcome::Failed);
    assert_eq!(message, "inputs clash: \"a\" is a file, but \"a/b/c\" needs it to be a directory");
}

#[test]
fn a_job_that_changes_its_input_does_not_change_the_cache() {
    let (mock, _machine, _worker) = farm();
    let input = mock.file("d/a", "clean");
    for _ in 0..2 {
        assert_eq!(
            mock.output_of(reading("cat d/a; printf dirty > d/a; touch d/b", &[&input])),
            "clean"
        );
    }
    assert_eq!(downloads(&mock), 1);
}

#[test]
fn two_attempts_share_one_download_and_a_third_runs_meanwhile() {
    let (mock, _machine, _worker) = farm();
    let (cached, slow) = (mock.file("cached", "here"), mock.file("slow", "large"));
    mock.output_of(reading("true", &[&cached]));
    mock.with(|farm| farm.holds_downloads = true);
    let waiting = [(); 2].map(|()| mock.assign(reading("cat slow", &[&slow])));
    assert_eq!(mock.output_of(reading("cat cached", &[&cached])), "here");
    mock.with(|farm| farm.holds_downloads = false);
    let bytes =
        waiting.map(|attempt| moved(mock.expect(attempt, Outcome::Succeeded).measured.prefetch).0);
    assert_eq!((bytes[0] + bytes[1], downloads(&mock)), (5, 2));
}

#[test]
fn a_stalled_download_shows_no_progress_and_can_be_cancelled() {
    let (mock, _machine, _worker) = farm();
    mock.with(|farm| farm.holds_downloads = true);
    let work = reading("cat a", &[&mock.file("a", "late")]);
    let attempt = mock.assign(work.clone());
    let report = mock.wait("a report", |farm| farm.polls.last()?.attempts.first().cloned());
    assert_eq!((report.stage, report.progress), (Stage::Prefetch, 0));
    mock.with(|farm| farm.cancellations.insert(attempt));
    assert_eq!(mock.expect(attempt, Outcome::Cancelled).measured.prefetch, None);
    mock.with(|farm| farm.holds_downloads = false);
    assert_eq!(mock.output_of(work), "late");
}

#[test]
fn a_download_that_is_corrupt_or_gone_never_reaches_the_job() {
    let (mock, _machine, _worker) = farm();
    let input = mock.file("a", "right");
    mock.with(|farm| farm.blobs.insert(input.digest, "wrong".into()));
    let message = mock.message_of(reading("true", &[&input]), Outcome::Lost);
    assert!(message.contains("does not match its hash"), "{message}");
    mock.with(|farm| farm.blobs.clear());
    let message = mock.message_of(reading("true", &[&input]), Outcome::Failed);
    assert!(message.starts_with("cannot download an input"), "{message}");
}

#[test]
fn an_output_above_the_services_limit_fails_the_job() {
    let (mock, _machine, _worker) = farm();
    mock.with(|farm| farm.refusal = Some(("PUT", ErrorCode::TooLarge)));
    let message = mock.message_of(producing("echo a > a", &["a"]), Outcome::Failed);
    assert_eq!(message, "cannot upload an output: the mock says too_large");
}

#[test]
fn the_cache_survives_a_restart_and_what_was_damaged_is_fetched_again() {
    let (mock, machine, mut worker) = farm();
    let (kept, damaged) = (mock.file("a", "kept "), mock.file("b", "mended"));
    let work = reading("cat a b", &[&kept, &damaged]);
    mock.output_of(work.clone());
    worker.drain();
    let cache = machine.setup.state_dir.join("cache");
    fs::write(cache.join(format!("{}-6", damaged.digest)), "broken").unwrap();
    let _worker = machine.start();
    assert_eq!(mock.output_of(work.clone()), "kept mended");
    assert_eq!(downloads(&mock), 3);
    fs::remove_dir_all(cache).unwrap();
    assert_eq!(mock.output_of(work), "kept mended");
}

#[test]
fn answers_follow_the_cache_as_it_fills_and_evicts() {
    let (mock, _machine, _worker) = farm_with(|machine| machine.setup.cache_bytes = 10);
    let (first, second) = (mock.file("a", "first!"), mock.file("b", "second"));
    let answer_becomes = |expected: (u64, u32)| {
        mock.wait("the answer", |farm| {
            let answer = farm.answers.get(&JobId(1))?;
            ((answer.missing_bytes, answer.missing_paths) == expected).then_some(())
        });
    };
    mock.with(|farm| farm.questions.push(about(vec![first.blob()])));
    answer_becomes((6, 1));
    mock.output_of(reading("true", &[&first]));
    answer_becomes((0, 0));
    mock.output_of(reading("true", &[&second]));
    answer_becomes((6, 1));
    assert_eq!(mock.output_of(reading("cat a b", &[&first, &second])), "first!second");
}

#[test]
fn an_answer_whose_call_failed_is_sent_again() {
    let (mock, _machine, worker) = farm();
    mock.output_of(shell("true"));
    mock.wait("an open call", |farm| {
        farm.polls.last().filter(|poll| poll.attempts.is_empty()).map(drop)
    });
    mock.with(|farm| {
        farm.refusal = Some(("/poll", ErrorCode::Unavailable));
        farm.questions.push(about(Vec::new()));
    });
    worker.says("keeps trying");
    mock.with(|farm| (farm.refusal, farm.questions) = (None, Vec::new()));
    assert_eq!(
        mock.wait("the answer", |farm| farm.answers.get(&JobId(1)).copied()).missing_paths,
        0
    );
}
