//! A farm on which one project has left a marker in every kind of text, beside another's work.

use axum::Router;
use serde_json::{Value, json};
use tally_client::{Client, Upload};
use tally_model::nix::StorePath;
use tally_model::{AttemptId, Digest, File, Outcome};
use tally_nix::{hash, nar};
use tally_protocol::api::{Role, Submitted};
use tally_protocol::nix::{Trigger, Uploader};
use tally_protocol::poll::{Assignment, AttemptResult};
use tally_service::{Config, Program, Service, TaskConfig};

use super::nix::{call, put_derivation, put_output, put_path, take};
use super::{Farm, Worker, typed};

/// It is the name of the project that has it everywhere else too.
pub const MARKER: &str = "zqmark";
/// The project that must never see it.
pub const OTHER: &str = "other";
/// No run, job, attempt or worker has a higher id.
pub const LAST_ID: u32 = 16;
/// The workers, each named for what the marked project has done to it.
pub const WORKERS: [&str; 3] = ["used", "crowded", "benched"];

/// A farm in which one project has put a marker in all its text.
pub struct Marked {
    pub farm: Farm,
    /// The token of a member of the marked project.
    pub owner: String,
    /// Those of a viewer and a member of the other one.
    pub others: [String; 2],
    /// A file of the marked project's, which holds the marker.
    pub digest: Digest,
    /// A store path of its, with the marker in its content and signatures, and not in its name.
    pub path: StorePath,
    /// A derivation that it has built, and that is named with the marker.
    pub derivation: StorePath,
    /// The one that is benched, and the others.
    workers: (Worker, [Worker; 2]),
}

impl Marked {
    /// Serves the API and more routes beside it.
    pub async fn start(more: fn(Service) -> Router) -> Self {
        let farm = Farm::start_with(configure, more).await;
        let owner = token(&farm, Role::Member, MARKER).await;
        let others =
            [token(&farm, Role::Viewer, OTHER).await, token(&farm, Role::Member, OTHER).await];
        let [own, other] = [&owner, &others[1]].map(|it| Client::new(&farm.url, it).unwrap());
        let mut used = worker(&farm, "used").await;
        let digest = put_file(&own).await;
        let (mut info, content) = nar::from_text("private", MARKER.as_bytes(), Vec::new()).unwrap();
        info.signatures.push(format!("{MARKER}:AAAA"));
        put_path(&own, Uploader::default(), &info, &content).await;

        let derivation = build_both(&own, &other, &mut used).await;
        run_commands(&farm, [&own, &other], &mut used, digest).await;
        let crowded = crowd(&farm, [&own, &other]).await;
        hold_shared_job(&own, &other, &mut used).await;
        let stranded = json!({ "features": [MARKER], "system": MARKER, "programs": [MARKER] });
        submit(&own, [job(MARKER, MARKER, stranded)]).await;
        own.start_task(MARKER, MARKER, &Trigger::default()).await.unwrap();
        let reservation =
            json!({ "project": MARKER, "worker": "used", "until": "2999-01-01T00:00:00Z" });
        farm.admin.reserve(&typed(reservation)).await.unwrap();

        // The other project's job there waits for the resource, once the worker is back.
        submit(&own, [job(MARKER, "benched", json!({}))]).await;
        submit(&other, [job("waits", "benched", json!({ "resources": { "licence": 1 } }))]).await;
        let workers = (worker(&farm, "benched").await, [used, crowded]);
        let mut marked = Self { farm, owner, others, digest, path: info.path, derivation, workers };
        marked.keep_up().await;
        marked
    }

    /// Keeps the workers online, and benches one again if its spell is over.
    pub async fn keep_up(&mut self) {
        let (benched, others) = &mut self.workers;
        for worker in others {
            worker.poll(0.0).await;
        }
        let workers = self.farm.admin.list_workers().all().await.unwrap();
        if workers.iter().all(|worker| worker.state.as_str() != "benched") {
            let attempt = take(benched).await.attempt;
            let message = format!("cannot write {MARKER}.drv: No space left on device");
            let fault = AttemptResult::new(Outcome::WorkerFault, message);
            benched.finish(attempt, AttemptResult { blameless: true, ..fault }).await;
        }
        benched.poll(0.0).await;
    }
}

/// The activation filter refuses one derivation, and quotes all that it was told.
fn configure(config: &mut Config) {
    let [project, name, flake] =
        [MARKER, MARKER, "git+https://example.invalid/zqmark"].map(String::from);
    let patterns = vec![MARKER.into()];
    config.live.tasks.push(TaskConfig { project, name, flake, patterns, ..TaskConfig::default() });
    config.live.scheduler.resources.insert("licence".into(), 1);
    let script = r#"told=$(cat); case $told in *refused.drv*)
        echo "$told" | grep -o '"\(project\|submitter\|task\)":"[^"]*"' | tr -d '\n'; exit 1; esac"#;
    let command = ["sh", "-c", script].map(Into::into).into();
    config.live.programs.activation =
        Program { command, ..config.live.programs.activation.clone() };
}

