//! Replaying a farm's history under other policies and on other fleets, and saying what came of it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::ControlFlow;

use tally_model::Timestamp;
use tally_model::units::Span;
use tally_protocol::api::{Advice, Alternative, Replay, ReplayBasis};
use tally_rules::Policy;

use crate::scenario::count;
use crate::{Fleet, Metrics, Recording, Scenario, Worker};

/// With fewer jobs than this, chance decides more than the policy does.
const LEAST_JOBS: usize = 10;
/// A replay that is further than this from what happened is not to be relied on.
const CLOSE_PERCENT: f64 = 15.0;
/// How many kinds of worker are added and taken away, the commonest first.
const KINDS_TRIED: usize = 3;

const UNFINISHED: &str = "would have left some jobs waiting for ever";

/// What to replay.
pub struct Question<'a> {
    pub in_force: &'a Policy,
    pub others: &'a [Policy],
    pub tries_fleets: bool,
    /// The policy that made the first of the recorded decisions, if that is known.
    pub decided_by: Option<&'a str>,
}

/// Replays a recording in each way that is asked. `is_overdue` says when to give up on a replay,
/// and hears `true` as each begins.
pub fn advise(
    mut recording: Recording,
    Question { in_force, others, tries_fleets, decided_by }: Question,
    now: Timestamp,
    mut is_overdue: impl FnMut(bool) -> bool,
) -> Advice {
    recording.keep_runnable();
    let Recording { workload, real_secs, since } = &recording;
    let unadvised = |summary: String| Advice { at: now, summary, ..Advice::default() };
    let (runs, jobs) = (real_secs.len() as u64, real_secs.iter().map(Vec::len).sum::<usize>());
    let Some(fleet) = workload.fleet.as_ref().filter(|_| jobs >= LEAST_JOBS) else {
        return unadvised(format!(
            "There is too little history: advice takes a run to learn from, and then {LEAST_JOBS} jobs \
             that have succeeded in runs that have ended. There are {jobs}."
        ));
    };
    let mut replay = |fleet: &Fleet, policy: &Policy| {
        is_overdue(true);
        let scenario =
            Scenario::new(workload.clone(), Some(fleet.clone())).map_err(|_| UNFINISHED)?;
        let mut why = UNFINISHED;
        let schedule = scenario.simulate_while(policy, |_| match is_overdue(false) {
            true => {
                why = "took too long to replay";
                ControlFlow::Break(())
            }
            false => ControlFlow::Continue(()),
        });
        schedule.map(|schedule| schedule.metrics()).map_err(|_| why)
    };
    let present = match replay(fleet, in_force) {
        Ok(present) => present,
        Err(why) => {
            let name = in_force.name();
            return unadvised(format!("There is no advice: on today's workers, {name} {why}."));
        }
    };
    let what = if runs == 1 { "the last run".into() } else { format!("the last {runs} runs") };
    let compare = |name: &str, metrics| alternative(name, metrics, &present, &what);

    // Without the operator's own rules a policy would win by ignoring licences, prices and the like.
    let mut policies = Vec::from_iter(others.iter().map(|policy| {
        let (name, lacks) = (policy.name(), in_force.own_rules_missing_in(policy));
        let metrics = match lacks.is_empty() {
            true => replay(fleet, policy),
            false => replay(fleet, &policy.clone().with_own_rules_of(in_force)),
        };
        let subject = match lacks.join(", ") {
            rules if rules.is_empty() => name.into(),
            rules => format!("{name} with your {rules}"),
        };
        Alternative { name: name.into(), lacks, ..compare(&subject, metrics) }
    }));
    let mut own = compare(in_force.name(), Ok(present.clone()));
    own.sentence = format!("{} is in force.", own.name);
    let in_force_replay = own.replay.expect("it has ended");
    policies.insert(0, own);
    let gain = |it: &Alternative| it.replay.map_or(f64::NEG_INFINITY, |replay| replay.gain_percent);
    policies.sort_by(|left, right| gain(right).total_cmp(&gain(left)));
    let summary = match &policies[0] {
        best if gain(best) >= Replay::NOISE_PERCENT => best.sentence.clone(),
        _ => format!("No other policy would have ended {what} sooner than {}.", in_force.name()),
    };
    let variants = fleet.variants().into_iter().filter(|_| tries_fleets);
    let fleets = variants.map(|(name, fleet)| compare(&name, replay(&fleet, in_force))).collect();

    let run_secs = real_secs.iter().map(|jobs| jobs.iter().copied().fold(0.0, f64::max));
    let real_mean_run_secs = run_secs.sum::<f64>() / runs as f64;
    let basis = ReplayBasis {
        policy: in_force.name().into(),
        runs,
        jobs: jobs as u64,
        since: *since,
        real_mean_run_secs,
        replay: in_force_replay,
        sentence: closeness(&present, real_mean_run_secs, decided_by),
    };
    Advice { at: now, summary, basis: Some(basis), policies, fleets }
}

