//! Why the farm has no worker at all for a job.

use std::fmt;

use super::Hold;
use crate::record::Ability;
use crate::units::{Size, Span};

/// Why no worker that is online could run a job, however long it waited.
#[derive(Clone, Debug, PartialEq)]
pub enum Shortage {
    /// The job takes more of a counted resource than the whole farm has.
    FarmResource {
        resource: String,
        wanted: u32,
        total: u32,
    },
    /// The workers that could run it are offline, and this one was seen last.
    Offline {
        needs: ScarceNeeds,
        worker: String,
        silent: Span,
    },
    Removed {
        needs: ScarceNeeds,
        worker: String,
    },
    Absent {
        needs: ScarceNeeds,
    },
    /// The workers that could run it, such as this one, take such work only from superusers.
    SuperusersOnly {
        worker: String,
        ability: Ability,
    },
}

/// What a job asks for that not every worker offers.
#[derive(Clone, Debug, PartialEq)]
pub struct ScarceNeeds {
    pub needs: Vec<Need>,
    /// The only workers that it may run on, if it lists any.
    pub among: Vec<String>,
    pub avoid: Vec<String>,
    pub ability: Option<Ability>,
    /// Whether some worker has a mandatory feature that the job does not require.
    pub unmet_mandatory_feature: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    System(String),
    Feature(String),
    Resource(String, u32),
    Program(String),
    Slots(u32),
    Memory(u64),
}

/// The jobs of a submission that meet one shortage.
#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    pub shortage: Shortage,
    /// The name of the first such job.
    pub first: String,
    pub jobs: u64,
}

impl fmt::Display for Shortage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FarmResource { resource, wanted, total } => write!(
                out,
                "it takes {wanted} of the resource {resource}, and the farm has {total}"
            ),
            Self::Offline { needs, worker, silent } => {
                write!(out, "no worker{needs} is online; {worker} was last seen {silent} ago")
            }
            Self::Removed { needs, worker } => {
                write!(out, "no worker{needs} is left; {worker} was removed")
            }
            Self::Absent { needs } => write!(out, "there is no worker{needs}"),
            Self::SuperusersOnly { worker, ability } => {
                write!(out, "{worker} {}", Hold::SuperusersOnly { ability: *ability })
            }
        }
    }
}

/// It follows the word "worker", as in " with the feature kvm and 4 slots".
impl fmt::Display for ScarceNeeds {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES_SHOWN: usize = 8;
        for (index, need) in self.needs.iter().enumerate() {
            write!(out, " {} {need}", if index == 0 { "with" } else { "and" })?;
        }
        for (word, names) in [("among", &self.among), ("other than", &self.avoid)] {
            if !names.is_empty() {
                let more = if names.len() > NAMES_SHOWN { ", …" } else { "" };
                write!(out, " {word} {}{more}", names[..names.len().min(NAMES_SHOWN)].join(", "))?;
            }
        }
        match self.ability {
            Some(ability) => write!(out, " that may {}", ability.verb()),
            None if self.unmet_mandatory_feature => {
                write!(out, " whose mandatory features allow it")
            }
            None => Ok(()),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System(system) => write!(out, "the system {system}"),
            Self::Feature(feature) => write!(out, "the feature {feature}"),
            Self::Resource(name, count) => write!(out, "{count} of the resource {name}"),
            Self::Program(program) => write!(out, "the program {program}"),
            Self::Slots(slots) => write!(out, "{slots} slots"),
            Self::Memory(bytes) => write!(out, "{} of memory", Size(*bytes)),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { shortage, first, jobs } = self;
        match jobs {
            ..=1 => write!(out, "job {first:?} will wait: {shortage}"),
            _ => write!(out, "job {first:?} and {} more will wait: {shortage}", jobs - 1),
        }
    }
}
