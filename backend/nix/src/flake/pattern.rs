//! Patterns of attributes, such as `checks.*."with.dots"`.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

/// The longest attribute path that an evaluation follows.
pub(super) const MAX_DEPTH: usize = 32;

/// A dotted attribute path in which `*` stands for any one name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Pattern(Vec<Option<String>>);

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = |problem| format!("the attribute pattern {text:?} {problem}");
        if text.contains(char::is_control) {
            return Err(wrong("has a control character"));
        }
        let (mut steps, mut rest) = (Vec::new(), Some(text));
        while let Some(text) = rest {
            let (step, after) = first_step(text).map_err(wrong)?;
            steps.push(step);
            rest = after.strip_prefix('.');
            if rest.is_none() && !after.is_empty() {
                return Err(wrong("has quotes around only part of a name"));
            }
        }
        if steps.len() > MAX_DEPTH {
            return Err(wrong("has too many names"));
        }
        Ok(Self(steps))
    }
}

fn first_step(text: &str) -> Result<(Option<String>, &str), &'static str> {
    let Some(quoted) = text.strip_prefix('"') else {
        return match text.split_at(text.find(['.', '"']).unwrap_or(text.len())) {
            ("", _) => Err("has an empty name; write one such as checks.*.*"),
            ("*", after) => Ok((None, after)),
            (name, _) if name.contains('*') => Err("has a * within a name; it matches whole names"),
            (name, after) => Ok((Some(name.into()), after)),
        };
    };
    let (mut name, mut characters) = (String::new(), quoted.chars());
    loop {
        match characters.next().ok_or("has a quote that is not closed")? {
            '"' => return Ok((Some(name), characters.as_str())),
            '\\' => name.extend(characters.next()),
            character => name.push(character),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = self.0.iter().map(|step| step.as_deref().map_or_else(|| "*".into(), shown));
        formatter.pad(&steps.collect::<Vec<_>>().join("."))
    }
}

/// An attribute path, as a pattern would name it.
pub(super) fn attribute(path: &[String]) -> String {
    path.iter().map(|name| shown(name)).collect::<Vec<_>>().join(".")
}

fn shown(name: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-'+".contains(&byte);
    if !name.is_empty() && name.bytes().all(plain) { name.into() } else { format!("{name:?}") }
}
