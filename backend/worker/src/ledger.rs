//! What a worker remembers across restarts: who it is, and the attempts that it still owes the service.
//!
//! Attempts go into a journal that is never synced. It outlives a killed worker; after a power
//! cut the worst case is that a job runs again, which the service allows for.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tally_model::{AttemptId, Outcome, Stage};
use tally_protocol::poll::{AttemptReport, AttemptResult};
use tempfile::NamedTempFile;

use crate::WorkerError;

const IDENTITY: &str = "identity.json";
const JOURNAL: &str = "attempts.jsonl";
const REMEMBERED_BOOTS: usize = 64;
/// How far the journal may outgrow twice its live entries before it is rewritten.
const SLACK_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Identity {
    id: String,
    boot: u64,
    /// A random number for each of the last boots, this one last. A copy draws others from then on.
    #[serde(default)]
    processes: Vec<u32>,
    /// The worker's credential, which is on disk before the service hears of it.
    secret: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry<Report> {
    Waiting(AttemptId),
    Started(AttemptId),
    Ended(Report),
    Acknowledged(AttemptId),
}

pub(crate) struct Ledger {
    directory: PathBuf,
    identity: Identity,
    /// Those that were assigned ahead, and have no slot yet.
    waiting: BTreeSet<AttemptId>,
    unfinished: BTreeSet<AttemptId>,
    ended: BTreeMap<AttemptId, AttemptReport>,
    journal: File,
    bytes_until_rewrite: usize,
    _lock: File,
}

impl Ledger {
    /// Takes the directory for this worker, and counts one more boot.
    pub(crate) fn open(directory: &Path) -> Result<Self, WorkerError> {
        let unusable = WorkerError::at(directory);
        fs::create_dir_all(directory).map_err(&unusable)?;
        let open = |name| {
            let path = directory.join(name);
            OpenOptions::new().create(true).append(true).mode(0o600).open(path).map_err(&unusable)
        };
        let lock = open("lock")?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => WorkerError::InUse(directory.into()),
            TryLockError::Error(cause) => unusable(cause),
        })?;
        let identity_path = directory.join(IDENTITY);
        let mut ledger = Self {
            directory: directory.into(),
            identity: next_boot(directory, &identity_path)
                .map_err(WorkerError::at(&identity_path))?,
            waiting: BTreeSet::new(),
            unfinished: BTreeSet::new(),
            ended: BTreeMap::new(),
            journal: open(JOURNAL)?,
            bytes_until_rewrite: 0,
            _lock: lock,
        };
        // A new identity inherits no attempts.
        if ledger.boot() > 1 {
            let journal = fs::read(directory.join(JOURNAL)).map_err(&unusable)?;
            let lines = journal.split(|byte| *byte == b'\n');
            // A line that does not parse was torn by a crash or a full disk.
            lines.flat_map(serde_json::from_slice).for_each(|entry| ledger.apply(entry));
        }
        ledger.rewrite().map_err(&unusable)?;
        Ok(ledger)
    }

    pub(crate) fn identity(&self) -> &str {
        &self.identity.id
    }

    pub(crate) fn secret(&self) -> &str {
        &self.identity.secret
    }

    /// The file without which the worker starts as a new one.
    pub(crate) fn identity_path(&self) -> PathBuf {
        self.directory.join(IDENTITY)
    }

    pub(crate) fn boot(&self) -> u64 {
        self.identity.boot
    }

    /// The number of this process, and those of the ones before it.
    pub(crate) fn processes(&self) -> Option<(&u32, &[u32])> {
        self.identity.processes.split_last()
    }

    pub(crate) fn knows(&self, attempt: AttemptId) -> bool {
        self.waiting.contains(&attempt)
            || self.unfinished.contains(&attempt)
            || self.ended.contains_key(&attempt)
    }

    pub(crate) fn unfinished(&self) -> impl Iterator<Item = AttemptId> {
        self.unfinished.iter().copied()
    }

    /// The attempts whose results the service has not acknowledged.
    pub(crate) fn ended(&self) -> impl ExactSizeIterator<Item = &AttemptReport> {
        self.ended.values()
    }

    /// Records that an attempt has arrived ahead of its slot.
    pub(crate) fn wait(&mut self, attempt: AttemptId) -> io::Result<()> {
        self.record(Entry::Waiting(attempt))
    }

    /// Records that an attempt has started. Call this before the attempt has any effect.
    pub(crate) fn start(&mut self, attempt: AttemptId) -> io::Result<()> {
        self.record(Entry::Started(attempt))
    }

    pub(crate) fn end(&mut self, report: AttemptReport) {
        let attempt = report.id;
        if let Err(error) = self.record(Entry::Ended(report)) {
            tracing::warn!("the result of attempt {attempt} will not survive a restart: {error}");
        }
    }

    /// Ends an attempt of which nothing but the result is known.
    pub(crate) fn end_unmeasured(&mut self, id: AttemptId, result: AttemptResult) {
        self.end(AttemptReport { result: Some(result), ..AttemptReport::new(id, Stage::Prefetch) });
    }

    /// Reports as lost what an earlier boot left unfinished, and hands back what it left waiting.
    /// Its processes must be gone.
    pub(crate) fn give_up_unfinished(&mut self) {
        for attempt in self.waiting.clone() {
            self.end_unmeasured(attempt, AttemptResult::handed_back());
        }
        for attempt in self.unfinished.clone() {
            self.end_unmeasured(attempt, AttemptResult::new(Outcome::Lost, "its worker restarted"));
        }
    }

    /// Forgets a result, and says whether there was one.
    pub(crate) fn acknowledge(&mut self, attempt: AttemptId) -> bool {
        let known = self.ended.contains_key(&attempt);
        if known {
            // At worst the result is sent once more after a restart.
            let _ = self.record(Entry::Acknowledged(attempt));
        }
        known
    }

    /// Applies the entry even if it cannot be written.
    fn record(&mut self, entry: Entry<AttemptReport>) -> io::Result<()> {
        let line = line(&entry)?;
        self.apply(entry);
        self.bytes_until_rewrite = self.bytes_until_rewrite.saturating_sub(line.len());
        if self.bytes_until_rewrite == 0 && self.rewrite().is_ok() {
            return Ok(());
        }
        self.journal.write_all(&line)
    }

    fn apply(&mut self, entry: Entry<AttemptReport>) {
        match entry {
            Entry::Waiting(attempt) => {
                self.waiting.insert(attempt);
            }
            Entry::Started(attempt) => {
                self.waiting.remove(&attempt);
                self.unfinished.insert(attempt);
            }
            Entry::Ended(report) => {
                self.waiting.remove(&report.id);
                self.unfinished.remove(&report.id);
                self.ended.insert(report.id, report);
            }
            Entry::Acknowledged(attempt) => {
                self.waiting.remove(&attempt);
                self.unfinished.remove(&attempt);
                self.ended.remove(&attempt);
            }
        }
    }

    fn rewrite(&mut self) -> io::Result<()> {
        let live = self.unfinished().map(Entry::Started).chain(self.ended().map(Entry::Ended));
        let live = live.chain(self.waiting.iter().copied().map(Entry::Waiting));
        let lines = live.map(|entry| line(&entry)).collect::<io::Result<Vec<_>>>()?.concat();
        let mut journal = NamedTempFile::new_in(&self.directory)?;
        journal.write_all(&lines)?;
        self.journal = journal.persist(self.directory.join(JOURNAL))?;
        self.bytes_until_rewrite = lines.len() + SLACK_BYTES;
        Ok(())
    }
}

