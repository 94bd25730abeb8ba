//! Columns of text.

use tally_model::text::printable;
use unicode_width::UnicodeWidthStr;

/// Rows under headings. A heading that starts with `>` aligns its column to the right.
pub(crate) struct Table {
    to_the_right: Vec<bool>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub(crate) fn new(headings: &[&str]) -> Self {
        let to_the_right = headings.iter().map(|heading| heading.starts_with('>')).collect();
        let mut table = Self { to_the_right, rows: Vec::new() };
        table.row(headings.iter().map(|heading| heading.trim_start_matches('>')));
        table
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item: AsRef<str>>) {
        self.rows.push(cells.into_iter().map(|cell| printable(cell.as_ref()).into()).collect());
    }

    /// The table, or this sentence if it has no rows.
    pub(crate) fn lines_or(&self, when_empty: &str) -> Vec<String> {
        if self.rows.len() == 1 { vec![when_empty.into()] } else { self.lines("") }
    }

    pub(crate) fn lines(&self, indent: &str) -> Vec<String> {
        let mut widths = vec![0; self.to_the_right.len()];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().max(*width);
            }
        }
        let line = |row: &Vec<String>| {
            let mut line = indent.to_string();
            for ((cell, width), to_the_right) in row.iter().zip(&widths).zip(&self.to_the_right) {
                let padding = " ".repeat(width - cell.width());
                line.extend::<[&str; 3]>(match to_the_right {
                    true => [&padding, cell, "  "],
                    false => [cell, &padding, "  "],
                });
            }
            line.trim_end().to_string()
        };
        self.rows.iter().map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_around_wide_and_control_characters() {
        let mut table = Table::new(&["NAME", ">N"]);
        table.row(["日本語", "1"]);
        table.row(["a\nb", "100"]);
        assert_eq!(table.lines(""), ["NAME      N", "日本語    1", "a\\nb    100"]);
    }
}
