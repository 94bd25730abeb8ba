//! What every page says first, while something is amiss with the farm as a whole.

use tally_model::Timestamp;
use tally_protocol::api::{ForgeTrouble, Policy, Role};
use tally_protocol::programs::ProviderFault;
use tally_service::Incident;

use crate::problem::Problem;
use crate::show;
use crate::visitor::Visitor;

pub(crate) struct Banner {
    /// The CSS class that colours the banner.
    pub(crate) tone: &'static str,
    pub(crate) headline: String,
    pub(crate) text: String,
    /// An error's own words, or a command that helps.
    pub(crate) code: Option<String>,
}

/// The banners that apply now, the most serious first.
pub(super) fn all(
    visitor: &Visitor,
    policy: &Policy,
    now: Timestamp,
) -> Result<Vec<Banner>, Problem> {
    let incident = visitor.service.queries.incident(&visitor.caller)?;
    let provider = visitor.service.programs.status(&visitor.caller)?.provider_fault;
    let banners = [
        incident.map(|it| fault(it, now)),
        provider.map(|it| failing_provider(it, now)),
        fallback(policy),
        refused_reload(policy),
        (visitor.caller.role() == Role::Superuser && visitor.service.access.anonymous().is_some())
            .then(public),
    ];
    let forges = visitor.service.forges.troubles(&visitor.caller).into_iter().map(late_statuses);
    Ok(banners.into_iter().flatten().chain(forges).collect())
}

fn fault(incident: Incident, now: Timestamp) -> Banner {
    let Incident { began_at, ended_at, is_panic, detail, earlier } = incident;
    let cause = if is_panic { "met an internal error" } else { "could not write to its database" };
    let mut text = format!("At {} it {cause}", show::clock(began_at));
    let lasted = show::elapsed(began_at, ended_at.unwrap_or(now));
    let (tone, headline) = if ended_at.is_some() {
        text += &format!(", and {lasted} later it had reloaded. No accepted job was lost.");
        ("fallback", "The scheduler has recovered from an error.")
    } else {
        text +=
            &format!(", and it has been trying to reload for {lasted}. No job starts until then.");
        ("failed", "The scheduler is away.")
    };
    if earlier > 0 {
        text += &format!(" That makes {} errors in a row.", show::count(earlier + 1));
    }
    Banner { tone, headline: headline.into(), text, code: detail }
}

fn failing_provider(fault: ProviderFault, now: Timestamp) -> Banner {
    let ProviderFault { since, failures, problem, detail } = fault;
    let tries = match failures {
        1 => String::new(),
        _ => format!(
            " {} times in {}, and the last time",
            show::count(failures),
            show::elapsed(since, now)
        ),
    };
    Banner {
        tone: "failed",
        headline: "The ordering provider is failing, so no job starts.".into(),
        text: format!(
            "Since {} it has failed{tries}: {problem}. It is restarted until it answers, and no job is lost.",
            show::clock(since)
        ),
        code: detail,
    }
}

fn late_statuses(ForgeTrouble { forge, since, problem }: ForgeTrouble) -> Banner {
    Banner {
        tone: "fallback",
        headline: format!("Statuses are not reaching the forge {forge}."),
        text: format!(
            "That began at {}. Runs go on, and their statuses are sent when it takes them.",
            show::clock(since)
        ),
        code: Some(problem),
    }
}

fn fallback(policy: &Policy) -> Option<Banner> {
    policy.fallback_for.as_ref().map(|unknown| Banner {
        tone: "fallback",
        headline: format!(
            "There is no policy named {unknown}, so {} stands in for it.",
            policy.name
        ),
        text: "Correct the setting scoring_policy, and run".into(),
        code: Some("tally config reload".into()),
    })
}

fn public() -> Banner {
    Banner {
        tone: "blocked",
        headline: "This board is public.".into(),
        text: "Anyone who can reach it reads every project's jobs, commands and logs, as the config has".into(),
        code: Some("board.public = true".into()),
    }
}

fn refused_reload(policy: &Policy) -> Option<Banner> {
    policy.reload_error.as_ref().map(|problem| Banner {
        tone: "fallback",
        headline: "A change of the config was refused.".into(),
        text: format!("The policy {} stays in force.", policy.name),
        code: Some(problem.clone()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_says_when_and_why_it_began_and_whether_it_is_over() {
        let at = |secs: i64| Timestamp::from_micros(secs * 1_000_000);
        let told = |is_panic, ended_at| {
            let incident =
                Incident { began_at: at(60), ended_at, is_panic, detail: None, earlier: 0 };
            let Banner { headline, text, .. } = fault(incident, at(90));
            format!("{headline} {text}")
        };
        assert_eq!(
            told(false, None),
            "The scheduler is away. At 00:01:00 UTC it could not write to its database, and it has \
             been trying to reload for 30 s. No job starts until then."
        );
        assert_eq!(
            told(true, Some(at(80))),
            "The scheduler has recovered from an error. At 00:01:00 UTC it met an internal error, \
             and 20 s later it had reloaded. No accepted job was lost."
        );
    }
}
