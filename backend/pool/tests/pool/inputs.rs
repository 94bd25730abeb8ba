//! Reports of missing inputs, and transfer slots.

use tally_model::explain::Hold;
use tally_model::{JobState, RunState};
use tally_pool::{Settings, Target};

use crate::farm::{Farm, GIB, job, under_every_policy, under_policies_with, worker};

#[test]
fn a_job_goes_where_its_inputs_are() {
    under_policies_with("RescoreWaitRule", |farm| {
        farm.add(worker("fast", 1).speed(2.0));
        farm.add(worker("stocked", 1).holding("data"));
        farm.submit([job("a").input("data", 10 * GIB)]);
        assert_eq!(farm.decision("a").worker, "stocked");
    });
}

#[test]
fn a_job_does_not_simply_go_to_the_first_worker_that_answers() {
    let mut farm = Farm::new();
    farm.add(worker("near", 1));
    farm.add(worker("far", 1).speed(2.0).that(|worker| worker.ignores_questions = true));
    farm.submit([job("a").input("data", 1)]);
    assert!(
        farm.explain("a")
            .holds
            .iter()
            .any(|verdict| verdict.hold == Hold::AwaitingReport { from: "far".into() })
    );
    farm.advance(0.1);
    farm.change("far", |worker| worker.ignores_questions = false);
    assert_eq!(farm.decision("a").worker, "far");
}

#[test]
fn a_silent_worker_delays_a_job_by_a_quarter_of_a_round_at_most() {
    let mut farm = Farm::new();
    farm.add(worker("near", 1));
    farm.add(worker("far", 1).speed(2.0).that(|worker| worker.ignores_questions = true));
    farm.teach(job("a").input("data", 1));
    assert_eq!((farm.decision("a").worker.as_str(), farm.started_secs("a")), ("near", 0.25));
}

#[test]
fn without_any_report_a_job_starts_after_four_rounds() {
    under_policies_with("RescoreWaitRule", |farm| {
        farm.add(worker("w", 1).that(|worker| worker.ignores_questions = true));
        farm.teach(job("a").input("data", 1));
        assert_eq!(farm.started_secs("a"), 4.0);
        assert!(farm.decision("a").estimate.fallbacks.contains(&"missing_bytes".into()));
    });
}

#[test]
fn jobs_that_have_their_inputs_run_while_another_downloads() {
    under_every_policy(|farm| {
        farm.add(worker("w", 2).holding("small"));
        farm.submit([job("large").input("large", 10 * GIB)]);
        let run = farm.submit((0..20).map(|index| job(index).secs(1.0).input("small", 1 << 20)));
        assert_eq!(farm.finish(run), RunState::Succeeded);
        assert_eq!((farm.secs(), farm.state("large")), (20.0, JobState::Running));
    });
}

#[test]
fn large_downloads_wait_for_a_transfer_slot_even_in_an_old_backlog() {
    let mut farm = Farm::with(Settings { download_slots: 1, ..Settings::default() });
    farm.add(worker("warm-up", 1).feature("warm-up"));
    farm.teach(job("small").input("small", 1).feature("warm-up"));
    farm.change("warm-up", |worker| worker.connected = false);
    farm.advance(100.0);
    farm.submit((0..40).map(|index| job(index).input(&format!("data{index}"), 10 * GIB)));
    farm.advance(5.0);

    farm.add(worker("w", 8));
    assert_eq!(farm.running(), ["0"]);
    assert!(
        matches!(farm.hold("1"), Hold::NegativeTotal { rule, .. } if rule == "TransferLimitRule")
    );
}

#[test]
fn questions_do_not_grow_with_jobs_times_workers() {
    let mut farm = Farm::new();
    (0..40).for_each(|index| farm.add(worker(index, 1)));
    let asked =
        |farm: &Farm| farm.machines.iter().map(|machine| machine.questions_heard).sum::<usize>();
    farm.teach(job("alone").input("data", GIB));
    assert_eq!(asked(&farm), 8);

    farm.submit((0..2000).map(|index| job(index).input(&format!("data{index}"), GIB)));
    assert_eq!(farm.running().len(), 40);
    assert!(asked(&farm) < 2000 * 40 / 10, "{} questions", asked(&farm));
}

