//! The pool, and the step that ends every batch of commands.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};
use tally_estimator::{Estimator, Farm};
use tally_model::record::{AttemptContext, Changes, LastIds};
use tally_model::{AttemptId, JobId, JobState, RunId, Timestamp, WorkerId};
use tally_rules::Policy;
use tally_rules::weights::SLOWDOWN_PER_BUILD;

use crate::Settings;
use crate::activation::Activation;
use crate::attendance::Attendance;
use crate::claims::Claim;
use crate::effort::Effort;
use crate::fairness::Fairness;
use crate::fleet::Fleet;
use crate::graph::Graph;
use crate::influence::Influence;
use crate::outlook::Outlook;
use crate::proposal::Proposal;
use crate::queue::Queue;
use crate::reservations::Reservations;
use crate::restored::Restored;
use crate::submit::Warnings;
use crate::track_record::TrackRecord;

/// How many jobs enter the queue in one step, so that a huge run does not hold up polls.
const ENTRIES_PER_STEP: usize = 2048;

/// The scheduler.
pub struct Pool {
    pub(crate) settings: Settings,
    pub(crate) graph: Graph,
    pub(crate) outlook: Outlook,
    pub(crate) queue: Queue,
    pub(crate) fleet: Fleet,
    pub(crate) estimator: Estimator,
    pub(crate) influence: Influence,
    pub(crate) track_record: TrackRecord,
    /// The estimator's figures as of the last step, so that explanations see what decisions saw.
    pub(crate) farm: Farm,
    /// Ready jobs that are to enter the queue, or to move in it.
    pub(crate) entering: Line,
    /// When each queued job was first held for another worker.
    pub(crate) held_since: FxHashMap<JobId, Timestamp>,
    pub(crate) warnings: BTreeMap<RunId, Warnings>,
    pub(crate) attendance: Attendance,
    /// When to look next for tasks' jobs that no worker could run.
    pub(crate) support_review: Option<Timestamp>,
    pub(crate) reservations: Reservations,
    pub(crate) claims: Vec<Claim>,
    pub(crate) fairness: Fairness,
    pub(crate) activation: Activation,
    pub(crate) proposal: Proposal,
    pub(crate) effort: Effort,
    /// When it was loaded from a store, if it was.
    pub(crate) loaded_at: Option<Timestamp>,
    pub(crate) restored: Option<Restored>,
    pub(crate) last_ids: LastIds,
    pub(crate) outbox: Outbox,
}

/// What the next step will hand to the driver.
#[derive(Default)]
pub(crate) struct Outbox {
    pub(crate) changes: Changes,
    pub(crate) changed_workers: BTreeSet<WorkerId>,
    pub(crate) peaks: BTreeMap<AttemptId, u64>,
    pub(crate) rebilled: BTreeMap<AttemptId, AttemptContext>,
    pub(crate) woken: BTreeSet<WorkerId>,
    unplanned: BTreeSet<JobId>,
    pub(crate) activations: Vec<JobId>,
}

/// What the driver must do after a step.
#[derive(Debug)]
#[must_use]
pub struct Effects {
    /// Commit these before any reply leaves.
    pub changes: Changes,
    /// Then send these workers their [`Pool::reply`].
    pub woken: Vec<WorkerId>,
    /// Then plan these jobs again, if they are still [`Pool::unplanned`].
    pub unplanned: Vec<JobId>,
    /// Then ask the activation filter about these, and give each answer to [`Pool::activate`].
    pub activations: Vec<JobId>,
    /// Then give the ordering provider the [`Pool::candidates`], and its answer to [`Pool::propose`].
    pub wants_proposal: bool,
    /// Call [`Pool::settle`] again at this time, which may be now, if nothing happens sooner.
    pub wake_at: Option<Timestamp>,
}

/// Why the pool did not take a command. It has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// There is no such job or run, or the run has ended and the pool has let go of it.
    #[error("it is not part of a running run")]
    NotLive,
    /// The command does not fit the present state.
    #[error("{0}")]
    Conflict(String),
    /// There is no such worker or reservation.
    #[error("{0}")]
    Unknown(String),
    /// The worker that calls has been removed.
    #[error("this worker has been removed from the farm")]
    Removed,
    /// A later call of the same worker has overtaken this one.
    #[error("a later call has overtaken this one")]
    Superseded,
}

impl Pool {
    /// An empty pool.
    pub fn new(settings: Settings) -> Self {
        Self {
            fleet: Fleet::new(settings.resources.clone()),
            influence: Influence::new(&settings.policy),
            track_record: TrackRecord::default(),
            settings,
            graph: Graph::default(),
            queue: Queue::default(),
            estimator: Estimator::new(SLOWDOWN_PER_BUILD),
            farm: Farm::default(),
            entering: Line::default(),
            held_since: FxHashMap::default(),
            outlook: Outlook::default(),
            warnings: BTreeMap::new(),
            attendance: Attendance::default(),
            support_review: None,
            reservations: Reservations::default(),
            claims: Vec::new(),
            fairness: Fairness::default(),
            activation: Activation::default(),
            proposal: Proposal::default(),
            effort: Effort::default(),
            loaded_at: None,
            restored: None,
            last_ids: LastIds::default(),
            outbox: Outbox::default(),
        }
    }

