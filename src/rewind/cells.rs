//! Puts back the cells of the rows that stay in a table.

use std::collections::HashMap;

use super::columns::{Column, Part, TableFiles};
use super::past::Presence;
use super::plan::{Extent, Plan};
use super::rows::{RowState, RowStates};
use crate::cancel::checkpoint;
use crate::error::Result;
use crate::history::{Ending, Field, Trust};
use crate::source::Edits;
use crate::stats::scramble;
use crate::values::{ALWAYS, Cell, Instant, NEVER, NONE, Spelling, boolean};

/// An exchange in one source alone tries this many donors for one whose value differs.
const MOST_DRAWS: u64 = 200;

/// A source that could not be rebuilt.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// `table.column`, or `table.*` for rows that may not have existed yet.
    pub source: String,
    /// In how many rows it is unknown.
    pub rows: usize,
}

pub struct CellEditor<'a, 'f, 'e> {
    pub files: &'a TableFiles<'f>,
    pub rows: &'a RowStates<'a>,
    /// For each row, its last write before the instant.
    pub last_writes: &'a [Instant],
    /// Where the file is its own history, the version that stands for each row. Else empty.
    pub last_versions: &'a [u32],
    pub edits: &'a mut Edits<'e>,
}

impl<'a> CellEditor<'a, '_, '_> {
    /// Gives the columns that have unknown cells.
    pub fn rewind(&mut self, plan: &Plan) -> Result<Vec<Gap>> {
        let (files, mut gaps) = (self.files, Vec::new());
        for column in &files.columns {
            checkpoint()?;
            match column.part {
                Part::Id => self.restore_ids(column)?,
                Part::Link(link) => self.move_back(column, link)?,
                Part::Created(field) => self.redate(column, field)?,
                Part::Deleted => self.undelete(column)?,
                Part::Stamp(times, field) => self.clamp(column, times, field)?,
                Part::Key(field) => self.write_cells(column, field, self.likely_cells(column, field))?,
                Part::Data(field) => gaps.extend(self.rebuild(column, field, plan)?),
                Part::Span => {}
            }
        }
        Ok(gaps)
    }