#[test]
fn a_builder_is_asked_about_the_dependents_of_what_it_built() {
    let mut farm = Farm::new();
    (0..20).for_each(|index| farm.add(worker(index, 1).speed(2.0)));
    farm.add(worker("builder", 1).feature("special"));
    let run = farm.submit([job("a").feature("special").output("out", GIB), job("b").needs("a")]);
    farm.finish(run);
    assert_eq!(farm.decision("b").worker, "builder");
}

#[test]
fn a_prioritized_chain_keeps_its_slot_from_one_job_to_the_next() {
    under_every_policy(|farm| {
        farm.submit((0..6).map(job));
        let run = farm.submit([
            job("compile").output("object", 1),
            job("link").needs("compile").output("program", 1),
            job("pack").needs("link"),
        ]);
        farm.prioritize(farm.target("pack"), true).unwrap();
        farm.add(worker("w", 1));
        farm.finish(run);
        assert_eq!(farm.starts()[..3], ["compile", "link", "pack"]);
        assert_eq!(farm.started_secs("pack"), 20.0);
    });
}

#[test]
fn the_critical_path_keeps_its_slot() {
    let mut farm = Farm::under("critical-path");
    let step = |index: u32| job(format!("step{index}")).output(&format!("out{index}"), 1);
    let chain = (1..4).map(|index| step(index).needs(format!("step{}", index - 1)));
    let run = farm.submit((0..6).map(job).chain([step(0)]).chain(chain));
    farm.add(worker("w", 1));
    farm.finish(run);
    assert_eq!(farm.starts()[..3], ["step0", "step1", "step2"]);
}

#[test]
fn a_better_job_is_asked_about_even_behind_many_that_cannot_start() {
    let mut farm = Farm::new();
    farm.configure(|settings| settings.resources = [("licence".into(), 0)].into());
    let stuck = farm.submit((0..20).map(|index| job(index).input("data", 1).takes("licence", 1)));
    farm.prioritize(Target::Run(stuck), true).unwrap();
    farm.submit([job("lesser"), job("urgent").input("data", 1)]);
    farm.prioritize(farm.target("urgent"), true).unwrap();
    farm.add(worker("w", 1));
    assert_eq!(farm.running(), ["urgent"]);
}

#[test]
fn a_slot_waits_one_round_at_most_and_the_vetoed_job_is_a_runner_up() {
    let mut farm = Farm::new();
    farm.submit([job("lesser")]);
    let urgently = |farm: &mut Farm, name: u32| {
        let run = farm.submit([job(name).input("data", 1)]);
        farm.prioritize(Target::Run(run), true).unwrap();
    };
    urgently(&mut farm, 0);
    farm.add(worker("w", 1).that(|worker| worker.ignores_questions = true));
    assert_eq!(farm.hold("lesser"), Hold::AwaitingReport { from: "w".into() });
    for name in 1..8 {
        farm.advance(0.2);
        urgently(&mut farm, name);
    }
    assert_eq!(farm.started_secs("lesser"), 1.0);
    let passed_over = &farm.decision("lesser").runners_up[0];
    assert_eq!(passed_over.job, farm.id("0"));
    assert_eq!(passed_over.vetoes, ["RescoreWaitRule"]);
}

#[test]
fn a_worker_is_not_asked_about_a_job_that_reads_only_what_it_has_just_read_or_made() {
    for (extra, questions) in [("source", 1), ("other", 2)] {
        let mut farm = Farm::new();
        farm.add(worker("w", 1));
        let first = job("first").input("source", 1000).output("made", 1000);
        let run = farm.submit([first, job("next").needs("first").input(extra, 1000)]);
        farm.finish(run);
        assert_eq!(farm.machines[0].questions_heard, questions);
    }
}
