//! The time-aware join: one aggregate over the records that an account had at an instant.

use std::ops::Range;
use std::sync::Arc;

use super::index::Index;
use super::join::{Join, RowFilter};
use super::total::aggregate_of;
use crate::cohort::{Case, Exports};
use crate::config::{Aggregate, FieldRule, Scope};
use crate::history::{Assumption, AssumptionSet, ChangeKind, Fact, Field, Filter, Table, Trust};
use crate::values::{ALWAYS, Cell, DAY, Instant, Kind, NEVER};

#[derive(Clone)]
pub struct Measure<'a> {
    pub exports: &'a Exports,
    pub table: &'a Table,
    pub column: Option<&'a Field>,
    pub aggregate: Aggregate,
    pub days: Option<i32>,
    pub scope: Scope,
    /// The table's own `where`, then the feature's.
    pub filters: Vec<Filter>,
    /// It reads a renewal field, so up to the cutoff it is rebuilt at the start of renewal.
    pub renewal: bool,
    /// That rests on the user's rule, and not on a built-in one alone.
    pub renewal_by_user: bool,
    /// A rule vouches for the feature by name.
    pub vouched: bool,
    /// Of `column` under `filters`, for a measure that is read at many instants.
    pub index: Option<Arc<Index>>,
}

/// The stretch of time that one evaluation sees.
struct View {
    join: Join,
    /// Writes before this are known.
    known_by: Instant,
    window_start: Instant,
    /// Rows for later editions are held back.
    guarding: bool,
    /// What the facts accepted so far rest on.
    rests_on: std::cell::Cell<AssumptionSet>,
}

impl View {
    #[inline]
    fn note<T>(&self, (value, assumptions): (T, AssumptionSet)) -> T {
        self.rests_on.set(self.rests_on.get().union(assumptions));
        value
    }

    #[inline]
    fn value(&self, table: &Table, field: &Field, record: usize) -> Cell {
        self.note(table.trusted_value(field, record, self.known_by, self.join.trust))
    }
}

/// A record that counts gives its cell, and one that may or may not count gives an unknown.
#[inline]
fn counted(counts: Option<bool>, cell: impl FnOnce() -> Cell) -> Cell {
    counts.map_or(Cell::UNKNOWN, |counts| if counts { cell() } else { Cell::BLANK })
}

impl<'a> Measure<'a> {
    pub fn new(exports: &'a Exports, table: &'a Table, column: Option<&'a Field>, aggregate: Aggregate) -> Self {
        let filters = table.filters.clone();
        let (days, scope, [renewal, renewal_by_user, vouched]) = (None, Scope::All, [false; 3]);
        Self { exports, table, column, aggregate, days, scope, filters, renewal, renewal_by_user, vouched, index: None }
            .filtered(Vec::new())
    }

    pub fn within(self, days: Option<i32>, scope: Scope) -> Self {
        Self { days, scope, ..self }
    }

    pub fn filtered(mut self, filters: Vec<Filter>) -> Self {
        self.filters.extend(filters);
        self.index = None;
        // A built-in rule is only a name, so it moves the instant only where history shows the writes.
        let by_name =
            self.fields().any(|field| field.history.exists() && field.rule.as_ref().is_some_and(FieldRule::accuses));
        self.renewal_by_user = self.rule().is_some_and(|rule| rule.accuses() && !rule.built_in);
        self.renewal = self.renewal_by_user || by_name;
        self
    }

    /// Applies a rule that names the feature itself.
    pub fn under(mut self, rule: Option<&FieldRule>) -> Self {
        self.renewal_by_user |= rule.is_some_and(|rule| rule.accuses() && !rule.built_in);
        self.renewal |= self.renewal_by_user;
        self.vouched = rule.is_some_and(FieldRule::vouches);
        self
    }

