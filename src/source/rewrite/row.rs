//! Replaces cells in one row of a CSV file, and leaves every other byte of it.

use std::ops::Range;

use csv_core::ReadFieldResult;
use encoding_rs::UTF_8;

use crate::error::{Error, Result};
use crate::source::decode::TextDecoder;
use crate::source::dialect;
use crate::source::stored::{Dialect, StoredPart};
use crate::values::text;

pub struct RowEditor<'a> {
    dialect: Dialect,
    part: &'a StoredPart,
    reader: csv_core::Reader,
    /// Where each cell of the row lies, with its quotes.
    spans: Vec<Range<usize>>,
    edited: Vec<u8>,
}

/// The reader must write unquoted text somewhere, and only its positions are wanted.
const SCRATCH_BYTES: usize = 256;

impl<'a> RowEditor<'a> {
    pub fn new(dialect: Dialect, part: &'a StoredPart) -> Self {
        let reader = dialect::reader(dialect.delimiter, dialect.backslash_escapes);
        Self { dialect, part, reader, spans: Vec::new(), edited: Vec::new() }
    }

    pub fn restart(&mut self) {
        self.reader.reset();
    }

    /// Reads on through a row, and gives where in `bytes` it ends, if it does.
    pub fn find_end(&mut self, bytes: &[u8]) -> Option<usize> {
        let (mut read, mut scratch) = (0, [0; SCRATCH_BYTES]);
        while read < bytes.len() {
            let (outcome, length, _) = self.reader.read_field(&bytes[read..], &mut scratch);
            read += length;
            if outcome == (ReadFieldResult::Field { record_end: true }) {
                return Some(read);
            }
        }
        None
    }

    fn split(&mut self, row: &[u8]) {
        let (mut start, mut read, mut scratch) = (0, 0, [0; SCRATCH_BYTES]);
        self.reader.reset();
        self.spans.clear();
        while read < row.len() {
            let (outcome, length, _) = self.reader.read_field(&row[read..], &mut scratch);
            read += length;
            if matches!(outcome, ReadFieldResult::Field { .. }) {
                self.spans.push(start..read - 1);
                start = read;
            }
        }
        self.spans.push(start..row.len());
    }

    /// `row`, which has no line end, with new `cells`.
    pub fn edit(&mut self, row: &[u8], cells: &[(usize, &str)]) -> Result<&[u8]> {
        if self.dialect.encoding == UTF_8 {
            self.edit_utf8(row, cells);
            return Ok(&self.edited);
        }
        // The second byte of a Japanese character can look like a delimiter.
        let mut decoded = String::new();
        let is_whole = TextDecoder::of(self.dialect.encoding).decode(row, true, &mut decoded);
        self.edit_utf8(decoded.as_bytes(), cells);
        let edited = String::from_utf8_lossy(&self.edited).into_owned();
        let (encoded, _, is_lossy) = self.dialect.encoding.encode(&edited);
        if is_lossy || !is_whole {
            let (row, encoding) = (text::clip(&edited, 100), self.dialect.encoding.name());
            let problem = format!("the row `{row}` cannot be written in {encoding}, as the rest of the file is");
            return Err(Error::new(&self.part.file, problem, "save the file as UTF-8"));
        }
        self.edited = if edited == decoded { row.to_vec() } else { encoded.into_owned() };
        Ok(&self.edited)
    }

    /// A new row of `cells`, quoted as `model` is.
    pub fn make_like(&mut self, model: &[u8], cells: &[(usize, &str)]) -> Result<&[u8]> {
        let blanks = (0..self.part.names.len()).map(|column| (column, ""));
        self.edit(model, &blanks.chain(cells.iter().copied()).collect::<Vec<_>>())
    }

    fn edit_utf8(&mut self, row: &[u8], cells: &[(usize, &str)]) {
        self.split(row);
        let delimiter = self.dialect.delimiter;
        let needs_quotes = |text: &[u8]| text.iter().any(|&byte| byte == delimiter || b"\"\r\n".contains(&byte));
        let quotes_by_habit =
            || self.spans.iter().any(|span| inside_quotes(&row[span.clone()]).is_some_and(|text| !needs_quotes(text)));
        // A row that left off its last blanks grows only for a value.
        let filled = cells.iter().filter(|cell| !cell.1.is_empty()).map(|cell| cell.0 + 1);
        self.edited.clear();
        for column in 0..filled.fold(self.spans.len(), usize::max) {
            self.edited.extend((column > 0).then_some(delimiter));
            let old = self.spans.get(column).map_or(&[][..], |span| &row[span.clone()]);
            let quoted = inside_quotes(old);
            match cells.iter().rfind(|cell| cell.0 == column).map(|cell| cell.1.as_bytes()) {
                Some(new) if new != quoted.unwrap_or(old).trim_ascii() => {
                    if needs_quotes(new) || (quoted.is_some() && quotes_by_habit()) {
                        write_quoted(new, self.dialect.backslash_escapes, &mut self.edited);
                    } else {
                        self.edited.extend_from_slice(new);
                    }
                }
                _ => self.edited.extend_from_slice(old),
            }
        }
    }
}

fn inside_quotes(cell: &[u8]) -> Option<&[u8]> {
    cell.strip_prefix(b"\"")?.strip_suffix(b"\"")
}

fn write_quoted(text: &[u8], backslash_escapes: bool, sink: &mut Vec<u8>) {
    sink.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' if backslash_escapes => sink.push(b'\\'),
            b'"' => sink.push(byte),
            _ => {}
        }
        sink.push(byte);
    }
    sink.push(b'"');
}
