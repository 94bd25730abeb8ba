//! A path in the Nix store, checked as Nix checks it.

use std::sync::Arc;
use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The one store directory that a farm serves.
pub const STORE_DIR: &str = "/nix/store";

/// A path directly below `/nix/store`: 32 characters of hash, a dash and a name. Clones are cheap.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, examples("/nix/store/g1w7hy3qg1w7hy3qg1w7hy3qg1w7hy3q-hello-2.12"))]
pub struct StorePath(Arc<str>);

impl StorePath {
    const HASH_CHARS: usize = 32;
    const MAX_NAME_CHARS: usize = 211;

    /// The path with this last part, as a narinfo lists its references.
    pub fn from_base_name(base_name: &str) -> Result<Self, String> {
        format!("{STORE_DIR}/{base_name}").parse()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The path without the store directory.
    pub fn base_name(&self) -> &str {
        &self.0[STORE_DIR.len() + 1..]
    }

    /// The hash, which alone identifies the path in a binary cache.
    pub fn hash_part(&self) -> &str {
        &self.base_name()[..Self::HASH_CHARS]
    }

    /// What follows the hash and its dash.
    pub fn name(&self) -> &str {
        &self.base_name()[Self::HASH_CHARS + 1..]
    }

    /// Whether it is a `.drv` file.
    pub fn is_derivation(&self) -> bool {
        self.0.ends_with(".drv")
    }
}

impl FromStr for StorePath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let base_name = text.strip_prefix(STORE_DIR).and_then(|rest| rest.strip_prefix('/'));
        let valid = base_name.and_then(|base_name| base_name.split_once('-')).is_some_and(
            |(hash, name)| {
                hash.len() == Self::HASH_CHARS
                    && hash.bytes().all(|byte| b"0123456789abcdfghijklmnpqrsvwxyz".contains(&byte))
                    && (1..=Self::MAX_NAME_CHARS).contains(&name.len())
                    && name
                        .bytes()
                        .all(|byte| byte.is_ascii_alphanumeric() || b"+-._?=".contains(&byte))
            },
        );
        let shown = || text.chars().take(300).collect::<String>();
        if valid {
            Ok(Self(text.into()))
        } else {
            Err(format!("{:?} is not a path directly below {STORE_DIR}", shown()))
        }
    }
}

impl TryFrom<String> for StorePath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for StorePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl fmt::Debug for StorePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HASH: &str = "g1w7hy3qg1w7hy3qg1w7hy3qg1w7hy3q";

    #[test]
    fn a_store_path_comes_apart() {
        let path = StorePath::from_base_name(&format!("{HASH}-hello-2.12.drv")).unwrap();
        assert_eq!(
            (path.hash_part(), path.name(), path.is_derivation()),
            (HASH, "hello-2.12.drv", true)
        );
    }

    #[test]
    fn nothing_else_is_a_store_path() {
        let wrong_hash = HASH.replace('g', "e");
        let names = [
            format!("{HASH}-"),
            format!("{HASH}-a/b"),
            format!("{HASH}-é"),
            format!("{wrong_hash}-a"),
            HASH.into(),
        ];
        for base_name in names {
            assert!(StorePath::from_base_name(&base_name).is_err(), "{base_name}");
        }
        assert!(format!("/gnu/store/{HASH}-a").parse::<StorePath>().is_err());
    }
}
