//! The memory, load, disk and clock of another machine, as a shell there tells them.
//!
//! Where there is no shell, or it does not know a figure, that figure is absent.

use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::disk::Space;
use crate::{lock, nix};

const INTERVAL: Duration = Duration::from_secs(2);
const FIRST_READING_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_LINE_BYTES: u64 = 1 << 16;
/// Prints a line for each figure, on Linux or macOS, with the store's directory in `$store`.
const SCRIPT: &str = r#"
exec 2>/dev/null
export LC_ALL=C PATH="$PATH:/usr/bin:/bin:/usr/sbin"
echo cores $(nproc || getconf _NPROCESSORS_ONLN)
echo time $(date +%s)
echo disk $(df -Pk "$store" | tail -n 1)
if [ -r /proc/meminfo ]; then
    grep -h -e '^cpu ' -e '^Mem' /proc/stat /proc/meminfo
else
    echo memory $(sysctl -n hw.memsize kern.memorystatus_level)
    echo busy $(ps -A -o %cpu= | awk '{ sum += $1 } END { print sum }')
fi
echo end
"#;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Reading {
    pub(crate) cores: Option<u32>,
    pub(crate) cpu_percent: Option<f64>,
    pub(crate) memory_total_bytes: Option<u64>,
    pub(crate) memory_free_bytes: Option<u64>,
    pub(crate) disk: Option<Space>,
    /// How far the machine's clock is ahead of this one's.
    pub(crate) clock_ahead_secs: Option<i64>,
    /// The busy and all processor time since the machine started.
    ticks: Option<(f64, f64)>,
}

#[derive(Default)]
pub(crate) struct Vitals(Mutex<State>);

#[derive(Default)]
struct State {
    reading: Reading,
    /// When that reading and the one before it were taken.
    taken_at: [Option<Instant>; 2],
}

impl Vitals {
    pub(crate) fn read(&self) -> Reading {
        lock(&self.0).reading
    }

    /// The processor's load, unless it was measured over a time that began before `since`.
    pub(crate) fn cpu_percent_since(&self, since: Option<Instant>) -> Option<f64> {
        let state = lock(&self.0);
        state.reading.cpu_percent.filter(|_| state.taken_at[1] >= since)
    }

    /// Has a task ask this shell again and again, and waits for the first answer.
    pub(super) async fn follow(
        self: &Arc<Self>,
        shell: Command,
        store: Option<&str>,
        tasks: &mut JoinSet<()>,
    ) {
        let store = nix::store_dir(store.unwrap_or("auto"));
        let store = shlex::try_quote(store.to_str().unwrap_or_default()).unwrap_or_default();
        let (script, vitals) = (format!("store={store}{SCRIPT}"), Arc::clone(self));
        let (has_answered, answered) = oneshot::channel();
        tasks.spawn(async move {
            vitals.keep_asking(shell, &script, has_answered).await;
            *lock(&vitals.0) = State::default();
        });
        let _ = timeout(FIRST_READING_TIMEOUT, answered).await;
    }

    /// Returns once the shell has ended.
    async fn keep_asking(
        &self,
        mut shell: Command,
        script: &str,
        has_answered: oneshot::Sender<()>,
    ) -> Option<()> {
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut shell = shell.kill_on_drop(true).spawn().ok()?;
        let (mut input, mut output) = (shell.stdin.take()?, BufReader::new(shell.stdout.take()?));
        let mut has_answered = Some(has_answered);
        loop {
            input.write_all(script.as_bytes()).await.ok()?;
            let (earlier, mut reading) = (self.read(), Reading::default());
            loop {
                let mut line = String::new();
                (&mut output).take(MAX_LINE_BYTES).read_line(&mut line).await.ok()?;
                match line.strip_suffix('\n')? {
                    "end" => break,
                    line => reading.note(line, &earlier),
                };
            }
            let taken_before = lock(&self.0).taken_at[0];
            *lock(&self.0) = State { reading, taken_at: [Some(Instant::now()), taken_before] };
            has_answered.take();
            sleep(INTERVAL).await;
        }
    }
}

impl Reading {
    /// Takes in a line of the script's output, unless that lacks its figures.
    fn note(&mut self, line: &str, earlier: &Self) -> Option<()> {
        let words = Vec::from_iter(line.split_whitespace());
        let number = |index: usize| {
            words.get(index)?.parse::<f64>().ok().filter(|it| it.is_finite() && *it >= 0.0)
        };
        let kibibytes = |index| number(index).map(|count| (count * 1024.0) as u64);
        match *words.first()? {
            "cores" => self.cores = Some(number(1)? as u32).filter(|cores| *cores > 0),
            "time" => {
                let own_secs = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs();
                self.clock_ahead_secs = Some(number(1)? as i64 - own_secs as i64);
            }
            "disk" => {
                // The name of a file system may have spaces.
                let used = words.iter().position(|word| word.ends_with('%'))?;
                let total_bytes = kibibytes(used.checked_sub(3)?).filter(|bytes| *bytes > 0)?;
                self.disk = Some(Space { total_bytes, free_bytes: kibibytes(used - 1)? });
            }
            "MemTotal:" => self.memory_total_bytes = kibibytes(1),
            "MemAvailable:" => self.memory_free_bytes = kibibytes(1),
            "memory" => {
                self.memory_total_bytes = Some(number(1)? as u64);
                self.memory_free_bytes = Some((number(1)? * number(2)?.min(100.0) / 100.0) as u64);
            }
            "busy" => self.cpu_percent = Some((number(1)? / f64::from(self.cores?)).min(100.0)),
            "cpu" => {
                let all = (1..=8).map(number).sum::<Option<f64>>()?;
                let busy = all - number(4)? - number(5)?;
                self.ticks = Some((busy, all));
                let (busy_before, all_before) =
                    earlier.ticks.filter(|(_, before)| all > *before)?;
                let percent = 100.0 * (busy - busy_before) / (all - all_before);
                self.cpu_percent = Some(percent.clamp(0.0, 100.0));
            }
            _ => {}
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(output: &str, earlier: &Reading) -> Reading {
        let mut reading = Reading::default();
        output.lines().for_each(|line| _ = reading.note(line, earlier));
        reading
    }

    #[test]
    fn linux_has_a_load_from_the_second_reading_on() {
        let first = read(
            "cpu  10 0 10 70 10 0 0 0 0 0\nMemTotal: 8 kB\nMemAvailable: 2 kB",
            &Reading::default(),
        );
        assert_eq!((first.memory_total_bytes, first.memory_free_bytes), (Some(8192), Some(2048)));
        assert_eq!(first.cpu_percent, None);
        assert_eq!(read("cpu  30 0 15 135 20 0 0 0 0 0", &first).cpu_percent, Some(25.0));
    }

    #[test]
    fn macos_gives_its_available_memory_in_percent() {
        let output = "cores 8\ndisk map a b 1000 700 300 70% /nix\nmemory 2000 40\nbusy 200.0";
        let reading = read(output, &Reading::default());
        assert_eq!((reading.memory_free_bytes, reading.cpu_percent), (Some(800), Some(25.0)));
        assert_eq!(reading.disk, Some(Space { total_bytes: 1_024_000, free_bytes: 307_200 }));
    }

    #[test]
    fn what_a_machine_does_not_tell_is_absent() {
        let output = "cores\ntime\ndisk\ndisk 5%\nmemory\nbusy 3\ncpu nan\n\nWelcome!";
        assert_eq!(read(output, &Reading::default()), Reading::default());
    }
}
