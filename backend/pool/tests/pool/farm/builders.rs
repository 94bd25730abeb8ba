//! Jobs and workers in a line each.

use std::hash::{DefaultHasher, Hash, Hasher};

use tally_model::nix::{DerivationWork, EvaluationWork, FetchWork, StorePath, SubstitutionWork};
use tally_model::record::{Ability, CommandWork, JobDefinition, Placement, Requirements, Work};
use tally_model::units::Span;
use tally_model::{Digest, File};

use super::Machine;

/// A job, and the truth about it that only a worker finds out.
#[derive(Clone)]
pub(crate) struct JobBuilder {
    pub(crate) definition: JobDefinition,
    pub(crate) needs: Vec<String>,
    pub(crate) secs: f64,
    pub(crate) peak_bytes: u64,
    pub(crate) outputs: Vec<File>,
    /// How many times it fails on a worker before it succeeds there.
    pub(crate) failures: usize,
    /// Whether it causes a fault on every worker.
    pub(crate) fills_disks: bool,
    /// Whether it leaves a file that is never the same twice.
    pub(crate) differs_each_time: bool,

    pub(crate) upstream_has_it: bool,
    pub(crate) substitution_fails: bool,
    /// The derivations that an evaluation imports from.
    pub(crate) imports: Vec<String>,
}

/// A job of 10 s that needs nothing.
pub(crate) fn job(name: impl ToString) -> JobBuilder {
    let definition = JobDefinition {
        labels: Default::default(),
        name: name.to_string(),
        package: name.to_string(),
        requirements: Requirements::of(Ability::Commands),
        memory_bytes: 0,
        timeout: None,
        retries: 0,
        work: Work::Command(CommandWork::default()),
    };
    JobBuilder {
        definition,
        needs: Vec::new(),
        secs: 10.0,
        peak_bytes: 0,
        outputs: Vec::new(),
        failures: 0,
        fills_disks: false,
        differs_each_time: false,
        upstream_has_it: false,
        substitution_fails: false,
        imports: Vec::new(),
    }
}

pub(super) fn store_path(name: &str) -> StorePath {
    StorePath::from_base_name(&format!("{}-{name}", "0".repeat(32))).unwrap()
}

pub(crate) fn derivation(name: impl ToString) -> JobBuilder {
    let name = name.to_string();
    job(&name).doing(
        Ability::Builds,
        Work::Derivation(DerivationWork {
            derivation: store_path(&format!("{name}.drv")),
            outputs: [("out".into(), store_path(&name))].into(),
            inputs: vec![store_path("builder")],
            resolved: None,
            builtin: false,
            max_silence: None,
            failed_in: None,
            own_limits: Default::default(),
            outage: None,
            wanted: Default::default(),
        }),
    )
}

/// An evaluation that fetches its own source.
pub(crate) fn evaluation(name: &str) -> JobBuilder {
    let fetch = FetchWork { flake: name.into(), ..FetchWork::default() };
    let work = EvaluationWork { fetch, ..EvaluationWork::default() };
    job(name).doing(Ability::Fetches, Work::Evaluation(work.into()))
}

/// A worker of speed 1 that reports no memory.
pub(crate) fn worker(name: impl ToString, slots: u32) -> Machine {
    Machine::new(name.to_string(), slots)
}

pub(super) fn file(name: &str, bytes: u64) -> File {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    let digest = Digest(hasher.finish().to_le_bytes().repeat(4).try_into().unwrap());
    File { path: name.parse().unwrap(), digest, bytes, executable: false }
}

impl JobBuilder {
    pub(crate) fn doing(mut self, ability: Ability, work: Work) -> Self {
        (self.definition.requirements.ability, self.definition.work) = (ability, work);
        self
    }

    /// An upstream cache lists it, and then does or does not deliver.
    pub(crate) fn upstream(self, delivers: bool) -> Self {
        Self { upstream_has_it: true, substitution_fails: !delivers, ..self }
    }

    pub(super) fn substitution(&self) -> JobDefinition {
        let (derivation, outputs) = self.definition.work.derivation().unwrap();
        let work = SubstitutionWork {
            derivation: derivation.clone(),
            outputs: outputs.clone(),
            output_bytes: 300_000_000,
            upstream: "upstream".into(),
            public_keys: Vec::new(),
            outage: None,
            after_needs: false,
        };
        job(&self.definition.name).doing(Ability::Nix, Work::Substitution(work)).definition
    }

