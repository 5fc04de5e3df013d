//! The fast way through CSV and TSV: plain rows to columns, and plain columns to numbers.
//!
//! Each function declines, with `None`, whatever is not plain or does not fit in memory. The
//! caller then reads that text cell by cell, and words any fault.

use crate::MAX_VALUE;
use crate::rows::push;

/// Separates the cells of a column. Decoded text never holds it.
const CELL: u8 = 0;

#[derive(Debug, PartialEq, Eq)]
pub struct Columns {
    /// For each row, how many lines come before it.
    pub lines: Vec<i64>,
    /// For each column, its cells, with a NUL between them.
    pub cells: Vec<String>,
}

/// Splits lines that each have `width` cells, or are empty. A space stands for any blanks.
///
/// A cell may be quoted if its line holds all of it. Empty cells may follow the last.
pub fn split_columns(text: &str, delimiter: u8, width: usize) -> Option<Columns> {
    let blanks = delimiter == b' ';
    let is_odd = |byte: u8| byte == b'"' || !(byte.is_ascii_graphic() || b" \t\n".contains(&byte));
    if !delimiter.is_ascii() || width > text.len() || (blanks && text.bytes().any(is_odd)) {
        return None;
    }
    let (mut lines, mut columns) = (Vec::new(), Vec::new());
    columns.try_reserve_exact(width).ok()?;
    columns.resize(width, Vec::new());
    for column in &mut columns {
        column.try_reserve(text.len() / width).ok()?;
    }
    let has_quotes = text.contains('"');
    let mut start = 0;
    for (number, line) in text.split('\n').enumerate() {
        let rest = &text.as_bytes()[start..];
        start += line.len() + 1;
        if line.is_empty() {
            continue;
        }
        let mut row = Row { columns: columns.iter_mut(), is_blank: true };
        if blanks {
            line.split_ascii_whitespace().try_for_each(|cell| row.add_all(cell))?;
        } else if has_quotes && line.contains('"') {
            split_quoted(line, delimiter.into(), &mut row)?;
        } else {
            let mut at = 0;
            while at <= line.len() {
                let length = find(&line.as_bytes()[at..], delimiter);
                row.add(&rest[at..], length)?;
                at += length + 1;
            }
        }
        if row.is_blank || row.columns.len() > 0 {
            return None;
        }
        push(&mut lines, number as i64).ok()?;
    }
    let cells = columns.into_iter().map(|mut column| {
        column.pop()?;
        String::from_utf8(column).ok()
    });
    Some(Columns { lines, cells: cells.collect::<Option<_>>()? })
}

/// The numbers in runs of cells, with NaN for a gap. `decimal` is the only mark that they may have.
pub fn parse_numbers<'a>(runs: impl Iterator<Item = &'a str>, decimal: u8) -> Option<Vec<f64>> {
    let mut numbers = Vec::new();
    for run in runs {
        let mut at = 0;
        while at <= run.len() {
            let end = at + find(&run.as_bytes()[at..], CELL);
            let number = short_number(&run.as_bytes()[at..end], decimal)
                .or_else(|| any_number(run[at..end].trim_ascii(), decimal))?;
            push(&mut numbers, number).ok()?;
            at = end + 1;
        }
    }
    Some(numbers)
}

/// A decimal of up to 15 digits. Both those digits and the power of ten are then exact, so their
/// quotient is correctly rounded.
#[inline]
fn short_number(cell: &[u8], decimal: u8) -> Option<f64> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let sign = usize::from(cell.first() == Some(&b'-'));
    let unsigned = &cell[sign..];
    if unsigned.len() >= POWERS.len() || !unsigned.last()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut places) = (0_i64, 0);
    for (at, &byte) in unsigned.iter().enumerate() {
        if byte.is_ascii_digit() {
            digits = digits * 10 + i64::from(byte - b'0');
        } else if byte == decimal && places == 0 {
            places = unsigned.len() - at - 1;
        } else {
            return None;
        }
    }
    Some(digits as f64 / POWERS[places] * [1.0, -1.0][sign])
}

fn any_number(cell: &str, decimal: u8) -> Option<f64> {
    let parsed = match decimal {
        b'.' => cell.parse::<f64>(),
        _ if cell.contains('.') => return None,
        _ => cell.replace(char::from(decimal), ".").parse(),
    };
    match parsed {
        Ok(number) if number.abs() > MAX_VALUE => None,
        Ok(number) => Some(number),
        Err(_) => matches!(cell, "" | "?" | "NA" | "null" | "NULL").then_some(f64::NAN),
    }
}

/// Where `byte` first is, or else the length. It looks at eight bytes at a time, with none of the
/// set-up that makes a library's search slow for short cells.
#[inline]
fn find(text: &[u8], byte: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, rest) = text.as_chunks::<8>();
    for (at, word) in words.iter().enumerate() {
        let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        // The lowest bit that this sets is in the first zero byte.
        let zeros = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        if zeros != 0 {
            return 8 * at + zeros.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().position(|&each| each == byte).unwrap_or(rest.len())
}

/// The columns that a row has yet to add to.
struct Row<'a> {
    columns: std::slice::IterMut<'a, Vec<u8>>,
    /// Whether it could be blank so far.
    is_blank: bool,
}

impl Row<'_> {
    /// Adds the first `length` bytes of `text`.
    #[inline(always)]
    fn add(&mut self, text: &[u8], length: usize) -> Option<()> {
        const WINDOW: usize = 32;
        let Some(column) = self.columns.next() else { return (length == 0).then_some(()) };
        self.is_blank = self.is_blank && !text[..length].iter().any(u8::is_ascii_graphic);
        column.try_reserve(length + WINDOW).ok()?;
        let end = column.len() + length;
        // A copy of a fixed size is a move or two, where one of any size is a call.
        match text.first_chunk::<WINDOW>() {
            Some(window) if length <= WINDOW => column.extend_from_slice(window),
            _ => column.extend_from_slice(&text[..length]),
        }
        column.truncate(end);
        column.push(CELL);
        Some(())
    }

    fn add_all(&mut self, cell: &str) -> Option<()> {
        self.add(cell.as_bytes(), cell.len())
    }
}

/// As Python's `csv` reads a line strictly, with spaces before a cell skipped.
fn split_quoted(line: &str, delimiter: char, row: &mut Row<'_>) -> Option<()> {
    let mut rest = line;
    loop {
        rest = rest.trim_start_matches(' ');
        if let Some(inside) = rest.strip_prefix('"') {
            let mut end = inside.find('"')?;
            while inside[end + 1..].starts_with('"') {
                end += 2 + inside[end + 2..].find('"')?;
            }
            row.add_all(&inside[..end].replace("\"\"", "\""))?;
            rest = &inside[end + 1..];
        } else {
            let (cell, after) = rest.split_at(rest.find(delimiter).unwrap_or(rest.len()));
            row.add_all(cell)?;
            rest = after;
        }
        if rest.is_empty() {
            return Some(());
        }
        rest = rest.strip_prefix(delimiter)?;
    }
}
