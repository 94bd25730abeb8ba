//! Checks and cleaning for text that people supply.

use std::borrow::Cow;

use encoding_rs::UTF_8;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// The most bytes in the name of a job, package, project, task, worker, system or feature.
pub const MAX_NAME_BYTES: usize = 255;

/// Accepts a name that can be stored and shown on one line, or says what is wrong with it.
pub fn check_name(name: &str) -> Result<(), String> {
    if name.trim().is_empty() {
        Err("must not be empty".into())
    } else if name.len() > MAX_NAME_BYTES {
        Err(format!("may have at most {MAX_NAME_BYTES} bytes"))
    } else if name.contains(is_control) {
        Err("must not contain control characters".into())
    } else {
        Ok(())
    }
}

/// The text with its control characters spelled out, so that it cannot steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return text.into();
    }
    let spell = |character: char| match is_control(character) {
        true => character.escape_default().to_string(),
        false => character.to_string(),
    };
    text.chars().map(spell).collect::<String>().into()
}

/// Bidirectional overrides count too, since they make text read as something else.
fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A log with its lines, tabs and colours, and with every other control character spelled out.
/// Nothing is stripped, so escape sequences need no parser: only a plain colour code is let through.
pub fn printable_log(log: &[u8]) -> String {
    let starts_colour = |text: &str| {
        let codes = text.strip_prefix("\x1b[").unwrap_or_default();
        codes.trim_start_matches(|next| matches!(next, '0'..='9' | ';')).starts_with('m')
    };
    let log = String::from_utf8_lossy(log);
    let mut shown = String::with_capacity(log.len());
    for (index, character) in log.char_indices() {
        let is_kept = !character.is_control() || matches!(character, '\n' | '\r' | '\t');
        if is_kept || starts_colour(&log[index..]) {
            shown.push(character);
        } else {
            shown.extend(character.escape_default());
        }
    }
    shown
}

/// The one line that says most of a message. Nix puts its trace first, and the error itself last.
pub fn summary_line(message: &str) -> &str {
    let mut lines = message.lines().map(str::trim);
    let error = lines.clone().rfind(|line| line.starts_with("error: "));
    error.or_else(|| lines.find(|line| !line.is_empty())).unwrap_or_default()
}

/// The line and column, each from 1, after so many bytes of a text.
pub fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    (1 + before.matches('\n').count(), 1 + last_line.chars().count())
}

/// The known word that `unknown` is most likely a misspelling of, if any is close.
pub fn closest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let unknown = unknown.to_lowercase();
    known
        .into_iter()
        .map(|word| (strsim::damerau_levenshtein(&unknown, &word.to_lowercase()), word))
        .filter(|(distance, word)| *distance <= word.chars().count().div_ceil(3))
        .min()
        .map(|(_, word)| word)
}

/// Why an address with a query parameter of this name is refused.
pub fn unknown_parameter(name: &str, known: &[impl AsRef<str>]) -> String {
    let known = Vec::from_iter(known.iter().map(AsRef::as_ref));
    let hint = match closest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "this address takes none".into(),
        None => format!("this address takes {}", known.join(", ")),
    };
    format!("there is no query parameter {name:.100?}; {hint}")
}

/// Serde's message for an unknown field or variant, with the likely right one added.
pub fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| message.starts_with("unknown "));
    match unknown.and_then(|unknown| Some((unknown, closest(unknown, quoted)?))) {
        Some((_, right)) => {
            let what = message.split(", expected").next().unwrap_or(message);
            format!("{what}; did you mean `{right}`?")
        }
        None => message.into(),
    }
}

/// A whole number with commas between its thousands.
pub fn with_thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", with_thousands(number / 1000), number % 1000),
    }
}

/// A name as one part of a URL's path.
pub fn path_segment(name: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(name, ESCAPED).to_string()
}

/// A file's content as text: UTF-8, or UTF-16 after a byte-order mark. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    if is_malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = before.split('\n').count();
        return Err(format!("line {line} is not UTF-8; save the file as UTF-8"));
    }
    Ok(text.into())
}

/// Like [`decode`], but with U+FFFD for malformed bytes. This is for formats that Nix or curl read
/// as bytes, where a stray one in a comment or a message does no harm.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_reverse_itself() {
        assert!(check_name("a\u{202e}gnp.exe").is_err() && check_name("שלום").is_ok());
        assert_eq!(printable("a\u{202e}b"), "a\\u{202e}b");
    }

    #[test]
    fn escapes_cannot_reach_a_terminal() {
        assert_eq!(printable("a\x1b[2Jb\n"), "a\\u{1b}[2Jb\\n");
    }

    #[test]
    fn a_log_keeps_its_colours_but_cannot_steer_the_terminal() {
        let log = "\x1b[1;31merror\x1b[0m\tx\r\n\x1b]0;title\x07\x1b[2J\u{9b}";
        let shown = "\x1b[1;31merror\x1b[0m\tx\r\n\\u{1b}]0;title\\u{7}\\u{1b}[2J\\u{9b}";
        assert_eq!(printable_log(log.as_bytes()), shown);
    }

    #[test]
    fn a_trace_is_summed_up_by_its_error() {
        assert_eq!(
            summary_line("error:\n  … while calling\n\n  error: boom\n  more"),
            "error: boom"
        );
        assert_eq!(summary_line("\nexited with 1\nlater"), "exited with 1");
    }

    #[test]
    fn a_misspelt_field_gets_a_suggestion() {
        let message = "unknown field `neds`, expected one of `name`, `needs`";
        assert_eq!(with_suggestion(message), "unknown field `neds`; did you mean `needs`?");
        let far = "unknown field `colour`, expected one of `name`, `needs`";
        assert_eq!(with_suggestion(far), far);
    }

    #[test]
    fn a_name_stays_one_part_of_the_path() {
        assert_eq!(path_segment("c++ 20/x?#%"), "c%2B%2B%2020%2Fx%3F%23%25");
    }

    #[test]
    fn byte_order_marks_are_understood() {
        assert_eq!(decode(b"\xEF\xBB\xBFa").unwrap(), "a");
        assert_eq!(decode(b"\xFF\xFEa\0").unwrap(), "a");
        assert_eq!(decode(b"\xFE\xFF\0a").unwrap(), "a");
        assert_eq!(decode(b"a\n\xE9").unwrap_err(), "line 2 is not UTF-8; save the file as UTF-8");
    }
}
