//! A worker's downloads: each path once, however many builds want it, and from wherever is best.
//!
//! What the farm's cache holds comes from there, in bundles. What is still at an upstream, or large and
//! in the farm's bucket, comes from that, many paths at a time, and waits in a spool until its references are in the store.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use tally_client::Client;
use tally_model::Digest;
use tally_model::nix::{PathInfo, StorePath};
use tally_protocol::nix::{Closure, UpstreamNar};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;

use super::direct::{Direct, Spooled, in_bucket};
use super::pull::{add_from_farm, closure, paths_of};
use super::verified::{Verified, rooted};
use super::{Amount, CopyError, Meter, Progress};
use crate::daemon::{Connection, DaemonError, Registration};

/// How far downloads may run ahead of the store. A larger path goes alone.
const AHEAD: Amount = Amount { paths: 256, bytes: 1 << 30 };

/// The paths that some pull is downloading. Each channel closes when its claim ends.
type Claimed = Arc<Mutex<HashMap<StorePath, watch::Receiver<()>>>>;

/// Downloads for one store.
pub struct Puller {
    direct: Arc<Direct>,
    may_ask_upstreams: bool,
    claimed: Claimed,
    verified: Verified,
}

/// The sole right to download a path.
struct Claim {
    path: StorePath,
    claimed: Claimed,
    _ends: watch::Sender<()>,
}

/// Where one path of a pull comes from.
enum Source {
    Farm(Claim),
    Upstream(Claim, UpstreamNar),
    AnotherPull(watch::Receiver<()>),
}

impl Puller {
    /// Large NARs wait in `scratch`, which is emptied now. Unless it `may_ask_upstreams`, it asks
    /// the farm for what they have.
    pub fn new(farm: Client, scratch: PathBuf, may_ask_upstreams: bool) -> Self {
        _ = std::fs::remove_dir_all(&scratch);
        let (claimed, verified) = Default::default();
        Self { direct: Direct::new(farm, scratch).into(), may_ask_upstreams, claimed, verified }
    }

    /// A count that grows while any download makes progress.
    pub fn received_bytes(&self) -> u64 {
        self.direct.received_bytes()
    }

    /// Sees to it that the store has the farm's copy of each path in the closure of `roots`, until
    /// the connection ends, and gives the fingerprint of that closure. Other copies are an error.
    /// The farm is not asked about a root that was verified in this `epoch` of its cache.
    ///
    /// If a path cannot be had, all that does not refer to it still arrives, so one try finds every
    /// such path and the next repeats no download.
    pub async fn pull(
        &self,
        store: &mut Connection,
        roots: &[StorePath],
        epoch: Option<u64>,
        mut progress: impl FnMut(Progress),
    ) -> Result<Digest, CopyError> {
        loop {
            let (asked, mut fingerprints) = self.verified.recall(store, roots, epoch).await?;
            let Closure { paths, mut upstream, bucket, .. } =
                closure(&self.direct.farm, &asked).await?;
            upstream.values_mut().for_each(|nar| _ = nar.url.take_if(|_| !self.may_ask_upstreams));
            upstream.extend(bucket.into_iter().map(|(path, url)| (path, in_bucket(url))));
            fingerprints.add(&paths);
            let served =
                self.verified.leave_out(store, &asked, paths, &fingerprints, epoch).await?;
            // Claimed before the store is asked, or another pull could finish a path in between.
            let sources = self.claim(&served, upstream);
            let mut local = rooted(store, &paths_of(&served)).await?;
            compare(&served, &local)?;
            let steps = sources.into_iter().zip(&served).zip(&local);
            let steps = steps.filter(|(_, local)| local.is_none());
            let steps =
                in_phases(steps.map(|((source, info), _)| (source, info.clone())).collect());
            let lacking = Vec::from_iter(steps.iter().map(|(info, _)| info.path.clone()));
            if !self.follow(store, steps, &mut progress).await? {
                continue;
            }
            // Nix keeps a copy that a build has made meanwhile, and reports no error.
            let arrived = store.registrations(&lacking).await?;
            let mut arrived = HashMap::<_, _>::from_iter(lacking.iter().zip(arrived));
            for (info, local) in served.iter().zip(&mut local).filter(|(_, it)| it.is_none()) {
                *local = arrived.remove(&info.path).flatten();
            }
            compare(&served, &local)?;
            for local in local.iter().flatten() {
                self.verified.note(local, fingerprints.of(&local.info.path), epoch);
            }
            return Ok(fingerprints.of_all(roots));
        }
    }

    /// Claims the paths that no other pull is downloading, and says where each path comes from.
    fn claim(
        &self,
        infos: &[PathInfo],
        mut upstream: BTreeMap<StorePath, UpstreamNar>,
    ) -> Vec<Source> {
        let mut claimed = self.claimed.lock().unwrap_or_else(PoisonError::into_inner);
        let source = |PathInfo { path, .. }: &PathInfo| {
            claimed.get(path).cloned().map(Source::AnotherPull).unwrap_or_else(|| {
                let (_ends, ended) = watch::channel(());
                claimed.insert(path.clone(), ended);
                let claim = Claim { path: path.clone(), claimed: self.claimed.clone(), _ends };
                match upstream.remove(path) {
                    Some(nar) => Source::Upstream(claim, nar),
                    None => Source::Farm(claim),
                }
            })
        };
        infos.iter().map(source).collect()
    }

