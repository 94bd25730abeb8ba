//! History in, predictions out. No I/O and no clock: times are seconds since 1970, passed in.
//!
//! | Prediction | Method | Window | Bound |
//! |---|---|---|---|
//! | A package's `build_secs` | Median, without neighbours' slowdown, at a common CPU score; each build weighs 0.8 of the next | Last 16 successes | 200,000 packages, and as many pairs of a package and a system |
//! | Its `peak_bytes` | 95th percentile plus 10%; after a kill, at least 1.5 times that peak until a build succeeds | Last 20 readings | |
//! | Its `kill_rate` | Part killed for memory | Last 20 builds that were not lost | |
//! | Its `output_bytes` | The latest success or substitution | | |
//! | A task's `fetch_secs`, `eval_secs`, and the farm's means of them | Mean | 7 days | 10,000 tasks |
//! | A worker's speeds | Moving average of the rate, the newest weighing a quarter | Transfers from 1 MiB | 10,000 workers |
//! | `median_build_secs` | Histogram of successes without neighbours' slowdown, right to within 9% | 24 h | 256 bins |
//! | `mean_peak_bytes` | Mean of the builds that were not lost | 24 h | |
//! | `mean_wait_secs`, `mean_missing_bytes`, `mean_missing_paths` | Mean of the assignments that have the figure | 1 h | |
//! | `storage_read_bps`, `storage_write_bps` | Highest sum of the rates of overlapping transfers from 1 MiB | 1 h | Overlaps among the last 1,024 |
//! | `path_secs` | Least squares of prefetch time on a constant, MB and paths | 24 h, from 100 prefetches | |
//! | `substitution_fit` | Least squares of substitution time on outputs and MB | 24 h, from 20 substitutions | |
//!
//! A package has a history on each system and one on all (see [`history_key`]). A system's time is
//! the package's, kept between the 40th and 60th percentile of its own. Its peak is its own, raised
//! towards the package's while it has few builds. What it lacks, it takes from the package.
//! Peaks are also kept for each project, so that no other project can lower its prediction.
//!
//! What is not known is `None`, and the rules then use their fallback. So is a fit that is
//! singular, not finite, or has a negative slope.
//!
//! Memory does not grow with the rate of events. A window is 48 buckets of sums, so a sample counts
//! for the window and at most a 48th longer. Past their bound, the packages, tasks and workers that
//! were observed least recently are forgotten.
//!
//! Figures come from workers, so an implausible one is ignored: one that is negative or not a
//! number, over 30 days, over 64 TiB, over 100 GB/s, over a million paths, or dated in the future.

mod farm;
mod fit;
mod median;
mod memory;
mod observation;
mod overlap;
mod package;
mod peaks;
mod recent;
mod stored;
mod times;
mod window;

use std::borrow::Borrow;
use std::hash::Hash;

use hashlink::LruCache;
use serde::{Deserialize, Serialize};

pub use farm::{Farm, Fit, SubstitutionFit, TaskTimes};
pub use observation::{Build, Ending, Transfer};
pub use package::{Prediction, history_key, split_history_key};

use farm::{FarmHistory, TaskHistory};
use observation::{plausible_bytes, plausible_secs};
use package::Packages;

const MAX_TASKS: usize = 10_000;
const MAX_WORKERS: usize = 10_000;
/// The weight of the newest transfer in a worker's moving average.
const NEWEST_SPEED_WEIGHT: f64 = 0.25;

/// One worker's moving averages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Speeds {
    /// The rate of the worker's prefetches and substitutions.
    pub download_bps: Option<f64>,
    /// The rate of the worker's uploads.
    pub upload_bps: Option<f64>,
    /// Over its writes to its own disk.
    pub disk_bps: Option<f64>,
}

/// All that has been learned about packages, tasks, workers and the farm.
///
/// It is stored as it serialises, so a field that is added anywhere in it needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimator {
    slowdown_per_neighbour: f64,
    packages: Packages,
    #[serde(with = "stored::lru")]
    tasks: LruCache<String, TaskHistory>,
    #[serde(with = "stored::lru")]
    workers: LruCache<i64, Speeds>,
    farm: FarmHistory,
}

impl Estimator {
    /// Starts with no history. Each neighbour is taken to lengthen a build by this part of its time.
    pub fn new(slowdown_per_neighbour: f64) -> Self {
        Self {
            slowdown_per_neighbour,
            packages: Packages::new(),
            tasks: LruCache::new(MAX_TASKS),
            workers: LruCache::new(MAX_WORKERS),
            farm: FarmHistory::default(),
        }
    }

