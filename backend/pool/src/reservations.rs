//! Workers and resources that are set aside for a project until a time.

use std::collections::BTreeMap;

use tally_model::explain::Hold;
use tally_model::record::ReservationRecord;
use tally_model::{ProjectId, ReservationId, Timestamp, WorkerId};
use tally_protocol::api::{NewReservation, Reservation};

use crate::resources::Stock;
use crate::{Pool, Refusal};

/// Each is looked at for each bucket of each request.
const MAX_RESERVATIONS: usize = 1000;

#[derive(Default)]
pub(crate) struct Reservations(Vec<ReservationRecord>);

impl Reservations {
    pub(crate) fn restore(&mut self, saved: Vec<ReservationRecord>) {
        self.0 = saved;
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.0.iter().map(|reservation| reservation.until).min()
    }

    pub(crate) fn worker_hold(
        &self,
        worker: WorkerId,
        project: ProjectId,
        now: Timestamp,
    ) -> Option<Hold> {
        let reservation = self.of_worker(worker).filter(|it| it.project != project)?;
        let remaining_secs = reservation.until.since(now).as_secs_f64();
        Some(Hold::Reserved { resource: None, remaining_secs })
    }

    /// Holds a job that would leave less `spare` than other projects have yet to take of their part.
    pub(crate) fn resource_hold(
        &self,
        stock: Stock,
        spare: u32,
        project: ProjectId,
        now: Timestamp,
    ) -> Option<Hold> {
        let others = || self.of_stock(stock).filter(|(it, _)| it.project != project);
        let until = others().map(|(reservation, _)| reservation.until).min()?;
        let mut reserved = BTreeMap::<_, u32>::new();
        others().for_each(|(it, count)| *reserved.entry(it.project).or_default() += count);
        let untaken = reserved
            .into_iter()
            .map(|(other, count)| count.saturating_sub(stock.used(Some(other)).all));
        (untaken.sum::<u32>() > spare).then(|| Hold::Reserved {
            resource: Some(stock.name.into()),
            remaining_secs: until.since(now).as_secs_f64(),
        })
    }

    pub(crate) fn reserved(&self, stock: Stock) -> u32 {
        self.of_stock(stock).map(|(_, count)| count).sum()
    }

    fn of_worker(&self, worker: WorkerId) -> Option<&ReservationRecord> {
        self.0.iter().find(|it| it.worker == Some(worker) && it.resource.is_none())
    }

    fn of_stock(&self, stock: Stock) -> impl Iterator<Item = (&ReservationRecord, u32)> {
        let there =
            self.0.iter().filter(move |it| it.worker == stock.worker.map(|worker| worker.id));
        there.filter_map(move |it| {
            it.resource
                .as_ref()
                .filter(|(name, _)| name == stock.name)
                .map(|(_, count)| (it, *count))
        })
    }
}

impl Pool {
    /// Sets a worker or resource aside for a project, whose name the request has. What runs there
    /// already goes on.
    pub fn reserve(
        &mut self,
        project: ProjectId,
        new: NewReservation,
        now: Timestamp,
    ) -> Result<Reservation, Refusal> {
        let refuse = |why: &str| Err(Refusal::Conflict(why.into()));
        if new.until <= now {
            return refuse("a reservation must end in the future");
        } else if self.reservations.0.len() >= MAX_RESERVATIONS {
            return refuse("the farm has as many reservations as it may; release one first");
        }
        let worker = new.worker.as_deref().map(|name| self.member(name)).transpose()?;
        let resource = match (new.resource, worker) {
            (Some(name), _) => {
                let stock = self.fleet.stock(&name, worker);
                if stock.worker.is_none() && worker.is_some() {
                    return refuse(&format!(
                        "{name} is counted across the farm, so name no worker"
                    ));
                }
                let (total, reserved) = (stock.total, self.reservations.reserved(stock));
                let count = new.count.unwrap_or(total);
                if count == 0 || count > total.saturating_sub(reserved) {
                    let holder = new.worker.as_deref().unwrap_or("the farm");
                    return refuse(&format!(
                        "cannot reserve {count} of {name}: {holder} has {total}, of which {reserved} are reserved"
                    ));
                }
                Some((name, count))
            }
            (None, Some(worker)) if new.count.is_none() => {
                if let Some(other) = self.reservations.of_worker(worker.id) {
                    return refuse(&format!(
                        "reservation {} has that worker; release it first",
                        other.id
                    ));
                }
                None
            }
            (None, _) => return refuse("name a worker, or a resource and perhaps a count"),
        };
        let worker = worker.map(|worker| worker.id);
        self.last_ids.reservation += 1;
        let (id, project_name) = (ReservationId(self.last_ids.reservation), new.project);
        let record = ReservationRecord {
            id,
            project,
            project_name,
            worker,
            resource,
            until: new.until,
            ended: false,
        };
        let described = self.describe_reservation(&record, true);
        self.outbox.changes.reservations.push(record.clone());
        self.reservations.0.push(record);
        self.fleet.reconsider_all();
        Ok(described)
    }

    /// Ends a reservation now.
    pub fn release(&mut self, id: ReservationId, now: Timestamp) -> Result<Reservation, Refusal> {
        let found = self.reservations.0.iter().find(|it| it.id == id);
        let found = found.ok_or_else(|| {
            Refusal::Unknown(format!("there is no reservation {id}, or it has ended"))
        })?;
        let described = Reservation { until: now, ..self.describe_reservation(found, true) };
        self.end_reservations(|it| it.id == id, now);
        Ok(described)
    }

    /// The reservations that have not ended, naming only the visible projects.
    pub fn reservations(&self, visible: impl Fn(ProjectId) -> bool) -> Vec<Reservation> {
        let all = self.reservations.0.iter();
        all.map(|it| self.describe_reservation(it, visible(it.project))).collect()
    }

    pub(crate) fn expire_reservations(&mut self, now: Timestamp) {
        self.end_reservations(|it| it.until <= now, now);
    }

    pub(crate) fn end_reservations(
        &mut self,
        ends: impl Fn(&ReservationRecord) -> bool,
        now: Timestamp,
    ) {
        for record in self.reservations.0.extract_if(.., |it| ends(it)) {
            let changes = &mut self.outbox.changes.reservations;
            changes.retain(|other| other.id != record.id);
            changes.push(ReservationRecord { until: record.until.min(now), ended: true, ..record });
            self.fleet.reconsider_all();
        }
    }

    fn describe_reservation(&self, record: &ReservationRecord, names_project: bool) -> Reservation {
        let (resource, count) = record.resource.clone().unzip();
        Reservation {
            id: record.id,
            project: names_project.then(|| record.project_name.clone()),
            worker: record.worker.map(|id| self.fleet[id].info.name.clone()),
            resource,
            count,
            until: record.until,
        }
    }
}
