//! What a job is, whatever its kind.

use askama::Template;
use tally_protocol::nix::FetchWork;
use tally_protocol::record::{CommandWork, JobDefinition, Work};

use crate::show;

/// The API has the rest of a longer text.
const TEXT_CHARACTERS: usize = 8000;

#[derive(Template)]
#[template(path = "parts/definition.html")]
pub(crate) struct Definition {
    /// What is shown as it was written.
    texts: Vec<(&'static str, String)>,
    package: String,
    facts: [(&'static str, String); 7],
}

impl Definition {
    pub(crate) fn new(definition: JobDefinition) -> Self {
        let JobDefinition { package, requirements, memory_bytes, timeout, retries, work, .. } =
            definition;
        let facts = [
            ("Kind", work.kind().to_string()),
            ("System", requirements.system.unwrap_or_else(|| "any".into())),
            ("Features", show::list(&requirements.features)),
            ("Cores", requirements.cores.to_string()),
            ("Declared memory", show::bytes(Some(memory_bytes).filter(|bytes| *bytes > 0))),
            ("Timeout", show::or_dash(timeout)),
            ("Retries", retries.to_string()),
        ];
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
