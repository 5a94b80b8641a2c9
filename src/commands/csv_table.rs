//! Parses the files of `read_csv`.

use csv::{ReaderBuilder, StringRecord};
use serde_json::{Map, Value};

use crate::error::{Error, Result};

const DELIMITERS: [char; 3] = [',', ';', '\t'];
/// Appended as a last line. An unclosed quote consumes it, which the parser does not report.
const END_MARKER: &str = "\u{0}";

/// The non-empty records of a file, split at one delimiter.
struct Table {
    delimiter: char,
    records: Vec<(usize, StringRecord)>,
    /// The line of the record whose quote is never closed.
    unclosed_line: Option<usize>,
}

/// Returns one map for each row of `text`, keyed by the names in its first row. `file_name` is for
/// errors.
pub fn parse_csv(file_name: &str, text: &str) -> Result<Vec<Map<String, Value>>> {
    let build_error = |(line, reason, help): (usize, String, &str)| {
        Error::script(format!("{file_name}, line {line}: {reason}.")).with_help(help)
    };
    let table = select_table(text).map_err(build_error)?;
    table.to_rows().map_err(build_error)
}

/// A line number, what is wrong with that line, and how to fix it.
type LineError = (usize, String, &'static str);

/// Chooses the delimiter that splits the header. If several do, the rows must decide.
fn select_table(text: &str) -> Result<Table, LineError> {
    // Excel reads the delimiter from such a first line.
    let declares = |delimiter: &char| text.starts_with(&format!("sep={delimiter}\n"));
    if let Some(delimiter) = DELIMITERS.into_iter().find(declares) {
        return Ok(Table::parse(&text["sep=,".len()..], delimiter));
    }
    let mut tables = Vec::from(DELIMITERS.map(|delimiter| Table::parse(text, delimiter)));
    tables.sort_by_key(|table| {
        let is_regular = table.unclosed_line.is_none() && table.find_ragged_record().is_none();
        // With one column, a row that another delimiter splits is an error rather than a value.
        let rank = if table.count_columns() > 1 {
            2 + u8::from(is_regular)
        } else {
            u8::from(!is_regular)
        };
        std::cmp::Reverse((rank, table.count_columns()))
    });
    let is_plausible = |table: &Table| table.count_columns() > 1 && table.to_rows().is_ok();
    match &tables[..] {
        [first, second, ..]
            if first.count_columns() == second.count_columns()
                && is_plausible(first)
                && is_plausible(second) =>
        {
            let reason = format!(
                "both {:?} and {:?} could be the delimiter",
                first.delimiter, second.delimiter
            );
            Err((
                first.records[0].0,
                reason,
                "Put each value that contains the other one in double quotes.",
            ))
        }
        _ => Ok(tables.remove(0)),
    }
}

impl Table {
    fn parse(text: &str, delimiter: char) -> Self {
        let text = format!("{text}\n{END_MARKER}");
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter as u8).has_headers(false).flexible(true);
        let to_numbered_record = |record: StringRecord| {
            // A record's position precedes the blank lines before it.
            let (line, offset) =
                record.position().map_or((1, 0), |start| (start.line(), start.byte()));
            let blank_lines = text.bytes().skip(offset as usize).take_while(|&byte| byte == b'\n');
            (line as usize + blank_lines.count(), record)
        };
        // Reading from a string cannot fail.
        let records = builder.from_reader(text.as_bytes()).into_records().flatten();
        let mut records: Vec<_> = records.map(to_numbered_record).collect();
        let unclosed_record = records.pop().filter(|(_, last)| !last.iter().eq([END_MARKER]));
        records.retain(|(_, record)| !record.iter().all(|field| field.trim().is_empty()));
        Self { delimiter, records, unclosed_line: unclosed_record.map(|(line, _)| line) }
    }

    fn count_columns(&self) -> usize {
        self.records.first().map_or(0, |(_, header)| header.len())
    }

    fn find_ragged_record(&self) -> Option<&(usize, StringRecord)> {
        self.records.iter().find(|(_, record)| record.len() != self.count_columns())
    }

    fn to_rows(&self) -> Result<Vec<Map<String, Value>>, LineError> {
        if let Some((line, record)) = self.find_ragged_record() {
            let (header_line, expected) = (self.records[0].0, self.count_columns());
            let reason = format!(
                "the row has {}, but the header in line {header_line} has {expected}",
                if record.len() == 1 {
                    "1 field".into()
                } else {
                    format!("{} fields", record.len())
                },
            );
            let help = "Start the file with its header, give every row the same fields, and put a \
                value that contains a comma, a semicolon or a tab in double quotes.";
            return Err((*line, reason, help));
        }
        if let Some(line) = self.unclosed_line {
            let help = "Close it, and write a quote inside a quoted value twice.";
            return Err((line, "a double quote is never closed".into(), help));
        }
        let Some(((header_line, header), rows)) = self.records.split_first() else {
            return Err((1, "the file is empty".into(), "Start it with a row of column names."));
        };
        let mut columns = Vec::new();
        for (index, name) in header.iter().map(str::trim).enumerate() {
            let reason = match name {
                // Spreadsheets export unused columns.
                "" if rows.iter().all(|(_, row)| row[index].trim().is_empty()) => continue,
                "" => format!("column {} has values but no name", index + 1),
                _ if columns.iter().any(|(_, other)| *other == name) => {
                    format!("two columns are named \"{name}\"")
                }
                _ => {
                    columns.push((index, name));
                    continue;
                }
            };
            return Err((
                *header_line,
                reason,
                "Start the file with a row of distinct column names.",
            ));
        }
        // White space in a value may be test data, unless the header is padded in the same way.
        let is_padded = header.iter().any(|name| name != name.trim() && !name.trim().is_empty());
        let to_row = |(_, row): &(usize, StringRecord)| {
            let get_value = |index| if is_padded { row[index].trim() } else { &row[index] };
            columns.iter().map(|&(index, name)| (name.into(), get_value(index).into())).collect()
        };
        Ok(rows.iter().map(to_row).collect())
    }
}
