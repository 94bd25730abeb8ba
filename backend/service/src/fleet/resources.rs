//! Counted resources, and setting them or workers aside for a project.

use tally_model::ReservationId;
use tally_model::text::check_name;
use tally_protocol::api::{AuditAction, NewReservation, Reservation, Resource};
use tally_protocol::poll::MAX_RESOURCE_COUNT;

use crate::{Authorised, Error, Fleet, Result, can};

impl Fleet {
    /// `GET /resources`: the farm's counted resources, and then each worker's.
    pub async fn resources(&self, _: &Authorised<can::Read>) -> Result<Vec<Resource>> {
        self.scheduler.read(|pool, _| pool.resources()).await
    }

    /// `PUT /resources/{name}`: sets how many the farm, or one worker, has of a resource. Without
    /// a count it is `DELETE`, after which the config or the worker decides again. Returns all.
    pub async fn set_resource(
        &self,
        caller: &Authorised<can::ManageFleet>,
        name: String,
        worker: Option<String>,
        count: Option<u32>,
    ) -> Result<Vec<Resource>> {
        check_names([("resource", Some(&name)), ("worker", worker.as_ref())])?;
        let event = caller.audit_event(AuditAction::SetResource, format!("resource {name}"));
        match worker {
            None => {
                let value = count.map(|count| count.to_string());
                self.settings.set(event, format!("resources.{name}"), value).await?;
            }
            Some(_) if count > Some(MAX_RESOURCE_COUNT) => {
                let message =
                    format!("a worker may have at most {MAX_RESOURCE_COUNT} of a resource");
                return Err(Error::invalid(message));
            }
            Some(worker) => {
                let amount = count.map_or("what it reports".into(), |count| count.to_string());
                let changed = self.scheduler.change_audited(
                    event.with(format!("on {worker}, to {amount}")),
                    move |pool, _| pool.set_worker_resource(&worker, name, count),
                );
                changed.await??;
            }
        }
        self.scheduler.read(|pool, _| pool.resources()).await
    }

    /// `GET /reservations`: those that have not ended. They name only the caller's projects.
    pub async fn reservations(&self, caller: &Authorised<can::Read>) -> Result<Vec<Reservation>> {
        let scope = caller.scope().clone();
        self.scheduler.read(move |pool, _| pool.reservations(|id| scope.contains(id))).await
    }

    /// `POST /reservations`: sets a worker or resource aside for a project.
    pub async fn reserve(
        &self,
        caller: &Authorised<can::ManageFleet>,
        new: NewReservation,
    ) -> Result<Reservation> {
        let NewReservation { project, worker, resource, .. } = &new;
        check_names([
            ("project", Some(project)),
            ("worker", worker.as_ref()),
            ("resource", resource.as_ref()),
        ])?;
        let caller = caller.clone();
        let _kept = self.directory.keep_projects().await;
        let project = self.directory.existing_project(&new.project)?;
        let reserved = self.scheduler.change_with_rows(move |pool, rows, now| {
            let made = pool.reserve(project, new, now)?;
            let event =
                caller.audit_event(AuditAction::Reserve, format!("reservation {}", made.id));
            rows.audit.push(event.with(format!("{made} until {}", made.until)));
            Ok(made)
        });
        reserved.await?
    }

    /// `DELETE /reservations/{id}`: ends a reservation now.
    pub async fn release(
        &self,
        caller: &Authorised<can::ManageFleet>,
        id: ReservationId,
    ) -> Result<Reservation> {
        let event = caller.audit_event(AuditAction::Release, format!("reservation {id}"));
        let released = self.scheduler.change_with_rows(move |pool, rows, now| {
            let ended = pool.release(id, now)?;
            rows.audit.push(event.with(ended.to_string()));
            Ok(ended)
        });
        released.await?
    }
}

fn check_names<const N: usize>(names: [(&str, Option<&String>); N]) -> Result<()> {
    names.into_iter().try_for_each(|(kind, name)| {
        let checked = name.map_or(Ok(()), |name| check_name(name));
        checked.map_err(|problem| Error::invalid(format!("a {kind}'s name {problem}")))
    })
}
