//! Exports as CRMs and organisers write them: names for ids, won deals for stands, and packed histories.

use crate::support::{Folder, cells, table};

const CALENDAR: (&str, &str) = ("editions.csv", "Edition,Close\nExpo 2023,2023-03-16\nExpo 2024,2024-03-14");
const ACCOUNTS: (&str, &str) = (
    "accounts.csv",
    "Account ID,Account Name,Industry,Created Date
     A1,Norvale Packaging Ltd,Print,2020-01-01
     A2,Tessel Labs GmbH,Food,2020-01-01
     A3,Twin Works,Food,2020-01-01
     A4,Twin Works,Print,2020-01-01
     A5,Müller & Söhne,Print,2024-06-01",
);

/// The values of one column that `build` writes.
fn built(folder: &Folder, arguments: &str, name: &str) -> Vec<String> {
    let run = folder.run(format!("build -o - {arguments}").trim_end()).expect(0);
    let rows = cells(&run.stdout);
    let column = rows[0].iter().position(|other| other == name).unwrap_or_else(|| panic!("{}", run.stderr));
    rows[1..].iter().map(|row| row[column].clone()).collect()
}

fn initialised(files: &[(&str, &str)], features: &str) -> Folder {
    let folder = Folder::with(files);
    folder.run("init .").expect(0);
    folder.append("leakcheck.toml", &format!("\n[features]\n{features}\n"));
    folder
}

#[test]
fn unmatched_names_stop_the_audit_until_the_alias_file_settles_them() {
    let plans = [
        ("2023.csv", "Stand,Company,Hall\n1,NORVALE PACKAGING LIMITED,1\n2,Tessel Labs,1\n3,Twin Works,2\n4,Cafe,2"),
        ("2024.csv", "Stand,Company\n1,Norvale packaging\n2,Tesel Labs\n3,Muller and Sohne"),
    ];
    let folder = initialised(&[CALENDAR, ACCOUNTS, plans[0], plans[1]], "n = { table = 'floor_plan', agg = 'count' }");
    folder.run("build -o -").refuses(&["3 names", "aliases.csv"]);
    let listed = folder.read("aliases.csv");
    assert!(
        listed.contains("Tesel Labs,,Tessel Labs GmbH (A2)") && listed.contains("Twin Works (A3) | Twin Works (A4)")
    );
    folder.replace("aliases.csv", "Tesel Labs,,", "Tesel Labs,tessel labs,").replace(
        "aliases.csv",
        "Cafe,,",
        "Cafe,ignore,",
    );
    folder.run("init . --aliases").expect(0).says(&["1 name."]);
    folder.replace("aliases.csv", "Twin Works,,", "Twin Works,A4,");
    assert_eq!(built(&folder, "", "Company"), ["A1", "A2", "A4"]);
    assert_eq!(built(&folder, "", "churned"), ["0", "0", "1"]);
}

#[test]
fn exhibitor_lists_and_dates_as_flags_are_enough() {
    let folder = Folder::with(&[
        ("Expo 2023.csv", "Exhibitor,Country\nAcme Ltd,GB\nAcme GmbH,DE\nBolt Bros Inc,US\nNorvale Packaging,GB"),
        ("Expo 2024.csv", "Exhibitor,Country\nACME LIMITED,GB\nBolt Bros.,US\nNorvale Pakaging,GB"),
    ]);
    folder.run("init . --close 2023=2023-03-16 --close 2024=2024-03-14").expect(0).says(&["1 name", "--accept"]);
    folder.run("audit .").refuses(&["a typo may have made an account of 1 name"]);
    assert!(folder.read("aliases.csv").contains("Norvale Pakaging,,Norvale Packaging"));
    folder.replace("aliases.csv", "Pakaging,,", "Pakaging,Norvale Pakaging,");
    folder.run("init . --force").expect(0).says(&["Expo 2023 4 = 2 + 2"]);
    folder.replace("aliases.csv", "Pakaging,Norvale Pakaging,", "Pakaging,,");
    folder.run("init . --aliases --accept").expect(0).says(&["1 mistyped name answered as suggested"]);
    folder.run("init . --force").expect(0).says(&["Expo 2023 4 = 3 + 1"]);
}

