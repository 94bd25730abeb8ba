//! What jobs are called, and what the config's `[[jobs]]` give them for that.

use tally_model::record::{JobDefinition, Requirements, Work};
use tally_model::spec::{Given, JobEntry, Subject};
use tally_model::{JobId, ProjectId, RunId};
use tally_rules::Names;

use super::Graph;

impl Graph {
    pub(crate) fn set_entries(&mut self, entries: &[JobEntry]) {
        self.entries = entries.into();
    }

    pub(crate) fn name_project(&mut self, id: ProjectId, name: &str) {
        self.project_names.entry(id).or_insert_with(|| name.into());
    }

    pub(crate) fn project_names(&self) -> impl Iterator<Item = (ProjectId, String)> {
        self.project_names.iter().map(|(id, name)| (*id, name.clone()))
    }

    /// A job's names and labels, as rules read them.
    pub(crate) fn names(&self, id: JobId) -> Names {
        let job = &self[id];
        let run = self.visible_run(id, |project| project == job.project);
        Names {
            name: Some(job.definition.name().into()),
            package: Some(job.definition.package().into()),
            project: self.project_names.get(&job.project).cloned(),
            task: run.and_then(|run| run.record.task.clone()),
            system: job.definition.requirements.system.clone(),
            labels: job.definition.labels.clone(),
        }
    }

    /// What the entries give a job of this package, needs and work in one run.
    pub(super) fn given(&self, run: RunId, job: (&str, &Requirements, &Work)) -> Option<Given> {
        if self.entries.is_empty() {
            return None;
        }
        let ((package, requirements, work), run) = (job, &self.runs[&run].record);
        let project = self.project_names.get(&run.project).map_or("", String::as_str);
        let task = run.task.as_deref();
        Given::by(&self.entries, Subject { project, task, package, requirements, work })
    }

    pub(crate) fn has_entries(&self) -> bool {
        !self.entries.is_empty()
    }

    /// Gives a job all that the entries have for it in any of these runs.
    pub(crate) fn apply_entries(&self, runs: &[RunId], job: &mut JobDefinition) {
        for run in runs {
            if let Some(given) = self.given(*run, (&job.package, &job.requirements, &job.work)) {
                given.add_to(job);
            }
        }
    }
}
