//! Asking a store about its paths, and keeping or collecting them.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use tally_model::nix::{PathInfo, StorePath};
use tally_protocol::nix::MAX_PATHS;

use super::wire::Message;
use super::{Connection, DaemonError, Operation, Streams, progress, request};

/// How many requests are sent ahead of their answers. They fit in any pipe, so neither end can be
/// left waiting for the other to read.
const PIPELINED: usize = 64;
const LIST_DEAD: u64 = 1;
const DELETE_DEAD: u64 = 2;
const DELETE_THESE: u64 = 3;
/// No store path is longer.
const NAME_BYTES: u64 = 1024;

/// What a garbage collection removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collected {
    pub paths: u64,
    pub bytes: u64,
}

/// A store's copy of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registration {
    pub info: PathInfo,
    /// The Unix time at which the copy entered the store.
    pub entered_secs: u64,
    /// Whether a build in this store made it.
    pub is_built_here: bool,
}

impl Connection {
    /// Those of the paths that the store has. Nothing is substituted.
    pub async fn valid_paths(
        &mut self,
        paths: &[StorePath],
    ) -> Result<BTreeSet<StorePath>, DaemonError> {
        let (mut valid, substitute) = (BTreeSet::new(), false);
        for chunk in paths.chunks(MAX_PATHS) {
            let query = request(Operation::QueryValidPaths).list(chunk, Message::path);
            let mut streams = self.ask(&query.number(substitute), progress::trace).await?;
            valid.extend(streams.reader.paths().await?);
            self.finish(streams, ());
        }
        Ok(valid)
    }

    /// What the store knows of a path, if it has it.
    pub async fn path_info(&mut self, path: &StorePath) -> Result<Option<PathInfo>, DaemonError> {
        Ok(self.path_infos(std::slice::from_ref(path)).await?.pop().flatten())
    }

    /// The [`path_info`](Self::path_info) of each path, in few round trips.
    pub async fn path_infos(
        &mut self,
        paths: &[StorePath],
    ) -> Result<Vec<Option<PathInfo>>, DaemonError> {
        let dated = self.dated_path_infos(paths).await?.into_iter();
        Ok(dated.map(|dated| dated.map(|(info, _)| info)).collect())
    }

    /// What the store knows of each path, with the Unix time at which that entered it.
    pub async fn dated_path_infos(
        &mut self,
        paths: &[StorePath],
    ) -> Result<Vec<Option<(PathInfo, u64)>>, DaemonError> {
        let found = self.registrations(paths).await?.into_iter();
        Ok(found.map(|found| found.map(|it| (it.info, it.entered_secs))).collect())
    }

    /// The store's copy of each path, if it has one.
    pub async fn registrations(
        &mut self,
        paths: &[StorePath],
    ) -> Result<Vec<Option<Registration>>, DaemonError> {
        let mut infos = Vec::with_capacity(paths.len());
        for chunk in paths.chunks(PIPELINED) {
            let mut streams = self.send_each(Operation::QueryPathInfo, chunk).await?;
            for path in chunk {
                infos.push(match streams.pipelined_number().await? {
                    0 => None,
                    _ => Some(streams.reader.registration(path.clone()).await?),
                });
            }
            self.finish(streams, ());
        }
        Ok(infos)
    }

    /// The paths that refer to this one.
    pub async fn referrers(&mut self, path: &StorePath) -> Result<Vec<StorePath>, DaemonError> {
        let query = request(Operation::QueryReferrers).path(path);
        let mut streams = self.ask(&query, progress::trace).await?;
        let referrers = streams.reader.paths().await?;
        self.finish(streams, Ok(referrers))
    }

    /// Keeps the paths, whether or not they exist yet, and their closures from the garbage
    /// collector. Only the end of this connection releases them.
    pub async fn add_temp_roots(&mut self, paths: &[StorePath]) -> Result<(), DaemonError> {
        for chunk in paths.chunks(PIPELINED) {
            let mut streams = self.send_each(Operation::AddTempRoot, chunk).await?;
            for _ in chunk {
                streams.pipelined_number().await?;
            }
            self.finish(streams, ());
        }
        Ok(())
    }

    /// Keeps whatever the symbolic link at this absolute path leads to, for as long as it exists.
    pub async fn add_indirect_root(&mut self, link: &Path) -> Result<(), DaemonError> {
        self.call(&request(Operation::AddIndirectRoot).string(link.as_os_str().as_bytes())).await
    }

    /// Has Nix substitute a path and its closure unless the store has it, as far as the
    /// [`Options`](super::Options) allow.
    pub async fn ensure_path(&mut self, path: &StorePath) -> Result<(), DaemonError> {
        self.call(&request(Operation::EnsurePath).path(path)).await
    }

    /// Removes paths that nothing keeps, until `max_bytes` are freed or there are no more.
    pub async fn collect_garbage(&mut self, max_bytes: u64) -> Result<Collected, DaemonError> {
        Ok(self.collect(DELETE_DEAD, &[], max_bytes).await?.0)
    }

    /// The paths that nothing keeps.
    pub async fn garbage(&mut self) -> Result<Vec<StorePath>, DaemonError> {
        Ok(self.collect(LIST_DEAD, &[], u64::MAX).await?.1)
    }

    /// Removes these paths and no others. Nix refuses at the first that is kept, or that a path
    /// which is not among them refers to.
    pub async fn delete(&mut self, paths: &[StorePath]) -> Result<Collected, DaemonError> {
        Ok(self.collect(DELETE_THESE, paths, u64::MAX).await?.0)
    }

    async fn collect(
        &mut self,
        action: u64,
        paths: &[StorePath],
        max_bytes: u64,
    ) -> Result<(Collected, Vec<StorePath>), DaemonError> {
        let (ignore_liveness, obsolete) = (false, 0_u64);
        let collect = request(Operation::CollectGarbage).number(action);
        let collect = collect.list(paths, Message::path).number(ignore_liveness).number(max_bytes);
        let collect = collect.number(obsolete).number(obsolete).number(obsolete);
        let mut streams = self.ask(&collect, progress::trace).await?;
        let (paths, mut named) = (streams.reader.number().await?, Vec::new());
        for _ in 0..paths {
            // Nix also lists stray files.
            let name = streams.reader.start_of_string(NAME_BYTES).await?;
            named.extend(String::from_utf8_lossy(&name).parse::<StorePath>());
        }
        let (bytes, _obsolete) = (streams.reader.number().await?, streams.reader.number().await?);
        self.finish(streams, Ok((Collected { paths, bytes }, named)))
    }

    async fn send_each(
        &mut self,
        operation: Operation,
        paths: &[StorePath],
    ) -> Result<Streams, DaemonError> {
        let mut streams = self.begin()?;
        let add = |requests: Message, path| requests.operation(operation).path(path);
        streams.send(&paths.iter().fold(Message::default(), add)).await?;
        Ok(streams)
    }
}

impl Streams {
    /// The number that starts the next answer. After an error, others are still on their way, so
    /// the streams must not be used again.
    async fn pipelined_number(&mut self) -> Result<u64, DaemonError> {
        progress::follow(&mut self.reader, progress::trace).await?.map_err(DaemonError::Refused)?;
        Ok(self.reader.number().await?)
    }
}
