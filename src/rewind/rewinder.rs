//! Loads once, and writes any number of copies.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::cells::{CellEditor, Gap};
use super::columns::{HistoryFiles, Part, TableFiles};
use super::past::{Past, Presence};
use super::plan::Plan;
use super::repack::repack;
use super::rows::RowStates;
use super::snapshots::{self, StoredSnapshot};
use super::{entries, versions};
use crate::cohort::Exports;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::source::{Edits, Rewritten, copy_file};
use crate::values::{Instant, NEVER, NONE, in_order};

pub struct Rewinder<'a> {
    config: &'a Config,
    pub(super) exports: &'a Exports,
    pub(super) tables: Vec<TableFiles<'a>>,
    snapshots: Vec<StoredSnapshot>,
}

/// What one copy holds.
#[derive(Debug, Default)]
pub struct Written {
    /// Relative to the copy's folder.
    pub files: Vec<PathBuf>,
    /// Each table's name and rows.
    pub tables: Vec<(String, usize)>,
    pub gaps: Vec<Gap>,
}

/// The edits of a table's own file, and of each of its histories as a list of entries.
pub(super) struct TableEdits<'a> {
    pub table: Edits<'a>,
    pub histories: Vec<Edits<'a>>,
    gaps: Vec<Gap>,
}

impl<'a> TableEdits<'a> {
    /// By the rows of the stored files. The table's come last, so that its cells win in a file that is both.
    pub fn stored<'f: 'a>(self, files: &TableFiles<'f>) -> impl Iterator<Item = Edits<'a>> {
        let stored = |(history, edits): (&HistoryFiles<'f>, Edits<'a>)| match &history.written.packing {
            Some(packing) => repack(packing, &history.written.id, edits),
            None => edits,
        };
        files.histories.iter().zip(self.histories).map(stored).chain([self.table])
    }
}

impl<'a> Rewinder<'a> {
    /// `exports` must have been loaded with `Needs::Rewind` or `Needs::Replay`.
    pub fn new(config: &'a Config, exports: &'a Exports) -> Result<Self> {
        let exported_from = exported_from(exports);
        let mut tables = Vec::new();
        for (number, table) in exports.tables.iter().enumerate() {
            let unloaded = || Error::new(&table.name, "it was not loaded for rewinding", "report this as a bug");
            let written = table.written.as_ref().ok_or_else(unloaded)?;
            tables.push(TableFiles::new(config, number, Past { exports, table, written, exported_from }));
        }
        let rewinder = Self { config, exports, tables, snapshots: snapshots::stored(config)? };
        rewinder.files()?;
        Ok(rewinder)
    }

    /// Every file that [`Self::write`] may write, relative to the config.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let histories = self.tables.iter().flat_map(|files| &files.histories).map(HistoryFiles::stored_origin);
        let origins = self.exports.tables.iter().map(|table| &table.origin).chain(histories);
        let stored = self.snapshots.iter().flat_map(|snapshot| &snapshot.files).map(String::as_str);
        let files = origins.flat_map(|origin| origin.files()).chain(stored);
        let mut places: Vec<PathBuf> =
            files.map(|file| self.config.files.place_in_copy(file)).collect::<Result<_>>()?;
        places.sort();
        places.dedup();
        Ok(places)
    }

    /// Writes every table and history under `out`, which exists, in place of any file that is there.
    pub fn write(&self, plan: &Plan, out: &Path) -> Result<Written> {
        let (mut written, mut edits) = (Written::default(), Vec::new());
        for (files, mut edited) in self.tables.iter().zip(self.edits(plan)?) {
            written.tables.push((files.past.table.name.clone(), edited.table.kept_rows()));
            written.gaps.append(&mut edited.gaps);
            edits.extend(edited.stored(files));
        }
        let last_instant = plan.last_instant(self.exports.accounts.len()).unwrap_or(NEVER);
        let (earlier, later): (Vec<_>, Vec<_>) =
            self.snapshots.iter().partition(|snapshot| snapshot.taken_at < last_instant);
        let is_later = |file: &str| later.iter().any(|snapshot| snapshot.files.iter().any(|other| other == file));
        edits.retain(|edits| !edits.origin().files().any(is_later));
        written.files = Rewritten::of(&edits)?.write(&self.config.files, out)?;
        for file in earlier.iter().flat_map(|snapshot| &snapshot.files) {
            self.copy_unless_written(file, out, &mut written)?;
        }
        Ok(written)
    }

