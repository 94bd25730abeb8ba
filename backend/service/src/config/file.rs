//! Reads the config file, naming the line of any mistake but never quoting it: it may be secret.

use std::path::Path;

use tally_protocol::text::closest;
use toml::de::{DeTable, DeValue};

use super::keys::{KEYS, Value};
use super::{Config, ConfigError, read_text};

/// A key with its sections, the offset where it stands, and its value.
type Setting<'a> = (String, usize, &'a DeValue<'a>);

pub(super) fn apply(path: &Path, config: &mut Config) -> Result<(), ConfigError> {
    let source = read_text(path).map_err(ConfigError::at(path.display()))?;
    let at = |offset: usize| {
        let line = 1 + source.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        ConfigError::at(format!("{}, line {line}", path.display()))
    };
    let table = DeTable::parse(&source)
        .map_err(|error| at(error.span().map_or(0, |span| span.start))(error.message().into()))?;
    let mut settings = Vec::new();
    flatten("", table.get_ref(), &mut settings);
    settings.sort_by_key(|(_, offset, _)| *offset);

    let mut urls = settings
        .iter()
        .filter(|(name, ..)| matches!(name.as_str(), "database.url" | "database.url_file"));
    if let Some((_, offset, _)) = urls.nth(1) {
        return Err(at(*offset)("set `url` or `url_file`, not both".into()));
    }
    let base = path.parent().unwrap_or(path);
    for (name, offset, value) in settings {
        set(config, &name, value, base).map_err(at(offset))?;
    }
    Ok(())
}

fn flatten<'a>(prefix: &str, table: &'a DeTable<'a>, settings: &mut Vec<Setting<'a>>) {
    for (key, value) in table {
        let name = format!("{prefix}{}", key.get_ref());
        match value.get_ref() {
            DeValue::Table(section) if sections().any(|known| known == name) => {
                flatten(&format!("{name}."), section, settings);
            }
            value => settings.push((name, key.span().start, value)),
        }
    }
}

fn sections() -> impl Iterator<Item = &'static str> {
    KEYS.iter().filter_map(|key| Some(key.name.split_once('.')?.0))
}

fn set(config: &mut Config, name: &str, value: &DeValue, base: &Path) -> Result<(), String> {
    let key = KEYS.iter().find(|key| key.name == name).ok_or_else(|| unknown(name, value))?;
    let text = match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| number.to_string(), |number| number.to_string()),
        DeValue::Float(number) => number.to_string(),
        other => return Err(format!("`{name}` takes text or a number, not {}", other.type_str())),
    };
    (key.set)(config, Value { text: &text, base }).map_err(|problem| format!("`{name}`: {problem}"))
}

fn unknown(name: &str, value: &DeValue) -> String {
    if value.is_table() {
        let hint = closest(name, sections()).map(|near| format!("; did you mean `[{near}]`?"));
        return format!("unknown section `[{name}]`{}", hint.unwrap_or_default());
    }
    let last_part = |name: &'static str| name.rsplit('.').next().unwrap_or(name);
    let in_another_section = || {
        let near = closest(name.rsplit('.').next()?, KEYS.iter().map(|key| last_part(key.name)))?;
        KEYS.iter().map(|key| key.name).find(|name| last_part(name) == near)
    };
    let near = in_another_section().or_else(|| closest(name, KEYS.iter().map(|key| key.name)));
    let hint = near.map(|near| match near.split_once('.') {
        Some((section, key)) => format!("; did you mean `{key}` under `[{section}]`?"),
        None => format!("; did you mean `{near}`, above all sections?"),
    });
    format!("unknown key `{name}`{}", hint.unwrap_or_default())
}
