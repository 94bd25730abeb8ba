//! A package's memory: what all its builds took, and what each project's took.
//!
//! Anyone can give a derivation any name. So a project's prediction is never below what its own
//! builds say, and one that has none gets the most that any project's say.

use serde::{Deserialize, Serialize};

use crate::peaks::{Need, Peaks};
use crate::{Build, Ending};

const ENDINGS: u32 = 20;
const MAX_PROJECTS: usize = 32;

/// The peaks and kills of some builds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    peaks: Peaks,
    /// A bit for each of the last `endings`, set if it was a kill.
    kills: u32,
    endings: u32,
}

impl Record {
    fn observe(&mut self, build: &Build, expected: Need) {
        self.peaks.observe(build.ending, build.reading(), expected);
        if build.ending != Ending::Lost {
            let killed = u32::from(build.ending == Ending::OutOfMemory);
            self.kills = (self.kills << 1 | killed) % (1 << ENDINGS);
            self.endings = ENDINGS.min(self.endings + 1);
        }
    }

    /// After a kill the usual peak is no guide, however well other projects' builds go.
    fn floor(&self) -> Need {
        let need = self.peaks.need();
        if self.kills == 0 { need } else { need.at_its_worst() }
    }

    fn is_empty(&self) -> bool {
        self.endings == 0 && self.peaks.need().predicted_bytes().is_none()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Memory {
    #[serde(flatten)]
    all: Record,
    /// Whose builds `all` holds while `by_project` is empty, so that most are not kept twice.
    #[serde(default)]
    only_project: i64,
    /// The project that built last comes last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    by_project: Vec<(i64, Record)>,
}

impl Memory {
    /// Learns from a build. `package` is the need on all systems, if this is one system's memory.
    pub(crate) fn observe(&mut self, build: &Build, package: Need) {
        if self.by_project.is_empty() && self.all.is_empty() {
            self.only_project = build.project;
        } else if self.by_project.is_empty() && self.only_project != build.project {
            self.by_project.push((self.only_project, self.all.clone()));
        }
        if !self.by_project.is_empty() {
            let known = self.by_project.iter().position(|(project, _)| *project == build.project);
            let mut own = known.map(|at| self.by_project.remove(at).1).unwrap_or_default();
            own.observe(build, own.peaks.need().towards(package));
            self.by_project.drain(..(self.by_project.len() + 1).saturating_sub(MAX_PROJECTS));
            self.by_project.push((build.project, own));
        }
        self.all.observe(build, self.all.peaks.need().towards(package));
    }

    pub(crate) fn need(&self, project: Option<i64>) -> Need {
        self.floors(project).map(Record::floor).fold(self.all.peaks.need(), Need::at_least)
    }

    pub(crate) fn kill_rate(&self) -> Option<f64> {
        let Record { kills, endings, .. } = self.all;
        (endings > 0).then(|| f64::from(kills.count_ones()) / f64::from(endings))
    }

    /// A project's own record, or for want of one, every project's.
    fn floors(&self, project: Option<i64>) -> impl Iterator<Item = &Record> {
        let is_own = move |(id, record): &&(i64, Record)| {
            Some(*id) == project && record.peaks.need().predicted_bytes().is_some()
        };
        let own = self.by_project.iter().find(is_own);
        own.map_or(&*self.by_project, std::slice::from_ref).iter().map(|(_, record)| record)
    }
}
