//! `tally advise`.

use tally_model::failure::Result;
use tally_model::units::Span;
use tally_protocol::api::{Advice, Alternative, ReplayBasis};

use crate::connection::Connection;
use crate::output::{self, DASH, Format, count};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let advice = args.connection.client()?.get_advice().await?;
    args.format.print(&advice, describe)
}

fn describe(Advice { summary, basis, policies, fleets, .. }: &Advice) -> Vec<String> {
    let Some(ReplayBasis { policy, runs, jobs, since, sentence, .. }) = basis else {
        return vec![summary.clone()];
    };
    let (runs, jobs, since) = (count(*runs, "run"), count(*jobs, "job"), output::ago(*since));
    let mut sections = vec![vec![summary.clone()], table("POLICY", policies, policy)];
    sections.extend((!fleets.is_empty()).then(|| table("FLEET", fleets, policy)));
    sections.push(vec![
        format!("Replayed {runs} with {jobs}, the first from {since}."),
        sentence.clone(),
    ]);
    if let Some(best) = policies.first().filter(|best| best.sentence == *summary) {
        let name = &best.name;
        sections.push(vec![match best.lacks.is_empty() {
            true => format!(
                "A superuser switches with: tally config set scheduler.scoring_policy {name}"
            ),
            false => format!("To keep your own rules, list them in a policy that extends {name}."),
        }]);
    }
    sections.join(&String::new())
}

fn table(heading: &str, alternatives: &[Alternative], in_force: &str) -> Vec<String> {
    let mut table = Table::new(&[heading, ">MEAN RUN", ">95% WITHIN", ">KILLS", "RUNS END"]);
    for alternative @ Alternative { replay, .. } in alternatives {
        let name = &alternative.label();
        table.row(match replay {
            Some(replay) => [
                name.clone(),
                Span::from_secs(replay.mean_run_secs).to_string(),
                Span::from_secs(replay.p95_run_secs).to_string(),
                replay.kills.to_string(),
                if name == in_force { "(in force)".into() } else { replay.comparison() },
            ],
            None => [name, DASH, DASH, DASH, "never, or unknown"].map(Into::into),
        });
    }
    table.lines("")
}
