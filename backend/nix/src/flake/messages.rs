//! Reading what Nix writes with `--log-format internal-json`.

use std::collections::VecDeque;

use serde::Deserialize;
use tally_protocol::poll::MAX_MESSAGE_BYTES;

use crate::tools::without_colours;

const MESSAGE_START: &str = "@nix {";
/// Enough for an error with the trace of a stack overflow.
const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_STRAY_LINES: usize = 10;
const MAX_FRAMES: usize = 6;
const ERROR_LEVEL: u8 = 0;
/// The type of the activity with which Nix starts to build or substitute something.
const REALISING: u32 = 102;

/// One message or activity in Nix's log.
pub(super) enum LogEvent<'a> {
    Text(&'a str),
    Realising,
    /// A line that bypassed Nix's logger.
    Stray(&'a str),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    action: String,
    level: u8,
    #[serde(rename = "type")]
    activity: u32,
    msg: String,
    /// The message without its heading and trace. Only errors and some warnings have it.
    raw_msg: Option<String>,
    file: Option<String>,
    line: Option<u64>,
    column: Option<u64>,
    /// The frames, innermost first.
    trace: Vec<Message>,
}

impl Message {
    fn position(&self) -> Option<String> {
        let (file, line, column) = (self.file.as_ref()?, self.line?, self.column?);
        let place = format!(":{line}:{column}");
        // Newer versions have the line and column in the file's name already.
        Some(format!("{}{place}", file.strip_suffix(&place).unwrap_or(file)))
    }

    fn is_internal(&self) -> bool {
        self.file.as_deref().is_some_and(is_internal)
    }

    fn describe(&self) -> String {
        let position = self.position().filter(|_| !self.is_internal());
        let position = position.map(|position| format!(", at {position}")).unwrap_or_default();
        let text = without_colours(self.raw_msg.as_deref().unwrap_or_default().as_bytes());
        format!("{text}{position}")
    }
}

/// What one process has logged so far, in bounded memory.
#[derive(Default)]
pub(super) struct Transcript {
    unfinished_line: Vec<u8>,
    /// The lines that bypassed Nix's logger, such as Git's errors or the notice of a stack
    /// overflow.
    stray_lines: VecDeque<String>,
    error: Option<Message>,
}

impl Transcript {
    pub(super) fn write(&mut self, bytes: &[u8], listener: &mut impl FnMut(LogEvent<'_>)) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let room = MAX_LINE_BYTES - self.unfinished_line.len();
            self.unfinished_line.extend(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                self.end_line(listener);
            }
        }
    }

    pub(super) fn end_line(&mut self, listener: &mut impl FnMut(LogEvent<'_>)) {
        let line = std::mem::take(&mut self.unfinished_line);
        let line = String::from_utf8_lossy(&line);
        // Git may have left a line of its own unfinished.
        let (plain, message) = line.split_at(line.find(MESSAGE_START).unwrap_or(line.len()));
        if !plain.trim().is_empty() {
            if self.stray_lines.len() == MAX_STRAY_LINES {
                self.stray_lines.pop_front();
            }
            let plain = shortened(without_colours(plain.as_bytes()));
            listener(LogEvent::Stray(&plain));
            self.stray_lines.push_back(plain);
        }
        let Some(Ok(message)) = message.strip_prefix("@nix ").map(serde_json::from_str::<Message>)
        else {
            return;
        };
        match message.action.as_str() {
            "msg" if message.raw_msg.is_some() && message.level == ERROR_LEVEL => {
                self.error = Some(message);
            }
            "msg" => listener(LogEvent::Text(&without_colours(message.msg.as_bytes()))),
            "start" if message.activity == REALISING => listener(LogEvent::Realising),
            _ => {}
        }
    }

    /// Nix's error message with the cause first, if it gave one.
    pub(super) fn error_text(&self) -> Option<String> {
        let mut lines = Vec::new();
        if let Some(error) = &self.error {
            lines.push(format!("error: {}", error.describe()));
            let frames = error.trace.iter().filter(|frame| !frame.is_internal()).take(MAX_FRAMES);
            lines.extend(frames.map(|frame| format!("… {}", frame.describe())));
        }
        lines.extend(self.stray_lines.iter().cloned());
        (!lines.is_empty()).then(|| shortened(lines.join("\n")))
    }
}

/// Whether a position is in an expression of ours, which means nothing to the flake's author.
fn is_internal(position: &str) -> bool {
    !position.starts_with('/')
}

/// An error that `nix repl` has laid out for a terminal, rewritten so that its cause comes first.
pub(super) fn cause_first(error: &str) -> String {
    /// The width of `error: `.
    const INDENT: &str = "       ";
    let mut parts: Vec<(String, Option<&str>)> = Vec::new();
    let mut has_cause = false;
    for line in error.lines().map(|line| line.strip_prefix(INDENT).unwrap_or(line)) {
        let position = line.trim().strip_prefix("at ").and_then(|it| it.strip_suffix(':'));
        let is_cause = !has_cause && line.starts_with("error: ");
        has_cause |= is_cause;
        match parts.last_mut() {
            _ if is_cause || line.starts_with("… ") => parts.push((line.into(), None)),
            // Lines of code follow a position.
            Some((_, known @ None)) if position.is_some() => *known = position,
            Some((text, None)) if !line.starts_with("(stack trace") => text.extend(["\n", line]),
            _ => {}
        }
    }
    // Newer versions have the outermost frame first and the cause last.
    if parts.first().is_some_and(|(text, _)| text.starts_with('…')) {
        parts.reverse();
    }
    let lines = parts.iter().enumerate().filter_map(|(index, (text, position))| match position {
        Some(position) if !is_internal(position) => {
            Some(format!("{}, at {position}", text.trim_end()))
        }
        Some(_) if index > 0 => None,
        _ => Some(text.trim_end().into()),
    });
    let lines: Vec<_> = lines.take(1 + MAX_FRAMES).collect();
    shortened(if has_cause { lines.join("\n") } else { error.into() })
}

pub(super) fn shortened(mut text: String) -> String {
    if text.len() > MAX_MESSAGE_BYTES {
        text.truncate(text.floor_char_boundary(MAX_MESSAGE_BYTES - '…'.len_utf8()));
        text.push('…');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_are_told_from_stray_text_however_they_arrive() {
        let written = "hint@nix {\"action\":\"msg\",\"level\":6,\"msg\":\"hi\"}\nbye\n";
        let (mut transcript, mut heard) = (Transcript::default(), String::new());
        for bytes in written.as_bytes().chunks(3) {
            transcript.write(bytes, &mut |event| {
                if let LogEvent::Text(text) = event {
                    heard.push_str(text);
                }
            });
        }
        assert_eq!(heard, "hi");
        assert_eq!(transcript.error_text().unwrap(), "hint\nbye");
    }
}
