//! The links `result`, `result-1`, `result-dev` and so on, named and guarded as Nix does it.

use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::{fs, io};

use tally_model::failure::{Failure, Result};
use tally_model::nix::{STORE_DIR, StorePath};

use super::Built;
use crate::daemon::Connection;

#[derive(Default)]
pub struct Links(Vec<(PathBuf, StorePath)>);

impl Links {
    /// Names the links, and finds out before the build whether something is in their way.
    pub fn plan(first: &Path, built: &[Built]) -> Result<Self> {
        let first =
            path::absolute(first).map_err(|error| Failure::bad_input(error).at("the link"))?;
        let mut links = Vec::new();
        for (position, Built { outputs, .. }) in built.iter().enumerate() {
            for (output, path) in outputs {
                let mut link = first.components().as_path().as_os_str().to_owned();
                if position > 0 {
                    link.push(format!("-{position}"));
                }
                if output != "out" {
                    link.push(format!("-{output}"));
                }
                check_replaceable(link.as_ref())?;
                links.push((link.into(), path.clone()));
            }
        }
        Ok(Self(links))
    }

    /// Makes each link a root, which keeps its path from the garbage collector.
    pub(super) async fn make(&self, store: &mut Connection) -> Result {
        for (link, path) in &self.0 {
            let failed = |cause| Failure::failed(cause).at(format!("linking {}", link.display()));
            check_replaceable(link)?;
            replace(link, path).map_err(|error| failed(error.to_string()))?;
            store.add_indirect_root(link).await.map_err(|error| failed(error.to_string()))?;
        }
        Ok(())
    }
}

fn check_replaceable(link: &Path) -> Result {
    let is_a_result = fs::read_link(link).is_ok_and(|target| target.starts_with(STORE_DIR));
    if is_a_result || link.symlink_metadata().is_err() {
        return Ok(());
    }
    Err(Failure::bad_input(format!(
        "{} exists and is no link into the Nix store; move it away, or link elsewhere with --out-link",
        link.display()
    )))
}

/// At no moment is there no link.
fn replace(link: &Path, target: &StorePath) -> io::Result<()> {
    let directory = link.parent().unwrap_or(link);
    fs::create_dir_all(directory)?;
    let new = tempfile::Builder::new().make_in(directory, |new| symlink(target.as_str(), new))?;
    new.persist(link).map_err(|failed| failed.error)
}
