//! `tally explain`.

use std::collections::HashMap;

use tally_client::Client;
use tally_model::Timestamp;
use tally_model::explain::{Decision, Defeat, Explanation, Gaps, RunnerUp, Shares};
use tally_model::failure::{Failure, Result};
use tally_model::record::Work;
use tally_model::units::{Size, Span};
use tally_model::{JobId, RunId};
use tally_protocol::api::{Attempt, JobDetail};

use crate::connection::Connection;
use crate::output::{self, DASH, Format, or_dash, points};
use crate::table::Table;

const BAR_CELLS: f64 = 30.0;
const INDENT: &str = "  ";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The job's id
    job: JobId,
    /// Print what the rules saw in the job's decision, for `tally score`
    #[arg(long)]
    snapshot: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let client = args.connection.client()?;
    let explanation = client.explain_job(args.job).await?;
    let Explanation { job, name, state, summary, decision, .. } = &explanation;
    if args.snapshot {
        let undecided = || Failure::failed(format!("job {job} has no decision: it is {state}"));
        return output::json(&decision.as_ref().ok_or_else(undecided)?.snapshot);
    }
    if args.format.json {
        return output::json(&explanation);
    }
    let detail = client.get_job(args.job).await?;
    let heading = format!("Job {job}, {name}: {state}");
    let mut sections = vec![[heading].into_iter().chain(summary.lines().map(Into::into)).collect()];
    let start = explanation.expected_start.map(|start| Span(start.since(Timestamp::now())));
    let unknown =
        (detail.job.state == tally_model::JobState::Queued).then(|| "Its start is unknown.".into());
    sections.extend(
        start
            .map(|wait| format!("It should start in about {wait}."))
            .or(unknown)
            .map(|it| vec![it]),
    );
    sections.extend(Some(nix_work(&detail)).filter(|lines| !lines.is_empty()));
    if let Some(decision) = decision {
        let attempt = detail.history.iter().find(|attempt| attempt.id == decision.attempt);
        sections.push(assignment(decision));
        sections.push(estimate(decision, attempt));
        sections.push(runners_up(decision, &names(&client, &decision.runners_up).await));
    }
    sections.extend(verdicts(&explanation));
    output::lines(sections.join(&String::new()))
}

/// What a job of Nix work is about. A command's name says enough.
fn nix_work(JobDetail { definition, produced, runs, .. }: &JobDetail) -> Vec<String> {
    let mut facts = Vec::new();
    if let Some((derivation, outputs)) = definition.work.derivation() {
        facts.push(("Derivation:", derivation.to_string()));
        facts.extend(outputs.values().map(|path| ("Output:", path.to_string())));
    }
    match &definition.work {
        Work::Substitution(work) => facts.push(("Upstream:", work.upstream.clone())),
        Work::Fetch(work) => facts.push(("Flake:", work.flake.clone())),
        Work::Evaluation(work) => facts.extend([
            ("Flake:", work.fetch.flake.clone()),
            ("Attributes:", work.patterns.join(" ")),
        ]),
        Work::Command(_) | Work::Derivation(_) | Work::Invalid { .. } => {}
    }
    let source = produced.as_ref().and_then(|produced| produced.source.as_ref());
    facts.extend(source.and_then(|source| Some(("Revision:", source.revision.clone()?))));
    if runs.len() > 1 {
        facts.push(("Runs:", runs.iter().map(RunId::to_string).collect::<Vec<_>>().join(", ")));
    }
    facts.iter().map(|(label, fact)| labelled(label, fact)).collect()
}

fn labelled(label: &str, text: &str) -> String {
    format!("{INDENT}{label:<12}{text}")
}

async fn names(client: &Client, runners_up: &[RunnerUp]) -> HashMap<JobId, String> {
    let mut names = HashMap::new();
    for RunnerUp { job, .. } in runners_up {
        if let Ok(detail) = client.get_job(*job).await {
            names.insert(*job, detail.job.name);
        }
    }
    names
}

fn assignment(decision: &Decision) -> Vec<String> {
    let Decision { worker, policy, at, .. } = decision;
    let remark = decision.remark().map(|remark| format!(" ({remark})")).unwrap_or_default();
    let heading = format!("Assigned to {worker} {} under {policy}{remark}:", output::ago(*at));
    [section(heading, &shares(&decision.shares, decision.total)), gaps(&decision.gaps)].concat()
}

fn gaps(gaps: &Gaps) -> Vec<String> {
    gaps.iter().map(|(rule, gap)| format!("{INDENT}{rule} gives {gap}.")).collect()
}

