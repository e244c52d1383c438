//! Copies a CSV file line by line. The first pass noted each row's line, so only edited rows are parsed again.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::parts::PartRows;
use super::row::RowEditor;
use crate::cancel::checkpoint;
use crate::error::{Error, Result};
use crate::source::bytes::Bytes;
use crate::source::decode::TextDecoder;
use crate::source::delimited::unpacked;
use crate::source::stored::Dialect;
use crate::values::NONE;

const BUFFER_BYTES: usize = 256 << 10;
const ROWS_PER_CHECKPOINT: usize = 1 << 16;

pub fn rewrite(
    bytes: &Arc<Bytes>,
    dialect: Dialect,
    edits: &PartRows,
    sink: &mut BufWriter<File>,
    path: &Path,
) -> Result<()> {
    let input = unpacked(bytes, dialect.is_gzip)?;
    let written = if dialect.is_gzip {
        let mut packer = BufWriter::new(flate2::write::GzEncoder::new(sink, flate2::Compression::fast()));
        transcode(input, dialect, edits, &mut packer).and_then(|()| packer.into_inner()?.finish().map(drop))
    } else {
        transcode(input, dialect, edits, sink)
    };
    written.map_err(|e| e.downcast::<Error>().unwrap_or_else(|e| Error::writing(path, e)))
}

/// Every encoding but UTF-16 writes line ends and quotes as ASCII does, and can be copied without decoding.
fn transcode(mut input: impl Read, dialect: Dialect, edits: &PartRows, sink: &mut impl Write) -> io::Result<()> {
    if ![UTF_16LE, UTF_16BE].contains(&dialect.encoding) {
        return copy_rows(BufReader::with_capacity(BUFFER_BYTES, input), dialect, edits, sink);
    }
    let (mut bytes, mut text, mut edited) = (Vec::new(), String::new(), Vec::new());
    input.read_to_end(&mut bytes)?;
    if !TextDecoder::of(dialect.encoding).decode(&bytes, true, &mut text) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    copy_rows(text.as_bytes(), Dialect { encoding: UTF_8, ..dialect }, edits, &mut edited)?;
    let as_bytes = if dialect.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
    String::from_utf8_lossy(&edited).encode_utf16().try_for_each(|unit| sink.write_all(&as_bytes(unit)))
}

struct Lines<R> {
    input: R,
    lone_carriage_returns: bool,
    /// Read, and not yet written or dropped.
    pending: Vec<u8>,
    read: usize,
}

impl<R: BufRead> Lines<R> {
    /// Adds a line to what is pending, counting lines as the reader does. False at the end of the file.
    fn advance(&mut self) -> io::Result<bool> {
        let (before, other_end) = (self.pending.len(), if self.lone_carriage_returns { b'\r' } else { b'\n' });
        self.read += 1;
        loop {
            let buffer = self.input.fill_buf()?;
            let end = memchr::memchr2(b'\n', other_end, buffer);
            let length = end.map_or(buffer.len(), |end| end + 1);
            self.pending.extend_from_slice(&buffer[..length]);
            self.input.consume(length);
            if end.is_some() || length == 0 {
                break;
            }
        }
        if self.pending[before..].ends_with(b"\r") && self.input.fill_buf()?.starts_with(b"\n") {
            self.pending.push(b'\n');
            self.input.consume(1);
        }
        Ok(self.pending.len() > before)
    }

    /// Copies all that comes before `line`, which is then pending.
    fn copy_up_to(&mut self, line: usize, sink: &mut impl Write) -> io::Result<()> {
        while self.read < line {
            sink.write_all(&self.pending)?;
            self.pending.clear();
            self.advance()?;
        }
        let stray_returns = self.pending.iter().take_while(|&&byte| byte == b'\r').count();
        sink.write_all(&self.pending[..stray_returns])?;
        self.pending.drain(..stray_returns);
        Ok(())
    }

    /// The length of the row that is pending, with its line end. Quotes may carry it over more lines.
    fn finish_row(&mut self, editor: &mut RowEditor) -> io::Result<usize> {
        let mut scanned = 0;
        editor.restart();
        loop {
            if let Some(length) = editor.find_end(&self.pending[scanned..]) {
                let end = scanned + length;
                return Ok(end + usize::from(self.pending[end - 1..].starts_with(b"\r\n")));
            }
            scanned = self.pending.len();
            if !self.advance()? {
                return Ok(scanned);
            }
        }
    }
}