    /// A copy that knows of no task, and only of the packages with these keys of history.
    #[must_use]
    pub fn only_for<'a>(&self, keys: impl Iterator<Item = &'a str>) -> Self {
        Self {
            packages: self.packages.only_for(keys),
            workers: self.workers.clone(),
            farm: self.farm.clone(),
            ..Self::new(self.slowdown_per_neighbour)
        }
    }

    /// Learns how long a job waited, and what its worker said it lacked of the inputs.
    pub fn observe_assignment(
        &mut self,
        at: f64,
        waited_secs: f64,
        missing_bytes: Option<u64>,
        missing_paths: Option<u32>,
    ) {
        let bytes = missing_bytes.and_then(plausible_bytes).map(|bytes| bytes as f64);
        let paths = missing_paths.and_then(observation::plausible_paths).map(f64::from);
        self.farm.wait_secs.observe(at, plausible_secs(waited_secs));
        self.farm.missing_bytes.observe(at, bytes);
        self.farm.missing_paths.observe(at, paths);
    }

    /// Learns from a build that ended at this time.
    pub fn observe_build(&mut self, at: f64, build: &Build) {
        let solo_secs = build.solo_secs(self.slowdown_per_neighbour);
        self.packages.observe_build(build, solo_secs);
        if let Some(secs) = solo_secs {
            self.farm.build_secs.add(at, |histogram| histogram.add(secs));
        }
        if build.ending != Ending::Lost {
            self.farm.peak_bytes.observe(at, build.reading().map(|bytes| bytes as f64));
        }
    }

    /// Learns how long it took to get a task's source.
    pub fn observe_fetch(&mut self, at: f64, task: &str, secs: f64) {
        for history in [touch(&mut self.tasks, task), &mut self.farm.tasks] {
            history.fetch_secs.observe(at, plausible_secs(secs));
        }
    }

    /// Learns how long it took to evaluate a task.
    pub fn observe_evaluation(&mut self, at: f64, task: &str, secs: f64) {
        for history in [touch(&mut self.tasks, task), &mut self.farm.tasks] {
            history.eval_secs.observe(at, plausible_secs(secs));
        }
    }

    /// Learns from copying a package from an upstream cache. The transfer's paths are its outputs.
    pub fn observe_substitution(&mut self, worker: i64, history: &str, transfer: &Transfer) {
        if transfer.is_plausible() {
            self.packages.observe_output(history, transfer.bytes);
            self.farm.observe_substitution(transfer);
            self.observe_speed(worker, transfer, |speeds| &mut speeds.download_bps);
        }
    }

    /// Learns from getting the inputs that a worker lacked, even if it lacked none.
    pub fn observe_prefetch(&mut self, worker: i64, transfer: &Transfer) {
        if transfer.is_plausible() {
            self.farm.observe_prefetch(transfer);
            self.observe_speed(worker, transfer, |speeds| &mut speeds.download_bps);
        }
    }

    /// Learns from sending outputs to the cache.
    pub fn observe_upload(&mut self, worker: i64, transfer: &Transfer) {
        self.farm.writes.observe(transfer);
        self.observe_speed(worker, transfer, |speeds| &mut speeds.upload_bps);
    }

    /// Learns from a worker's writing to its own disk.
    pub fn observe_disk(&mut self, worker: i64, transfer: &Transfer) {
        self.observe_speed(worker, transfer, |speeds| &mut speeds.disk_bps);
    }

    /// What the next build of a package will take, by its [`history_key`]. This is two look-ups.
    pub fn package(&self, history: &str) -> Prediction {
        self.packages.predict(history, None)
    }

    /// The prediction for one project, whose memory is never below what that project's builds say.
    pub fn package_in(&self, project: i64, history: &str) -> Prediction {
        self.packages.predict(history, Some(project))
    }

    /// How long a package's latest builds took, each as a multiple of its predicted time.
    pub fn time_spread(&self, history: &str) -> Vec<f64> {
        self.packages.time_spread(history)
    }

    /// A task's own means.
    pub fn task(&self, task: &str, now: f64) -> TaskTimes {
        self.tasks.peek(task).map(|history| history.times(now)).unwrap_or_default()
    }

    /// A worker's own speeds.
    pub fn worker(&self, worker: i64) -> Speeds {
        self.workers.peek(&worker).copied().unwrap_or_default()
    }

    /// The figures of the whole farm. It drops what has left its window, and is cheap to repeat.
    pub fn farm(&mut self, now: f64) -> Farm {
        self.farm.figures(now)
    }

    /// The fit of prefetches, and that of substitutions.
    pub fn fits(&self, now: f64) -> (Fit, Fit) {
        self.farm.fits(now)
    }

    fn observe_speed(
        &mut self,
        worker: i64,
        transfer: &Transfer,
        speed: fn(&mut Speeds) -> &mut Option<f64>,
    ) {
        if let Some(bps) = transfer.rate_bps() {
            let average = speed(touch(&mut self.workers, &worker)).get_or_insert(bps);
            *average += NEWEST_SPEED_WEIGHT * (bps - *average);
        }
    }
}

/// The entry for a key, created if need be, and now the last that will be forgotten.
fn touch<'a, Key, Value>(cache: &'a mut LruCache<Key::Owned, Value>, key: &Key) -> &'a mut Value
where
    Key: ToOwned + Hash + Eq + ?Sized,
    Key::Owned: Borrow<Key> + Hash + Eq,
    Value: Default,
{
    if !cache.contains_key(key) {
        cache.insert(key.to_owned(), Value::default());
    }
    cache.get_mut(key).expect("the entry is there, or was just inserted")
}
