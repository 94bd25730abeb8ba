//! A draft as it is written in the config file, and in a NixOS configuration.

use tally_protocol::api::{Draft, DraftRule};

/// The draft must have a name, and a policy that it extends.
pub(super) fn toml(draft: &Draft) -> String {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let key = |name: &str| if is_plain(name) { name.into() } else { basic_string(name) };
    let (name, base) = names(draft);
    let mut lines =
        vec![format!("# Under [scheduler], set scoring_policy = {}\n", basic_string(name))];
    for (name, rule) in &draft.rules {
        lines.push(format!("[rules.{}]", key(name)));
        lines.extend(keys(rule).map(|(key, text)| format!("{key} = {}", quoted(text))));
        lines.push(String::new());
    }
    lines.extend([format!("[policies.{}]", key(name)), format!("extends = {}", quoted(base))]);
    let weights = draft.weights.iter().map(|(rule, weight)| format!("{} = {weight}", key(rule)));
    lines.push(format!("rules = {{ {} }}\n", Vec::from_iter(weights).join(", ")));
    lines.join("\n")
}

pub(super) fn nix(draft: &Draft) -> String {
    const KEYWORDS: [&str; 10] =
        ["assert", "else", "if", "in", "inherit", "let", "or", "rec", "then", "with"];
    let quoted = |text: &str| basic_string(text).replace("${", "\\${");
    let key = |name: &str| {
        if is_plain(name) && !KEYWORDS.contains(&name) { name.into() } else { quoted(name) }
    };
    let (name, base) = names(draft);
    let mut lines = vec!["services.tally.scheduler = {".into()];
    lines.push(format!("  scoringPolicy = {};", quoted(name)));
    for (name, rule) in &draft.rules {
        lines.push(format!("  rules.{} = {{", key(name)));
        lines.extend(keys(rule).map(|(key, text)| format!("    {key} = {};", quoted(text))));
        lines.push("  };".into());
    }
    lines.extend([
        format!("  policies.{} = {{", key(name)),
        format!("    extends = {};", quoted(base)),
    ]);
    lines.extend(
        draft.weights.iter().map(|(rule, weight)| format!("    rules.{} = {weight};", key(rule))),
    );
    lines.push("  };\n};\n".into());
    lines.join("\n")
}

fn names(draft: &Draft) -> (&str, &str) {
    (draft.name.as_deref().unwrap_or_default(), draft.extends.as_deref().unwrap_or_default())
}

fn keys(rule: &DraftRule) -> impl Iterator<Item = (&str, &String)> {
    let DraftRule { description, points, veto, reason } = rule;
    let all =
        [("description", description), ("points", points), ("veto", veto), ("reason", reason)];
    all.into_iter().filter_map(|(key, text)| Some((key, text.as_ref()?)))
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// Text in double quotes, with the escapes that TOML and Nix share with JSON.
fn basic_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
