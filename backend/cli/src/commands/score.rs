//! `tally score`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;
use serde_json::value::RawValue;
use tally_model::failure::{Failure, Result};
use tally_model::text::with_suggestion;
use tally_rules::{Answer, Snapshot};

use crate::commands::rules::no_such_policy;
use crate::input::{Input, in_plain_words, line_at};
use crate::output::{self, Format};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Snapshots: one JSON value, or one a line; `-` reads standard input
    file: PathBuf,
    #[command(flatten)]
    format: Format,
}

/// What is wrong, and the offset in the file of the snapshot that it is wrong with.
type Mistake = (usize, String);

pub(crate) fn run(args: &Args) -> Result {
    let Input { name, text } = Input::read(&args.file)?;
    // Nothing is printed before all is read, so that part of the answers never passes for all.
    let answers = answer_all(&text).map_err(|(offset, problem)| {
        Failure::bad_input(problem).at(format!("{name}, line {}", line_at(&text, offset)))
    })?;
    if args.format.json {
        return answers.iter().try_for_each(output::json);
    }
    let tables = answers.iter().zip(1..).map(|(answer, number)| describe(answer, number));
    output::lines(tables.collect::<Vec<_>>().join(&String::new()))
}

fn answer_all(text: &str) -> std::result::Result<Vec<Answer>, Mistake> {
    let mut unknown_policies = BTreeSet::new();
    let mut answers = Vec::new();
    for json in split(text)? {
        let offset = json.as_ptr().addr() - text.as_ptr().addr();
        let snapshot = parse(json).map_err(|problem| (offset, problem))?;
        let answer = snapshot.answer().map_err(|problem| (offset, problem))?;
        if let Some(name) = &snapshot.policy
            && matches!(snapshot.resolve_policy(), Ok(None))
            && unknown_policies.insert(name.clone())
        {
            output::warn(format!("{}; using {}", no_such_policy(name), answer.policy));
        }
        answers.push(answer);
    }
    Ok(answers)
}

/// The values in the text, however they are spread over lines. A list stands for its items.
fn split(text: &str) -> std::result::Result<Vec<&str>, Mistake> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let mut snapshots = Vec::new();
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        let Some(value) = values.next() else { return Ok(snapshots) };
        let value = value.map_err(|error| (start, format!("not valid JSON: {error}")))?;
        let items = serde_json::from_str::<Vec<&RawValue>>(value.get());
        snapshots.extend(items.unwrap_or_else(|_| vec![value]).into_iter().map(RawValue::get));
    }
}

fn parse(json: &str) -> std::result::Result<Snapshot, String> {
    if !json.starts_with('{') {
        return Err(r#"a snapshot is an object, like {"worker": {...}, "jobs": [...]}"#.into());
    }
    match deserialize(json) {
        // Scripts and spreadsheets write whole numbers as 3.0 or 8e9.
        Err(problem) if problem.contains("floating point") => {
            let mut value = serde_json::from_str(json).map_err(|_| problem)?;
            drop_idle_points(&mut value);
            deserialize(&value.to_string())
        }
        result => result,
    }
}

fn drop_idle_points(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_idle_points),
        Value::Object(fields) => fields.values_mut().for_each(drop_idle_points),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().and_then(|real| real.to_string().parse::<i64>().ok());
            *number = whole.map_or(number.clone(), Into::into);
        }
        _ => {}
    }
}

fn deserialize(json: &str) -> std::result::Result<Snapshot, String> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
        // Serde counts lines from the start of this snapshot, and the path says more.
        let message = error.inner().to_string();
        let problem = message.split(" at line ").next().unwrap_or(&message);
        let problem = in_plain_words(&with_suggestion(problem));
        match error.path().iter().next() {
            Some(_) => format!("{}: {problem}", error.path()),
            None => problem,
        }
    })
}

fn describe(answer: &Answer, number: usize) -> Vec<String> {
    let result = answer.winner.map_or("no job is eligible".into(), |id| format!("job {id} wins"));
    let heading = format!("Snapshot {number}, under {}: {result}.", answer.policy);
    let Some(first) = answer.jobs.first() else { return vec![heading] };
    let rules = first.shares.keys().map(|rule| format!(">{}", output::short_name(rule)));
    let rules: Vec<_> = rules.collect();
    let rules: Vec<_> = rules.iter().map(String::as_str).collect();
    let mut table = Table::new(&[&[">Job", ">Total"], &*rules, &["Verdict"]].concat());
    for job in &answer.jobs {
        let verdict = match job.eligible {
            true if answer.winner == Some(job.id) => "wins".into(),
            true => "eligible".into(),
            false if job.vetoes.is_empty() => "below zero".into(),
            false => format!("vetoed by {}", job.vetoes.join(", ")),
        };
        let shares = job.shares.values().map(|share| format!("{share:.3}"));
        let start = [job.id.to_string(), format!("{:.3}", job.total)];
        table.row(start.into_iter().chain(shares).chain([verdict]));
    }
    let gaps = answer.jobs.iter().flat_map(|job| {
        job.gaps.iter().map(|(rule, gap)| format!("  For job {}, {rule} gives {gap}.", job.id))
    });
    [vec![heading], table.lines("  "), gaps.collect()].concat()
}
