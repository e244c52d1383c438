//! From a folder of exports to a first audit.

use crate::fixture::LEAKS;
use crate::support::{Folder, item, number};

#[test]
fn finds_the_fixtures_leaks_with_no_edit_whatever_the_files_are_called() {
    let folder = Folder::copy_of("fixtures/expo");
    ["leakcheck.toml", "rules.toml"].iter().for_each(|file| std::fs::remove_file(folder.path(file)).unwrap());
    for (number, file) in
        ["Account", "AccountHistory", "Opportunity", "OpportunityFieldHistory", "floor_plan", "editions", "outcomes"]
            .iter()
            .enumerate()
    {
        std::fs::rename(folder.path(&format!("{file}.csv")), folder.path(&format!("extract ({number}).csv"))).unwrap();
    }
    folder.run("init .").expect(0);
    let active = |file| folder.read(file).lines().filter(|line| !line.starts_with('#')).collect::<String>();
    assert!(
        ["append_only", "since", "tracked", "written"]
            .iter()
            .all(|vouch| !(active("leakcheck.toml") + &active("rules.toml")).contains(vouch))
    );
    let report = folder.report("audit");
    LEAKS.iter().for_each(|name| assert_eq!(item(&report, name)["verdict"], "leak", "{name}"));
    let questions = report["questions"].as_array().unwrap();
    for question in questions {
        let [id, answer] = [&question["id"], &question["answers"][0]].map(|text| text.as_str().unwrap());
        folder.run(&format!("answer . {id}={answer}")).expect(0);
    }
    let answered = folder.report("audit");
    LEAKS.iter().for_each(|name| assert_eq!(item(&answered, name)["verdict"], "leak", "{name}"));
    assert!(number(&answered["gate"]["proved"]) > number(&report["gate"]["proved"]));
    assert!(
        answered["questions"].as_array().unwrap().iter().all(|new| questions.iter().all(|old| old["id"] != new["id"]))
    );
}

/// Runs `init`, and gives the values of one generated feature on 1 March 2025.
fn rebuilt(files: &[(&str, &str)], feature: &str) -> Vec<String> {
    let folder = Folder::with(files);
    folder.run("init .").expect(0);
    if folder.read("leakcheck.toml").contains("tables.opportunity.history") {
        folder.run("answer . since.opportunity=2025-01-01").expect(0);
    }
    let run = folder.run("build -o - --at 2025-03-01").expect(0);
    let rows = crate::support::cells(&run.stdout);
    let column = rows[0]
        .iter()
        .position(|name| name == feature)
        .unwrap_or_else(|| panic!("{}{}", folder.read("leakcheck.toml"), run.stderr));
    rows[1..].iter().map(|row| row[column].clone()).collect()
}

const ACCOUNTS: (&str, &str) =
    ("a.csv", "ID,NAME,INDUSTRY\n001Ab00000Xy1aBIAR,First,Retail\n001Ab00000Xy1abIAB,Second,Energy");
const OPPORTUNITIES: (&str, &str) = (
    "b.csv",
    "Id,IsDeleted,AccountId,StageName,Amount,CloseDate,CreatedDate
     006Ab00000Qr5tUIAR,0,001Ab00000Xy1aBIAR,Closed Won,200,2025-05-02 00:00:00,2025-01-17 09:12:44
     006Ab00000Qr5tuIAB,0,001Ab00000Xy1abIAB,Open,100,2025-09-30 00:00:00,2025-01-18 16:01:02",
);

