//! Placing a job's inputs in its directory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tally_model::File;

use super::workspace::Workspace;
use crate::attempt::Attempt;
use crate::blobs::Blobs;
use crate::error::Failure;

/// How much is copied between looks at whether the attempt is halted.
const STEP_BYTES: u64 = 32 << 20;

/// One file for each path, the later of two counting.
pub(super) fn resolve(inputs: &[File]) -> Result<Vec<File>, Failure> {
    let by_path: BTreeMap<&Path, _> =
        inputs.iter().map(|file| (file.path.as_ref(), file)).collect();
    for path in by_path.keys() {
        if let Some(parent) = parents(path).find(|parent| by_path.contains_key(parent)) {
            return Err(Failure::of_job(format!(
                "inputs clash: {parent:?} is a file, but {path:?} needs it to be a directory"
            )));
        }
    }
    Ok(by_path.into_values().cloned().collect())
}

fn parents(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty())
}

/// Copies the files out of the cache. A link would let the job change what later jobs get.
pub(super) fn lay_out(
    files: &[File],
    blobs: &Blobs,
    workspace: &Workspace,
    attempt: &Attempt,
) -> Result<(), Failure> {
    let unwritable = Failure::cannot("lay out the job's inputs");
    let give = |path: &Path, mode| {
        fs::set_permissions(path, Permissions::from_mode(mode))?;
        workspace.give(path)
    };
    let directories: BTreeSet<_> =
        files.iter().flat_map(|file| parents(file.path.as_ref())).collect();
    for directory in directories {
        let path = workspace.directory.join(directory);
        fs::create_dir(&path).and_then(|()| give(&path, 0o755)).map_err(&unwritable)?;
    }
    for file in files {
        let path = workspace.directory.join(&file.path);
        let original = blobs.read(file.blob()).map_err(&unwritable)?;
        let mut copy = fs::File::create_new(&path).map_err(&unwritable)?;
        loop {
            attempt.check_halt()?;
            let bytes =
                io::copy(&mut (&original).take(STEP_BYTES), &mut copy).map_err(&unwritable)?;
            attempt.advance(bytes.max(1));
            if bytes < STEP_BYTES {
                break;
            }
        }
        give(&path, if file.executable { 0o755 } else { 0o644 }).map_err(&unwritable)?;
    }
    Ok(())
}