#[test]
fn a_typo_in_a_middle_list_is_answered_once_and_neighbours_stay_apart() {
    let list = |name: &str, more: &str| format!("Exhibitor,Hall\n{name},1\nBolt Bros Inc,1\n{more}");
    let folder = Folder::with(&[
        ("Expo 2023.csv", &list("Norvale Packaging", "Tessel Labs,1\nTassel Labs,2\nStudio 21 Ltd,2\nOrbix Films,3")),
        ("Expo 2024.csv", &list("Norvale Pakaging", "Tassel Labs,2\nStudio 22 Ltd,2\nOrbex Films Inc,3")),
        ("Expo 2025.csv", &list("Norvale Packaging", "")),
    ]);
    folder.run("init . --close 2023=2023-03-16 --close 2024=2024-03-14 --close 2025=2025-03-13").expect(0);
    folder.run("init . --aliases --accept").expect(0).says(&["1 mistyped name"]);
    folder.replace("aliases.csv", "Orbex Films Inc,,", "Orbex Films Inc,Orbex Films Inc,");
    folder.run("init . --force").expect(0).says(&["Expo 2023 6 = 3 + 3; Expo 2024 5 = 2 + 3"]);
}

#[test]
fn lists_on_which_many_names_are_a_letter_apart_are_neither_stopped_nor_merged() {
    let list = |first: u8| table("Exhibitor,Hall", 12, |n| format!("Studio {} Works,1", char::from(first + n as u8)));
    let folder = Folder::with(&[CALENDAR, ("Expo 2023.csv", &list(b'A')), ("Expo 2024.csv", &list(b'B'))]);
    folder.run("init .").expect(0).says(&["Expo 2023 12 = 11 + 1"]);
    folder.run("init . --aliases --accept").expect(0);
    assert_eq!(answers(&folder), ["/"]);
}

/// Each of the floor plan's names in 2024 is one letter from two accounts.
fn mistyped(deals: &str) -> Folder {
    let names =
        ["Zephanth Labs Inc.", "Zephynth Labs Ltd", "Sorvanth Films", "Sorvynth Films", "Quilant Co", "Quilent Co"];
    let accounts = table("Account ID,Account Name,Created Date", 6, |n| format!("A{},{},2020-01-01", n + 1, names[n]));
    let before = table("Edition,Stand,Company", 6, |n| format!("Expo 2023,S{n},{}", names[n]));
    let after = ["Zephnth Labs Ltd", "Sorvanth Films", "Sorvnth Films", "Quilnt Co"]
        .map(|name| format!("Expo 2024,S,{name}\n"));
    let folder = Folder::with(&[CALENDAR, ("accounts.csv", &accounts), ("plan.csv", &(before + &after.concat()))]);
    folder.write("deals.csv", format!("Deal ID,Account ID,Stage,Edition,Created Date\n{deals}"));
    folder.run("init .").expect(0);
    folder.append("leakcheck.toml", "[features]\nn = { table = 'floor_plan', agg = 'count' }");
    folder
}

/// The `Account` and `Suggested` cells of the alias file.
fn answers(folder: &Folder) -> Vec<String> {
    cells(&folder.read("aliases.csv"))[1..].iter().map(|line| format!("{}/{}", line[1], line[3])).collect()
}

#[test]
fn the_legal_form_and_a_missing_stand_choose_the_suggestion_and_a_tie_has_none() {
    let folder = mistyped("D1,A1,Closed Lost,Expo 2024,2024-06-01\nD2,A5,Closed Lost,Expo 2024,2024-06-01\n");
    assert_eq!(answers(&folder), ["/A2", "/A4", "/"]);
    folder.run("init . --aliases --accept").expect(0).says(&["2 mistyped names", "meant by 1 name"]);
    assert_eq!(answers(&folder), ["A2/", "A4/", "/"]);
    folder.replace("aliases.csv", "Quilnt Co,,", "Quilnt Co,A6,");
    assert_eq!(built(&folder, "", "churned"), ["1", "0", "0", "0", "1", "0"]);
}

