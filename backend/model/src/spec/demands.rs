//! What a job asks of a worker, as a job file and a modification both write it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::MapAccess;
use utoipa::ToSchema;

use super::limits::{
    MAX_FEATURES, MAX_PROGRAMS, MAX_RESOURCES, MAX_WORKERS, ShortList, ShortMap, too_long,
};
use crate::record::{Ability, JobDefinition, Placement, Requirements};
use crate::text::check_name;
use crate::units::{Size, Span};
use crate::{Label, Labels, MAX_LABELS, words};

/// What a job asks of a worker. A field that is absent has its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Demands {
    /// The least memory to reserve for the job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Size>,
    /// How many of a worker's slots it takes. Defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cores: Option<u32>,
    /// How long it may run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// The system that its worker must have. Defaults to any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// The features that its worker must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<Vec<String>>,
    /// How many it takes of each counted resource: the farm's licences, or its worker's GPUs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<BTreeMap<String, u32>>,
    /// The only workers that it can use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workers: Option<Vec<String>>,
    /// Workers that it never goes to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub avoid: Option<Vec<String>>,
    /// Workers that it would rather go to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefer: Option<Vec<String>>,
    /// The programs that its worker must have on its `PATH`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub programs: Option<Vec<String>>,
    /// Numbers or text for the policy's rules to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<Labels>,
}

words! {
    /// The name of one of a job's demands.
    #[schema(as = Demand)]
    DemandField {
        Memory = "memory",
        Cores = "cores",
        Timeout = "timeout",
        System = "system",
        Features = "features",
        Resources = "resources",
        Workers = "workers",
        Avoid = "avoid",
        Prefer = "prefer",
        Programs = "programs",
        Labels = "labels",
    }
}

impl Demands {
    pub(super) fn of(job: &JobDefinition) -> Self {
        let Requirements { system, features, cores, resources, placement, .. } =
            job.requirements.clone();
        let Placement { workers, avoid, prefer, programs } = *placement.unwrap_or_default();
        Self {
            memory: Some(Size(job.memory_bytes)),
            cores: Some(cores),
            timeout: job.timeout,
            system,
            features: Some(features),
            resources: Some(resources),
            workers: Some(workers),
            avoid: Some(avoid),
            prefer: Some(prefer),
            programs: Some(programs),
            labels: Some(job.labels.clone()),
        }
    }

    /// These demands, and the old ones where these say nothing, but for those that are `cleared`.
    pub(super) fn over(self, old: Self, cleared: &[DemandField]) -> Self {
        let stays = |field| !cleared.contains(&field);
        Self {
            memory: self.memory.or(old.memory.filter(|_| stays(DemandField::Memory))),
            cores: self.cores.or(old.cores.filter(|_| stays(DemandField::Cores))),
            timeout: self.timeout.or(old.timeout.filter(|_| stays(DemandField::Timeout))),
            system: self.system.or(old.system.filter(|_| stays(DemandField::System))),
            features: self.features.or(old.features.filter(|_| stays(DemandField::Features))),
            resources: self.resources.or(old.resources.filter(|_| stays(DemandField::Resources))),
            workers: self.workers.or(old.workers.filter(|_| stays(DemandField::Workers))),
            avoid: self.avoid.or(old.avoid.filter(|_| stays(DemandField::Avoid))),
            prefer: self.prefer.or(old.prefer.filter(|_| stays(DemandField::Prefer))),
            programs: self.programs.or(old.programs.filter(|_| stays(DemandField::Programs))),
            labels: self.labels.or(old.labels.filter(|_| stays(DemandField::Labels))),
        }
    }

