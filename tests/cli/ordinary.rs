//! Files as pandas, Spark, Excel and Windows leave them: read rightly, rewound rightly, or refused by cause.

use polars::io::parquet::write::KeyValueMetadata;
use polars::prelude::{
    AnyValue, DataFrame, DataType, NamedFrom, ParquetReader, ParquetWriter, SerReader, Series, TimeUnit, df,
};
use rust_xlsxwriter::{Format, Formula, Workbook};

use crate::support::{Folder, LOGGED, item, logged, repository, table};

const CONFIG: &str = "leakcheck.toml";
const AT: &str = "--at 2024-03-01";
const REWIND: &str = "rewind --at 2024-03-01 -o out";

/// The table `t`, with the sum of `Amount` and the latest `Note`.
fn orders(content: impl AsRef<[u8]>) -> Folder {
    let config = "[tables.t]\nfile = 't'\naccount = 'Id'\ncreated = 'At'\nappend_only = true\n[features]
        total = { table = 't', column = 'Amount', agg = 'sum' }
        note = { table = 't', column = 'Note' }";
    let folder = Folder::with(&[(CONFIG, config)]);
    if !content.as_ref().is_empty() {
        folder.write("t", content);
    }
    folder
}

pub fn parquet(mut frame: DataFrame) -> Vec<u8> {
    let mut bytes = Vec::new();
    ParquetWriter::new(&mut bytes).finish(&mut frame).unwrap();
    bytes
}

#[test]
fn a_folder_of_partitions_is_one_table_and_is_rewound() {
    let folder = orders("");
    folder.write("t/Note=a%2Fb/part-0.csv", "Id,At,Amount\nA,2024-01-01,1\nA,2024-06-01,50\n");
    folder.write("t/Note=a%2Fb/part-1.csv", "").write("t/_SUCCESS", "{}").write("t/.part-0.csv.crc", "crc");
    let part = df!("Id" => ["A", "B"], "At" => ["2023-01-01"; 2], "Amount" => [2, 4]).unwrap();
    folder.write("t/Note=__HIVE_DEFAULT_PARTITION__/000000_0", parquet(part));
    assert_eq!(folder.build(AT), "A,3,a/b B,4,");
    folder.run(REWIND).expect(0);
    assert_eq!(folder.build("out --at 2025-01-01"), "A,3,a/b B,4,");
    folder.write("t/_delta_log/0.json", "{}").run("build -o - --at 2024-03-01").refuses(&["Delta"]);
}

#[test]
fn a_partition_that_changed_is_not_rewound() {
    let folder = logged("", "A,2024-06-01,Tier,a,b");
    folder.write("parts/Tier=b/0.csv", "Id,Size\nA,1\n").replace(CONFIG, "account.csv", "parts");
    assert_eq!(folder.build(AT), "A,a");
    folder.run(REWIND).refuses(&["`Tier`", "name of a folder"]);
}

#[test]
fn durations_are_days_and_are_rewound_as_durations() {
    let folder = logged("A,2 days 00:00:00\nB,0 days 06:00:00", "A,2024-06-01,Tier,1 days 12:00:00,2 days 00:00:00");
    assert_eq!(folder.build(AT), "A,1.5 B,0.25");
    folder.run(REWIND).expect(0);
    assert_eq!(folder.read("out/account.csv"), "Id,Tier\nA,1 days 12:00:00\nB,0 days 06:00:00\n");

    let spans =
        Series::new("Tier".into(), [172_800_000_i64]).cast(&DataType::Duration(TimeUnit::Milliseconds)).unwrap();
    folder.write("account.csv", parquet(df!("Id" => ["A"], "Tier" => spans).unwrap()));
    folder.run("rewind --at 2024-03-01 -o typed").expect(0);
    let rewound = ParquetReader::new(std::fs::File::open(folder.path("typed/account.csv")).unwrap()).finish().unwrap();
    assert_eq!(rewound["Tier"].get(0).unwrap(), AnyValue::Duration(129_600_000, TimeUnit::Milliseconds));
}

#[test]
fn uuids_join_their_text_and_are_rewound_as_uuids() {
    let ids = [1, 2].map(|number| format!("00000000-0000-0000-0000-00000000000{number}"));
    let folder = logged("", &format!("{},2024-06-01,Tier,a,b", ids[0]));
    folder.write("account.csv", std::fs::read(repository("fixtures/uuids.parquet")).unwrap());
    assert_eq!(folder.build(AT), format!("{},a {},c", ids[0], ids[1]));
    folder.run(REWIND).expect(0);
    let mut reader = ParquetReader::new(std::fs::File::open(folder.path("out/account.csv")).unwrap());
    let declared = reader.get_metadata().unwrap().schema().columns()[0].descriptor.primitive_type.logical_type;
    assert_eq!(declared, Some(polars_parquet::read::PrimitiveLogicalType::Uuid));
    std::fs::copy(folder.path("out/account.csv"), folder.path("account.csv")).unwrap();
    folder.write("log.csv", format!("Id,At,Field,Old,New\n{},2020-06-01,Tier,a,c", ids[1]));
    assert_eq!(folder.build("--at 2020-05-01"), format!("{},a {},a", ids[0], ids[1]));
}

