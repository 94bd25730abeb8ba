//! Numbers as spreadsheets write them, with a decimal point or a decimal comma.

/// Above this, sums could lose all meaning, and no build comes near it.
const LARGEST: f64 = 1e18;
const MARKS: [char; 2] = ['.', ','];

/// The decimal mark in a number, if it cannot be anything else.
pub(super) fn sure_mark(cell: &str) -> Option<char> {
    let is_sure = |mark: &char| cell.contains(*mark) && parse(cell, Some(*mark)).is_ok();
    MARKS.into_iter().find(is_sure).filter(|_| !may_be_thousands(cell))
}

/// A time, in a file that has this decimal mark if that is known.
pub(super) fn secs(cell: &str, mark: Option<char>) -> Result<f64, &'static str> {
    if mark.is_none() && may_be_thousands(cell) {
        return Err("may have decimals or thousands; write it without a thousands mark, or with \
                    a fourth decimal");
    }
    parse(cell, mark)
}

/// Reads a cell as a size in bytes.
pub(super) fn bytes(cell: &str, mark: Option<char>) -> Result<u64, &'static str> {
    let number = parse(cell, mark)?;
    if number.fract() != 0.0 || may_be_thousands(cell) {
        return Err("is not a whole number of bytes; write it without decimals or thousands marks");
    }
    Ok(number as u64)
}

fn parse(cell: &str, mark: Option<char>) -> Result<f64, &'static str> {
    let number = match mark {
        Some(',') if cell.contains('.') => {
            return Err(
                "has a point, though other numbers have a decimal comma; write all alike, \
                        without thousands marks",
            );
        }
        Some(',') => cell.replace(',', ".").parse::<f64>(),
        _ => cell.parse(),
    };
    match number {
        Ok(number) if (0.0..=LARGEST).contains(&number) => Ok(number.abs()),
        Ok(number) if number < 0.0 => Err("is negative; leave the cell empty if it is unknown"),
        Ok(number) if number.is_finite() => {
            Err("is too large; leave the cell empty if it is unknown")
        }
        _ => {
            Err("is not a plain number; write it without a unit or thousands marks, or leave the \
                  cell empty")
        }
    }
}

/// Such as 1.234 or 12,500.
fn may_be_thousands(cell: &str) -> bool {
    cell.trim_start_matches('+').split_once(MARKS).is_some_and(|(before, after)| {
        let is_group = after.len() == 3 && after.bytes().all(|byte| byte.is_ascii_digit());
        is_group && (1..=3).contains(&before.len()) && !before.starts_with('0')
    })
}
