//! Seeing to it that all of a result is stored before the pool hears of it.
//!
//! While the cache is slow or away, a result stays with its worker, which brings it again. The rest of
//! the call goes on, so that no lease lapses and no other job waits.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use tally_model::nix::Produced;
use tally_model::{AttemptId, Outcome};
use tally_protocol::poll::{AttemptReport, AttemptResult};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use crate::artifacts::Visibility;
use crate::{Authorised, Fleet, Result, can};

/// How long a call waits for the checks that it begins.
const LONGEST_CHECK: Duration = Duration::from_secs(1);
const CHECKS_AT_ONCE: usize = 32;
/// How long a slow check waits for its worker to come back for it.
const KEPT_FOR: Duration = Duration::from_secs(600);

/// The checks that have outlasted the call that began them, by their worker's ledger and attempt.
#[derive(Default)]
pub(super) struct SlowChecks(Mutex<HashMap<(String, AttemptId), SlowCheck>>);

struct SlowCheck {
    began: Instant,
    task: JoinHandle<Result<AttemptResult>>,
}

impl Fleet {
    /// Takes out each result that is not stored yet, and corrects those that never will be.
    pub(super) async fn check_results(
        self: &Arc<Self>,
        caller: &Authorised<can::Work>,
        ledger: &str,
        reports: &mut [AttemptReport],
    ) {
        let deadline = Instant::now() + LONGEST_CHECK;
        let ended = stream::iter(reports.iter_mut().filter(|report| report.result.is_some()));
        let checks = ended.for_each_concurrent(CHECKS_AT_ONCE, async |report| {
            let Some(result) = report.result.take() else { return };
            report.result = self.checked_by(deadline, caller, ledger, report.id, result).await;
        });
        checks.boxed().await;
    }

    async fn checked_by(
        self: &Arc<Self>,
        deadline: Instant,
        caller: &Authorised<can::Work>,
        ledger: &str,
        attempt: AttemptId,
        result: AttemptResult,
    ) -> Option<AttemptResult> {
        let (key, SlowChecks(slow)) = ((ledger.to_owned(), attempt), &self.slow_checks);
        let earlier = match slow.lock().await.entry(key.clone()) {
            Entry::Occupied(check) if !check.get().task.is_finished() => return None,
            Entry::Occupied(check) => Some(check.remove()),
            Entry::Vacant(_) => None,
        };
        if let Some(check) = earlier {
            return check.task.await.ok()?.ok();
        }
        let mut check = self.clone().check(caller.clone(), ledger.into(), attempt, result).boxed();
        if let Ok(checked) = timeout_at(deadline, &mut check).await {
            return checked.ok();
        }
        let mut slow = slow.lock().await;
        slow.retain(|_, check| check.began.elapsed() < KEPT_FOR || !check.task.is_finished());
        slow.insert(key, SlowCheck { began: Instant::now(), task: tokio::spawn(check) });
        None
    }

    async fn check(
        self: Arc<Self>,
        caller: Authorised<can::Work>,
        ledger: String,
        attempt: AttemptId,
        mut result: AttemptResult,
    ) -> Result<AttemptResult> {
        self.store_enclosed(&caller, &ledger, attempt, &mut result).await?;
        self.logs.save(attempt).await?;
        // Accepting it would strand every job that needs these outputs.
        if let Some(problem) = self.first_missing_output(&result).await? {
            (result.outcome, result.message, result.produced) = (Outcome::Lost, problem, None);
            result.outputs.clear();
        }
        Ok(result)
    }

    /// The first thing that a result says is in the cache and that is not.
    async fn first_missing_output(&self, result: &AttemptResult) -> Result<Option<String>> {
        if !matches!(result.outcome, Outcome::Succeeded | Outcome::Deferred) {
            return Ok(None);
        }
        if let Some(problem) =
            self.artifacts.first_missing(&Visibility::All, &result.outputs).await?
        {
            return Ok(Some(format!("its output {problem}")));
        }
        let Some(Produced { outputs, source, imports, .. }) = result.produced.as_deref() else {
            return Ok(None);
        };
        let sources = source.iter().flat_map(|source| &source.paths);
        let paths: Vec<_> = outputs.keys().chain(sources).chain(imports).cloned().collect();
        let missing = self.artifacts.absent_paths(&paths).await?;
        Ok(missing.first().map(|path| format!("it reported {path}, which is not in the cache")))
    }
}
