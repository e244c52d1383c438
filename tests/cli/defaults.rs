//! What `init` and an audit make of times, labels and questions, with no edit to the config.

use chrono::{Days, NaiveDate};
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::{Folder, findings, item, number, ruling, seeded, table};

const CUTOFF: u64 = 365;
const EXPORTED: u64 = 500;

fn day(days: u64) -> String {
    (NaiveDate::from_ymd_opt(2023, 3, 10).unwrap() + Days::new(days)).to_string()
}

/// The day on which a donor stops, and those of their gifts.
type Donor = (u64, Vec<u64>);

/// `row` gives a donor's `churned,x` in the training table, if they are in it.
fn charity(cutoff: &str, row: impl Fn(&Donor) -> Option<(bool, usize)>) -> Folder {
    let mut random = seeded(5);
    let draw = |_| {
        let (end, gap) = (random.random_range(100..1000), random.random_range(20..120));
        let gifts =
            std::iter::successors(Some(random.random_range(30..60)), |day| Some(day + random.random_range(1..gap)));
        (end, gifts.take_while(|&day| day < end.min(EXPORTED)).collect())
    };
    let donors: Vec<Donor> = (0..900).map(draw).collect();
    let donor = |id: usize| {
        let cancelled = Some(donors[id].0).filter(|&end| end < EXPORTED).map(day).unwrap_or_default();
        format!("D{id},{},{},{cancelled}", day(id as u64 % 29), id % 3)
    };
    let (mut gifts, mut train) =
        ("donor_id,gift_date,pledge,currency\n".to_string(), "donor_id,as_of,churned,x\n".to_string());
    for (id, donor) in donors.iter().enumerate() {
        gifts
            .extend(donor.1.iter().map(|&at| format!("D{id},{},{},{}\n", day(at), at % 7 + 1, ["GBP", "EUR"][id % 2])));
        train.extend(row(donor).map(|(churned, x)| format!("D{id},{cutoff},{},{x}\n", u8::from(churned))));
    }
    let folder = Folder::with(&[
        ("donors.csv", &table("donor_id,created_at,band,cancelled_at", donors.len(), donor)),
        ("gifts.csv", &gifts),
        ("train.csv", &train),
    ]);
    folder.run("init . --train train.csv").expect(0);
    folder
}

fn gifts_in(donor: &Donor, days: std::ops::RangeInclusive<u64>) -> usize {
    donor.1.iter().filter(|day| days.contains(day)).count()
}

fn honest(donor: &Donor) -> Option<(bool, usize)> {
    (donor.0 > CUTOFF).then(|| (donor.0 <= CUTOFF + 90, gifts_in(donor, 0..=CUTOFF)))
}

fn question_ids(report: &Value) -> Vec<&str> {
    report["questions"].as_array().unwrap().iter().map(|question| question["id"].as_str().unwrap()).collect()
}

#[test]
fn a_time_of_cancellation_is_blank_until_it_happens() {
    let folder = charity(&day(CUTOFF), honest);
    assert_eq!(folder.report("audit")["passed"], true);
    folder.run(&format!("rewind . --at {} -o past", day(CUTOFF))).expect(0);
    let cancelled =
        |file: &str| Vec::from_iter(crate::support::cells(&folder.read(file))[1..].iter().map(|row| row[3].clone()));
    let by_then = cancelled("donors.csv").into_iter().map(|at| if at <= day(CUTOFF) { at } else { String::new() });
    assert_eq!(cancelled("past/donors.csv"), Vec::from_iter(by_then));
}

