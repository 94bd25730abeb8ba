//! Branches, tags and pull requests, and where a task's run comes from.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::text::MAX_NAME_BYTES;

/// A branch such as `main`, a tag such as `tags/v1.0`, or a pull request such as `pull/7`. Git's
/// full names are read too.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum GitRef {
    Branch(String),
    Tag(String),
    Pull(u64),
}

/// Where a task's run comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct RunOrigin {
    /// Its branch, tag or pull request, if that is known by name.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub git_ref: Option<GitRef>,
    /// Whether that is the task's default branch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub on_default: bool,
    /// The title of its pull request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The branch that its pull request is to be merged into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<GitRef>,
    /// Whether its pull request is from a fork.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_fork: bool,
}

impl GitRef {
    pub fn branch(name: &str) -> Result<Self, String> {
        checked(name).map(Self::Branch)
    }

    pub fn tag(name: &str) -> Result<Self, String> {
        checked(name).map(Self::Tag)
    }

    /// Its name in Git. Not every forge keeps pull requests there.
    pub fn full_name(&self) -> String {
        match self {
            Self::Branch(name) => format!("refs/heads/{name}"),
            Self::Tag(name) => format!("refs/tags/{name}"),
            Self::Pull(number) => format!("refs/pull/{number}/head"),
        }
    }
}

/// Git's own rules for the name of a ref.
fn checked(name: &str) -> Result<String, String> {
    let is_bad_part =
        |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    let is_bad = name.len() > MAX_NAME_BYTES
        || name.contains(|letter: char| letter.is_control() || " ~^:?*[\\".contains(letter))
        || name.split('/').any(is_bad_part)
        || ["..", "@{"].iter().any(|part| name.contains(part))
        || name.starts_with('-')
        || name.ends_with('.')
        || name == "@";
    if is_bad {
        let shown = format!("{name:.80}");
        return Err(format!("{shown:?} is not a ref; write it like main, tags/v1.0 or pull/7"));
    }
    Ok(name.into())
}

impl FromStr for GitRef {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let short = text.strip_prefix("refs/").unwrap_or(text);
        let number = short.strip_prefix("pull/").map(|it| it.trim_end_matches("/head").parse());
        match (text.strip_prefix("refs/heads/"), short.strip_prefix("tags/"), number) {
            (Some(branch), ..) => Self::branch(branch),
            (_, Some(tag), _) => Self::tag(tag),
            (.., Some(Ok(number))) => Ok(Self::Pull(number)),
            _ => Self::branch(text),
        }
    }
}

/// The shortest text that is read as this ref.
impl fmt::Display for GitRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Branch(name) if name.parse().as_ref() == Ok(self) => formatter.write_str(name),
            Self::Branch(_) => formatter.write_str(&self.full_name()),
            Self::Tag(name) => write!(formatter, "tags/{name}"),
            Self::Pull(number) => write!(formatter, "pull/{number}"),
        }
    }
}

impl PartialSchema for GitRef {
    fn schema() -> RefOr<Schema> {
        String::schema()
    }
}

impl ToSchema for GitRef {}

impl TryFrom<String> for GitRef {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<GitRef> for String {
    fn from(name: GitRef) -> Self {
        name.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ref_has_one_text_that_is_read_as_itself() {
        for (typed, expected, shown) in [
            (" main ", GitRef::Branch("main".into()), "main"),
            ("refs/heads/a/<b>", GitRef::Branch("a/<b>".into()), "a/<b>"),
            ("refs/tags/v1", GitRef::Tag("v1".into()), "tags/v1"),
            ("refs/pull/7/head", GitRef::Pull(7), "pull/7"),
            ("pull/up", GitRef::Branch("pull/up".into()), "pull/up"),
            ("refs/heads/pull/7", GitRef::Branch("pull/7".into()), "refs/heads/pull/7"),
        ] {
            assert_eq!(
                [typed.parse(), shown.parse()],
                [Ok(expected.clone()), Ok(expected.clone())]
            );
            assert_eq!(expected.to_string(), shown);
        }
        for bad in ["", "-x", "a b", "a..b", "a//b", "a:b", "tags/", "a\nb", &"x".repeat(256)] {
            assert!(bad.parse::<GitRef>().is_err(), "{bad:?}");
        }
    }
}
