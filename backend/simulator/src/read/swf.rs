//! The Standard Workload Format: a log of parallel jobs, of which each becomes a run.

use tally_model::units::Span;
use tally_protocol::poll::MAX_SLOTS;

use super::{Loaded, ReadOptions};
use crate::error::MAX_SECS;
use crate::{Error, Fleet, Job, Recorded, Run, Worker, Workload};

const FIELDS: [&str; 18] = [
    "job number",
    "submit time",
    "wait time",
    "run time",
    "allocated processors",
    "average CPU time",
    "used memory",
    "requested processors",
    "requested time",
    "requested memory",
    "status",
    "user",
    "group",
    "executable",
    "queue",
    "partition",
    "preceding job",
    "think time",
];

/// A row's figures, without those that are unknown.
struct Row([Option<f64>; FIELDS.len()]);

pub(super) fn read(text: &str, options: ReadOptions) -> Result<Loaded<Workload>, Error> {
    let (mut processors, mut nodes, mut rows) = (None, None, Vec::new());
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    for (line, number) in text.split(line_end).zip(1_usize..) {
        let (figures, comment) = line.split_once(';').unwrap_or((line, ""));
        processors = processors.or_else(|| header(comment, "MaxProcs"));
        nodes = nodes.or_else(|| header(comment, "MaxNodes"));
        if !figures.trim().is_empty() {
            let row = Row::parse(figures);
            rows.push(row.map_err(|problem| Error::at(format!("line {number}"), problem))?);
        }
    }
    let widest_job = || rows.iter().filter_map(Row::cores).max();
    let slots = processors.or(nodes).or_else(widest_job).unwrap_or(1).min(MAX_SLOTS);
    let workers = options.fleet.iter().flat_map(|fleet| &fleet.workers);
    let most_cores = workers.map(|worker| worker.slots).max().unwrap_or(slots);

    let fleet = Fleet { workers: vec![Worker::new("machine", slots)], ..Fleet::default() };
    let mut loaded = Loaded::new(Workload { fleet: Some(fleet), ..Workload::default() });
    for row in rows {
        match row.run(most_cores, options.requested_time_is_timeout) {
            Ok(run) => loaded.content.runs.push(run),
            Err(cause) => loaded.skip(cause),
        }
    }
    Ok(loaded)
}

/// The count in a comment such as `MaxProcs: 128`.
fn header(comment: &str, label: &str) -> Option<u32> {
    let (_, value) = comment.split_once(':').filter(|(found, _)| found.trim() == label)?;
    value.split_whitespace().next()?.parse().ok().filter(|count| *count > 0)
}

impl Row {
    fn parse(line: &str) -> Result<Self, String> {
        let count = line.split_whitespace().count();
        if count != FIELDS.len() {
            return Err(format!(
                "a row of SWF has {} numbers with spaces between them, and this has {count}",
                FIELDS.len()
            ));
        }
        let mut row = Self([None; FIELDS.len()]);
        for ((word, field), figure) in line.split_whitespace().zip(FIELDS).zip(&mut row.0) {
            let number = word.parse().ok().filter(|number: &f64| number.is_finite());
            let number = number.ok_or_else(|| {
                format!("the {field}, \"{word:.40}\", is not a number; write -1 if it is unknown")
            })?;
            *figure = (number >= 0.0).then_some(number);
        }
        Ok(row)
    }

    fn cores(&self) -> Option<u32> {
        let [_, _, _, _, allocated, _, _, requested, ..] = self.0;
        let count = [allocated, requested].into_iter().flatten().find(|count| *count > 0.0)?;
        Some(count.ceil() as u32)
    }

    fn run(&self, most_cores: u32, with_timeout: bool) -> Result<Run, &'static str> {
        let [number, submitted, _, secs, _, _, used_kib, _, requested_secs, ..] = self.0;
        let [.., status, user, group, executable, _, _, _, _] = self.0;
        if status.is_some_and(|status| (2.0..=4.0).contains(&status)) {
            return Err("it is one part of a job that has a row of its own");
        }
        let at_secs = submitted.ok_or("its submit time is unknown")?;
        let secs = secs.ok_or("its run time is unknown")?;
        let cores = self.cores().ok_or("its number of processors is unknown")?;
        if cores > most_cores {
            return Err("it has more processors than any worker has slots");
        } else if at_secs.max(secs) > MAX_SECS {
            return Err("its submit time or run time is centuries");
        }
        // What a user says at submission: jobs that agree in these tend to agree in their time.
        let key = [("user", user), ("program", executable), ("limit", requested_secs)];
        let known =
            key.iter().filter_map(|(label, figure)| Some(format!("{label}-{}", (*figure)?)));
        let package = known.collect::<Vec<_>>().join("/");
        let job = Job {
            name: number.ok_or("its job number is unknown")?.to_string(),
            package: Some(if package.is_empty() { "unknown".into() } else { package }),
            cores: Some(cores),
            timeout: requested_secs.filter(|secs| with_timeout && *secs > 0.0).map(Span::from_secs),
            recorded: Recorded {
                secs,
                peak_bytes: used_kib.map(|each| (each * 1024.0 * f64::from(cores)) as u64),
                output_bytes: None,
            },
            ..Job::default()
        };
        let project = group.map(|group| format!("group-{group}"));
        Ok(Run { at_secs, project, jobs: vec![job], ..Run::default() })
    }
}