#[test]
fn a_label_that_the_past_had_decided_fails_without_replay() {
    let gone =
        charity(&day(CUTOFF), |donor| Some((donor.0 <= CUTOFF + 90, gifts_in(donor, 0..=CUTOFF)))).report("audit");
    assert_eq!(gone["gate"]["failing_checks"], json!(["decided-before-cutoff"]));
    assert!(
        findings(&gone, "decided-before-cutoff")[0].contains("cancelled_at") && number(&gone["auc"]["honest"]) < 0.65
    );
    let looks_back = |donor: &Donor| Some((gifts_in(donor, EXPORTED - 89..=EXPORTED) == 0, donor.1.len()));
    let report = charity(&day(EXPORTED), looks_back).report("audit");
    assert!(report["passed"] == false && findings(&report, "decided-before-cutoff")[0].contains("looks back"));
}

#[test]
fn a_month_means_its_end_and_its_first_day_is_asked_about() {
    let to_the_end = |donor: &Donor| (donor.0 > 387).then(|| (donor.0 <= 477, gifts_in(donor, 0..=387)));
    assert_eq!(day(387), "2024-03-31");
    assert_eq!(ruling(&charity("2024-03", to_the_end).report("audit"), "x"), "clean keep");
    let folder = charity("2024-03-01", to_the_end);
    let report = folder.report("audit");
    assert!(report["passed"] == false && question_ids(&report) == ["cutoff_is"], "{}", report["questions"]);
    folder.run("answer . cutoff_is=period-end").expect(0);
    assert_eq!(folder.report("audit")["passed"], true);
}

#[test]
fn an_answer_is_checked_kept_with_the_comments_and_never_asked_again() {
    let pledged = |donor: &Donor| donor.1.iter().filter(|&&at| at <= CUTOFF).map(|at| *at as usize % 7 + 1).sum();
    let folder = charity(&day(CUTOFF), |donor| honest(donor).map(|row| (row.0, pledged(donor))));
    let more = "\n# Agreed with finance.\n[features]\nx = { table = 'gifts', column = 'pledge', agg = 'sum' }\n";
    folder.append("leakcheck.toml", more);
    let before = folder.read("leakcheck.toml");
    folder.run("answer . edited.gifts=no edited.gfits=no").refuses(&["no table `gfits`", "gifts"]);
    folder.run("answer . edited.gifts=perhaps").refuses(&["neither yes nor no"]);
    folder.run("answer . edited.gifts=no edited.gifts=yes").refuses(&["answered both"]);
    folder.run("answer . timezone=London").refuses(&["Europe/London"]);
    folder.run("answer . changes.gifts.nothing=no").refuses(&["nothing"]);
    assert_eq!(folder.read("leakcheck.toml"), before);
    assert!(question_ids(&folder.report("audit")).contains(&"amount.gifts.pledge"));
    folder.run("answer . edited.gifts=no changes.gifts.currency=no amount.gifts.pledge=no").expect(0);
    for again in ["", " --force"] {
        folder.run(&format!("init . --train train.csv{again}")).expect(0);
        let config = folder.read("leakcheck.toml");
        assert!(config.contains("append_only = true") && config.contains("# Agreed with finance."), "{config}");
        assert!(folder.read("rules.toml").contains("gifts.currency"));
        assert!(question_ids(&folder.report("audit")).iter().all(|id| !id.contains("gifts")));
    }
    folder.run("answer . amount.gifts.pledge=yes").expect(0);
    folder.run("audit").refuses(&["several currencies"]);
}

#[test]
fn a_flat_table_is_sent_to_scan_which_claims_no_proof() {
    let row = |row: usize| format!("{},{},{}", row % 7, row % 11, u8::from(row.is_multiple_of(3)));
    let folder = Folder::with(&[("flat.csv", &table("visits,seats,churned", 300, row))]);
    folder.run("init .").refuses(&["leakcheck scan"]);
    let run = folder.run("scan flat.csv --target churned").expect(0).says(&["NOTHING FOUND", "leakcheck init"]);
    assert!(!run.stdout.contains("PASSED") && !run.stdout.contains("keep"), "{}", run.stdout);
    assert_eq!(item(&folder.report("scan flat.csv --target churned"), "seats")["remedy"], "investigate");
}
