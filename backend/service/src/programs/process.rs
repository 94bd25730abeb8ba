//! The one way to run an operator's program. Dropping any part of it ends all that it started.

use std::ffi::OsString;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{env, io};

use rustix::fs::{Access, access};
use rustix::process::{Pid, Signal, kill_process_group};
use tally_model::text::printable;
use tally_model::units::Span;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use crate::Result;

/// All that a program gets of the service's environment, where any other variable may be a secret.
const PASSED_VARIABLES: [&str; 8] =
    ["PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR", "SSL_CERT_FILE", "NIX_SSL_CERT_FILE"];
/// How much is kept of output that only its last line is wanted of.
const TAIL_BYTES: usize = 4096;
const MAX_WORDS_CHARS: usize = 500;
/// How much of its standard error reaches the log, for each answer.
const MAX_LOGGED_BYTES: usize = 64 << 10;
/// How long the pipes of a program that has ended are read. Only a process that has left its group
/// keeps them open so long.
const DRAINING_TIME: Duration = Duration::from_millis(500);

/// Why a program gave no usable answer.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// In Tally's words, which anyone may read.
    pub(super) problem: String,
    /// The program's own words, or its path.
    pub(super) detail: Option<String>,
}

impl Failure {
    pub(super) fn new(problem: impl Into<String>, detail: Option<String>) -> Self {
        Self { problem: problem.into(), detail }
    }

    pub(super) fn wrong_reply(why: &str) -> Self {
        Self::new("its reply is wrong", Some(one_line(why)))
    }

    pub(super) fn too_slow(time_limit: Duration, detail: Option<String>) -> Self {
        Self::new(format!("it took more than {}", Span(time_limit)), detail)
    }

    /// The problem with the program's own words, for superusers and the log.
    pub(crate) fn in_full(&self) -> String {
        let detail = self.detail.as_ref().map(|detail| format!(" ({detail})"));
        format!("{}{}", self.problem, detail.unwrap_or_default())
    }
}

/// What to keep of a program's standard output.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    /// The whole output. More than this many bytes is a failure.
    All(usize),
    /// The last few thousand bytes.
    Tail,
}

/// A program that has ended by itself.
pub(crate) struct Ended {
    pub(super) status: ExitStatus,
    pub(super) output: Vec<u8>,
    /// The last line on its standard error.
    pub(super) last_error_line: Option<String>,
}

impl Ended {
    /// Its output, if it exited with 0.
    pub(crate) fn success(self) -> Result<Vec<u8>, Failure> {
        match self.status.success() {
            true => Ok(self.output),
            false => {
                Err(Failure::new(format!("it ended with {}", self.status), self.last_error_line))
            }
        }
    }
}

/// Whether a command names a file that can be run, as far as that shows without running it.
pub(super) fn is_runnable(command: &[OsString]) -> bool {
    let Some(program) = command.first() else { return false };
    let is_executable = |path: &Path| path.is_file() && access(path, Access::EXEC_OK).is_ok();
    if program.as_encoded_bytes().contains(&b'/') {
        return is_executable(program.as_ref());
    }
    // Without a `PATH`, it is for the C library to say where to look.
    env::var_os("PATH")
        .is_none_or(|path| env::split_paths(&path).any(|dir| is_executable(&dir.join(program))))
}

/// Runs a program to its end, with `input` on its standard input.
pub(crate) async fn run(
    command: &[OsString],
    input: &[u8],
    keep: Keep,
    time_limit: Duration,
) -> Result<Ended, Failure> {
    let Process { mut group, mut stdin, stdout, mut stderr } = Process::start(command)?;
    let mut output = Vec::new();
    let exchange = async {
        let feed = async move {
            // A program need not read it. Its status says how it went.
            drop(stdin.write_all(input).await);
        };
        let pipes = async {
            let others = async { Ok(tokio::join!(feed, stderr.follow())) };
            tokio::try_join!(read(stdout, keep, &mut output), others)
        };
        tokio::pin!(pipes);
        tokio::select! {
            status = group.wait() => {
                timeout(DRAINING_TIME, pipes).await.ok().transpose()?;
                status
            }
            closed = &mut pipes => {
                closed?;
                group.wait().await
            }
        }
    };
    let ended = timeout(time_limit, exchange).await;
    let status = ended.map_err(|_| Failure::too_slow(time_limit, stderr.last_line()))??;
    Ok(Ended { status, output, last_error_line: stderr.last_line() })
}

