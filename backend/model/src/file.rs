//! Files as they move between attempts: by the hash of their content.

use std::{fmt, path::Path, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The SHA-256 of a file's content, written as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String, pattern = "^[0-9a-f]{64}$")]
pub struct Digest(pub [u8; 32]);

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes).map_err(|_| "a digest is 64 hexadecimal digits")?;
        Ok(Self(bytes))
    }
}

impl TryFrom<String> for Digest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

/// Content in the cache.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
pub struct Blob {
    /// The hash of the content.
    pub digest: Digest,
    pub bytes: u64,
}

/// A regular file in an attempt's directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    /// Where it lies, relative to the job's directory.
    pub path: RelativePath,
    /// The hash of its content.
    pub digest: Digest,
    pub bytes: u64,
    /// Whether it may be executed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub executable: bool,
}

impl File {
    pub fn blob(&self) -> Blob {
        Blob { digest: self.digest, bytes: self.bytes }
    }
}

/// A path that stays inside the directory that it is joined to: it is not empty, not absolute and
/// has no `..`. Empty parts and `.` are dropped.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
pub struct RelativePath(String);

impl RelativePath {
    const MAX_BYTES: usize = 1024;
    const MAX_NAME_BYTES: usize = 255;

    /// The path, with `/` between its parts.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is `directory` itself or lies somewhere below it.
    pub(crate) fn is_within(&self, directory: &Self) -> bool {
        Path::new(&self.0).starts_with(directory)
    }
}

impl FromStr for RelativePath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > Self::MAX_BYTES {
            return Err(format!("a path may have at most {} bytes", Self::MAX_BYTES));
        }
        let parts: Vec<_> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let problem = if text.starts_with('/') || parts.contains(&"..") {
            "leaves the job's directory; use a relative path without `..`"
        } else if parts.is_empty() {
            "names no file; name a file or directory inside the job's directory"
        } else if text.contains('\0') {
            "contains a NUL character"
        } else if parts.iter().any(|part| part.len() > Self::MAX_NAME_BYTES) {
            "has a part that is longer than 255 bytes"
        } else {
            return Ok(Self(parts.join("/")));
        };
        Err(format!("{text:?} {problem}"))
    }
}

impl TryFrom<String> for RelativePath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl AsRef<Path> for RelativePath {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl fmt::Display for RelativePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_leave_its_directory() {
        for text in ["/etc/passwd", "..", "a/../../b", "a/..", "", ".", "./", "a\0b"] {
            assert!(text.parse::<RelativePath>().is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_path_has_one_spelling() {
        assert_eq!("./a//b/".parse::<RelativePath>().unwrap().as_str(), "a/b");
    }

    #[test]
    fn within_compares_whole_parts() {
        let path = |text: &str| text.parse::<RelativePath>().unwrap();
        assert!(path("lib/a.c").is_within(&path("lib")));
        assert!(!path("library/a.c").is_within(&path("lib")));
    }
}
