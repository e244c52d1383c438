//! Where each row of a table came from.

use std::ops::Range;

use encoding_rs::Encoding;

use super::layout::Skipped;
use super::stored::{Form, StoredPart};
use crate::error::{Error, Result};
use crate::limits;
use crate::values::{names, text};

/// The file and line of every row.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    pub name: String,
    /// The first row of each file or sheet, and its name.
    parts: Vec<(usize, String)>,
    /// The rows of each, and how it is stored. Rows that were adopted from another table follow the last.
    stored: Vec<(Range<usize>, StoredPart)>,
    /// A row and its line, wherever the line is not one more than the row before's.
    jumps: Vec<(u32, u32)>,
    rows: usize,
    skipped: Vec<Skipped>,
}

impl Origin {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(super) fn begin_part(&mut self, label: &str) {
        self.parts.push((self.rows, label.into()));
    }

    pub(super) fn end_part(&mut self, part: StoredPart) {
        self.stored.push((self.stored_rows()..self.rows, part));
    }

    pub(super) fn stored_parts(&self) -> impl Iterator<Item = (Range<usize>, &StoredPart)> {
        self.stored.iter().map(|(rows, part)| (rows.clone(), part))
    }

    /// How many rows are in the table's own files.
    pub fn stored_rows(&self) -> usize {
        self.stored.last().map_or(0, |(rows, _)| rows.end)
    }

    /// The columns of all parts together.
    pub fn header(&self) -> Vec<String> {
        let headers: Vec<_> = self.stored.iter().map(|(_, part)| part.header()).collect();
        names::union(headers.iter().map(Vec::as_slice))
    }

    /// Whether a column holds lists, structs or maps.
    pub fn is_unread(&self, column: &str) -> bool {
        self.stored.iter().any(|(_, part)| part.unread.iter().any(|name| name == column))
    }

    /// Refuses such a column, which the setting `key` names.
    pub fn require_read(&self, column: &str, key: &str) -> Result<()> {
        self.stored.iter().try_for_each(|(_, part)| part.require_read(column, key))
    }

    /// The columns that hold lists, structs or maps, apart from those that are `set_aside`.
    pub fn unread(&self, set_aside: &[String]) -> Vec<String> {
        let header = self.header();
        let is_set_aside = |name: &String| {
            set_aside.iter().filter_map(|aside| names::position(&header, aside)).any(|column| header[column] == *name)
        };
        let mut unread = names::union(self.stored.iter().map(|(_, part)| part.unread.as_slice()));
        unread.retain(|name| !is_set_aside(name));
        unread
    }

    pub(super) fn forms(&self) -> impl Iterator<Item = (&str, &Form)> {
        self.stored.iter().map(|(_, part)| (part.file.as_str(), &part.form))
    }

    /// The rows of each file that is not Unicode, with the code page that it was read in.
    pub fn code_pages(&self) -> impl Iterator<Item = (Range<usize>, &'static Encoding)> {
        self.stored.iter().filter_map(|(rows, part)| match &part.form {
            Form::Delimited(_, dialect) if !dialect.is_unicode() => Some((rows.clone(), dialect.encoding)),
            _ => None,
        })
    }

    /// The file of each part, as the config names it.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.stored.iter().map(|(_, part)| part.file.as_str())
    }

    pub(super) fn add_lines(&mut self, lines: impl Iterator<Item = usize>) -> Result<()> {
        for line in lines {
            if self.jumps.last().is_none_or(|&(row, at)| at as usize + self.rows - row as usize != line) {
                self.jumps.push((self.rows as u32, line as u32));
            }
            self.rows += 1;
        }
        if self.rows > limits::ROWS {
            let problem = format!("it has more than the limit of {} rows", text::count(limits::ROWS));
            return Err(Error::new(&self.name, problem, "export fewer years or fewer fields"));
        }
        Ok(())
    }

    pub(super) fn add_skipped(&mut self, skipped: Skipped) {
        self.skipped.push(skipped);
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The rows that were not data, by the reason.
    pub fn skipped(&self) -> [(&'static str, usize); 4] {
        let total = |part: fn(&Skipped) -> usize| self.skipped.iter().map(part).sum();
        [
            ("title above the header", total(|s| s.title)),
            ("footer", total(|s| s.footer)),
            ("empty", total(|s| s.empty)),
            ("repeat of the header", total(|s| s.repeated_header)),
        ]
    }

    pub fn short_rows(&self) -> usize {
        self.skipped.iter().map(|skipped| skipped.short).sum()
    }

    pub fn file(&self, row: usize) -> &str {
        self.parts[..self.parts.partition_point(|(first, _)| *first <= row)]
            .last()
            .map_or(&self.name, |(_, label)| label)
    }

    pub fn line(&self, row: usize) -> usize {
        let jump = self.jumps[..self.jumps.partition_point(|&(first, _)| first as usize <= row)].last();
        jump.map_or(0, |&(first, line)| line as usize + row - first as usize)
    }

    /// A cell's place in a message.
    pub fn place(&self, row: usize, column: &str) -> String {
        format!("{}, line {}, column `{column}`", self.file(row), self.line(row))
    }
}
