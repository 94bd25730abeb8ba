//! A bounded queue of log bytes. When it is full it keeps the newest, where the error usually is.

use std::collections::VecDeque;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::{io, mem};

use tally_model::units::Size;

/// How much of what does not fit on disk is kept in memory.
const TAIL_BYTES: usize = 256 * 1024;

pub(super) struct Spool {
    directory: PathBuf,
    capacity_bytes: u64,
    /// The file is nameless, so that a crash leaves nothing, and is made only for a log that has
    /// content.
    file: Option<File>,
    read_at: u64,
    write_at: u64,
    /// What follows the file, after a gap of `dropped_bytes`.
    tail: VecDeque<u8>,
    dropped_bytes: u64,
}

impl Spool {
    pub(super) fn new(directory: PathBuf, capacity_bytes: u64) -> Self {
        let tail = VecDeque::new();
        Self {
            directory,
            capacity_bytes,
            file: None,
            read_at: 0,
            write_at: 0,
            tail,
            dropped_bytes: 0,
        }
    }

    pub(super) fn unsent_bytes(&self) -> u64 {
        self.write_at - self.read_at + self.tail.len() as u64
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        // Sent bytes stay for `rewind` until their room is needed.
        if self.read_at == self.write_at && self.write_at > self.capacity_bytes / 2 {
            (self.read_at, self.write_at) = (0, 0);
        }
        let fits = self.write_at + bytes.len() as u64 <= self.capacity_bytes;
        if self.tail.is_empty() && fits && self.append(bytes).is_ok() {
            return;
        }
        self.tail.extend(bytes);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
        self.dropped_bytes += excess as u64;
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile_in(&self.directory)?),
        };
        file.write_all_at(bytes, self.write_at)?;
        self.write_at += bytes.len() as u64;
        Ok(())
    }

    /// The oldest unsent bytes. `most_bytes` must be well above the tail's size.
    pub(super) fn take(&mut self, most_bytes: usize) -> io::Result<Vec<u8>> {
        if let Some(file) = self.file.as_ref().filter(|_| self.read_at < self.write_at) {
            let mut chunk = vec![0; (self.write_at - self.read_at).min(most_bytes as u64) as usize];
            file.read_exact_at(&mut chunk, self.read_at)?;
            self.read_at += chunk.len() as u64;
            return Ok(chunk);
        }
        (self.read_at, self.write_at) = (0, 0);
        let mut chunk = match mem::take(&mut self.dropped_bytes) {
            0 => Vec::new(),
            bytes => gap(bytes),
        };
        chunk.extend(self.tail.drain(..));
        Ok(chunk)
    }

    /// All that was ever pushed, given how much that was, if it is all still here.
    pub(super) fn whole(&self, bytes: u64) -> Option<Vec<u8>> {
        let file = self.file.as_ref().filter(|_| self.write_at == bytes)?;
        let mut content = vec![0; bytes as usize];
        file.read_exact_at(&mut content, 0).ok().map(|()| content)
    }

    /// Takes the last `bytes` to be unsent, or as many of them as are still here.
    pub(super) fn rewind(&mut self, bytes: u64) {
        self.read_at = self.read_at.saturating_sub(bytes);
    }
}

fn gap(bytes: u64) -> Vec<u8> {
    let size = Size(bytes);
    format!("\ntally: {size} of log is left out here, because it could not be sent in time\n")
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(spool: &mut Spool) -> String {
        let mut all = Vec::new();
        while spool.unsent_bytes() > 0 {
            all.extend(spool.take(1 << 20).unwrap());
        }
        String::from_utf8(all).unwrap()
    }

    #[test]
    fn a_flood_keeps_its_start_and_its_end_and_names_the_gap() {
        let mut spool = Spool::new(std::env::temp_dir(), 8);
        spool.push(b"start");
        spool.push(&vec![b'x'; TAIL_BYTES + 1021]);
        spool.push(b"end");
        assert_eq!(spool.unsent_bytes(), 5 + TAIL_BYTES as u64);
        let text = drain(&mut spool);
        assert!(text.starts_with("start\ntally: 1 KiB of log is left out here"));
        assert!(text.ends_with("xend"));
        spool.push(b"after");
        assert_eq!(drain(&mut spool), "after");
    }

    #[test]
    fn a_log_that_is_sent_in_time_may_be_longer_than_the_spool() {
        let mut spool = Spool::new(std::env::temp_dir(), 16);
        for line in 0..100 {
            spool.push(format!("line {line}").as_bytes());
            assert_eq!(drain(&mut spool), format!("line {line}"));
        }
        assert!(spool.file.unwrap().metadata().unwrap().len() <= 16);
    }

    #[test]
    fn without_a_disk_the_end_of_the_log_still_arrives() {
        let mut spool = Spool::new("/dev/null/nowhere".into(), 1 << 20);
        spool.push(b"no space left");
        assert_eq!(drain(&mut spool), "no space left");
    }
}
