//! Looking at tasks: their refs, their attributes' history, and their releases.

use std::collections::BTreeSet;

use tally_model::nix::GitRef;
use tally_model::text::{closest, printable};
use tally_model::{JobState, RunState};
use tally_protocol::api::{
    AttributeHistory, ErrorCode, Page, Paging, Release, ReleaseQuery, Run, TaskRef,
};
use tally_protocol::nix::Task;
use tally_store::{Cursor, Line, RunRow, TaskKey};

use super::bodies;
use crate::forges::{Host, lock};
use crate::paging::{cursor, page_of};
use crate::{Authorised, Error, Queries, Result, TaskConfig, can};

/// The states of a run that say something about its commit.
pub(super) const DECIDED: &[RunState] = &[RunState::Succeeded, RunState::Failed];
const RUNS_IN_HISTORY: u32 = 12;

impl Queries {
    /// `GET /tasks`: the tasks of the projects that the caller sees, in the order of the config.
    pub async fn tasks(
        &self,
        caller: &Authorised<can::Read>,
        paging: Paging,
    ) -> Result<Page<Task>> {
        let page =
            page_of((1..).zip(self.visible_tasks(caller)).collect(), paging, |(number, _)| *number);
        let mut items = Vec::new();
        for (_, (task, key)) in page.items {
            items.push(self.describe_task(task, &key).await?);
        }
        Ok(Page { items, next: page.next })
    }

    pub async fn task(
        &self,
        caller: &Authorised<can::Read>,
        project: &str,
        name: &str,
    ) -> Result<Task> {
        let (task, key) = caller.visible_task(project, name)?;
        self.describe_task(task, &key).await
    }

    /// The latest runs of a task, newest first.
    pub async fn task_runs(
        &self,
        caller: &Authorised<can::Read>,
        task: &Task,
        limit: u32,
    ) -> Result<Vec<Run>> {
        let (_, key) = caller.visible_task(&task.project, &task.name)?;
        Ok(bodies::all(self.store.triggered(&key, limit).await?, bodies::run))
    }

    /// `GET /tasks/{project}/{name}/refs`: the default branch, the refs that wait for approval, and then
    /// the others that have runs, the latest first.
    pub async fn refs(
        &self,
        caller: &Authorised<can::Read>,
        project: &str,
        name: &str,
        paging: Paging,
    ) -> Result<Page<TaskRef>> {
        let (task, key) = caller.visible_task(project, name)?;
        let open =
            BTreeSet::from_iter(self.store.refs(&key).await?.into_iter().map(|row| row.name));
        let is_closed =
            |name: &GitRef| task.forge.is_some() && task.follows(name) && !open.contains(name);
        let of_run = |run: RunRow| TaskRef {
            closed: run.origin.git_ref.as_ref().is_some_and(is_closed),
            origin: run.origin.clone(),
            awaiting_approval: None,
            last_run: Some(bodies::run(run)),
        };
        let (waiting, mut items) = (self.store.waiting_refs(&key, false).await?, Vec::new());
        let mut others = self.store.other_lines(&key, cursor(paging)).await?;
        others
            .items
            .retain(|run| waiting.iter().all(|row| Some(&row.name) != run.origin.git_ref.as_ref()));
        if paging.after.is_none() {
            items.extend(self.last_run(&key, &Line::Default, RunState::ALL).await?.map(of_run));
            for row in waiting {
                let last_run =
                    self.last_run(&key, &Line::Of(row.name), RunState::ALL).await?.map(bodies::run);
                items.push(TaskRef {
                    origin: row.origin,
                    awaiting_approval: Some(row.revision),
                    closed: false,
                    last_run,
                });
            }
        }
        items.extend(others.items.into_iter().map(of_run));
        Ok(Page { items, next: others.next })
    }

    /// How a page of attributes has fared in the latest runs of a ref, or else of the default branch.
    /// They are those of the latest run that has any, the failed ones first.
    pub async fn attribute_history(
        &self,
        caller: &Authorised<can::Read>,
        task: &Task,
        name: Option<GitRef>,
        paging: Paging,
    ) -> Result<AttributeHistory> {
        let (_, key) = caller.visible_task(&task.project, &task.name)?;
        let line = self.line_of(&key, name).await?;
        let runs =
            self.store.line(&key, &line, RunState::ALL, Cursor::first(RUNS_IN_HISTORY)).await?;
        let mut history = AttributeHistory::default();
        for run in &runs {
            let page = self.store.targets_failed_first(run.id, cursor(paging)).await?;
            if !page.items.is_empty() {
                history.attributes =
                    page.items.into_iter().map(|it| (it.attribute, Vec::new())).collect();
                history.next = page.next;
                break;
            }
        }
        for run in &runs {
            let names = Vec::from_iter(history.attributes.iter().map(|(name, _)| name.as_str()));
            let mut found = self.store.named_targets(run.id, &names).await?;
            history
                .attributes
                .iter_mut()
                .for_each(|(name, row)| row.push(found.remove(name).map(bodies::target)));
        }
        Ok(AttributeHistory { runs: bodies::all(runs, bodies::run), ..history })
    }