    /// Gets the paths from their sources. Returns false if it left one to another pull that then
    /// gave up.
    async fn follow(
        &self,
        store: &mut Connection,
        steps: Vec<(PathInfo, Source)>,
        mut progress: impl FnMut(Progress),
    ) -> Result<bool, CopyError> {
        let own = steps.iter().filter(|(_, source)| !matches!(source, Source::AnotherPull(_)));
        let mut counted = 0;
        let mut meter = Meter::start(own.map(|(info, _)| info), |now: Progress| {
            self.direct.count(now.done.bytes - std::mem::replace(&mut counted, now.done.bytes));
            progress(now);
        });
        let mut downloads = Downloads::start(&self.direct, &steps);
        let (mut lacking, mut failure) = (HashSet::new(), None);
        let mut steps = steps.into_iter().peekable();
        while let Some((info, source)) = steps.next() {
            let mut can_add = !info.references.iter().any(|path| lacking.contains(path));
            match source {
                Source::Farm(_) if !can_add => {}
                Source::Farm(claim) => {
                    let (mut infos, mut claims) = (vec![info], vec![claim]);
                    while let Some((info, Source::Farm(claim))) = steps.next_if(|(info, source)| {
                        matches!(source, Source::Farm(_))
                            && !info.references.iter().any(|path| lacking.contains(path))
                    }) {
                        infos.push(info);
                        claims.push(claim);
                    }
                    add_from_farm(store, &self.direct.farm, &infos, None, &mut meter).await?;
                    continue;
                }
                Source::Upstream(_claim, _) => match downloads.next().await {
                    Ok(spooled) if can_add => {
                        let nar = spooled.read().await.map_err(DaemonError::Stream)?;
                        store.add_nar(&info, meter.watch(nar)).await?;
                        meter.add(1, 0);
                    }
                    Ok(_) => {}
                    Err(error) => (can_add, failure) = (false, failure.or(Some(error))),
                },
                Source::AnotherPull(mut claim) => {
                    _ = claim.changed().await;
                    can_add =
                        !store.valid_paths(std::slice::from_ref(&info.path)).await?.is_empty();
                }
            }
            lacking.extend((!can_add).then_some(info.path));
        }
        failure.map_or(Ok(lacking.is_empty()), Err)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.claimed.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.path);
    }
}

/// Fails if the store has other content than the farm serves. Both lists are of the same paths.
fn compare(served: &[PathInfo], local: &[Option<Registration>]) -> Result<(), CopyError> {
    let pairs =
        served.iter().zip(local).filter_map(|(served, it)| Some((served, &it.as_ref()?.info)));
    let differing = pairs.filter(|(served, local)| served.nar_hash != local.nar_hash);
    let differing = Vec::from_iter(differing.map(|(_, local)| local.clone()));
    if differing.is_empty() { Ok(()) } else { Err(CopyError::Differs(differing)) }
}

/// Keeps each path after its references, and brings those of the farm together, since each run of
/// them takes a request. They get the even phases.
fn in_phases(steps: Vec<(Source, PathInfo)>) -> Vec<(PathInfo, Source)> {
    let mut phases = HashMap::new();
    for (source, info) in &steps {
        let earliest = info.references.iter().filter_map(|path| phases.get(path)).max();
        let earliest: usize = earliest.copied().unwrap_or(0);
        let must_wait = earliest.is_multiple_of(2) != matches!(source, Source::Farm(_));
        phases.insert(info.path.clone(), earliest + usize::from(must_wait));
    }
    let mut steps = Vec::from_iter(steps.into_iter().map(|(source, info)| (info, source)));
    steps.sort_by_key(|(info, _)| phases[&info.path]);
    steps
}

/// One pull's downloads from upstreams, in the order in which it wants them. Dropping this ends
/// them.
struct Downloads {
    direct: Arc<Direct>,
    waiting: VecDeque<(PathInfo, UpstreamNar)>,
    started: VecDeque<(u64, oneshot::Receiver<Result<Spooled, CopyError>>)>,
    started_bytes: u64,
    tasks: JoinSet<()>,
}

impl Downloads {
    fn start(direct: &Arc<Direct>, steps: &[(PathInfo, Source)]) -> Self {
        let waiting = steps.iter().filter_map(|(info, source)| match source {
            Source::Upstream(_, nar) => Some((info.clone(), nar.clone())),
            _ => None,
        });
        let (started, started_bytes, tasks) = Default::default();
        let (direct, waiting) = (direct.clone(), waiting.collect());
        let mut downloads = Self { direct, waiting, started, started_bytes, tasks };
        downloads.run_ahead();
        downloads
    }

    fn run_ahead(&mut self) {
        while let Some((info, nar)) = self.waiting.pop_front_if(|(info, _)| {
            let bytes = self.started_bytes.saturating_add(info.nar_bytes);
            let has_room = (self.started.len() as u64) < AHEAD.paths && bytes <= AHEAD.bytes;
            has_room || self.started.is_empty()
        }) {
            let (direct, (sender, result)) = (self.direct.clone(), oneshot::channel());
            self.started_bytes += info.nar_bytes;
            self.started.push_back((info.nar_bytes, result));
            self.tasks.spawn(async move { _ = sender.send(direct.download(&info, &nar).await) });
        }
    }

    async fn next(&mut self) -> Result<Spooled, CopyError> {
        self.run_ahead();
        let (bytes, result) = self.started.pop_front().expect("each step has its download");
        self.started_bytes -= bytes;
        result.await.map_err(|ended| DaemonError::Stream(io::Error::other(ended)))?
    }
}
