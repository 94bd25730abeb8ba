//! Random farms with every control in use, and limits checked against what the workers really run.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use tally_model::record::{Ability, Terms};
use tally_model::{JobId, ProjectId, RunId, RunState};
use tally_pool::{EffortLimits, ProjectSettings};
use tally_protocol::api::WorkerAction::{Pause, Resume};

use super::{for_each_seed, mend, random_command, random_farm, random_job, submit_random};
use crate::farm::{Farm, JobBuilder, Upstream, projects};

const LICENCES: u32 = 3;
const GPUS: u32 = 2;
const FARM_LIMIT: u32 = 7;
const PROJECT_LIMIT: u32 = 4;

fn controlled_farm(rng: &mut Rng) -> Farm {
    let mut farm = random_farm(rng);
    let limited = ProjectSettings { weight: 0.5 + rng.f64(), max_running: Some(PROJECT_LIMIT) };
    farm.configure(|settings| {
        settings.resources = [("licence".into(), LICENCES)].into();
        (settings.max_running, settings.projects) =
            (Some(FARM_LIMIT), [(ProjectId(1), limited)].into());
        settings.backfill = rng.choice([None, Some(true)]).unwrap();
        settings.has_provider = rng.u32(0..4) == 0;
        settings.activation_interval = (rng.u32(0..4) == 0).then_some(Duration::from_secs(20));
        if rng.bool() {
            let (max_assignments, max_per_bucket) = (rng.u32(1..5), rng.u32(1..3));
            settings.effort = EffortLimits { max_assignments, max_per_bucket, ..settings.effort };
        }
    });
    for (machine, index) in farm.machines.iter_mut().zip(0..) {
        machine.info.resources.insert("gpu".into(), GPUS);
        machine.programs.extend((index % 2 == 0).then_some("gcc"));
        machine.info.owner = (index > 0 && rng.bool()).then(|| "owner".into());
        let is_wary = index > 0 && rng.u32(0..3) == 0;
        machine.info.superusers_only.extend(is_wary.then_some(Ability::Commands));
        machine.has_news = true;
    }
    farm
}

fn demanding_job(rng: &mut Rng, name: usize) -> JobBuilder {
    let job = random_job(rng, name, 1);
    let job = if rng.u32(0..4) == 0 { job.secs(200.0) } else { job };
    let job = if rng.bool() { job.clone().exactly(job.secs.ceil() + 1.0) } else { job };
    match rng.u32(0..10) {
        0..=2 => job.takes("licence", rng.u32(1..=LICENCES)),
        3 | 4 => job.takes("gpu", rng.u32(1..=GPUS)),
        5 => job.takes("gpu", 1).takes("licence", 1),
        6 => job.placed(|it| &mut it.prefer, "0").placed(|it| &mut it.avoid, "1"),
        7 => job.placed(|it| &mut it.programs, "gcc"),
        _ => job,
    }
}

fn random_control(farm: &mut Farm, rng: &mut Rng) {
    let name = farm.machines[rng.usize(..farm.machines.len())].info.name.clone();
    let (priority, cohort, by_superuser) = (rng.i32(-2..=2), rng.bool(), rng.bool());
    let terms = Terms { priority, cohort, sponsor: None, by_superuser };
    let run = RunId(rng.i64(1..=farm.store.runs.len() as i64));
    let job = JobId(rng.i64(1..=farm.store.jobs.len() as i64));
    let (project, secs) = (rng.i64(1..3), rng.u64(1..200));
    match rng.u32(0..16) {
        0..=3 => {
            _ = farm.submit_on(ProjectId(project), terms, (0..8).map(|it| demanding_job(rng, it)))
        }
        4 => _ = farm.act(&name, if rng.bool() { Pause } else { Resume }),
        5 => _ = farm.reserve(project, Some(&name), rng.bool().then_some(("gpu", 1)), secs),
        6 => _ = farm.reserve(project, None, Some(("licence", 1)), secs),
        7 => farm.change(&name, |machine| machine.owner_busy = rng.bool()),
        8 => _ = farm.command(|pool, now| pool.dispatch_by_hand(job, &name, "test".into(), now)),
        9 => _ = farm.command(|pool, _| pool.modify(run, terms, Vec::new())),
        10 => {
            _ = farm
                .command(|pool, _| pool.limit_worker(&name, projects(&[project][..rng.usize(..2)])))
        }
        11 => farm.command(|pool, _| pool.review_access(|other| other.id != run)),
        12 | 13 => {
            // Past its lease, so that what it runs is given up on and queued again.
            farm.change(&name, |machine| machine.connected = false);
            farm.advance(70.0);
        }
        14 => farm.change(&name, mend),
        _ => farm.restart_service(),
    }
}

