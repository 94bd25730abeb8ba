//! The metrics of each worker and each project. Each has all its series for as long as it exists,
//! but for figures that a worker cannot measure.

use std::collections::HashMap;

use tally_model::record::JobCounts;
use tally_model::{JobState, Outcome, ProjectId, WorkerId};
use tally_protocol::api::{ProjectShare, Worker, WorkerState};

use super::Page;
use crate::scheduler::Used;

impl Page {
    pub(super) fn workers(&mut self, workers: &[Worker], used: &HashMap<WorkerId, Used>) {
        let states = workers.iter().flat_map(|worker| {
            let name = worker.info.name.as_str();
            WorkerState::ALL
                .iter()
                .map(move |it| ([name, it.as_str()], (*it == worker.state).into()))
        });
        let help = "1 for the state that a worker is in.";
        self.gauges("tally_worker_state", help, ["worker", "state"], states);
        let mut each = |name, help, figure: fn(&Worker) -> Option<f64>| {
            let samples = workers.iter().filter_map(|it| Some(([&it.info.name], figure(it)?)));
            self.gauges(name, help, ["worker"], samples);
        };
        each("tally_worker_slots", "The slots that it offers.", |it| Some(it.info.slots.into()));
        each("tally_worker_used_slots", "Those that are taken.", |it| Some(it.used_slots.into()));
        each("tally_worker_cpu_ratio", "Its load, from 0 to 1.", |it| {
            Some(it.metrics.cpu_percent.filter(|_| it.state != WorkerState::Offline)? / 100.0)
        });
        each("tally_worker_memory_bytes", "Its memory.", |it| {
            Some(it.metrics.memory_total_bytes? as f64)
        });
        each("tally_worker_memory_free_bytes", "What is available of that.", |it| {
            Some(it.metrics.memory_free_bytes? as f64)
        });
        each("tally_worker_disk_free_bytes", "The free space where it builds.", |it| {
            Some(it.metrics.disk_free_bytes? as f64)
        });
        let used = workers.iter().map(|worker| (worker.info.name.as_str(), used.get(&worker.id)));
        self.usage("worker", &Vec::from_iter(used));
    }

    pub(super) fn projects(
        &mut self,
        projects: &[(ProjectId, ProjectShare, JobCounts)],
        used: &HashMap<ProjectId, Used>,
    ) {
        let jobs = projects.iter().flat_map(|(_, share, counts)| {
            let states = JobState::ALL.iter().filter(|state| !state.is_finished());
            states
                .map(|state| ([share.project.as_str(), state.as_str()], counts.get(*state) as f64))
        });
        let help = "The unfinished jobs that a project has submitted.";
        self.gauges("tally_project_jobs", help, ["project", "state"], jobs);
        let slots = projects.iter().map(|(_, share, _)| ([&share.project], share.slots as f64));
        self.gauges("tally_project_slots", "The slots that it has.", ["project"], slots);
        let used = projects.iter().map(|(id, share, _)| (share.project.as_str(), used.get(id)));
        self.usage("project", &Vec::from_iter(used));
    }

    fn usage(&mut self, label: &str, all: &[(&str, Option<&Used>)]) {
        let attempts = all.iter().flat_map(|(name, used)| {
            let count = |outcome| {
                used.and_then(|used| used.attempts.get(outcome)).map_or(0.0, |it| *it as f64)
            };
            Outcome::ALL.iter().map(move |outcome| ([*name, outcome.as_str()], count(outcome)))
        });
        let name = format!("tally_{label}_attempts_total");
        self.counters(&name, "Its attempts that have ended.", [label, "outcome"], attempts);
        let secs = all.iter().map(|(name, used)| ([name], used.map_or(0.0, |used| used.slot_secs)));
        let name = format!("tally_{label}_slot_seconds_total");
        self.counters(&name, "Their slots times their duration.", [label], secs);
    }
}
