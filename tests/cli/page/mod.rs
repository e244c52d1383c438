//! The HTML report in real browsers. `cargo test -- --ignored page::` runs these, and fails if one is missing.

mod browser;

use std::process::Command;

use serde_json::{Value, json};

use crate::outputs::hostile;
use crate::support::{Folder, number};

const AUDIT: &str = "audit --train train_leaky.csv";
/// The CSS pixels on a sheet of US Letter, the shorter paper, inside margins of half an inch.
const PAGE_HEIGHT: f64 = 960.0;

#[test]
#[ignore = "needs Chromium"]
fn works_in_chromium() {
    use_pages(browser::chromium);
}

#[test]
#[ignore = "needs Firefox"]
fn works_in_firefox() {
    use_pages(browser::firefox);
}

fn use_pages(browser: fn(&Folder) -> Command) {
    let folder = Folder::demo(600, 1);
    let browser = browser(&folder);
    folder.replace("leakcheck.toml", "value = 14500", "value = 'spend'\ncurrency = '£'");
    let written = folder.report(&format!("{AUDIT} --html audit.html"));
    folder.run("scan train_leaky.csv --target Churned --html scan.html").expect(1);
    folder.run("demo . --trial --accounts 3000").expect(0);
    folder
        .run("uplift trial.csv --target churned --treatment offered --value 500 --cost 20 --html uplift.html")
        .expect(0);
    folder.write("hostile.html", hostile().run("scan t.csv --target y --html -").stdout);
    for (from, to) in
        [("cost = 1000", "cost = 400.5"), ("rate = 0.3", "rate = 0.333"), ("share = 0.1", "share = 0.127")]
    {
        folder.replace("leakcheck.toml", from, to);
    }
    let edited = folder.report(AUDIT);

    let seen = browser::drive(browser, &folder);
    assert_eq!(seen["errors"], json!([]));
    assert_eq!(
        seen["links"],
        json!({ "dead": [], "unique": true, "followed": true, "isBack": true, "addressed": true, "requests": 0 })
    );
    assert!(seen["table"]["sorted"].as_array().unwrap().iter().map(Value::as_str).is_sorted(), "{}", seen["table"]);
    assert_eq!(seen["table"]["found"], json!(["portal_sessions_90d"]));
    assert_eq!(seen["returning"], json!([true, true, true, true]));

    let money = &seen["money"];
    assert_agree(&money["written"], &written["money"]);
    assert_agree(&money["edited"], &edited["money"]);
    assert_eq!(money["unusable"], json!(vec![json!(["–", true, 1]); 4]));
    assert!(money["steady"] == true && money["marked"] == 1 && money["markedAfter"] == 0, "{money}");
    assert_eq!(money["reset"], money["written"]);

    let print = &seen["print"];
    assert!(print["filter"][0].as_str().unwrap().starts_with("Filtered by “leak”"), "{print}");
    assert!(print["cut"] == json!([]) && print["fields"] == 0 && number(&print["suspects"]) > 0.0, "{print}");
    assert!(print["sums"] == 1 && number(&print["height"]) < PAGE_HEIGHT, "{print}");

    for page in ["audit", "scan", "uplift"] {
        assert_eq!(seen["phone"][page], json!({ "overflow": 0, "broken": [], "cut": [] }), "{page}");
    }
    assert!(seen["hostile"]["images"] == 0 && seen["hostile"]["name"].as_str().unwrap().starts_with("</script><img"));
}

/// The page's figures are the command's.
#[track_caller]
fn assert_agree(shown: &Value, money: &Value) {
    let figures = [
        ("gap", "/gap"),
        ("cost", "/cost"),
        ("given.net", "/as_given/net"),
        ("honest.churners", "/honest/churners"),
        ("honest.each", "/honest/value_each"),
        ("honest.net", "/honest/net"),
        ("honest.bestNet", "/honest/max_profit/net"),
    ];
    for (cell, key) in figures {
        let figure: f64 = shown[cell].as_str().unwrap().replace([',', '£'], "").parse().unwrap();
        assert_eq!(figure, number(money.pointer(key).unwrap()), "{cell}");
    }
}