    pub(crate) fn imports(mut self, name: impl ToString) -> Self {
        self.imports.push(name.to_string());
        self
    }

    pub(crate) fn secs(self, secs: f64) -> Self {
        Self { secs, ..self }
    }

    pub(crate) fn peak(self, peak_bytes: u64) -> Self {
        Self { peak_bytes, ..self }
    }

    /// Declares this much, and uses it.
    pub(crate) fn memory(mut self, bytes: u64) -> Self {
        self.definition.memory_bytes = bytes;
        self.peak(bytes)
    }

    pub(crate) fn fails(self, failures: usize) -> Self {
        Self { failures, ..self }
    }

    pub(crate) fn differs_each_time(self) -> Self {
        Self { differs_each_time: true, ..self }
    }

    pub(crate) fn fills_disks(self) -> Self {
        Self { fills_disks: true, ..self }
    }

    pub(crate) fn needs(mut self, name: impl ToString) -> Self {
        self.needs.push(name.to_string());
        self
    }

    pub(crate) fn package(mut self, package: impl ToString) -> Self {
        self.definition.package = package.to_string();
        self
    }

    pub(crate) fn labelled(mut self, labels: tally_model::Labels) -> Self {
        self.definition.labels = labels;
        self
    }

    pub(crate) fn cores(mut self, cores: u32) -> Self {
        self.definition.requirements.cores = cores;
        self
    }

    pub(crate) fn system(mut self, system: &str) -> Self {
        self.definition.requirements.system = Some(system.into());
        self
    }

    pub(crate) fn feature(mut self, feature: &str) -> Self {
        self.definition.requirements.features.push(feature.into());
        self
    }

    pub(crate) fn takes(mut self, resource: &str, count: u32) -> Self {
        self.definition.requirements.resources.insert(resource.into(), count);
        self
    }

    /// Puts a name on one of the lists of its placement.
    pub(crate) fn placed(
        mut self,
        list: fn(&mut Placement) -> &mut Vec<String>,
        name: &str,
    ) -> Self {
        let placement = &mut self.definition.requirements.placement;
        let mut lists = *placement.take().unwrap_or_default();
        list(&mut lists).push(name.into());
        *placement = lists.normalised();
        self
    }

    /// Takes this long, and says so in its time limit.
    pub(crate) fn exactly(self, secs: f64) -> Self {
        self.secs(secs).timeout(secs)
    }

    pub(crate) fn timeout(mut self, secs: f64) -> Self {
        self.definition.timeout = Some(Span::from_secs(secs));
        self
    }

    pub(crate) fn retries(mut self, retries: u32) -> Self {
        self.definition.retries = retries;
        self
    }

    pub(crate) fn input(mut self, name: &str, bytes: u64) -> Self {
        let Work::Command(command) = &mut self.definition.work else { panic!("not a command") };
        command.inputs.push(file(name, bytes));
        self
    }

    pub(crate) fn output(mut self, name: &str, bytes: u64) -> Self {
        self.outputs.push(file(name, bytes));
        self
    }
}

impl Machine {
    pub(crate) fn speed(mut self, speed: f64) -> Self {
        self.info.cpu_score = Some(1000.0 * speed);
        self
    }

    pub(crate) fn memory(mut self, bytes: u64) -> Self {
        self.memory_bytes = Some(bytes);
        self
    }

    /// Memory that something else on the host uses.
    pub(crate) fn outside_load(mut self, bytes: u64) -> Self {
        self.outside_bytes = bytes;
        self
    }

    pub(crate) fn feature(mut self, feature: &str) -> Self {
        self.info.features.push(feature.into());
        self
    }

    pub(crate) fn with(mut self, resource: &str, count: u32) -> Self {
        self.info.resources.insert(resource.into(), count);
        self
    }

    /// A worker whose calls take this long, and which takes jobs ahead.
    pub(crate) fn away(mut self, round_trip_secs: f64) -> Self {
        self.round_trip_secs = Some(round_trip_secs);
        self
    }

    pub(crate) fn owned(mut self) -> Self {
        self.info.owner = Some("its owner".into());
        self
    }

    pub(crate) fn holding(mut self, name: &str) -> Self {
        self.blobs.insert(file(name, 0).digest);
        self
    }

    /// Sets one of its quirks.
    pub(crate) fn that(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }
}
