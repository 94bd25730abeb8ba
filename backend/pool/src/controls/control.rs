//! The interface of a control. Every method has a default that holds nothing and does nothing.

use tally_model::explain::Hold;
use tally_model::{JobId, ProjectId, Timestamp};

use crate::effects::Effects;
use crate::fleet::{Fleet, Worker};
use crate::graph::Graph;
use crate::queue::{Class, Extremes, Queue};
use crate::settings::Settings;

pub(crate) trait Control {
    /// Why the worker is not for such jobs, however little it runs. No job is left to such a worker.
    fn exclusion(&self, _case: &Case) -> Option<Hold> {
        None
    }

    /// Why no such job may start on the worker for now.
    fn hold(&self, _case: &Case) -> Option<Hold> {
        None
    }

    /// Adds the holds that apply to only some jobs of the class, by their size.
    fn limit_sizes(&self, _case: &Case, _limits: &mut Vec<SizeLimit>) {}

    /// Whether such a job would still be held if counted resources were kept for it on the worker,
    /// which would then be in vain.
    fn outlasts_claim(&self, _case: &Case) -> bool {
        false
    }

    /// Takes out of one of its own holds what a caller who sees only some projects may not read.
    fn redact(&self, _hold: &mut Hold, _job: JobId, _visible: &dyn Fn(ProjectId) -> bool) {}

    /// When [`Control::advance`] is due next.
    fn deadline(&self, _fleet: &Fleet) -> Option<Timestamp> {
        None
    }

    /// Acts on the deadline that has come. Every free worker is then looked at again.
    fn advance(&mut self, _now: Timestamp) {}

    /// Applies a step of the clock to the times that stand for the end of a wait.
    fn step_clock(&mut self, _step: &dyn Fn(&mut Timestamp)) {}

    /// Takes note that the settings are about to change.
    fn configure(&mut self, _old: &Settings, _new: &Settings) {}

    /// Hands over what the driver must store or ask.
    fn flush(&mut self, _effects: &mut Effects) {}
}

/// A class of job on a worker, as one project's, with all that a control may read to judge it.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub(crate) class: &'a Class,
    pub(crate) worker: &'a Worker,
    pub(crate) project: ProjectId,
    /// A job of the class. It may add detail to a hold, but must not decide one.
    pub(crate) job: Option<JobId>,
    pub(crate) now: Timestamp,
    pub(crate) settings: &'a Settings,
    pub(crate) graph: &'a Graph,
    pub(crate) fleet: &'a Fleet,
    pub(crate) queue: &'a Queue,
    pub(crate) others: &'a dyn OtherWorkers,
}

/// What matching answers for a control that would leave a job to another worker.
pub(crate) trait OtherWorkers {
    /// The workers that jobs of a class can be left to, memory aside, the fastest first.
    fn able_to_run<'a>(
        &'a self,
        class: &'a Class,
        now: Timestamp,
    ) -> Box<dyn Iterator<Item = &'a Worker> + 'a>;

    /// Whether a worker would start any one of these jobs once it is idle.
    fn would_take_all(
        &self,
        worker: &Worker,
        class: &Class,
        jobs: &Extremes,
        now: Timestamp,
    ) -> bool;
}

/// A hold on the jobs of a class that lack some size. It is data, so the search calls no control
/// for each job.
pub(crate) struct SizeLimit {
    pub(crate) allowed: AllowedSize,
    pub(crate) hold: Hold,
}

pub(crate) enum AllowedSize {
    DeclaresOverBytes(u64),
    EndsWithinSecs(f64),
    Nothing,
}
