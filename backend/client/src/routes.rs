//! One method for each route, named as the operation is in the OpenAPI document.
//!
//! A line of the table gives the route, the method with the parameters of the path, what else goes
//! into the request, and the reply. The API's tests compare the table with that document.

use reqwest::Method;
use serde_json::Value;
use tally_model::explain::{Decision, Explanation};
use tally_model::nix::{PathInfo, SourceAccess};
use tally_model::spec::{Modification, RunSpec};
use tally_model::text::path_segment;
use tally_model::{
    AttemptId, Blob, Digest, JobId, ReservationId, RunId, TokenId, UserId, WorkerId,
};
use tally_protocol::api::*;
use tally_protocol::nix::*;
use tally_protocol::poll::{Poll, PollReply};
use tally_protocol::programs::ProgramsStatus;

use crate::request::Request;
use crate::{Call, Client, Download, List, LogRead, Upload};

macro_rules! routes {
    ($(under $prefix:literal {$(
        $method:ident $path:literal => $name:ident($($part:ident: $part_type:ty),*)
            $($how:ident($argument:ident: $argument_type:ty))* -> $reply:ty;
    )*})*) => {
        impl Client {$($(
            #[doc = concat!("Calls `", stringify!($method), " ", $prefix, $path, "`.")]
            pub fn $name(&self, $($part: $part_type,)* $($argument: $argument_type),*) -> $reply {
                let path = format!(concat!($prefix, $path), $($part = path_segment(&$part.to_string())),*);
                Request::new(self, Method::$method, &path)$(.$how($argument))*.into()
            }
        )*)*}

        /// Every route that has a method, such as `GET /api/v1/jobs/{id}`.
        #[cfg(feature = "testing")]
        pub const ROUTES: &[&str] = &[$($(concat!(stringify!($method), " ", $prefix, $path),)*)*];
    };
}

