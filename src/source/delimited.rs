//! Streams a CSV file as batches, splitting each block between threads.
//!
//! On two cores that is twice as fast as the `csv` crate's reader, which can use only one.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use csv_core::ReadRecordResult;
use rayon::prelude::*;

use super::batch::{Batch, Row};
use super::bytes::Bytes;
use super::decode::TextDecoder;
use super::dialect::{self, shows_backslash_escapes, sniff_delimiter};
use super::gzip::Unpacker;
use super::stored::Dialect;
use crate::error::{Error, Result};
use crate::limits;
use crate::values::CodePage;

/// Small enough for a piece to stay in cache while its columns are encoded.
const BLOCK_BYTES: usize = 2 << 20;
const PIECE_BYTES: usize = 512 << 10;
/// The end of a file is always parsed with this much before it, so that a footer is seen whole.
const TAIL_BYTES: usize = 64 << 10;

pub struct Delimited {
    label: String,
    input: BufReader<Box<dyn Read + Send>>,
    /// Bytes that the input has given.
    taken: u64,
    size: u64,
    is_gzip: bool,
    decoder: TextDecoder,
    /// Text that is read and not yet parsed, and the line that it starts on.
    pending: String,
    line: usize,
    lone_carriage_returns: bool,
    exhausted: bool,
    delimiter: u8,
    /// `None` until a row settles it.
    backslash_escapes: Option<bool>,
}

impl Delimited {
    pub fn open(bytes: &Arc<Bytes>, label: &str, is_gzip: bool, encoding: Option<CodePage>) -> Result<Self> {
        let size = bytes.size;
        if is_gzip {
            Unpacker::new(bytes)?.probe()?;
        }
        let mut reader = Self {
            label: label.into(),
            input: BufReader::new(unpacked(bytes, is_gzip)?),
            taken: 0,
            size,
            is_gzip,
            decoder: TextDecoder::unless_unicode(encoding),
            pending: String::new(),
            line: 1,
            lone_carriage_returns: false,
            exhausted: false,
            delimiter: b',',
            backslash_escapes: None,
        };
        reader.read_block()?;
        if reader.pending.starts_with('<') || reader.pending.bytes().take(1000).any(|byte| byte == 0) {
            let problem = "it is not CSV, Parquet or a workbook (a Salesforce report's .xls is really a web page)";
            return Err(Error::new(label, problem, "export or save it as CSV or .xlsx"));
        }
        reader.lone_carriage_returns = !reader.pending.trim_end_matches('\n').contains('\n');
        reader.mend_line_ends();
        reader.delimiter = sniff_delimiter(&reader.pending);
        Ok(reader)
    }

    /// As far as the file has shown it.
    pub fn dialect(&self) -> Dialect {
        let Self { is_gzip, delimiter, lone_carriage_returns, .. } = *self;
        let backslash_escapes = self.backslash_escapes == Some(true);
        Dialect { is_gzip, encoding: self.decoder.encoding(), delimiter, backslash_escapes, lone_carriage_returns }
    }

    fn mend_line_ends(&mut self) {
        if self.lone_carriage_returns {
            self.pending = self.pending.replace("\r\n", "\n").replace('\r', "\n");
        }
    }

