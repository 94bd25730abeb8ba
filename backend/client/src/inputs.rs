//! Finds and hashes the files that a run's `inputs` name.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest as _, Sha256};
use tally_model::failure::{Failure, Result};
use tally_model::spec::{RunSpec, SpecError};
use tally_model::units::Size;
use tally_model::{Digest, File, RelativePath};

use crate::Client;

/// A file up to this size is hashed in less time than it takes to ask for the service's limit.
const SMALL_BYTES: u64 = 1 << 20;

/// Files that have not been read yet, each with where it really lies.
pub struct Found(BTreeMap<RelativePath, (PathBuf, fs::Metadata)>);

impl Found {
    /// Hashes the files, unless one of them is too large for the service.
    pub async fn hash(self, client: &Client) -> Result<Vec<File>> {
        let sizes = self.0.iter().map(|(path, (_, metadata))| (metadata.len(), path));
        if let Some((bytes, path)) = sizes.max().filter(|(bytes, _)| *bytes > SMALL_BYTES) {
            let most = client.describe_cache().await?.max_nar_bytes;
            if bytes > most {
                let (size, most) = (Size(bytes), Size(most));
                return Err(Failure::bad_input(format!(
                    "the input {:?} has {size}, and the service's `cache.max_file_size` is {most}",
                    path.as_str()
                )));
            }
        }
        let file = |(path, (real, metadata)): (RelativePath, (PathBuf, fs::Metadata))| {
            let unreadable =
                |error| Failure::bad_input(format!("cannot read {:?}: {error}", path.as_str()));
            let (digest, bytes) = hash(&real).map_err(unreadable)?;
            let executable = metadata.permissions().mode() & 0o100 != 0;
            Ok(File { path, digest, bytes, executable })
        };
        self.0.into_iter().map(file).collect()
    }
}

/// Every file at or below the run's inputs, which are relative to `base`.
pub fn find(spec: &RunSpec, base: &Path) -> Result<Found> {
    let base = base.canonicalize().map_err(|error| Failure::bad_input(error).at(base.display()))?;
    let mut walk = Walk { base, files: BTreeMap::new(), directories: Vec::new() };
    let mut seen = BTreeSet::new();
    for job in &spec.jobs {
        for input in job.inputs.iter().filter(|input| seen.insert(*input)) {
            let problem = match walk.visit(input) {
                Ok(0) => format!("{:?} holds no file", input.as_str()),
                Ok(_) => continue,
                Err(problem) => problem,
            };
            let (job, field) = (Some(job.name.clone()), Some("inputs".into()));
            return Err(Failure::bad_input(SpecError { job, field, problem }));
        }
    }
    Ok(Found(walk.files))
}

struct Walk {
    base: PathBuf,
    files: BTreeMap<RelativePath, (PathBuf, fs::Metadata)>,
    /// The directories above the present place, to notice a link that leads back to one.
    directories: Vec<PathBuf>,
}

impl Walk {
    /// Adds the files at or below `path`, and counts them.
    fn visit(&mut self, path: &RelativePath) -> std::result::Result<usize, String> {
        if self.files.contains_key(path) {
            return Ok(1);
        }
        let name = path.as_str();
        let unreadable = |error| format!("cannot read {name:?} in {:?}: {error}", self.base);
        let real = self.base.join(path).canonicalize().map_err(unreadable)?;
        // A checkout that someone else wrote must not be able to send off the submitter's secrets.
        if !real.starts_with(&self.base) {
            return Err(format!("{name:?} links out of the job file's directory; copy it in"));
        }
        let metadata = real.metadata().map_err(unreadable)?;
        if metadata.is_file() {
            fs::File::open(&real).map_err(unreadable)?;
            self.files.insert(path.clone(), (real, metadata));
            return Ok(1);
        }
        if !metadata.is_dir() {
            return Err(format!("{name:?} is neither a file nor a directory"));
        }
        if self.directories.contains(&real) {
            return Err(format!("{name:?} links back to a directory that holds it"));
        }
        let entries = fs::read_dir(&real).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = entries.map_err(unreadable)?;
        self.directories.push(real);
        let mut files = 0;
        for entry in entries {
            let child = entry.file_name().into_string();
            let child = child.map_err(|child| format!("{child:?} in {name:?} is not UTF-8"))?;
            files += self.visit(&format!("{name}/{child}").parse()?)?;
        }
        self.directories.pop();
        Ok(files)
    }
}

fn hash(path: &Path) -> io::Result<(Digest, u64)> {
    let mut hash = Sha256::new();
    let bytes = io::copy(&mut fs::File::open(path)?, &mut hash)?;
    Ok((Digest(hash.finalize().into()), bytes))
}