routes! {
    under "/api/v1" {
        // Runs
        POST "/runs" => submit_run() json(spec: &RunSpec) -> Call<Submitted>;
        GET "/runs" => list_runs() query(filter: &RunFilter) -> List<Run>;
        GET "/runs/{id}" => get_run(id: RunId) query(wait: RunWait) -> Call<Run>;
        PATCH "/runs/{id}" => modify_run(id: RunId) json(change: &Modification) -> Call<Modified>;
        GET "/runs/{id}/starts" => list_starts(id: RunId) query(from: StartsQuery) -> Call<Starts>;
        POST "/runs/{id}/cancel" => cancel_run(id: RunId) -> Call<Affected>;
        POST "/runs/{id}/retry" => retry_run(id: RunId) -> Call<Affected>;
        PUT "/runs/{id}/priority" => prioritize_run(id: RunId) -> Call<Affected>;
        DELETE "/runs/{id}/priority" => deprioritize_run(id: RunId) -> Call<Affected>;
        PUT "/runs/{id}/pin" => pin_run(id: RunId) -> Call<Run>;
        DELETE "/runs/{id}/pin" => unpin_run(id: RunId) -> Call<Run>;
        GET "/runs/{id}/changes" => get_changes(id: RunId) -> Call<RunChanges>;

        // Builds and tasks
        POST "/builds" => submit_build() json(spec: &BuildSpec) -> Call<Submitted>;
        POST "/runs/{id}/targets" => add_targets(id: RunId)
            json(targets: &MoreTargets) -> Call<Submitted>;
        GET "/runs/{id}/targets" => list_targets(id: RunId) -> List<Target>;
        GET "/tasks" => list_tasks() -> List<Task>;
        GET "/tasks/{project}/{name}/refs" => list_refs(project: &str, name: &str) -> List<TaskRef>;
        GET "/tasks/{project}/{name}/latest" => get_release(project: &str, name: &str)
            query(wanted: &ReleaseQuery) -> Call<Release>;
        POST "/tasks/{project}/{name}/runs" => start_task(project: &str, name: &str)
            json(trigger: &Trigger) -> Call<Submitted>;

        // Jobs
        GET "/jobs" => list_jobs() query(filter: &JobFilter) -> List<Job>;
        GET "/finished-jobs" => search_finished_jobs() query(search: &JobSearch) -> List<Job>;
        GET "/jobs/{id}" => get_job(id: JobId) -> Call<JobDetail>;
        GET "/jobs/{id}/explanation" => explain_job(id: JobId) -> Call<Explanation>;
        GET "/jobs/{id}/decision" => get_decision(id: JobId)
            query(which: DecisionQuery) -> Call<Decision>;
        GET "/jobs/{id}/snapshot" => get_snapshot(id: JobId)
            query(which: DecisionQuery) -> Call<Value>;
        GET "/jobs/{id}/rescore" => rescore_job(id: JobId)
            query(which: DecisionQuery) query(policy: &RescoreQuery) -> Call<Rescored>;
        GET "/jobs/{id}/log" => read_log(id: JobId) query(part: &LogQuery) -> LogRead;
        POST "/jobs/{id}/cancel" => cancel_job(id: JobId) -> Call<Affected>;
        POST "/jobs/{id}/retry" => retry_job(id: JobId) -> Call<Affected>;
        PUT "/jobs/{id}/priority" => prioritize_job(id: JobId) -> Call<Affected>;
        DELETE "/jobs/{id}/priority" => deprioritize_job(id: JobId) -> Call<Affected>;
        POST "/jobs/{id}/dispatch" => dispatch_job(id: JobId)
            json(to: &Dispatch) -> Call<Dispatched>;

        // The farm as a whole
        GET "/overview" => get_overview() -> Call<Overview>;
        GET "/queue" => get_queue() query(filter: &QueueFilter) -> Call<Queue>;
        GET "/policy" => get_policy() -> Call<Policy>;
        GET "/policy/influence" => get_influence() -> Call<Influence>;
        POST "/policy/reload" => reload_policy() -> Call<Policy>;
        POST "/policy/trial" => try_draft() json(draft: &Draft) -> Call<Trial>;
        GET "/search" => search() query(query: &SearchQuery) -> Call<Found>;
        GET "/projects" => list_projects() -> Call<Vec<Project>>;
        PUT "/projects/{name}" => create_project(name: &str) -> Call<Project>;
        DELETE "/projects/{name}" => delete_project(name: &str) -> Call<Project>;
        GET "/advice" => get_advice() -> Call<Advice>;
        GET "/workload" => export_workload() query(query: &WorkloadQuery) -> Call<ExportedWorkload>;
        GET "/estimates" => get_estimates() -> Call<Estimates>;
        GET "/effort" => get_effort() -> Call<Effort>;
        GET "/shares" => list_shares() -> Call<Vec<ProjectShare>>;
        GET "/activity" => get_activity() query(span: &ActivityQuery) -> Call<Vec<ActivityPoint>>;
        GET "/usage" => get_usage() query(query: &UsageQuery) -> Call<UsageReport>;
        GET "/programs" => get_programs() -> Call<ProgramsStatus>;
        GET "/config" => list_settings() -> Call<Vec<Setting>>;
        PUT "/config/{key}" => set_config(key: &str) json(value: &NewValue) -> Call<Setting>;
        DELETE "/config/{key}" => unset_config(key: &str) -> Call<Setting>;
        GET "/openapi.json" => get_document() -> Call<Value>;

        // Workers, resources and reservations
        GET "/workers" => list_workers() -> List<Worker>;
        POST "/workers/{id}/{action}" => act_on_worker(id: WorkerId, action: WorkerAction)
            json(note: &WorkerNote) -> Call<WorkerChanged>;
        PUT "/workers/{id}/projects" => limit_worker(id: WorkerId)
            json(projects: &WorkerProjects) -> Call<WorkerChanged>;
        PATCH "/workers/{id}/labels" => label_worker(id: WorkerId)
            json(change: &WorkerLabels) -> Call<WorkerChanged>;
        GET "/resources" => list_resources() -> Call<Vec<Resource>>;
        PUT "/resources/{name}" => set_resource(name: &str)
            query(holder: &ResourceHolder) json(count: &NewCount) -> Call<Vec<Resource>>;
        DELETE "/resources/{name}" => unset_resource(name: &str)
            query(holder: &ResourceHolder) -> Call<Vec<Resource>>;
        GET "/reservations" => list_reservations() -> Call<Vec<Reservation>>;
        POST "/reservations" => reserve() json(new: &NewReservation) -> Call<Reservation>;
        DELETE "/reservations/{id}" => release(id: ReservationId) -> Call<Reservation>;

        // Tokens and users
        POST "/tokens" => create_token() json(new: &NewToken) -> Call<IssuedToken>;
        GET "/tokens" => list_tokens() -> List<Token>;
        DELETE "/tokens/{id}" => revoke_token(id: TokenId) -> Call<Token>;
        GET "/me" => get_own_token() -> Call<Token>;
        POST "/login-links" => create_login_link() -> Call<LoginLink>;
        POST "/users" => create_user() json(new: &NewUser) -> Call<User>;
        GET "/users" => list_users() -> List<User>;
        GET "/users/{id}" => get_user(id: UserId) -> Call<User>;
        PATCH "/users/{id}" => change_user(id: UserId) json(change: &UserChange) -> Call<User>;
        DELETE "/users/{id}" => remove_user(id: UserId) -> Call<User>;
        GET "/audit" => list_audit_entries() query(filter: &AuditFilter) -> List<AuditEntry>;

        // What only workers call
        POST "/enrol" => enrol() json(enrolment: &Enrolment) -> Call<Credential>;
        POST "/enrol/proof" => prove() json(challenge: &Challenge) -> Call<Proof>;
        POST "/poll" => poll() json(state: &Poll) -> Call<PollReply>;
        POST "/attempts/{id}/log" => append_log(id: AttemptId)
            query(at: LogAppend) bytes(text: Vec<u8>) -> Call<LogLength>;
        POST "/attempts/{id}/targets" => add_evaluated_targets(id: AttemptId)
            query(worker: &Uploader) json(targets: &MoreTargets) -> Call<Submitted>;
        GET "/attempts/{id}/source-access" => get_source_access(id: AttemptId)
            query(worker: &Uploader) -> Call<SourceAccess>;
        PUT "/attempts/{id}/revision" => pin_revision(id: AttemptId)
            query(worker: &Uploader) json(found: &Revision) -> Call<Revision>;

        // Blobs
        POST "/blobs/missing" => find_missing_blobs() json(digests: &Digests) -> Call<Digests>;
        PUT "/blobs/{digest}" => put_blob(digest: Digest) stream(content: Upload) -> Call<Blob>;
        GET "/blobs/{digest}" => get_blob(digest: Digest) -> Download;

        // Store paths
        GET "/nix/cache" => describe_cache() -> Call<CacheInfo>;
        GET "/nix/trusted-keys" => list_trusted_keys() -> Call<Vec<String>>;
        POST "/nix/missing" => find_missing_paths() json(paths: &Paths) -> Call<Paths>;
        POST "/nix/closure" => get_closure() json(roots: &Paths) -> Call<Closure>;
        POST "/nix/info" => get_path_infos() json(paths: &Paths) -> Call<PathInfos>;
        GET "/nix/info/{hash}" => get_path_info_by_hash(hash: &str) -> Call<PathInfo>;
        POST "/nix/forecast" => get_forecast() json(wanted: &ForecastQuery) -> Call<Forecast>;
        POST "/nix/export" => export_paths() json(paths: &Paths) -> Download;
        POST "/nix/paths" => import_paths()
            query(uploader: &Uploader) stream(bundle: Upload) -> Call<Paths>;
        POST "/nix/verify" => verify_paths() query(from: &VerificationQuery) -> Call<Verification>;
    }
    under "/cache" {
        GET "/nix-cache-info" => nix_cache_info() -> Download;
        GET "/{name}" => narinfo(name: &str) -> Download;
        PUT "/{name}" => put_narinfo(name: &str) bytes(narinfo: Vec<u8>) -> Download;
        GET "/nar/{name}" => nar(name: &str) -> Download;
        PUT "/nar/{name}" => put_nar(name: &str) stream(content: Upload) -> Download;
        GET "/log/{name}" => build_log(name: &str) -> Download;
    }
    under "" {
        GET "/healthz" => health() -> Download;
        GET "/metrics" => metrics() -> Download;
    }
}

impl Client {
    /// The address under which Nix finds the farm's binary cache.
    pub fn substituter_url(&self) -> String {
        format!("{}/cache", self.url())
    }
}
