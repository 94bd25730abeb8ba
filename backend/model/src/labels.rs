//! Labels: what operators and submitters say about workers and jobs, for rules to read.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::text::check_name;

/// The most labels of one job or worker.
pub const MAX_LABELS: usize = 32;

/// The value of a label: a number if it reads as one, and otherwise text.
#[derive(Clone, Debug)]
pub enum Label {
    /// It is finite.
    Number(f64),
    Text(Arc<str>),
}

/// Labels by their names.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(transparent)]
pub struct Labels(pub BTreeMap<String, Label>);

impl Label {
    /// Reads `NAME=VALUE`. A name alone has the value `true`.
    pub fn parse_pair(text: &str) -> Result<(String, Self), String> {
        let (name, value) = text.split_once('=').unwrap_or((text, "true"));
        let value = Self::from(value.trim());
        value.check(name.trim())?;
        Ok((name.trim().into(), value))
    }

    fn check(&self, name: &str) -> Result<(), String> {
        check_name(name).map_err(|problem| format!("a label's name {problem}"))?;
        match self {
            Self::Number(_) => Ok(()),
            Self::Text(text) => {
                check_name(text).map_err(|problem| format!("the value of {name:?} {problem}"))
            }
        }
    }
}

impl Labels {
    pub fn get(&self, name: &str) -> Option<&Label> {
        self.0.get(name)
    }

    /// The label of this name, if it is a number.
    pub fn number(&self, name: &str) -> Option<f64> {
        match self.get(name)? {
            Label::Number(number) => Some(*number),
            Label::Text(_) => None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Accepts labels that can be stored and shown, or says what is wrong with them.
    pub fn check(&self) -> Result<(), String> {
        if self.0.len() > MAX_LABELS {
            return Err(format!("there may be at most {MAX_LABELS} labels"));
        }
        self.0.iter().try_for_each(|(name, value)| value.check(name))
    }

    /// Each label as `NAME=VALUE`.
    pub fn pairs(&self) -> Vec<String> {
        self.0.iter().map(|(name, value)| format!("{name}={value}")).collect()
    }
}

impl Default for &Labels {
    fn default() -> Self {
        static NONE: Labels = Labels(BTreeMap::new());
        &NONE
    }
}

impl<Name: Into<String>, Value: Into<Label>> FromIterator<(Name, Value)> for Labels {
    fn from_iter<T: IntoIterator<Item = (Name, Value)>>(labels: T) -> Self {
        Self(labels.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl From<&str> for Label {
    fn from(text: &str) -> Self {
        match text.parse::<f64>() {
            // Adding zero turns -0 into 0, so that equal numbers are equal labels.
            Ok(number) if number.is_finite() => Self::Number(number + 0.0),
            _ => Self::Text(text.into()),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) if *number == 0.0 || (1e-6..1e15).contains(&number.abs()) => {
                number.fmt(out)
            }
            Self::Number(number) => write!(out, "{number:e}"),
            Self::Text(text) => text.fmt(out),
        }
    }
}

impl Ord for Label {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => left.total_cmp(right),
            (Self::Text(left), Self::Text(right)) => left.cmp(right),
            (Self::Number(_), Self::Text(_)) => Ordering::Less,
            (Self::Text(_), Self::Number(_)) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Label {}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Scalar;

        impl de::Visitor<'_> for Scalar {
            type Value = Label;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a number or text")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Label, E> {
                Ok(text.into())
            }

            fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Label, E> {
                self.visit_str(&flag.to_string())
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Label, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Label, E> {
                Ok(Label::Number(number as f64))
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Label, E> {
                Ok(Label::Number(number as f64))
            }
        }
        deserializer.deserialize_any(Scalar)
    }
}

impl PartialSchema for Label {
    fn schema() -> RefOr<Schema> {
        let schema = ObjectBuilder::new()
            .schema_type(SchemaType::from_iter([Type::Number, Type::String]))
            .description(Some("A number if it reads as one, and otherwise text."));
        schema.into()
    }
}

impl ToSchema for Label {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_a_number_however_it_was_written() {
        let json = r#"{"a": 2, "b": "2.0", "c": true, "d": "inf", "e": "-0", "f": "eu-1"}"#;
        let labels: Labels = serde_json::from_str(json).unwrap();
        assert_eq!(labels.pairs(), ["a=2", "b=2", "c=true", "d=inf", "e=0", "f=eu-1"]);
        assert_eq!(["b", "d"].map(|name| labels.number(name)), [Some(2.0), None]);
        assert_eq!(Label::parse_pair("price = 0.5"), Ok(("price".into(), Label::Number(0.5))));
        assert_eq!(Label::parse_pair("dongle"), Ok(("dongle".into(), "true".into())));
        assert!(Label::parse_pair("price=").is_err() && Label::parse_pair("=1").is_err());
    }
}
