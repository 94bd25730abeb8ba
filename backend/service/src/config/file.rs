//! Reads the config file, naming the line of any mistake but never quoting it: it may be secret.

use std::ops::Range;
use std::path::Path;

use tally_model::Digest;
use tally_model::text::{closest, line_and_column, printable};
use toml::de::{DeTable, DeValue};

use super::key::{Key, closest_key, last_part};
use super::values::{Secrets, Value, read_text};
use super::{Config, KEYS, lists};

/// A setting that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {}", printable(problem))]
pub struct ConfigError {
    /// The file and line, the variable, or the flag.
    place: String,
    problem: String,
}

impl ConfigError {
    pub(super) fn at(place: impl ToString) -> impl FnOnce(String) -> Self {
        move |problem| Self { place: place.to_string(), problem }
    }
}

/// The value of a key as it was written, and where.
pub(super) struct Written {
    pub(super) key: &'static str,
    pub(super) place: String,
    pub(super) items: Vec<String>,
}

pub(super) struct File<'a> {
    path: &'a Path,
    source: &'a str,
    secrets: Secrets,
}

pub(super) struct Setting<'a> {
    /// The key with its section.
    pub(super) name: String,
    /// Where the key starts in the file.
    pub(super) offset: usize,
    pub(super) value: &'a DeValue<'a>,
}

/// Adds the lists to `config`, and returns the other values, which a variable or flag may override.
pub(super) fn read(
    path: &Path,
    secrets: Secrets,
    config: &mut Config,
) -> Result<Vec<Written>, ConfigError> {
    let source = read_text(path).map_err(ConfigError::at(path.display()))?;
    let file = File { path, source: &source, secrets };
    let table = DeTable::parse(&source).map_err(|error| {
        file.at(error.span().map_or(0, |span| span.start))(error.message().into())
    })?;
    // A mistake counts even if it is overridden, so each value is also tried on a scratch copy.
    let (trial, mut scratch) = (File { secrets: Secrets::Skip, ..file }, Config::default());
    let mut values = Vec::new();
    let mut settings = file.settings(table.get_ref())?;
    // Policies list rules, wherever in the file those are.
    settings.sort_by_key(|setting| setting.name != "rules");
    for setting in settings {
        if lists::NAMES.contains(&setting.name.as_str()) {
            file.add(&setting, config)?;
        } else {
            values.push(trial.set(&KEYS, &setting, &mut scratch)?);
        }
    }
    Ok(values)
}

impl File<'_> {
    pub(super) fn at(&self, offset: usize) -> impl FnOnce(String) -> ConfigError {
        ConfigError::at(self.place(offset))
    }

    /// This file as it is read for live settings, whose secrets a reload reads too.
    pub(super) fn for_live_secrets(&self) -> Self {
        Self {
            secrets: if self.secrets == Secrets::Skip { Secrets::Skip } else { Secrets::Read },
            ..*self
        }
    }

    /// The line and column of what is so many bytes into the text that a span of the file spells.
    pub(super) fn within(
        &self,
        span: Range<usize>,
        offset: usize,
    ) -> impl FnOnce(String) -> ConfigError {
        let written = &self.source[span.clone()];
        let openings = ["\"\"\"\r\n", "\"\"\"\n", "\"\"\"", "'''\r\n", "'''\n", "'''", "\"", "'"];
        let mut rest = openings.iter().find_map(|it| written.strip_prefix(it)).unwrap_or(written);
        let mut left = offset;
        while left > 0
            && let Some(next) = rest.chars().next()
        {
            // An escape such as `\"` takes two characters to spell one.
            let is_escape = next == '\\' && written.starts_with('"');
            rest = &rest[rest.ceil_char_boundary(1 + usize::from(is_escape))..];
            left = left.saturating_sub(next.len_utf8());
        }
        let (line, column) = line_and_column(self.source, span.end - rest.len());
        ConfigError::at(format!("{}, line {line}, column {column}", self.path.display()))
    }

    fn place(&self, offset: usize) -> String {
        format!("{}, line {}", self.path.display(), line_and_column(self.source, offset).0)
    }

    fn value<'a>(&'a self, items: &'a [String]) -> Value<'a> {
        Value::new(items, self.path.parent().unwrap_or(self.path), self.secrets)
    }

    /// Fills one entry of an array of tables, and returns the fingerprints of its values.
    pub(super) fn set_entry<T>(
        &self,
        keys: &[Key<T>],
        offset: usize,
        table: &DeTable,
        entry: &mut T,
    ) -> Result<Vec<Digest>, ConfigError> {
        let settings = self.settings(table)?;
        let given = settings.iter().map(|setting| self.set(keys, setting, entry));
        let given = given.collect::<Result<Vec<_>, _>>()?;
        let is_given = |name| given.iter().any(|it| it.key == name && !it.items.is_empty());
        if let Some(absent) = keys.iter().find(|key| key.about.is_required && !is_given(key.name)) {
            return Err(self.at(offset)(format!("`{}` is missing or empty", absent.name)));
        }
        let mut fingerprints =
            Vec::from_iter(given.iter().map(|it| self.value(&it.items).fingerprint(it.key)));
        fingerprints.sort_unstable();
        Ok(fingerprints)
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
    ) -> Result<Written, ConfigError> {
        let Setting { name, offset, value } = setting;
        let mut set = || {
            let key = keys.iter().find(|key| key.name == name);
            let key = key.ok_or_else(|| unknown(keys, name, value))?;
            let values = match value {
                DeValue::Array(list) if key.about.is_list => {
                    list.iter().map(|it| it.get_ref()).collect()
                }
                value => vec![*value],
            };
            let item = |value| {
                let wrong =
                    || format!("`{name}` takes text or a number, not {}", DeValue::type_str(value));
                text(value).ok_or_else(wrong)
            };
            let items = values.into_iter().map(item).collect::<Result<Vec<_>, _>>()?;
            (key.set)(to, self.value(&items)).map_err(|problem| format!("`{name}`: {problem}"))?;
            Ok(Written { key: key.name, place: self.place(*offset), items })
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

fn unknown<T>(keys: &[Key<T>], name: &str, value: &DeValue) -> String {
    let first_entry = value.as_array().and_then(|list| list.first());
    if first_entry.map_or(value, |entry| entry.get_ref()).is_table() {
        let hint = closest(name, sections().chain(lists::NAMES)).map(|near| match near {
            "groups" | "jobs" | "tasks" | "upstreams" => format!("; did you mean `[[{near}]]`?"),
            "forges" | "policies" | "projects" | "rules" => {
                format!("; did you mean `[{near}.NAME]`?")
            }
            _ => format!("; did you mean `[{near}]`?"),
        });
        return format!("unknown section `[{name}]`{}", hint.unwrap_or_default());
    }
    let has_sections = keys.iter().any(|key| key.name.contains('.'));
    let hint = closest_key(keys, name).map(|near| match near.split_once('.') {
        Some((section, key)) => format!("; did you mean `{key}` under `[{section}]`?"),
        None if has_sections => format!("; did you mean `{near}`, above all sections?"),
        None => format!("; did you mean `{near}`?"),
    });
    format!("unknown key `{name}`{}", hint.unwrap_or_default())
}
