//! A command's output as a terminal would be left showing it, in a bounded amount of HTML.

mod style;

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};
use askama::Template;

use style::Style;

/// A longer line is broken into pieces, so that any piece fits on a page.
const PIECE_HTML_BYTES: usize = 16 * 1024;
/// The most that the markup around a span takes.
const SPAN_HTML_BYTES: usize = 60;

/// Colours become classes, every other escape and control is dropped, and of a line that was
/// redrawn, such as a progress bar, the last version stays.
#[derive(Template)]
#[template(path = "parts/log.html")]
pub(crate) struct LogText {
    lines: Vec<Line>,
}

#[derive(Default)]
struct Line {
    spans: Vec<(Style, String)>,
    html_bytes: usize,
    /// The offset in the log after this line.
    end: usize,
}

impl LogText {
    /// The first lines that fit. If the log goes on, its last line may be cut, and is left out.
    pub(crate) fn head(log: &[u8], goes_on: bool, html_bytes: usize) -> Self {
        let mut lines = Screen::play(log);
        if goes_on && lines.len() > 1 && !log.ends_with(b"\n") {
            lines.pop();
        }
        lines.truncate(fitting(lines.iter(), html_bytes));
        Self { lines }
    }

    /// The last lines that fit. If the log began earlier, its first line may be cut, and is left
    /// out.
    pub(crate) fn tail(log: &[u8], began_earlier: bool, html_bytes: usize) -> Self {
        let mut lines = Screen::play(log);
        let whole = lines.len() - usize::from(began_earlier && lines.len() > 1);
        let kept = fitting(lines.iter().rev(), html_bytes).min(whole);
        Self { lines: lines.split_off(lines.len() - kept) }
    }

    /// The offset in the log after what is shown.
    pub(crate) fn end(&self) -> usize {
        self.lines.last().map_or(0, |line| line.end)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }
}

fn fitting<'a>(lines: impl Iterator<Item = &'a Line>, html_bytes: usize) -> usize {
    lines
        .scan(html_bytes, |left, line| left.checked_sub(line.html_bytes).map(|rest| *left = rest))
        .count()
}

#[derive(Default)]
struct Screen {
    line: Line,
    style: Style,
    /// Whether a carriage return has come, so that the next character starts the line anew.
    is_returned: bool,
}

impl Screen {
    fn play(log: &[u8]) -> Vec<Line> {
        let (mut screen, mut lines) = (Self::default(), Vec::new());
        let mut parser = Parser::<DefaultCharAccumulator>::default();
        let characters = log.utf8_chunks().flat_map(|chunk| {
            let invalid = Some(chunk.invalid().len()).filter(|bytes| *bytes > 0);
            let valid = chunk.valid().chars().map(|it| (it, it.len_utf8()));
            valid.chain(invalid.map(|bytes| (char::REPLACEMENT_CHARACTER, bytes)))
        });
        let mut end = 0;
        for (character, bytes) in characters {
            end += bytes;
            if character == '\n' {
                // An escape that never ends must not hide the rest of the log.
                parser = Parser::default();
                screen.is_returned = false;
                screen.write('\n');
            } else {
                let encoded = &mut [0; 4];
                character
                    .encode_utf8(encoded)
                    .bytes()
                    .for_each(|it| parser.advance(&mut screen, it));
            }
            if character == '\n' || end == log.len() || screen.line.html_bytes > PIECE_HTML_BYTES {
                lines.push(Line { end, ..std::mem::take(&mut screen.line) });
            }
        }
        lines
    }

    fn write(&mut self, character: char) {
        if std::mem::take(&mut self.is_returned) {
            self.line = Line::default();
        }
        let Line { spans, html_bytes, .. } = &mut self.line;
        *html_bytes += if "<>&\"'".contains(character) { 5 } else { character.len_utf8() };
        match spans.last_mut() {
            Some((style, text)) if *style == self.style || character == '\n' => {
                text.push(character)
            }
            _ => {
                *html_bytes += if self.style.is_plain() { 0 } else { SPAN_HTML_BYTES };
                spans.push((self.style, character.into()));
            }
        }
    }
}

impl Perform for Screen {
    fn print(&mut self, character: char) {
        match character {
            // These would reorder the text around them.
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
                self.write(char::REPLACEMENT_CHARACTER)
            }
            _ if character.is_control() => {}
            _ => self.write(character),
        }
    }

    fn execute(&mut self, control: u8) {
        match control {
            b'\t' => self.write('\t'),
            b'\r' => self.is_returned = true,
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignore: bool, action: u8) {
        if action == b'm' && intermediates.is_empty() && !ignore {
            self.style.apply(params);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(text: &LogText) -> String {
        text.render().unwrap().replace("<pre>", "").replace("</pre>", "")
    }

    #[test]
    fn colours_become_classes_and_all_else_is_harmless() {
        let cases: [(&[u8], &str); 10] = [
            (b"\x1b[1;31mno\x1b[m:\tx\r\n", "<span class=\"fg1 bold\">no</span>:\tx\n"),
            (b"\x1b[92;44ma\x1b[39;49mb", "<span class=\"fg10 bg4\">a</span>b"),
            (b"\x1b[38;5;196;4ma", "<span class=\"fg1 underline\">a</span>"),
            (b"\x1b[38:2::0:200:200ma", "<span class=\"fg6\">a</span>"),
            (b"\x1b[8;7mnot concealed", "not concealed"),
            (b"10%\r100%\r\x1b[K\nnext", "100%\nnext"),
            (b"\x1b]0;endless\n\xFFend", "\n\u{FFFD}end"),
            (b"\x1b]8;;javascript:x\x07link\x1b]8;;\x1b\\", "link"),
            (b"\x1b[2J\x1b[>4;1m\0\x07\x7f\xc2\x9b<b>", "&#60;b&#62;"),
            ("a\u{202E}b".as_bytes(), "a\u{FFFD}b"),
        ];
        for (log, expected) in cases {
            assert_eq!(html(&LogText::head(log, false, 1000)), expected);
        }
    }

    #[test]
    fn any_log_fits_its_budget_and_paging_moves_on() {
        const BUDGET: usize = 40_000;
        for unit in ["<", "\"\n", "\x1b[1;2;3;4;97;107ma\x1b[96mb", "é", "\x1b[31m\n"] {
            let log = unit.repeat(50_000);
            let (head, tail) = (
                LogText::head(log.as_bytes(), true, BUDGET),
                LogText::tail(log.as_bytes(), true, BUDGET),
            );
            assert!(html(&head).len() <= BUDGET && html(&tail).len() <= BUDGET, "{unit:?}");
            assert!(head.end() > 0 && log.is_char_boundary(head.end()), "{unit:?}");
            assert_eq!(tail.end(), log.len(), "{unit:?}");
        }
    }
}
