//! The figures on what the rules do, and on how the estimates come out.

use tally_model::ProjectId;
use tally_protocol::api::RuleInfluence;
use tally_rules::Policy;

use crate::farm::{Farm, GIB, job, projects, worker};

fn of(farm: &Farm, rule: &str) -> RuleInfluence {
    farm.pool.influence().rules.into_iter().find(|it| it.rule == rule).unwrap()
}

#[test]
fn a_rule_changes_the_winner_even_where_all_runners_up_have_its_share() {
    let mut farm = Farm::new();
    farm.submit([job("ordinary")]);
    let urgent = farm.submit((0..10).map(job));
    farm.prioritize(tally_pool::Target::Run(urgent), true).unwrap();
    farm.add(worker("w", 1));
    farm.advance(200.0);

    let qos = of(&farm, "QosRule");
    assert_eq!((qos.examined, qos.changed_winner, qos.vetoed), (11, 10, 0));
    assert_eq!(qos.mean_share, Some(50_000.0 / 11.0));
    assert_eq!(of(&farm, "EstimatedTimeRule").changed_winner, 0);
    assert_eq!(of(&farm, "FairShareRule").mean_share, None);

    farm.set_policy(Policy::named("simple").unwrap());
    assert_eq!((farm.pool.influence().decisions, of(&farm, "QosRule").examined), (0, 0));
}

#[test]
fn a_veto_that_leaves_a_worker_without_a_job_counts_once() {
    let mut farm = Farm::new();
    // Both fit in the total, so it is the rule that holds the second and not the filter.
    farm.add(worker("w", 2).memory(24 * GIB).outside_load(8 * GIB));
    farm.submit(["a", "b"].map(|name| job(name).memory(10 * GIB).secs(50.0)));
    farm.advance(40.0);
    let saturation = of(&farm, "ResourceSaturationRule");
    assert_eq!((saturation.examined, saturation.changed_winner, saturation.vetoed), (2, 1, 1));
}

#[test]
fn predictions_stand_beside_the_truth_for_visible_projects_even_after_a_restart() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2).memory(16 * GIB));
    for _ in 0..2 {
        farm.teach(job("long").secs(100.0).peak(GIB).system("x86_64-linux"));
    }
    farm.teach(job("wide").secs(150.0).cores(2));
    let secret = farm.submit_to(ProjectId(2), [job("secret").secs(999.0)]);
    farm.finish(secret);
    farm.restart_service();

    let estimates = farm.pool.estimates(&projects(&[1]), farm.now);
    let times =
        Vec::from_iter(estimates.builds.iter().map(|it| (it.predicted_secs.round(), it.secs)));
    assert_eq!(times, [(0.0, 100.0), (100.0, 100.0), (times[2].0, 150.0)]);
    assert_eq!(estimates.builds[1].peak_bytes, Some(GIB));
    let costs = estimates
        .packages
        .iter()
        .map(|it| (&*it.package, it.system.as_deref(), it.attempts, it.slot_secs));
    assert_eq!(
        Vec::from_iter(costs),
        [("wide", None, 1, 300.0), ("long", Some("x86_64-linux"), 2, 200.0)]
    );
}
