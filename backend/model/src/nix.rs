//! Store paths and Nix work. The formats behind them are `tally-nix`'s.

mod flake;
mod git_ref;
mod limits;
mod path_info;
mod store_path;
mod upstream;
mod work;

pub use flake::{EvaluationWork, FetchWork, Remainder, Source, SourceAccess};
pub use git_ref::{GitRef, RunOrigin};
pub use limits::Limits;
pub use path_info::PathInfo;
pub use store_path::{STORE_DIR, StorePath};
pub use upstream::{Origin, Outage};
pub use work::{DerivationWork, Produced, SubstitutionWork};
