//! When each row of a flat table was scored.

use crate::error::{Error, Result};
use crate::examine::flat::Flat;
use crate::source::Slot;
use crate::stats::dense_ranks;
use crate::values::{Cell, Kind, Stamp, Values, dated, names, periods, pick, text};

const SECONDS_PER_DAY: f64 = 86_400.0;

/// What a scan was told of time.
#[derive(Clone, Copy)]
pub struct Timing {
    pub column: Option<Slot>,
    pub horizon_days: Option<u32>,
}

/// The column that the user named, in which every row that `is_split` must have a time.
pub fn stated(flat: &Flat, slot: Slot, is_split: impl Fn(usize) -> bool) -> Result<Values> {
    let values = flat.typed(slot)?;
    let error = |place: usize, problem: String, fix| flat.frame.error(slot, flat.rows[place] as usize, problem, fix);
    if let Some(place) = (0..values.cells.len()).find(|&place| values.cells[place].is_blank() && is_split(place)) {
        return Err(error(place, "the time is blank".into(), "fill it in, or leave the row's split blank too"));
    }
    if matches!(values.kind, Kind::Number)
        && let Some(dates) = as_dates(flat, slot)
    {
        return Ok(dates);
    }
    in_order(&values).map_err(|cell| {
        let problem = format!("nothing says where `{}` comes in time", text::clip(&values.kind.show(cell), 40));
        let place = values.cells.iter().position(|&other| other == cell).unwrap_or_default();
        error(place, problem, "write dates, numbers, or periods of one kind, such as `Jan 2024` or `2024 Q1`")
    })
}

/// Numbers such as `202401`, `2024.10`, `20240131` and a spreadsheet's, where every one is a month or a time.
fn as_dates(flat: &Flat, slot: Slot) -> Option<Values> {
    let column = flat.frame.text(slot);
    let texts = Vec::from_iter(column.texts.iter().skip(1));
    let stamps = || texts.iter().map(|text| Stamp::parse_in_time_column(text).map(Some)).collect::<Option<Vec<_>>>();
    let months = periods(&texts).ok().filter(|times| times.kind.is_temporal());
    let mut dates = months.or_else(|| Some(dated(&stamps()?, None, flat.frame.locale())))?;
    dates.cells.insert(0, Cell::BLANK);
    Some(dates.pick(&pick(&column.codes, &flat.rows)))
}

/// The first feature that tells time, and that `is_wanted`.
pub fn found(flat: &Flat, is_wanted: impl Fn(&Values) -> bool) -> Result<Option<Values>> {
    const PERIODS: [&str; 10] =
        ["year", "quarter", "month", "week", "day", "date", "period", "time", "snapshot", "cutoff"];
    for &slot in &flat.columns {
        let (values, name) = (flat.values(slot)?, names::fold(flat.frame.name(slot)));
        let tells_time = values.kind.is_temporal() || PERIODS.iter().any(|period| name.contains(period));
        if let Some(times) = tells_time.then(|| in_order(&values).ok()).flatten().filter(&is_wanted) {
            return Ok(Some(times));
        }
    }
    Ok(None)
}

/// Text becomes periods. Fails with a cell that is none.
fn in_order(values: &Values) -> std::result::Result<Values, Cell> {
    let Kind::Text(levels) = &values.kind else { return Ok(values.clone()) };
    let times = periods(&Vec::from_iter(levels.labels.iter())).map_err(|level| Cell::new(level as f64))?;
    let time = |&cell: &Cell| cell.value().map_or(cell, |level| times.cells[level as usize]);
    Ok(Values { cells: values.cells.iter().map(time).collect(), kind: times.kind })
}

/// Each row's time, and when its label was known.
pub fn with_settling(times: &Values, horizon_days: Option<u32>) -> Result<Vec<(i64, i64)>> {
    let numbers = Vec::from_iter(times.cells.iter().map(|cell| cell.value().unwrap_or(f64::MIN)));
    let Some(horizon) = horizon_days else {
        return Ok(dense_ranks(&numbers).into_iter().map(|rank| (rank.into(), rank.into())).collect());
    };
    if !times.kind.is_temporal() {
        let fix = "give --time a column such as `2024-01-31`, `Jan 2024` or `2024 Q1`";
        return Err(Error::new("--horizon-days", "the rows' times are no dates to count days from", fix));
    }
    let seconds = |days: f64| (days * SECONDS_PER_DAY).round() as i64;
    Ok(numbers.into_iter().map(|day| (seconds(day), seconds(day + f64::from(horizon)).saturating_sub(1))).collect())
}
