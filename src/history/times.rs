//! Every time in a row is evidence: of what the row held at a cutoff, of when it was edited, and of when it arrived.

use chrono::{Datelike, Months, NaiveDate};
use rayon::prelude::*;

use super::field::{Field, STAMP_LAG, TimeKind};
use super::file::OPEN_FROM;
use super::loads::without_bulk_loads;
use super::table::{RowTimes, Table};
use super::time_names::TimeName;
use crate::config::Phase;
use crate::values::{ALWAYS, Cell, DAY, Instant, NEVER, Zone, is_date_only, now, spread};

/// Times of events stop at the export, having been this many in its last days.
const LAST_DAYS: i64 = 180 * DAY;
pub const LEAST_EVENTS: usize = 15;
/// More than this share of a column's times is no longer a few scheduled ones.
const MANY: f64 = 0.05;
/// A moving time has this share of its values in the last twentieth of its span.
const PILE: f64 = 0.4;
/// Fewer periods than this could start on one weekday, or on the first of the month, by chance.
const LEAST_PERIODS: usize = 6;

/// The exports' end, and whether the user stated it.
#[derive(Clone, Copy)]
pub struct ExportEnd {
    pub at: Instant,
    pub is_stated: bool,
}

fn raise(latest: &mut Vec<Instant>, times: &[Instant]) {
    latest.resize(times.len(), ALWAYS);
    latest.iter_mut().zip(times).for_each(|(latest, &time)| *latest = time.max(*latest));
}

impl Table {
    /// `unread` are its columns of times that no feature reads. Gives each field with no history its [`TimeKind`].
    pub fn weigh_times(&mut self, mut unread: Vec<Field>, end: ExportEnd, zone: &Zone) {
        let (mut fields, mut written) = (std::mem::take(&mut self.fields), self.written.take());
        for other in written.iter_mut().flat_map(|written| &mut written.other_fields) {
            let read = unread.iter().position(|own| own.name == other.name).map(|place| unread.remove(place));
            read.filter(|_| !other.has_values() && !other.history.exists()).into_iter().for_each(|read| *other = read);
        }
        let all = fields.iter_mut().chain(written.iter_mut().flat_map(|own| &mut own.other_fields)).chain(&mut unread);
        let mut dated =
            Vec::from_iter(all.filter(|field| field.is_data() && field.kind.is_temporal() && !field.history.exists()));
        for field in &mut dated {
            let time = |cell: &Cell| {
                cell.value().and_then(|value| field.kind.instant(value, zone)).filter(|&time| time < OPEN_FROM)
            };
            field.times = field.today.par_iter().map(|cell| time(cell).unwrap_or(ALWAYS)).collect();
            field.time_kind = self.kind_of(field, end, zone);
            if field.time_kind.is_none() {
                field.times.clear();
            }
        }
        let mut times = RowTimes::default();
        dated.iter().filter(|field| field.is_event()).for_each(|field| raise(&mut times.edited, &field.times));
        let is_edited =
            self.own_rows || self.has_modified() || !self.histories.is_empty() || self.has_later(&times.edited);
        for field in &dated {
            let name = TimeName::new(&field.name);
            match field.time_kind {
                Some(TimeKind::Load) => {
                    let is_arrival = field.phase() == Some(Phase::OnArrival) || !(is_edited || name.follows_edits());
                    raise(
                        &mut times.loaded,
                        &Vec::from_iter(field.times.iter().map(|&time| if time == ALWAYS { NEVER } else { time })),
                    );
                    raise(
                        if is_arrival { &mut times.arrived } else { &mut times.edited },
                        &without_bulk_loads(&field.times, zone),
                    );
                }
                Some(TimeKind::Doubtful) if name.is_arrival() => {
                    times.may_have_arrived = Some((field.name.clone(), field.times.clone()))
                }
                _ => {}
            }
        }
        if !self.has_later(&times.edited) {
            times.edited.clear();
        }
        (self.fields, self.written, self.times) = (fields, written, times);
    }

    /// A row that sums up a period, and is dated by its start, exists from its end. `phase` is its column's rule.
    pub fn weigh_periods(&mut self, created: &str, phase: Option<Phase>, zone: &Zone) {
        let is_said = phase == Some(Phase::AfterItsPeriod) || TimeName::new(created).is_period();
        let is_open = is_said || (phase.is_none() && !self.own_rows && self.times.may_have_arrived.is_none());
        let Some(ends) =
            (is_open && phase != Some(Phase::AtItsTime)).then(|| period_ends(&self.created, is_said, zone)).flatten()
        else {
            return;
        };
        if is_said {
            raise(&mut self.times.arrived, &ends)
        } else {
            self.times.may_have_arrived = Some((created.into(), ends))
        }
    }

    fn has_later(&self, times: &[Instant]) -> bool {
        times
            .iter()
            .enumerate()
            .any(|(record, &time)| time != ALWAYS && (!self.has_created() || time > self.created(record)))
    }

