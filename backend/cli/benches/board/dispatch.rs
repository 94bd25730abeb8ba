//! Synthetic workers, and their throughput with and without open boards.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use tally_api::testing::Worker;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::Args;
use crate::farm::{Farm, PROJECTS, success};

const LEAST_RATIO: f64 = 0.9;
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

/// Prints each pair of rounds, and says whether the boards cost less than a tenth in the median.
pub(crate) async fn measure(farm: &Farm, fleet: &Fleet, pages: &[String], args: &Args) -> bool {
    let tokens = [farm.admin_token.clone(), farm.token("member", &PROJECTS[..1]).await];
    let with_boards = async || {
        let (fetches, began) = (Arc::new(AtomicU64::new(0)), Instant::now());
        let open = |index: usize| {
            let (token, page) = (&tokens[index / pages.len() % 2], &pages[index % pages.len()]);
            board(farm.clone(), token.clone(), page.clone(), fetches.clone())
        };
        let mut boards: JoinSet<_> = (0..args.boards as usize).map(open).collect();
        let rate = fleet.throughput(farm, args).await;
        assert!(boards.try_join_next().is_none(), "a board has lost its stream");
        boards.shutdown().await;
        (rate, fetches.load(Ordering::Relaxed) as f64 / began.elapsed().as_secs_f64())
    };
    let mut ratios = Vec::new();
    for round in 0..args.rounds {
        // Each goes first in turn, so that a drift favours neither.
        let (alone, (watched, fetches)) = if round % 2 == 0 {
            (fleet.throughput(farm, args).await, with_boards().await)
        } else {
            let watched = with_boards().await;
            (fleet.throughput(farm, args).await, watched)
        };
        let (boards, ratio) = (args.boards, watched / alone);
        println!(
            "{alone:.0} jobs/s alone, {watched:.0} with {boards} boards \
             ({fetches:.1} pages/s): ratio {ratio:.3}"
        );
        ratios.push(ratio);
    }
    ratios.sort_by(f64::total_cmp);
    let median = ratios.get(ratios.len().saturating_sub(1) / 2);
    median.inspect(|ratio| println!("median ratio {ratio:.3}"));
    median.is_none_or(|ratio| *ratio > LEAST_RATIO)
}
