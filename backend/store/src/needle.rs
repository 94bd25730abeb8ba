//! Looking for a piece of text in any letter case.

use crate::statement::{Statement, values};

/// SQLite knows the cases of ASCII only. So SQL finds too much, and [`Needle::is_in`] decides.
#[derive(Clone, Debug)]
pub struct Needle(String);

impl Needle {
    pub fn new(text: &str) -> Self {
        Self(text.trim().to_lowercase())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_in(&self, text: &str) -> bool {
        text.to_lowercase().contains(&self.0)
    }

    pub(crate) fn equals(&self, text: &str) -> bool {
        text.to_lowercase() == self.0
    }

    /// The id that it is, as in `7`, `#7` or `job 7`.
    pub fn id_of(&self, kind: &str) -> Option<i64> {
        self.0.trim_start_matches(kind).trim_start().trim_start_matches('#').parse().ok()
    }

    /// The hash of the store path that it is or begins with.
    pub(crate) fn path_hash(&self) -> Option<&str> {
        let name = self.0.trim_start_matches("/nix/store/");
        let hash = name.split('-').next()?;
        (hash.len() == 32 && hash.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(hash)
    }

    /// A condition that holds for every value of a column that has it, and for few others.
    pub(crate) fn may_be_in(&self, column: &'static str) -> Statement {
        // PostgreSQL takes no NUL in a value.
        let escaped = self.0.chars().flat_map(|letter| match letter {
            '!' | '%' | '_' => [Some('!'), Some(letter)],
            _ if letter.is_ascii() && letter != '\0' => [None, Some(letter)],
            _ => [None, Some('%')],
        });
        let pattern = format!("%{}%", String::from_iter(escaped.flatten()));
        Statement::new("LOWER(").and(column, []).and(") LIKE ? ESCAPE '!'", values![pattern])
    }

    /// A condition that holds for every value of a column that equals it, along an index if it can.
    pub(crate) fn may_equal(&self, column: &'static str) -> Statement {
        match self.0.is_ascii() {
            true => Statement::new("LOWER(").and(column, []).and(") = ?", values![&*self.0]),
            false => self.may_be_in(column),
        }
    }
}