/// Plays the activation filter and the provider, until they are asked no more.
fn answer_programs(farm: &mut Farm, rng: &mut Rng) {
    while farm.wants_proposal || !farm.activations.is_empty() {
        farm.activate(|_| if rng.u32(0..5) > 0 { Ok(()) } else { Err("not now".into()) });
        if std::mem::take(&mut farm.wants_proposal) {
            let mut order =
                Vec::from_iter(farm.pool.candidates(farm.now).pending.iter().map(|it| it.0));
            rng.shuffle(&mut order);
            order.truncate(rng.usize(..6));
            farm.command(|pool, _| pool.propose(Ok(order)));
        }
    }
}

/// Silent workers count too, since they go on running what they have.
fn assert_within_limits(farm: &Farm) {
    let running = farm.machines.iter().flat_map(|machine| machine.assignments());
    let jobs = Vec::from_iter(running.map(|assignment| &farm.store.jobs[&assignment.job]));
    assert!(jobs.len() <= FARM_LIMIT as usize);
    // An attempt that passes from one project to another goes on, whatever the limits.
    let running = farm.machines.iter().flat_map(|machine| machine.assignments());
    let projects = running.map(|assignment| farm.store.started_for[&assignment.attempt]);
    assert!(projects.filter(|it| *it == Some(ProjectId(1))).count() <= PROJECT_LIMIT as usize);
    let licences =
        jobs.iter().filter_map(|job| job.definition.requirements.resources.get("licence"));
    assert!(licences.sum::<u32>() <= LICENCES);
    for machine in &farm.machines {
        let mut free = BTreeSet::from_iter(0..GPUS);
        for assignment in machine.assignments() {
            let wanted =
                farm.store.jobs[&assignment.job].definition.requirements.resources.get("gpu");
            let given = assignment.indices.get("gpu").into_iter().flatten();
            assert_eq!(
                given.filter(|index| free.remove(index)).count() as u32,
                *wanted.unwrap_or(&0)
            );
        }
    }
}

#[test]
fn no_counted_resource_or_limit_is_ever_exceeded_and_all_work_ends() {
    for_each_seed(15, |rng| {
        let mut farm = controlled_farm(rng);
        farm.invariant = assert_within_limits;
        submit_random(&mut farm, rng, 5, 1);
        for _ in 0..70 {
            if rng.u32(0..3) == 0 {
                random_control(&mut farm, rng)
            } else {
                random_command(&mut farm, rng)
            }
            answer_programs(&mut farm, rng);
        }

        farm.planning = true;
        farm.upstream_is(Upstream::Well);
        for name in Vec::from_iter(farm.machines.iter().map(|machine| machine.info.name.clone())) {
            farm.change(&name, |machine| {
                mend(machine);
                machine.owner_busy = false;
                machine.info.superusers_only.clear();
            });
            farm.act(&name, Resume).unwrap();
            farm.command(|pool, _| pool.limit_worker(&name, projects(&[]))).unwrap();
        }
        farm.command(|pool, _| pool.review_access(|_| true));
        let deadline = farm.secs() + 86_400.0;
        while farm.store.runs.values().any(|run| run.status.state == RunState::Running) {
            assert!(farm.secs() < deadline, "{:#?}", farm.queue(&[1, 2], Default::default()).jobs);
            answer_programs(&mut farm, rng);
            farm.advance(30.0);
        }
    });
}
