//! The rows, labels and cutoffs of a training table.

use serde_json::{Value, json};

use crate::support::{Folder, findings};
use crate::unproved::{Account, portfolio};

/// Audits a table with so many copies of each account's row.
fn with_copies(copies: impl Fn(usize, &Account) -> usize) -> (Folder, Value) {
    let (folder, accounts) = portfolio(|_, _| String::new());
    let rows = accounts.iter().enumerate().map(|(i, a)| format!("{i},{},{}\n", a.churned, a.fit).repeat(copies(i, a)));
    let report = folder
        .write("t.csv", format!("Id,C,Fit\n{}", rows.collect::<String>()))
        .report("audit --train t.csv --offsets 0");
    (folder, report)
}

fn failing(folder: &Folder) -> Value {
    folder.report("audit --train t.csv --offsets 0")["gate"]["failing_checks"].clone()
}

#[test]
fn rows_may_be_chosen_by_what_was_known_and_not_by_their_outcome() {
    let honest: [fn(usize, &Account) -> usize; 3] =
        [|i, _| usize::from(i % 3 > 0), |_, a| usize::from(a.fit > 70.0), |i, _| 1 + usize::from(i % 9 == 0)];
    honest.into_iter().for_each(|copies| assert_eq!(with_copies(copies).1["passed"], true));
    let by_outcome: [fn(usize, &Account) -> usize; 3] = [
        |i, a| usize::from(a.churned || i % 2 == 0),
        |i, a| usize::from(i % 2 == 0 || a.churned == (a.fit < 80.0)),
        |_, a| 1 + usize::from(a.churned),
    ];
    by_outcome
        .into_iter()
        .for_each(|copies| assert_eq!(with_copies(copies).1["gate"]["failing_checks"], json!(["selected-rows"])));
    assert!(findings(&with_copies(honest[2]).1, "repeated-rows")[0].contains("334 rows"));
}

#[test]
fn rows_that_the_outcomes_lack_may_not_be_the_churners() {
    let (folder, _) = with_copies(|_, _| 1);
    let is_kept = |(n, line): &(usize, &str)| n % 2 == 0 || !line.ends_with("true");
    folder
        .edit("o.csv", |text| text.lines().enumerate().filter(is_kept).map(|(_, line)| format!("{line}\n")).collect());
    assert_eq!(failing(&folder), json!(["selected-rows"]));
}

#[test]
fn one_wrong_label_fails_in_every_format_until_it_is_waived() {
    let (folder, _) = with_copies(|_, _| 1);
    folder.edit("t.csv", |text| text.replacen("false", "true", 1));
    let formats = "audit --train t.csv --offsets 0 --html h --json j --sarif s --junit x --markdown m";
    let message = "disagree on 1 of 3,000 labels";
    folder.run(formats).expect(1).says(&["It is not proved", message]);
    assert!(
        ["h", "j", "s", "x", "m"].iter().all(|file| folder.read(file).contains(message))
            && folder.read("x").contains("failures=\"1\"")
    );
    folder.edit("leakcheck.toml", |config| format!("rules = 'rules.toml'\n{config}"));
    folder.write("rules.toml", "[[waive]]\nmatch = 'label-mismatch'\nreason = 'Corrected since.'");
    folder.run(formats).expect(0).says(&["Waived: Corrected since."]);
}

#[test]
fn a_tables_own_cutoffs_may_be_earlier_than_the_outcomes_and_not_later() {
    for (cutoff, checks) in
        [("2024-02-20", json!([])), ("2024-03-01", json!([])), ("2024-04-15", json!(["late-cutoffs"]))]
    {
        let (folder, _) = with_copies(|_, _| 1);
        folder.edit("t.csv", |text| text.replace('\n', &format!(",{cutoff}\n")).replacen(cutoff, "AsOf", 1));
        assert_eq!(failing(folder.append("leakcheck.toml", "[model]\ncutoff = 'AsOf'")), checks, "{cutoff}");
    }
}

#[test]
fn a_row_for_an_account_that_did_not_exist_yet_fails() {
    let (folder, _) = with_copies(|_, _| 1);
    folder
        .append("a.csv", "new,2024-02-01,2024-02-01,50,")
        .append("t.csv", "new,false,50")
        .append("o.csv", "new,false");
    assert_eq!(failing(&folder), json!([]));
    assert_eq!(failing(folder.replace("a.csv", "2024-02-01", "2024-05-01")), json!(["future-accounts"]));
}
