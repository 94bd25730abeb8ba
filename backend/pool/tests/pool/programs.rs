//! The pool's side of the activation filter and of the ordering provider.

use std::time::Duration;

use tally_model::ProjectId;
use tally_model::explain::Hold;

use crate::farm::{Farm, GIB, job, under_every_policy, worker};

fn with_filter(farm: &mut Farm) {
    farm.configure(|settings| settings.activation_interval = Some(Duration::from_secs(30)));
}

#[test]
fn a_refused_job_stays_queued_and_is_asked_about_again_at_the_interval() {
    under_every_policy(|farm| {
        with_filter(farm);
        farm.add(worker("w", 1));
        farm.submit([job("refused"), job("other")]);
        assert_eq!((farm.activations.len(), farm.hold("other")), (1, Hold::AwaitingActivation));
        farm.activate(|_| Err("no licence server".into()));
        farm.activate(|_| Ok(()));
        assert_eq!(farm.running(), ["other"]);
        assert!(
            farm.explain("refused")
                .summary
                .contains("said: no licence server (it is asked again in 30 s)")
        );
        farm.advance(29.0);
        assert!(farm.activations.is_empty());
        farm.advance(1.0);
        farm.activate(|_| Ok(()));
        assert_eq!(farm.running(), ["refused"]);
    });
}

#[test]
fn a_slow_answer_holds_up_no_other_job_and_open_questions_are_bounded() {
    let mut farm = Farm::new();
    with_filter(&mut farm);
    farm.add(worker("w", 1));
    farm.submit((0..40).map(job));
    farm.advance(100.0);
    assert_eq!((farm.activations.len(), farm.running().len()), (16, 0));
    farm.cancel(farm.target("0")).unwrap();
    farm.activations.truncate(3);
    farm.activate(|name| if name == "1" { Err("no".into()) } else { Ok(()) });
    assert_eq!(farm.running(), ["2"]);
    farm.configure(|settings| settings.activation_interval = None);
    farm.advance(11.0);
    assert_eq!(farm.running(), ["1"]);
}

#[test]
fn the_providers_order_is_followed_but_lifts_nothing_that_is_held() {
    under_every_policy(|farm| {
        farm.configure(|settings| settings.has_provider = true);
        farm.add(worker("w", 3));
        farm.submit([job("a"), job("b"), job("c"), job("vm").feature("kvm"), job("urgent")]);
        farm.prioritize(farm.target("urgent"), true).unwrap();
        assert_eq!((farm.running().len(), farm.hold("a")), (0, Hold::AwaitingProvider));
        farm.propose(&["vm", "c", "b", "a"]);
        assert_eq!(farm.starts(), ["urgent", "c", "b"]);
        assert!(
            farm.decision("c").shares["ProviderRule"] > farm.decision("b").shares["ProviderRule"]
        );
    });
}

#[test]
fn a_proposed_job_that_a_penalty_holds_back_stays_held() {
    let mut farm = Farm::new();
    farm.configure(|settings| settings.has_provider = true);
    farm.add(worker("w", 2).memory(8 * GIB).outside_load(2 * GIB));
    farm.submit([job("unnamed"), job("large").memory(7 * GIB)]);
    farm.propose(&["large"]);
    assert_eq!(farm.running(), ["unnamed"]);
}

#[test]
fn a_provider_is_asked_again_when_its_jobs_are_used_up_unless_it_named_none() {
    let mut farm = Farm::new();
    farm.configure(|settings| settings.has_provider = true);
    farm.add(worker("w", 8));
    farm.submit((0..4).map(job));
    farm.propose(&["3"]);
    farm.propose(&["2"]);
    farm.propose(&[]);
    assert_eq!((farm.starts(), farm.wants_proposal), (vec!["3", "2", "0", "1"], false));
}

#[test]
fn nothing_is_dispatched_while_the_provider_fails() {
    let mut farm = Farm::new();
    farm.configure(|settings| settings.has_provider = true);
    farm.add(worker("w", 1));
    farm.submit([job("a")]);
    farm.command(|pool, _| pool.propose(Err("it crashed".into())));
    farm.advance(500.0);
    assert_eq!(farm.hold("a"), Hold::ProviderFault { fault: "it crashed".into() });
    assert_eq!(farm.pool.candidates(farm.now).pending.len(), 1);
    farm.propose(&["a"]);
    assert_eq!(farm.running(), ["a"]);
}

#[test]
fn a_provider_hears_of_each_projects_first_jobs_however_long_the_queue() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2));
    farm.submit([job("running")]);
    farm.configure(|settings| settings.has_provider = true);
    farm.submit((0..3000).map(job));
    farm.advance(1.0);
    farm.submit_to(ProjectId(2), [job("vm").feature("kvm"), job("last")]);
    let candidates = farm.pool.candidates(farm.now);
    let ids = Vec::from_iter(candidates.pending.iter().map(|(id, ..)| *id));
    assert_eq!((ids.len(), ids[0], ids[512]), (513, farm.id("0"), farm.id("last")));
    assert_eq!(candidates.active.len(), 1);
}
