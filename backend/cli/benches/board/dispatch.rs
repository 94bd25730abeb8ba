//! Synthetic workers, and their throughput with and without open boards and forecasts.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use tally_api::testing::Worker;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::Args;
use crate::farm::{Farm, PROJECTS, success};

const LEAST_WITH_BOARDS: f64 = 0.9;
const LEAST_WITH_FORECASTS: f64 = 0.95;
/// For workers to hear of a change, and boards to get past their first fetch.
const SETTLING: Duration = Duration::from_secs(2);

/// Workers that keep calling. They hold their attempts until they are told to finish some.
pub(crate) struct Fleet {
    /// How many jobs have finished, and up to how many they may.
    progress: watch::Sender<(u64, u64)>,
    tasks: JoinSet<()>,
}

impl Fleet {
    pub(crate) async fn start(farm: &Farm, count: u32) -> Self {
        let progress = watch::Sender::new((0, 0));
        let workers = farm.workers(count).await.into_iter();
        Self { tasks: workers.map(|worker| work(worker, progress.clone())).collect(), progress }
    }

    pub(crate) fn finished(&self) -> u64 {
        self.progress.borrow().0
    }

    pub(crate) async fn finish_at_least(&self, jobs: u64) {
        self.allow(jobs);
        let mut progress = self.progress.subscribe();
        let done = timeout(Duration::from_secs(300), progress.wait_for(|it| it.0 >= jobs));
        done.await.expect("the workers got too little work").unwrap();
    }

    pub(crate) async fn stop(mut self) {
        assert!(self.tasks.try_join_next().is_none(), "a worker has died");
        self.tasks.shutdown().await;
    }

    fn allow(&self, jobs: u64) {
        self.progress.send_modify(|progress| progress.1 = jobs);
    }

    /// Jobs a second. Afterwards the queue is as long as it was.
    async fn throughput(&self, farm: &Farm, args: &Args) -> f64 {
        sleep(SETTLING).await;
        let before = self.finished();
        // A round ends early rather than drain the queue.
        let most = before + u64::from(args.queued) / 2;
        let mut progress = self.progress.subscribe();
        self.allow(most);
        progress.wait_for(|it| it.0 > before).await.unwrap();
        let began = Instant::now();
        drop(
            timeout(Duration::from_secs(args.round_secs), progress.wait_for(|it| it.0 >= most))
                .await,
        );
        let (jobs, secs) = (self.finished() - before, began.elapsed().as_secs_f64());
        self.allow(0);
        farm.add_jobs(jobs as u32).await;
        jobs as f64 / secs
    }
}

async fn work(mut worker: Worker, progress: watch::Sender<(u64, u64)>) {
    worker.state.boot += 1;
    let mut news = progress.subscribe();
    loop {
        let may_finish = |(finished, allowed): &(u64, u64)| finished < allowed;
        let is_full = worker.state.attempts.len() as u32 >= worker.state.worker.slots;
        let patience = if is_full { Duration::from_secs(2) } else { Duration::ZERO };
        let finishes = timeout(patience, news.wait_for(may_finish)).await.is_ok();
        for report in worker.state.attempts.iter_mut().filter(|_| finishes) {
            report.result = Some(success());
        }
        let reply = worker.poll(if is_full { 0.0 } else { 0.5 }).await;
        progress.send_modify(|progress| progress.0 += reply.acknowledged.len() as u64);
    }
}

/// Holds the event stream and fetches its page at each event, one fetch at a time, like the script.
async fn board(farm: Farm, token: String, address: String, fetches: Arc<AtomicU64>) {
    let job = address.strip_prefix("/jobs/").map(|id| format!("?job={id}")).unwrap_or_default();
    let mut events = farm.get(&token, &format!("/events{job}")).await;
    let (stale, mut is_stale) = mpsc::channel(1);
    let listen = async {
        while let Some(chunk) = events.chunk().await.unwrap() {
            if String::from_utf8_lossy(&chunk).contains("refresh") {
                // If it is full, a fetch is due already.
                _ = stale.try_send(());
            }
        }
    };
    let fetch = async {
        while is_stale.recv().await.is_some() {
            farm.get(&token, &address).await.error_for_status().unwrap().bytes().await.unwrap();
            fetches.fetch_add(1, Ordering::Relaxed);
        }
    };
    tokio::select! { () = listen => {}, () = fetch => {} }
}

/// Asks for a run's expected end ten times a second, which is more than forecasts' budget allows.
async fn forecasts(farm: Farm, fetches: Arc<AtomicU64>) {
    let get = async |address: &str| -> Value {
        farm.get(&farm.admin_token, address).await.error_for_status().unwrap().json().await.unwrap()
    };
    loop {
        let run = &get("/api/v1/runs?state=running&limit=1").await["items"][0]["id"];
        get(&format!("/api/v1/runs/{run}")).await;
        fetches.fetch_add(1, Ordering::Relaxed);
        sleep(Duration::from_millis(100)).await;
    }
}

/// Says whether, in the median, open boards and forecasts cost as little as they should.
pub(crate) async fn measure(farm: &Farm, fleet: &Fleet, pages: &[String], args: &Args) -> bool {
    let tokens = [farm.admin_token.clone(), farm.token("member", &PROJECTS[..1]).await];
    let open_boards = |fetches: Arc<AtomicU64>| {
        let open = |index: usize| {
            let (token, page) = (&tokens[index / pages.len() % 2], &pages[index % pages.len()]);
            board(farm.clone(), token.clone(), page.clone(), fetches.clone())
        };
        (0..args.boards as usize).map(open).collect()
    };
    let ask = |fetches| JoinSet::from_iter([forecasts(farm.clone(), fetches)]);
    let with_boards =
        compare(farm, fleet, args, &format!("{} boards", args.boards), open_boards).await;
    let with_forecasts = compare(farm, fleet, args, "forecasts", ask).await;
    with_boards.is_none_or(|ratio| ratio > LEAST_WITH_BOARDS)
        && with_forecasts.is_none_or(|ratio| ratio > LEAST_WITH_FORECASTS)
}

/// Prints each pair of rounds, and returns the median of throughput with readers over that without.
async fn compare(
    farm: &Farm,
    fleet: &Fleet,
    args: &Args,
    name: &str,
    start_readers: impl Fn(Arc<AtomicU64>) -> JoinSet<()>,
) -> Option<f64> {
    let with_readers = async || {
        let (fetches, began) = (Arc::new(AtomicU64::new(0)), Instant::now());
        let mut readers = start_readers(fetches.clone());
        let rate = fleet.throughput(farm, args).await;
        assert!(readers.try_join_next().is_none(), "a reader has stopped");
        readers.shutdown().await;
        (rate, fetches.load(Ordering::Relaxed) as f64 / began.elapsed().as_secs_f64())
    };
    let mut ratios = Vec::new();
    for round in 0..args.rounds {
        // Each goes first in turn, so that a drift favours neither.
        let (alone, (watched, fetches)) = if round % 2 == 0 {
            (fleet.throughput(farm, args).await, with_readers().await)
        } else {
            let watched = with_readers().await;
            (fleet.throughput(farm, args).await, watched)
        };
        let ratio = watched / alone;
        println!(
            "{alone:.0} jobs/s alone, {watched:.0} with {name} ({fetches:.1} pages/s): ratio {ratio:.3}"
        );
        ratios.push(ratio);
    }
    ratios.sort_by(f64::total_cmp);
    let median = ratios.get(ratios.len().saturating_sub(1) / 2).copied();
    median.inspect(|ratio| println!("median ratio with {name}: {ratio:.3}"))
}
