//! What the store lacks of derivations' inputs, which the service asks in order to place them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tally_client::Client;
use tally_model::nix::{PathInfo, StorePath};
use tally_nix::daemon::{Connection, DaemonError};
use tally_protocol::nix::{MAX_PATHS, Paths};
use tally_protocol::poll::{Answer, Question};
use tokio::sync::Mutex;

use super::Nix;
use super::session::Daemon;

/// What the graph may hold before it starts afresh, which comes to about 10 MB.
const MAX_WEIGHT: usize = 600_000;
/// A path weighs as much as this many references to it.
const PATH_WEIGHT: usize = 10;
/// Without the sizes of some paths an answer is still of use, and is corrected later.
const REQUEST_LIMIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Inventory(Mutex<State>);

#[derive(Default)]
struct State {
    /// This connection only asks, so it holds no roots and may stay open.
    daemon: Option<Daemon>,
    graph: Graph,
}

/// Paths of the farm's cache, each with all that it refers to. A path that is made again may
/// differ, which only makes an estimate less exact.
#[derive(Default)]
struct Graph {
    nodes: HashMap<StorePath, Node>,
    weight: usize,
}

struct Node {
    nar_bytes: u64,
    references: Box<[StorePath]>,
}

impl Inventory {
    pub(super) async fn close(&self) {
        if let Some(daemon) = self.0.lock().await.daemon.take() {
            daemon.close().await;
        }
    }
}

impl Nix {
    /// One answer for each question, in their order.
    pub(crate) async fn answer(&self, questions: &[Arc<Question>]) -> Result<Vec<Answer>, String> {
        let state = &mut *self.inventory.0.lock().await;
        if let Some(daemon) = &mut state.daemon {
            match state.graph.answer(questions, &mut daemon.connection, &self.client).await {
                Ok(answers) => return Ok(answers),
                // The system's daemon may have been restarted.
                Err(_) => state.daemon = None,
            }
        }
        let daemon = state.daemon.insert(self.sessions.open_unmeasured().await?);
        let answers = state.graph.answer(questions, &mut daemon.connection, &self.client).await;
        answers.map_err(|error| error.to_string())
    }
}

impl Graph {
    async fn answer(
        &mut self,
        questions: &[Arc<Question>],
        store: &mut Connection,
        client: &Client,
    ) -> Result<Vec<Answer>, DaemonError> {
        let inputs = || questions.iter().flat_map(|question| &question.inputs);
        let outputs = questions.iter().flat_map(|question| &question.outputs);
        let mut seen: HashSet<_> = inputs().chain(outputs).cloned().collect();
        let mut valid = store.valid_paths(&Vec::from_iter(seen.iter().cloned())).await?;
        // A store that has a path has its closure, so only the others are followed.
        let lacking: BTreeSet<_> = inputs().filter(|path| !valid.contains(path)).collect();
        let mut frontier: Vec<_> = lacking.into_iter().cloned().collect();
        self.learn(&frontier, client).await;
        let mut followed: HashSet<_> = frontier.iter().cloned().collect();
        while !frontier.is_empty() {
            let references = frontier.iter().flat_map(|path| self.references(path));
            let mut next: Vec<_> =
                references.filter(|path| followed.insert((*path).clone())).cloned().collect();
            let unseen = next.iter().filter(|path| seen.insert((*path).clone()));
            valid.extend(store.valid_paths(&unseen.cloned().collect::<Vec<_>>()).await?);
            next.retain(|path| !valid.contains(path));
            frontier = next;
        }
        Ok(questions.iter().map(|question| self.count(question, &valid)).collect())
    }

    async fn learn(&mut self, paths: &[StorePath], client: &Client) {
        if self.weight > MAX_WEIGHT {
            *self = Self::default();
        }
        let unknown = paths.iter().filter(|path| !self.nodes.contains_key(*path));
        for paths in unknown.cloned().collect::<Vec<_>>().chunks(MAX_PATHS) {
            match client.get_closure(&Paths { paths: paths.into() }).timeout(REQUEST_LIMIT).await {
                Ok(closure) => closure.paths.into_iter().for_each(|info| self.insert(info)),
                Err(error) => return tracing::debug!("some sizes stay unknown: {error}"),
            }
        }
    }

    fn insert(&mut self, info: PathInfo) {
        // References share the text of the keys.
        let shared = |path| self.nodes.get_key_value(&path).map_or(path, |(key, _)| key.clone());
        let references: Box<[_]> = info.references.into_iter().map(shared).collect();
        self.nodes.entry(info.path).or_insert_with(|| {
            self.weight += PATH_WEIGHT + references.len();
            Node { nar_bytes: info.nar_bytes, references }
        });
    }

    fn references(&self, path: &StorePath) -> &[StorePath] {
        self.nodes.get(path).map_or(&[], |node| &node.references)
    }

    /// An input that is not built yet counts as a path of no size.
    fn count(&self, question: &Question, valid: &BTreeSet<StorePath>) -> Answer {
        let (mut missing, mut pending) = (HashSet::new(), Vec::from_iter(&question.inputs));
        while let Some(path) = pending.pop() {
            if !valid.contains(path) && missing.insert(path) {
                pending.extend(self.references(path));
            }
        }
        let sizes = missing.iter().filter_map(|path| Some(self.nodes.get(*path)?.nar_bytes));
        Answer {
            job: question.job,
            missing_bytes: sizes.fold(0, u64::saturating_add),
            missing_paths: missing.len().try_into().unwrap_or(u32::MAX),
            outputs_present: !question.outputs.is_empty()
                && question.outputs.iter().all(|path| valid.contains(path)),
        }
    }
}
