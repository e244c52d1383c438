//! Each file comes back in its own format, dialect and spelling.

use std::io::{Read, Write};
use std::process::Stdio;

use calamine::{Data, Reader, Xlsx};
use polars::prelude::{
    DataFrame, DataType, IntoColumn, NamedFrom, ParquetReader, ParquetWriter, SerReader, Series, TimeUnit, TimeZone, df,
};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::support::{Folder, LOGGED, Run, table};

const LOG: &str = "Id,At,Field,Old,New
    A,2024-06-01,Tier,\"Málaga, \"\"old\"\"\",Köln
    A,2024-06-01,Size,1500.5,20
    A,2024-06-01,Due,2024-02-03,2024-11-25
    A,2024-06-01,Paid,false,true";
const TODAY: &str = "Id,Made,Tier,Size,Due,Paid\nA,2024-01-01,Köln,20,2024-11-25,true\nB,2024-05-01,Zürich,7,2024-11-25,true\nC,2024-01-01,Besançon,2000.25,2024-11-25,true\n";
const THEN: &str = "Id,Made,Tier,Size,Due,Paid\nA,2024-01-01,\"Málaga, \"\"old\"\"\",1500.5,2024-02-03,false\nC,2024-01-01,Besançon,2000.25,2024-11-25,true\n";

fn exports(table: impl AsRef<[u8]>) -> Folder {
    let config = LOGGED.replace("account = 'Id'", "account = 'Id'\ncreated = 'Made'");
    let folder = Folder::with(&[("leakcheck.toml", &config), ("log.csv", LOG)]);
    folder.write("account.csv", table);
    folder
}

fn rewound(folder: &Folder) -> Vec<u8> {
    folder.run("rewind --at 2024-03-01 -o out").expect(0);
    std::fs::read(folder.path("out/account.csv")).unwrap()
}

#[test]
fn line_ends_titles_and_footers() {
    let savings: [fn(&str) -> String; 9] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| text.trim_end().into(),
        |text| text.replace("true\nC", "true\rC"),
        |text| text.replace('\n', ",\n"),
        |text| text.replace("Besançon", "\"Besan\r\n\nçon\""),
        |text| format!("\u{feff}{text}{}\n", text.lines().next().unwrap()),
        |text| format!("Accounts,,,,,\n\n{text}\n\n\"Confidential Information - Do Not Distribute\"\n"),
    ];
    for save in savings {
        assert_eq!(String::from_utf8(rewound(&exports(save(TODAY)))).unwrap(), save(THEN));
    }
}

#[test]
fn encodings_and_gzip() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
        |text| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_be_bytes).collect(),
        |text| encoding_rs::WINDOWS_1252.encode(text).0.into(),
    ];
    for encode in encodings {
        assert_eq!(rewound(&exports(encode(TODAY))), encode(THEN));
    }
    let folder = exports(encodings[2](TODAY));
    folder.replace("log.csv", "Málaga", "東京").run("rewind --at 2024-03-01 -o out").refuses(&["東京", "UTF-8"]);

    let (mut packer, mut text) =
        (flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()), String::new());
    packer.write_all(TODAY.as_bytes()).unwrap();
    flate2::read::GzDecoder::new(&rewound(&exports(packer.finish().unwrap()))[..]).read_to_string(&mut text).unwrap();
    assert_eq!(text, THEN);
}

#[test]
fn cells_are_spelled_as_their_column_and_not_as_the_log() {
    let folder = exports(
        "Id;Made;Tier;Size;Due;Paid;OwnerId\n\"A\";01.01.2024;\"Köln\";20,00 €;25.11.2024;JA;005Ab00000Xy1aBIAR\nC;01.01.2024; x ;2.000,25 €;;JA;\n",
    );
    folder.append("log.csv", "A,2024-06-01,Owner,005Ab00000Xy1ab,005Ab00000Xy1aB");
    assert_eq!(
        String::from_utf8(rewound(&folder)).unwrap().lines().skip(1).collect::<Vec<_>>(),
        [
            "\"A\";01.01.2024;\"Málaga, \"\"old\"\"\";1.500,50 €;03.02.2024;NEIN;005Ab00000Xy1abIAB",
            "C;01.01.2024; x ;2.000,25 €;;JA;"
        ]
    );
}

#[test]
fn a_long_file_keeps_its_rows_apart() {
    let row = |row: usize| {
        format!("{row},2024-0{}-01,\"line {row}\n,\"\"é\"\"\n{}\"", 1 + row % 2 * 4, "x".repeat(row % 150))
    };
    let file = |step: usize| table("Id,Made,Tier", 60_000 / step, |number| row(number * step));
    let folder = exports(file(1) + "A,2024-01-01,Köln\n");
    assert!(rewound(&folder) == (file(2) + "A,2024-01-01,\"Málaga, \"\"old\"\"\"\n").as_bytes());
}

