//! How long a job would take on a worker.

use crate::weights::{
    FALLBACK_PATH_SECS, FALLBACK_READ_BPS, FALLBACK_WRITE_BPS, MAX_CPU_RATIO, SLOWDOWN_PER_BUILD,
};
use crate::{Instance, Job, Kind, Worker};

/// The seconds that a job is expected to take, by part.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    fetch: f64,
    evaluation: f64,
    download: f64,
    paths: f64,
    build: f64,
    out_of_memory: f64,
    upload: f64,
}

impl Estimate {
    /// The estimate for this job on this worker.
    pub fn new(job: &Job, worker: &Worker, instance: &Instance) -> Self {
        Inputs { job, worker, instance, on_fallback: |_| {} }.estimate()
    }

    /// The names of the inputs that the estimate wanted and had to do without.
    pub fn fallbacks(job: &Job, worker: &Worker, instance: &Instance) -> Vec<&'static str> {
        let mut names = Vec::new();
        Inputs { job, worker, instance, on_fallback: |name| names.push(name) }.estimate();
        names
    }

    /// The parts with their names, in the order in which they happen.
    pub fn parts(&self) -> [(&'static str, f64); 7] {
        [
            ("fetch", self.fetch),
            ("evaluation", self.evaluation),
            ("download", self.download),
            ("paths", self.paths),
            ("build", self.build),
            ("out_of_memory", self.out_of_memory),
            ("upload", self.upload),
        ]
    }

    /// The parts that depend on which inputs the worker has.
    pub fn prefetch_secs(&self) -> f64 {
        self.download + self.paths
    }

    /// The parts that a time limit does not cover.
    pub fn transfer_secs(&self) -> f64 {
        self.prefetch_secs() + self.upload
    }

    /// The sum of the parts.
    pub fn secs(&self) -> f64 {
        self.parts().iter().map(|(_, secs)| secs).sum()
    }
}

impl Job<'_> {
    /// Whether its estimate rests on other jobs' times, for want of a history of its own.
    pub fn is_guess(&self) -> bool {
        match self.kind {
            Kind::Build => self.build_secs.is_none() && !self.outputs_present,
            Kind::Substitution => false,
            Kind::Fetch => self.fetch_secs.is_none(),
            Kind::Evaluation => self.eval_secs.is_none(),
        }
    }
}

/// The one calculation behind both the estimate and its list of fallbacks.
struct Inputs<'a, F> {
    job: &'a Job<'a>,
    worker: &'a Worker<'a>,
    instance: &'a Instance,
    on_fallback: F,
}