#[test]
fn an_index_is_no_feature_and_a_list_does_not_pass_unread() {
    let numbers = |change: fn(i32) -> i32| (0..60).map(change).collect::<Vec<_>>();
    let lists: Vec<Series> = (0..60).map(|row| Series::new("".into(), [row])).collect();
    let frame = df!("y" => numbers(|i| i % 2), "x" => numbers(|i| i % 7), "tags" => lists, "__index_level_0__" => numbers(|i| i));
    let folder = Folder::with(&[]);
    let report = folder.write("t", parquet(frame.unwrap())).report("scan t --target y");
    assert_eq!(report["features"].as_array().unwrap().len(), 1);
    assert!(report["notes"].to_string().contains("lists or structs: tags"));
    assert!(report["passed"] == false && report["gate"]["failing_checks"][0] == "unread-columns");
    folder.run("scan t --target y --ignore Tags").expect(0);
    folder.run("scan t --target tags").refuses(&["`tags`", "lists"]);
}

#[test]
fn a_rewound_file_keeps_its_lists_and_what_pandas_noted() {
    let lists = [["p"], ["q"]].map(|tags| Series::new("".into(), tags));
    let mut frame = df!("Id" => ["A"; 2], "At" => ["2024-01-01", "2024-06-01"], "Amount" => [1, 2], "Note" => ["x"; 2], "Tags" => lists).unwrap();
    let (mut bytes, note) =
        (Vec::new(), KeyValueMetadata::from_static(vec![("pandas".into(), "{\"noted\":1}".into())]));
    ParquetWriter::new(&mut bytes).with_key_value_metadata(Some(note)).finish(&mut frame).unwrap();
    let folder = orders(bytes);
    folder.run(REWIND).expect(0);
    let mut reader = ParquetReader::new(std::fs::File::open(folder.path("out/t")).unwrap());
    assert!(format!("{:?}", reader.get_metadata().unwrap().key_value_metadata()).contains("noted"));
    assert_eq!(reader.finish().unwrap(), frame.head(Some(1)));
}

#[test]
fn merged_cells_fill_their_rows_and_survive_a_rewind() {
    let mut book = Workbook::new();
    let rows = [
        ["Id", "At", "Amount", "Note"],
        ["", "2024-06-01", "50", "x"],
        ["", "2024-01-01", "1", "y"],
        ["", "2024-01-02", "2", "z"],
    ];
    let sheet = book.add_worksheet().write_row_matrix(1, 0, rows).unwrap();
    sheet.merge_range(0, 0, 0, 3, "Orders", &Format::new()).unwrap();
    sheet.merge_range(2, 0, 4, 0, "A", &Format::new()).unwrap();
    let folder = orders(book.save_to_buffer().unwrap());
    assert_eq!(folder.build(AT), "A,3,z");
    folder.run(REWIND).expect(0);
    assert_eq!(folder.build("out --at 2025-01-01"), "A,3,z");
}

#[test]
fn a_hidden_sheet_is_read_only_by_name() {
    let mut book = Workbook::new();
    for (name, amount) in [("Shown", "1"), ("Old", "2")] {
        let rows = [["Id", "At", "Amount", "Note"], ["A", "2024-01-01", amount, "x"]];
        book.add_worksheet().set_name(name).unwrap().set_hidden(name == "Old").write_row_matrix(0, 0, rows).unwrap();
    }
    let folder = orders(book.save_to_buffer().unwrap());
    assert_eq!(folder.build(AT), "A,1,x");
    assert_eq!(folder.replace(CONFIG, "file = 't'", "file = 't'\nsheet = 'Old'").build(AT), "A,2,x");
}

/// SheetJS 0.18.5 wrote it: a title, a merged id, date and time cells, and a hidden sheet.
#[test]
fn a_binary_workbook_is_read_like_any_other() {
    let folder = orders(std::fs::read(repository("fixtures/orders.xlsb")).unwrap());
    assert_eq!(folder.build(AT), "007,1237.5,Łódź B,-4,x");
    assert_eq!(folder.build("--at 2024-01-02T09:00:00"), "007,1234.5,y B,0,");
    assert_eq!(folder.replace(CONFIG, "file = 't'", "file = 't'\nsheet = 'Old'").build(AT), "C,9,old");
}

