//! Seeded property tests of the readers: what is written reads back, and damage gives an error or a table.

use polars::prelude::{ParquetWriter, df};
use proptest::prelude::*;

use super::{Location, Source, read_as_text};
use crate::error::Result;
use crate::testing::property_config;
use crate::values::Locale;

/// Every cell, typed as well to show that typing holds up.
fn read(bytes: &[u8]) -> Result<Vec<Vec<String>>> {
    let (file, locale) = (tempfile::NamedTempFile::new().unwrap(), Locale::default());
    std::fs::write(&file, bytes).unwrap();
    let (frame, slots) = read_as_text(Source::open(&Location::file(file.path()), &locale)?)?;
    for &slot in &slots {
        assert_eq!(frame.values(slot)?.cells.len(), frame.rows());
    }
    Ok((0..frame.rows()).map(|row| slots.iter().map(|&slot| frame.text(slot).get(row).into()).collect()).collect())
}

fn samples() -> [Vec<u8>; 2] {
    let mut parquet = Vec::new();
    let mut frame = df!("id" => ["a", "b", "a"], "size" => [Some(1.5), None, Some(3.0)]).unwrap();
    ParquetWriter::new(&mut parquet).finish(&mut frame).unwrap();
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write_row_matrix(0, 0, [["id", "size"], ["a", "1.5"], ["b", ""], ["a", "3"]]).unwrap();
    [parquet, book.save_to_buffer().unwrap()]
}

proptest! {
    #![proptest_config(property_config(200))]

    #[test]
    fn quoted_cells_read_back_with_either_escape(
        cells in prop::collection::vec("x[a\"\\\\,;\n é]{0,6}x", 3..8),
        backslashes: bool,
    ) {
        let escaped = |cell: &str| if backslashes { cell.replace('\\', "\\\\").replace('"', "\\\"") } else { cell.replace('"', "\"\"") };
        // Without a quote in some cell, nothing in a file shows how it escapes.
        let cells: Vec<String> = cells.into_iter().chain(["say \"hi\" now".into()]).collect();
        let lines: String = cells.iter().enumerate().map(|(row, cell)| format!("{row},\"{}\",1\n", escaped(cell))).collect();
        let rows = read(format!("id,note,size\n{lines}").as_bytes()).unwrap();
        prop_assert_eq!(rows.iter().map(|row| &row[1]).collect::<Vec<_>>(), cells.iter().collect::<Vec<_>>());
    }

    #[test]
    fn any_layout_gives_no_more_rows_than_lines(text in "([a1\"\\\\,;\t\r\n\n £]|Total|2024-01-02|1 days){0,40}") {
        let lines = text.split(['\r', '\n']).count();
        match read(text.as_bytes()) {
            Ok(rows) => prop_assert!(rows.len() < lines),
            Err(error) => prop_assert!(!error.fix.is_empty()),
        }
    }

    #[test]
    fn a_damaged_file_is_read_or_refused(which in 0..2usize, place: prop::sample::Index, byte: u8) {
        let mut bytes = samples()[which].clone();
        let place = 4 + place.index(bytes.len() - 4);
        bytes[place] = byte;
        match read(&bytes) {
            Ok(rows) => prop_assert!(rows.len() <= 3),
            Err(error) => prop_assert!(!error.fix.is_empty()),
        }
    }
}
