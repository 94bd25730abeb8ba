//! What a job is, whatever its kind.

use askama::Template;
use tally_model::nix::FetchWork;
use tally_model::record::{CommandWork, JobDefinition, Placement, Requirements, Work};

use crate::show;

/// How much of a text is shown. The API has the rest.
const TEXT_CHARACTERS: usize = 8000;
const LIST_CHARACTERS: usize = 200;

#[derive(Template)]
#[template(path = "parts/definition.html")]
pub(crate) struct Definition {
    /// What is shown as it was written.
    texts: Vec<(&'static str, String)>,
    package: String,
    facts: Vec<(&'static str, String)>,
}

impl Definition {
    pub(crate) fn new(definition: JobDefinition) -> Self {
        let JobDefinition {
            package,
            requirements,
            memory_bytes,
            timeout,
            retries,
            labels,
            work,
            ..
        } = definition;
        let conditions = conditions(&requirements);
        let mut facts = vec![
            ("Kind", work.kind().to_string()),
            ("System", requirements.system.unwrap_or_else(|| "any".into())),
            ("Features", show::list(&requirements.features)),
            ("Cores", requirements.cores.to_string()),
            ("Declared memory", show::bytes(Some(memory_bytes).filter(|bytes| *bytes > 0))),
            ("Timeout", show::or_dash(timeout)),
            ("Retries", retries.to_string()),
        ];
        facts.extend(conditions);
        facts.extend((!labels.is_empty()).then(|| ("Labels", show::list(&labels.pairs()))));
        let texts = match work {
            Work::Command(command) => vec![("Command", command_line(&command))],
            Work::Derivation(build) => vec![("Derivation", build.derivation.to_string())],
            Work::Substitution(copy) => {
                vec![("Derivation", copy.derivation.to_string()), ("Upstream", copy.upstream)]
            }
            Work::Fetch(fetch) => vec![flake(&fetch)],
            Work::Evaluation(evaluation) => {
                vec![flake(&evaluation.fetch), ("Attributes", evaluation.patterns.join("\n"))]
            }
            Work::Invalid { error } => vec![("Error", error)],
        };
        let texts =
            texts.into_iter().map(|(name, text)| (name, show::clipped(&text, TEXT_CHARACTERS)));
        Self { texts: texts.collect(), package, facts }
    }
}

/// What a job asks of a worker that most jobs do not.
pub(crate) fn conditions(requirements: &Requirements) -> Vec<(&'static str, String)> {
    let resources = requirements.resources.iter().map(|(name, count)| format!("{count} {name}"));
    let Placement { workers, avoid, prefer, programs } =
        requirements.placement.as_deref().cloned().unwrap_or_default();
    let lists = [
        ("Resources", resources.collect()),
        ("Workers", workers),
        ("Avoids", avoid),
        ("Prefers", prefer),
        ("Programs", programs),
    ];
    let given = lists.into_iter().filter(|(_, names)| !names.is_empty());
    given
        .map(|(label, names)| (label, show::clipped(&show::list(&names), LIST_CHARACTERS)))
        .collect()
}

fn flake(FetchWork { flake, revision, .. }: &FetchWork) -> (&'static str, String) {
    (
        "Flake",
        revision
            .as_ref()
            .map_or_else(|| flake.clone(), |revision| format!("{flake} at {revision}")),
    )
}

/// A script as it was written, and any other command with quotes where an argument needs them.
fn command_line(command: &CommandWork) -> String {
    let quoted = |word: &String| {
        let is_plain = !word.is_empty() && !word.contains(char::is_whitespace);
        if is_plain { word.clone() } else { format!("{word:?}") }
    };
    match command.argv.as_slice() {
        [shell, flag, script] if shell == "sh" && flag == "-c" => script.clone(),
        argv => argv.iter().map(quoted).collect::<Vec<_>>().join(" "),
    }
}