    /// `None` for a planned time, which is known with its row.
    fn kind_of(&self, field: &Field, end: ExportEnd, zone: &Zone) -> Option<TimeKind> {
        let (name, times) = (TimeName::new(&field.name), &field.times);
        let filled = Vec::from_iter((0..times.len()).filter(|&record| times[record] != ALWAYS));
        let share = |holds: &dyn Fn(usize) -> bool| {
            filled.iter().filter(|&&record| holds(record)).count() as f64 / filled.len().max(1) as f64
        };
        let are_many = |holds: &dyn Fn(usize) -> bool| share(holds) > MANY && share(holds) * filled.len() as f64 >= 3.0;
        let is_always_filled = filled.len() as f64 >= (1.0 - MANY) * times.len() as f64;
        let is_after_export = |record: usize| times[record] >= end.at.saturating_add(STAMP_LAG);
        let recent = filled.iter().filter(|&&record| times[record] >= end.at.saturating_sub(LAST_DAYS)).count();
        let stops_at_export = recent >= LEAST_EVENTS && !are_many(&is_after_export);
        let term = |record: usize| {
            Some(self.created(record)).filter(|&own| own != NEVER).map(|own| zone.day(times[record]) - zone.day(own))
        };
        // A month or a year is not always as many days.
        let first_term =
            filled.first().and_then(|&record| term(record)).filter(|&days| days > 0 && filled.len() >= LEAST_EVENTS);
        let is_fixed_term = first_term.is_some_and(|days| {
            share(&|record| term(record).is_some_and(|own| (own - days).abs() <= days / 10 && (own - days).abs() <= 3))
                > 1.0 - MANY
        });
        // Without a stated export date, a time past the newest write may simply be the newest.
        let now = now();
        let is_ahead = are_many(&|record| times[record] > now)
            || (are_many(&is_after_export) && (end.is_stated || is_always_filled));
        let outruns_modified = are_many(&|record| times[record] > self.modified(record).saturating_add(STAMP_LAG));
        let not_yet = field.today.iter().zip(times).find(|(cell, time)| **time == ALWAYS && !cell.is_blank());
        let event = Some(TimeKind::Event { not_yet: not_yet.map_or(Cell::BLANK, |own| *own.0) });
        let moving = || {
            let earliest = |record: usize| {
                Some(self.created(record))
                    .filter(|&own| own != NEVER)
                    .map_or(Cell::BLANK, |own| field.kind.cell_at(own, zone))
            };
            Some(TimeKind::Moving { earliest: (0..times.len()).map(earliest).collect() })
        };
        match field.phase() {
            Some(Phase::AtItsTime) => event,
            Some(Phase::OnArrival) => Some(TimeKind::Load),
            Some(Phase::BeforeCutoff) if !stops_at_export || name.is_loaders() || name.is_planned() => None,
            _ if filled.is_empty() => None,
            _ if name.is_loaders() => Some(TimeKind::Load),
            _ if name.is_moving() => moving(),
            _ if name.is_ending() && (!outruns_modified || field.name.starts_with('_')) => event,
            _ if is_always_filled && !name.is_planned() && piles_up(times, end) && !piles_up(&self.created, end) => {
                moving()
            }
            _ if is_fixed_term || (is_ahead && !name.is_ending()) => None,
            _ if outruns_modified || name.is_planned() => {
                (stops_at_export || name.is_ending()).then_some(TimeKind::Doubtful)
            }
            _ if name.is_arrival() && is_always_filled && !self.own_rows && self.has_created() => {
                Some(TimeKind::Doubtful)
            }
            _ => event,
        }
    }
}

fn piles_up(times: &[Instant], end: ExportEnd) -> bool {
    let mut times = spread(times, 20_000);
    times.retain(|time| (ALWAYS + 1..NEVER).contains(time));
    let Some((&first, &last)) = times.iter().min().zip(times.iter().max()) else { return false };
    let recent = times.iter().filter(|&&time| time > last - (last - first) / 20).count();
    last >= end.at.saturating_sub(LAST_DAYS / 6) && recent >= LEAST_EVENTS && recent as f64 >= PILE * times.len() as f64
}

/// The last moment of each row's week, month, quarter or year, if every row is dated at the start of one.
fn period_ends(created: &[Instant], is_said: bool, zone: &Zone) -> Option<Vec<Instant>> {
    created.iter().all(|&time| is_date_only(time) || time == NEVER).then_some(())?;
    let mut days = Vec::from_iter(created.iter().filter(|&&time| time != NEVER).map(|&time| zone.day(time)));
    days.par_sort_unstable();
    days.dedup();
    let length = PeriodLength::of(&days).filter(|_| days.len() >= if is_said { 2 } else { LEAST_PERIODS })?;
    let end = |&time: &Instant| if time == NEVER { ALWAYS } else { zone.midnight(length.after(zone.day(time))) - 1 };
    Some(created.iter().map(end).collect())
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PeriodLength {
    Months(u32),
    Week,
}

impl PeriodLength {
    /// The period that each of some sorted, distinct days starts.
    pub fn of(days: &[i32]) -> Option<Self> {
        let dates: Vec<NaiveDate> = days.iter().map(|&day| NaiveDate::from_epoch_days(day)).collect::<Option<_>>()?;
        if dates.iter().all(|date| date.day() == 1) {
            let fits = |months: &u32| {
                dates.len() > 1 && dates.iter().all(|date| date.month0() % months == dates[0].month0() % months)
            };
            return Some(Self::Months([12, 3].into_iter().find(fits).unwrap_or(1)));
        }
        days.iter().all(|day| (day - days[0]) % 7 == 0).then_some(Self::Week)
    }

    /// The first day after the period that starts on `day`.
    pub fn after(self, day: i32) -> i32 {
        let later = |months| NaiveDate::from_epoch_days(day)?.checked_add_months(Months::new(months));
        match self {
            Self::Months(months) => later(months).map_or(day, |date| date.to_epoch_days()),
            Self::Week => day + 7,
        }
    }
}
