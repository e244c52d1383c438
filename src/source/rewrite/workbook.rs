//! Edits the sheets of an .xlsx file, and copies its other parts as they are.

use std::collections::HashMap;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::parts::PartRows;
use super::sheet;
use super::xml::Element;
use crate::cancel::checkpoint;
use crate::error::{Error, Result};
use crate::source::bytes::{Bytes, BytesReader};
use crate::source::stored::Form;
use crate::values::NONE;

const BOOK: &str = "xl/workbook.xml";
const RELATIONS: &str = "xl/_rels/workbook.xml.rels";
const CONTENT_TYPES: &str = "[Content_Types].xml";
/// Lists the cells that hold formulas. Excel makes it again if it is missing, and reports damage if it is stale.
const CALCULATION_CHAIN: &str = "calcChain.xml";

type Archive = ZipArchive<BytesReader>;

pub fn rewrite(bytes: &Arc<Bytes>, sheets: &[&PartRows], sink: impl Write + Seek, path: &Path) -> Result<()> {
    let unsupported = || {
        let problem = "it has to change, and of workbooks only a sound .xlsx can be written";
        Error::new(&sheets[0].part.file, problem, "save it as .xlsx or CSV")
    };
    let mut archive = ZipArchive::new(bytes.reader()?).map_err(|_| unsupported())?;
    let mut replaced = HashMap::new();
    for edits in sheets.iter().filter(|edits| !edits.is_unchanged()) {
        checkpoint()?;
        refuse_split_merges(edits)?;
        replaced.extend([edit_sheet(&mut archive, edits).ok_or_else(unsupported)?]);
    }
    for name in [RELATIONS, CONTENT_TYPES] {
        replaced.insert(name.into(), without_calculation_chain(&mut archive, name).ok_or_else(unsupported)?);
    }
    pack(&mut archive, &replaced, sink).map_err(|e| Error::writing(path, e))
}

/// A merged cell has one value, so the rows under it cannot be given different ones.
fn refuse_split_merges(edits: &PartRows) -> Result<()> {
    let Form::Sheet(_, place) = &edits.part.form else { return Ok(()) };
    let lines: Vec<usize> = (0..edits.stored_rows()).map(|row| edits.line(row)).collect();
    let places = edits.first_places();
    for (column, merged) in &place.merges {
        let rows =
            lines.partition_point(|line| line < merged.start())..lines.partition_point(|line| line <= merged.end());
        let new_text = |&row: &u32| edits.cells(row as usize).find(|cell| place.first_column + cell.0 == *column);
        let texts: Vec<_> = places[rows].iter().filter(|&&row| row != NONE).map(new_text).collect();
        if texts.windows(2).any(|pair| pair[0] != pair[1]) {
            let place = format!("{}, line {}, column {}", edits.part.file, merged.start(), column + 1);
            let problem = "the rows of this merged cell held different values then";
            return Err(Error::new(place, problem, "unmerge the column, and fill in each row"));
        }
    }
    Ok(())
}

fn read(archive: &mut Archive, name: &str) -> Option<String> {
    let mut text = String::new();
    archive.by_name(name).ok()?.read_to_string(&mut text).ok()?;
    Some(text)
}

/// The name of the sheet's part, and its new XML.
fn edit_sheet(archive: &mut Archive, edits: &PartRows) -> Option<(String, String)> {
    let Form::Sheet(_, place) = &edits.part.form else { return None };
    let (book, relations) = (read(archive, BOOK)?, read(archive, RELATIONS)?);
    let (book, relations) = (Element::parse(&book)?, Element::parse(&relations)?);
    let book = book.child("workbook")?;
    let id = book.child("sheets")?.elements().find(|sheet| sheet.get("name").as_ref() == Some(&place.name))?.get("id");
    let target = relations.child("Relationships")?.elements().find(|link| link.get("Id") == id)?.get("Target")?;
    let name = target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), String::from);
    let date_system = book.child("workbookPr").and_then(|settings| settings.get("date1904"));
    let counts_from_1904 = matches!(date_system.as_deref(), Some("1" | "true"));
    let xml = sheet::edit(&read(archive, &name)?, edits, place, counts_from_1904)?;
    Some((name, xml))
}

fn without_calculation_chain(archive: &mut Archive, name: &str) -> Option<String> {
    let xml = read(archive, name)?;
    let mut document = Element::parse(&xml)?;
    let names_it = |entry: &Element| {
        entry.get("Target").or(entry.get("PartName")).is_some_and(|part| part.ends_with(CALCULATION_CHAIN))
    };
    document.elements_mut().for_each(|list| list.remove_where(names_it));
    Some(document.content())
}

fn pack(archive: &mut Archive, replaced: &HashMap<String, String>, sink: impl Write + Seek) -> io::Result<()> {
    let mut writer = ZipWriter::new(sink);
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if let Some(xml) = replaced.get(&name) {
            writer.start_file(name, SimpleFileOptions::default())?;
            writer.write_all(xml.as_bytes())?;
        } else if !name.ends_with(CALCULATION_CHAIN) {
            writer.raw_copy_file(entry)?;
        }
    }
    writer.finish()?;
    Ok(())
}
