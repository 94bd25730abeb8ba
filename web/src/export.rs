//! Tables to download, which are safe to open in a spreadsheet.

use std::fmt::Display;

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use csv::{QuoteStyle, Terminator, Writer, WriterBuilder};
use tally_model::Timestamp;
use tally_model::text::printable;
use tally_protocol::api::ErrorCode;

use crate::problem::Problem;

/// Without this mark, Excel reads UTF-8 in the system's old code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";
const MAX_ROWS: usize = 100_000;
const MAX_BYTES: usize = 32 << 20;
/// Excel takes 32,767 characters in a cell, and spelling out a control character takes six.
const MAX_CELL_CHARS: usize = 4000;

/// A CSV file of bounded size. One that was cut short says so in its last row.
pub(crate) struct Csv<const COLUMNS: usize> {
    name: String,
    writer: Writer<Vec<u8>>,
    rows: usize,
    outcome: csv::Result<()>,
    is_cut: bool,
}

impl<const COLUMNS: usize> Csv<COLUMNS> {
    /// A file called `name.csv` with these headings.
    pub(crate) fn new(name: &str, headings: [&str; COLUMNS]) -> Self {
        // With all text in quotes, a spreadsheet that splits at semicolons has fewer places to.
        let mut writer = WriterBuilder::new()
            .quote_style(QuoteStyle::NonNumeric)
            .terminator(Terminator::CRLF)
            .from_writer(Vec::from(BYTE_ORDER_MARK));
        let name = name.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        Self { name, outcome: writer.write_record(headings), writer, rows: 0, is_cut: false }
    }

    /// Adds a row, unless the file is full.
    pub(crate) fn row(&mut self, cells: [Cell; COLUMNS]) {
        if self.rows < MAX_ROWS && self.writer.get_ref().len() < MAX_BYTES {
            self.rows += 1;
            self.write(cells.map(|cell| cell.0));
        } else if !self.is_cut {
            self.is_cut = true;
            let mut note = Some(format!("Cut short after {} rows", self.rows));
            self.write(std::array::from_fn(|_| note.take().unwrap_or_default()));
        }
    }

    /// Whether a row has been left out, so that there is no use in fetching more.
    pub(crate) fn is_full(&self) -> bool {
        self.is_cut
    }

    fn write(&mut self, cells: [String; COLUMNS]) {
        if self.outcome.is_ok() {
            self.outcome = self.writer.write_record(cells);
        }
    }

    fn finish(self) -> Result<Vec<u8>, String> {
        self.outcome.map_err(|error| error.to_string())?;
        self.writer.into_inner().map_err(|error| error.to_string())
    }
}

impl<const COLUMNS: usize> IntoResponse for Csv<COLUMNS> {
    fn into_response(self) -> Response {
        let headers = [
            (CONTENT_TYPE, "text/csv; charset=utf-8".into()),
            (CONTENT_DISPOSITION, format!("attachment; filename=\"{}.csv\"", self.name)),
        ];
        let failed = |cause| Problem::new(ErrorCode::Internal, format!("no CSV was made: {cause}"));
        self.finish().map(|bytes| (headers, bytes)).map_err(failed).into_response()
    }
}

/// One value. Text can only become one by way of [`Cell::text`].
pub(crate) struct Cell(String);

impl Cell {
    /// Text on one line, with an apostrophe wherever a spreadsheet could see a formula begin: at
    /// its start, and after a separator of another locale.
    pub(crate) fn text(text: impl Display) -> Self {
        let text = text.to_string();
        let mut kept: String = text.chars().take(MAX_CELL_CHARS).collect();
        kept.extend((kept.len() < text.len()).then_some('…'));
        let (mut safe, mut at_start) = (String::new(), true);
        for character in printable(&kept).chars() {
            safe.extend((at_start && "=+-@＝＋－＠".contains(character)).then_some('\''));
            safe.push(character);
            let is_passed_over = character.is_whitespace() || "\"\u{feff}".contains(character);
            at_start = character == ';' || (at_start && is_passed_over);
        }
        Self(safe)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<i64> for Cell {
    fn from(number: i64) -> Self {
        Self(number.to_string())
    }
}

impl From<u64> for Cell {
    fn from(number: u64) -> Self {
        Self(number.to_string())
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self(if number.is_finite() { format!("{number:.3}") } else { String::new() })
    }
}

impl From<Timestamp> for Cell {
    fn from(time: Timestamp) -> Self {
        Self(time.to_string())
    }
}

/// What is unknown is an empty cell, never 0.
impl<T: Into<Self>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self(String::new()), Into::into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_become_a_formula_or_another_row() {
        let cases = [
            ("=1+1", "'=1+1"),
            ("+1", "'+1"),
            ("-1", "'-1"),
            ("@SUM(A1)", "'@SUM(A1)"),
            ("＝1", "'＝1"),
            ("  =1", "  '=1"),
            ("a;=1", "a;'=1"),
            ("a;\"=1", "a;\"'=1"),
            ("\t=1", "\\t=1"),
            ("a\r\n=1", "a\\r\\n=1"),
            ("\x1b[31m\0", "\\u{1b}[31m\\u{0}"),
            ("gcc-14 = é", "gcc-14 = é"),
        ];
        for (text, cell) in cases {
            assert_eq!(Cell::text(text).0, cell);
        }
        assert_eq!(Cell::text("é".repeat(50_000)).0.chars().count(), MAX_CELL_CHARS + 1);
    }

    #[test]
    fn numbers_stay_numbers_and_quotes_are_doubled() {
        let mut csv = Csv::new("t", ["a", "b", "c"]);
        csv.row(["say \"é\", twice".into(), (-1.5).into(), None::<u64>.into()]);
        let expected = "\u{feff}\"a\",\"b\",\"c\"\r\n\"say \"\"é\"\", twice\",-1.500,\"\"\r\n";
        assert_eq!(String::from_utf8(csv.finish().unwrap()).unwrap(), expected);
    }

    #[test]
    fn a_file_that_is_cut_short_says_so() {
        let mut csv = Csv::new("t", ["n"]);
        (0..MAX_ROWS as u64).for_each(|number| csv.row([number.into()]));
        assert!(!csv.is_full());
        (0..2_u64).for_each(|number| csv.row([number.into()]));
        assert!(csv.is_full());
        assert!(csv.finish().unwrap().ends_with(b"99999\r\n\"Cut short after 100000 rows\"\r\n"));
    }
}
