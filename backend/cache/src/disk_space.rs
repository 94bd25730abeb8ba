//! The part of the disk that the cache leaves free, since the database may lie on it too.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::fs::File;
use tokio::io::AsyncWrite;

use crate::Cache;

/// How much of the disk stays free, unless that is more than a quarter of it.
const RESERVE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub(crate) struct DiskSpace {
    free_bytes: u64,
    reserve_bytes: u64,
}

impl DiskSpace {
    /// Whether this much can be written without touching the reserve.
    pub(crate) fn has(self, bytes: usize) -> bool {
        self.free_bytes >= self.reserve_bytes + bytes as u64
    }

    /// Whether this much fits as the end of a log, which may take half of the reserve.
    pub(crate) fn has_for_log_end(self, bytes: usize) -> bool {
        self.free_bytes >= self.reserve_bytes / 2 + bytes as u64
    }
}

/// The free space in a directory, and how much of that a cache there would leave alone.
pub fn free_and_reserved_bytes(directory: &std::path::Path) -> Option<(u64, u64)> {
    let disk = rustix::fs::statvfs(directory).ok().filter(|disk| disk.f_blocks > 0)?;
    let [free, total] = [disk.f_bavail, disk.f_blocks].map(|it| it.saturating_mul(disk.f_frsize));
    Some((free, RESERVE_BYTES.min(total / 4)))
}

impl Cache {
    pub(crate) fn disk_space(&self) -> DiskSpace {
        let (free_bytes, reserve_bytes) = self.free_and_reserved_bytes().unwrap_or((u64::MAX, 0));
        DiskSpace { free_bytes, reserve_bytes }
    }

    /// The free space on its disk, and how much of that it leaves alone, if the disk keeps count.
    pub fn free_and_reserved_bytes(&self) -> Option<(u64, u64)> {
        free_and_reserved_bytes(&self.directories.incoming)
    }

    /// Fails as a full disk does, unless this much fits beside the reserve.
    pub fn check_room(&self, bytes: usize) -> io::Result<()> {
        if self.disk_space().has(bytes) { Ok(()) } else { Err(ErrorKind::StorageFull.into()) }
    }

    /// How much to delete so that twice the reserve is free. Deleting from a bucket would not help.
    pub fn shortfall_bytes(&self) -> u64 {
        let DiskSpace { free_bytes, reserve_bytes } = self.disk_space();
        if self.bucket.is_some() { 0 } else { (2 * reserve_bytes).saturating_sub(free_bytes) }
    }
}

/// A file for which the disk is full once only the reserve is left.
#[derive(Debug)]
pub(crate) struct ReserveKeepingFile {
    pub(crate) file: File,
    pub(crate) cache: Cache,
}

impl AsyncWrite for ReserveKeepingFile {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.cache.check_room(bytes.len())?;
        Pin::new(&mut self.file).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.file).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.file).poll_shutdown(context)
    }
}
