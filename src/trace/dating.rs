//! Compares one training column with one feature, on every row.

use super::mapping::{Fitting, Mapping, Pairing};
use super::reading::Reading;
use super::scan::{Horizon, Peak, Scan};
use crate::cohort::Cohort;
use crate::config::Aggregate;
use crate::features::{Feature, Join, When};
use crate::report::Matching;
use crate::stats::rate;
use crate::values::{Cell, DAY, Values, mode, pick, rows_where, spread, text};

/// Days are searched on this many rows. The verdict then checks every row.
const ROWS_SEARCHED: usize = 1500;
/// Rows that no reading explains are ignored up to this share of all rows ...
const STRAY_SHARE: f64 = 0.01;
/// ... and of the rows that differ from the column's commonest value.
const STRAY_SHARE_OF_SIGNAL: f64 = 0.05;
/// Each edition may have been read at its own time, but more readings than this could fit anything.
const MOST_READINGS: usize = 4;
/// As a share of the rows that differ from the commonest value.
const MOST_NEAR_MISSES: f64 = 0.6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// It holds what the honest join gives, at the cutoff or earlier.
    Honest,
    /// It holds values that the honest join does not see.
    Late,
    /// It matches at no instant.
    Unmatched,
}

pub struct Dating {
    pub outcome: Agreement,
    /// The share of the column's variation that is explained in a way that chance could not match.
    pub fidelity: f64,
    /// The honest reading that fits best.
    pub honest: When,
    /// For each row, whether it holds a later value ...
    pub late: Vec<bool>,
    /// ... and how many of those came before the cutoff, as part of the renewal.
    pub on_site_rows: usize,
    /// The rows that no reading explains.
    pub strays: Vec<u32>,
    pub read_between: [Option<i32>; 2],
    pub matching: Matching,
}

impl Dating {
    /// Whether one reading, as it is, gives every row.
    pub fn is_exact(&self) -> bool {
        self.fidelity == 1.0 && self.matching.share_at_best == 1.0 && self.matching.transform == "same"
    }
}

struct Comparison<'a> {
    feature: &'a Feature<'a>,
    cohort: &'a Cohort,
    column: &'a [Cell],
    horizon: Horizon,
    mapping: Mapping,
}

pub fn date(column: &Values, feature: &Feature, cohort: &Cohort) -> Dating {
    let (cells, horizon) = (&column.cells, Horizon::new(feature, cohort));
    let pairing = Pairing::new(&feature.kind(), feature.counts_days(), column);
    let sample = telling_rows(cells, ROWS_SEARCHED);
    let scan = Scan::new(feature, horizon, cohort, cells, &sample);
    let (settled, mapping) = scan.settle(&pairing);
    let peaks = scan.peaks(&mapping, Some(settled.when));
    let honest = if settled.is_honest() { settled } else { peaks[0].reading };

    let accounts: Vec<u32> = cohort.cases.iter().map(|case| case.account).collect();
    let fit = |reading: Reading| {
        (
            reading,
            pairing.fit(
                &reading.read_all(feature, &cohort.cases),
                Fitting { column: cells, accounts: &accounts, periods: &cohort.period_of },
            ),
        )
    };
    let (best, mapping) = [Some(honest), Some(settled).filter(|&reading| reading != honest)]
        .into_iter()
        .flatten()
        .map(fit)
        .reduce(|first, second| if second.1.cost() < first.1.cost() { second } else { first })
        .unwrap_or((settled, mapping));
    // A table that fits a later instant best says nothing about an earlier one, so the cutoff stands in.
    let honest = if best == honest { honest } else { Reading::CUTOFF };
    Comparison { feature, cohort, column: cells, horizon, mapping }.explain(honest, best, &sample)
}

/// About `most` rows, evenly spread, with enough that differ from the commonest value if those are rare.
pub fn telling_rows(column: &[Cell], most: usize) -> Vec<u32> {
    let usual = mode(spread(column, 5000)).map(|mode| mode.0);
    let unusual = spread(&rows_where(column.len(), |row| Some(column[row]) != usual), most / 3);
    let mut rows = [spread(&rows_where(column.len(), |_| true), most - most / 3), unusual].concat();
    rows.sort_unstable();
    rows.dedup();
    rows
}