#[test]
fn a_won_deal_with_no_stand_settles_a_typo_unless_two_accounts_have_one() {
    let won = |accounts: &[usize]| {
        mistyped(&String::from_iter(accounts.iter().map(|n| format!("D{n},A{n},Closed Won,Expo 2024,2024-06-01\n"))))
    };
    assert_eq!(built(&won(&[2, 3, 4, 6]), "", "churned"), ["1", "0", "0", "0", "1", "0"]);
    // A1 is an Inc., and A3 has its stand.
    assert_eq!(answers(&won(&[1, 3, 5, 6])), ["/A2", "/A4", "/"]);
}

#[test]
fn a_name_that_a_guessed_code_page_keeps_from_joining_stops_the_run() {
    let list = |rows: usize, first: &str| {
        table("Exhibitor,Hall", rows, |n| if n == 0 { format!("{first},1") } else { format!("Firm No{n},1") })
    };
    let saved = |page: &'static encoding_rs::Encoding, text: String| page.encode(&text).0.into_owned();
    for (page, typed) in [
        (encoding_rs::UTF_8, "Łeba Złoto"),
        (encoding_rs::UTF_8, "Leba Zloto"),
        (encoding_rs::WINDOWS_1250, "ŁEBA ZŁOTO"),
    ] {
        let folder = Folder::with(&[CALENDAR]);
        folder.write("Expo 2023.csv", saved(page, list(100, typed)));
        folder.write("Expo 2024.csv", saved(encoding_rs::WINDOWS_1250, list(80, "Łeba Złoto")));
        folder.run("init .").expect(0);
        folder.run("audit .").refuses(&["line 2", "encoding = \"windows-1250\""]);
        folder.edit("leakcheck.toml", |config| format!("encoding = 'windows-1250'\n{config}"));
        folder.run("audit .").says(&["Expo 2023 100 = 80 + 20"]);
    }
    let western = Folder::with(&[CALENDAR, ("Expo 2023.csv", &list(100, "Søren Frères"))]);
    western.write("Expo 2024.csv", saved(encoding_rs::WINDOWS_1252, list(80, "Søren Frères")));
    western.run("init .").expect(0).says(&["Expo 2023 100 = 80 + 20"]);
}

#[test]
fn only_won_deals_are_stands_and_the_end_of_rebooking_settles_an_edition() {
    let deals = "Deal ID,Account ID,Stage,Edition,Created Date
        D1,A1,Closed Won,Expo 2023,2022-05-01
        D2,A2,Closed Won,Expo 2023,2022-05-01
        D3,A3,Closed Lost,Expo 2023,2022-05-01
        D4,A1,Closed Won,Expo 2024,2023-05-01
        D5,A2,Closed Lost,Expo 2024,2023-11-01";
    let accounts = ACCOUNTS.1.replace("2024-06-01", "2020-01-01");
    let files = [CALENDAR, ("accounts.csv", &accounts), ("deals.csv", deals)];
    let folder = initialised(&files, "n = { table = 'opportunity', agg = 'count' }");
    folder.run("build -o -").refuses(&["rebooking_days"]);
    folder.replace("leakcheck.toml", "# rebooking_days", "rebooking_days");
    assert_eq!(built(&folder, "", "churned"), ["0", "1"]);
    folder.replace("editions.csv", "Expo 2024,", "Expo 2022,").replace("editions.csv", "2024-03-14", "2022-03-14");
    folder.run("build -o -").refuses(&["add the next edition to the calendar"]);
    folder
        .write("editions.csv", CALENDAR.1)
        .edit("leakcheck.toml", |config| format!("exported_at = 2025-01-01\n{config}"));
    folder.run("build -o -").expect(0).says(&["Expo 2024 (1 row): rebooking is over", "add the next edition"]);
    // A3's lost deal is still a row for features.
    assert_eq!(built(&folder, "--at 2023-12-01", "n"), ["1", "1", "1", "0", "0"]);
    folder.replace("leakcheck.toml", "[\"Closed Won\"]", "\"Signed\"");
    folder.run("build -o -").refuses(&["never holds Signed"]);
}

