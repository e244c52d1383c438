//! Sheets of a workbook as batches.

use std::io::Cursor;
use std::sync::Arc;

use calamine::{Data, Range, Reader, SheetVisible};
use wildmatch::WildMatch;

use super::batch::Batch;
use super::bytes::Bytes;
use super::stored::SheetPlace;
use crate::error::{Error, Result};
use crate::limits;
use crate::values::{names, show_clock, text};

/// The visible sheets that match `wanted`, or else the only one that holds a table.
pub fn sheets(bytes: &Arc<Bytes>, label: &str, wanted: Option<&str>) -> Result<Vec<(SheetPlace, Batch)>> {
    let bytes = bytes.head(u64::MAX)?;
    refuse_oversized(&bytes, label)?;
    let unreadable = |e: calamine::Error| {
        Error::new(
            label,
            format!("it cannot be read as a workbook ({e})"),
            "unpack it if it is a zip of exports; else save it again as .xlsx or CSV",
        )
    };
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes.as_slice())).map_err(unreadable)?;
    let visible = book.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let visible: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
    let pattern = WildMatch::new_case_insensitive(wanted.unwrap_or("*"));
    let mut ranges = Vec::new();
    for name in visible.iter().filter(|name| pattern.matches(name)) {
        ranges.push((name, book.worksheet_range(name).map_err(unreadable)?));
    }
    if ranges.len() > 1 {
        ranges.retain(|(_, range)| range.width() > 1 && range.height() > 1);
    }
    match (ranges.len(), wanted) {
        (0, _) => Err(Error::new(
            label,
            format!("no sheet named `{}` holds a table", wanted.unwrap_or("*")),
            names::suggest(&visible, wanted.unwrap_or_default()),
        )),
        (2.., None) => Err(Error::new(
            label,
            format!("it has several sheets: {}", text::list(&visible, 12)),
            "name one with `sheet` (or --sheet), or use \"*\" if they are all parts of one table",
        )),
        _ => Ok(ranges.into_iter().map(|(name, range)| (place(name, &range), batch(&range))).collect()),
    }
}

fn refuse_oversized(bytes: &[u8], label: &str) -> Result<()> {
    let unpacked = zip::ZipArchive::new(Cursor::new(bytes)).ok().and_then(|archive| archive.decompressed_size());
    if unpacked.is_some_and(|bytes| bytes > u128::from(limits::WORKBOOK_BYTES)) {
        let problem = format!("it unpacks to more than the limit of {} GB", limits::WORKBOOK_BYTES >> 30);
        return Err(Error::new(label, problem, "save the sheet as CSV"));
    }
    Ok(())
}

fn place(name: &str, range: &Range<Data>) -> SheetPlace {
    SheetPlace { name: name.into(), first_column: range.start().map_or(0, |(_, column)| column as usize) }
}

fn batch(range: &Range<Data>) -> Batch {
    let first_line = range.start().map_or(0, |(row, _)| row as usize) + 1;
    let mut batch = Batch::default();
    for (index, row) in range.rows().enumerate() {
        batch.push(first_line + index, row.iter().map(show));
    }
    batch
}

fn show(cell: &Data) -> String {
    match cell {
        // A workbook keeps 15 digits. This spelling has a longer id refused rather than misread.
        Data::Float(number) if number.abs() >= 1e15 => format!("{number:E}").replace('E', "E+"),
        Data::Float(number) => text::number(*number),
        Data::DateTime(serial) => match serial.as_datetime().filter(|_| serial.is_datetime()) {
            // A workbook cannot tell a date from its midnight, and nearly always means the date.
            Some(clock) if clock.time() == chrono::NaiveTime::MIN => clock.date().to_string(),
            Some(clock) => show_clock(clock.and_utc().timestamp_micros()),
            None => text::number(serial.as_f64()),
        },
        Data::Error(_) => String::new(),
        other => other.to_string(),
    }
}
