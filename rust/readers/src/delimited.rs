//! The fast way through CSV and TSV: plain rows to columns, and plain columns to numbers.
//!
//! Each function declines, with `None`, whatever is not plain or does not fit in memory. The
//! caller then reads that text cell by cell, and words any fault.

use crate::MAX_VALUE;
use crate::rows::push;

/// Separates the cells of a column. Decoded text never holds it.
const CELL: char = '\0';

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
    let mut columns = Columns { lines: Vec::new(), cells: Vec::new() };
    columns.cells.try_reserve_exact(width).ok()?;
    columns.cells.resize(width, String::new());
    for (number, line) in text.split('\n').enumerate().filter(|(_, line)| !line.is_empty()) {
        let mut row = Row { columns: columns.cells.iter_mut(), is_blank: true };
        if blanks {
            line.split_ascii_whitespace().try_for_each(|cell| row.add(cell))?;
        } else if line.contains('"') {
            split_quoted(line, delimiter.into(), &mut row)?;
        } else {
            split_at_byte(line, delimiter).try_for_each(|cell| row.add(cell))?;
        }
        if row.is_blank || row.columns.len() > 0 {
            return None;
        }
        push(&mut columns.lines, number as i64).ok()?;
    }
    for column in &mut columns.cells {
        column.pop()?;
    }
    Some(columns)
}

/// The numbers in runs of cells, with NaN for a gap. `decimal` is the only mark that they may have.
pub fn parse_numbers<'a>(runs: impl Iterator<Item = &'a str>, decimal: char) -> Option<Vec<f64>> {
    let mut numbers = Vec::new();
    for run in runs {
        let pointed;
        let run = match decimal {
            '.' => run,
            _ if run.contains('.') => return None,
            _ => {
                pointed = run.replace(decimal, ".");
                &pointed
            }
        };
        for cell in split_at_byte(run, CELL as u8) {
            push(&mut numbers, parse_number(cell.trim_ascii())?).ok()?;
        }
    }
    Some(numbers)
}

fn parse_number(cell: &str) -> Option<f64> {
    match cell.parse::<f64>() {
        Ok(number) if number.abs() > MAX_VALUE => None,
        Ok(number) => Some(number),
        Err(_) => matches!(cell, "" | "?" | "NA" | "null" | "NULL").then_some(f64::NAN),
    }
}

/// `str::split` for an ASCII byte, without the set-up of a search that costs more than a short cell.
fn split_at_byte(text: &str, byte: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = text.bytes().position(|each| each == byte).unwrap_or(text.len());
        rest = text.get(end + 1..);
        text.get(..end)
    })
}

/// The columns that a row has yet to add to.
struct Row<'a> {
    columns: std::slice::IterMut<'a, String>,
    is_blank: bool,
}

impl Row<'_> {
    fn add(&mut self, cell: &str) -> Option<()> {
        let Some(column) = self.columns.next() else { return cell.is_empty().then_some(()) };
        self.is_blank = self.is_blank && cell.chars().all(|c| c.is_whitespace() || c.is_control());
        column.try_reserve(cell.len() + 1).ok()?;
        column.push_str(cell);
        column.push(CELL);
        Some(())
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
            row.add(&inside[..end].replace("\"\"", "\""))?;
            rest = &inside[end + 1..];
        } else {
            let (cell, after) = rest.split_at(rest.find(delimiter).unwrap_or(rest.len()));
            row.add(cell)?;
            rest = after;
        }
        if rest.is_empty() {
            return Some(());
        }
        rest = rest.strip_prefix(delimiter)?;
    }
}
