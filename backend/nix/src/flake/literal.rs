//! Writing values as Nix expressions in which text stays text.

use std::fmt::Write;

use serde::Serialize;

/// An expression for any value. It is one line of printable ASCII, which a line editor leaves alone.
pub(super) fn literal(value: &impl Serialize) -> String {
    let mut json = String::new();
    for unit in serde_json::json!(value).to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => json.push(byte.into()),
            _ => _ = write!(json, "\\u{unit:04x}"),
        }
    }
    format!("builtins.fromJSON {}", quoted(&json))
}

/// The shortest expression for a string, in a form that may stand in a list.
pub(super) fn string(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic());
    if is_plain { quoted(text) } else { format!("({})", literal(&text)) }
}

/// A string literal, for where Nix allows no function call.
pub(super) fn quoted(text: &str) -> String {
    format!(r#""{}""#, text.replace('\\', r"\\").replace('"', r#"\""#).replace('$', r"\$"))
}
