//! A derivation's attributes, whether they are variables or structured.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tally_model::units::Span;

use super::Derivation;
use crate::limits::parse_seconds;

pub(super) enum Attributes<'a> {
    Variables(&'a BTreeMap<Vec<u8>, Vec<u8>>),
    /// Only the few values that matter are parsed, so the others may be as deep as they like.
    Structured(BTreeMap<String, &'a RawValue>),
}

impl<'a> Attributes<'a> {
    pub(super) fn of(derivation: &'a Derivation) -> Result<Self, String> {
        match derivation.environment.get(b"__json".as_slice()) {
            None => Ok(Self::Variables(&derivation.environment)),
            Some(json) => serde_json::from_slice(json).map(Self::Structured).map_err(|error| {
                format!(
                    "its structured attributes are not a JSON object (column {})",
                    error.column()
                )
            }),
        }
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        self.get(name, str::to_owned)
    }

    pub(super) fn flag(&self, name: &str) -> Option<bool> {
        self.get(name, |text| text == "1")
    }

    pub(super) fn words(&self, name: &str) -> Result<Vec<String>, String> {
        let present = match self {
            Self::Variables(variables) => variables.contains_key(name.as_bytes()),
            Self::Structured(values) => values.get(name).is_some_and(|raw| raw.get() != "null"),
        };
        self.get(name, |text| text.split_ascii_whitespace().map(str::to_owned).collect())
            .or((!present).then(Vec::new))
            .ok_or_else(|| format!("its {name} is not a list of strings"))
    }

    /// A builder may use the name for its own ends, so what is no number of seconds is ignored.
    pub(super) fn seconds(&self, name: &str) -> Option<Span> {
        match self {
            Self::Variables(_) => parse_seconds(&self.text(name)?),
            Self::Structured(values) => parse_seconds(values.get(name)?.get()),
        }
    }

    fn get<T: DeserializeOwned>(&self, name: &str, of_variable: fn(&str) -> T) -> Option<T> {
        match self {
            Self::Variables(variables) => {
                str::from_utf8(variables.get(name.as_bytes())?).ok().map(of_variable)
            }
            Self::Structured(values) => serde_json::from_str(values.get(name)?.get()).ok(),
        }
    }
}
