//! Files as people save them give the same result as clean ones.

use std::io::Write;

use chrono::NaiveDateTime;
use rust_xlsxwriter::{Format, Workbook};

use crate::support::{Folder, cells, logged, table};

const CONFIG: &str = "leakcheck.toml";
const ORDERS: &str =
    "[tables.t]\nfile = 't.csv'\naccount = 'Account Id'\ncreated = 'Placed'\nappend_only = true\n[features]
    total = { table = 't', column = 'Amount', agg = 'sum' }
    city = { table = 't', column = 'City' }
    paid = { table = 't', column = 'Paid' }";
const CLEAN: &str = "Account Id,Placed,Amount,City,Paid
0012,2024-01-25 09:30:00,1200.5,Zürich,true
0012,2024-02-03 14:00:00,300,Köln,false
12,2024-02-13 10:00:00,75.25,Málaga,true
12,2024-03-02 00:10:00,9,Besançon,false
";
const BUILT: &str = "12,75.25,Málaga,true 0012,1500.5,Köln,false";

fn built(content: impl AsRef<[u8]>) -> String {
    Folder::with(&[(CONFIG, ORDERS)]).write("t.csv", content).build("--at 2024-03-01")
}

/// The clean file with each data cell of one column rewritten, and another delimiter.
fn respelled(column: usize, delimiter: &str, change: impl Fn(&str) -> String) -> String {
    let mut rows = cells(CLEAN);
    rows[1..].iter_mut().for_each(|row| row[column] = change(&row[column]));
    rows.iter().map(|row| row.join(delimiter) + "\n").collect()
}

