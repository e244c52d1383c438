//! The HTML report, in headless Chromium.

use std::process::Command;

use serde_json::Value;

use crate::outputs::hostile;
use crate::support::{Folder, Run};

/// Opens the page at a width, runs `steps` in it, and gives what they return. `None` without a browser.
fn drive(folder: &Folder, width: u32, steps: &str) -> Option<Value> {
    let is_installed = |name: &&str| Command::new(name).arg("--version").output().is_ok();
    let Some(browser) = ["chromium", "chromium-browser", "google-chrome"].into_iter().find(is_installed) else {
        assert!(std::env::var_os("CI").is_none(), "CI must install Chromium");
        eprintln!("skipped: Chromium is not on PATH");
        return None;
    };
    let script = format!(
        "<script>document.documentElement.style.width = '{width}px'; const $ = (s) => document.querySelector(s);
        const type = (s, value) => {{ $(s).value = value; $(s).dispatchEvent(new Event('input', {{ bubbles: true }})); }};
        const names = () => all('.items > tbody').filter((row) => row.checkVisibility()).map((row) => row.rows[0].cells[0].dataset.sort);
        console.log('RESULT ' + JSON.stringify((() => {{ {steps} }})()) + ' END');</script>"
    );
    folder.write("driven.html", folder.read("r.html").replace("</body>", &script));
    let mut command = Command::new(browser);
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    command.args(["--disable-component-update", "--disable-sync", "--enable-logging=stderr", "--dump-dom"]);
    // Chromium will not start as root with its sandbox on.
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        command.arg("--no-sandbox");
    }
    command
        .arg(format!("--window-size={width},900"))
        .arg(format!("--user-data-dir={}", folder.path("profile").display()));
    let log = Run::of(command.arg(format!("file://{}", folder.path("driven.html").display()))).stderr;
    let console: Vec<&str> = log.lines().filter(|line| line.contains(":CONSOLE")).collect();
    assert!(console.len() == 1 && console[0].contains("RESULT "), "{console:#?}");
    Some(serde_json::from_str(console[0].split("RESULT ").nth(1)?.split(" END").next()?).unwrap())
}

#[test]
fn sorts_searches_opens_and_reprices() {
    let folder = Folder::copy_of("fixtures/expo");
    folder.run("audit --train train_leaky.csv --html r.html").expect(1);
    let steps = "
        const figures = () => all('[data-money]').map((cell) => cell.textContent.trim()).filter((_, i, cells) => i < cells.length - 4);
        const written = figures();
        type('[name=value]', 14500);
        const recomputed = figures();
        $('.items > thead button').click();
        const first = names()[0];
        all('.items > thead button')[3].click();
        const strongest = names()[0];
        type('[type=search]', 'PORTAL feature');
        const row = $('.items > tbody:not([hidden])'), closed = row.querySelector('.deciles').checkVisibility();
        row.querySelector('summary').click();
        type('[name=save]', 50);
        type('[name=cost]', 400);
        return { written, recomputed, first, strongest, found: names(), closed, open: row.querySelector('.deciles').checkVisibility(),
            gap: $('[data-money=gap]').textContent, net: $('#money [data-money=\"honest.net\"]').textContent,
            requests: performance.getEntriesByType('resource').length };";
    let Some(seen) = drive(&folder, 1200, steps) else { return };
    assert_eq!(seen["written"], seen["recomputed"]);
    assert!(
        seen["first"] == "account.*"
            && seen["strongest"] == "opportunity.StageName"
            && seen["found"] == serde_json::json!(["portal_sessions_90d"]),
        "{seen}"
    );
    assert!(seen["closed"] == false && seen["open"] == true && seen["requests"] == 0);
    folder.replace("leakcheck.toml", "save_rate = 0.3", "save_rate = 0.5").replace(
        "leakcheck.toml",
        "cost = 1000",
        "cost = 400",
    );
    let money = folder.report("audit --train train_leaky.csv")["money"].clone();
    assert_eq!(
        [&seen["gap"], &seen["net"]].map(|shown| shown.as_str().unwrap().replace(',', "")),
        [money["gap"].to_string(), money["honest"]["net"].to_string()]
    );
}

#[test]
fn fits_a_phone() {
    let folder = Folder::demo(500, 1);
    folder.run("audit --html r.html").expect(1);
    let steps = "all('details').forEach((details) => (details.open = true)); return document.body.scrollWidth;";
    assert!(drive(&folder, 375, steps).is_none_or(|width| width == 375));
}

#[test]
fn shows_hostile_text_as_text() {
    let folder = hostile();
    folder.run("scan t.csv --target y --html r.html").expect(1);
    let steps =
        "return document.images.length === 0 && $('.items tbody th').textContent.startsWith('<\\/script><img');";
    assert!(drive(&folder, 1200, steps).is_none_or(|is_text| is_text == true));
}