async fn token(farm: &Farm, role: Role, project: &str) -> String {
    let new = json!({ "name": project, "role": role, "projects": [project] });
    farm.admin.create_token(&typed(new)).await.unwrap().secret
}

async fn worker(farm: &Farm, name: &str) -> Worker {
    let mut worker = farm.worker(name).await;
    worker.state.worker.can_fetch = false;
    worker.state.worker.programs.insert(MARKER.into(), true);
    // Only the first does Nix work.
    worker.state.worker.nix.take_if(|_| name != "used");
    worker
}

fn job(name: &str, worker: &str, mut more: Value) -> Value {
    (more["name"], more["command"]) = (name.into(), format!("echo {name}").into());
    (more["workers"], more["env"]) = (json!([worker]), json!({ "NAME": name }));
    more
}

async fn submit<const N: usize>(client: &Client, jobs: [Value; N]) -> Submitted {
    let spec = json!({ "task": jobs[0]["name"], "jobs": jobs.as_slice() });
    client.submit_run(&typed(spec)).await.unwrap()
}

async fn prioritize(farm: &Farm, Submitted { run, .. }: Submitted) {
    farm.admin.prioritize_run(run).await.unwrap();
}

async fn put_file(client: &Client) -> Digest {
    let digest = hash::sha256(MARKER.as_bytes());
    client.put_blob(digest, Upload::new(MARKER.as_bytes())).await.unwrap();
    digest
}

/// Uploads a derivation, and starts a run of it under a label.
async fn build(client: &Client, name: &str, label: &str) -> StorePath {
    let derivation = put_derivation(client, name).await;
    let spec =
        json!({ "task": label, "targets": [{ "attribute": label, "derivation": derivation }] });
    client.submit_build(&typed(spec)).await.unwrap();
    derivation
}

/// Builds one derivation for the marked project, which it returns, and one for both.
async fn build_both(own: &Client, other: &Client, worker: &mut Worker) -> StorePath {
    let derivation = build(own, MARKER, MARKER).await;
    build(own, "common", MARKER).await;
    build(other, "common", OTHER).await;
    for _ in 0..2 {
        let assignment = take(worker).await;
        let result = put_output(worker, &assignment).await;
        finish(worker, assignment.attempt, result);
    }
    call(worker).await;
    derivation
}

/// Has the worker's next call report a result, so that no assignment in the reply is missed.
fn finish(worker: &mut Worker, attempt: AttemptId, result: AttemptResult) {
    worker.state.attempts.iter_mut().find(|it| it.id == attempt).unwrap().result = Some(result);
}

/// The other project's job goes first, with the marked ones as its runners-up. Of those one
/// succeeds, one fails, and one is skipped.
async fn run_commands(
    farm: &Farm,
    [own, other]: [&Client; 2],
    worker: &mut Worker,
    digest: Digest,
) {
    let file = File {
        path: MARKER.parse().unwrap(),
        digest,
        bytes: MARKER.len() as u64,
        executable: false,
    };
    let [made, failed, skipped] = ["made", "failed", "skipped"].map(|it| format!("{MARKER}-{it}"));
    let jobs = [
        job(&made, "used", json!({ "inputs": [MARKER], "outputs": [MARKER] })),
        job(&failed, "used", json!({})),
        job(&skipped, "used", json!({ "needs": [failed] })),
    ];
    let spec = json!({ "task": MARKER, "files": [file], "jobs": jobs });
    own.submit_run(&typed(spec)).await.unwrap();
    prioritize(farm, submit(other, [job("first", "used", json!({}))]).await).await;
    for _ in 0..3 {
        let Assignment { attempt, name, .. } = take(worker).await;
        let mut result = AttemptResult::new(Outcome::Succeeded, "");
        result.measured.build_secs = Some(1.0);
        if name == made {
            result.outputs.push(file.clone());
        } else if name == failed {
            result = AttemptResult::new(Outcome::Failed, format!("{MARKER} went wrong"));
        }
        finish(worker, attempt, result);
    }
}

/// A marked job runs with the farm's one licence. The other slot is kept for a wider marked job,
/// and the other project's job waits for it.
async fn crowd(farm: &Farm, [own, other]: [&Client; 2]) -> Worker {
    let mut worker = worker(farm, "crowded").await;
    worker.state.worker.slots = 2;
    submit(own, [job(MARKER, "crowded", json!({ "resources": { "licence": 1 } }))]).await;
    take(&mut worker).await;
    prioritize(farm, submit(own, [job(MARKER, "crowded", json!({ "cores": 2 }))]).await).await;
    call(&mut worker).await;
    submit(other, [job("crowded out", "crowded", json!({}))]).await;
    worker
}

/// Both want a derivation, about which the filter is asked in the marked project's name.
async fn hold_shared_job(own: &Client, other: &Client, worker: &mut Worker) {
    build(own, "refused", MARKER).await;
    for _ in 0..600 {
        call(worker).await;
        let queue = json!(own.get_queue(&Default::default()).await.unwrap());
        if queue.to_string().contains("the activation filter said") {
            build(other, "refused", OTHER).await;
            return;
        }
    }
    panic!("the filter has not refused the job");
}
