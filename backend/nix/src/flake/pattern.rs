//! Patterns of attributes, such as `checks.*."with.dots"`.

use std::fmt;
use std::str::FromStr;

/// The longest attribute path that an evaluation follows.
pub(super) const MAX_DEPTH: usize = 32;

/// A dotted attribute path in which `*` stands for any one name, and `**` for any number of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(pub(super) Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Name(String),
    Any,
    AnyDepth,
}

impl Pattern {
    /// Whether the pattern is exactly this path, without wildcards.
    pub(super) fn names(&self, path: &[String]) -> bool {
        let is_same =
            |(step, name): (&Step, &String)| matches!(step, Step::Name(own) if own == name);
        self.0.len() == path.len() && self.0.iter().zip(path).all(is_same)
    }
}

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

fn first_step(text: &str) -> Result<(Step, &str), &'static str> {
    let Some(quoted) = text.strip_prefix('"') else {
        return match text.split_at(text.find(['.', '"']).unwrap_or(text.len())) {
            ("", _) => Err("has an empty name; write one such as checks.*.*"),
            ("*", after) => Ok((Step::Any, after)),
            ("**", after) => Ok((Step::AnyDepth, after)),
            (name, _) if name.contains('*') => Err("has a * within a name; it matches whole names"),
            (name, after) => Ok((Step::Name(name.into()), after)),
        };
    };
    let (mut name, mut characters) = (String::new(), quoted.chars());
    loop {
        match characters.next().ok_or("has a quote that is not closed")? {
            '"' => return Ok((Step::Name(name), characters.as_str())),
            '\\' => name.extend(characters.next()),
            character => name.push(character),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = self.0.iter().map(|step| match step {
            Step::Name(name) => shown(name),
            Step::Any => "*".into(),
            Step::AnyDepth => "**".into(),
        });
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
