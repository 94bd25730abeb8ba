//! Quoting untrusted bytes in error messages.

/// The start of some input, in quotes and safe to show.
pub(crate) fn quoted(bytes: impl AsRef<[u8]>) -> String {
    const MAX_BYTES: usize = 120;
    let bytes = bytes.as_ref();
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_BYTES)]);
    format!("{start:?}{}", if bytes.len() > MAX_BYTES { "…" } else { "" })
}
