//! The history file: CSV with the columns `package`, `system`, `secs` and `peak_bytes`.

use csv::{ReaderBuilder, StringRecord, Trim};
use tally_model::text::check_name;

use super::number;

const COLUMNS: [&str; 4] = ["package", "system", "secs", "peak_bytes"];
const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down the header is looked for.
const MOST_TITLE_ROWS: usize = 100;
/// How much of a cell a message quotes.
const QUOTED_CHARACTERS: usize = 40;

/// One build that succeeded.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub package: String,
    pub system: Option<String>,
    /// How long it took.
    pub secs: Option<f64>,
    pub peak_bytes: Option<u64>,
}

/// What a history file holds.
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    /// Its builds, in the file's order.
    pub rows: Vec<Row>,
    /// Where the file may have been meant otherwise.
    pub warnings: Vec<String>,
}

/// Why a history cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct HistoryError {
    /// Where, counted from 1.
    pub line: usize,
    /// What is wrong, and what to do.
    pub problem: String,
}

impl History {
    /// Reads a whole file. Blank rows and those above the header are passed over.
    pub fn parse(text: &str) -> Result<Self, HistoryError> {
        let text = &text.replace("\r\n", "\n").replace('\r', "\n");
        let header = Header::find(text)?;
        let body = || records(text, header.delimiter).skip(header.titles + 1);
        let decimal_mark = match header.delimiter {
            b',' => Some('.'),
            _ => body().find_map(|record| header.decimal_mark(&record)),
        };
        let rows = body().map(|record| {
            header.row(&record, decimal_mark).map_err(|problem| record.error(problem))
        });
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        let last = rows.last().ok_or(header.record.error("no build follows the header".into()))?;
        let mut warnings = header.warnings();
        if last.package.eq_ignore_ascii_case("total") {
            let name = &last.package;
            warnings.push(format!(
                "the last row, {name:?}, counts as a build; remove it if it is a sum"
            ));
        }
        Ok(Self { rows, warnings })
    }
}

/// A row of cells, of which some are not empty.
struct Record<'a> {
    cells: StringRecord,
    /// All the text above it.
    before: &'a str,
    /// The text of this record, as it stands in the file.
    raw: &'a str,
}

impl Record<'_> {
    fn line(&self) -> usize {
        1 + self.before.matches('\n').count()
    }

    fn error(&self, problem: String) -> HistoryError {
        HistoryError { line: self.line(), problem }
    }

    /// Such a quote swallows the rows below it.
    fn has_open_quote(&self) -> bool {
        self.raw.trim_end().contains('\n') && self.raw.matches('"').count() % 2 == 1
    }
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record<'_>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    let mut reader = builder.from_reader(text.as_bytes());
    let all = std::iter::from_fn(move || {
        let (mut cells, start) = (StringRecord::new(), reader.position().byte() as usize);
        let is_read = reader.read_record(&mut cells);
        let is_read = is_read.expect("text in memory, in rows of any length, can always be read");
        let end = reader.position().byte() as usize;
        // The reader counts the empty lines above a record as part of it.
        let raw = text[start..end].trim_start_matches('\n');
        is_read.then(|| Record { cells, before: &text[..end - raw.len()], raw })
    });
    all.filter(|record| record.cells.iter().any(|cell| !cell.is_empty()))
}

struct Header<'a> {
    record: Record<'a>,
    delimiter: u8,
    /// How many rows are above it.
    titles: usize,
    /// Where each of `COLUMNS` is.
    places: [Option<usize>; 4],
}

