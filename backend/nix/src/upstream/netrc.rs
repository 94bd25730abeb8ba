//! The netrc file, as curl reads it for Nix. Attic writes entries without a login.

use std::fs;
use std::iter::from_fn;
use std::path::Path;

use reqwest::Url;
use tally_model::text::decode_lossy;

#[derive(Default)]
pub(super) struct Login {
    pub(super) name: String,
    pub(super) password: String,
}

/// The login for a URL's host. An error never quotes the file.
pub(super) fn read(path: &Path, url: &Url) -> Result<Login, String> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let found = fs::read(path).map_err(|error| error.to_string()).and_then(|bytes| {
        find(&bytes, host).ok_or_else(|| format!("it has no `machine {host}` with a password"))
    });
    found.map_err(|why| format!("cannot use {}: {why}", path.display()))
}

/// The first entry for this host, or else the `default` one.
fn find(file: &[u8], host: &str) -> Option<Login> {
    let text = decode_lossy(file);
    let mut is_macro = false;
    let lines = text.lines().map(str::trim).filter(|line| {
        // A macro goes on to the next empty line.
        is_macro = !line.is_empty() && (is_macro || line.starts_with("macdef "));
        !is_macro && !line.starts_with('#')
    });
    let mut words = lines.flat_map(words);
    let mut entries = Vec::new();
    while let Some(keyword) = words.next() {
        match (keyword.to_ascii_lowercase().as_str(), entries.last_mut()) {
            ("machine", _) => entries.push((words.next(), Login::default())),
            ("default", _) => entries.push((None, Login::default())),
            ("login", Some((_, login))) => login.name = words.next()?,
            ("password", Some((_, login))) => login.password = words.next()?,
            _ => {}
        }
    }
    entries.retain(|(machine, login)| {
        machine.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(host))
            && !login.password.is_empty()
    });
    entries.into_iter().min_by_key(|(machine, _)| machine.is_none()).map(|(_, login)| login)
}

/// The words of a line. White space separates them, except within double quotes, where a backslash
/// keeps what follows.
fn words(line: &str) -> impl Iterator<Item = String> {
    let mut letters = line.chars();
    from_fn(move || {
        let first = letters.find(|letter| !letter.is_whitespace())?;
        if first != '"' {
            let rest = letters.by_ref().take_while(|letter| !letter.is_whitespace());
            return Some([first].into_iter().chain(rest).collect());
        }
        let next = || match letters.next()? {
            '"' => None,
            '\\' => letters.next(),
            letter => Some(letter),
        };
        Some(from_fn(next).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_of_a_host_is_found_however_it_is_laid_out() {
        for (text, expected) in [
            ("machine cache login ann password word", Some(("ann", "word"))),
            ("machine CACHE\r\n\tpassword to#ken\r\n", Some(("", "to#ken"))),
            ("# machine cache password old\nmachine cache password new", Some(("", "new"))),
            (r#"machine cache login "a b" password "c\"d""#, Some(("a b", "c\"d"))),
            ("machine other login machine password cache", None),
            ("default password any\nmachine cache password own", Some(("", "own"))),
            (
                "machine other password its\ndefault login guest password any",
                Some(("guest", "any")),
            ),
            ("machine cache login ann", None),
            ("\u{feff}machine cache password word", Some(("", "word"))),
            ("macdef init\nmachine cache password old\n\ndefault password new", Some(("", "new"))),
        ] {
            let found = find(text.as_bytes(), "cache");
            let found = found.as_ref().map(|login| (login.name.as_str(), login.password.as_str()));
            assert_eq!(found, expected, "{text}");
        }
    }

    #[test]
    fn a_comment_may_be_in_another_encoding() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, b"# f\xfcr den Cache\nmachine cache password word\n").unwrap();
        assert_eq!(read(file.path(), &"https://cache".parse().unwrap()).unwrap().password, "word");
    }
}
