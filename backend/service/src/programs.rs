//! The operator's programs: the two filters and the ordering provider.
//!
//! None of them runs on the pool's task. That only leaves its requests and goes on, and the answers
//! come back to it as commands.

mod activation;
mod ordering;
mod process;
mod provider;
mod submission;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tally_pool::{Pool, Settings};
use tally_protocol::programs::{ProgramStatus, ProgramsStatus, ProviderFault};
use tokio::sync::{Semaphore, watch};

use crate::access::Directory;
use crate::config::{Program, Programs};
use crate::scheduler::Scheduler;
use crate::{Action, Authorised, Result, Shared, can};
use process::is_runnable;
use provider::Provider;

pub(crate) use process::{Keep, run};
pub(crate) use submission::{Kind, Submission};

/// Runs the programs that are in force.
pub struct ProgramRunner {
    scheduler: Scheduler,
    directory: Arc<Directory>,
    configured: Mutex<Arc<Programs>>,
    submission_turns: Semaphore,
    activation_turns: Semaphore,
    /// Changes when the provider is another, whose process may be waiting in `successor`.
    replaced: watch::Sender<()>,
    successor: Mutex<Option<Provider>>,
    fault: Mutex<Option<ProviderFault>>,
    /// Has a receiver for each piece of work that may have a process running.
    at_work: watch::Sender<()>,
}

/// Programs that have passed their trial, and are not yet in force. Dropping it changes nothing.
#[must_use]
pub(crate) struct Prepared {
    runner: Arc<ProgramRunner>,
    programs: Programs,
    provider: Option<Provider>,
}

impl ProgramRunner {
    pub(crate) fn new(shared: &Shared) -> Self {
        Self {
            scheduler: shared.scheduler.clone(),
            directory: shared.directory.clone(),
            configured: Mutex::new(Arc::new(shared.config.live.programs.clone())),
            submission_turns: Semaphore::new(submission::AT_ONCE),
            activation_turns: Semaphore::new(activation::AT_ONCE),
            replaced: watch::Sender::default(),
            successor: Mutex::default(),
            fault: Mutex::default(),
            at_work: watch::Sender::default(),
        }
    }

    /// Keeps [`ProgramRunner::all_ended`] waiting for as long as it is held.
    pub(crate) fn at_work(&self) -> impl Send + use<> {
        self.at_work.subscribe()
    }

    /// Waits, once the service stops, until every program has been ended.
    pub(crate) async fn all_ended(&self) {
        lock(&self.successor).take();
        // A caller that no longer drives its call must not hold up the stop.
        let _ = tokio::time::timeout(provider::CLOSING_TIME * 2, self.at_work.closed()).await;
    }

    fn configured(&self) -> Arc<Programs> {
        Arc::clone(&lock(&self.configured))
    }
}

impl Prepared {
    /// Puts the programs in force.
    pub(crate) fn install(self, pool: &mut Pool) {
        let Self { runner, programs, provider } = self;
        let programs = Arc::new(programs);
        let mut configured = lock(&runner.configured);
        let old = std::mem::replace(&mut *configured, Arc::clone(&programs));
        let mut settings = pool.settings().clone();
        if programs.activation != old.activation {
            // A moment without a filter makes the pool forget what the old one said.
            pool.set_settings(Settings { activation_interval: None, ..settings.clone() });
        }
        if programs.provider != old.provider {
            // A moment without a provider makes the pool forget the old one's order or fault.
            pool.set_settings(Settings { has_provider: false, ..pool.settings().clone() });
            *lock(&runner.fault) = None;
            *lock(&runner.successor) = provider;
            runner.replaced.send_replace(());
        }
        programs.apply(&mut settings);
        pool.set_settings(settings);
    }
}

impl ProgramRunner {
    /// `GET /programs`: which programs are configured, and whether the provider fails.
    pub fn status(&self, caller: &Authorised<can::Read>) -> Result<ProgramsStatus> {
        let is_trusted = caller.may(Action::Configure);
        let status = |program: &Program| {
            let words = program.command.iter().map(|word| word.to_string_lossy().into_owned());
            program.is_set().then(|| ProgramStatus { command: is_trusted.then(|| words.collect()) })
        };
        let configured = self.configured();
        let fault = lock(&self.fault).clone();
        Ok(ProgramsStatus {
            submission_filter: status(&configured.submission),
            activation_filter: status(&configured.activation),
            provider: status(&configured.provider),
            provider_fault: fault.map(|fault| ProviderFault {
                detail: fault.detail.filter(|_| is_trusted),
                ..fault
            }),
        })
    }

    /// Looks for the filters, and starts and tries the provider, unless they are those in force. The
    /// error is for superusers.
    pub(crate) async fn prepare(self: &Arc<Self>, programs: Programs) -> Result<Prepared, String> {
        let runner = Arc::clone(self);
        let old = runner.configured();
        for (kind, new, old) in [
            ("submission", &programs.submission, &old.submission),
            ("activation", &programs.activation, &old.activation),
        ] {
            if let Some(name) = new.command.first()
                && new != old
                && !is_runnable(&new.command)
            {
                return Err(format!(
                    "the new {kind} filter, {name:?}, is missing or not executable"
                ));
            }
        }
        let mut provider = None;
        if programs.provider.is_set() && programs.provider != old.provider {
            let _at_work = runner.at_work();
            let trial = Provider::start_on_trial(&programs.provider);
            let tried = self.scheduler.stopping().run_until_cancelled(trial).await;
            provider = Some(tried.ok_or("the service is stopping")?.map_err(|failure| {
                format!("the new ordering provider failed its trial: {}", failure.in_full())
            })?);
        }
        Ok(Prepared { runner, programs, provider })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
