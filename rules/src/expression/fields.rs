//! The names that an expression can read, and where each one's value is.

use super::compile::Type;
use super::evaluate::{Scope, Source};
use super::values::{Fault, Values};
use crate::{Estimate, Instance, Job, Names, Reads, Worker};

pub(super) type NameField = fn(&Names) -> Option<&str>;

/// A number or a truth in the views.
#[derive(Debug)]
pub(super) struct Field {
    path: &'static str,
    get: fn(&Job, &Worker, &Instance) -> Option<f64>,
    is_truth: bool,
}

impl Field {
    /// Every field of a job lies between its values at the group's two extremes.
    #[inline]
    pub(super) fn read<'a>(&self, scope: &Scope<'a>, absent: &'a Fault) -> Values<'a> {
        let at = |job| {
            let number = (self.get)(job, scope.worker, scope.instance);
            number.map_or(Values::failed(absent), |it| Values::number(it.clamp(f64::MIN, f64::MAX)))
        };
        let best = at(scope.jobs.best);
        if scope.jobs.is_single() { best } else { best.union(at(scope.jobs.worst)) }
    }
}

/// The types that fields have.
trait Figure {
    fn figure(self) -> Option<f64>;
}

macro_rules! figures {
    ($($type:ty),*) => {$(
        impl Figure for $type {
            fn figure(self) -> Option<f64> {
                Some(self as f64)
            }
        }
    )*};
}
figures!(f64, u64, u32, u8, i64, i32);

impl<T: Figure> Figure for Option<T> {
    fn figure(self) -> Option<f64> {
        self?.figure()
    }
}

/// Lists the fields of a view. It does not compile until each is listed, or named as being apart.
macro_rules! fields {
    ($type:ident as $prefix:literal, $view:ident: $pattern:tt,
        numbers: $($number:ident)*, truths: $($truth:ident)*, apart: $($apart:ident)*) => {{
        let _: fn($type) = |$type { $($number: _,)* $($truth: _,)* $($apart: _,)* }| ();
        &[
            $(number(concat!($prefix, ".", stringify!($number)), |job, worker, instance| {
                let $pattern = (job, worker, instance);
                $view.$number.figure()
            }),)*
            $(Field {
                path: concat!($prefix, ".", stringify!($truth)),
                get: |job, worker, instance| {
                    let $pattern = (job, worker, instance);
                    Some($view.$truth.into())
                },
                is_truth: true,
            },)*
        ]
    }};
}

const fn number(path: &'static str, get: fn(&Job, &Worker, &Instance) -> Option<f64>) -> Field {
    Field { path, get, is_truth: false }
}

static JOB: &[Field] = fields! {
    Job as "job", job: (job, _, _),
    numbers: waited_secs rounds missing_bytes missing_paths build_secs built_cpu_score peak_bytes
        kill_rate outputs output_bytes fetch_secs eval_secs chain_secs run_left_secs elsewhere_secs
        project_running_secs priority later_runs proposed_place,
    truths: prioritized build_request imported builtin fetches outputs_present least_served cohort
        preferred backfills,
    apart: id kind labels traits figures
};

static WORKER: &[Field] = fields! {
    Worker as "worker", worker: (_, worker, _),
    numbers: cpu_score cpu_percent slots_percent running_builds download_bps upload_bps
        memory_total_bytes memory_free_bytes,
    truths: can_fetch borrowed,
    apart: reservations kept name labels
};

static INSTANCE: &[Field] = fields! {
    Instance as "instance", instance: (_, _, instance),
    numbers: workers idle_workers downloads download_slots uploads upload_slots running_secs
        mean_wait_secs mean_missing_bytes mean_missing_paths median_build_secs mean_peak_bytes
        mean_fetch_secs mean_eval_secs storage_read_bps storage_write_bps path_secs,
    truths: ,
    apart: substitution_fit
};

static DERIVED: &[Field] = &[
    number("job.estimate_secs", |job, worker, farm| {
        Estimate::new(job, worker, farm).secs().figure()
    }),
    number("job.transfer_secs", |job, worker, farm| {
        Estimate::new(job, worker, farm).transfer_secs().figure()
    }),
    number("worker.reservations.predicted_bytes", |_, it, _| {
        it.reservations.reserved_bytes.figure()
    }),
    number("worker.reservations.reported_bytes", |_, it, _| {
        it.reservations.reported_bytes.figure()
    }),
    number("worker.kept.job", |_, worker, _| worker.kept?.job.figure()),
    number("worker.kept.bytes", |_, worker, _| worker.kept?.bytes.figure()),
    number("instance.substitution_fit.secs_per_output", |_, _, instance| {
        instance.substitution_fit?.secs_per_output.figure()
    }),
    number("instance.substitution_fit.secs_per_mb", |_, _, instance| {
        instance.substitution_fit?.secs_per_mb.figure()
    }),
];

type Other = (&'static str, Type, fn() -> Source);

static OTHERS: [Other; 8] = [
    ("job.id", Type::Number, || Source::JobId),
    ("job.kind", Type::Text, || Source::JobKind),
    ("job.name", Type::Text, || Source::JobName(|job| job.name.as_deref())),
    ("job.package", Type::Text, || Source::JobName(|job| job.package.as_deref())),
    ("job.project", Type::Text, || Source::JobName(|job| job.project.as_deref())),
    ("job.task", Type::Text, || Source::JobName(|job| job.task.as_deref())),
    ("job.system", Type::Text, || Source::JobName(|job| job.system.as_deref())),
    ("worker.name", Type::Text, || Source::WorkerName),
];

fn fields() -> impl Iterator<Item = &'static Field> {
    [JOB, WORKER, INSTANCE, DERIVED].into_iter().flatten()
}

/// All that an expression can read, but for labels.
pub fn field_names() -> impl Iterator<Item = &'static str> {
    OTHERS.iter().map(|(path, ..)| *path).chain(fields().map(|field| field.path))
}

/// Where the value at a path is, and its type.
pub(super) fn find(path: &str) -> Option<(Source, Type)> {
    if let Some((_, kind, source)) = OTHERS.iter().find(|(other, ..)| *other == path) {
        return Some((source(), *kind));
    }
    let field = fields().find(|field| field.path == path)?;
    Some((Source::Field(field), if field.is_truth { Type::Truth } else { Type::Number }))
}

/// What the pool must keep up for the value at a path to be right.
pub(super) fn reads(path: &str) -> Reads {
    match path {
        "job.chain_secs" | "job.run_left_secs" => Reads::Graph,
        "job.elsewhere_secs" => Reads::Alternatives,
        "job.least_served" | "job.cohort" => Reads::Fairness,
        "job.later_runs" => Reads::Order,
        "job.waited_secs" | "job.rounds" => Reads::Age,
        _ => Reads::Basics,
    }
}