#[test]
fn a_formula_with_no_stored_value_is_refused() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row_matrix(0, 0, [["Id", "At", "Amount", "Note"], ["A", "2024-01-01", "", "x"]]).unwrap();
    sheet.write_formula(1, 2, Formula::new("=1+1")).unwrap();
    orders(book.save_to_buffer().unwrap()).run("build -o - --at 2024-03-01").refuses(&["line 2, column 3", "formula"]);
    book.worksheet_from_index(0).unwrap().set_formula_result(1, 2, "2");
    assert_eq!(orders(book.save_to_buffer().unwrap()).build(AT), "A,2,x");
}

#[test]
fn windows_files_are_western_unless_they_show_or_are_said_to_be_otherwise() {
    let saved = |encoding: &'static encoding_rs::Encoding, amount: &str, note: &str| {
        orders(encoding.encode(&table("Id,At,Amount,Note", 500, |_| format!("A,2024-01-01,{amount},{note}"))).0)
    };
    assert_eq!(saved(encoding_rs::WINDOWS_1252, "£2", "x").build(AT), "A,1000,x");
    assert_eq!(saved(encoding_rs::WINDOWS_1252, "2", "Tromsø").build(AT), "A,1000,Tromsø");
    let folder = saved(encoding_rs::WINDOWS_1250, "2", "Łeba");
    assert_eq!(folder.edit(CONFIG, |config| format!("encoding = 'windows-1250'\n{config}")).build(AT), "A,1000,Łeba");
    folder.replace(CONFIG, "windows-1250", "ansi-ish").run("build -o -").refuses(&["no encoding"]);
}

#[test]
fn a_decimal_comma_in_one_column_settles_the_points_in_another() {
    assert_eq!(orders("Id\tAt\tAmount\tNote\nA\t2024-01-01\t14.980\t7,25\n").build(AT), "A,14980,7.25");
    assert_eq!(orders("Id\tAt\tAmount\tNote\nA\t2024-01-01\t14.980\tx\n").build(AT), "A,14.98,x");
}

#[test]
fn mixed_currencies_are_not_added() {
    let folder = orders("Id,At,Amount,Note\nA,2024-01-01,£5,x\nA,2024-01-02,GBP 6,x\n");
    assert_eq!(folder.build(AT), "A,11,x");
    folder.append("t", "A,2024-01-03,JPY 900,x").run("build -o - --at 2024-03-01").refuses(&["line 4", "GBP and JPY"]);
}

#[test]
fn amounts_are_not_added_across_the_currencies_in_another_column() {
    let folder = orders("Id,At,Amount,Note,CurrencyIsoCode\nA,2024-01-01,5,x,GBP\nA,2024-01-02,6,x,gbp\n");
    assert_eq!(folder.build(AT), "A,11,x");
    folder
        .append("t", "A,2024-01-03,900,x,JPY")
        .run("build -o - --at 2024-03-01")
        .refuses(&["line 4", "`GBP` and `JPY`"]);
    let split = "agg = 'sum', where = { CurrencyIsoCode = 'GBP' }";
    assert_eq!(folder.replace(CONFIG, "agg = 'sum'", split).build(AT), "A,11,x");
    folder.replace(CONFIG, split, "agg = 'sum'").replace(
        CONFIG,
        "[features]",
        "ignore = ['CurrencyIsoCode']\n[features]",
    );
    assert_eq!(folder.build(AT), "A,911,x");
}

#[test]
fn sparks_escapes_are_read_and_written() {
    let folder = logged("A,new\nB,\"a \\\"b\\\", c\"", "A,2024-06-01,Tier,\"5\"\" wide\",new");
    assert_eq!(folder.build(AT), "A,\"5\"\" wide\" B,\"a \"\"b\"\", c\"");
    folder.run(REWIND).expect(0);
    assert_eq!(folder.read("out/account.csv"), "Id,Tier\nA,\"5\\\" wide\"\nB,\"a \\\"b\\\", c\"\n");
    assert_eq!(orders("Id,At,Amount,Note\nA,2024-01-01,1,\"C:\\\"\n").build(AT), "A,1,C:\\");
}

#[test]
fn labels_may_have_exponents() {
    let rows = table("y,x", 60, |row| format!("{}.0E0,{}", u8::from(row % 4 == 0), row % 7));
    assert_eq!(Folder::with(&[("t", &rows)]).report("scan t --target y")["churn_rate"], 0.25);
}

#[test]
fn a_footer_may_be_longer_than_its_report() {
    let footer = "\n\n\"Orders\"\n\"Copyright (c) 2024 Acme, inc. All rights reserved.\"\n\"Do Not Distribute\"\n\"Generated By:  A B  3/14/2024, 9:00 AM\"\n\"Acme\"\n";
    for delimiter in [",", ";", "\t"] {
        let rows = "\"Id\",\"At\",\"Amount\",\"Note\"\n\"A\",\"2024-01-01\",\"5\",\"x\"\n".replace(',', delimiter);
        assert_eq!(orders(rows + footer).build(AT), "A,5,x");
    }
}