fn typed(
    ids: &[&str],
    [made, seen]: [&[i64]; 2],
    tiers: &[&str],
    sizes: &[f32],
    due: &[i32],
    paid: &[bool],
) -> DataFrame {
    let mut frame = df!("Id" => ids, "Tier" => tiers, "Size" => sizes, "Paid" => paid).unwrap();
    for name in ["Made", "Seen"] {
        let ticks = Series::new(name.into(), if name == "Made" { made } else { seen }).i64().unwrap().clone();
        frame.with_column(ticks.into_datetime(TimeUnit::Milliseconds, Some(TimeZone::UTC)).into_column()).unwrap();
    }
    frame.with_column(Series::new("Due".into(), due).cast(&DataType::Date).unwrap().into_column()).unwrap();
    frame
}

fn parquet() -> Vec<u8> {
    let mut today = typed(
        &["A", "B"],
        [&[1_704_067_200_000, 1_714_521_600_000], &[1_717_200_000_000; 2]],
        &["Köln", "x"],
        &[20.0, 7.0],
        &[20_052; 2],
        &[true; 2],
    );
    let mut bytes = Vec::new();
    ParquetWriter::new(&mut bytes).with_row_group_size(Some(1)).finish(&mut today).unwrap();
    bytes
}

#[test]
fn parquet_keeps_its_types_and_is_copied_if_unchanged() {
    let folder = exports(parquet());
    folder.append("log.csv", "A,2024-06-01,Seen,2024-01-01T02:00:00+01:00,2024-06-01T00:00:00Z");
    let read = ParquetReader::new(std::io::Cursor::new(rewound(&folder))).finish().unwrap();
    let then = typed(
        &["A"],
        [&[1_704_067_200_000], &[1_704_070_800_000]],
        &["Málaga, \"old\""],
        &[1500.5],
        &[19_756],
        &[false],
    );
    assert!(read.schema() == then.schema() && read.equals_missing(&then));
    folder.run("rewind --at 2025-01-01 -o later").expect(0);
    assert_eq!(std::fs::read(folder.path("later/account.csv")).unwrap(), parquet());
    folder.replace("log.csv", "1500.5", "large").run("rewind --at 2024-03-01 -o other").refuses(&["`Size`", "large"]);
}

fn workbook(rows: &[(&str, &str, &str, f64, &str, bool)]) -> Vec<u8> {
    let (mut book, date) = (Workbook::new(), Format::new().set_num_format("dd/mm/yyyy"));
    book.add_worksheet().set_name("Cover & notes").unwrap().write(0, 0, "Kept").unwrap();
    let sheet = book.add_worksheet().set_name("R&D").unwrap();
    sheet.write(0, 1, "Accounts").unwrap().write_row(2, 1, ["Id", "Made", "Tier", "Size", "Due", "Paid"]).unwrap();
    for (line, &(id, made, tier, size, due, paid)) in (3..).zip(rows) {
        sheet.write(line, 1, id).unwrap().write(line, 3, tier).unwrap().write(line, 4, size).unwrap();
        sheet.write(line, 6, paid).unwrap();
        for (column, day) in [(2, made), (5, due)] {
            sheet.write_with_format(line, column, ExcelDateTime::parse_from_str(day).unwrap(), &date).unwrap();
        }
    }
    let footer = 4 + rows.len() as u32;
    sheet.merge_range(footer, 1, footer, 3, "Confidential, and not to be passed on", &Format::new()).unwrap();
    book.save_to_buffer().unwrap()
}

#[test]
fn a_workbook_keeps_its_other_sheets_and_its_types() {
    let kept = ("C", "2024-01-01", "Besançon", 2000.25, "2024-11-25", true);
    let today = [
        ("A", "2024-01-01", "Köln", 20.0, "2024-11-25", true),
        ("B", "2024-05-01", "x", 7.0, "2024-11-25", true),
        kept,
    ];
    let then = [("A", "2024-01-01", "Málaga, \"old\"", 1500.5, "2024-02-03", false), kept];
    let sheets = |bytes: Vec<u8>| -> Vec<(String, Vec<Vec<Data>>)> {
        let all = Xlsx::new(std::io::Cursor::new(bytes)).unwrap().worksheets();
        all.into_iter().map(|(name, range)| (name, range.rows().map(<[Data]>::to_vec).collect())).collect()
    };
    assert_eq!(sheets(rewound(&exports(workbook(&today)))), sheets(workbook(&then)));
}

/// The word among numbers makes the reader go over the table twice.
#[cfg(unix)]
#[test]
fn a_pipe_is_read_once_and_whole() {
    let rows = table("Id,Made,Tier", 200_000, |row| format!("A,2024-01-01,{}", if row == 199_999 { "x" } else { "1" }));
    let config = "[tables.t]\nfile = '/dev/stdin'\naccount = 'Id'\ncreated = 'Made'\nappend_only = true\n[features]\nn = { table = 't', column = 'Tier', agg = 'count' }";
    for (bytes, expected) in [(rows.into_bytes(), "A,200000"), (parquet(), "A,1")] {
        let folder = Folder::with(&[("leakcheck.toml", config)]);
        let (reader, mut writer) = std::io::pipe().unwrap();
        std::thread::spawn(move || writer.write_all(&bytes));
        Run::of(folder.command("build -o - --at 2024-03-01").stdin(Stdio::from(reader))).expect(0).says(&[expected]);
    }
}
