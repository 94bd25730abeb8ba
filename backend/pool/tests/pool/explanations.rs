//! What a waiting job says about itself.

use crate::farm::{Farm, GIB, job, under_every_policy, worker};

#[test]
fn a_deep_job_that_no_worker_can_take_is_named_at_submit_and_at_the_top() {
    under_every_policy(|farm| {
        farm.add(worker("w", 1));
        farm.submit([
            job("base"),
            job("vm test").needs("base").feature("kvm"),
            job("release").needs("vm test"),
        ]);
        assert_eq!(
            farm.warnings,
            [r#"job "vm test" will wait: there is no worker with the feature kvm"#]
        );
        let explanation = farm.explain("release");
        assert_eq!(
            explanation.summary,
            "Blocked on vm test (job 2), which will wait: there is no worker with the feature kvm."
        );
        assert_eq!(explanation.root.unwrap().job, farm.id("vm test"));
        assert_eq!(explanation.holds[0].reason, "lacks the feature kvm");
    });
}

#[test]
fn last_seen_differs_from_never_seen_even_after_a_restart() {
    under_every_policy(|farm| {
        farm.add(worker("plain", 1));
        farm.add(worker("big", 1).feature("kvm"));
        farm.change("big", |worker| worker.connected = false);
        farm.advance(300.0);
        farm.restart_service();
        farm.submit([
            job("a").feature("kvm"),
            job("b").feature("kvm"),
            job("c").system("riscv64-linux"),
        ]);
        assert_eq!(
            farm.warnings,
            [
                r#"job "a" and 1 more will wait: no worker with the feature kvm is online; big was last seen 5 min ago"#,
                r#"job "c" will wait: there is no worker with the system riscv64-linux"#,
            ]
        );
    });
}

#[test]
fn submit_warns_of_memory_and_slots_that_no_worker_has() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2).memory(8 * GIB));
    farm.submit([job("a").memory(16 * GIB).cores(4).system("x86_64-linux")]);
    assert_eq!(
        farm.warnings,
        [r#"job "a" will wait: there is no worker with 4 slots and 16 GiB of memory"#]
    );
}

#[test]
fn verdicts_come_best_first_and_the_summary_counts_them() {
    let mut farm = Farm::new();
    farm.add(worker("plain 1", 1));
    farm.add(worker("plain 2", 1));
    farm.add(worker("tight", 2).feature("kvm").memory(16 * GIB));
    farm.add(worker("full", 1).feature("kvm").memory(16 * GIB));
    farm.submit(["a", "b", "c"].map(|name| job(name).feature("kvm").memory(10 * GIB)));
    farm.add(
        worker("gone", 1)
            .feature("kvm")
            .that(|worker| worker.intent = tally_protocol::poll::Intent::Leaving),
    );

    let explanation = farm.explain("c");
    let workers: Vec<_> = explanation.holds.iter().map(|verdict| verdict.worker.as_str()).collect();
    assert_eq!(workers, ["tight", "full", "gone", "plain 1", "plain 2"]);
    assert_eq!(explanation.holds[0].shares["ResourceSaturationRule"], -8600.0);
    assert_eq!(
        explanation.summary,
        "Waiting: tight is short of memory: the job needs 10 GiB, and 6 GiB is free; \
         full is full, with 0 of 1 slots free; gone is offline, last seen 0 ms ago; \
         2 of 5 workers lack the feature kvm."
    );
}

#[test]
fn a_blocked_job_names_what_waits_rather_than_what_runs() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.submit([job("a"), job("b"), job("top").needs("a").needs("b")]);
    assert_eq!(
        farm.explain("top").summary,
        "Blocked on b (job 2), which is waiting: w is full, with 0 of 1 slots free."
    );
    farm.advance(11.0);
    assert_eq!(farm.explain("top").summary, "Blocked on b (job 2), which is running on w.");
}