    /// Reads the value that is next in a map into one field.
    pub(super) fn read<'de, A: MapAccess<'de>>(
        &mut self,
        field: DemandField,
        map: &mut A,
    ) -> Result<(), A::Error> {
        fn list<'de, const MOST: usize, A: MapAccess<'de>>(
            map: &mut A,
        ) -> Result<Option<Vec<String>>, A::Error> {
            Ok(map.next_value::<Option<ShortList<MOST>>>()?.map(|list| list.0))
        }
        match field {
            DemandField::Memory => self.memory = map.next_value()?,
            DemandField::Cores => self.cores = map.next_value()?,
            DemandField::Timeout => self.timeout = map.next_value()?,
            DemandField::System => self.system = map.next_value()?,
            DemandField::Features => self.features = list::<MAX_FEATURES, A>(map)?,
            DemandField::Resources => {
                self.resources =
                    map.next_value::<Option<ShortMap<MAX_RESOURCES, u32>>>()?.map(|it| it.0)
            }
            DemandField::Workers => self.workers = list::<MAX_WORKERS, A>(map)?,
            DemandField::Avoid => self.avoid = list::<MAX_WORKERS, A>(map)?,
            DemandField::Prefer => self.prefer = list::<MAX_WORKERS, A>(map)?,
            DemandField::Programs => self.programs = list::<MAX_PROGRAMS, A>(map)?,
            DemandField::Labels => {
                let labels = map.next_value::<Option<ShortMap<MAX_LABELS, Label>>>()?;
                self.labels = labels.map(|labels| Labels(labels.0));
            }
        }
        Ok(())
    }

    /// Names the first field that is wrong, and says what is wrong with it.
    pub(super) fn check(&self) -> Result<(), (&'static str, String)> {
        let [features, workers, avoid, prefer, programs] =
            [&self.features, &self.workers, &self.avoid, &self.prefer, &self.programs]
                .map(|list| list.as_deref().unwrap_or_default());
        let resources = self.resources.iter().flat_map(BTreeMap::keys);
        let names = (self.system.iter().map(|name| ("system", name)))
            .chain(features.iter().map(|name| ("features", name)))
            .chain(resources.clone().map(|name| ("resources", name)))
            .chain(workers.iter().map(|name| ("workers", name)))
            .chain(avoid.iter().map(|name| ("avoid", name)))
            .chain(prefer.iter().map(|name| ("prefer", name)))
            .chain(programs.iter().map(|name| ("programs", name)));
        for (field, name) in names {
            check_name(name).map_err(|problem| (field, problem.to_string()))?;
        }
        self.labels.iter().try_for_each(Labels::check).map_err(|problem| ("labels", problem))?;
        Err(if self.cores == Some(0) {
            ("cores", "must be at least 1".into())
        } else if self.timeout.is_some_and(|timeout| timeout.0.is_zero()) {
            ("timeout", "must be above zero; leave it out for no limit".into())
        } else if programs.len() > MAX_PROGRAMS {
            ("programs", too_long(MAX_PROGRAMS))
        } else if features.len() > MAX_FEATURES {
            ("features", too_long(MAX_FEATURES))
        } else if resources.count() > MAX_RESOURCES {
            ("resources", too_long(MAX_RESOURCES))
        } else if workers.len() + avoid.len() + prefer.len() > MAX_WORKERS {
            ("workers", format!("with `avoid` and `prefer`, may name at most {MAX_WORKERS}"))
        } else if !workers.is_empty() && workers.iter().all(|name| avoid.contains(name)) {
            ("avoid", "leaves none of its `workers`".into())
        } else if let Some(name) = prefer.iter().find(|name| avoid.contains(name)) {
            ("prefer", format!("names {name:?}, which it also avoids"))
        } else {
            return Ok(());
        })
    }

    pub(super) fn memory_bytes(&self) -> u64 {
        self.memory.map_or(0, |memory| memory.0)
    }

    pub(super) fn requirements(&self, ability: Ability) -> Requirements {
        let [mut features, workers, avoid, prefer, programs] =
            [&self.features, &self.workers, &self.avoid, &self.prefer, &self.programs]
                .map(|list| list.clone().unwrap_or_default());
        features.sort_unstable();
        features.dedup();
        Requirements {
            ability,
            system: self.system.clone(),
            features,
            cores: self.cores.unwrap_or(1),
            resources: self.resources.clone().unwrap_or_default(),
            placement: Placement { workers, avoid, prefer, programs }.normalised(),
        }
    }
}
