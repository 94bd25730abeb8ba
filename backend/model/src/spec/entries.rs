//! The `[[jobs]]` of a config: what an operator adds to the jobs that match.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use super::demands::Demands;
use super::plan::check_retries;
use crate::Labels;
use crate::record::{JobDefinition, Requirements, Work};
use crate::units::{Size, Span};

/// Which commands and builds an entry is for, and what it gives them. A job must match each list
/// that is not empty, and any item of a list will do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobEntry {
    pub projects: Vec<String>,
    pub tasks: Vec<String>,
    pub packages: Vec<WildMatch>,
    pub systems: Vec<String>,
    pub features: Vec<String>,
    pub gives: Given,
}

/// What entries give a job.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Given {
    pub labels: Labels,
    pub resources: BTreeMap<String, u32>,
    pub cores: Option<u32>,
    pub memory: Option<Size>,
    pub timeout: Option<Span>,
    pub retries: Option<u32>,
}

/// A job as one run has it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub project: &'a str,
    pub task: Option<&'a str>,
    pub package: &'a str,
    pub requirements: &'a Requirements,
    pub work: &'a Work,
}

impl JobEntry {
    /// Names the first field that is wrong, and says what is wrong with it.
    pub fn check(&self) -> Result<(), (&'static str, String)> {
        let Given { labels, resources, cores, memory, timeout, retries } = self.gives.clone();
        let (labels, resources) = (Some(labels), Some(resources));
        Demands { labels, resources, cores, memory, timeout, ..Demands::default() }.check()?;
        check_retries(retries).map_err(|problem| ("retries", problem))
    }

    /// Takes out the labels that entries give only to projects that somebody may not see. A shared
    /// build has those of all its runs.
    pub fn hide_labels(entries: &[Self], labels: &mut Labels, is_visible: impl Fn(&str) -> bool) {
        labels.0.retain(|name, value| {
            let mut givers =
                entries.iter().filter(|it| it.gives.labels.get(name) == Some(value)).peekable();
            givers.peek().is_none()
                || givers
                    .any(|it| it.projects.is_empty() || it.projects.iter().any(|it| is_visible(it)))
        });
    }

    fn matches(&self, job: Subject) -> bool {
        fn allows<T>(items: &[T], is_met: impl Fn(&T) -> bool) -> bool {
            items.is_empty() || items.iter().any(is_met)
        }
        matches!(job.work, Work::Command(_) | Work::Derivation(_))
            && allows(&self.projects, |project| project == job.project)
            && allows(&self.tasks, |task| Some(task.as_str()) == job.task)
            && allows(&self.systems, |system| Some(system) == job.requirements.system.as_ref())
            && allows(&self.features, |feature| job.requirements.features.contains(feature))
            && allows(&self.packages, |pattern| pattern.matches(job.package))
    }
}

impl Given {
    /// What the entries that match give a job. Where two give the same thing, the later one counts.
    pub fn by(entries: &[JobEntry], job: Subject) -> Option<Self> {
        let each = entries.iter().filter(|entry| entry.matches(job));
        each.map(|entry| entry.gives.clone()).reduce(|mut earlier, mut later| {
            earlier.labels.0.append(&mut later.labels.0);
            earlier.resources.append(&mut later.resources);
            Self {
                cores: later.cores.or(earlier.cores),
                memory: later.memory.or(earlier.memory),
                timeout: later.timeout.or(earlier.timeout),
                retries: later.retries.or(earlier.retries),
                ..earlier
            }
        })
    }

    /// Gives a job at least these amounts, so that no submitter can do without a licence. A
    /// derivation's time limit is left alone, as that follows from all its runs.
    pub fn add_to(mut self, job: &mut JobDefinition) {
        job.labels.0.append(&mut self.labels.0);
        for (name, count) in self.resources.into_iter().filter(|(_, count)| *count > 0) {
            let own = job.requirements.resources.entry(name).or_default();
            *own = count.max(*own);
        }
        job.requirements.cores = job.requirements.cores.max(self.cores.unwrap_or(0));
        job.memory_bytes = job.memory_bytes.max(self.memory.map_or(0, |memory| memory.0));
        job.retries = job.retries.max(self.retries.unwrap_or(0));
        if let Work::Command(_) = job.work {
            job.timeout = job.timeout.or(self.timeout);
        }
    }
}