    /// The column, and those that filters test.
    pub fn fields(&self) -> impl Iterator<Item = &'a Field> + use<'a, '_> {
        self.column.into_iter().chain(self.filters.iter().map(|filter| &self.table.fields[filter.field]))
    }

    /// The rule for what it reads: an accusing one first, and the user's before a built-in one.
    pub fn rule(&self) -> Option<&'a FieldRule> {
        let own = self.column.map_or(self.table.rule.as_ref(), |column| column.rule.as_ref());
        let tested = self.fields().filter_map(|field| field.rule.as_ref()).filter(|rule| rule.accuses());
        tested.chain(own).max_by_key(|rule| (rule.accuses() && !rule.built_in, !rule.built_in, rule.accuses()))
    }

    pub fn sources(&self) -> Vec<String> {
        let rows = self.column.is_none().then_some("*");
        let columns = rows.into_iter().chain(self.fields().map(|field| field.name.as_str()));
        columns.map(|column| format!("{}.{column}", self.table.name)).collect()
    }

    pub fn kind(&self) -> Kind {
        match (self.aggregate, self.column) {
            (Aggregate::Latest | Aggregate::Min | Aggregate::Max, Some(column)) => column.kind.clone(),
            _ => Kind::Number,
        }
    }

    pub fn describe(&self, hides: &dyn Fn(&str) -> bool) -> String {
        let subject = self.sources().swap_remove(0);
        let verb = match self.aggregate {
            Aggregate::Latest if self.table.own_rows => "",
            Aggregate::Latest => "latest ",
            Aggregate::Count => "count of ",
            Aggregate::Sum => "sum of ",
            Aggregate::Distinct if self.column.is_none() => "distinct days of ",
            Aggregate::Distinct => "distinct values of ",
            Aggregate::Mean => "mean of ",
            Aggregate::Median => "median of ",
            Aggregate::Std => "standard deviation of ",
            Aggregate::Min => "minimum of ",
            Aggregate::Max => "maximum of ",
            Aggregate::DaysSince => "days since ",
            Aggregate::Changes => "changes to ",
        };
        let window = self.days.map(|days| format!(" in {days} days")).unwrap_or_default();
        let scope = match self.scope {
            Scope::Edition => " for this edition",
            Scope::Previous => " for the previous edition",
            Scope::Show => " for this show",
            Scope::All => "",
        };
        let condition = |filter: &Filter| {
            let field = &self.table.fields[filter.field];
            let is_hidden = hides(&format!("{}.{}", self.table.name, field.name));
            format!(
                " where {} is {}",
                field.name,
                if is_hidden { crate::values::text::HIDDEN.into() } else { filter.describe(&field.kind) }
            )
        };
        let conditions: String = self.filters[self.table.filters.len()..].iter().map(condition).collect();
        format!("{verb}{subject}{window}{scope}{conditions}")
    }

    #[inline]
    fn view(&self, case: &Case, at: Instant, join: Join) -> View {
        let seen_to = if join.blind_after_cutoff { at.min(case.cutoff) } else { at };
        let guarding = join.rows == RowFilter::Guarded && seen_to <= case.cutoff;
        let (at, known_by) = match guarding && self.renewal && case.renewal_start < seen_to {
            true => (case.renewal_start, case.renewal_start),
            false => (at, seen_to),
        };
        let window_start = self
            .days
            .map_or(ALWAYS, |days| self.exports.zone.shift(if join.window_stays { case.cutoff } else { at }, -days));
        let join =
            if self.vouched && join.trust == Trust::Known { Join { trust: Trust::Vouched, ..join } } else { join };
        View { join, known_by, window_start, guarding, rests_on: Default::default() }
    }

    pub(super) fn in_scope(&self, case: &Case, record: usize) -> bool {
        let (calendar, edition) = (&self.exports.calendar, self.table.edition(record));
        match self.scope {
            Scope::All => true,
            Scope::Edition => edition == case.edition,
            Scope::Previous => calendar.get(case.edition).is_some_and(|scored| scored.previous == Some(edition)),
            Scope::Show => calendar.get(case.edition).zip(calendar.get(edition)).is_some_and(|(a, b)| a.show == b.show),
        }
    }

    /// Whether a record counts; `None` if that cannot be known.
    #[inline]
    fn counts(&self, case: &Case, record: usize, view: &View) -> Option<bool> {
        if !self.in_scope(case, record) {
            return Some(false);
        }
        let existed = match view.join.rows {
            RowFilter::Exported => Some(self.table.is_alive(record)),
            _ => self
                .exports
                .existed(self.table, case, record, view.known_by, view.guarding)
                .accepted(view.join.trust)
                .map(|fact| view.note(fact)),
        };
        let in_window = match self.table.created(record) {
            _ if self.days.is_none() || self.aggregate == Aggregate::Changes => Some(true),
            NEVER => (view.join.trust >= Trust::Guessed).then_some(false),
            created => Some(created >= view.window_start),
        };
        if existed == Some(false) || in_window == Some(false) {
            return Some(false);
        }
        match self.table.passes(&self.filters, |field| view.value(self.table, field, record)) {
            Some(true) => existed.and(in_window),
            other => other,
        }
    }

    /// The times between which a record that counts was created.
    fn creation_span(&self, view: &View) -> (Instant, Instant) {
        let from = if self.aggregate == Aggregate::Changes { ALWAYS } else { view.window_start };
        (from, if view.join.rows == RowFilter::Exported { NEVER } else { view.known_by })
    }

    #[inline]
    fn aggregate(&self, case: &Case, view: &View) -> Cell {
        let (from, to) = self.creation_span(view);
        self.aggregate_over(self.table.records_between(case.account, from, to), case, view)
    }

    /// The aggregate, except that `days_since` gives the time that it counts from. See [`Self::finish`].
    pub fn raw(&self, case: &Case, at: Instant, join: Join) -> Cell {
        self.aggregate(case, &self.view(case, at, join))
    }

    /// [`Self::raw`] as a function of time, which is quickest at instants that rise.
    pub fn raw_over_time(&self, case: &Case, join: Join) -> impl FnMut(Instant) -> Cell {
        let mut records = 0..0;
        move |at| {
            let view = self.view(case, at, join);
            let (from, to) = self.creation_span(&view);
            records = self.table.records_near(records.clone(), case.account, from, to);
            self.aggregate_over(records.clone(), case, &view)
        }
    }

    /// The feature's value, and the assumptions that it rests on.
    pub fn fact(&self, case: &Case, at: Instant, join: Join) -> (Cell, AssumptionSet) {
        let view = self.view(case, at, join);
        let cell = self.finish(self.aggregate(case, &view), at);
        let is_own = self.table.own_rows && self.column.is_some();
        (cell, if is_own { view.rests_on.get() } else { view.rests_on.get().with(Assumption::RowsAsCreated) })
    }

    #[inline]
    fn aggregate_over(&self, records: Range<usize>, case: &Case, view: &View) -> Cell {
        let all_count = self.rows_only_arrive() && self.filters.is_empty();
        let value = |record| self.column.map_or_else(|| self.row_cell(record), |c| view.value(self.table, c, record));
        let counts = |record| if all_count { Some(true) } else { self.counts(case, record, view) };
        match (self.aggregate, self.column) {
            (Aggregate::Count, None) if all_count => Cell::new(records.len() as f64),
            (Aggregate::Count, None) => {
                let count = records.map(|record| counts(record).map(u32::from)).sum::<Option<u32>>();
                count.map_or(Cell::UNKNOWN, |count| Cell::new(count.into()))
            }
            (Aggregate::Latest, _) => self.latest(records, counts, value),
            (Aggregate::DaysSince, None) => {
                self.latest(records, counts, |record| self.days_at(self.table.created(record)))
            }
            _ => self.combined(records, view, counts, value),
        }
    }

    /// The aggregates that read every record. They are kept out of line, where they do not slow the commoner ones.
    #[inline(never)]
    fn combined(
        &self,
        records: Range<usize>,
        view: &View,
        counts: impl Fn(usize) -> Option<bool>,
        value: impl Fn(usize) -> Cell,
    ) -> Cell {
        let total = |cell: &dyn Fn(usize) -> Cell| {
            aggregate_of(self.aggregate, records.clone().map(|record| counted(counts(record), || cell(record))))
        };
        match (self.aggregate, self.column) {
            (Aggregate::DaysSince, Some(column)) if !column.kind.is_temporal() => {
                total(&|record| self.writes_to(column, record, view).1)
            }
            (Aggregate::Changes, Some(column)) => total(&|record| self.writes_to(column, record, view).0),
            (aggregate, column) => {
                let is_fixed = self.is_fixed(view.join.trust);
                let cell = if is_fixed { self.aggregate_as_exported(records, view) } else { total(&value) };
                // Like a write with no time, a date lasts to the end of its day.
                let is_day = aggregate == Aggregate::DaysSince && column.is_some_and(|c| matches!(c.kind, Kind::Date));
                if is_day { cell.map(|day| day + 1.0) } else { cell }
            }
        }
    }

    /// What a record adds to a measure that has no column.
    fn row_cell(&self, record: usize) -> Cell {
        match self.aggregate {
            Aggregate::Distinct => self.days_at(self.table.created(record)).map(f64::floor),
            _ => Cell::new(1.0),
        }
    }

    /// Whether each record counts from its creation on, for every row of its account.
    fn rows_only_arrive(&self) -> bool {
        self.table.all_dated
            && !self.table.has_editions()
            && !self.table.has_deletions()
            && !self.table.has_late_arrivals()
    }

    /// Whether each record is taken to have been as it is today since its creation, and all for the same reason.
    pub(super) fn is_fixed(&self, trust: Trust) -> bool {
        let is_trusted = trust >= Trust::Guessed
            || (self.table.append_only && !self.table.has_modified() && self.table.times.edited.is_empty());
        is_trusted
            && self.rows_only_arrive()
            && self.fields().all(|field| !field.history.exists() && field.times.is_empty())
    }

    /// The aggregate of records that all existed, without asking history about each.
    fn aggregate_as_exported(&self, records: Range<usize>, view: &View) -> Cell {
        let table = self.table;
        if !records.is_empty() && view.join.trust < Trust::Guessed {
            // What one record rests on, they all do.
            self.fields().for_each(|field| _ = view.value(table, field, records.start));
        }
        match (self.column, self.filters.is_empty()) {
            (Some(column), true) => self.aggregate_fixed(records, |record| column.today[record]),
            _ => self.aggregate_fixed(records, |record| {
                let value = || self.column.map_or_else(|| self.row_cell(record), |column| column.today[record]);
                counted(table.passes(&self.filters, |field| field.today[record]), value)
            }),
        }
    }

    fn aggregate_fixed(&self, records: Range<usize>, cell: impl Fn(usize) -> Cell + Copy) -> Cell {
        match &self.index {
            Some(index) => index.aggregate(self.aggregate, records, &self.table.starts, cell),
            None => aggregate_of(self.aggregate, records.map(cell)),
        }
    }

    /// Turns what [`Self::raw`] gave into the feature's value at `at`.
    pub fn finish(&self, raw: Cell, at: Instant) -> Cell {
        match self.aggregate {
            Aggregate::DaysSince => self.elapsed(raw, at).map(f64::floor),
            _ => raw,
        }
    }

    /// The days, with their fraction, from the time that `days_since` counts from up to `at`.
    pub fn elapsed(&self, raw: Cell, at: Instant) -> Cell {
        raw.map(|since| self.exports.zone.clock(at) as f64 / DAY as f64 - since)
    }

    fn days_at(&self, instant: Instant) -> Cell {
        if instant == NEVER { Cell::UNKNOWN } else { Cell::new(self.exports.zone.clock(instant) as f64 / DAY as f64) }
    }

    #[inline]
    fn latest(
        &self,
        records: Range<usize>,
        counts: impl Fn(usize) -> Option<bool>,
        value: impl Fn(usize) -> Cell,
    ) -> Cell {
        let mut newest: Option<(usize, Cell)> = None;
        for record in records.rev() {
            if newest.is_some_and(|newest| !self.table.tied(record, newest.0)) {
                break;
            }
            let cell = match counts(record) {
                Some(false) => continue,
                Some(true) => value(record),
                None => Cell::UNKNOWN,
            };
            let held = &mut newest.get_or_insert((record, cell)).1;
            *held = std::cmp::max_by_key(*held, cell, |&cell| (!cell.is_blank(), cell));
        }
        newest.map_or(Cell::BLANK, |newest| newest.1)
    }

    /// How many times a record's `column` was changed within the view, and when last.
    fn writes_to(&self, column: &Field, record: usize, view: &View) -> (Cell, Cell) {
        let (history, table) = (&column.history, self.table);
        let end = if view.join.trust == Trust::Exported { NEVER } else { view.known_by };
        let window_start = if self.aggregate == Aggregate::Changes { view.window_start } else { ALWAYS };
        let begins_late = |since: Instant| self.days.is_some() && since > window_start && since > table.created(record);
        let reaches_end = end <= history.coverage.newest || table.is_logged_to_today(column, record);
        let is_complete = history.is_complete_from(end) && reaches_end && !history.stated_from.is_some_and(begins_late);
        let reason = if is_complete {
            Assumption::HistoryComplete
        } else if table.is_unedited(record, ALWAYS + 1) {
            Assumption::AppendOnly
        } else {
            Assumption::NothingMissed
        };
        let Some(accepted) = Fact::Assumed((), reason).accepted(view.join.trust) else {
            return (Cell::UNKNOWN, Cell::UNKNOWN);
        };
        view.note(accepted);
        let changes = history.of(record);
        let changes = &changes[..changes.partition_point(|change| change.at < end)];
        let changes = &changes[changes.partition_point(|change| change.at < window_start)..];
        let mut writes = changes.iter().filter(|change| change.kind == ChangeKind::Write);
        let count = Cell::new(writes.clone().count() as f64);
        (count, writes.next_back().map_or(Cell::BLANK, |last| self.days_at(last.at)))
    }
}
