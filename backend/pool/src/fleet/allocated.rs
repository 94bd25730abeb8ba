//! What attempts hold of the things that limits apply to.

use std::collections::BTreeMap;
use std::iter::Sum;

use tally_model::ProjectId;
use tally_model::record::{AttemptContext, UnconfirmedRecord};

pub(crate) type ResourceCounts = BTreeMap<String, u32>;

/// What one attempt takes, whether it is known to run or only might.
#[derive(Clone, Copy)]
pub(crate) struct Allocation<'a> {
    pub(crate) project: ProjectId,
    pub(crate) resources: &'a ResourceCounts,
    pub(crate) indices: &'a BTreeMap<String, Vec<u32>>,
    cores: u32,
    unconfirmed: bool,
}

impl<'a> From<&'a AttemptContext> for Allocation<'a> {
    fn from(AttemptContext { project, resources, indices, cores, .. }: &'a AttemptContext) -> Self {
        Self { project: *project, resources, indices, cores: *cores, unconfirmed: false }
    }
}

impl<'a> From<&'a UnconfirmedRecord> for Allocation<'a> {
    /// It is not counted as being served, so it takes no slots.
    fn from(UnconfirmedRecord { project, resources, indices, .. }: &'a UnconfirmedRecord) -> Self {
        Self { project: *project, resources, indices, cores: 0, unconfirmed: true }
    }
}

impl Allocation<'_> {
    pub(crate) fn used(&self, count: u32) -> Used {
        Used { all: count, unconfirmed: if self.unconfirmed { count } else { 0 } }
    }
}

/// How much of something is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Used {
    pub(crate) all: u32,
    /// The part that attempts of unknown fate have.
    pub(crate) unconfirmed: u32,
}

impl Sum for Used {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| sum.changed_by(part, u32::saturating_add))
    }
}

impl Used {
    fn changed_by(self, part: Self, change: fn(u32, u32) -> u32) -> Self {
        Self {
            all: change(self.all, part.all),
            unconfirmed: change(self.unconfirmed, part.unconfirmed),
        }
    }
}

/// The sums over all allocations in the farm.
#[derive(Default)]
pub(crate) struct Allocated {
    pub(crate) attempts: Used,
    projects: BTreeMap<ProjectId, ProjectAllocated>,
    resources: BTreeMap<String, BTreeMap<ProjectId, Used>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ProjectAllocated {
    pub(crate) attempts: Used,
    pub(crate) slots: u32,
}

impl Allocated {
    pub(crate) fn of(&self, project: ProjectId) -> ProjectAllocated {
        self.projects.get(&project).copied().unwrap_or_default()
    }

    pub(super) fn users_of(&self, resource: &str) -> impl Iterator<Item = (ProjectId, Used)> {
        self.resources.get(resource).into_iter().flatten().map(|(project, used)| (*project, *used))
    }

    pub(super) fn take(&mut self, allocation: Allocation) {
        self.change(allocation, u32::saturating_add);
    }

    pub(super) fn release(&mut self, allocation: Allocation) {
        self.change(allocation, u32::saturating_sub);
    }

    fn change(&mut self, allocation: Allocation, change: fn(u32, u32) -> u32) {
        self.attempts = self.attempts.changed_by(allocation.used(1), change);
        let project = self.projects.entry(allocation.project).or_default();
        project.attempts = project.attempts.changed_by(allocation.used(1), change);
        project.slots = change(project.slots, allocation.cores);
        for (name, count) in allocation.resources {
            let users = self.resources.entry(name.clone()).or_default();
            let used = users.entry(allocation.project).or_default();
            *used = used.changed_by(allocation.used(*count), change);
        }
    }
}
