//! A farm whose calls and replies get lost, come twice and come late, and whose service has a
//! clock of its own.

use std::collections::BTreeMap;
use std::mem::take;
use std::time::Duration;

use fastrand::Rng;
use tally_model::{Timestamp, WorkerId};
use tally_protocol::poll::{Poll, PollReply};

use super::{Farm, Machine};

pub(crate) struct Network {
    /// Its machines are not connected, so that they speak only through this.
    pub(crate) farm: Farm,
    /// How likely each kind of mishap is for a message.
    pub(crate) trouble: f64,
    /// The workers' time.
    now: Timestamp,
    calls: Vec<(Timestamp, Caller, Poll)>,
    replies: Vec<(Timestamp, Caller, PollReply)>,
    /// The calls that the service holds, with their sequence.
    parked: BTreeMap<WorkerId, (Caller, u64)>,
    obeyed: BTreeMap<Caller, u64>,
}

/// One life of a worker's process: its place among the machines, its ledger and its boot.
type Caller = (usize, String, u64);

impl Network {
    pub(crate) fn around(mut farm: Farm) -> Self {
        farm.machines.iter_mut().for_each(|machine| machine.connected = false);
        let (calls, replies, parked, obeyed) = Default::default();
        Self { now: farm.now, farm, trouble: 0.0, calls, replies, parked, obeyed }
    }

    /// Lets time pass, and delivers what is due by then.
    pub(crate) fn step(&mut self, span: Duration, rng: &mut Rng) {
        (self.now, self.farm.now) = (self.now + span, self.farm.now + span);
        for index in 0..self.farm.machines.len() {
            let machine = &mut self.farm.machines[index];
            machine.advance(self.now);
            if machine.has_news {
                let (caller, poll) = (caller(index, machine), machine.poll(self.now));
                let arrivals = self.arrivals(rng);
                self.calls.extend(arrivals.map(|at| (at, caller.clone(), poll.clone())));
            }
        }
        for (caller, poll) in due(&mut self.calls, self.now, rng) {
            // The credential of a ledger ends when another enrols under its name.
            if self.farm.machines[caller.0].info.ledger == caller.1
                && let Ok(worker) = self.farm.pool.poll(&poll, self.farm.now)
            {
                self.parked.insert(worker, (caller, poll.sequence));
            }
        }
        if self.farm.doomed_commit.is_some() {
            self.parked.clear();
        }
        self.farm.settle();
        self.answer(rng);
        for (caller, reply) in due(&mut self.replies, self.now, rng) {
            self.hear(caller, reply);
        }
    }

    /// The calls that it held get no reply.
    pub(crate) fn crash_service(&mut self) {
        self.parked.clear();
        self.farm.restart_service();
    }

    fn answer(&mut self, rng: &mut Rng) {
        for (worker, (caller, sequence)) in take(&mut self.parked) {
            let reply = self.farm.pool.reply(worker, sequence);
            if reply.is_empty() {
                self.parked.insert(worker, (caller, sequence));
            } else {
                let arrivals = self.arrivals(rng);
                self.replies.extend(arrivals.map(|at| (at, caller.clone(), reply.clone())));
            }
        }
    }

    /// As a real worker does it.
    fn hear(&mut self, to: Caller, mut reply: PollReply) {
        let machine = &mut self.farm.machines[to.0];
        let obeyed = self.obeyed.entry(to.clone()).or_default();
        if to != caller(to.0, machine) || reply.sequence <= *obeyed {
            return;
        }
        *obeyed = reply.sequence;
        machine.has_news = true;
        let is_latest = reply.sequence == machine.sequence;
        reply.assignments.retain(|it| is_latest && !machine.knows(it.attempt));
        machine.obey(reply, &self.farm.truths, self.now);
    }

    /// When the copies of a message arrive, if there are any.
    fn arrivals(&self, rng: &mut Rng) -> impl Iterator<Item = Timestamp> + use<> {
        let copies = usize::from(rng.f64() >= self.trouble) + usize::from(rng.f64() < self.trouble);
        let mut arrival = |_| {
            let secs = if rng.f64() < self.trouble { rng.f64().powi(3) * 200.0 } else { 0.0 };
            self.now + Duration::from_secs_f64(secs)
        };
        Vec::from_iter((0..copies).map(&mut arrival)).into_iter()
    }
}

fn caller(index: usize, machine: &Machine) -> Caller {
    (index, machine.info.ledger.clone(), machine.boot)
}

/// Takes out the messages that have arrived, in any order.
fn due<T>(
    on_their_way: &mut Vec<(Timestamp, Caller, T)>,
    now: Timestamp,
    rng: &mut Rng,
) -> Vec<(Caller, T)> {
    let arrived = on_their_way.extract_if(.., |(at, ..)| *at <= now);
    let mut arrived = Vec::from_iter(arrived.map(|(_, caller, message)| (caller, message)));
    rng.shuffle(&mut arrived);
    arrived
}
