//! Following each task: at its interval, or by comparing its forge's refs with those last seen.
//!
//! One loop serves a task, so nothing is started twice, and a commit is marked as seen in the commit
//! that starts its run.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use tally_forge::{Forge, Head, Wanted};
use tally_model::RunState;
use tally_model::nix::GitRef;
use tally_store::{Cursor, Line, RefChange, RefRow, TaskKey};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::heads::{cannot_read, ref_row};
use crate::forges::lock;
use crate::{Error, Result, Runs, TaskConfig};

/// The longest sleep, so that a step of the clock does not put a start off for long.
const LONGEST_SLEEP: Duration = Duration::from_secs(300);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(5);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);

/// How a repository differs from what was last seen of it.
#[derive(Default)]
struct News {
    moved: Vec<RefRow>,
    gone: Vec<GitRef>,
    /// Those that are still there, but that the task no longer follows.
    dropped: Vec<GitRef>,
}

impl Runs {
    /// Keeps a loop going for each task that the config has, for ever.
    pub(crate) async fn follow_tasks(self: Arc<Self>) {
        let (mut changes, mut loops, mut followed) =
            (self.current.changes(), JoinSet::new(), HashSet::new());
        loop {
            for name in self.current.tasks().into_iter().map(|task| (task.project, task.name)) {
                if followed.insert(name.clone()) {
                    loops.spawn(self.clone().follow(name));
                }
            }
            tokio::select! {
                _ = changes.changed() => {}
                Some(Ok(name)) = loops.join_next() => drop(followed.take(&name)),
            }
        }
    }

    /// Returns once the config no longer has the task.
    async fn follow(self: Arc<Self>, name: (String, String)) -> (String, String) {
        let (mut changes, mut next_turn) = (self.current.changes(), Instant::now());
        let (mut has_listed, mut backoff) = (false, PAUSE_AFTER_ERROR);
        while let Some(task) = self.current.task(&name.0, &name.1) {
            let watch = self.forges.watch(&task);
            let named = take(&mut *lock(&watch.named));
            let is_due = next_turn <= Instant::now();
            let pause = match (
                task.forge.as_ref().and_then(|it| self.config.forges.get(it)),
                task.interval,
            ) {
                (Some(forge), _) => {
                    let looked =
                        self.look(&task, Some(named).filter(|_| has_listed && !is_due)).await;
                    let problem = looked.as_ref().err().map(|error| error.message.clone());
                    has_listed = problem.is_none();
                    if std::mem::replace(&mut *lock(&watch.problem), problem.clone()) != problem {
                        problem.inspect(|problem| {
                            tracing::warn!("the task {}/{}: {problem}", name.0, name.1)
                        });
                        self.scheduler.events().publish_farm();
                    }
                    looked.map(|()| {
                        if is_due {
                            forge.poll
                        } else {
                            next_turn.saturating_duration_since(Instant::now())
                        }
                    })
                }
                (None, Some(interval)) => {
                    self.start_if_due(&task, interval.0).await.map(|it| it.min(LONGEST_SLEEP))
                }
                (None, None) => Ok(LONGEST_SLEEP),
            };
            next_turn = Instant::now() + *pause.as_ref().unwrap_or(&backoff);
            backoff =
                if pause.is_ok() { PAUSE_AFTER_ERROR } else { LONGEST_BACKOFF.min(2 * backoff) };
            tokio::select! {
                _ = changes.changed() => next_turn = Instant::now(),
                () = watch.hooked.notified() => {}
                () = sleep_until(next_turn) => {}
            }
        }
        name
    }

