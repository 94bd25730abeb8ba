//! Who is calling and what they may do: users, tokens, logins and the audit log.
//!
//! A credential is exchanged for a [`Caller`], and [`Access::authorise`] turns that into the
//! [`Authorised`] proof that the other parts ask for.

mod audit;
mod authorised;
mod caller;
mod directory;
mod grant;
mod login;
mod passwords;
mod projects;
mod provider;
pub(crate) mod secret;
mod sessions;
mod sign_on;
pub(crate) mod sponsors;
mod throttle;
mod tokens;
mod users;

use std::sync::Arc;

use tally_store::Store;

use crate::scheduler::Scheduler;
use crate::settings::CurrentSettings;
use crate::{Config, Shared};

pub(crate) use audit::{Actor, worker_subject};
pub use authorised::{Authorised, Capability, can};
pub use caller::{Action, Caller};
pub(crate) use directory::Directory;
pub(crate) use grant::{Grant, project_names};
pub use login::Browser;
pub use sessions::Session;
pub use sign_on::SignOn;
pub(crate) use tokens::ensure_token_files;

/// Authenticates and authorises callers, and manages their accounts.
pub struct Access {
    store: Store,
    scheduler: Scheduler,
    directory: Arc<Directory>,
    current: Arc<CurrentSettings>,
    config: Arc<Config>,
    logins: login::Logins,
}

impl Access {
    pub(crate) fn new(shared: &Shared) -> Self {
        Self {
            store: shared.store.clone(),
            scheduler: shared.scheduler.clone(),
            directory: shared.directory.clone(),
            current: shared.current.clone(),
            config: shared.config.clone(),
            logins: login::Logins::default(),
        }
    }
}
