//! A worker that speaks the protocol and runs nothing.

use serde_json::json;
use tally_model::{AttemptId, Outcome, Stage};
use tally_protocol::poll::{Answer, Assignment, AttemptReport, AttemptResult, Poll, PollReply};
use tally_service::{Caller, Result};

use crate::driver::Driver;
use crate::farm::{Farm, soon};

pub(crate) struct Worker {
    pub(crate) service: Driver,
    pub(crate) caller: Caller,
    pub(crate) state: Poll,
    pub(crate) latest: Option<Assignment>,
}

impl Worker {
    pub(crate) fn new(farm: &Farm, name: &str) -> Self {
        let state = json!({
            "worker": {
                "name": name, "ledger": name, "version": "1", "slots": 1,
                "systems": [format!("{}-linux", std::env::consts::ARCH)],
                "runs_commands": true, "nix": "2.26",
            },
            "boot": 1, "sequence": 0, "intent": "working",
        });
        let caller = farm.service.authenticate(&farm.read("worker.token")).unwrap();
        Self {
            service: farm.service.clone(),
            caller,
            state: serde_json::from_value(state).unwrap(),
            latest: None,
        }
    }

    /// Its next call, which may stay open beside later ones.
    pub(crate) fn call(
        &mut self,
        wait_secs: f64,
    ) -> impl Future<Output = Result<PollReply>> + use<> {
        self.state.sequence += 1;
        let (service, caller) = (self.service.clone(), self.caller.clone());
        let poll = Poll { wait_secs, ..self.state.clone() };
        async move { service.poll(&caller, poll).await }
    }

    /// Polls until it is assigned an attempt, which it reports from then on.
    pub(crate) async fn take(&mut self) -> AttemptId {
        let id = soon(async {
            loop {
                let reply = self.call(10.0).await.unwrap();
                if let Some(assignment) = reply.assignments.first() {
                    return self.latest.insert(assignment.clone()).attempt;
                }
                let answers = reply.questions.iter().map(|question| Answer {
                    job: question.job,
                    missing_bytes: 0,
                    missing_paths: 0,
                    outputs_present: false,
                });
                self.state.answers = answers.collect();
            }
        })
        .await;
        self.state.attempts = vec![AttemptReport::new(id, Stage::Build)];
        id
    }

    pub(crate) fn assignment(&self) -> &Assignment {
        self.latest.as_ref().unwrap()
    }

    pub(crate) fn success() -> AttemptResult {
        AttemptResult::new(Outcome::Succeeded, "")
    }

    pub(crate) fn set_result(&mut self, result: AttemptResult) {
        self.state.attempts[0].result = Some(result);
    }

    /// Reports the result of its attempt, and sees it acknowledged.
    pub(crate) async fn report(&mut self, result: AttemptResult) {
        self.set_result(result);
        let reply = self.call(0.0).await.unwrap();
        assert_eq!(reply.acknowledged, [self.state.attempts.remove(0).id]);
    }

    pub(crate) async fn succeed(&mut self) {
        self.report(Self::success()).await;
    }

    pub(crate) async fn fail(&mut self) {
        self.report(AttemptResult::new(Outcome::Failed, "exited with status 2")).await;
    }
}