#[test]
fn texts_that_look_the_same_are_one_level_and_one_id() {
    let folder =
        orders("Id,At,Amount,Note\nCafé 1,2024-01-01,1,é b\nCafe\u{301}\u{a0}１,2024-01-02,2,e\u{301}\u{a0}b\n");
    folder.append(CONFIG, "both = { table = 't', agg = 'count', where = { Note = 'é b' } }");
    assert!(folder.build(AT).ends_with(",3,é b,2"), "{}", folder.build(AT));
}

#[test]
fn a_table_is_written_as_its_name_says() {
    let folder = logged("007,=1+1\n008,b", "007,2020-06-01,Tier,a,=1+1");
    let expected = folder.build(AT);
    for (name, start) in [("o.xlsx", &b"PK"[..]), ("o.csv.gz", b"\x1f\x8b"), ("o.tsv", b"Id\ttier")] {
        folder.write(CONFIG, LOGGED).run(&format!("build {AT} -o {name}")).expect(0);
        assert!(std::fs::read(folder.path(name)).unwrap().starts_with(start), "{name}");
        assert_eq!(folder.replace(CONFIG, "account.csv", name).build(AT), expected);
    }
    folder.run("build --at 2024-03-01 -o o.xls").refuses(&[".xlsx"]);
}

#[test]
fn a_where_keeps_every_spelling_of_a_word_and_only_one_of_an_id() {
    let notes = ["Closed Won", "CLOSED WON", "Closed-won.", "Closed Lost", "001Ab00000Xy1aB", "001Ab00000Xy1ab"];
    let folder = orders(table("Id,At,Amount,Note", 6, |n| format!("A,2024-01-0{},１．５,{}", n + 1, notes[n])));
    for (name, test) in [("won", "'Closed Won'"), ("rest", "{ not = 'closed won' }"), ("id", "'001Ab00000Xy1aB'")] {
        folder.append(CONFIG, &format!("{name} = {{ table = 't', agg = 'count', where = {{ Note = {test} }} }}"));
    }
    assert_eq!(folder.build(AT), "A,9,001Ab00000Xy1ab,3,3,1");
    folder.run("build -o - --at 2024-03-01").says(&["`CLOSED WON` and `Closed Won` are separate levels"]);
}

#[test]
fn an_outcome_is_read_in_every_spelling_and_a_feature_as_a_model_sees_it() {
    let rows = table("y,x,size", 120, |row| {
        let (y, x) = if row % 4 == 0 { (["Gone", "GONE", "gone."][row % 3], "SIGNED") } else { ("Here", "Signed") };
        format!("{y},{x},{}", if row == 0 { "m2".into() } else { (row % 7).to_string() })
    });
    let report = Folder::with(&[("t", &rows)]).report("scan t --target y --positive Gone");
    assert_eq!((&report["churn_rate"], &item(&report, "x")["auc"]), (&0.25.into(), &1.0.into()));
    let notes = report["notes"].to_string();
    assert!(notes.contains("`SIGNED` and `Signed`") && notes.contains("`m2` among its numbers"), "{notes}");
}

#[test]
fn typed_times_read_as_their_text_does_whatever_the_other_parts_hold() {
    let typed = |micros: Option<i64>| {
        let times = Series::new("Note".into(), [micros]).cast(&DataType::Datetime(TimeUnit::Microseconds, None));
        parquet(df!("Id" => ["A"], "At" => ["2024-01-01"], "Amount" => [1], "Note" => times.unwrap()).unwrap())
    };
    let (midnight, noon) = (Some(86_400_000_000), Some(43_200_000_000));
    for (micros, shown) in [(midnight, "1970-01-02"), (noon, "1970-01-01 12:00:00"), (None, "")] {
        assert_eq!(orders(typed(micros)).build(AT), format!("A,1,{shown}"));
    }
    let with_text = parquet(df!("Id" => ["B"], "At" => ["2024-01-01"], "Amount" => [2], "Note" => ["soon"]).unwrap());
    let with_number = parquet(df!("Id" => ["B"], "At" => ["2024-01-01"], "Amount" => [2], "Note" => [7.5]).unwrap());
    let without = parquet(df!("Id" => ["B"], "At" => ["2024-01-01"], "Amount" => [2]).unwrap());
    for (other, note) in [(with_text, "soon"), (with_number, "7.5"), (without, "")] {
        let folder = orders("");
        folder.write("t/0.parquet", typed(noon)).write("t/1.parquet", other);
        assert_eq!(folder.build(AT), format!("A,1,1970-01-01 12:00:00 B,2,{note}"));
    }
}