    /// Acts on the changes of some refs of a task's repository, or else of all.
    async fn look(
        self: &Arc<Self>,
        task: &TaskConfig,
        named: Option<BTreeSet<GitRef>>,
    ) -> Result<()> {
        let (key, lists_all) = (self.directory.task_key(task)?, named.is_none());
        let forge = self.forges.named(task.forge.as_deref().unwrap_or_default())?;
        let seen = self.store.refs(&key).await?;
        let news = find_news(forge, task, seen, named).await;
        let News { moved, gone, dropped } =
            news.map_err(|error| Error::conflict(cannot_read(task, &error)))?;

        // The tags that are there when a task comes to follow them are old releases.
        let tags = format!(
            "{} {:?}",
            task.flake,
            Vec::from_iter(task.tags.iter().map(ToString::to_string))
        );
        let is_first = lists_all && self.store.listed_tags(&key).await?.as_ref() != Some(&tags);
        let (passed, built): (Vec<_>, Vec<_>) = moved
            .into_iter()
            .partition(|row| row.waiting || (is_first && matches!(row.name, GitRef::Tag(_))));
        for name in &gone {
            let fate = if let GitRef::Pull(_) = name { "closed" } else { "deleted" };
            self.cancel_line(&key, name, None, &format!("was {fate}")).await?;
        }
        for row in passed.iter().filter(|row| row.waiting) {
            self.cancel_line(&key, &row.name, Some(&row.revision), "has a newer commit").await?;
        }
        let changes = passed.into_iter().map(RefChange::Seen);
        let changes = changes.chain(gone.into_iter().chain(dropped).map(RefChange::Gone));
        self.change_refs(
            &key,
            changes.chain(is_first.then_some(RefChange::TagsListed(tags))).collect(),
        )
        .await?;
        for row in built {
            if self.start_unasked(task, self.at_head(task, row.clone())?).await?.is_err() {
                self.change_refs(&key, vec![RefChange::Seen(row)]).await?;
            }
        }
        Ok(())
    }

    async fn change_refs(&self, task: &TaskKey, changes: Vec<RefChange>) -> Result<()> {
        let changes = Vec::from_iter(changes.into_iter().map(|change| (task.clone(), change)));
        if changes.is_empty() {
            return Ok(());
        }
        self.scheduler.change_with_rows(move |_, rows, _| rows.refs.extend(changes)).await
    }

    /// Cancels the runs of a ref, but for those of one commit.
    async fn cancel_line(
        &self,
        task: &TaskKey,
        name: &GitRef,
        but: Option<&String>,
        why: &str,
    ) -> Result<()> {
        let runs = self
            .store
            .line(task, &Line::Of(name.clone()), &[RunState::Running], Cursor::first(1000))
            .await?;
        for run in runs.into_iter().filter(|run| but.is_none() || run.revision.as_ref() != but) {
            self.cancel_unasked(run.id, format!("{name} {why}")).await?;
        }
        Ok(())
    }
}

async fn find_news(
    forge: &Forge,
    task: &TaskConfig,
    seen: Vec<RefRow>,
    named: Option<BTreeSet<GitRef>>,
) -> tally_forge::Result<News> {
    let (repository, mut news) = (&task.repository, News::default());
    if named.as_ref().is_some_and(BTreeSet::is_empty) {
        return Ok(news);
    }
    let seen = BTreeMap::from_iter(seen.into_iter().map(|row| (row.name, row.revision)));
    let default = forge.default_branch(repository).await?;
    let is_followed = |name: &GitRef| Some(name) == default.as_ref() || task.follows(name);
    let (mut heads, mut asked) = match named {
        Some(named) => (Vec::new(), named),
        None => {
            let wanted = Wanted {
                branches: !task.branches.is_empty(),
                tags: !task.tags.is_empty(),
                pulls: task.pull_requests,
            };
            let heads = forge.heads(repository, wanted).await?;
            // A list may miss a ref, so each that seems to be gone is asked for by name.
            let mut missing = BTreeSet::from_iter(seen.keys().chain(&default).cloned());
            heads.iter().for_each(|head| _ = missing.remove(&head.name));
            news.dropped.extend(seen.keys().filter(|name| !is_followed(name)).cloned());
            (heads, missing)
        }
    };
    asked.retain(is_followed);
    for name in asked {
        match forge.head(repository, &name).await? {
            Some(head) => heads.push(head),
            None => news.gone.extend(seen.contains_key(&name).then_some(name)),
        }
    }
    let has_moved =
        |head: &Head| is_followed(&head.name) && seen.get(&head.name) != Some(&head.commit);
    let moved = BTreeMap::from_iter(
        heads.into_iter().filter(has_moved).map(|head| (head.name.clone(), head)),
    );
    news.moved = moved.into_values().map(|head| ref_row(head, default.as_ref())).collect();
    news.moved.sort_by_key(|row| !row.origin.on_default);
    Ok(news)
}