    /// Each row that stays, in which `column` is rewound or which is restored and needs every cell.
    fn rewound(&self, column: &'a Column) -> impl Iterator<Item = (usize, &'a RowState<'a>)> + use<'a> {
        let stored = self.files.past.table.origin.stored_rows();
        self.rows.staying().filter(move |(row, state)| {
            state.presence != Presence::NotYet && (state.target.rewinds(column.source) || *row >= stored)
        })
    }

    fn is_restored(&self, row: usize) -> bool {
        row >= self.files.past.table.origin.stored_rows()
    }

    /// The row of the file that stands for a row of the table, unless it has no version left.
    fn place(&self, row: usize) -> Option<usize> {
        self.last_versions.get(row).map_or(Some(row), |&entry| (entry != NONE).then_some(entry as usize))
    }

    /// Learning a spelling takes another look at the file, so it waits for a cell to write.
    fn write<T>(
        &mut self,
        column: &Column,
        cells: Vec<(usize, T)>,
        mut spell: impl FnMut(&Spelling, T) -> String,
    ) -> Result<()> {
        if !cells.is_empty() {
            let (spelling, edits) = (self.files.texts.spelling(column.name)?, self.edits.column(column.name));
            cells.into_iter().for_each(|(row, value)| edits.set(row, &spell(&spelling, value)));
        }
        Ok(())
    }

    /// A version already holds the values of its time.
    fn write_cells(&mut self, column: &Column, field: &Field, cells: Vec<(usize, Cell)>) -> Result<()> {
        let mut spelled: HashMap<Cell, String, foldhash::fast::RandomState> = HashMap::default();
        let cells = if self.last_versions.is_empty() { cells } else { Vec::new() };
        self.write(column, cells, |spelling, cell| {
            spelled.entry(cell).or_insert_with(|| spelling.cell(&field.kind, cell)).clone()
        })
    }

    fn likely_cells(&self, column: &'a Column, field: &Field) -> Vec<(usize, Cell)> {
        let changed = |(row, state): (usize, &RowState)| {
            let cell = self.files.past.likely_cell(field, state.record as usize, &state.target.case);
            (cell != field.today[state.record as usize] || self.is_restored(row)).then_some((row, cell))
        };
        self.rewound(column).filter_map(changed).collect()
    }

    fn restore_ids(&mut self, column: &'a Column) -> Result<()> {
        let table = self.files.past.table;
        let restored = self.rewound(column).filter(|(row, _)| self.is_restored(*row));
        let ids = restored.filter_map(|(row, state)| Some((row, table.id(state.record as usize)?))).collect();
        self.write(column, ids, |spelling, id| spelling.text(id))
    }

    fn move_back(&mut self, column: &'a Column, link: usize) -> Result<()> {
        let past = self.files.past;
        let Some(texts) = past.written.links[link].as_ref().filter(|_| self.last_versions.is_empty()) else {
            return Ok(());
        };
        let earlier = |(row, state): (usize, &RowState)| {
            let code = past
                .links(row, past.rows_instant(&state.target.case))
                .map_or(texts.codes[row], |then| then.codes[link]);
            (code != texts.codes[row] || self.is_restored(row)).then(|| (row, texts.texts.get(code)))
        };
        self.write(column, self.rewound(column).filter_map(earlier).collect(), |spelling, key| spelling.text(key))
    }

    fn redate(&mut self, column: &'a Column, field: Option<&Field>) -> Result<()> {
        let table = self.files.past.table;
        let restored = self.rewound(column).filter(|(row, _)| self.is_restored(*row));
        let times =
            restored.map(|(row, state)| (row, (table.created(state.record as usize), state.target.case.cutoff)));
        let times = times.filter(|(_, (created, _))| *created != NEVER).collect();
        self.write(column, times, |spelling, (created, cutoff)| spelling.stamp(created, cutoff))?;
        let Some(field) = field.filter(|field| field.kind.is_temporal()) else { return Ok(()) };
        let mut cells = self.likely_cells(column, field);
        cells.retain(|(row, _)| !self.is_restored(*row));
        self.write_cells(column, field, cells)
    }

    /// The column holds flags or times.
    fn undelete(&mut self, column: &'a Column) -> Result<()> {
        let past = self.files.past;
        let differs = |(row, state): &(usize, &RowState)| {
            (state.presence == Presence::Deleted) == (past.written.ending(*row) == Ending::Alive)
        };
        let flipped: Vec<_> = self.rewound(column).filter(differs).collect();
        if flipped.is_empty() {
            return Ok(());
        }
        let (texts, spelling) = (self.files.texts.column(column.name)?, self.files.texts.spelling(column.name)?);
        let holds_times = texts.texts.iter().skip(1).any(|text| boolean(text).is_none() && *text != spelling.blank);
        let is_own_history = !self.last_versions.is_empty();
        let is_alive = |row: &usize| {
            past.written.ending(*row) == Ending::Alive && !(is_own_history && boolean(texts.get(*row)) == Some(true))
        };
        let alive = match (0..texts.codes.len()).find(is_alive).map(|row| texts.get(row)) {
            Some(text) if !text.is_empty() => text,
            None if !holds_times => spelling.flag(false),
            _ => &spelling.blank,
        };
        for (row, state) in flipped {
            let cutoff = state.target.case.cutoff;
            let ends = past.written.intervals_of(row).iter().map(|interval| interval.until);
            let text = match state.presence {
                Presence::Deleted if is_own_history => continue,
                Presence::Deleted if holds_times => {
                    spelling.stamp(ends.filter(|&end| end < cutoff).max().unwrap_or(cutoff - 1), cutoff)
                }
                Presence::Deleted => spelling.flag(true).into(),
                _ => alive.into(),
            };
            self.edits.column(column.name).set(row, &text);
        }
        Ok(())
    }

    /// A later stamp becomes what history says that it was, or else the last write that is known.
    fn clamp(&mut self, column: &'a Column, times: &[Instant], field: Option<&Field>) -> Result<()> {
        let past = self.files.past;
        let earlier = |(row, state): (usize, &RowState)| {
            let (record, case, place) = (state.record as usize, &state.target.case, self.place(row)?);
            (self.is_restored(row) || (case.cutoff..NEVER).contains(&times[place])).then_some(())?;
            let logged = field.and_then(|field| {
                field.kind.instant(past.cell(field, record, case, Trust::Known).value()?, &past.exports.zone)
            });
            let is_earlier = |time: &Instant| (ALWAYS + 1..case.cutoff).contains(time);
            let last_write = [self.last_writes[row], past.table.created(record)].into_iter().filter(is_earlier).max();
            Some((place, (logged.filter(is_earlier).or(last_write).unwrap_or(case.cutoff - 1), case.cutoff)))
        };
        let stamps = self.rewound(column).filter_map(earlier).collect();
        self.write(column, stamps, |spelling, (write, cutoff)| spelling.stamp(write, cutoff))
    }

    fn rebuild(&mut self, column: &'a Column, field: &Field, plan: &Plan) -> Result<Option<Gap>> {
        let past = self.files.past;
        let (mut changed, mut exchanged, mut unknown) = (Vec::new(), Vec::new(), 0);
        for (row, state) in self.rows.staying().filter(|(_, state)| state.presence != Presence::NotYet) {
            let (record, target, is_restored) = (state.record as usize, state.target, self.is_restored(row));
            if !target.rewinds(column.source) && !target.exchanges(column.source) && !is_restored {
                continue;
            }
            // No feature reads a row that had been deleted, so it never costs a column.
            let cell = match state.presence {
                Presence::Deleted => past.likely_cell(field, record, &target.case),
                _ => past.cell(field, record, &target.case, Trust::Known),
            };
            if cell.is_unknown() {
                unknown += usize::from(self.place(row).is_some());
                exchanged
                    .extend(self.place(row).filter(|_| target.exchanges(column.source)).map(|place| (place, state)));
                // A log that is incomplete may still show a change, and its later entries are gone from the copy.
                let likely = past.likely_cell(field, record, &target.case);
                let is_logged = likely != field.today[record] && target.rewinds(column.source);
                changed.extend((is_restored || is_logged).then_some((row, likely)));
            } else if is_restored || (cell != field.today[record] && target.rewinds(column.source)) {
                changed.push((row, cell));
            }
        }
        // A column that holds one value in every row gives nothing away.
        if plan.blanks_unknowns && unknown > 0 && changed.is_empty() {
            let codes = &self.files.texts.column(column.name)?.codes;
            unknown *= usize::from(codes.len() < 2 || codes.windows(2).any(|pair| pair[0] != pair[1]));
        }
        if plan.blanks_unknowns && unknown > 0 {
            let spelling = self.files.texts.spelling(column.name)?;
            self.edits.column(column.name).set_all(&spelling.blank);
        } else {
            self.write_cells(column, field, changed)?;
        }
        if !exchanged.is_empty() {
            self.exchange(column, field, &exchanged, plan.seed)?;
        }
        Ok((unknown > 0).then(|| Gap { source: format!("{}.{}", past.table.name, column.name), rows: unknown }))
    }

    fn exchange(&mut self, column: &Column, field: &Field, rows: &[(usize, &RowState)], seed: u64) -> Result<()> {
        // Columns that drew the same donors would keep their relation to each other.
        let parts = [column.source.table, column.source.column.unwrap_or(0)];
        let seed = parts.iter().fold(seed, |seed, &part| scramble(seed) ^ part as u64);
        let draw = |place: usize, state: &RowState, among: usize, differs: &dyn Fn(usize) -> bool| {
            let donor = |turn: u64| scramble(scramble(scramble(seed) ^ place as u64) ^ turn) as usize % among;
            let is_alone = state.target.extent != Extent::ExchangeUnknowns(None);
            (0..MOST_DRAWS).map(donor).find(|&donor| !is_alone || differs(donor)).unwrap_or(donor(0))
        };
        if field.has_values() {
            let cell = |&(place, state): &(usize, &RowState)| {
                let differs = |donor: usize| field.today[donor] != field.today[state.record as usize];
                (place, field.today[draw(place, state, field.today.len(), &differs)])
            };
            return self
                .write(column, rows.iter().map(cell).collect(), |spelling, cell| spelling.cell(&field.kind, cell));
        }
        let (texts, edits) = (self.files.texts.column(column.name)?, self.edits.column(column.name));
        for &(place, state) in rows {
            let donor =
                draw(place, state, texts.codes.len(), &|donor| texts.codes.get(donor) != texts.codes.get(place));
            edits.set(
                place,
                if texts.codes[donor] == 0 { texts.blank.as_deref().unwrap_or_default() } else { texts.get(donor) },
            );
        }
        Ok(())
    }
}
