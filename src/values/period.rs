//! The order of labels such as `Jan 2023`, `Q1-24` and `M7`, which is not that of their text.

use chrono::{Months, NaiveDate, Weekday};

use super::cell::{Cell, Kind, Values};
use super::stamp::{Stamp, month_named};

/// A label's numbers, and the words around them.
#[derive(Default)]
struct Parts {
    words: Vec<String>,
    year: Option<u32>,
    month: Option<u32>,
    /// Each with the word before it.
    others: Vec<(String, u32)>,
}

/// Words that number the parts of a year, and the months in each where it is a whole number of them.
const PARTS_OF_A_YEAR: [(&str, Option<u32>); 9] = [
    ("", Some(1)),
    ("m", Some(1)),
    ("month", Some(1)),
    ("q", Some(3)),
    ("quarter", Some(3)),
    ("h", Some(6)),
    ("w", None),
    ("week", None),
    ("p", None),
];

/// Each label as its first day or, where they are not all months, quarters or halves, as a number that sorts as it does.
/// Fails with the position of one that has no place among the rest.
pub fn periods(labels: &[&str]) -> Result<Values, usize> {
    let parts = Vec::from_iter(labels.iter().map(|label| Parts::of(label)));
    // With no year, nothing says which side of December a January is on.
    let bare =
        |month: u32| parts.iter().position(|own| (own.year, own.month, own.others.len()) == (None, Some(month), 0));
    bare(12).and(bare(1)).map_or(Ok(()), Err)?;
    let place = |(index, own): (usize, &Parts)| own.place().filter(|_| own.words == parts[0].words).ok_or(index);
    let places: Vec<(u32, Option<NaiveDate>)> = parts.iter().enumerate().map(place).collect::<Result<_, _>>()?;
    Ok(match places.iter().map(|place| Some(Cell::new(place.1?.to_epoch_days().into()))).collect() {
        Some(cells) => Values { kind: Kind::Date, cells },
        None => Values { kind: Kind::Number, cells: places.iter().map(|place| Cell::new(place.0.into())).collect() },
    })
}

/// The last day of a year, half, quarter, month or ISO week, such as `2024`, `2024 Q3` or `2024-09`.
pub fn period_end(label: &str) -> Option<NaiveDate> {
    let parts = Some(Parts::of(label)).filter(|_| Stamp::parse(label).is_none())?;
    let (word, part) = parts.others.first().map_or(("", 0), |(word, part)| (word.as_str(), *part));
    match (parts.place()?, parts.year) {
        ((_, Some(first_day)), _) => {
            let named = parts
                .others
                .iter()
                .find_map(|(word, _)| PARTS_OF_A_YEAR.iter().find(|own| own.0 == word && !word.is_empty())?.1);
            first_day.checked_add_months(Months::new(named.unwrap_or(1)))?.pred_opt()
        }
        ((only, None), Some(year @ 1900..2200)) if only == year => NaiveDate::from_ymd_opt(year as i32, 12, 31),
        (_, Some(year)) if word.starts_with('w') => NaiveDate::from_isoywd_opt(year as i32, part, Weekday::Sun),
        _ => None,
    }
}

impl Parts {
    fn of(label: &str) -> Self {
        let (mut parts, mut before, label) = (Self::default(), String::new(), label.to_lowercase());
        let runs = label.as_bytes().chunk_by(|a, b| {
            a.is_ascii_digit() == b.is_ascii_digit() && a.is_ascii_alphabetic() == b.is_ascii_alphabetic()
        });
        for run in runs.map(String::from_utf8_lossy).filter(|run| run.starts_with(char::is_alphanumeric)) {
            match (run.parse(), month_named(&run)) {
                (Ok(year), _) if run.len() == 4 && parts.year.is_none() => parts.year = Some(year),
                (Ok(both), _) if run.len() == 6 && parts.year.is_none() => {
                    let is_year_first = (1900..2200).contains(&(both / 100)) && both % 100 <= 12;
                    let (year, month) =
                        if is_year_first { (both / 100, both % 100) } else { (both % 10_000, both / 10_000) };
                    parts.year = Some(year);
                    parts.others.push((before, month));
                }
                (Ok(number), _) => parts.others.push((before, number)),
                (_, Some(month)) if parts.month.is_none() => parts.month = Some(month),
                _ => parts.words.push(run.to_string()),
            }
            before = parts.words.last().filter(|word| **word == run).cloned().unwrap_or_default();
        }
        parts
    }

    fn place(&self) -> Option<(u32, Option<NaiveDate>)> {
        let length = |word: &str| PARTS_OF_A_YEAR.iter().find(|part| part.0 == word).map(|part| part.1);
        let is_part = |word: &str| !word.is_empty() && length(word).is_some();
        let (year, part, months) = match (self.year, self.month, self.others.as_slice()) {
            (Some(only), None, []) | (None, Some(only), []) | (None, None, &[(_, only)]) => return Some((only, None)),
            (Some(year), Some(month), []) => (year, month, Some(1)),
            (None, Some(month), &[(_, year)]) => (year.checked_add(2000)?, month, Some(1)),
            (Some(year), None, [(word, part)]) => (year, *part, length(word)?),
            (None, None, [(word, part), (other, year)] | [(other, year), (word, part)])
                if is_part(word) && !is_part(other) =>
            {
                (year.checked_add(2000)?, *part, length(word)?)
            }
            _ => return None,
        };
        let first_day =
            || NaiveDate::from_ymd_opt(year.try_into().ok()?, part.checked_sub(1)?.checked_mul(months?)? + 1, 1);
        Some((year.checked_mul(1000)?.checked_add(part)?, first_day()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_sort_by_time() {
        for (labels, are_dates) in [
            (["Nov 2022", "Feb 2023", "December 2023"], true),
            (["Nov-22", "Feb-23", "Apr-23"], true),
            (["11/2022", "2/2023", "10/2023"], true),
            (["2022-11", "2023-02", "2023-10"], true),
            (["Q4 2022", "Q1 2023", "2023Q2"], true),
            (["FY22 Q4", "FY23 Q1", "FY23 Q2"], true),
            (["2022-W52", "2023-W2", "2023-W10"], false),
            (["202211", "202302", "202310"], true),
            (["112022", "022023", "102023"], true),
            (["2022.11", "2023.2", "2023.10"], true),
            (["M2", "M9", "M10"], false),
            (["Feb", "Apr", "Oct"], false),
        ] {
            let values = periods(&labels).unwrap();
            assert!(values.cells.is_sorted_by(|a, b| a < b) && values.kind.is_temporal() == are_dates, "{labels:?}");
        }
    }

    #[test]
    fn a_period_means_its_last_day() {
        let ends =
            ["2024-02", "2024 Q3", "H1 2024", "FY2024", "2024-W02", "Sep 2024", "2024-09-01", "7"].map(period_end);
        let shown = ends.map(|end| end.map_or(String::new(), |end| end.format("%m-%d").to_string()));
        assert_eq!(shown, ["02-29", "09-30", "06-30", "12-31", "01-14", "09-30", "", ""]);
    }

    #[test]
    fn labels_whose_order_is_open_are_refused() {
        assert_eq!(periods(&["Spring 2023", "Fall 2023"]).err(), Some(1));
        assert_eq!(periods(&["11/22", "01/23"]).err(), Some(0));
        assert_eq!(periods(&["Nov", "Dec", "Jan"]).err(), Some(2));
        assert_eq!(periods(&["early", "late"]).err(), Some(0));
    }
}