impl<'a> Header<'a> {
    /// Takes the first row that is a header under some delimiter. The column names settle the
    /// dialect for certain, where a sniffer such as `csv-sniffer` would guess it from statistics.
    fn find(text: &'a str) -> Result<Self, HistoryError> {
        let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
            let top = records(text, delimiter).take(MOST_TITLE_ROWS + 1).enumerate();
            top.map(move |(titles, record)| {
                let places = COLUMNS.map(|column| places(&record, column).next());
                Self { record, delimiter, titles, places }
            })
        });
        // Failing that, the error is about the row that comes nearest.
        let best = candidates.min_by_key(|header| {
            let missing = header.places.iter().filter(|place| place.is_none()).count();
            (header.lack().map(|_| missing), header.record.before.len())
        });
        let header = best.ok_or(HistoryError { line: 1, problem: "all cells are empty".into() })?;
        let twice = COLUMNS.into_iter().find(|column| places(&header.record, column).count() > 1);
        let problem = match (header.lack(), twice) {
            (Some(_), _) if text.contains('\0') => "it is not UTF-8 text; save it as UTF-8".into(),
            (Some(lack), _) => {
                format!("no column is named {lack}; start with the header {}", COLUMNS.join(","))
            }
            (None, Some(column)) => format!("two columns are named {column}; rename one"),
            (None, None) => return Ok(header),
        };
        Err(header.record.error(problem))
    }

    fn lack(&self) -> Option<&'static str> {
        match self.places {
            [None, ..] => Some("package"),
            [_, _, None, None] => Some("secs or peak_bytes"),
            _ => None,
        }
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.titles > 0 {
            warnings
                .push(format!("all above the header in line {} is ignored", self.record.line()));
        }
        // A column too many matters only if it may be a known one under another name.
        let absent = COLUMNS.iter().zip(self.places).filter(|(_, place)| place.is_none());
        let absent = Vec::from_iter(absent.map(|(column, _)| *column)).join(" or ");
        let others = self.record.cells.iter().enumerate();
        let others =
            others.filter(|(place, name)| !name.is_empty() && !self.places.contains(&Some(*place)));
        let others = Vec::from_iter(others.map(|(_, name)| quoted(name))).join(", ");
        if !absent.is_empty() && !others.is_empty() {
            warnings.push(format!("no column is named {absent}, and these are ignored: {others}"));
        }
        warnings
    }

    /// A record's cells in the order of `COLUMNS`, where they are not empty.
    fn cells<'r>(&self, record: &'r Record) -> [Option<&'r str>; 4] {
        self.places.map(|place| record.cells.get(place?).filter(|cell| !cell.is_empty()))
    }

    fn decimal_mark(&self, record: &Record) -> Option<char> {
        let [.., secs, peak_bytes] = self.cells(record);
        [secs, peak_bytes].into_iter().flatten().find_map(number::sure_mark)
    }

    fn row(&self, record: &Record, decimal_mark: Option<char>) -> Result<Row, String> {
        let (found, wanted) = (record.cells.len(), self.record.cells.len());
        if record.has_open_quote() {
            return Err("a quote is never closed".into());
        } else if found != wanted {
            let delimiter = char::from(self.delimiter);
            return Err(format!(
                "the header has {wanted} cells and this row {found}; keep empty cells, and quote \
                 any that hold {delimiter:?}"
            ));
        }
        let [package, system, secs, peak_bytes] = self.cells(record);
        let name = |cell: &str| check_name(cell).map(|()| cell.to_string());
        Ok(Row {
            package: read("package", package, name)?.ok_or("the package is empty; name it")?,
            system: read("system", system, name)?,
            secs: read("secs", secs, |cell| number::secs(cell, decimal_mark))?,
            // No process runs in 0 bytes, so that means that nothing was measured.
            peak_bytes: read("peak_bytes", peak_bytes, |cell| number::bytes(cell, decimal_mark))?
                .filter(|bytes| *bytes > 0),
        })
    }
}

/// Where a column is named, in any case, and with or without the break between its words.
fn places(record: &Record, column: &str) -> impl Iterator<Item = usize> {
    let plain = |name: &str| name.replace([' ', '_', '-', '"'], "").to_ascii_lowercase();
    let names = record.cells.iter().enumerate();
    names.filter(move |(_, name)| plain(name) == plain(column)).map(|(place, _)| place)
}

fn read<T, Problem: std::fmt::Display>(
    column: &str,
    cell: Option<&str>,
    parse: impl Fn(&str) -> Result<T, Problem>,
) -> Result<Option<T>, String> {
    let explain = |cell, problem| format!("{column} {} {problem}", quoted(cell));
    cell.map(|cell| parse(cell).map_err(|problem| explain(cell, problem))).transpose()
}

fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
