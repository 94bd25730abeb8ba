//! Calls the service's parts as a handler does: it authorises the caller, and passes the proof on.

use std::io;
use std::ops::{Deref, Range};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::Stream;
use tally_model::explain::Explanation;
use tally_model::nix::PathInfo;
use tally_model::spec::Modification;
use tally_model::*;
use tally_protocol::api::*;
use tally_protocol::nix::{self, *};
use tally_protocol::poll::{Poll, PollReply};
use tally_protocol::programs::ProgramsStatus;
use tally_service::{
    Access, Action, Authorised, Caller, Content, Feed, Incident, NarFile, Result, Service, Session,
    Target, can,
};

#[derive(Clone)]
pub(crate) struct Driver(pub(crate) Service);

/// Logging in takes no proof.
impl Deref for Driver {
    type Target = Arc<Access>;

    fn deref(&self) -> &Arc<Access> {
        &self.0.access
    }
}

pub(crate) trait Upload: Stream<Item = io::Result<Bytes>> + Send {}
impl<T: Stream<Item = io::Result<Bytes>> + Send> Upload for T {}

macro_rules! calls {
    () => {};
    (async fn $name:ident = $part:ident.$method:ident($($arg:ident: $type:ty),*) -> $reply:ty; $($rest:tt)*) => {
        pub(crate) async fn $name(&self, caller: &Caller, $($arg: $type),*) -> Result<$reply> {
            self.0.$part.$method(&self.0.access.authorise(caller)?, $($arg),*).await
        }
        calls! { $($rest)* }
    };
    (fn $name:ident = $part:ident.$method:ident($($arg:ident: $type:ty),*) -> $reply:ty; $($rest:tt)*) => {
        pub(crate) fn $name(&self, caller: &Caller, $($arg: $type),*) -> Result<$reply> {
            self.0.$part.$method(&self.0.access.authorise(caller)?, $($arg),*)
        }
        calls! { $($rest)* }
    };
}

impl Driver {
    calls! {
        async fn audit_log = access.audit_log(filter: &AuditFilter, paging: Paging) -> Page<AuditEntry>;
        async fn change_user = access.change_user(id: UserId, change: UserChange) -> User;
        async fn create_project = access.create_project(name: &str) -> Project;
        async fn create_token = access.create_token(new: NewToken) -> IssuedToken;
        async fn create_user = access.create_user(new: NewUser) -> User;
        async fn login_link = access.login_link() -> LoginLink;
        async fn remove_user = access.remove_user(id: UserId) -> User;
        async fn revoke_token = access.revoke_token(id: TokenId) -> Token;
        fn tokens = access.tokens(paging: Paging) -> Page<Token>;
        fn users = access.users(paging: Paging) -> Page<User>;
        async fn blob = artifacts.blob(digest: Digest) -> (u64, Content);
        fn cache_info = artifacts.cache_info() -> CacheInfo;
        async fn closure = artifacts.closure(asked: Paths) -> Closure;
        async fn export_paths = artifacts.export_paths(asked: Paths) -> Content;
        async fn forecast = artifacts.forecast(asked: ForecastQuery) -> Forecast;
        async fn import_paths = artifacts.import_paths(uploader: Uploader, bundle: impl Upload) -> Paths;
        async fn missing_blobs = artifacts.missing_blobs(asked: Digests) -> Digests;
        async fn missing_paths = artifacts.missing_paths(asked: Paths) -> Paths;
        async fn path_info_by_hash = artifacts.path_info_by_hash(hash: &str) -> PathInfo;
        async fn path_infos = artifacts.path_infos(asked: Paths) -> PathInfos;
        async fn put_blob = artifacts.put_blob(digest: Digest, content: impl Upload) -> Blob;
        async fn put_narinfo = artifacts.put_narinfo(hash: &str, encoding: &str, body: Bytes) -> ();
        async fn act_on_worker = fleet.act_on_worker(id: WorkerId, action: WorkerAction, note: WorkerNote) -> WorkerChanged;
        async fn limit_worker = fleet.limit_worker(id: WorkerId, projects: WorkerProjects) -> WorkerChanged;
        async fn dispatch = runs.dispatch(job: JobId, to: Dispatch) -> Dispatched;
        async fn enrol = fleet.enrol(enrolment: Enrolment) -> Credential;
        async fn poll = fleet.poll(poll: Poll) -> PollReply;
        async fn release = fleet.release(id: ReservationId) -> Reservation;
        async fn reservations = fleet.reservations() -> Vec<Reservation>;
        async fn reserve = fleet.reserve(new: NewReservation) -> Reservation;
        async fn resources = fleet.resources() -> Vec<Resource>;
        async fn set_resource = fleet.set_resource(name: String, worker: Option<String>, count: Option<u32>) -> Vec<Resource>;
        async fn append_log = logs.append_log(attempt: AttemptId, at: LogAppend, bytes: Bytes) -> LogLength;
        async fn log = logs.log(job: JobId, query: LogQuery) -> LogChunk;
        fn programs = programs.status() -> ProgramsStatus;
        async fn estimates = queries.estimates() -> Estimates;
        async fn explanation = queries.explanation(id: JobId) -> Explanation;
        async fn feed = queries.feed(session: Option<Session>, job: Option<JobId>) -> Feed;
        fn incident = queries.incident() -> Option<Incident>;
        async fn job = queries.job(id: JobId) -> JobDetail;
        async fn jobs = queries.jobs(filter: &JobFilter, paging: Paging) -> Page<Job>;
        async fn queue = queries.queue(filter: QueueFilter) -> Queue;
        async fn run = queries.run(id: RunId, wait: RunWait) -> Run;
        async fn runs = queries.runs(filter: &RunFilter, paging: Paging) -> Page<Run>;
        async fn starts = queries.starts(id: RunId, query: StartsQuery) -> Starts;
        async fn targets = queries.targets(run: RunId, paging: Paging) -> Page<nix::Target>;
        async fn tasks = queries.tasks(paging: Paging) -> Page<Task>;
        async fn workers = queries.workers(paging: Paging) -> Page<Worker>;
        async fn add_evaluated_targets = runs.add_evaluated_targets(attempt: AttemptId, ledger: &str, targets: MoreTargets) -> Submitted;
        async fn add_targets = runs.add_targets(run: RunId, targets: MoreTargets) -> Submitted;
        async fn cancel = runs.cancel(target: Target) -> Affected;
        async fn modify = runs.modify(run: RunId, asked: Modification) -> Modified;
        async fn prioritize = runs.prioritize(target: Target, on: bool) -> Affected;
        async fn retry = runs.retry(target: Target) -> Affected;
        fn policy = settings.policy() -> Policy;
        async fn request_reload = settings.request_reload() -> Policy;
        async fn set_config = settings.set_config(key: &str, value: Option<String>) -> Setting;
        async fn settings = settings.list() -> Vec<Setting>;
    }

