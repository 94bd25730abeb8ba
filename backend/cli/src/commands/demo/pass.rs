//! One pass of the demo's jobs: each decision as its job ends, and how good the estimates were.

use std::collections::HashSet;

use tally_client::Client;
use tally_model::explain::Decision;
use tally_model::failure::{Failure, Result};
use tally_model::spec::RunSpec;
use tally_model::units::{Size, Span};
use tally_model::{JobState, RunState};
use tally_protocol::api::{Job, JobFilter, Run, RunWait};

use crate::commands::wait;
use crate::output::{self, Format, or_dash};
use crate::table::Table;

/// One run of the demo's jobs that has ended.
pub(super) struct Pass {
    run: Run,
    jobs: Vec<Finished>,
}

/// A job that has succeeded, beside what was expected of it.
struct Finished {
    job: Job,
    decision: Decision,
    took: Span,
    peak_bytes: Option<u64>,
}

pub(super) async fn run(client: &Client, spec: &RunSpec, title: &str) -> Result<Pass> {
    let id = client.submit_run(spec).await?.run;
    output::lines([
        String::new(),
        format!("{title} (run {id}, {} jobs)", spec.jobs.len()),
        row(["JOB", "WORKER", "ESTIMATE", "TOOK", "RESERVED", "PEAK", "TOTAL = SHARES"]),
    ])?;
    let succeeded = JobFilter { run: Some(id), project: None, state: Some(JobState::Succeeded) };
    let mut query = RunWait { wait_secs: Some(30.0), finished: Some(0), attend: false };
    let mut shown = HashSet::new();
    let mut jobs = Vec::new();
    loop {
        let run = client.get_run(id, query).await?;
        query.finished = Some(run.counts.total() - run.counts.unfinished());
        for job in client.list_jobs(&succeeded).all().await? {
            if shown.insert(job.id) {
                let finished = Finished::fetch(client, job).await?;
                output::line(finished.row())?;
                jobs.push(finished);
            }
        }
        if run.state != RunState::Running {
            wait::conclude(client, &run, Format { json: false }).await?;
            return Ok(Pass { run, jobs });
        }
    }
}

/// Rows appear one by one, so the columns cannot be fitted to them.
fn row([job, worker, estimate, took, reserved, peak, score]: [&str; 7]) -> String {
    format!("{job:<15} {worker:<7} {estimate:>8} {took:>7} {reserved:>9} {peak:>9}  {score}")
}

impl Finished {
    async fn fetch(client: &Client, job: Job) -> Result<Self> {
        let explanation = client.explain_job(job.id).await?;
        let mut detail = client.get_job(job.id).await?;
        let ended = detail.history.pop().and_then(|last| Some((last.started_at, last.end?)));
        let Some((decision, (started_at, end))) = explanation.decision.zip(ended) else {
            return Err(Failure::failed(format!("job {} has no record of its attempt", job.id)));
        };
        let took = Span(end.at.since(started_at));
        Ok(Self { job, decision, took, peak_bytes: end.measured.peak_bytes })
    }

    fn row(&self) -> String {
        let Decision { worker, total, shares, estimate, reserved_bytes, .. } = &self.decision;
        let shares = shares.iter().filter(|(_, share)| **share != 0.0);
        let shares = shares.map(|(rule, share)| format!("{} {share:.1}", output::short_name(rule)));
        row([
            &self.job.name,
            worker,
            &Span::from_secs(estimate.secs).to_string(),
            &self.took.to_string(),
            &Size(*reserved_bytes).to_string(),
            &or_dash(self.peak_bytes.map(Size)),
            &format!("{total:.1} = {}", shares.collect::<Vec<_>>().join(" + ")),
        ])
    }

    fn had_history(&self) -> bool {
        !self.decision.estimate.fallbacks.iter().any(|input| input == "build_secs")
    }

    fn error_secs(&self) -> f64 {
        (self.decision.estimate.secs - self.took.0.as_secs_f64()).abs()
    }
}

pub(super) fn compare(passes: &[Pass]) -> Vec<String> {
    let mut table = Table::new(&[">PASS", ">TIME", ">ESTIMATES FROM HISTORY", ">MEAN ERROR"]);
    for (Pass { run, jobs }, number) in passes.iter().zip(1..) {
        let learned = jobs.iter().filter(|job| job.had_history()).count();
        let error_secs = jobs.iter().map(Finished::error_secs).sum::<f64>() / jobs.len() as f64;
        table.row([
            format!("{number}"),
            output::elapsed(run.created_at, run.ended_at).to_string(),
            format!("{learned} of {}", jobs.len()),
            Span::from_secs(error_secs).to_string(),
        ]);
    }
    let heading = "What the scheduler learned; a job without history gets the farm's median:";
    [vec![String::new(), heading.into()], table.lines("")].concat()
}