/// A row without its line end, and that end.
fn split_end(row: &[u8]) -> (&[u8], &[u8]) {
    row.split_at(row.len() - row.iter().rev().take_while(|byte| matches!(byte, b'\r' | b'\n')).count())
}

/// Stored rows that have been read, and have yet to be written for the last time.
#[derive(Default)]
struct Waiting {
    bytes: Vec<u8>,
    rows: Vec<(u32, Range<usize>)>,
    uses_left: u32,
}

impl Waiting {
    fn push(&mut self, row: u32, bytes: &[u8], uses: u32) {
        if self.uses_left == 0 {
            self.bytes.clear();
            self.rows.clear();
        }
        self.rows.push((row, self.bytes.len()..self.bytes.len() + bytes.len()));
        self.bytes.extend_from_slice(bytes);
        self.uses_left += uses;
    }

    fn take(&mut self, row: u32) -> &[u8] {
        self.uses_left -= 1;
        &self.bytes[self.rows[self.rows.partition_point(|waiting| waiting.0 < row)].1.clone()]
    }
}

fn copy_rows(input: impl BufRead, dialect: Dialect, edits: &PartRows, sink: &mut impl Write) -> io::Result<()> {
    let mut lines = Lines { input, lone_carriage_returns: dialect.lone_carriage_returns, pending: Vec::new(), read: 0 };
    let mut editor = RowEditor::new(dialect, edits.part);
    let (mut cells, mut last_row, mut line_end) = (Vec::new(), Vec::new(), b"\n".to_vec());
    let (rows, mut waiting) = (edits.stored_rows(), Waiting::default());
    let mut uses = vec![0; rows];
    edits.picks.iter().filter(|&&row| row != NONE).for_each(|&row| uses[row as usize] += 1);
    let (mut picks, mut ends_mid_line) = (edits.picks.iter().enumerate().peekable(), false);
    let mut next_line = edits.line(0);
    for (row, uses) in uses.into_iter().enumerate() {
        if row % ROWS_PER_CHECKPOINT == 0 {
            checkpoint().map_err(io::Error::other)?;
        }
        let line = std::mem::replace(&mut next_line, edits.line(row + 1));
        lines.copy_up_to(line, sink)?;
        let is_last = row + 1 == rows;
        let is_one_line = next_line == line + 1 && !is_last;
        let length = if is_one_line { lines.pending.len() } else { lines.finish_row(&mut editor)? };
        let (body, end) = split_end(&lines.pending[..length]);
        if !end.is_empty() && end != line_end {
            line_end = end.to_vec();
        }
        if uses > 0 {
            waiting.push(row as u32, &lines.pending[..length], uses);
        }
        while let Some((place, &pick)) = picks.next_if(|(_, pick)| **pick as usize <= row) {
            let (body, end) = split_end(waiting.take(pick));
            cells.clear();
            cells.extend(edits.cells(place));
            let body = if cells.is_empty() { body } else { editor.edit(body, &cells).map_err(io::Error::other)? };
            [if ends_mid_line { &line_end } else { &[][..] }, body, end]
                .iter()
                .try_for_each(|part| sink.write_all(part))?;
            ends_mid_line = end.is_empty();
        }
        if is_last {
            last_row = body.to_vec();
        }
        lines.pending.drain(..length);
    }
    // With no rows there is no footer, so rows are added after all that there is.
    while rows == 0 && lines.advance()? {
        let end = split_end(&lines.pending).1;
        ends_mid_line = end.is_empty();
        if !ends_mid_line {
            line_end = end.to_vec();
        }
        sink.write_all(&std::mem::take(&mut lines.pending))?;
    }
    if ends_mid_line && picks.peek().is_some() {
        sink.write_all(&line_end)?;
    }
    for (place, _) in picks {
        sink.write_all(editor.make_like(&last_row, &Vec::from_iter(edits.cells(place))).map_err(io::Error::other)?)?;
        sink.write_all(&line_end)?;
    }
    sink.write_all(&lines.pending)?;
    io::copy(&mut lines.input, sink).map(drop)
}