    pub(crate) async fn submit(&self, caller: &Caller, json: Bytes) -> Result<Submitted> {
        self.0.runs.submit(&self.0.access.authorise(caller)?, json, None).await
    }

    pub(crate) async fn build(&self, caller: &Caller, spec: BuildSpec) -> Result<Submitted> {
        self.0.runs.build(&self.0.access.authorise(caller)?, spec, None).await
    }

    pub(crate) async fn trigger(
        &self,
        caller: &Caller,
        project: &str,
        name: &str,
        trigger: Trigger,
    ) -> Result<Submitted> {
        self.0.runs.trigger(&self.0.access.authorise(caller)?, project, name, trigger, None).await
    }

    pub(crate) fn nix_cache_info(&self, caller: Option<&Caller>) -> Result<String> {
        self.0.artifacts.nix_cache_info(self.downloader(caller)?.as_ref())
    }

    pub(crate) async fn narinfo(&self, caller: Option<&Caller>, hash: &str) -> Result<String> {
        self.0.artifacts.narinfo(self.downloader(caller)?.as_ref(), hash).await
    }

    pub(crate) async fn nar(&self, caller: Option<&Caller>, name: &str) -> Result<NarFile> {
        self.0.artifacts.nar(self.downloader(caller)?.as_ref(), name).await
    }

    pub(crate) async fn read_nar(
        &self,
        nar: NarFile,
        range: Option<Range<u64>>,
    ) -> Result<Content> {
        self.0.artifacts.read_nar(nar, range).await
    }

    pub(crate) async fn build_log(&self, caller: Option<&Caller>, name: &str) -> Result<Content> {
        self.0.logs.build_log(self.downloader(caller)?.as_ref(), name).await
    }

    pub(crate) fn authorise(&self, caller: &Caller, action: Action) -> Result<()> {
        self.0.access.check(caller, action)
    }

    pub(crate) async fn reload_policy(&self) -> Result<Policy> {
        self.0.settings.reload_policy().await
    }

    pub(crate) fn health(&self) -> Result<()> {
        self.0.health()
    }

    pub(crate) async fn shutdown(&self) {
        self.0.shutdown().await;
    }

    fn downloader(&self, caller: Option<&Caller>) -> Result<Option<Authorised<can::Download>>> {
        caller.map(|caller| self.0.access.authorise(caller)).transpose()
    }
}