#[test]
fn dialects_titles_and_footers() {
    let quoted: String = CLEAN.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect();
    let footer = "\n\n\"Renewals 2026\"\n\"Confidential Information - Do Not Distribute\"\n";
    let savings = [
        CLEAN.to_string(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,,,\n"),
        CLEAN.replace("Account Id", " ACCOUNT_ID "),
        format!("\u{feff}{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        format!("Orders by account,,,,\nAs of,1 March,,,\n,,,,\n{CLEAN}Total,,1584.75,,\n"),
        format!("{quoted}{footer}"),
        format!("{CLEAN}{}\n", CLEAN.lines().next().unwrap()),
    ];
    savings.iter().for_each(|saving| assert_eq!(built(saving), BUILT, "{saving}"));
}

#[test]
fn encodings_and_gzip() {
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(CLEAN.as_bytes()).unwrap();
    for bytes in [utf16, encoding_rs::WINDOWS_1252.encode(CLEAN).0.into(), packed.finish().unwrap()] {
        assert_eq!(built(bytes), BUILT);
    }
}

#[test]
fn spellings_of_dates_numbers_booleans_and_ids() {
    let time = |cell: &str| NaiveDateTime::parse_from_str(cell, "%Y-%m-%d %H:%M:%S").unwrap();
    for format in [
        "%d/%m/%Y %H:%M",
        "%-m/%-d/%Y %-I:%M %p",
        "%d.%m.%y %H:%M",
        "%Y-%m-%dT%H:%M:%S.000+0000",
        "%d %b %Y %H:%M",
        "%s000",
    ] {
        assert_eq!(built(respelled(1, ",", |cell| time(cell).format(format).to_string())), BUILT, "{format}");
    }
    assert_eq!(built(respelled(2, ";", |cell| cell.replace('.', ",").replace("1200", "1.200") + " €")), BUILT);
    assert_eq!(built(respelled(2, ",", |cell| format!("\"GBP {}\"", cell.replace("1200", "1,200")))), BUILT);
    for [yes, no] in [["TRUE", "FALSE"], ["Yes", "No"], ["t", "f"]] {
        assert_eq!(built(respelled(4, ",", |cell| if cell == "true" { yes } else { no }.into())), BUILT);
    }
    assert_eq!(built(respelled(0, ",", |cell| format!("'{cell}"))), BUILT);
}

#[test]
fn what_a_file_leaves_open_is_refused_until_a_setting_settles_it() {
    let folder =
        Folder::with(&[(CONFIG, ORDERS), ("t.csv", "Account Id;Placed;Amount;City;Paid\n1;03/02/2024;1.250;;")]);
    folder.run("build -o - --at 2024-03-01").refuses(&["t.csv, line 2, column `Placed`", "date_order"]);
    folder
        .edit(CONFIG, |config| format!("date_order = 'dmy'\n{config}"))
        .run("build -o - --at 2024-03-01")
        .refuses(&["`1.250`", "decimal"]);
    assert_eq!(
        folder.edit(CONFIG, |config| format!("decimal = 'comma'\n{config}")).build("--at 2024-03-01"),
        "1,1250,,"
    );
}

fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut book = Workbook::new();
    for (name, text) in sheets {
        let sheet = book.add_worksheet().set_name(*name).unwrap();
        sheet.write(1, 1, "A report's title").unwrap();
        for (row, cells) in (4..).zip(cells(text)) {
            for (column, cell) in (1..).zip(cells) {
                match (
                    rust_xlsxwriter::ExcelDateTime::parse_from_str(&cell).ok().filter(|_| cell.contains('-')),
                    cell.parse::<f64>(),
                    cell.parse::<bool>(),
                ) {
                    (Some(time), ..) => {
                        sheet.write_with_format(row, column, &time, &Format::new().set_num_format("dd/mm/yyyy hh:mm"))
                    }
                    (_, Ok(number), _) if !cell.starts_with('0') => sheet.write(row, column, number),
                    (.., Ok(flag)) => sheet.write(row, column, flag),
                    _ => sheet.write(row, column, cell),
                }
                .unwrap();
            }
        }
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn workbooks_and_parquet() {
    assert_eq!(built(workbook(&[("Cover", ""), ("Orders", CLEAN)])), BUILT);
    let folder = Folder::with(&[(CONFIG, ORDERS)]);
    folder
        .write("t.csv", workbook(&[("One", CLEAN), ("Two", CLEAN)]))
        .run("build -o - --at 2024-03-01")
        .refuses(&["One, Two", "sheet"]);
    folder
        .write("t.csv", CLEAN)
        .append(CONFIG, "Placed = { table = 't', column = 'Placed' }")
        .run("build -o t.parquet --at 2024-03-01")
        .expect(0);
    for (from, to) in [("t.csv", "t.parquet"), ("'Amount'", "'total'")] {
        folder.replace(CONFIG, from, to);
    }
    assert_eq!(
        folder.build("--at 2024-03-01"),
        "12,75.25,Málaga,true,2024-02-13 10:00:00 0012,1500.5,Köln,false,2024-02-03 14:00:00"
    );
}

#[test]
fn a_floor_plan_with_a_sheet_or_a_file_for_each_edition() {
    let editions = "Edition,Close\nExpo 2023,2023-03-10\nExpo 2024,2024-03-10";
    let plans = [
        ("Expo 2023", "Stand,Exhibitor No,Status\n0612,7;8,Sold\nB2,7,Sold\nB3,,Free\nB4,9,Sold"),
        ("Expo 2024", "Stand,Exhibitor No,Status\n0612,7,Sold\nB4,9,Cancelled"),
    ];
    let accounts = "Id,Industry,Exhibitor_No__c,LastModifiedDate\nA,x,7,2024-06-01\nB,x,8,2024-06-01\nC,y,9,2024-06-01";
    let [in_files, in_sheets] = [(); 2].map(|()| Folder::with(&[("calendar.csv", editions), ("crm.csv", accounts)]));
    plans.iter().for_each(|(name, rows)| _ = in_files.write(&format!("plans/{name}.csv"), rows));
    in_sheets.write("plans.xlsx", workbook(&plans));
    for folder in [in_files, in_sheets] {
        folder.run("init .").expect(0).says(&["table floor_plan, 6 rows"]);
        folder
            .replace(CONFIG, "where =", "# where =")
            .append(CONFIG, "[features]\nstands = { table = 'floor_plan', agg = 'count' }");
        assert_eq!(folder.build(""), "A,Expo 2023,0,2 B,Expo 2023,1,1 C,Expo 2023,0,1");
        assert_eq!(
            folder.replace(CONFIG, "# where =", "where =").build(""),
            "A,Expo 2023,0,2 B,Expo 2023,1,1 C,Expo 2023,1,1"
        );
    }
}

#[test]
fn salesforce_ids_join_across_lengths_and_stay_apart_by_case() {
    let folder = logged("001Ab00000Xy1aBIAR,b\n001Ab00000Xy1abIAB,b", "001Ab00000Xy1aB,2024-06-01,Tier,a,b");
    assert_eq!(folder.build("--at 2024-03-01"), "001Ab00000Xy1aBIAR,a 001Ab00000Xy1abIAB,b");
}

#[test]
fn null_words_are_blank_and_more_can_be_named() {
    let folder = logged("A,null\nB,(none)\nC,NA\nD,55\" screen", "A,2020-06-01,Tier,a,null");
    assert_eq!(
        folder.edit(CONFIG, |config| format!("nulls = ['(none)']\n{config}")).build("--at 2024-03-01"),
        "A, B, C,NA D,\"55\"\" screen\""
    );
}

#[test]
fn trailing_blanks_that_a_spreadsheet_left_off_are_blank() {
    let rows = "Account Id,Placed,Amount,City,Paid\n1,2024-01-01,5,Oslo,true\n2,2024-01-01,5\n3,2024-01-01,5\n4,2024-01-01,5\n";
    assert_eq!(built(rows), "1,5,Oslo,true 2,5,, 3,5,, 4,5,,");
}

#[test]
fn a_long_file_is_read_whole_across_its_blocks() {
    const ROWS: usize = 60_000;
    // Line breaks inside quotes fall on block edges; the only accent and the only word among numbers come last.
    let city = |row: usize| {
        if row + 1 == ROWS {
            "Málaga".into()
        } else {
            format!("\"line {row}\n,\"\"quoted\"\"\n{}\"", "x".repeat(row % 150))
        }
    };
    let rows = table("Account Id,Placed,Amount,City,Paid", ROWS, |row| {
        format!("1,{},1,{},{}", 1_700_000_000 + row, city(row), if row + 1 == ROWS { "maybe" } else { "1" })
    });
    assert_eq!(built(encoding_rs::WINDOWS_1252.encode(&rows).0), format!("1,{ROWS},Málaga,maybe"));
    let folder = Folder::with(&[(CONFIG, ORDERS)]);
    folder
        .write("t.csv", rows + "1,soon,1,,\n")
        .run("build -o - --at 2024-03-01")
        .refuses(&[&format!("line {}", 3 * ROWS)]);
}