    /// How the last run of a ref, or else of the default branch, has ended, unless it was cancelled.
    pub async fn ref_state(
        &self,
        caller: &Authorised<can::Read>,
        project: &str,
        name: &str,
        of: Option<GitRef>,
    ) -> Result<Option<RunState>> {
        let (_, key) = caller.visible_task(project, name)?;
        Ok(self.last_run(&key, &self.line_of(&key, of).await?, DECIDED).await?.map(|run| run.state))
    }

    /// `GET /tasks/{project}/{name}/latest`: an attribute of the last run that succeeded.
    pub async fn release(
        &self,
        caller: &Authorised<can::Read>,
        project: &str,
        name: &str,
        ReleaseQuery { attribute, git_ref }: ReleaseQuery,
    ) -> Result<Release> {
        let (_, key) = caller.visible_task(project, name)?;
        let place = git_ref.as_ref().map_or("its default branch".into(), ToString::to_string);
        let absent = |message| Error::new(ErrorCode::NotFound, message);
        let run = self
            .last_run(&key, &self.line_of(&key, git_ref).await?, &[RunState::Succeeded])
            .await?;
        let run = run.ok_or_else(|| {
            absent(format!(
                "no run of {project}/{name} has succeeded on {place}, or the last has expired"
            ))
        })?;
        let attribute = printable(attribute.trim());
        let target = self.store.named_targets(run.id, &[&attribute]).await?.into_values().next();
        let outputs = target
            .filter(|it| it.state == JobState::Succeeded)
            .map(|it| it.outputs)
            .unwrap_or_default();
        let Some(path) = outputs.get("out").or(outputs.values().next()).cloned() else {
            let some = self.store.targets(run.id, Cursor::first(Paging::MAX_LIMIT)).await?.items;
            let built =
                || some.iter().filter(|it| it.left_out.is_none()).map(|it| it.attribute.as_str());
            let hint =
                closest(&attribute, built()).or(built().next()).map(|it| format!("; it has {it}"));
            let (id, hint) = (run.id, hint.unwrap_or_default());
            return Err(absent(format!(
                "run {id}, the last success on {place}, has not built {attribute:.200}{hint}"
            )));
        };
        Ok(Release { run: run.id, revision: run.revision, path, outputs })
    }

    pub(super) fn visible_tasks(
        &self,
        caller: &Authorised<can::Read>,
    ) -> Vec<(TaskConfig, TaskKey)> {
        let tasks = self.current.tasks().into_iter();
        tasks.filter_map(|task| caller.visible_task(&task.project, &task.name).ok()).collect()
    }

    /// The default branch is known by the name that it had in its latest run.
    pub(super) async fn line_of(&self, task: &TaskKey, name: Option<GitRef>) -> Result<Line> {
        let default = self
            .last_run(task, &Line::Default, RunState::ALL)
            .await?
            .and_then(|run| run.origin.git_ref);
        Ok(name.filter(|name| Some(name) != default.as_ref()).map_or(Line::Default, Line::Of))
    }

    pub(super) async fn last_run(
        &self,
        task: &TaskKey,
        line: &Line,
        states: &[RunState],
    ) -> Result<Option<RunRow>> {
        Ok(self.store.line(task, line, states, Cursor::first(1)).await?.pop())
    }

    async fn describe_task(&self, task: TaskConfig, key: &TaskKey) -> Result<Task> {
        let problem =
            lock(&self.forges.watch(&task).problem).clone().filter(|_| task.forge.is_some());
        let host = task.forge.as_ref().and_then(|name| self.forges.hosts.get(name));
        let late_statuses = host.and_then(Host::trouble).map(|it| it.problem);
        let last_run = self.store.triggered(key, 1).await?.pop().map(|run| run.id);
        let TaskConfig { project, name, flake, patterns, systems, interval, forge, .. } = task;
        Ok(Task {
            project,
            name,
            flake,
            patterns,
            systems,
            interval,
            last_run,
            forge,
            problem,
            late_statuses,
        })
    }
}