fn alternative(
    name: &str,
    metrics: Result<Metrics, &str>,
    present: &Metrics,
    what: &str,
) -> Alternative {
    let replay = metrics.map(|Metrics { mean_run_secs, p95_run_secs, kills, .. }| Replay {
        mean_run_secs,
        p95_run_secs,
        kills: kills as u64,
        gain_percent: 100.0 * (1.0 - mean_run_secs / present.mean_run_secs.max(1e-6)),
    });
    let (name, lacks) = (name.to_owned(), Vec::new());
    let done @ Replay { kills, .. } = match replay {
        Ok(done) => done,
        Err(why) => {
            return Alternative { sentence: format!("{name} {why}."), name, replay: None, lacks };
        }
    };
    let when = done.comparison();
    let kills = match (kills.abs_diff(present.kills as u64), kills > present.kills as u64) {
        (0, _) => String::new(),
        (kills, more) => {
            let noun = if kills == 1 { "kill" } else { "kills" };
            format!(", with {kills} {} {noun} for memory", if more { "more" } else { "fewer" })
        }
    };
    let sentence = format!("{name} would have ended {what} {when}{kills}.");
    Alternative { name, replay: Some(done), sentence, lacks }
}

fn closeness(present: &Metrics, real_secs: f64, decided_by: Option<&str>) -> String {
    let (policy, replayed) = (&present.policy, present.mean_run_secs);
    let off_percent = 100.0 * (replayed / real_secs.max(1e-6) - 1.0).abs();
    let verdict = match decided_by.filter(|other| other != policy) {
        Some(other) => format!("But {other} was in force when they began."),
        None if off_percent <= CLOSE_PERCENT => "That is close enough to go by.".into(),
        None => "That is far, so take the advice with care: workers may have come and gone, or failures \
                 and other work have held the runs up."
            .into(),
    };
    let [real, replayed] = [real_secs, replayed].map(Span::from_secs);
    format!(
        "A run really took {real} on average, and takes {replayed} in the replay of {policy}, which \
         is {off_percent:.0}% off. {verdict}"
    )
}

impl Recording {
    /// Leaves out the jobs that none of today's workers could run.
    fn keep_runnable(&mut self) {
        let Some(fleet) = &self.workload.fleet else { return };
        for (run, real_secs) in self.workload.runs.iter_mut().zip(&mut self.real_secs) {
            let fits =
                |job: &crate::Job| fleet.workers.iter().any(|it| job.misfit(it, fleet).is_none());
            let (kept, dropped): (Vec<_>, Vec<_>) =
                run.jobs.drain(..).zip(real_secs.drain(..)).partition(|(job, _)| fits(job));
            let dropped = HashSet::<_>::from_iter(dropped.iter().map(|it| &it.0.name));
            (run.jobs, *real_secs) = kept.into_iter().unzip();
            run.jobs.iter_mut().for_each(|job| job.needs.retain(|need| !dropped.contains(need)));
        }
        self.workload.runs.retain(|run| !run.jobs.is_empty());
        self.real_secs.retain(|jobs| !jobs.is_empty());
    }
}

impl Fleet {
    /// This fleet with one more and one fewer of each common kind of worker, and a name for each.
    fn variants(&self) -> Vec<(String, Self)> {
        let mut kinds = Vec::<Vec<&Worker>>::new();
        for worker in &self.workers {
            match kinds.iter_mut().find(|kind| kind[0].is_like(worker)) {
                Some(kind) => kind.push(worker),
                None => kinds.push(vec![worker]),
            }
        }
        kinds.sort_by_key(|kind| Reverse(kind.iter().map(|it| u64::from(it.slots)).sum::<u64>()));
        let mut variants = Vec::new();
        for worker in kinds.iter().take(KINDS_TRIED).map(|kind| kind[0]) {
            let like = format!("like {} ({})", worker.name, count(worker.slots.into(), "slot"));
            let (mut more, mut fewer) = (self.clone(), self.clone());
            more.workers
                .push(Worker { name: format!("{:.50} (another)", worker.name), ..worker.clone() });
            variants.push((format!("One more worker {like}"), more));
            fewer.workers.retain(|other| other.name != worker.name);
            variants.extend(
                (!fewer.workers.is_empty()).then(|| (format!("One worker fewer {like}"), fewer)),
            );
        }
        variants
    }
}

impl Worker {
    fn is_like(&self, other: &Self) -> bool {
        let near = |one: f64, other: f64| one.max(other) <= 1.2 * one.min(other);
        let bytes = |worker: &Self| worker.memory_bytes.unwrap_or(0) as f64;
        near(self.speed, other.speed)
            && near(bytes(self), bytes(other))
            && (self.slots, &self.systems, &self.features)
                == (other.slots, &other.systems, &other.features)
    }
}