#[test]
fn deals_in_several_currencies_give_a_report_that_does_not_add_them() {
    let accounts = table("Id,Name,CreatedDate", 60, |n| format!("A{n},Firm No{n},2020-01-{:02}", n % 9 + 1));
    let header = "Deal ID,Account ID,Stage,Edition,Amount,Amount in company currency,Sqm,Currency,Created Date";
    let deals = table(header, 100, |n| {
        let (year, (amount, currency)) = (2023 + n / 60, [(100, "GBP"), (19_000, "JPY")][n % 2]);
        format!("D{n},A{},Closed Won,Expo {year},{amount},100,{},{currency},{}-05-01", n % 60, n % 7, year - 1)
    });
    let folder = Folder::with(&[CALENDAR, ("accounts.csv", &accounts), ("deals.csv", &deals)]);
    folder.run("init .").expect(0);
    folder.edit("leakcheck.toml", |config| format!("exported_at = 2024-06-01\n{config}"));
    folder.run("audit .").says(&["Expo 2023 60 = 40 + 20", "Sums of `opportunity.Amount` across currencies"]);
    let report = folder.report("audit .");
    let names = report["features"].as_array().unwrap().iter().map(|feature| feature["name"].as_str().unwrap());
    let sums: Vec<&str> = names.filter_map(|name| name.strip_suffix(".edition_sum")).collect();
    assert_eq!(sums.len(), 2);
    assert!(sums.contains(&"opportunity.Amount in company currency") && sums.contains(&"opportunity.Sqm"));

    folder.append("leakcheck.toml", "[money]\nvalue = 'Amount'\ncontact_cost = 1\nsave_rate = 0.3");
    folder.run("audit .").refuses(&["`money.value` would mix"]);
    folder.replace("leakcheck.toml", "'Amount'", "'Amount in company currency'");
    assert_eq!(folder.report("audit .")["money"]["assumptions"]["value"], 100.0);
    let train = table("Account ID,Edition,worth,currency", 60, |n| format!("A{n},Expo 2023,5,{}", ["£", "€"][n % 2]));
    folder.write("train.csv", train).replace("leakcheck.toml", "'Amount in company currency'", "'worth'");
    folder.run("audit . --train train.csv").refuses(&["train.csv, line 3", "`£` and `€`"]);
}

const COMPANIES: (&str, &str) = (
    "c.csv",
    "Record ID,Company name,Industry,Score,Create Date\n91,One,Print,9,2020-01-01 09:00\n92,Two,Food,5,2020-01-01 09:00",
);

#[test]
fn a_wide_history_is_read_and_rewound() {
    let wide = "Record ID,Company name,Aktuell,Datum,Wert 1,Datum 1,Wert 2,Datum 2
        91,One,9,2025-05-02 11:30,7,2025-02-01 10:00,3,2020-01-01 09:00
        92,Two,5,2025-04-01 10:00,,,,";
    let folder = initialised(&[COMPANIES, ("score-history.csv", wide)], "s = { table = 'account', column = 'Score' }");
    assert_eq!(built(&folder, "--at 2025-03-01", "s"), ["7", ""]);
    folder.run("rewind . --at 2025-03-01 -o then").expect(0);
    let rewound = folder.read("then/score-history.csv");
    assert_eq!(Vec::from_iter(rewound.lines().skip(1)), ["91,One,7,2025-02-01 10:00,3,2020-01-01 09:00,,"]);
}

#[test]
fn the_zone_in_a_wide_historys_header_is_honoured() {
    let wide = "Record ID,Score Current Value,Change Date (US/Eastern),Value (1),Change Date (US/Eastern) (1)
        91,9,2025-03-01 21:00,3,2020-01-01 09:00
        92,5,2025-03-01 18:00,4,2020-01-01 09:00";
    let folder = initialised(&[COMPANIES, ("h.csv", wide)], "s = { table = 'account', column = 'Score' }");
    // 21:00 in New York is the next day in UTC.
    assert_eq!(built(&folder, "--at 2025-03-01", "s"), ["3", "5"]);
    folder.replace("leakcheck.toml", "timezone = \"US/Eastern\"", "");
    folder.run("build -o - --at 2025-03-01").refuses(&["timezone = \"US/Eastern\""]);
}