impl Comparison<'_> {
    fn accepts(&self, reading: Reading, row: u32) -> bool {
        self.fits(row, reading.read(self.feature, &self.cohort.cases[row as usize]))
    }

    /// Whether a row holds what `value` of the feature maps to.
    fn fits(&self, row: u32, value: Cell) -> bool {
        self.mapping.accepts(self.cohort.period_of[row as usize], value, self.column[row as usize])
    }

    fn misses(&self, reading: Reading) -> Vec<u32> {
        let read = reading.read_all(self.feature, &self.cohort.cases);
        rows_where(read.len(), |row| !self.fits(row as u32, read[row]))
    }

    fn peaks(&self, rows: &[u32]) -> Vec<Peak> {
        Scan::new(self.feature, self.horizon, self.cohort, self.column, rows).peaks(&self.mapping, None)
    }

    /// Whether a row matches at some moment within two days of the honest reading, and by the cutoff.
    /// A table built the night before was built at some hour, and windows are counted in several ways.
    fn matches_nearby(&self, honest: Reading, row: u32) -> bool {
        let case = &self.cohort.cases[row as usize];
        let at = honest.when.instant(case, &self.feature.exports.zone);
        let steps = self.feature.steps(case, at - 2 * DAY, at + 2 * DAY, honest.blinded().join);
        steps.0.iter().any(|step| self.fits(row, self.feature.seen_from(step.1, at)))
    }

    /// The fewest rows that make a later instant credible when it fits only them. A count that is
    /// off by one matches on some later day by chance, and a sliding one more easily still.
    fn fewest_credible_rows(&self, saw_near_misses: bool) -> usize {
        let measures = self.feature.recipe.measures();
        let counts = measures
            .iter()
            .any(|m| matches!(m.aggregate, Aggregate::Count | Aggregate::Changes | Aggregate::DaysSince));
        match (counts, saw_near_misses) {
            (false, _) => 1,
            (true, false) => 3,
            (true, true) => 12,
        }
    }

    fn explain(&self, honest: Reading, best: Reading, sample: &[u32]) -> Dating {
        let rows = self.cohort.len();
        let known = self.feature.values(&self.cohort.cases, honest.when, Join::HONEST).cells;
        let is_known = |row: &u32| !known[*row as usize].is_unknown();
        let missed = self.misses(honest);
        let mut open = missed.clone();
        let signal = rows - mode(self.column.to_vec()).map_or(0, |mode| mode.1);
        // Nearby moments give each row several tries, so a fitted mapping must earn them at one moment first.
        if best == honest
            && (self.mapping.name == "same" || text::share(missed.len(), signal.max(1)) <= MOST_NEAR_MISSES)
        {
            open.retain(|&row| !self.matches_nearby(honest, row));
        }
        let fewest = self.fewest_credible_rows(open.len() < missed.len());
        let mut late = vec![false; rows];
        let mut late_reading: Option<(Reading, Vec<u32>)> = None;
        let (mut readings, mut open_after_one) = (vec![open.clone()], open.len());
        for round in 0..MOST_READINGS {
            let fits_all = round == 0 && best != honest;
            let reading = if fits_all || open.is_empty() {
                best
            } else {
                strongest(&self.peaks(&spread(&open, ROWS_SEARCHED))).reading
            };
            let (explained, rest): (Vec<u32>, Vec<u32>) = open.iter().partition(|&&row| self.accepts(reading, row));
            if !fits_all && (explained.len() < fewest || explained.len() * 5 < open.len() * 2) {
                break;
            }
            // Rows that differ only because a window moved hold nothing from after the cutoff.
            let mut later: Vec<u32> =
                explained.into_iter().filter(|&row| !self.accepts(reading.blinded(), row)).collect();
            if !self.follows_where_unknown(reading, honest, &known) {
                later.retain(is_known);
            }
            open = rest.into_iter().filter(|&row| !self.accepts(reading.blinded(), row)).collect();
            later.iter().for_each(|&row| late[row as usize] = true);
            readings.push(self.misses(reading));
            open_after_one = if round == 0 { open.len() } else { open_after_one };
            if late_reading.is_none() && !later.is_empty() {
                late_reading = Some((reading, later));
            }
        }

        // Where the value at the cutoff is unknown, a column that differs may be the one that is right.
        let strays: Vec<u32> = open.iter().copied().filter(is_known).collect();
        let unexplained = if known.iter().all(|cell| cell.is_unknown()) { open.len() } else { strays.len() };
        let is_supported = self.mapping.name == "same" || signal > 2 * self.mapping.fitted_rows;
        let explained = |misses: usize| if is_supported { 1.0 - text::share(misses, signal.max(1)) } else { 0.0 };
        let fidelity = explained(open.len());
        // Letting each row pick its reading fits many things, unless one reading already fits most of it.
        let by_period = explained(self.misses_with_one_reading_per_period(&readings));
        let may_mix = by_period >= 0.6 || (self.mapping.name == "same" && self.feature.kind().is_text());
        let strict_fidelity = if may_mix { by_period.max(0.999 * explained(open_after_one)) } else { by_period };
        let is_close = unexplained as f64 <= (STRAY_SHARE * rows as f64).min(STRAY_SHARE_OF_SIGNAL * signal as f64);
        let outcome = match late_reading {
            Some(_) if fidelity >= 0.5 => Agreement::Late,
            _ if is_supported
                && (may_mix || self.mapping.name == "same")
                && (is_close || (strays.is_empty() && fidelity >= 0.5)) =>
            {
                Agreement::Honest
            }
            _ => Agreement::Unmatched,
        };

        let (reading, witnesses) = match late_reading.filter(|_| outcome == Agreement::Late) {
            Some((reading, later)) if reading == best => (reading, [sample, &spread(&later, ROWS_SEARCHED)].concat()),
            Some((reading, later)) => (reading, spread(&later, ROWS_SEARCHED)),
            None => (honest, sample.to_vec()),
        };
        let peaks = self.peaks(&witnesses);
        let peak = match peaks.iter().find(|peak| peak.reading.join == honest.join && peak.reading.is_honest()) {
            Some(peak) if outcome == Agreement::Honest => *peak,
            _ => strongest(&peaks),
        };
        let whole = reading == best || outcome != Agreement::Late;
        let on_site = Reading { when: When::CUTOFF, join: Join::DATED };
        let is_on_site = |&row: &u32| {
            let case = &self.cohort.cases[row as usize];
            late[row as usize] && on_site.read(self.feature, case) != Reading::CUTOFF.read(self.feature, case)
        };
        let share_matching = |reading: Reading| 1.0 - text::share(self.misses(reading).len(), rows);
        let (first, last) = self.horizon.cutoff_days;
        let zone = &self.feature.exports.zone;
        let is_fixed = matches!(peak.reading.when, When::Day(_));
        let day = |day: Option<i32>, end: i32| zone.show_day(zone.midnight(day.unwrap_or(end)));
        let matching = Matching {
            best: self.phrase(peak, &peaks, whole),
            partial: !whole,
            share_at_best: if whole {
                share_matching(peak.reading)
            } else {
                text::share(late.iter().filter(|&&l| l).count(), rows)
            },
            share_at_cutoff: share_matching(Reading::CUTOFF),
            fixed_date: is_fixed
                .then(|| [day(peak.span[0], self.horizon.first_day), day(peak.span[1], self.horizon.last_day)]),
            transform: self.mapping.name.into(),
        };
        Dating {
            outcome,
            fidelity: if outcome == Agreement::Honest && may_mix { fidelity } else { strict_fidelity },
            honest: honest.when,
            on_site_rows: missed.iter().filter(|row| self.feature.is_guarded() && is_on_site(row)).count(),
            read_between: if is_fixed {
                [peak.span[0].map(|day| day - last), peak.span[1].map(|day| day - first)]
            } else {
                peak.span
            },
            late,
            strays,
            matching,
        }
    }

    /// `readings` are the rows that each reading misses.
    fn misses_with_one_reading_per_period(&self, readings: &[Vec<u32>]) -> usize {
        let mut fewest = vec![usize::MAX; self.cohort.periods.len()];
        for misses in readings {
            let mut counts = vec![0; fewest.len()];
            misses.iter().for_each(|&row| counts[self.cohort.period_of[row as usize] as usize] += 1);
            fewest.iter_mut().zip(counts).for_each(|(fewest, count)| *fewest = count.min(*fewest));
        }
        fewest.iter().sum()
    }

    /// Whether the column follows a later reading where the value at the cutoff is unknown. Single
    /// rows may do so by chance, when history is incomplete; nearly all of them cannot.
    fn follows_where_unknown(&self, reading: Reading, honest: Reading, known: &[Cell]) -> bool {
        let unknown = spread(&rows_where(known.len(), |row| known[row].is_unknown()), 20 * ROWS_SEARCHED);
        let cases = pick(&self.cohort.cases, &unknown);
        let (then, later) = (honest.read_all(self.feature, &cases), reading.read_all(self.feature, &cases));
        let differing = (0..unknown.len())
            .filter(|&i| then[i] != later[i] && !(self.fits(unknown[i], then[i]) && self.fits(unknown[i], later[i])));
        let follows: Vec<bool> = differing.map(|i| self.fits(unknown[i], later[i])).collect();
        follows.len() >= 5 && rate(follows) >= 0.9
    }

    fn phrase(&self, peak: Peak, peaks: &[Peak], whole: bool) -> String {
        let as_exported = peaks.iter().any(|other| other.reading == Reading::EXPORTED && other.matches == peak.matches);
        let zone = &self.feature.exports.zone;
        // A narrow range is given as its middle.
        let range = |show: &dyn Fn(i32) -> String, best: i32| match peak.span {
            [Some(from), Some(to)] if to - from <= 4 => show((from + to).div_euclid(2)),
            [Some(from), Some(to)] => format!("{} to {}", show(from), show(to)),
            [from, _] => format!("{} or more", show(from.unwrap_or(best))),
        };
        let day = |day| zone.show_day(zone.midnight(day));
        match peak.reading.when {
            _ if peak.reading == Reading::REWRITTEN => "with today's values in the rows that existed at close".into(),
            When::Offset(0) if peak.reading.is_honest() => "at close".into(),
            _ if as_exported && !peak.reading.is_honest() && whole => "as exported".into(),
            When::Offset(0) => "at close with the renewal's own rows and writes".into(),
            When::Offset(days @ ..0) => format!("at close − {}", text::counted(days.unsigned_abs() as usize, "day")),
            When::Offset(days) => {
                format!("at close + {} days", range(&|days| days.to_string(), days)).replace("+ 1 days", "+ 1 day")
            }
            When::Day(best) => format!("on {} for all rows", range(&day, best).replace("or more", "or later")),
        }
    }
}

/// The first of the peaks that match most rows.
fn strongest(peaks: &[Peak]) -> Peak {
    peaks
        .iter()
        .copied()
        .reduce(|best, peak| if peak.matches > best.matches { peak } else { best })
        .expect("there are peaks")
}