#[test]
fn salesforce_stage_history_and_the_history_report() {
    let stages = "Id,OpportunityId,CreatedDate,StageName,Amount,CloseDate
        008Ab00000Gg001IAB,006Ab00000Qr5tUIAR,2025-01-17 09:12:44,Open,200,2025-06-30 00:00:00
        008Ab00000Gg002IAB,006Ab00000Qr5tUIAR,2025-05-02 11:30:05,Closed Won,200,2025-05-02 00:00:00
        008Ab00000Gg003IAB,006Ab00000Qr5tuIAB,2025-01-18 16:01:02,Open,100,2025-09-30 00:00:00";
    assert_eq!(
        rebuilt(&[ACCOUNTS, OPPORTUNITIES, ("c.csv", stages)], "opportunity.CloseDate"),
        ["2025-06-30", "2025-09-30"]
    );
    let report = "\"Opportunity ID\",\"Edited By\",\"Field / Event\",\"Old Value\",\"New Value\",\"Edit Date\"
        \"006Ab00000Qr5tU\",\"Sales desk\",\"Created.\",\"\",\"\",\"1/17/2025 9:12 AM\"
        \"006Ab00000Qr5tU\",\"Sales desk\",\"Amount\",\"GBP 1,150.00\",\"GBP 200.00\",\"4/7/2025 10:15 AM\"

        \"Renewals\"
        \"Confidential Information - Do Not Distribute\"";
    assert_eq!(rebuilt(&[ACCOUNTS, OPPORTUNITIES, ("c.csv", report)], "opportunity.Amount"), ["1150", "100"]);
}

#[test]
fn hubspot_records_with_long_property_history() {
    let companies = "Record ID,Company name,Industry\n9100000021,First,Retail\n9100000022,Second,Energy";
    let deals = "Record ID,Deal Name,Deal Stage,Create Date,Associated Company IDs\n18200000011,One,closedwon,2025-01-17 09:12,9100000021;9100000022\n18200000012,Two,open,2025-04-17 09:12,9100000021";
    let history = "deal_id,timestamp,source,name,value\n18200000011,2025-01-17 09:12:44.120,CRM_UI,dealstage,open\n18200000011,2025-05-02 11:30:05.904,CRM_UI,dealstage,closedwon";
    assert_eq!(
        rebuilt(&[("a.csv", companies), ("b.csv", deals), ("c.csv", history)], "opportunity.Deal Stage"),
        ["open", "open"]
    );
}

#[test]
fn hubspots_long_history_is_blank_before_a_first_revision_unless_it_may_have_lost_some() {
    let companies = "Record ID,Company name\n9100000021,First\n9100000022,Second";
    let deals = "Record ID,Deal Stage,Amount,Create Date,Associated Company IDs\n11,open,7,2025-01-17 09:12,9100000021\n12,open,9,2025-01-18 09:12,9100000022";
    let history = "deal_id,timestamp,source,name,value\n11,2025-01-17 09:12:44,CRM_UI,amount,7\n12,2025-05-02 11:30:05,CRM_UI,amount,9";
    assert_eq!(rebuilt(&[("a.csv", companies), ("b.csv", deals), ("c.csv", history)], "opportunity.Amount"), ["7", ""]);
    let full = (0..19)
        .fold(history.to_string(), |all, day| format!("{all}\n12,2025-04-{} 10:00:00,API,amount,{day}", 10 + day));
    let folder = Folder::with(&[("a.csv", companies), ("b.csv", deals), ("c.csv", &full)]);
    folder.run("init .").expect(0);
    folder.run("build -o - --at 2025-03-01").says(&["Left out", "opportunity.Amount"]);
}

#[test]
fn warehouse_versions_with_and_without_a_current_table() {
    let dbt = "id,industry,dbt_scd_id,dbt_valid_from,dbt_valid_to\n001Ab00000Xy1aBIAR,Food,5d,2024-01-01 09:00:00,2025-04-07 10:15:30\n001Ab00000Xy1aBIAR,Retail,7b,2025-04-07 10:15:30,\n001Ab00000Xy1abIAB,Energy,8c,2024-01-01 09:00:00,";
    let fivetran = dbt
        .replace("dbt_scd_id,dbt_valid_from,dbt_valid_to", "_fivetran_synced,_fivetran_start,_fivetran_end")
        .replace("10:15:30\n", "10:15:29.999\n")
        .replace(",\n", ",9999-12-31 23:59:59.999\n")
        + "9999-12-31 23:59:59.999";
    for versions in [dbt, &fivetran] {
        assert_eq!(rebuilt(&[ACCOUNTS, ("v.csv", versions)], "account.INDUSTRY"), ["Food", "Energy"]);
        assert_eq!(rebuilt(&[("v.csv", versions)], "account.industry"), ["Food", "Energy"]);
    }
}

