//! What superusers and the owner have decided about a worker, in words.

use std::collections::BTreeSet;

use tally_model::Timestamp;
use tally_model::record::Admission;
use tally_protocol::api::{Reservation, Worker, WorkerState};

use crate::show;

pub(in crate::pages) struct AdminState {
    /// The worker's admission, where its state does not say that already.
    pub(in crate::pages) badge: Option<&'static str>,
    /// Why the worker gets no work, if that is a superuser's choice.
    pub(super) halt: Option<&'static str>,
    pub(in crate::pages) owner: Option<String>,
    pub(in crate::pages) projects: Option<String>,
    pub(super) programs_found: Vec<String>,
    pub(super) programs_lacking: Vec<String>,
    /// When the job for which it keeps room should start.
    pub(super) kept_start: Option<String>,
}

impl AdminState {
    pub(in crate::pages) fn new(
        worker: &Worker,
        reservations: &[Reservation],
        now: Timestamp,
    ) -> Self {
        let Worker { info, admission, state, .. } = worker;
        let programs = |is_there| {
            let programs = info.programs.iter().filter(|(_, it)| **it == is_there);
            programs.map(|(name, _)| name.clone()).collect()
        };
        let is_own =
            |it: &&Reservation| it.resource.is_none() && it.worker.as_ref() == Some(&info.name);
        let reserved =
            reservations.iter().find(is_own).map(|Reservation { project, until, .. }| {
                let project = project.as_deref().unwrap_or("another project");
                format!(
                    "{project}, for which it is reserved for another {}",
                    show::elapsed(now, *until)
                )
            });
        let limited = worker.projects.as_ref().map(|visible| match visible.as_slice() {
            [] => "other projects".into(),
            visible => Vec::from_iter(BTreeSet::from_iter(visible.to_vec())).join(", "),
        });
        Self {
            badge: Some(admission.as_str())
                .filter(|word| *admission != Admission::Active && *word != state.as_str()),
            halt: match admission {
                Admission::Unapproved => Some("It gets no work until a superuser approves it."),
                Admission::Paused => Some("It gets no work until a superuser resumes it."),
                Admission::Draining => Some("It finishes what it has, and then exits."),
                Admission::Active | Admission::Removed => None,
            },
            owner: info.owner.as_ref().map(|owner| match worker.metrics.owner_busy {
                _ if *state == WorkerState::Offline => owner.clone(),
                true => format!("{owner}, who is using it"),
                false => format!("{owner}, who is not using it"),
            }),
            projects: reserved.or(limited),
            programs_found: programs(true),
            programs_lacking: programs(false),
            kept_start: worker.kept.and_then(|kept| kept.starts_at).map(|start| {
                format!("by {}, in {}", show::clock(start), show::elapsed(now, start))
            }),
        }
    }
}
