//! The manual's reference page, which is made from the commands and rules themselves.

use clap::{Arg, Command, CommandFactory};
use tally_rules::Policy;
use tally_store::testing::assert_generated;

use crate::Cli;

const FINDING: &str = "Finding the service";

fn cell(text: impl ToString) -> String {
    text.to_string().replace('|', "\\|").replace('\n', " ")
}

fn row(flag: &Arg) -> String {
    let mut meaning = flag.get_help().map(cell).unwrap_or_default();
    if let (true, [default]) = (flag.get_action().takes_values(), flag.get_default_values()) {
        meaning += &format!(" [default: {}]", default.display());
    }
    let short = flag.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    format!("| `{short}{}` | {meaning} |\n", cell(flag))
}

fn describe(command: &Command, name: &str, page: &mut String) {
    let is_shown = |flag: &&Arg| !flag.is_hide_set() && flag.get_id() != "help";
    let flags = command.get_arguments().filter(is_shown);
    let own = Vec::from_iter(flags.filter(|it| it.get_help_heading() != Some(FINDING)));
    *page += &format!("### `{name}`\n\n{}.\n\n", command.get_about().unwrap());
    // Those below the doctor have the flags of the commands that they are named after.
    if !own.is_empty() && !name.starts_with("tally doctor ") {
        *page += &format!(
            "| Argument | Meaning |\n|---|---|\n{}\n",
            String::from_iter(own.into_iter().map(row))
        );
    }
    let is_shown = |inner: &&Command| !inner.is_hide_set() && inner.get_name() != "help";
    for inner in command.get_subcommands().filter(is_shown) {
        assert!(
            include_str!("../../../docs/reference/cli.md")
                .contains(&format!("{name} {}", inner.get_name())),
            "docs/reference/cli.md lacks {name} {}",
            inner.get_name()
        );
        describe(inner, &format!("{name} {}", inner.get_name()), page);
    }
}

#[test]
fn the_reference_is_that_of_the_code() {
    let (mut tally, mut commands) = (Cli::command(), String::new());
    tally.build();
    describe(&tally, "tally", &mut commands);
    assert_generated("reference/commands.md", "commands", &format!("{}\n", commands.trim_end()));

    let mut rules = String::from("| Rule | In | Does |\n|---|---|---|\n");
    for rule in tally_rules::rules::ALL {
        let has_it = |policy: &Policy| policy.enabled().any(|entry| entry.name() == rule.name);
        let policies = Policy::built_in().into_iter().filter(has_it);
        let policies = Vec::from_iter(policies.map(|it| format!("`{}`", it.name()))).join(", ");
        rules += &format!("| {} | {policies} | {} |\n", rule.name, cell(rule.description));
    }
    assert_generated("reference/rules.md", "rules", &rules);
}