/// The line break comes first, so that a torn entry does not spoil the next.
fn line(entry: &Entry<impl Serialize>) -> io::Result<Vec<u8>> {
    let mut line = vec![b'\n'];
    serde_json::to_writer(&mut line, entry)?;
    Ok(line)
}

/// Counts a boot in the identity file, which unlike the journal is synced: the service takes a
/// worker whose boot count goes back for a copy. Only the file's owner can read it.
fn next_boot(directory: &Path, path: &Path) -> io::Result<Identity> {
    let mut identity = match fs::read(path) {
        Ok(json) => serde_json::from_slice(&json).map_err(|_| {
            io::Error::other("it is damaged; delete it to start with a new identity")
        })?,
        Err(error) if error.kind() == ErrorKind::NotFound => Identity {
            id: random_hex(16)?,
            boot: 0,
            processes: Vec::new(),
            secret: format!("tally_{}", random_hex(32)?),
        },
        Err(error) => return Err(error),
    };
    identity.boot = identity.boot.saturating_add(1);
    identity.processes.drain(..identity.processes.len().saturating_sub(REMEMBERED_BOOTS));
    identity.processes.push(getrandom::u32().map_err(|error| io::Error::other(error.to_string()))?);
    let mut file = NamedTempFile::new_in(directory)?;
    file.write_all(&serde_json::to_vec(&identity)?)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(directory)?.sync_all()?;
    Ok(identity)
}

fn random_hex(length: usize) -> io::Result<String> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(ledger: &Ledger) -> (Vec<i64>, Vec<i64>) {
        let unfinished = ledger.unfinished().map(|attempt| attempt.0).collect();
        (unfinished, ledger.ended().map(|report| report.id.0).collect())
    }

    fn finish(ledger: &mut Ledger, attempt: i64) {
        ledger.start(AttemptId(attempt)).unwrap();
        ledger.end_unmeasured(AttemptId(attempt), AttemptResult::new(Outcome::Succeeded, ""));
    }

    #[test]
    fn a_torn_entry_spoils_no_other() {
        let directory = tempfile::tempdir().unwrap();
        let mut ledger = Ledger::open(directory.path()).unwrap();
        ledger.start(AttemptId(1)).unwrap();
        ledger.journal.write_all(b"\n{\"ended\":{\"id\":1,").unwrap();
        finish(&mut ledger, 2);
        drop(ledger);
        assert_eq!(ids(&Ledger::open(directory.path()).unwrap()), (vec![1], vec![2]));
    }

    #[test]
    fn the_journal_stays_small_and_keeps_what_is_owed() {
        let directory = tempfile::tempdir().unwrap();
        let mut ledger = Ledger::open(directory.path()).unwrap();
        ledger.start(AttemptId(1)).unwrap();
        finish(&mut ledger, 2);
        for attempt in 3..15_000 {
            finish(&mut ledger, attempt);
            assert!(ledger.acknowledge(AttemptId(attempt)));
        }
        assert!(ledger.journal.metadata().unwrap().len() < SLACK_BYTES as u64 + 1000);
        drop(ledger);
        assert_eq!(ids(&Ledger::open(directory.path()).unwrap()), (vec![1], vec![2]));
    }

    #[test]
    fn a_damaged_identity_is_named_and_a_new_one_inherits_nothing() {
        let directory = tempfile::tempdir().unwrap();
        finish(&mut Ledger::open(directory.path()).unwrap(), 1);
        let path = directory.path().join("identity.json");
        fs::write(&path, "{").unwrap();
        let error = Ledger::open(directory.path()).err().unwrap().to_string();
        assert!(error.contains("identity.json: it is damaged; delete it"), "{error}");
        fs::remove_file(path).unwrap();
        assert_eq!(ids(&Ledger::open(directory.path()).unwrap()), (vec![], vec![]));
    }
}
