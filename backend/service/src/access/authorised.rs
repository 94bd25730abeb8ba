//! The proof that a caller may do something, and the look-ups that are limited to its projects.
//!
//! Outside `access`, a caller's [`Scope`] can only be had from this proof.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use tally_model::text::printable;
use tally_model::{AttemptId, JobId, ProjectId, RunId};
use tally_store::{JobDetailRow, JobRow, RunRow, Scope, TaskKey};

use crate::{Access, Action, Caller, Error, Result, TaskConfig};

/// An [`Action`] as a type, so that a method's signature says what its caller must be allowed.
pub trait Capability: Clone + Send + Sync + 'static {
    const ACTION: Action;
}

/// A [`Capability`] for each [`Action`].
pub mod can {
    macro_rules! capabilities {
        ($($action:ident)*) => {$(
            #[derive(Clone)]
            pub struct $action;

            impl super::Capability for $action {
                const ACTION: super::Action = super::Action::$action;
            }
        )*};
    }

    capabilities! {
        Read Submit Prioritize ManageTokens ManageUsers ReadAudit ManageFleet Configure Work Upload
        Download
    }
}

/// A caller who was allowed to do `C` when [`Access::authorise`] was asked. Nothing else makes one.
#[derive(Clone)]
pub struct Authorised<C> {
    caller: Caller,
    access: Arc<Access>,
    capability: PhantomData<C>,
}

impl Access {
    /// Refuses a caller whose role does not allow `C`, or who has been changed or removed since
    /// showing a credential.
    pub fn authorise<C: Capability>(self: &Arc<Self>, caller: &Caller) -> Result<Authorised<C>> {
        self.check(caller, C::ACTION)?;
        Ok(Authorised { caller: caller.clone(), access: self.clone(), capability: PhantomData })
    }
}

impl<C> Deref for Authorised<C> {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}

impl<C: Capability> Authorised<C> {
    /// Refuses a caller who has lost the right since. Call it after waiting for anything slow.
    pub fn recheck(&self) -> Result<()> {
        self.check_also(C::ACTION)
    }

    /// The same caller with another right, if it has that too.
    pub(crate) fn also<D: Capability>(&self) -> Result<Authorised<D>> {
        self.access.authorise(self)
    }

    pub(crate) fn check_also(&self, action: Action) -> Result<()> {
        self.access.check(self, action)
    }

    /// Refuses a caller who does not speak for an attempt's worker. False if the attempt has ended.
    pub(crate) async fn check_attempt(&self, attempt: AttemptId) -> Result<bool> {
        self.check_also(Action::Work)?;
        let holder = self.access.scheduler.read(move |pool, now| match pool.holder(attempt) {
            Some(worker) => Ok(Some((worker.name.clone(), worker.ledger.clone()))),
            // The worker tries again, and by then its poll has said what the attempt is.
            None if pool.may_adopt(attempt, now) => Err(Error::unavailable()),
            None => Ok(None),
        });
        let Some((name, ledger)) = holder.await?? else { return Ok(false) };
        self.access.directory.check_speaks_for(self, &name, &ledger).map(|()| true)
    }

    /// The projects that the caller sees.
    pub(crate) fn scope(&self) -> &Scope {
        &self.caller.scope
    }

    /// What the caller sees of one project, or of all. An unknown project looks like a foreign one.
    pub(crate) fn narrowed(&self, project: Option<&str>) -> Scope {
        let Some(name) = project else { return self.scope().clone() };
        Scope::Only(self.visible_project(name).into_iter().collect())
    }

    pub(crate) fn visible_project(&self, name: &str) -> Option<ProjectId> {
        self.access.directory.project(name).filter(|id| self.scope().contains(*id))
    }

    pub(crate) fn visible_task(&self, project: &str, name: &str) -> Result<(TaskConfig, TaskKey)> {
        let key =
            self.visible_project(project).map(|project| TaskKey { project, name: name.into() });
        let absent = || Error::not_found("task", printable(&format!("{project}/{name}")));
        self.access.current.task(project, name).zip(key).ok_or_else(absent)
    }

    pub(crate) async fn visible_run(&self, id: RunId) -> Result<RunRow> {
        self.access.store.run(self.scope(), id).await?.ok_or_else(|| Error::not_found("run", id))
    }

    pub(crate) async fn visible_job(&self, id: JobId) -> Result<JobRow> {
        self.access.store.job(self.scope(), id).await?.ok_or_else(|| Error::not_found("job", id))
    }

    pub(crate) async fn visible_job_detail(&self, id: JobId) -> Result<JobDetailRow> {
        let detail = self.access.store.job_detail(self.scope(), id).await?;
        detail.ok_or_else(|| Error::not_found("job", id))
    }
}
