//! Evaluations with several imports, and tasks' jobs that no worker could run.

use tally_model::JobState::{Failed, Queued, Succeeded};
use tally_model::Outcome::{self, Deferred};
use tally_model::RunState;
use tally_model::record::Work;

use crate::farm::{Farm, derivation, evaluation, job, worker};

const HOUR_SECS: f64 = 3600.0;

#[test]
fn an_evaluation_goes_on_when_its_import_fails_and_is_told_why() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.define([derivation("lib").fails(1), derivation("a").needs("lib")]);
    let run = farm.submit([evaluation("eval").imports("a")]);
    assert_eq!(farm.finish(run), RunState::Failed);
    assert_eq!(farm.outcomes("eval"), [Deferred, Outcome::Succeeded]);
    let Work::Evaluation(work) = &farm.store.jobs[&farm.id("eval")].definition.work else {
        panic!("it is no evaluation")
    };
    let [why] = Vec::from_iter(work.failed_imports.values()).try_into().unwrap();
    assert!(why.starts_with("it depends on lib"), "{why}");
}

#[test]
fn an_evaluation_goes_on_with_the_import_that_is_done_while_another_waits() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.define([derivation("quick"), derivation("stuck").feature("kvm")]);
    farm.submit([evaluation("eval").imports("quick").imports("stuck")]);
    farm.advance(25.0);
    farm.restart_service();
    farm.advance(60.0);
    assert_eq!((farm.state("eval"), farm.state("stuck")), (Succeeded, Queued));
}

#[test]
fn a_tasks_job_that_no_registered_worker_could_run_fails_after_an_hour() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.define([derivation("vm").feature("kvm"), derivation("wanted").feature("kvm")]);
    let run = farm.submit([evaluation("eval")]);
    farm.advance(5.0);
    farm.extend(run, farm.plan(&["vm", "wanted"]));
    farm.build(&["wanted"]);
    farm.submit([job("command").feature("kvm")]);
    farm.advance(HOUR_SECS / 2.0);
    farm.restart_service();
    farm.advance(HOUR_SECS / 2.0 - 10.0);
    assert_eq!(farm.state("vm"), Queued);

    farm.advance(80.0);
    assert_eq!(["vm", "wanted", "command"].map(|job| farm.state(job)), [Failed, Queued, Queued]);
    let why = farm.status("vm").progress.message.as_deref().unwrap();
    assert!(why.ends_with("there is no worker with the feature kvm"), "{why}");
}

#[test]
fn a_tasks_job_waits_for_a_capable_worker_that_is_busy() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.submit([job("long").secs(2.0 * HOUR_SECS)]);
    farm.advance(5.0);
    let run = farm.submit([evaluation("eval")]);
    farm.advance(1.5 * HOUR_SECS);
    assert_eq!((farm.state("eval"), farm.finish(run)), (Queued, RunState::Succeeded));
}
