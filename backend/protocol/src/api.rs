//! The requests and replies of the routes under `/api/v1`.

mod access;
mod advice;
mod audit;
mod blobs;
mod error;
mod fleet;
mod follow;
mod history;
mod insight;
mod logs;
mod paging;
mod policy;
mod queue;
mod runs;
mod search;
mod settings;
mod users;
mod worker;

pub use access::*;
pub use advice::*;
pub use audit::*;
pub use blobs::*;
pub use error::*;
pub use fleet::*;
pub use follow::*;
pub use history::*;
pub use insight::*;
pub use logs::*;
pub use paging::*;
pub use policy::*;
pub use queue::*;
pub use runs::*;
pub use search::*;
pub use settings::*;
pub use users::*;
pub use worker::*;
