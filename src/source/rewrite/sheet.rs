//! Edits the XML of one sheet: rows close up, and a new cell takes its column's type and style.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::parts::PartRows;
use super::xml::{Element, Node};
use crate::source::stored::SheetPlace;
use crate::values::{DAY, NONE, SERIAL_OF_1970, Stamp, boolean, plain_number, text};

/// How much smaller serial numbers are in a workbook that counts days from 1904.
const DAYS_TO_1904: f64 = 1462.0;
const LETTERS: usize = 26;

#[derive(Clone)]
struct Row<'a> {
    element: Element<'a>,
    /// By column, from 0.
    cells: BTreeMap<usize, Element<'a>>,
}

/// The `t` and `s` attributes of a cell that has a value.
#[derive(Clone, Default)]
struct CellForm {
    kind: Option<String>,
    style: Option<String>,
}

impl CellForm {
    fn of(cell: &Element) -> Option<Self> {
        cell.child("v").or(cell.child("is")).map(|_| Self { kind: cell.get("t"), style: cell.get("s") })
    }
}

struct CellWriter {
    /// The form of each column's first value.
    usual: HashMap<usize, CellForm>,
    first_column: usize,
    serial_of_1970: f64,
}

/// `None` if the XML is malformed.
pub fn edit(xml: &str, edits: &PartRows, place: &SheetPlace, counts_from_1904: bool) -> Option<String> {
    let mut document = Element::parse(xml)?;
    let sheet = document.elements_mut().next()?;
    let data = sheet.elements_mut().find(|element| element.is("sheetData"))?;
    let mut rows = take_rows(data)?;
    let (lines, places) = (Vec::from_iter((0..edits.stored_rows()).map(|row| edits.line(row))), edits.first_places());
    let mut usual = HashMap::new();
    for (&column, cell) in lines.iter().filter_map(|line| rows.get(line)).flat_map(|row| &row.cells) {
        if !usual.contains_key(&column) {
            usual.extend(CellForm::of(cell).map(|form| (column, form)));
        }
    }
    let writer = CellWriter {
        usual,
        first_column: place.first_column,
        serial_of_1970: SERIAL_OF_1970 - if counts_from_1904 { DAYS_TO_1904 } else { 0.0 },
    };
    // Repeats of a row follow the last one, so that merged cells and links keep their rows.
    let mut added = Vec::new();
    for (index, &pick) in edits.picks.iter().enumerate() {
        if places.get(pick as usize) != Some(&(index as u32)) {
            let mut row = match lines.get(pick as usize) {
                Some(&line) => unmerged(&rows, line, place)?,
                None => Row { element: data.sibling("row"), cells: BTreeMap::new() },
            };
            writer.replace(&mut row, edits.cells(index));
            added.push(row);
        }
    }
    let dropped = Vec::from_iter(lines.iter().zip(&places).filter(|row| *row.1 == NONE).map(|row| *row.0));
    keep_merged_values(&mut rows, &dropped.iter().copied().collect(), place);
    let mut lost_formula = false;
    for (line, &index) in lines.iter().zip(&places) {
        match index {
            NONE => drop(rows.remove(line)),
            index => lost_formula |= writer.replace(rows.get_mut(line)?, edits.cells(index as usize)),
        }
    }
    let last_line = *lines.last().or(rows.keys().next_back())?;
    let shift = Shift { dropped, last_line, added: added.len() };
    let mut rows: BTreeMap<usize, Row> = rows.into_iter().map(|(line, row)| (shift.line(line), row)).collect();
    rows.extend((last_line - shift.dropped.len() + 1..).zip(added));
    // Formulas would point at the wrong rows, or share the text of one that is gone. Their values stay.
    let keeps_formulas = !lost_formula && shift.dropped.is_empty() && shift.added == 0;
    data.children = rows.into_iter().map(|(line, row)| Node::Element(row.finish(line, keeps_formulas))).collect();
    shift.move_ranges(sheet);
    Some(document.content())
}

/// A copy of the row on `line`, with the value of each merged cell that covers it.
fn unmerged<'a>(rows: &BTreeMap<usize, Row<'a>>, line: usize, place: &SheetPlace) -> Option<Row<'a>> {
    let mut row = rows.get(&line)?.clone();
    let covering = place.merges.iter().filter(|(_, lines)| lines.contains(&line));
    row.cells.extend(
        covering.filter_map(|(column, lines)| Some((*column, rows.get(lines.start())?.cells.get(column)?.clone()))),
    );
    Some(row)
}

/// A merged cell's value is in its first row. If that row is to be dropped, it moves to the first that stays.
fn keep_merged_values(rows: &mut BTreeMap<usize, Row>, dropped: &HashSet<usize>, place: &SheetPlace) {
    for (column, lines) in place.merges.iter().filter(|(_, lines)| dropped.contains(lines.start())) {
        let value = rows.get_mut(lines.start()).and_then(|row| row.cells.remove(column));
        if let Some((_, heir)) = rows.range_mut(lines.clone()).find(|(line, _)| !dropped.contains(line)) {
            heir.cells.extend(value.map(|value| (*column, value)));
        }
    }
}

