//! Reloading by SIGHUP, and saying how that went: to systemd, and to whoever sent the signal.
//!
//! systemd's protocol cannot say that a reload has failed, and a standby has no API of its own. So
//! the outcome is written to a file in the data directory, for which `tally config reload --pid` waits.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use sd_notify::NotifyState;
use tally_model::failure::{Failure, Result};
use tokio::time::sleep;

const OUTCOME_FILE: &str = "reloaded.json";
const TIMEOUT: Duration = Duration::from_secs(60);

/// The changes that wait for a restart, or what is wrong with the config.
pub type Outcome = std::result::Result<Vec<String>, String>;

/// Does nothing unless systemd has started this process and listens.
pub(super) fn notify(states: &[NotifyState<'_>]) {
    if let Err(error) = sd_notify::notify(states) {
        tracing::warn!("cannot notify systemd: {error}");
    }
}

pub(super) fn announce() {
    if let Ok(now) = NotifyState::monotonic_usec_now() {
        notify(&[NotifyState::Reloading, now]);
    }
}

pub(super) fn conclude(data_dir: &Path, outcome: &Outcome) {
    notify(&[NotifyState::Ready]);
    let write = || {
        fs::create_dir_all(data_dir)?;
        let mut file = tempfile::NamedTempFile::new_in(data_dir)?;
        file.write_all(&serde_json::to_vec(outcome)?)?;
        file.persist(data_dir.join(OUTCOME_FILE)).map(drop).map_err(io::Error::from)
    };
    if let Err(error) = write() {
        tracing::warn!("cannot write down how the reload went: {error}");
    }
}

/// Has the service with this process id and data directory reload, and waits until it has.
pub async fn request(pid: i32, data_dir: &Path) -> Result<Outcome> {
    let process = Pid::from_raw(pid).ok_or_else(|| Failure::bad_input("that is no process id"))?;
    let file = data_dir.join(OUTCOME_FILE);
    let unusable = |error| Failure::failed(format!("cannot use {}: {error}", file.display()));
    fs::metadata(data_dir).map_err(unusable)?;
    fs::remove_file(&file)
        .or_else(|it| if it.kind() == ErrorKind::NotFound { Ok(()) } else { Err(it) })
        .map_err(unusable)?;
    let gone = |error| Failure::failed(format!("cannot signal the process {pid}: {error}"));
    kill_process(process, Signal::HUP).map_err(gone)?;
    let began = Instant::now();
    while began.elapsed() < TIMEOUT {
        match fs::read(&file) {
            Ok(json) => return serde_json::from_slice(&json).map_err(Failure::failed),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                test_kill_process(process).map_err(gone)?
            }
            Err(error) => return Err(unusable(error)),
        }
        sleep(Duration::from_millis(20)).await;
    }
    Err(Failure::failed(format!("the process {pid} has not answered in {}", data_dir.display())))
}