impl<F: FnMut(&'static str)> Inputs<'_, F> {
    fn estimate(&mut self) -> Estimate {
        let (job, instance, none) = (self.job, self.instance, Estimate::default());
        match job.kind {
            Kind::Fetch => Estimate { fetch: self.fetch(), ..none },
            Kind::Evaluation => Estimate {
                fetch: if job.fetches { self.fetch() } else { 0.0 },
                evaluation: self.or_zero("eval_secs", job.eval_secs, instance.mean_eval_secs),
                ..none
            },
            _ if job.outputs_present => Estimate { upload: self.upload(), ..none },
            Kind::Substitution => {
                Estimate { download: self.substitution(), upload: self.upload(), ..none }
            }
            Kind::Build => {
                let (download, paths, build) = (self.download(), self.paths(), self.build());
                let out_of_memory = build * self.kill_risk();
                Estimate { download, paths, build, out_of_memory, upload: self.upload(), ..none }
            }
        }
    }

    fn fetch(&mut self) -> f64 {
        self.or_zero("fetch_secs", self.job.fetch_secs, self.instance.mean_fetch_secs)
    }

    fn substitution(&mut self) -> f64 {
        let bytes = self.job.output_bytes as f64;
        match self.known("substitution_fit", self.instance.substitution_fit) {
            Some(fit) => {
                let outputs = f64::from(self.job.outputs.unwrap_or(1));
                outputs * fit.secs_per_output + bytes / 1e6 * fit.secs_per_mb
            }
            None => {
                bytes
                    / self
                        .rate("download_bps", self.worker.download_bps)
                        .unwrap_or_else(|| self.read_bps())
            }
        }
    }

    fn download(&mut self) -> f64 {
        let missing = self.job.missing_bytes.map(|bytes| bytes as f64);
        let bytes = self.or_zero("missing_bytes", missing, self.instance.mean_missing_bytes);
        if bytes == 0.0 {
            return 0.0;
        }
        let read = self.read_bps();
        bytes / self.rate("download_bps", self.worker.download_bps).unwrap_or(read).min(read)
    }

    fn paths(&mut self) -> f64 {
        let missing = self.job.missing_paths.map(f64::from);
        let paths = self.or_zero("missing_paths", missing, self.instance.mean_missing_paths);
        if paths == 0.0 {
            return 0.0;
        }
        paths * self.known("path_secs", self.instance.path_secs).unwrap_or(FALLBACK_PATH_SECS)
    }

    fn build(&mut self) -> f64 {
        let secs = self.or_zero("build_secs", self.job.build_secs, self.instance.median_build_secs);
        let ratio = positive(self.job.built_cpu_score)
            .and_then(|built| Some(built / self.rate("cpu_score", self.worker.cpu_score)?))
            .map_or(1.0, |ratio| ratio.clamp(1.0 / MAX_CPU_RATIO, MAX_CPU_RATIO));
        secs * ratio * (1.0 + SLOWDOWN_PER_BUILD * f64::from(self.worker.running_builds))
    }

    /// The chance that the build is killed for memory and has to be done again.
    fn kill_risk(&mut self) -> f64 {
        let short =
            match (self.known("peak_bytes", self.job.peak_bytes), self.worker.free_bytes(self.job))
            {
                (Some(peak), Some(free)) if peak > free => (peak - free) as f64 / peak as f64,
                _ => 0.0,
            };
        (self.job.kill_rate + short).min(1.0)
    }

    fn upload(&mut self) -> f64 {
        if self.job.output_bytes == 0 {
            return 0.0;
        }
        let storage = self.rate("storage_write_bps", self.instance.storage_write_bps);
        let write =
            storage.unwrap_or(FALLBACK_WRITE_BPS) / (f64::from(self.instance.uploads) + 1.0);
        self.job.output_bytes as f64
            / self.rate("upload_bps", self.worker.upload_bps).unwrap_or(write).min(write)
    }

    /// The share of the cache's read rate that one more download would get.
    fn read_bps(&mut self) -> f64 {
        let storage = self.rate("storage_read_bps", self.instance.storage_read_bps);
        storage.unwrap_or(FALLBACK_READ_BPS) / (f64::from(self.instance.downloads) + 1.0)
    }

    fn or_zero(&mut self, name: &'static str, own: Option<f64>, mean: Option<f64>) -> f64 {
        self.known(name, own).or(mean).unwrap_or(0.0)
    }

    fn rate(&mut self, name: &'static str, rate: Option<f64>) -> Option<f64> {
        self.known(name, positive(rate))
    }

    fn known<T>(&mut self, name: &'static str, value: Option<T>) -> Option<T> {
        if value.is_none() {
            (self.on_fallback)(name);
        }
        value
    }
}

fn positive(rate: Option<f64>) -> Option<f64> {
    rate.filter(|rate| *rate > 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_only_the_fallbacks_that_it_used() {
        let fallbacks = |job| Estimate::fallbacks(&job, &Worker::default(), &Instance::default());
        let unknown = Job::default();
        assert_eq!(
            fallbacks(unknown),
            ["missing_bytes", "missing_paths", "build_secs", "peak_bytes"]
        );
        let known = Job {
            missing_bytes: Some(0),
            missing_paths: Some(0),
            build_secs: Some(1.0),
            peak_bytes: Some(1),
            ..unknown
        };
        assert!(fallbacks(known).is_empty());
        assert_eq!(
            fallbacks(Job { output_bytes: 1, ..known }),
            ["storage_write_bps", "upload_bps"]
        );
    }
}