fn section(heading: String, table: &Table) -> Vec<String> {
    [vec![heading], table.lines(INDENT)].concat()
}

fn shares(shares: &Shares, total: f64) -> Table {
    let largest = shares.values().fold(0.0, |largest, share| share.abs().max(largest));
    let mut table = Table::new(&["RULE", ">POINTS", ""]);
    for (rule, share) in shares {
        table.row([rule, &format!("{share:.3}"), &bar(*share, largest)]);
    }
    table.row(["Total", &format!("{total:.3}")]);
    table
}

/// Solid for points given and shaded for points taken. No share but zero is invisible.
fn bar(share: f64, largest: f64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share.abs() / largest * BAR_CELLS * 8.0).ceil() as usize;
    match share < 0.0 {
        true => "░".repeat(eighths.div_ceil(8)),
        false => "█".repeat(eighths / 8) + EIGHTHS[eighths % 8],
    }
}

fn estimate(decision: &Decision, attempt: Option<&Attempt>) -> Vec<String> {
    let estimate = &decision.estimate;
    let mut lines = vec![format!("Estimated at {}:", Span::from_secs(estimate.secs))];
    let parts =
        estimate.parts.iter().map(|(part, secs)| format!("{part} {}", Span::from_secs(*secs)));
    let peak = attempt.and_then(|attempt| attempt.end.as_ref()?.measured.peak_bytes);
    let peak = peak.map(|bytes| format!(", {} at its peak", Size(bytes))).unwrap_or_default();
    let details = [
        ("Parts:", parts.collect::<Vec<_>>().join(" + ")),
        ("Fallbacks:", estimate.fallbacks.join(", ")),
        ("Memory:", format!("{} reserved{peak}", Size(decision.reserved_bytes))),
    ];
    let present = details.iter().filter(|(_, detail)| !detail.is_empty());
    lines.extend(present.map(|(label, detail)| labelled(label, detail)));
    lines
}

fn runners_up(decision: &Decision, names: &HashMap<JobId, String>) -> Vec<String> {
    let hidden = Some(decision.hidden_runners_up).filter(|count| *count > 0);
    let hidden = hidden.map(|count| format!("Runners-up in other projects: {count}."));
    if decision.runners_up.is_empty() {
        return vec![
            hidden.unwrap_or_else(|| format!("There was no runner-up on {}.", decision.worker)),
        ];
    }
    let mut table = Table::new(&[">JOB", "NAME", ">TOTAL", "LARGEST DIFFERENCE"]);
    for other in &decision.runners_up {
        table.row([
            other.job.to_string(),
            or_dash(names.get(&other.job)),
            format!("{:.3}", other.total),
            match other.defeat(decision) {
                Defeat::Veto(rules) => format!("vetoed by {rules}"),
                Defeat::Rule { name, margin } => format!("{} less from {name}", points(margin)),
                Defeat::KeptRoom => "none; room was kept for the winner".into(),
                Defeat::Tie => "none; on a tie the lower id goes first".into(),
                Defeat::Held => "none; it could not start there yet".into(),
            },
        ]);
    }
    section("Runners-up:".into(), &table).into_iter().chain(hidden).collect()
}

/// What each worker says of a waiting job, and the job's shares where it is nearest to starting.
fn verdicts(explanation: &Explanation) -> Vec<Vec<String>> {
    let Some(best) = explanation.holds.first() else { return Vec::new() };
    let mut table = Table::new(&["WORKER", ">TOTAL", "VERDICT"]);
    for verdict in &explanation.holds {
        let total = verdict.total.map_or(DASH.into(), |total| format!("{total:.3}"));
        table.row([&verdict.worker, &total, &verdict.reason]);
    }
    let subject = explanation.root.as_ref().map_or("it".into(), |root| {
        format!("job {}, {}, at the root of the delay", root.job, root.name)
    });
    let mut sections = vec![section(format!("What each worker says of {subject}:"), &table)];
    sections.extend(best.total.map(|total| {
        let heading = format!("Its shares on {}:", best.worker);
        [section(heading, &shares(&best.shares, total)), gaps(&best.gaps)].concat()
    }));
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_to_scale_and_only_zero_is_invisible() {
        assert_eq!(bar(1800.0, 3600.0), "█".repeat(15));
        assert_eq!(bar(-3600.0, 3600.0), "░".repeat(30));
        assert_eq!(bar(0.001, 3600.0), "▏");
        assert_eq!([bar(0.0, 3600.0), bar(0.0, 0.0)], ["", ""]);
    }
}
