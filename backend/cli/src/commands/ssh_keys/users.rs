//! The list of users, and their lines in `authorized_keys`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::Deserialize;
use tally_model::failure::{Failure, Result};
use tally_model::text::check_name;

use crate::input::Input;
use crate::job_file::{is_json, toml_to_json};

const KEY_TYPES: [&str; 3] = ["ssh-", "ecdsa-", "sk-"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Users {
    pub(super) users: BTreeMap<String, User>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct User {
    keys: Vec<String>,
    #[serde(default = "default_project")]
    pub(super) project: String,
    #[serde(default)]
    pub(super) trusted: bool,
    #[serde(default)]
    keep_going: bool,
}

fn default_project() -> String {
    "default".into()
}

impl Users {
    pub(super) fn parse(Input { name, text }: &Input, path: &Path) -> Result<Self> {
        Self::parse_text(text, path).map_err(|problem| Failure::bad_input(problem).at(name))
    }

    fn parse_text(text: &str, path: &Path) -> std::result::Result<Self, String> {
        let json = if is_json(text, path) { text.into() } else { toml_to_json(text)? };
        let value: serde_json::Value =
            serde_json::from_slice(&json).map_err(|error| format!("not valid JSON: {error}"))?;
        let list: Self = serde_path_to_error::deserialize(value).map_err(|it| it.to_string())?;
        let mut owners = HashMap::new();
        for (name, user) in &list.users {
            let wrong = |problem: &str| Err(format!("user {name:?}: {problem}"));
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._@-".contains(&byte);
            if !(1..=64).contains(&name.len()) || !name.bytes().all(is_plain) {
                return wrong("a name has up to 64 letters, digits, `.`, `_`, `@` and `-`");
            }
            if let Err(problem) = check_name(&user.project) {
                return wrong(&format!("its project {problem}"));
            }
            for key in &user.keys {
                let Some(key) = without_comment(key) else {
                    return wrong("a key is one line, like `ssh-ed25519 AAAA… comment`");
                };
                // The SSH server would take the first, whoever came with it.
                if let Some(other) = owners.insert(key, name).filter(|other| *other != name) {
                    return wrong(&format!("{other:?} has one of its keys too"));
                }
            }
        }
        Ok(list)
    }
}

impl User {
    /// The user's lines of `authorized_keys`, one for each key.
    pub(super) fn authorized_keys(
        &self,
        program: &Path,
        url: &str,
        token_file: &Path,
    ) -> Result<Vec<String>> {
        let (program, token_file) = (path_word(program)?, path_word(token_file)?);
        let (url, flags) = (word(url), if self.keep_going { " --keep-going" } else { "" });
        let command = format!("{program} nix-stdio --url {url} --token-file {token_file}{flags}");
        let command = command.replace('"', "\\\"");
        let line = |key| format!("restrict,command=\"{command}\" {key}\n");
        Ok(self.keys.iter().filter_map(|key| without_comment(key)).map(line).collect())
    }
}

/// Whether a line of `authorized_keys` is one of those that [`User::authorized_keys`] makes.
pub(super) fn is_written_here(line: &str) -> bool {
    line.starts_with("restrict,command=\"") && line.contains(" nix-stdio --url ")
}

/// A key's type and content, if that is all there is before its comment.
fn without_comment(key: &str) -> Option<String> {
    let mut words = key.split_whitespace();
    let (kind, content) = (words.next()?, words.next()?);
    let only = |word: &str, marks: &[u8]| {
        word.bytes().all(|byte| byte.is_ascii_alphanumeric() || marks.contains(&byte))
    };
    let is_key = KEY_TYPES.iter().any(|start| kind.starts_with(start))
        && only(kind, b"-@.")
        && only(content, b"+/=");
    (is_key && !key.trim().contains('\n')).then(|| format!("{kind} {content}"))
}

fn path_word(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    let unfit = || Failure::bad_input(format!("the path {path:?} cannot be in authorized_keys"));
    text.map(word).ok_or_else(unfit)
}

/// Quotes text as one word for the shell.
fn word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