async fn read(mut pipe: ChildStdout, keep: Keep, output: &mut Vec<u8>) -> Result<(), Failure> {
    while read_more(&mut pipe, output).await {
        match keep {
            Keep::All(most) if output.len() > most => {
                return Err(Failure::wrong_reply(&format!("it has more than {most} bytes")));
            }
            Keep::All(_) => {}
            Keep::Tail => drop(output.drain(..output.len().saturating_sub(TAIL_BYTES))),
        }
    }
    Ok(())
}

/// False at the end of the pipe.
pub(super) async fn read_more(pipe: &mut (impl AsyncRead + Unpin), buffer: &mut Vec<u8>) -> bool {
    buffer.reserve(TAIL_BYTES);
    pipe.read_buf(buffer).await.is_ok_and(|count| count > 0)
}

/// A running program, with its pipes.
pub(super) struct Process {
    pub(super) group: Group,
    pub(super) stdin: ChildStdin,
    pub(super) stdout: ChildStdout,
    pub(super) stderr: Stderr,
}

impl Process {
    pub(super) fn start(command: &[OsString]) -> Result<Self, Failure> {
        let name = command.first().map(|name| name.display().to_string()).unwrap_or_default();
        Self::spawn(command, name.clone()).map_err(|error| {
            Failure::new("it cannot be started", Some(one_line(&format!("{name}: {error}"))))
        })
    }

    fn spawn(command: &[OsString], name: String) -> io::Result<Self> {
        let (program, arguments) = command.split_first().ok_or(io::ErrorKind::NotFound)?;
        let variables = PASSED_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?)));
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(variables).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let id = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let group = Group { leader: child, id };
        let ((stdin, stdout), pipe) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = Stderr { name, pipe, tail: Vec::new(), read_bytes: 0 };
        Ok(Self { group, stdin, stdout, stderr })
    }
}

/// A program and its children.
pub(super) struct Group {
    leader: Child,
    /// Absent once they are killed, since the number may then become another's.
    id: Option<Pid>,
}

impl Group {
    /// Waits for the program, and kills what it leaves behind.
    pub(super) async fn wait(&mut self) -> Result<ExitStatus, Failure> {
        let status = self.leader.wait().await;
        self.kill();
        status.map_err(|error| Failure::new("it cannot be waited for", Some(error.to_string())))
    }

    fn kill(&mut self) {
        if let Some(id) = self.id.take() {
            // It fails only if they are all gone.
            let _ = kill_process_group(id, Signal::KILL);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A program's standard error, which goes to the service's log.
pub(super) struct Stderr {
    name: String,
    pipe: ChildStderr,
    tail: Vec<u8>,
    read_bytes: usize,
}

impl Stderr {
    /// Reads to the end. It may be dropped and called again.
    pub(super) async fn follow(&mut self) {
        let mut piece = Vec::new();
        while read_more(&mut self.pipe, &mut piece).await {
            self.log(&piece);
            self.tail.append(&mut piece);
            self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        }
    }

    fn log(&mut self, piece: &[u8]) {
        let Some(room) = MAX_LOGGED_BYTES.checked_sub(self.read_bytes) else { return };
        self.read_bytes += piece.len();
        let text = String::from_utf8_lossy(&piece[..piece.len().min(room)]);
        for line in text.lines().filter(|line| !line.is_empty()) {
            tracing::info!("{}: {}", self.name, printable(line));
        }
        if piece.len() > room {
            tracing::warn!("{} writes too much to standard error; the rest is left out", self.name);
        }
    }

    /// Reads what a program that has ended has left.
    pub(super) async fn drain(&mut self) {
        let _ = timeout(DRAINING_TIME, self.follow()).await;
    }

    pub(super) fn last_line(&self) -> Option<String> {
        last_line(&self.tail)
    }

    /// Keeps what has been said so far from being taken for the cause of a later failure.
    pub(super) fn forget(&mut self) {
        self.tail.clear();
        self.read_bytes = 0;
    }
}

/// The last line that says anything.
pub(super) fn last_line(output: &[u8]) -> Option<String> {
    String::from_utf8_lossy(output).lines().rfind(|line| !line.trim().is_empty()).map(one_line)
}

/// A program's words, short and unable to steer a terminal.
pub(super) fn one_line(words: &str) -> String {
    let words = words.trim();
    match words.char_indices().nth(MAX_WORDS_CHARS) {
        Some((end, _)) => format!("{}…", printable(&words[..end])),
        None => printable(words).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn last_words_are_one_short_line_of_text() {
        assert_eq!(last_line(b"first\n\x1b[2Jlast \xff\n \n").unwrap(), "\\u{1b}[2Jlast \u{fffd}");
        assert_eq!(last_line(b"\n\n"), None);
        assert_eq!(one_line(&"é".repeat(600)), "é".repeat(500) + "…");
    }
}
