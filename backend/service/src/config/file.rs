//! Reads the config file, naming the line of any mistake but never quoting it: it may be secret.

use std::path::Path;

use tally_model::Digest;
use tally_model::text::closest;
use tally_protocol::api::Source;
use toml::de::{DeTable, DeValue};

use super::keys::{KEYS, Key};
use super::values::{Secrets, Value};
use super::{Config, ConfigError, lists, read_text};

pub(super) struct File<'a> {
    path: &'a Path,
    source: &'a str,
    secrets: Secrets,
}

pub(super) struct Setting<'a> {
    /// The key with its section.
    pub(super) name: String,
    /// Where it stands.
    pub(super) offset: usize,
    pub(super) value: &'a DeValue<'a>,
}

pub(super) fn apply(path: &Path, secrets: Secrets, config: &mut Config) -> Result<(), ConfigError> {
    let source = read_text(path).map_err(ConfigError::at(path.display()))?;
    let file = File { path, source: &source, secrets };
    let table = DeTable::parse(&source).map_err(|error| {
        file.at(error.span().map_or(0, |span| span.start))(error.message().into())
    })?;
    for setting in file.settings(table.get_ref())? {
        if lists::NAMES.contains(&setting.name.as_str()) {
            file.add(&setting, config)?;
        } else {
            let fingerprint = file.set(KEYS, &setting, config)?;
            config.fingerprints.insert(setting.name.clone(), vec![fingerprint]);
            config.sources.insert(setting.name, Source::File);
        }
    }
    Ok(())
}

impl File<'_> {
    pub(super) fn at(&self, offset: usize) -> impl FnOnce(String) -> ConfigError {
        let line = 1 + self.source.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        ConfigError::at(format!("{}, line {line}", self.path.display()))
    }

    /// Fills one entry of an array of tables, and returns the fingerprints of its values.
    pub(super) fn set_entry<T>(
        &self,
        keys: &[Key<T>],
        required: &[&str],
        offset: usize,
        table: &DeTable,
        entry: &mut T,
    ) -> Result<Vec<Digest>, ConfigError> {
        let settings = self.settings(table)?;
        let fingerprints = settings.iter().map(|setting| self.set(keys, setting, entry));
        let mut fingerprints = fingerprints.collect::<Result<Vec<_>, _>>()?;
        fingerprints.sort_unstable();
        let is_given = |name: &&str| {
            let is_empty = |value: &DeValue| value.as_array().is_some_and(|list| list.is_empty());
            settings.iter().any(|setting| setting.name == **name && !is_empty(setting.value))
        };
        match required.iter().find(|name| !is_given(name)) {
            Some(absent) => Err(self.at(offset)(format!("`{absent}` is missing or empty"))),
            None => Ok(fingerprints),
        }
    }

    /// A table's settings in the order of the file.
    fn settings<'a>(&self, table: &'a DeTable<'a>) -> Result<Vec<Setting<'a>>, ConfigError> {
        let mut settings = Vec::new();
        flatten("", table, &mut settings);
        settings.sort_by_key(|setting| setting.offset);
        for in_file in &settings {
            if let Some(name) = in_file.name.strip_suffix("_file")
                && let Some(direct) = settings.iter().find(|setting| setting.name == name)
            {
                let key = last_part(name);
                let later = direct.offset.max(in_file.offset);
                return Err(self.at(later)(format!("set `{key}` or `{key}_file`, not both")));
            }
        }
        Ok(settings)
    }

    fn set<T>(
        &self,
        keys: &[Key<T>],
        setting: &Setting,
        to: &mut T,
    ) -> Result<Digest, ConfigError> {
        let Setting { name, offset, value } = setting;
        let mut set = || {
            let key = keys.iter().find(|key| key.name == name);
            let key = key.ok_or_else(|| unknown(keys, name, value))?;
            let values = match value {
                DeValue::Array(list) if key.is_list => list.iter().map(|it| it.get_ref()).collect(),
                value => vec![*value],
            };
            let item = |value| {
                let wrong =
                    || format!("`{name}` takes text or a number, not {}", DeValue::type_str(value));
                text(value).ok_or_else(wrong)
            };
            let items = values.into_iter().map(item).collect::<Result<Vec<_>, _>>()?;
            let base = self.path.parent().unwrap_or(self.path);
            let value = Value::new(&items, base, self.secrets);
            (key.set)(to, value).map_err(|problem| format!("`{name}`: {problem}"))?;
            Ok(value.fingerprint(name))
        };
        set().map_err(|problem| self.at(*offset)(problem))
    }
}

/// A single value as a variable would hold it.
pub(super) fn text(value: &DeValue) -> Option<String> {
    Some(match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| number.to_string(), |number| number.to_string()),
        DeValue::Float(number) => number.to_string(),
        DeValue::Boolean(flag) => flag.to_string(),
        _ => return None,
    })
}

fn flatten<'a>(prefix: &str, table: &'a DeTable<'a>, settings: &mut Vec<Setting<'a>>) {
    for (key, value) in table {
        let name = format!("{prefix}{}", key.get_ref());
        match value.get_ref() {
            DeValue::Table(section) if sections().any(|known| known == name) => {
                flatten(&format!("{name}."), section, settings);
            }
            value => settings.push(Setting { name, offset: key.span().start, value }),
        }
    }
}

fn sections() -> impl Iterator<Item = &'static str> {
    KEYS.iter().filter_map(|key| Some(key.name.split_once('.')?.0))
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

fn unknown<T>(keys: &[Key<T>], name: &str, value: &DeValue) -> String {
    let first_entry = value.as_array().and_then(|list| list.first());
    if first_entry.map_or(value, |entry| entry.get_ref()).is_table() {
        let hint = closest(name, sections().chain(lists::NAMES)).map(|near| match near {
            "tasks" | "upstreams" => format!("; did you mean `[[{near}]]`?"),
            "policies" | "projects" => format!("; did you mean `[{near}.NAME]`?"),
            _ => format!("; did you mean `[{near}]`?"),
        });
        return format!("unknown section `[{name}]`{}", hint.unwrap_or_default());
    }
    let names = || keys.iter().map(|key| key.name);
    let in_another_section = || {
        let near = closest(last_part(name), names().map(last_part))?;
        names().find(|name| last_part(name) == near)
    };
    let has_sections = names().any(|name| name.contains('.'));
    let near = in_another_section().or_else(|| closest(name, names()));
    let hint = near.map(|near| match near.split_once('.') {
        Some((section, key)) => format!("; did you mean `{key}` under `[{section}]`?"),
        None if has_sections => format!("; did you mean `{near}`, above all sections?"),
        None => format!("; did you mean `{near}`?"),
    });
    format!("unknown key `{name}`{}", hint.unwrap_or_default())
}