    /// Appends a block that ends at a line end, so that detection never sees half a character.
    fn read_block(&mut self) -> Result<()> {
        let mut bytes = Vec::with_capacity(BLOCK_BYTES + 4096);
        let line_end = if self.lone_carriage_returns { b'\r' } else { b'\n' };
        let read = self.input.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut bytes).and_then(|_| {
            self.input.by_ref().take(limits::CELL_BYTES as u64).read_until(line_end, &mut bytes)?;
            Ok(self.input.fill_buf()?.is_empty())
        });
        self.exhausted =
            read.map_err(|e| e.downcast().unwrap_or_else(|e| Error::reading(Path::new(&self.label), e)))?;
        self.taken += bytes.len() as u64;
        if !self.decoder.decode(&bytes, self.exhausted, &mut self.pending) {
            return Err(Error::new(
                format!("{}, line {}", self.label, self.line + count_lines(self.pending.as_bytes())),
                format!("this line is not {}, as the lines before it are", self.decoder.encoding().name()),
                "save the whole file as UTF-8, or name its encoding with `encoding` (or --encoding)",
            ));
        }
        if self.exhausted {
            self.pending.push('\n');
        }
        self.mend_line_ends();
        Ok(())
    }

    /// About how many more rows a plain file holds, going by the lines read so far.
    pub fn rows_left(&self) -> usize {
        let used = self.taken.saturating_sub(self.pending.len() as u64).max(1);
        (self.size.saturating_sub(used) as f64 / used as f64 * self.line as f64 * 1.05) as usize
    }

    /// Gives no more batches.
    pub fn stop(&mut self) {
        self.exhausted = true;
        self.pending.clear();
    }

    /// Whether the last batch has been given.
    pub fn is_finished(&self) -> bool {
        self.exhausted && self.pending.is_empty()
    }

    /// The next rows, in order.
    pub fn next_batches(&mut self) -> Result<Vec<Batch>> {
        if !self.exhausted {
            self.read_block()?;
        }
        self.backslash_escapes =
            self.backslash_escapes.or_else(|| shows_backslash_escapes(&self.pending, self.delimiter, self.exhausted));
        let dialect = self.dialect();
        let pieces = pieces(&self.pending, self.exhausted);
        let parsed: Vec<(Batch, usize, usize)> = pieces.par_iter().map(|piece| parse(piece, dialect)).collect();
        let (mut batches, mut used) = (Vec::new(), 0);
        for ((mut batch, bytes, lines), piece) in parsed.into_iter().zip(&pieces) {
            batch.rows.iter_mut().for_each(|row| row.line += self.line);
            batches.push(batch);
            self.line += lines;
            used += bytes;
            // A piece that stops short was cut inside quotes, so the pieces after it began wrongly.
            if bytes < piece.len() {
                break;
            }
        }
        self.pending.drain(..used);
        if (self.exhausted && !self.pending.is_empty()) || self.pending.len() > limits::ROW_BYTES {
            return Err(Error::new(
                format!("{}, line {}", self.label, self.line),
                format!(
                    "a quote opens in this row and never closes, or the row is over {} MB",
                    limits::ROW_BYTES >> 20
                ),
                "close the quote, or export the file again",
            ));
        }
        Ok(batches)
    }
}

pub fn unpacked(bytes: &Arc<Bytes>, is_gzip: bool) -> Result<Box<dyn Read + Send>> {
    Ok(if is_gzip { Box::new(Unpacker::new(bytes)?) } else { Box::new(bytes.reader()?) })
}

/// `text`, cut at line ends. The last block of a file is left in one piece.
fn pieces(text: &str, last: bool) -> Vec<&str> {
    if last {
        return vec![text];
    }
    let bytes = text.as_bytes();
    let line_end_before = |end: usize| memchr::memrchr(b'\n', &bytes[..end]).map_or(0, |at| at + 1);
    let stop = line_end_before(bytes.len().saturating_sub(TAIL_BYTES));
    // Text piles up where cuts keep falling inside quotes; larger pieces then clear it.
    let size = if stop > 3 * BLOCK_BYTES { stop } else { PIECE_BYTES };
    let mut cuts: Vec<usize> = (0..stop).step_by(size).map(line_end_before).chain([stop]).collect();
    cuts.dedup();
    cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).collect()
}

fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

/// The whole rows of `piece`, with lines counted from 0, and the bytes and lines that they take up.
fn parse(piece: &str, Dialect { delimiter, backslash_escapes, .. }: Dialect) -> (Batch, usize, usize) {
    let input = piece.as_bytes();
    let mut reader = dialect::reader(delimiter, backslash_escapes);
    let mut text = vec![0; input.len()];
    let separators = memchr::memchr_iter(delimiter, input).count() + count_lines(input);
    let mut ends = vec![0; separators + memchr::memchr_iter(b'\r', input).count() + 1];
    let mut rows = Vec::new();
    let (mut read, mut start, mut first_cell, mut line) = (0, 0, 0, 0);
    let mut line_after_last_row = 0;
    loop {
        // The reader would skip empty lines without saying so.
        while let Some(&byte @ (b'\r' | b'\n')) = input.get(read) {
            line += usize::from(byte == b'\n');
            read += 1;
        }
        if read == input.len() {
            break;
        }
        let lines_before = reader.line();
        let (outcome, bytes, written, cells) =
            reader.read_record(&input[read..], &mut text[start..], &mut ends[first_cell..]);
        if outcome != ReadRecordResult::Record {
            break;
        }
        rows.push(Row { start, first_cell, cells, line, after_gap: line > line_after_last_row });
        line += (reader.line() - lines_before) as usize;
        (read, start, first_cell) = (read + bytes, start + written, first_cell + cells);
        line_after_last_row = line + usize::from(input[read - 1] == b'\r');
    }
    text.truncate(start);
    let text = String::from_utf8(text).expect("removing ASCII quotes and delimiters leaves UTF-8 valid");
    (Batch { text, ends, rows, ..Batch::default() }, read, line)
}