    /// Adds a file of the config's folder to a copy, as it is.
    pub fn copy_unless_written(&self, file: &str, out: &Path, written: &mut Written) -> Result<()> {
        let place = self.config.files.place_in_copy(file)?;
        if !written.files.contains(&place) {
            copy_file(file, &self.config.files, out)?;
            written.files.push(place);
        }
        Ok(())
    }

    pub(super) fn edits(&self, plan: &Plan) -> Result<Vec<TableEdits<'a>>> {
        in_order(self.tables.par_iter().with_max_len(1).map(|files| self.edit(files, plan)))
    }

    fn edit(&self, files: &TableFiles<'a>, plan: &Plan) -> Result<TableEdits<'a>> {
        let rows = RowStates::new(files, plan)?;
        let (mut histories, mut last_versions) = (Vec::new(), Vec::new());
        for history in &files.histories {
            let sharers = self.sharers(history);
            let is_foreign = |entry: usize| sharers.iter().any(|rows| rows[entry] != NONE);
            let mut edits = entries::drop_later(files, history, &rows, plan, is_foreign)?;
            let last = versions::mend(files, history, &rows, &mut edits)?;
            if history.is_table() {
                last_versions = last;
            }
            histories.push(edits);
        }
        let has_stamps = files.columns.iter().any(|column| matches!(column.part, Part::Stamp(..)));
        let last_writes = if has_stamps { entries::last_writes(files, &histories, &rows) } else { Vec::new() };
        let origin = &files.past.table.origin;
        let mut table = Edits::new(origin);
        match files.histories.iter().position(HistoryFiles::is_table) {
            Some(own) => {
                table = std::mem::replace(&mut histories[own], Edits::new(files.histories[own].origin)).moved_to(origin)
            }
            None => {
                rows.all().for_each(|(row, state)| if state.stays { table.keep_row(row) } else { table.drop_row(row) })
            }
        }
        let unsure = rows.all().filter(|(_, state)| state.presence == Presence::Unsure).count();
        let mut gaps =
            Vec::from_iter((unsure > 0).then(|| Gap { source: format!("{}.*", files.past.table.name), rows: unsure }));
        let mut cells = CellEditor {
            files,
            rows: &rows,
            last_writes: &last_writes,
            last_versions: &last_versions,
            edits: &mut table,
        };
        gaps.extend(cells.rewind(plan)?);
        Ok(TableEdits { table, histories, gaps })
    }

    /// For each table that reads the same file as a history, its row for each entry.
    pub(super) fn sharers(&self, history: &HistoryFiles) -> Vec<&'a [u32]> {
        let all = self.tables.iter().flat_map(|files| &files.histories).map(|other| other.written);
        all.filter(|other| other.location.is_same(&history.written.location))
            .map(|other| other.rows.as_slice())
            .collect()
    }
}

/// The first instant that is surely after the exports were taken. A snapshot or a settled outcome may show that
/// they are later than their newest write.
fn exported_from(exports: &Exports) -> Instant {
    let Some(exported_at) = exports.exported_at else { return NEVER };
    let snapshots =
        exports.tables.iter().flat_map(|table| &table.histories).filter_map(|history| history.snapshots.last());
    let outcomes = exports.tables.iter().map(|table| &table.exported_by).filter(|&&by| by > exported_at);
    snapshots.chain(outcomes).map(|time| time + 1).fold(exported_at, Instant::max)
}
