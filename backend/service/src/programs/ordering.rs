//! Keeps the ordering provider running, and carries the pool's requests to it and its orders back.

use std::convert::Infallible;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tally_model::Timestamp;
use tally_model::units::Span;
use tally_pool::{Candidates, Pool};
use tally_protocol::programs::{Active, OrderRequest, Pending, ProviderFault, VERSION};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::process::Failure;
use super::provider::Provider;
use super::{ProgramRunner, lock};
use crate::Result;
use crate::config::Program;

const LONGEST_BACKOFF: Duration = Duration::from_secs(15);
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_max_delay(LONGEST_BACKOFF)
    .without_max_times();
const PAUSE_WHILE_AWAY: Duration = Duration::from_millis(250);

impl ProgramRunner {
    /// Runs whichever provider is in force, until the service stops and that one is closed.
    pub(crate) async fn run_providers(self: Arc<Self>) {
        let (runner, stopping) = (&self, self.scheduler.stopping());
        let mut replaced = runner.replaced.subscribe();
        while !stopping.is_cancelled() {
            // Under one lock, so that a process is never taken for that of another program.
            let (program, mut running) = {
                let configured = lock(&runner.configured);
                replaced.mark_unchanged();
                (configured.provider.clone(), lock(&runner.successor).take())
            };
            tokio::select! {
                biased;
                () = stopping.cancelled() => {}
                _ = replaced.changed() => {}
                never = self.keep_running(&program, &mut running) => match never {},
            }
            if let Some(provider) = running {
                provider.close().await;
            }
        }
    }

    async fn keep_running(
        self: &Arc<Self>,
        program: &Program,
        running: &mut Option<Provider>,
    ) -> Infallible {
        if !program.is_set() {
            return pending().await;
        }
        let mut backoff = BACKOFF.build();
        loop {
            let began = Instant::now();
            let Err(failure) = self.consult(program, running).await;
            *running = None;
            // One that fails soon after each good reply must not be restarted at full speed.
            if began.elapsed() > LONGEST_BACKOFF + program.timeout {
                backoff = BACKOFF.build();
            }
            let (cause, pause) =
                (failure.in_full(), Span(backoff.next().unwrap_or(LONGEST_BACKOFF)));
            tracing::error!("the ordering provider failed: {cause}; restarting it in {pause}");
            self.report_fault(program, failure).await;
            sleep(pause.0).await;
        }
    }

    /// Asks one process until it fails. The first request is not waited for: after a fault the
    /// pool makes none, and otherwise it shows a broken provider before any job has to wait.
    async fn consult(
        self: &Arc<Self>,
        program: &Program,
        running: &mut Option<Provider>,
    ) -> Result<Infallible, Failure> {
        let provider = match running {
            Some(provider) => provider,
            None => running.insert(Provider::start(program)?),
        };
        let mut wanted = self.scheduler.program_requests().order_wanted.subscribe();
        loop {
            while !self.get_order(program, provider, &mut wanted).await? {}
            tokio::select! {
                biased;
                failure = provider.next_failure() => return Err(failure),
                _ = wanted.changed() => {}
            }
        }
    }

    /// Whether the pool has got an order. If not, ask again. A pool that has been reloaded since
    /// the request can use it too, as ids outlast a reload.
    async fn get_order(
        self: &Arc<Self>,
        program: &Program,
        provider: &mut Provider,
        wanted: &mut watch::Receiver<()>,
    ) -> Result<bool, Failure> {
        wanted.mark_unchanged();
        let Ok(candidates) = self.scheduler.read(Pool::candidates).await else {
            sleep(PAUSE_WHILE_AWAY).await;
            return Ok(false);
        };
        let had_no_choice = candidates.pending.is_empty();
        let order = provider.order(&request(candidates)).await?;
        let (runner, program) = (Arc::clone(self), program.clone());
        let proposed = self.scheduler.change(move |pool, now| {
            // To the pool an empty order means no opinion, which is untrue of jobs it never saw.
            let is_outdated = had_no_choice && !pool.candidates(now).pending.is_empty();
            if is_outdated || !runner.is_provider(&program) {
                return None;
            }
            pool.propose(Ok(order));
            Some(lock(&runner.fault).take())
        });
        let Ok(Some(ended_fault)) = proposed.await else { return Ok(false) };
        if ended_fault.is_some() {
            tracing::info!("the ordering provider answers again");
            self.scheduler.events().publish_farm();
        }
        Ok(true)
    }

    async fn report_fault(
        self: &Arc<Self>,
        program: &Program,
        Failure { problem, detail }: Failure,
    ) {
        let (runner, program) = (Arc::clone(self), program.clone());
        let reported = self.scheduler.change(move |pool, now| {
            if runner.is_provider(&program) {
                // Anyone may read a hold, so the program's own words stay out of it.
                pool.propose(Err(problem.clone()));
                let mut fault = lock(&runner.fault);
                let (since, earlier) =
                    fault.as_ref().map_or((now, 0), |it| (it.since, it.failures));
                *fault = Some(ProviderFault { since, failures: earlier + 1, problem, detail });
            }
        });
        // A pool that is being reloaded starts nothing without an order, and hears of the next try.
        if reported.await.is_ok() {
            self.scheduler.events().publish_farm();
        }
    }

    fn is_provider(&self, program: &Program) -> bool {
        self.configured().provider == *program
    }
}

fn request(Candidates { pending, active }: Candidates) -> OrderRequest {
    let secs = |time: Timestamp| time.micros() as f64 / 1e6;
    let job = |(id, project_id, time)| Pending { id, project_id, created_at: secs(time) };
    let attempt = |(id, job_id, project_id)| Active { id, job_id, project_id };
    OrderRequest {
        version: VERSION,
        pending: pending.into_iter().map(job).collect(),
        active: active.into_iter().map(attempt).collect(),
    }
}
