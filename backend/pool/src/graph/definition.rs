//! A job's definition in the little memory that a million of them may take.

use std::collections::VecDeque;
use std::mem::take;
use std::ops::Deref;
use std::sync::Arc;

use tally_model::Labels;
use tally_model::nix::Limits;
use tally_model::record::{JobDefinition, Requirements, Work};
use tally_model::units::Span;

/// How many outlines a new one is compared with.
const RECENT: usize = 8;

/// It is an [`Outline`], and one piece of text for all that scheduling does not look into.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    outline: Arc<Outline>,
    /// The name, the package, and for a command its arguments, environment and outputs in JSON.
    text: Box<str>,
    ends: [u32; 2],
}

/// The part of a definition that most jobs of a run have in common.
#[derive(Debug, PartialEq)]
pub(crate) struct Outline {
    pub(crate) requirements: Requirements,
    pub(crate) memory_bytes: u64,
    pub(crate) timeout: Option<Span>,
    pub(crate) retries: u32,
    pub(crate) labels: Labels,
    /// Of a command, it holds only the inputs.
    pub(crate) work: Work,
}

/// Makes definitions, which share the outlines that are equal and follow each other closely.
#[derive(Default)]
pub(super) struct Packer {
    recent: VecDeque<Arc<Outline>>,
}

impl Packer {
    pub(super) fn pack(&mut self, definition: JobDefinition) -> Definition {
        let JobDefinition {
            name,
            package,
            requirements,
            memory_bytes,
            timeout,
            retries,
            labels,
            mut work,
        } = definition;
        let command = match &mut work {
            Work::Command(it) => {
                let parts = (take(&mut it.argv), take(&mut it.env), take(&mut it.outputs));
                serde_json::to_string(&parts).expect("it is all text")
            }
            _ => String::new(),
        };
        Definition {
            outline: self.share(Outline {
                requirements,
                memory_bytes,
                timeout,
                retries,
                labels,
                work,
            }),
            ends: [name.len(), name.len() + package.len()].map(|end| end as u32),
            text: [name, package, command].concat().into(),
        }
    }

    fn share(&mut self, outline: Outline) -> Arc<Outline> {
        if let Some(equal) = self.recent.iter().find(|recent| ***recent == outline) {
            return Arc::clone(equal);
        }
        let outline = Arc::new(outline);
        self.recent.truncate(RECENT - 1);
        self.recent.push_front(Arc::clone(&outline));
        outline
    }
}

impl Definition {
    pub(crate) fn name(&self) -> &str {
        &self.text[..self.ends[0] as usize]
    }

    pub(crate) fn package(&self) -> &str {
        &self.text[self.ends[0] as usize..self.ends[1] as usize]
    }

    /// What it asks of a worker, and the memory that it declares.
    pub(crate) fn needs(&self) -> (&Requirements, u64) {
        (&self.requirements, self.memory_bytes)
    }

    pub(crate) fn limits(&self) -> Limits {
        let max_silence = match &self.work {
            Work::Derivation(build) => build.max_silence,
            _ => None,
        };
        Limits { timeout: self.timeout, max_silence }
    }

    pub(super) fn whole_work(&self) -> Work {
        let mut work = self.work.clone();
        if let Work::Command(it) = &mut work {
            let json = &self.text[self.ends[1] as usize..];
            (it.argv, it.env, it.outputs) = serde_json::from_str(json).expect("it was packed here");
        }
        work
    }

    pub(crate) fn whole(&self) -> JobDefinition {
        self.with_work(self.whole_work())
    }

    pub(crate) fn with_work(&self, work: Work) -> JobDefinition {
        JobDefinition {
            name: self.name().into(),
            package: self.package().into(),
            requirements: self.requirements.clone(),
            memory_bytes: self.memory_bytes,
            timeout: self.timeout,
            retries: self.retries,
            labels: self.labels.clone(),
            work,
        }
    }
}

impl Deref for Definition {
    type Target = Outline;

    fn deref(&self) -> &Outline {
        &self.outline
    }
}
