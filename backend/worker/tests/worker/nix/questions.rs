//! Answers about what the store lacks.

use tally_model::nix::DerivationWork;
use tally_model::{JobId, Outcome};
use tally_nix::testing::newest_nix;
use tally_protocol::api::ErrorCode;
use tally_protocol::poll::Question;

use super::builds::CHAIN;
use super::{Bench, out};

fn ask(bench: &Bench, job: i64, work: &DerivationWork) {
    let (inputs, outputs) = (work.inputs.clone(), work.outputs.values().cloned().collect());
    let question = Question { job: JobId(job), blobs: Vec::new(), inputs, outputs };
    bench.mock.with(|farm| farm.questions.push(question));
}

#[track_caller]
fn hears(bench: &Bench, job: i64, expected: (u32, u64, bool)) {
    bench.mock.wait("that answer", |farm| {
        let answer = farm.answers.get(&JobId(job))?;
        ((answer.missing_paths, answer.missing_bytes, answer.outputs_present) == expected)
            .then_some(())
    });
}

#[test]
fn answers_count_the_closure_and_follow_the_store() {
    follow_the_store(Bench::new(&newest_nix(), ""));
}

#[test]
fn a_relays_answers_are_about_the_far_store() {
    follow_the_store(Bench::new(&newest_nix(), "").behind_relay());
}

fn follow_the_store(bench: Bench) {
    let [bottom, middle, top] = bench.plan(CHAIN);
    let mut worker = bench.start();
    bench.expect(&bottom, Outcome::Succeeded);
    bench.expect(&middle, Outcome::Succeeded);
    worker.drain();
    bench.remove(out(&bottom));

    let _worker = bench.start();
    let requests = || bench.mock.with(|farm| farm.requests("/nix/"));
    let input_bytes: u64 = top.inputs.iter().map(|path| bench.nar_bytes(path)).sum();
    let (bottom_bytes, before) = (bench.nar_bytes(out(&bottom)), requests());
    ask(&bench, 1, &top);
    hears(&bench, 1, (3, input_bytes + bottom_bytes, false));
    ask(&bench, 2, &middle);
    hears(&bench, 2, (1, bottom_bytes, false));
    assert_eq!(requests() - before, 1);

    bench.expect(&bottom, Outcome::Succeeded);
    hears(&bench, 1, (2, input_bytes, false));
    bench.expect(&top, Outcome::Succeeded);
    hears(&bench, 1, (0, 0, true));
    hears(&bench, 2, (0, 0, false));
}

#[test]
fn without_the_services_sizes_paths_are_still_counted() {
    let bench = Bench::new(&newest_nix(), "");
    let ([_, _, top], _worker) = (bench.plan(CHAIN), bench.start());
    bench.mock.with(|farm| farm.refusal = Some(("/nix/closure", ErrorCode::Unavailable)));
    ask(&bench, 1, &top);
    hears(&bench, 1, (2, 0, false));
}
