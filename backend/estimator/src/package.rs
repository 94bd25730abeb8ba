//! What a package's earlier builds, on one system and on all, say about its next one.

use hashlink::LruCache;
use serde::{Deserialize, Serialize};

use crate::memory::Memory;
use crate::observation::plausible_bytes;
use crate::peaks::Need;
use crate::times::Times;
use crate::{Build, Ending, touch};

const MAX_PACKAGES: usize = 200_000;
/// Pairs of a package and a system. One that is forgotten falls back to its package.
const MAX_SYSTEM_HISTORIES: usize = 200_000;
/// Names never hold control characters.
const SEPARATOR: char = '\t';

/// The key of a package's history on one system, or on any.
///
/// A build under a system's key also teaches the package, which stands in for a system that has
/// no builds of its own.
pub fn history_key(package: &str, system: Option<&str>) -> String {
    system.map_or_else(|| package.into(), |system| format!("{package}{SEPARATOR}{system}"))
}

/// The package and the system that a [`history_key`] was made of.
pub fn split_history_key(key: &str) -> (&str, Option<&str>) {
    key.rsplit_once(SEPARATOR).map_or((key, None), |(package, system)| (package, Some(system)))
}

/// The package in a key, if the key names a system too.
fn package_in(key: &str) -> Option<&str> {
    key.rsplit_once(SEPARATOR).map(|(package, _)| package)
}

/// What the next build of a package will take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prediction {
    /// Its time alone on a worker of `built_cpu_score`.
    pub build_secs: Option<f64>,
    /// The CPU score to which its earlier builds were brought.
    pub built_cpu_score: Option<f64>,
    /// The memory to reserve for it.
    pub peak_bytes: Option<u64>,
    /// Enough memory for most of its builds, if not for all.
    pub likely_peak_bytes: Option<u64>,
    /// The size of its outputs.
    pub output_bytes: Option<u64>,
    /// The part of its recent builds that were killed for memory.
    pub kill_rate: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct History {
    times: Times,
    #[serde(flatten)]
    memory: Memory,
    output_bytes: Option<u64>,
}

impl History {
    fn observe_output(&mut self, bytes: u64) {
        self.output_bytes = plausible_bytes(bytes).or(self.output_bytes);
    }

    fn observe_build(&mut self, build: &Build, solo_secs: Option<f64>, package: Need) {
        if let Some(solo_secs) = solo_secs {
            self.times.observe(solo_secs, build.plausible_cpu_score());
        }
        self.memory.observe(build, package);
        if build.ending == Ending::Succeeded {
            self.observe_output(build.output_bytes);
        }
    }

    /// Each figure falls back on its own, since a failed build leaves only some of them.
    fn predict(&self, package: &Self, project: Option<i64>) -> Prediction {
        let time = match (self.times.typical(), package.times.typical()) {
            (Some(own), Some(all)) => Some(own.towards(all)),
            (own, all) => own.or(all),
        };
        let need = self.memory.need(project).towards(package.memory.need(project));
        let kill_rate = self.memory.kill_rate().or_else(|| package.memory.kill_rate());
        Prediction {
            build_secs: time.map(|time| time.secs),
            built_cpu_score: time.and_then(|time| time.cpu_score),
            peak_bytes: need.predicted_bytes(),
            likely_peak_bytes: need.likely_bytes(),
            output_bytes: self.output_bytes.or(package.output_bytes),
            kill_rate: kill_rate.unwrap_or(0.0),
        }
    }
}

/// The keys under which a package was seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
enum Keys {
    #[default]
    None,
    /// Its system's history would be the same as the package's, so it is not kept twice.
    One(Box<str>),
    Several,
}

/// The histories of all packages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Packages {
    #[serde(with = "crate::stored::lru")]
    on_all_systems: LruCache<String, (History, Keys)>,
    #[serde(with = "crate::stored::lru")]
    on_one_system: LruCache<String, History>,
}

impl Packages {
    pub(crate) fn new() -> Self {
        Self {
            on_all_systems: LruCache::new(MAX_PACKAGES),
            on_one_system: LruCache::new(MAX_SYSTEM_HISTORIES),
        }
    }

    pub(crate) fn only_for<'a>(&self, keys: impl Iterator<Item = &'a str>) -> Self {
        fn copy<T: Clone>(from: &LruCache<String, T>, to: &mut LruCache<String, T>, key: &str) {
            if let Some(value) = from.peek(key).filter(|_| !to.contains_key(key)) {
                to.insert(key.into(), value.clone());
            }
        }
        let mut some = Self::new();
        for key in keys {
            copy(&self.on_all_systems, &mut some.on_all_systems, package_in(key).unwrap_or(key));
            copy(&self.on_one_system, &mut some.on_one_system, key);
        }
        some
    }

    pub(crate) fn observe_output(&mut self, key: &str, bytes: u64) {
        let (package, own) = self.touch(key);
        own.into_iter().chain([package]).for_each(|history| history.observe_output(bytes));
    }

    pub(crate) fn observe_build(&mut self, build: &Build, solo_secs: Option<f64>) {
        let (package, own) = self.touch(build.history);
        let package_need = package.memory.need(Some(build.project));
        package.observe_build(build, solo_secs, Need::default());
        if let Some(own) = own {
            own.observe_build(build, solo_secs, package_need);
        }
    }

    pub(crate) fn predict(&self, key: &str, project: Option<i64>) -> Prediction {
        let (package, none) = (package_in(key), History::default());
        let own = package.and_then(|_| self.on_one_system.peek(key));
        let package = self.on_all_systems.peek(package.unwrap_or(key)).map(|(history, _)| history);
        own.unwrap_or(&none).predict(package.unwrap_or(&none), project)
    }

    pub(crate) fn time_spread(&self, key: &str) -> Vec<f64> {
        let package = self.on_all_systems.peek(package_in(key).unwrap_or(key));
        let history = self.on_one_system.peek(key).or(package.map(|(history, _)| history));
        history.map(|history| history.times.spread()).unwrap_or_default()
    }

    /// The history of a key's package, and that of its system if that is kept.
    fn touch(&mut self, key: &str) -> (&mut History, Option<&mut History>) {
        let package = package_in(key);
        let (history, keys) = touch(&mut self.on_all_systems, package.unwrap_or(key));
        match keys {
            Keys::None => *keys = Keys::One(key.into()),
            Keys::One(first) if **first != *key => {
                if package_in(first).is_some() {
                    self.on_one_system.insert(first.to_string(), history.clone());
                }
                *keys = Keys::Several;
            }
            Keys::One(_) | Keys::Several => {}
        }
        let is_kept = package.is_some() && matches!(keys, Keys::Several);
        (history, is_kept.then(|| touch(&mut self.on_one_system, key)))
    }
}
