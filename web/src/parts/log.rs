//! A command's output as plain text.

use anstream::adapter::strip_str;

/// What a terminal would be left showing, without its colours: escapes are dropped, and of a line
/// that was redrawn, such as a progress bar, the last version stays.
pub(crate) fn log_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    // Line by line, so that an escape that never ends cannot hide the rest of the log.
    let lines = text.lines().map(|line| {
        let mut versions = line.rsplit('\r').map(|version| strip_str(version).to_string());
        versions.find(|version| !version.is_empty()).unwrap_or_default()
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_redrawn_lines_leave_plain_text() {
        let log = b"\x1b[1;31merror\x1b[0m:\tx\r\n10%\r100%\r\x1b[K\n\x1b]0;endless\n\xFFend\n";
        assert_eq!(log_text(log), "error:\tx\n100%\n\n\u{FFFD}end");
    }
}
