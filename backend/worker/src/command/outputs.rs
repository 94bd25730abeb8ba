//! Collecting a job's outputs. The worker may read more than the job may, so it follows no link.

use std::collections::BTreeSet;
use std::fs;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, openat, statat};
use rustix::io::Errno;
use tally_model::worker::MAX_OUTPUT_FILES;
use tally_model::{File, RelativePath};

use super::workspace::Workspace;
use crate::attempt::Attempt;
use crate::blobs::{Blobs, Pinned};
use crate::error::Failure;
use crate::transfer::copy_and_hash;

/// Bounds the search through directories that hold only directories.
const MAX_ENTRIES: usize = 10 * MAX_OUTPUT_FILES;
/// The flags for opening an output. Without `NONBLOCK`, a pipe put there at the last moment would
/// hang the worker.
const OPEN_FLAGS: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

/// Copies the files at and below `wanted` into the cache.
pub(super) fn collect(
    wanted: Vec<RelativePath>,
    workspace: &Workspace,
    blobs: &Arc<Blobs>,
    attempt: &Attempt,
) -> Result<(Vec<File>, Vec<Pinned>), Failure> {
    let root =
        rustix::fs::open(&workspace.directory, OPEN_FLAGS | OFlags::DIRECTORY, Mode::empty())
            .map_err(|_| Failure::of_job("the command removed or replaced its own directory"))?;
    let unwritable = Failure::cannot("keep an output in its cache");
    let (mut files, mut pins) = (Vec::new(), Vec::new());
    for path in list(&root, wanted)? {
        let output = fs::File::from(open(&root, &path)?.0);
        let metadata = output.metadata().map_err(&unwritable)?;
        // A hard link can name a file that the job could not read.
        if !metadata.is_file() || !workspace.belongs_to_job(&metadata) {
            return Err(refuse(&path, "is not a file of the job's own"));
        }
        let mut temp_file = blobs.temp_file().map_err(&unwritable)?;
        let blob = copy_and_hash(output, &mut temp_file, attempt)?;
        let pinned = blobs.pin([blob]).remove(0);
        pinned.adopt(temp_file.into_temp_path()).map_err(&unwritable)?;
        pins.push(pinned);
        let executable = metadata.mode() & 0o100 != 0;
        files.push(File { path, digest: blob.digest, bytes: blob.bytes, executable });
    }
    Ok((files, pins))
}

fn list(root: &OwnedFd, mut pending: Vec<RelativePath>) -> Result<BTreeSet<RelativePath>, Failure> {
    let too_many = || {
        Failure::of_job(format!(
            "the outputs hold more than {MAX_OUTPUT_FILES} files; put them in an archive"
        ))
    };
    let (mut files, mut entries) = (BTreeSet::new(), 0);
    pending.reverse();
    while let Some(path) = pending.pop() {
        let (opened, kind) = open(root, &path)?;
        if kind != FileType::Directory {
            files.insert(path);
            if files.len() > MAX_OUTPUT_FILES {
                return Err(too_many());
            }
            continue;
        }
        let unreadable = |error| unreadable(&path, error);
        for entry in Dir::new(opened).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let name = entry.file_name().to_str();
            let name = name.map_err(|_| refuse(&path, "holds a file whose name is not UTF-8"))?;
            if name == "." || name == ".." {
                continue;
            }
            entries += 1;
            if entries > MAX_ENTRIES {
                return Err(too_many());
            }
            let child = format!("{path}/{name}").parse();
            pending
                .push(child.map_err(|problem| refuse(&path, &format!("is too deep: {problem}")))?);
        }
    }
    Ok(files)
}

/// Opens a file or directory one name at a time.
fn open(root: &OwnedFd, path: &RelativePath) -> Result<(OwnedFd, FileType), Failure> {
    let unreadable = |error| unreadable(path, error);
    let step = |parent: &OwnedFd, name: &str| {
        let status = statat(parent, name, AtFlags::SYMLINK_NOFOLLOW).map_err(unreadable)?;
        let refused = match FileType::from_raw_mode(status.st_mode) {
            kind @ (FileType::RegularFile | FileType::Directory) => {
                return Ok((
                    openat(parent, name, OPEN_FLAGS, Mode::empty()).map_err(unreadable)?,
                    kind,
                ));
            }
            FileType::Symlink => "a symbolic link",
            _ => "a special file",
        };
        let only = "and only regular files and directories are collected";
        Err(refuse(path, &format!("cannot be collected: {name:?} is {refused}, {only}")))
    };
    let mut names = path.as_str().split('/');
    let first = step(root, names.next().unwrap_or_default())?;
    names.try_fold(first, |(parent, _), name| step(&parent, name))
}

fn unreadable(path: &RelativePath, error: Errno) -> Failure {
    match error {
        Errno::NOENT | Errno::NOTDIR => refuse(path, "is missing: the command did not create it"),
        Errno::ACCESS | Errno::LOOP | Errno::NXIO => {
            refuse(path, &format!("cannot be read: {error}"))
        }
        _ => Failure::cannot("read an output")(error),
    }
}

fn refuse(path: &RelativePath, problem: &str) -> Failure {
    Failure::of_job(format!("output {:?} {problem}", path.as_str()))
}
