//! Real workers under a superuser's control, and which jobs they are fit for.

mod addresses;
mod borrowed;
mod lifecycle;
mod placement;
mod separation;

use serde_json::{Value, json};

use crate::farm::Farm;
use crate::process::eventually;

impl Farm {
    /// What the service knows of a worker.
    pub(crate) fn about(&self, name: &str) -> Value {
        self.run(&["workers", "show", name, "--json"]).json()[0].take()
    }

    fn await_state(&self, name: &str, state: &str) {
        eventually(&format!("{name} is {state}"), || {
            self.worker_state(name).as_deref() == Some(state)
        });
    }

    /// Submits one job that does nothing, with these fields besides.
    fn submit_one(&self, mut fields: Value) -> String {
        let job = fields.as_object_mut().unwrap();
        job.insert("name".into(), "job".into());
        job.entry("command").or_insert("true".into());
        self.submit(json!([fields]))
    }

    /// A script that traces its process id, and waits at the gate `go`.
    fn gated(&self) -> String {
        format!("{}; {}", self.trace("$$"), self.gate("go"))
    }

    /// Waits until a run's one job is held with these words.
    #[track_caller]
    fn await_held(&self, run: &str, words: &str) {
        let [job] = self.job_ids(run);
        eventually(&format!("job {job} is held for {words:?}"), || {
            let explanation = self.run(&["explain", &job, "--json"]).json();
            assert_eq!(self.each(run, "state"), ["queued"], "{explanation}");
            explanation["holds"].to_string().contains(words)
        });
    }

    /// Waits for a run's one job to succeed, and says where it did.
    #[track_caller]
    fn ran_on(&self, run: &str) -> Value {
        self.run(&["wait", run]).ok();
        self.each(run, "worker").remove(0)
    }
}
