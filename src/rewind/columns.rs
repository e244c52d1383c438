//! One table, and the part that each of its columns plays.

use super::past::Past;
use super::plan::SourceId;
use super::texts::Texts;
use crate::config::{Config, TableSettings};
use crate::history::{Content, Field, HistorySource, WrittenHistory};
use crate::source::Origin;
use crate::values::Instant;

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Id,
    /// The account (0) or the edition (1).
    Link(usize),
    Created(Option<&'a Field>),
    Deleted,
    /// The time of each row's last edit.
    Stamp(&'a [Instant], Option<&'a Field>),
    /// Other tables link by it, so it is never blanked.
    Key(&'a Field),
    Data(&'a Field),
    /// The start or end of a version.
    Span,
}

pub struct Column<'a> {
    pub name: &'a str,
    pub part: Part<'a>,
    /// Ids, links and the like go with the table's rows.
    pub source: SourceId,
}

pub struct TableFiles<'a> {
    pub past: Past<'a>,
    pub settings: &'a TableSettings,
    /// In the order of the header.
    pub columns: Vec<Column<'a>>,
    pub rows_source: SourceId,
    pub texts: Texts<'a>,
    pub histories: Vec<HistoryFiles<'a>>,
}

pub struct HistoryFiles<'a> {
    pub written: &'a WrittenHistory,
    pub origin: &'a Origin,
    pub texts: Texts<'a>,
}

impl<'a> TableFiles<'a> {
    pub fn new(config: &'a Config, number: usize, past: Past<'a>) -> Self {
        let Past { table, written, .. } = past;
        let settings = &config.settings.tables[&table.name];
        let column = |(position, name): (usize, &'a String)| {
            let part = part_of(name, past);
            let has_own_source = matches!(part, Part::Stamp(..) | Part::Key(_) | Part::Data(_));
            Column { name, part, source: SourceId { table: number, column: has_own_source.then_some(position) } }
        };
        let history = |(written, source): (&'a WrittenHistory, &'a HistorySource)| HistoryFiles {
            written,
            origin: &source.origin,
            texts: Texts::new(
                &written.location,
                config.locale_in(written.timezone.or(settings.timezone)),
                &source.origin,
            ),
        };
        // A pattern for dated copies may match the table's own file, which is then no snapshot to drop.
        let is_history = |history: &HistoryFiles| !(history.written.is_table && history.written.is_snapshots);
        Self {
            past,
            settings,
            columns: written.header.iter().enumerate().map(column).collect(),
            rows_source: SourceId { table: number, column: None },
            texts: Texts::new(&written.location, config.locale_in(settings.timezone), &table.origin),
            histories: written.histories.iter().zip(&table.histories).map(history).filter(is_history).collect(),
        }
    }

    /// Whether a history that packs several changes into a row holds values of a column, which cannot be edited there.
    pub fn is_in_packed_history(&self, column: usize) -> bool {
        let mut packed = self.histories.iter().filter(|history| history.written.packing.is_some());
        packed.any(|history| matches!(&history.written.content, Content::Log { columns, .. } if columns.concat().contains(&column)))
    }

    /// Whether the table's file holds every version of each record.
    pub fn is_own_history(&self) -> bool {
        self.histories.iter().any(HistoryFiles::is_table)
    }
}

impl<'a> HistoryFiles<'a> {
    /// The file itself, where `origin` is its changes laid out one to a row.
    pub fn stored_origin(&self) -> &'a Origin {
        self.written.packing.as_ref().map_or(self.origin, |packing| &packing.origin)
    }

    pub fn is_table(&self) -> bool {
        self.written.is_table && matches!(self.written.content, Content::Versions(_))
    }
}

fn part_of<'a>(name: &String, Past { table, written, .. }: Past<'a>) -> Part<'a> {
    let field = table.all_fields().find(|field| field.name == *name);
    let is = |column: &Option<String>| column.as_ref() == Some(name);
    let bounds =
        |history: &WrittenHistory| history.at == *name || history.until.as_ref().is_some_and(|until| until.0 == *name);
    let is_span = written.histories.iter().any(|history| history.is_table && !history.is_snapshots && bounds(history));
    let stamp = written.stamps.iter().find(|stamp| stamp.0 == *name);
    match (stamp, field) {
        _ if is(&written.id) => Part::Id,
        _ if table.link_names.0 == *name => Part::Link(0),
        _ if is(&table.link_names.1) => Part::Link(1),
        _ if is_span => Part::Span,
        _ if is(&written.created) => Part::Created(field),
        _ if is(&written.deleted) => Part::Deleted,
        (Some((_, times)), _) => Part::Stamp(times, field),
        (None, Some(field)) if written.targets.contains(name) => Part::Key(field),
        (None, Some(field)) => Part::Data(field),
        (None, None) => Part::Span,
    }
}
