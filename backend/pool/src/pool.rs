//! The pool, which passes each command on to the parts that it concerns, and the step that ends
//! every batch of commands.

mod controls;
mod forecast;
mod queries;
mod recovery;
mod runs;
mod warnings;
mod workers;

use std::collections::BTreeMap;
use std::mem::take;
use std::time::Duration;

use tally_model::{RunId, Timestamp};
use tally_rules::Policy;

use crate::controls::Controls;
use crate::effects::Effects;
use crate::fleet::Fleet;
use crate::graph::Graph;
use crate::history::History;
use crate::inspect::Inspector;
use crate::matching::{Dispatcher, Influence, Matcher, PoolView};
use crate::queue::Queue;
use crate::settings::Settings;
pub use forecast::{End, Forecast, Outlook};
pub use runs::Added;
use warnings::Warnings;

/// The scheduler.
pub struct Pool {
    settings: Settings,
    graph: Graph,
    fleet: Fleet,
    queue: Queue,
    history: History,
    controls: Controls,
    matcher: Matcher,
    influence: Influence,
    /// The warnings so far about each run that is still hidden.
    warnings: BTreeMap<RunId, Warnings>,
    /// What the next step will hand to the driver.
    effects: Effects,
}

impl Pool {
    /// An empty pool.
    pub fn new(settings: Settings) -> Self {
        let (mut graph, mut fleet) = (Graph::default(), Fleet::default());
        graph.set_entries(&settings.jobs);
        fleet.configure(&settings);
        Self {
            influence: Influence::new(&settings.policy),
            settings,
            graph,
            fleet,
            queue: Queue::default(),
            history: History::new(),
            controls: Controls::default(),
            matcher: Matcher::default(),
            warnings: BTreeMap::new(),
            effects: Effects::default(),
        }
    }

    /// Acts on the deadlines that have passed, assigns all that can be assigned, and returns the
    /// effects of that and of the commands since the last call.
    pub fn settle(&mut self, now: Timestamp) -> Effects {
        self.history.refresh(now);
        self.expire_workers(now);
        self.fleet.stop_attempts(self.graph.continue_slices(now));
        self.fleet.stop_attempts(self.graph.lapse_runs(&self.settings, now));
        self.controls.advance(&self.fleet, now);
        self.matcher.fail_unsupported(&mut self.graph, &self.fleet, &self.settings, now);
        self.fleet.stop_attempts(self.graph.fail_fast(now));

        let mut dispatcher = self.dispatcher();
        dispatcher.follow_graph();
        dispatcher.fill_queue();
        dispatcher.make_pass(now);

        let mut effects = take(&mut self.effects);
        self.graph.flush(&mut effects.changes, now);
        self.fleet.flush(&mut effects);
        self.controls.flush(&mut effects);
        effects.unplanned.sort_unstable();
        effects.unplanned.dedup();
        let deadlines = [
            self.graph.next_deadline(now),
            self.fleet.next_deadline(),
            self.queue.has_backlog().then_some(now),
            self.controls.next_deadline(&self.fleet),
            self.matcher.next_deadline(now),
        ];
        Effects { wake_at: deadlines.into_iter().flatten().min(), ..effects }
    }

    /// Says how long the latest [`Pool::settle`] took, at its end. If it was a slow pass, the next
    /// one waits so long that passes keep within their part of the time.
    pub fn note_effort(&mut self, took: Duration, now: Timestamp) {
        self.matcher.note_effort(took, self.settings.effort, now);
    }

    /// Takes on other settings. Their policy is ignored: [`Pool::set_policy`] changes that.
    pub fn set_settings(&mut self, settings: Settings) {
        self.controls.configure(&self.settings, &settings);
        self.fleet.configure(&settings);
        self.graph.set_entries(&settings.jobs);
        self.settings = Settings { policy: self.settings.policy.clone(), ..settings };
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Schedules by another policy from now on.
    pub fn set_policy(&mut self, policy: Policy) {
        self.influence = Influence::new(&policy);
        // The queue groups jobs by what the policy reads. Only with other traits are they misfiled.
        match policy.shares_traits_with(&self.settings.policy) {
            true => self.queue.line_up_all(),
            false => self.queue.take_out(|_| true),
        }
        self.settings.policy = policy;
        for id in self.fleet.ids() {
            self.fleet
                .edit_matching(id, |state| (state.kept, state.alternatives) = (None, Vec::new()));
        }
    }

    /// Says that the clock has been set from one time to another. Leases, time limits and waits
    /// keep their length. A reservation still ends at the time that it names.
    pub fn step_clock(&mut self, from: Timestamp, to: Timestamp) {
        let step = |time: &mut Timestamp| *time = time.stepped(from, to);
        self.graph.step_clock(step).into_iter().for_each(|job| self.queue.line_up(job));
        self.fleet.step_clock(step);
        self.controls.step_clock(&step);
        self.matcher.step_clock(step);
    }

    fn dispatcher(&mut self) -> Dispatcher<'_> {
        let Self {
            settings,
            graph,
            fleet,
            queue,
            history,
            controls,
            matcher,
            influence,
            effects,
            ..
        } = self;
        Dispatcher { settings, graph, fleet, queue, history, controls, matcher, influence, effects }
    }

    fn inspect(&self) -> Inspector<'_> {
        let Self { settings, graph, fleet, queue, history, controls, matcher, .. } = self;
        Inspector(PoolView { settings, graph, fleet, queue, history, controls, matcher })
    }
}