    /// Acts on the deadlines that have passed, assigns all that can be assigned, and returns the
    /// effects of that and of the commands since the last call.
    pub fn settle(&mut self, now: Timestamp) -> Effects {
        self.refresh_farm(now);
        self.expire(now);
        self.lapse_runs(now);
        self.expire_reservations(now);
        self.expire_gates(now);
        self.review_restored(now);
        self.fail_unsupported(now);
        for run in self.graph.failing_fast() {
            self.stop_run(run, false, "another job of its run failed", now);
        }
        self.follow_graph();
        self.fill_queue();
        self.make_pass(now);

        let Outbox { mut changes, changed_workers, peaks, rebilled, woken, unplanned, activations } =
            take(&mut self.outbox);
        self.graph.flush(&mut changes, now);
        changes.workers.extend(changed_workers.into_iter().map(|id| self.fleet[id].record()));
        changes.peaks.extend(peaks);
        changes.rebilled_attempts.extend(rebilled);
        let more_to_enter = (!self.entering.is_empty()).then_some(now);
        let deadlines = [
            more_to_enter,
            self.fleet.next_deadline(),
            self.attendance.next_deadline(),
            self.support_review,
            self.restored.as_ref().map(|restored| restored.until),
            self.reservations.next_deadline(),
            self.activation.next_deadline(),
            self.effort.next_pass(now),
        ];
        Effects {
            changes,
            woken: woken.into_iter().collect(),
            unplanned: unplanned.into_iter().collect(),
            activations,
            wants_proposal: self.proposal.take_want(),
            wake_at: deadlines.into_iter().flatten().min(),
        }
    }

    /// Takes on other settings. Their policy is ignored: [`Pool::set_policy`] changes that.
    pub fn set_settings(&mut self, settings: Settings) {
        if settings.has_provider != self.settings.has_provider {
            self.proposal = Proposal::default();
        }
        if settings.activation_interval != self.settings.activation_interval {
            self.open_gates();
        }
        self.fleet.resources = settings.resources.clone();
        self.settings = Settings { policy: self.settings.policy.clone(), ..settings };
        let abandon_after = self.settings.abandon_after;
        for id in Vec::from_iter(self.fleet.iter().map(|worker| worker.id)) {
            self.fleet.edit(id, |worker| worker.abandon_after = abandon_after);
        }
        self.fleet.reconsider_all();
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Schedules by another policy from now on.
    pub fn set_policy(&mut self, policy: Policy) {
        self.influence = Influence::new(&policy);
        self.settings.policy = policy;
        // The queue groups jobs by what the policy reads.
        self.queue
            .buckets()
            .for_each(|(_, tree)| tree.for_each(&mut |entry| self.entering.push(entry.id)));
        for id in Vec::from_iter(self.fleet.iter().map(|worker| worker.id)) {
            self.fleet.edit(id, |worker| (worker.kept, worker.alternatives) = (None, Vec::new()));
        }
    }

    /// Takes the jobs whose state or urgency has changed out of the queue, and lines up those
    /// that belong in it.
    pub(crate) fn follow_graph(&mut self) {
        self.follow_runs();
        for id in self.graph.take_moved() {
            self.queue.remove(id);
            self.outbox.unplanned.extend(self.graph[id].wants_plan().then_some(id));
            if self.graph[id].status.state == JobState::Queued {
                self.entering.push(id);
            } else {
                self.stop_keeping_for(id);
                self.held_since.remove(&id);
                self.activation.forget(id);
            }
        }
        self.follow_outlook();
    }

    /// Puts a queued job in the queue ahead of its turn.
    pub(crate) fn enqueue_now(&mut self, id: JobId) {
        self.follow_graph();
        self.enqueue(id);
    }

    fn enqueue(&mut self, id: JobId) {
        self.outlook.resolve(&self.graph, id);
        let ready = self.describe(id);
        self.ask_about_programs(&ready.class);
        self.queue.insert(ready);
        self.expect_support(id);
        self.fleet.reconsider_all();
    }

    pub(crate) fn fill_queue(&mut self) {
        for _ in 0..ENTRIES_PER_STEP {
            let Some(id) = self.entering.pop() else { break };
            if self.graph.get(id).is_some_and(|job| job.status.state == JobState::Queued) {
                self.enqueue(id);
            }
        }
    }
}

/// Jobs in line, each at most once.
#[derive(Default)]
pub(crate) struct Line {
    order: VecDeque<JobId>,
    members: FxHashSet<JobId>,
}

impl Line {
    pub(crate) fn push(&mut self, id: JobId) {
        if self.members.insert(id) {
            self.order.push_back(id);
        }
    }

    pub(crate) fn contains(&self, id: JobId) -> bool {
        self.members.contains(&id)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    fn pop(&mut self) -> Option<JobId> {
        self.order.pop_front().inspect(|id| _ = self.members.remove(id))
    }
}
