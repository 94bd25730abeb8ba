//! Workers and resources that are set aside for a project until a time.

use std::collections::BTreeMap;

use tally_model::explain::Hold;
use tally_model::record::{LastIds, ReservationRecord};
use tally_model::{ProjectId, ReservationId, Timestamp, WorkerId};
use tally_protocol::api::{NewReservation, Reservation};

use super::control::{Case, Control};
use crate::effects::Effects;
use crate::fleet::{Fleet, Stock};
use crate::refusal::Refusal;

/// Each is looked at for each bucket of each request.
const MAX_RESERVATIONS: usize = 1000;

#[derive(Default)]
pub(crate) struct Reservations {
    active: Vec<ReservationRecord>,
    last_id: i64,
    unsaved: Vec<ReservationRecord>,
}

impl Control for Reservations {
    fn exclusion(&self, &Case { worker, project, now, .. }: &Case) -> Option<Hold> {
        let reservation = self.of_worker(worker.id).filter(|it| it.project != project)?;
        let remaining_secs = reservation.until.since(now).as_secs_f64();
        Some(Hold::Reserved { resource: None, remaining_secs })
    }

    fn hold(&self, &Case { class, worker, project, fleet, now, .. }: &Case) -> Option<Hold> {
        if self.active.is_empty() {
            return None;
        }
        class.requirements.resources.iter().find_map(|(name, &wanted)| {
            let stock = fleet.stock(name, Some(worker));
            self.resource_hold(stock, stock.free().checked_sub(wanted)?, project, now)
        })
    }

    fn outlasts_claim(&self, &Case { class, worker, project, fleet, now, .. }: &Case) -> bool {
        class.requirements.resources.iter().any(|(name, &wanted)| {
            let stock = fleet.stock(name, Some(worker));
            self.resource_hold(stock, stock.attainable().saturating_sub(wanted), project, now)
                .is_some()
        })
    }

    fn deadline(&self, _fleet: &Fleet) -> Option<Timestamp> {
        self.active.iter().map(|reservation| reservation.until).min()
    }

    fn advance(&mut self, now: Timestamp) {
        self.end(|it| it.until <= now, now);
    }

    fn flush(&mut self, effects: &mut Effects) {
        effects.changes.reservations.append(&mut self.unsaved);
    }
}

impl Reservations {
    pub(crate) fn active(&self) -> &[ReservationRecord] {
        &self.active
    }

    pub(crate) fn restore(&mut self, saved: Vec<ReservationRecord>, last: &LastIds) {
        (self.active, self.last_id) = (saved, last.reservation);
    }

    pub(crate) fn reserve(
        &mut self,
        project: ProjectId,
        new: NewReservation,
        fleet: &Fleet,
        now: Timestamp,
    ) -> Result<Reservation, Refusal> {
        let refuse = |why: &str| Err(Refusal::Conflict(why.into()));
        if new.until <= now {
            return refuse("a reservation must end in the future");
        } else if self.active.len() >= MAX_RESERVATIONS {
            return refuse("the farm has as many reservations as it may; release one first");
        }
        let worker = new.worker.as_deref().map(|name| fleet.registered(name)).transpose()?;
        let resource = match (new.resource, worker) {
            (Some(name), _) => {
                let stock = fleet.stock(&name, worker);
                if stock.worker.is_none() && worker.is_some() {
                    return refuse(&format!(
                        "{name} is counted across the farm, so name no worker"
                    ));
                }
                let (total, reserved) = (stock.total, self.reserved(stock));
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
                if let Some(other) = self.of_worker(worker.id) {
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
        self.last_id += 1;
        let (id, project_name) = (ReservationId(self.last_id), new.project);
        let record = ReservationRecord {
            id,
            project,
            project_name,
            worker,
            resource,
            until: new.until,
            ended: false,
        };
        let described = describe(fleet, &record, true);
        self.unsaved.push(record.clone());
        self.active.push(record);

        Ok(described)
    }

    pub(crate) fn release(
        &mut self,
        id: ReservationId,
        fleet: &Fleet,
        now: Timestamp,
    ) -> Result<Reservation, Refusal> {
        let found = self.active.iter().find(|it| it.id == id);
        let found = found.ok_or_else(|| {
            Refusal::Unknown(format!("there is no reservation {id}, or it has ended"))
        })?;
        let described = Reservation { until: now, ..describe(fleet, found, true) };
        self.end(|it| it.id == id, now);
        Ok(described)
    }

    pub(crate) fn list(
        &self,
        fleet: &Fleet,
        visible: impl Fn(ProjectId) -> bool,
    ) -> Vec<Reservation> {
        let all = self.active.iter();
        all.map(|it| describe(fleet, it, visible(it.project))).collect()
    }

    pub(crate) fn end(&mut self, ends: impl Fn(&ReservationRecord) -> bool, now: Timestamp) {
        for record in self.active.extract_if(.., |it| ends(it)) {
            self.unsaved.retain(|other| other.id != record.id);
            self.unsaved.push(ReservationRecord {
                until: record.until.min(now),
                ended: true,
                ..record
            });
        }
    }

    /// Holds a job that would leave less `spare` than other projects have yet to take of their part.
    fn resource_hold(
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
        self.active.iter().find(|it| it.worker == Some(worker) && it.resource.is_none())
    }

    fn of_stock(&self, stock: Stock) -> impl Iterator<Item = (&ReservationRecord, u32)> {
        let there =
            self.active.iter().filter(move |it| it.worker == stock.worker.map(|worker| worker.id));
        there.filter_map(move |it| {
            it.resource
                .as_ref()
                .filter(|(name, _)| name == stock.name)
                .map(|(_, count)| (it, *count))
        })
    }
}

fn describe(fleet: &Fleet, record: &ReservationRecord, names_project: bool) -> Reservation {
    let (resource, count) = record.resource.clone().unzip();
    Reservation {
        id: record.id,
        project: names_project.then(|| record.project_name.clone()),
        worker: record.worker.map(|id| fleet[id].info.name.clone()),
        resource,
        count,
        until: record.until,
    }
}
