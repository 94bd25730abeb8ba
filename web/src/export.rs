//! Lists as CSV that is safe to open in a spreadsheet.
