//! Sheets of a workbook as batches.

use std::io::{Cursor, read_to_string};
use std::sync::Arc;

use calamine::{Reader, SheetVisible};
use wildmatch::WildMatch;

use super::batch::Batch;
use super::bytes::Bytes;
use super::panics;
use super::sheet::Sheet;
use super::stored::SheetPlace;
use crate::error::{Error, Result};
use crate::limits;
use crate::values::{names, text};

/// The visible sheets that match `wanted`, or else the only one that holds a table. A hidden sheet must be named.
pub fn sheets(bytes: &Arc<Bytes>, label: &str, wanted: Option<&str>) -> Result<Vec<(SheetPlace, Batch)>> {
    let content = bytes.head(u64::MAX)?;
    refuse_oversized(&content, label)?;
    panics::caught(|| choose(&content, label, wanted))
        .unwrap_or_else(|| Err(Error::reading(&bytes.path, "a damaged workbook")))
}

fn choose(bytes: &[u8], label: &str, wanted: Option<&str>) -> Result<Vec<(SheetPlace, Batch)>> {
    let unreadable = |e: calamine::Error| {
        Error::new(
            label,
            format!("it cannot be read as a workbook ({e})"),
            "unpack it if it is a zip of exports; else save it again as .xlsx or CSV",
        )
    };
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let pattern = WildMatch::new_case_insensitive(wanted.unwrap_or("*"));
    let is_named = wanted.is_some_and(|wanted| !wanted.contains('*'));
    let awaits_calculation = awaits_calculation(bytes).unwrap_or(false);
    let all = book.sheets_metadata().to_vec();
    let (mut found, mut hidden) = (Vec::new(), Vec::new());
    for sheet in all.iter().filter(|sheet| pattern.matches(&sheet.name)) {
        if sheet.visible == SheetVisible::Visible || is_named {
            found.push((
                sheet.name.as_str(),
                Sheet::read(&mut book, &sheet.name, awaits_calculation).map_err(unreadable)?,
            ));
        } else {
            hidden.push(sheet.name.clone());
        }
    }
    if found.len() > 1 {
        found.retain(|(_, sheet)| sheet.holds_table());
    }
    let part = |(name, mut sheet): (&str, Sheet)| {
        let (first_column, merges) = (sheet.first_column(), std::mem::take(&mut sheet.merges));
        let place = SheetPlace { name: name.into(), first_column, merges, hidden_others: hidden.clone() };
        Ok((place, sheet.into_batch(&format!("{label} [{name}]"))?))
    };
    match (found.len(), wanted) {
        (0, _) => Err(Error::new(
            label,
            format!("no sheet named `{}` holds a table", wanted.unwrap_or("*")),
            names::suggest(&all.iter().map(|sheet| &sheet.name).collect::<Vec<_>>(), wanted.unwrap_or_default()),
        )),
        (2.., None) => Err(Error::new(
            label,
            format!(
                "it has several sheets: {}",
                text::list(&found.iter().map(|sheet| sheet.0).collect::<Vec<_>>(), 12)
            ),
            "name one with `sheet` (or --sheet), or use \"*\" if they are all parts of one table",
        )),
        _ => found.into_iter().map(part).collect(),
    }
}

/// Libraries that cannot calculate formulas ask the spreadsheet to, which drops the request when it saves.
fn awaits_calculation(bytes: &[u8]) -> Option<bool> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let book = read_to_string(archive.by_name("xl/workbook.xml").ok()?).ok()?;
    Some(book.contains("fullCalcOnLoad=\"1\"") || book.contains("fullCalcOnLoad=\"true\""))
}

fn refuse_oversized(bytes: &[u8], label: &str) -> Result<()> {
    let unpacked = zip::ZipArchive::new(Cursor::new(bytes)).ok().and_then(|archive| archive.decompressed_size());
    let limit = limits::unpacked(bytes.len() as u64).min(limits::WORKBOOK_BYTES);
    if unpacked.is_some_and(|bytes| bytes > u128::from(limit)) {
        let problem = format!("it unpacks to more than the limit of {} MB for a file of its size", limit >> 20);
        return Err(Error::new(label, problem, "save the sheet as CSV"));
    }
    Ok(())
}