#[test]
fn dated_snapshots_in_a_column_or_in_file_names() {
    let earlier = ACCOUNTS.1.replace("Retail", "Food");
    assert_eq!(
        rebuilt(&[("accounts_2025-02-01.csv", &earlier), ("accounts_2025-06-01.csv", ACCOUNTS.1)], "account.INDUSTRY"),
        ["Food", "Energy"]
    );
    let daily = "snapshot_date,account_id,industry\n2025-02-01,001Ab00000Xy1aBIAR,Food\n2025-02-01,001Ab00000Xy1abIAB,Energy\n2025-06-01,001Ab00000Xy1aBIAR,Retail";
    assert_eq!(rebuilt(&[ACCOUNTS, ("s.csv", daily)], "account.INDUSTRY"), ["Food", "Energy"]);
}

#[test]
fn says_what_it_could_not_work_out_and_the_offered_calendar_works() {
    let plan = "Event Name,CompanyNumber,Booth Label,Date Assigned\nExpo 23,7,501,2022-10-01\nExpo 23,8,502,2022-10-01\nExpo 24,7,501,2024-06-01";
    let folder = Folder::with(&[("plan.csv", plan), ("notes.txt", "<html>"), ("lookup.csv", "Code,Meaning\nA,Aisle")]);
    folder.run("init .").expect(0).says(&["When each show closed", "notes.txt", "lookup.csv is not used"]);
    folder.edit("leakcheck.toml", |config| {
        let dated = config.replacen("YYYY-MM-DD", "2023-03-10", 1).replacen("YYYY-MM-DD", "2024-03-10", 1);
        dated.lines().skip(1).map(|line| line.trim_start_matches("# ").to_string() + "\n").collect()
    });
    assert!(folder.build("").starts_with("7,Expo 23,0,1"));
}

#[test]
fn the_named_training_table_is_described_under_model() {
    let train = "acct,as_of_day,churned_last_year,label
        001Ab00000Xy1aBIAR,2025-03-01,0,1
        001Ab00000Xy1abIAB,2025-03-01,1,0";
    let folder = Folder::with(&[ACCOUNTS, OPPORTUNITIES, ("train.csv", train)]);
    folder.run("init . --train missing.csv").refuses(&["run the pipeline once"]);
    folder.run("init . --train train.csv").expect(0);
    let model = "[model]\nfile = \"train.csv\"\naccount = \"acct\"\ncutoff = \"as_of_day\"\ntarget = \"label\"";
    assert!(folder.read("leakcheck.toml").contains(model));
}

#[test]
fn parts_that_carry_the_date_of_their_export_are_one_table() {
    let account = |i: usize| format!("A{i},2024-03-14,{}", i % 2);
    for dates in [["2024_10_01_1727740800000_0", "2024_10_02_1727827200000_0"], ["2024-10-01-1", "2024-10-01-2"]] {
        let folder = Folder::with(&[("outcomes.csv", &crate::support::table("AccountId,Cutoff,Churned", 40, account))]);
        for name in dates {
            let invoice = |i: usize| format!("A{},2024-01-{:02},{i}", i % 40, 1 + i % 28);
            folder.write(
                &format!("invoice/{name}.csv"),
                crate::support::table("AccountId,CreatedDate,Amount", 60, invoice),
            );
        }
        folder.run("init .").expect(0).says(&["120 rows"]);
    }
}

#[test]
fn an_edition_may_stand_only_in_the_names_of_deals() {
    let deal = |i: usize| {
        let (account, year) = (i % 40, 2023 + i / 40);
        let stage = if year == 2024 && account < 10 { "Closed Lost" } else { "Closed Won" };
        format!("D{i},A{account},Firm {account} - Expo {year},{stage},100,{}-06-01", year - 1)
    };
    for closes in
        ["--close Expo-2023=2023-03-14 --close Expo-2024=2024-03-14", "--close 2023=2023-03-14 --close 2024=2024-03-14"]
    {
        let deals = crate::support::table("Id,AccountId,Deal Name,Deal Stage,Amount,CreatedDate", 80, deal);
        let accounts = crate::support::table("Id,Industry,CreatedDate,LastModifiedDate", 40, |i| {
            format!("A{i},x,2020-01-01,2024-06-01")
        });
        let folder = Folder::with(&[("deals.csv", &deals), ("accounts.csv", &accounts)]);
        folder.run(&format!("init . {closes}")).expect(0).says(&["40 = 30 + 10"]);
    }
}
