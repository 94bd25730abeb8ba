//! The log of who did what.

use serde::{Deserialize, Serialize};
use tally_model::{Identity, Timestamp, words};
use utoipa::{IntoParams, ToSchema};

words! {
    /// What the audit log records.
    AuditAction {
        /// A browser logged in.
        Login = "login",
        /// A browser was refused.
        FailedLogin = "failed_login",
        /// A login link was made.
        CreateLoginLink = "create_login_link",
        /// A token was issued.
        CreateToken = "create_token",
        /// A token was revoked.
        RevokeToken = "revoke_token",
        /// A user was added.
        CreateUser = "create_user",
        /// A user's password, role or projects were set.
        ChangeUser = "change_user",
        /// A user was removed.
        RemoveUser = "remove_user",
        /// A project was created by name.
        CreateProject = "create_project",
        /// A project was deleted.
        DeleteProject = "delete_project",
        /// A run was submitted.
        Submit = "submit",
        /// A task was started by hand.
        StartTask = "start_task",
        /// A job or run was cancelled.
        Cancel = "cancel",
        /// A job or run was retried.
        Retry = "retry",
        /// A job or run was put ahead of other work.
        Prioritize = "prioritize",
        /// The priority of a job or run was undone.
        Unprioritize = "unprioritize",
        /// A run was pinned, so that it never expires.
        Pin = "pin",
        /// The pin was taken from a run.
        Unpin = "unpin",
        /// The config was read again.
        ReloadConfig = "reload_config",
        /// A run was modified.
        Modify = "modify",
        /// A job was sent to a worker by hand.
        Dispatch = "dispatch",
        /// A worker got a credential of its own.
        EnrolWorker = "enrol_worker",
        /// A worker was approved.
        ApproveWorker = "approve_worker",
        /// A worker was paused.
        PauseWorker = "pause_worker",
        /// A worker was resumed.
        ResumeWorker = "resume_worker",
        /// A worker was told to drain.
        DrainWorker = "drain_worker",
        /// A worker was removed.
        RemoveWorker = "remove_worker",
        /// A worker's attempts of unknown fate were abandoned.
        AbandonAttempts = "abandon_attempts",
        /// A worker's projects were set.
        LimitWorker = "limit_worker",
        /// A worker's labels were changed.
        LabelWorker = "label_worker",
        /// The count of a resource was set.
        SetResource = "set_resource",
        /// A reservation was made.
        Reserve = "reserve",
        /// A reservation was ended early.
        Release = "release",
        /// A setting was changed while running.
        SetConfig = "set_config",
    }
}

/// Something that somebody did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AuditEvent {
    pub at: Timestamp,
    /// The name of who did it.
    pub actor: String,
    /// Who that was. Absent for the service itself, and for whoever failed to log in.
    pub identity: Option<Identity>,
    pub action: AuditAction,
    /// To what, such as `run 7`, `job 12`, `token 3` or `user ann`.
    pub subject: String,
    /// More about it, for people. It may be empty.
    pub detail: String,
}

/// An entry of the audit log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    /// Its place in the log. Later entries have higher ids.
    pub id: i64,
    #[serde(flatten)]
    pub event: AuditEvent,
}

/// Which entries of the audit log to list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AuditFilter {
    /// Only what was done under this name.
    pub actor: Option<String>,
    #[param(inline)]
    #[serde(default, deserialize_with = "action_in_any_case")]
    pub action: Option<AuditAction>,
    /// Only what was done to this, such as `run 7`.
    pub subject: Option<String>,
}

impl AuditAction {
    /// Reads one as a person types it into a filter.
    pub fn typed(text: &str) -> Result<Self, String> {
        text.trim().to_lowercase().parse()
    }
}

fn action_in_any_case<'de, D: serde::Deserializer<'de>>(
    from: D,
) -> Result<Option<AuditAction>, D::Error> {
    let text = Option::<String>::deserialize(from)?;
    text.as_deref().map(AuditAction::typed).transpose().map_err(serde::de::Error::custom)
}
