//! Looking into the queue, the policy and the estimator.

use tally_pool::Projects;
use tally_protocol::api::{
    Effort, Estimates, Influence, Overview, ProjectShare, Queue, QueueFilter,
};

use crate::{Authorised, Error, Queries, Result, can};

/// The kinds of job that an overview lists.
const MAX_DEMANDS: usize = 100;

impl Queries {
    /// `GET /overview`: the caller's jobs counted by state and hold, and the workers that they lack.
    pub async fn overview(&self, caller: &Authorised<can::Read>) -> Result<Overview> {
        let scope = caller.scope().clone();
        let overview =
            self.scheduler.read(move |pool, now| pool.overview(|id| scope.contains(id), now));
        let mut overview = overview.await?;
        overview.demand.truncate(MAX_DEMANDS);
        Ok(overview)
    }

    /// `GET /queue`: some of the unfinished jobs, each with its reason.
    pub async fn queue(
        &self,
        caller: &Authorised<can::Read>,
        filter: QueueFilter,
    ) -> Result<Queue> {
        if let Some(state) = filter.state.filter(|state| state.is_finished()) {
            return Err(Error::invalid(format!(
                "{state} jobs have left the queue; list them with /jobs"
            )));
        }
        if filter.skip > Some(QueueFilter::MAX_SKIP) {
            let most = QueueFilter::MAX_SKIP;
            return Err(Error::invalid(format!(
                "at most {most} jobs can be skipped; filter or search to reach others"
            )));
        }
        let mut projects = self.visible_projects(caller).await?;
        projects.retain(|_, name| filter.project.as_ref().is_none_or(|wanted| wanted == name));
        self.scheduler.read(move |pool, now| pool.queue(&projects, &filter, now)).await
    }

    /// `GET /policy/influence`: what each rule has done to decisions.
    pub async fn influence(&self, _: &Authorised<can::Read>) -> Result<Influence> {
        self.scheduler.read(|pool, _| pool.influence()).await
    }

    /// `GET /estimates`: the estimator's fits, and how its predictions came out for the caller.
    pub async fn estimates(&self, caller: &Authorised<can::Read>) -> Result<Estimates> {
        let projects = self.visible_projects(caller).await?;
        self.scheduler.read(move |pool, now| pool.estimates(&projects, now)).await
    }

    /// `GET /effort`: what scheduling has been costing, and the caller's largest buckets.
    pub async fn effort(&self, caller: &Authorised<can::Read>) -> Result<Effort> {
        let projects = self.visible_projects(caller).await?;
        self.scheduler.read(move |pool, now| pool.effort(&projects, now)).await
    }

    /// `GET /shares`: how much of the farm each of the caller's projects has been getting.
    pub async fn shares(&self, caller: &Authorised<can::Read>) -> Result<Vec<ProjectShare>> {
        let projects = self.visible_projects(caller).await?;
        self.scheduler.read(move |pool, now| pool.shares(&projects, now)).await
    }

    /// The projects that the caller may see.
    pub async fn visible_projects(&self, caller: &Authorised<can::Read>) -> Result<Projects> {
        let all = self.store.projects().await?.into_iter().map(|(name, id)| (id, name));
        Ok(all.filter(|(id, _)| caller.scope().contains(*id)).collect())
    }
}