#[test]
fn a_value_older_than_a_full_wide_history_is_unknown() {
    let header: String = (1..20).map(|n| format!(",Value ({n}),Change Date ({n})")).collect();
    let full: String = (1..20).map(|n| format!(",{n},2025-04-{:02} 10:00", 21 - n)).collect();
    let wide = format!(
        "Record ID,Score Current Value,Change Date{header}\n91,9,2025-05-02 11:30{full}\n92,5,2020-01-01 09:00{}",
        ",,".repeat(19)
    );
    let folder = initialised(&[COMPANIES, ("h.csv", &wide)], "");
    folder.run("rewind . --at 2025-03-01 -o then").expect(0).says(&["account.Score"]);
    folder.append("leakcheck.toml", "s = { table = 'account', column = 'Score' }");
    assert_eq!(built(&folder, "--at 2025-04-03", "s"), ["18", "5"]);
}

#[test]
fn the_dataverse_log_is_read_in_labels_and_rewound() {
    let id = |n: usize| format!("3f2a9c10-5b1e-ee11-8f6d-000d3a00000{n}");
    let accounts = format!(
        "(Do Not Modify) Account,Account Name,Relationship Type,Health Score,Created On\n{},One,Lapsed,1,2020-01-01\n{},Two,Customer,8,2020-01-01",
        id(1),
        id(2)
    );
    let save = |n: usize, at: &str, changes: &[(&str, u8, u8)]| {
        let change = |(name, old, new): &(&str, u8, u8)| serde_json::json!({"logicalName": name, "oldValue": old.to_string(), "newValue": new.to_string()});
        let json = serde_json::json!({"changedAttributes": Vec::from_iter(changes.iter().map(change))});
        format!("{at}T10:00:00Z,{},\"{}\"\n", id(n), json.to_string().replace('"', "\"\""))
    };
    let log = [
        "createdon,_objectid_value,changedata\n".into(),
        save(2, "2024-01-05", &[("customertypecode", 8, 3), ("new_healthscore", 2, 8)]),
        save(1, "2025-04-07", &[("customertypecode", 3, 12), ("new_healthscore", 6, 1)]),
        format!("2025-04-09T10:00:00Z,{},\n", id(1)),
    ];
    let features =
        "t = { table = 'account', column = 'Relationship Type' }\nh = { table = 'account', column = 'Health Score' }";
    let folder = initialised(&[("a.csv", &accounts), ("log.csv", &log.concat())], features);
    assert_eq!(built(&folder, "--at 2025-03-01", "t"), ["Customer", "Customer"]);
    assert_eq!(built(&folder, "--at 2025-03-01", "h"), ["6", "8"]);
    folder.run("rewind . --at 2025-03-01 -o then").expect(0);
    assert_eq!(folder.read("then/log.csv"), log[..2].concat());
    let stated = "since = 2020-01-01\nchanges = ";
    folder.replace("leakcheck.toml", "changes = ", stated);
    folder.run("rewind . --at 2023-03-01 -o early").expect(0).says(&["account.Relationship Type"]);
    folder.run("build -o - --at 2023-03-01").says(&["account.customertypecode", "`8`", "`codes`"]);
    folder.replace("leakcheck.toml", "changes = ", "codes = { customertypecode = { 8 = 'Prospect' } }\nchanges = ");
    assert_eq!(built(&folder, "--at 2023-03-01", "t"), ["Customer", "Prospect"]);
    folder.append("log.csv", &save(3, "2024-01-05", &[("statecode", 0, 1)]));
    let shared = folder.run("build -o - --at 2023-03-01").says(&["for other tables than account"]);
    assert!(!shared.stderr.contains("`codes`") && !shared.stderr.contains("is not in the table"), "{}", shared.stderr);
}

