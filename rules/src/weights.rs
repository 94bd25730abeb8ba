//! The numbers of the rules in the built-in policies, which are balanced against each other.

/// EstimatedTimeRule: the points of a job that takes no time. Each second costs one.
pub const ESTIMATE_CAP_SECS: f64 = 3600.0;

/// WaitTimeRule: the points for waiting as long as jobs do on average.
pub const WAIT_POINTS_PER_MEAN: f64 = 60.0;
/// WaitTimeRule: the most that waiting earns.
pub const WAIT_CAP: f64 = 4000.0;
/// WaitTimeRule: the mean wait where none is known.
pub const FALLBACK_MEAN_WAIT_SECS: f64 = 60.0;
/// WaitTimeRule: a mean wait below this counts as this.
pub const LEAST_MEAN_WAIT_SECS: f64 = 1.0;

/// QosRule: for a job that a superuser prioritized.
pub const PRIORITIZED_BONUS: f64 = 5000.0;
/// QosRule: for a job that someone is waiting for.
pub const BUILD_REQUEST_BONUS: f64 = 1000.0;
/// QosRule: for a job that an evaluation is blocked on.
pub const IMPORTED_BONUS: f64 = 1000.0;

/// RescoreWaitRule: how many rounds a build waits for a worker's report.
pub const RESCORE_ROUNDS: u64 = 4;

/// ReserveFetchWorkersRule: the penalty when no worker is idle.
pub const FETCH_WORKER_PENALTY: f64 = 300.0;

/// TransferLimitRule: the penalty for a large transfer while its slots are full.
pub const TRANSFER_PENALTY: f64 = 4000.0;
/// TransferLimitRule: an upload up to this size passes full slots.
pub const SMALL_UPLOAD_BYTES: u64 = 1 << 20;

/// ResourceSaturationRule: the penalty for each of its two tests.
pub const SATURATION_PENALTY: f64 = 8600.0;
/// ResourceSaturationRule: above this load a worker is saturated.
pub const CPU_LIMIT_PERCENT: f64 = 80.0;
/// ResourceSaturationRule: the limit of load for a job that mostly waits on the network.
pub const LIGHT_CPU_LIMIT_PERCENT: f64 = 90.0;
/// ResourceSaturationRule: a worker with less than one part in this many free is saturated.
pub const LOW_MEMORY_PARTS: u64 = 10;

/// FairShareRule: the penalty for a project that has all the running work.
pub const FAIR_SHARE_PENALTY: f64 = 500.0;

/// The estimate: the cache's read rate where none is known.
pub const FALLBACK_READ_BPS: f64 = 150e6;
/// The estimate: the cache's write rate where none is known.
pub const FALLBACK_WRITE_BPS: f64 = 140e6;
/// The estimate: the time to fetch one path, apart from its bytes, where none is known.
pub const FALLBACK_PATH_SECS: f64 = 0.18;
/// The estimate: the most that a worker's CPU score speeds a build up or slows it down.
pub const MAX_CPU_RATIO: f64 = 2.0;
/// The estimate: how much each other build on a worker slows a build.
pub const SLOWDOWN_PER_BUILD: f64 = 0.04;

/// CriticalPathRule and FinishRunRule: shorter times count as this, which is 2^-7 s.
pub const SHORTEST_SECS: f64 = 1.0 / 128.0;
/// CriticalPathRule and FinishRunRule: how many doublings of that they tell apart, up to 97 days.
pub const DOUBLINGS: f64 = 30.0;
/// CriticalPathRule: the points for each doubling of the chain.
pub const CHAIN_POINTS_PER_DOUBLING: f64 = 100.0;
/// FinishRunRule: the points for each halving of the work left. Above the chain's, so that of two
/// runs of one job each, the shorter goes first.
pub const RUN_POINTS_PER_HALVING: f64 = 110.0;

/// OverdueRule: a job that has waited this long is overdue.
pub const OVERDUE_SECS: f64 = 6.0 * 3600.0;
/// OverdueRule: the points by then.
pub const OVERDUE_POINTS: f64 = 600.0;

/// PriorityFirstRule: with QosRule's, more than all other shares and the transfer penalty together.
pub const PRIORITY_FIRST_BONUS: f64 = 10_000.0;

/// SoonerElsewhereRule: the least gain that is worth a hold.
pub const LEAST_GAIN_SECS: f64 = 0.001;

/// PreferredWorkerRule: on a worker that the job prefers.
pub const PREFERRED_BONUS: f64 = 500.0;
/// BorrowedWorkerRule: on a worker that has an owner.
pub const BORROWED_PENALTY: f64 = 300.0;
/// HeadroomRule: the points for a worker whose CPU is all free, and again for its memory.
pub const HEADROOM_POINTS: f64 = 500.0;

/// LeastServedRule: more than EstimatedTimeRule and WaitTimeRule can give together.
pub const LEAST_SERVED_BONUS: f64 = 8000.0;

/// RunPriorityRule: the lowest priority, which gets the points of two steps to leave room for a penalty.
pub const LOWEST_PRIORITY: i32 = -100;
/// RunPriorityRule: the points for each step.
pub const POINTS_PER_PRIORITY: f64 = 40.0;
/// SubmissionOrderRule: the points for each later run, which is the least that there is.
pub const POINTS_PER_LATER_RUN: f64 = 0.001;
/// SubmissionOrderRule: runs with more behind them tie, and go by their jobs' ids.
pub const MAX_LATER_RUNS: u32 = 20_000;

/// ProviderRule: how many jobs a provider may name.
pub const PROPOSED_PLACES: u8 = 64;
/// ProviderRule: the points for each place, which exceed any difference among other shares.
pub const POINTS_PER_PLACE: f64 = 20_000.0;