/// By line, from 1. A row or a cell that does not give its place follows the one before.
fn take_rows<'a>(data: &mut Element<'a>) -> Option<BTreeMap<usize, Row<'a>>> {
    let (mut rows, mut line) = (BTreeMap::new(), 0);
    for mut element in data.take_elements() {
        line =
            element.get("r").map_or(Some(line + 1), |number| number.parse::<u32>().ok().map(|line| line as usize))?;
        let (mut cells, mut next) = (BTreeMap::new(), 0);
        for cell in element.take_elements().filter(|cell| cell.is("c")) {
            let column = cell.get("r").map_or(Some(next), |address| Some(parse_address(&address)?.0))?;
            cells.insert(column, cell);
            next = column + 1;
        }
        rows.insert(line, Row { element, cells });
    }
    Some(rows)
}

impl<'a> Row<'a> {
    fn finish(mut self, line: usize, keeps_formulas: bool) -> Element<'a> {
        self.element.set("spans", None);
        self.element.set("r", Some(&line.to_string()));
        for (column, mut cell) in self.cells {
            cell.set("r", Some(&address(column, line)));
            cell.remove_where(|part| part.is("f") && !keeps_formulas);
            self.element.children.push(Node::Element(cell));
        }
        self.element
    }
}

impl CellWriter {
    /// Says whether a formula was replaced.
    fn replace<'t>(&self, row: &mut Row, cells: impl Iterator<Item = (usize, &'t str)>) -> bool {
        let mut lost_formula = false;
        for (column, text) in cells.map(|(column, text)| (self.first_column + column, text)) {
            let cell = row.cells.entry(column).or_insert_with(|| row.element.sibling("c"));
            lost_formula |= cell.child("f").is_some();
            let form = CellForm::of(cell).or_else(|| self.usual.get(&column).cloned());
            self.write(cell, text, form.unwrap_or(CellForm { kind: None, style: cell.get("s") }));
        }
        lost_formula
    }

    fn write(&self, cell: &mut Element, text: &str, form: CellForm) {
        cell.children.clear();
        cell.set("t", None);
        if text.is_empty() {
            return;
        }
        // Without a style, a serial number would not show or read as a date.
        let serial = || {
            let stamp = Stamp::parse(text).filter(|_| form.style.is_some())?;
            Some(self.serial_of_1970 + f64::from(stamp.day(None)?) + stamp.time.unwrap_or(0) as f64 / DAY as f64)
        };
        let value = match form.kind.as_deref() {
            Some("b") => boolean(text).map(|flag| u8::from(flag).to_string()),
            Some("d") => Stamp::parse(text).map(|_| text.replace(' ', "T")),
            None | Some("n") => plain_number(text).or_else(serial).map(text::number),
            Some(_) => None,
        };
        cell.set("s", form.style.as_deref());
        cell.set("t", if value.is_some() { form.kind.as_deref() } else { Some("inlineStr") });
        let content = match value {
            Some(value) => cell.sibling("v").with_text(&value),
            None => {
                let mut inline = cell.sibling("is");
                inline.children.push(Node::Element(cell.sibling("t").with_text(text)));
                inline
            }
        };
        cell.children.push(Node::Element(content));
    }
}

/// How lines move when some are dropped, and others added after the table's last.
struct Shift {
    dropped: Vec<usize>,
    last_line: usize,
    added: usize,
}

impl Shift {
    /// A dropped line gives the one that takes its place.
    fn line(&self, line: usize) -> usize {
        line - self.dropped.partition_point(|&dropped| dropped < line)
            + if line > self.last_line { self.added } else { 0 }
    }

    /// `None` if every row of the range is gone.
    fn range(&self, range: &str) -> Option<String> {
        let (from, to) = range.split_once(':').unwrap_or((range, range));
        let Some(((left, top), (right, bottom))) = parse_address(from).zip(parse_address(to)) else {
            return Some(range.into());
        };
        let (top, below) = (self.line(top), self.line(bottom + 1));
        (top < below).then(|| format!("{}:{}", address(left, top), address(right, below - 1)))
    }

    /// Moves the sheet's extent, filter, merged cells and links with their rows.
    fn move_ranges(&self, parent: &mut Element) {
        let is_list = |element: &Element| element.is("mergeCells") || element.is("hyperlinks");
        let is_one_cell = |range: String| range.split_once(':').is_some_and(|(from, to)| from == to);
        parent.remove_where(|element| {
            // Excel reports a merge of one cell as damage.
            let is_gone =
                |range: String| self.range(&range).is_none_or(|new| element.is("mergeCell") && is_one_cell(new));
            element.get("ref").is_some_and(is_gone)
        });
        for element in parent.elements_mut() {
            if let Some(range) = element.get("ref") {
                element.set("ref", self.range(&range).as_deref());
            } else if is_list(element) {
                element.set("count", None);
                self.move_ranges(element);
            }
        }
        parent.remove_where(|element| is_list(element) && element.elements().next().is_none());
    }
}

/// The column from 0 and the line of an address such as `AB12`.
fn parse_address(address: &str) -> Option<(usize, usize)> {
    let (letters, digits) = address.split_at(address.bytes().take_while(u8::is_ascii_uppercase).count());
    let add = |column: usize, letter: u8| column.checked_mul(LETTERS)?.checked_add(usize::from(letter - b'A') + 1);
    Some((letters.bytes().try_fold(0, add)?.checked_sub(1)?, digits.parse::<u32>().ok()? as usize))
}

fn address(column: usize, line: usize) -> String {
    let places = std::iter::successors(Some(column), |rest| (rest / LETTERS).checked_sub(1));
    let letters: Vec<char> = places.map(|rest| char::from(b'A' + (rest % LETTERS) as u8)).collect();
    format!("{}{line}", letters.iter().rev().collect::<String>())
}