#[test]
fn a_history_keyed_by_name_proves_nothing_of_namesakes() {
    let log = "Account Name,Field / Event,Old Value,New Value,Edit Date
        Tessel Labs GmbH,Industry,Toys,Food,2024-07-01 10:00
        Norvale Packaging Ltd,Industry,Paper,Print,2025-04-07 10:15";
    let folder = initialised(&[ACCOUNTS, ("h.csv", log)], "i = { table = 'account', column = 'Industry' }");
    assert_eq!(built(&folder, "--at 2025-03-01", "i"), ["Paper", "Food", "Food", "Print", "Print"]);
    folder.append("h.csv", "Twin Works,Industry,Toys,Print,2025-04-08 10:00\n");
    folder.run("rewind . --at 2025-03-01 -o then").expect(0).says(&["account.Industry", "2 rows"]);
    assert_eq!(folder.read("then/h.csv").matches("Industry").count(), 1);
}

#[test]
fn look_alikes_of_outcomes_calendars_and_creation_times_are_not_taken() {
    let folder = Folder::with(&[
        ACCOUNTS,
        ("s.csv", "subscription_id,account_id,churn_flag\nS1,A1,0\nS2,A2,1"),
        ("report1798453206170.csv", "Ticket ID,subscription_id,_loaded_at\nT1,S1,2025-01-01\nT2,S1,2025-01-02"),
        ("m.csv", "Name,End Date,Budgeted Cost\nSpring mail,2024-04-01,100"),
        ("brief.pdf", "text"),
    ]);
    folder.run("init .").expect(0).says(&["m.csv is not used", "brief.pdf", "table ticket"]);
    let config = folder.read("leakcheck.toml");
    assert!(config.contains("via = \"s.subscription_id\""));
    assert!(["\n[outcomes]", "\n[editions]", "created = \"_loaded_at\""].iter().all(|wrong| !config.contains(wrong)));
}

#[test]
fn a_training_table_keyed_by_name_is_audited_with_a_sanity_check() {
    let accounts = table("Id,Name,Industry,CreatedDate", 60, |n| {
        format!("A{n},Firm No{n} Ltd,I{},2020-01-{:02}", n % 2, n % 9 + 1)
    });
    let train = table("company,edition,size,churned", 60, |n| {
        format!("FIRM NO{n},Expo 2023,{},{}", n % 7, u8::from(n % 3 == 0))
    });
    let folder = Folder::with(&[CALENDAR, ("a.csv", &accounts), ("train.csv", &train)]);
    folder.run("init . --train train.csv").expect(0).says(&["Expo 2023 60 = 40 + 20"]);
    folder
        .run("snapshot . --at 2023-03-17T01:30:00")
        .expect(0)
        .says(&["missed the cutoff of Expo 2023 by under 2 hours"]);
    folder.run("audit . --html page.html").says(&["Expo 2023 60 = 40 + 20", "A snapshot missed the cutoff"]);
    assert!(folder.read("page.html").contains("<td>60</td><td>40</td><td>20</td>"));
    folder.run("snapshot . --at 2023-03-16").expect(0).says(&["It will serve the cutoff of Expo 2023."]);
    folder.run("audit . -- true").refuses(&["keyed by account id"]);
}

#[test]
fn a_stray_mark_after_a_stage_or_an_edition_loses_no_renewal() {
    let deals = "Deal ID,Account ID,Stage,Edition,Created Date
        D1,A1,Closed Won,Expo 2023,2022-05-01
        D2,A2,Closed Won,Expo 2023,2022-05-01
        D3,A3,Closed Won,Expo 2023,2022-05-01
        D4,A1,Closed Won,Expo 2024,2023-05-01
        D5,A2,Closed Won,Expo 2024,2023-05-01";
    let folder =
        initialised(&[CALENDAR, ACCOUNTS, ("deals.csv", deals)], "n = { table = 'opportunity', agg = 'count' }");
    folder.replace("deals.csv", "A1,Closed Won,Expo 2024", "A1,Closed Won.,Expo 2024");
    folder.replace("deals.csv", "A2,Closed Won,Expo 2024", "A2,Closed Won,EXPO-2024.");
    assert_eq!(built(&folder, "", "churned"), ["0", "0", "1"]);
}
