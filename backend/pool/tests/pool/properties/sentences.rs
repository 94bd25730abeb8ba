//! What is said of a waiting job is true of the workers, as the test itself has set them up.

use fastrand::Rng;
use tally_model::explain::{Hold, HoldKind};
use tally_model::units::Size;
use tally_model::worker::WorkerInfo;
use tally_protocol::api::{Worker, WorkerAction, WorkerState};

use super::for_each_seed;
use crate::farm::{Farm, GIB, job, worker};

const FEATURES: [&str; 2] = ["kvm", "gpu"];

#[derive(Clone)]
struct Wants {
    features: Vec<&'static str>,
    cores: u32,
    bytes: u64,
}

impl Wants {
    fn suits(&self, info: &WorkerInfo) -> bool {
        self.features.iter().all(|feature| info.features.iter().any(|it| it == feature))
    }

    fn fits(&self, worker: &Worker) -> bool {
        self.suits(&worker.info)
            && worker.info.slots >= self.cores
            && total_bytes(worker) >= self.bytes
    }
}

fn total_bytes(worker: &Worker) -> u64 {
    worker.metrics.memory_total_bytes.unwrap()
}

fn some_features(rng: &mut Rng) -> Vec<&'static str> {
    FEATURES.into_iter().filter(|_| rng.bool()).collect()
}

/// Whether a hold is true of a worker.
fn is_true(hold: &Hold, wants: &Wants, worker: &Worker) -> bool {
    match hold {
        Hold::MissingFeature { feature } => {
            wants.features.contains(&&**feature) && !worker.info.features.contains(feature)
        }
        Hold::TooFewSlots { cores, slots } => {
            (*cores, *slots) == (wants.cores, worker.info.slots) && cores > slots
        }
        Hold::TooLittleMemory { declared_bytes: need, total_bytes: total } => {
            (*need, *total) == (wants.bytes, total_bytes(worker)) && need > total
        }
        Hold::SlotsBusy { free, slots, .. } => {
            *free == slots - worker.used_slots && *free < wants.cores
        }
        Hold::ShortOfMemory { need_bytes, free_bytes, .. } => {
            *need_bytes >= wants.bytes && free_bytes < need_bytes
        }
        Hold::Paused { .. } => worker.state == WorkerState::Paused,
        Hold::SlotsKept { .. } => worker.kept.is_some(),
        _ => wants.fits(worker),
    }
}

#[test]
fn every_sentence_about_a_waiting_job_is_true() {
    for_each_seed(150, |rng| {
        let mut farm = Farm::new();
        let names = Vec::from_iter((0..rng.u32(1..5)).map(|name| format!("w{name}")));
        for name in &names {
            let machine = worker(name, rng.u32(1..5)).memory(rng.u64(1..5) * 4 * GIB);
            farm.add(
                some_features(rng).into_iter().fold(machine, |it, feature| it.feature(feature)),
            );
        }
        let all = Vec::from_iter((0..12).map(|_| Wants {
            features: some_features(rng),
            cores: rng.u32(1..4),
            bytes: rng.u64(1..18) * GIB,
        }));
        farm.submit(all.iter().enumerate().map(|(name, wants)| {
            let job = job(name).secs(1000.0).cores(wants.cores).memory(wants.bytes);
            wants.features.iter().fold(job, |job, feature| job.feature(feature))
        }));
        match (rng.u8(..4), rng.choice(&names).unwrap()) {
            (0, name) => farm.change(name, |it| it.info.features.clear()),
            (1, name) => _ = farm.act(name, WorkerAction::Pause),
            (2, name) => _ = farm.act(name, WorkerAction::Remove),
            _ => {}
        }
        farm.advance(rng.f64() * 100.0);

        let workers = farm.pool.workers(|_| true);
        for row in farm.queue(&[1], Default::default()).jobs {
            let (wants, explanation) =
                (&all[row.name.parse::<usize>().unwrap()], farm.explain(&row.name));
            let (summary, verdicts) = (&explanation.summary, &explanation.holds);
            for verdict in verdicts {
                let worker = workers.iter().find(|it| it.info.name == verdict.worker).unwrap();
                assert!(
                    is_true(&verdict.hold, wants, worker),
                    "{} {}",
                    verdict.worker,
                    verdict.reason
                );
            }
            let none_fits = !workers.iter().any(|it| wants.fits(it));
            assert_eq!(summary.contains("no worker"), none_fits, "{summary}");
            assert!(
                !summary.contains("ever been"),
                "the pool does not know what has been: {summary}"
            );

            let suitable = || workers.iter().filter(|it| wants.suits(&it.info));
            let label_is_true = match row.hold.unwrap() {
                HoldKind::NoWorker => workers.is_empty(),
                HoldKind::MissingFeature => suitable().count() == 0,
                HoldKind::TooFewSlots => suitable().all(|it| it.info.slots < wants.cores),
                HoldKind::TooLittleMemory => none_fits,
                kind => verdicts.iter().any(|verdict| verdict.hold.kind() == kind),
            };
            let label = row.hold.unwrap().label();
            assert!(label_is_true && !label.starts_with("No worker has"), "{label}: {summary}");

            let short = verdicts.iter().filter(|it| it.hold.kind() == HoldKind::ShortOfMemory);
            if let Some(most) =
                short.map(|it| it.hold.amount_at_hand()).max().filter(|_| !none_fits)
            {
                assert!(summary.contains(&format!(" {} is free", Size(most))), "{summary}");
            }
        }
    });
}
