//! Pipelines that are drawn by chance, each with a known truth, and what replay makes of them.

mod pipeline;
mod world;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use leakcheck::report::{Report, Verdict};
use leakcheck::{AuditOptions, Given, PipelineFunction, ReplayOptions};
use rayon::prelude::*;

use crate::support::{Folder, item};
use pipeline::{Leak, Pipeline, Reading, Sampling};
use world::World;

/// A leak moves the AUC if its column alone beats the same column without the leak, and the honest one, by this much.
const MOVES_AUC: f64 = 0.05;
/// A seed whose leak is a few later rows of a town's other accounts.
const SPARSE_FUTURES: [u64; 1] = [1814];
const LEAST_CHURNERS: usize = 20;

struct Result {
    seed: u64,
    pipeline: Pipeline,
    is_late: bool,
    moves_auc: bool,
    report: Report,
}

/// `None` if the table has too few churners for any model.
fn replay(seed: u64) -> Option<Result> {
    let (pipeline, world) = (Pipeline::draw(seed), World::draw(seed));
    let [given, honest] =
        [pipeline, Pipeline { leak: Leak::None, ..pipeline }].map(|own| own.rows(&world, &own.events(&world)));
    given.iter().filter(|row| row.churned).nth(LEAST_CHURNERS - 1)?;
    let is_late = given.iter().zip(&honest).any(|(given, honest)| given.x != honest.x);
    let best_honest = pipeline::auc(&honest, |row| row.x).max(pipeline::auc(&honest, |row| row.recent));
    let moves_auc = pipeline::auc(&given, |row| row.x) > best_honest + MOVES_AUC;
    let (tables, outside, cache) = (world.tables(), pipeline.events(&world), OnceLock::new());
    let function = move |tables: leakcheck::Tables| {
        let world = World::read(&tables);
        let events = match pipeline.reading {
            Reading::Passed => pipeline.events(&world),
            Reading::Global => outside.clone(),
            Reading::Cached => cache.get_or_init(|| pipeline.events(&world)).clone(),
        };
        Ok(pipeline::rows_table(&pipeline.rows(&world, &events)))
    };
    let options = AuditOptions {
        given: Given { config: Some(world::CONFIG.into()), tables, training: None },
        replay: ReplayOptions { function: Some(PipelineFunction(Arc::new(function))), ..Default::default() },
        ..Default::default()
    };
    let folder = Folder::with(&[("rules.toml", world::RULES)]);
    let report = leakcheck::audit(folder.path("leakcheck.toml"), &options)
        .unwrap_or_else(|error| panic!("{pipeline:?}: {error}"));
    Some(Result { seed, pipeline, is_late, moves_auc, report })
}

/// For each claim, how many pipelines it bears on, and those for which it fails.
fn claims(seeds: Vec<u64>) -> BTreeMap<&'static str, (usize, Vec<String>)> {
    let mut claims: BTreeMap<_, (usize, Vec<String>)> = BTreeMap::new();
    let results: Vec<Result> = seeds.into_par_iter().filter_map(replay).collect();
    for Result { seed, pipeline, is_late, moves_auc, report } in results {
        let x = report.features.iter().find(|feature| feature.name == "x").unwrap();
        let (runs, has_hindsight) = (report.replay.as_ref().unwrap().runs, pipeline.sampling == Sampling::Survivors);
        let is_honest = pipeline.leak == Leak::None && !has_hindsight;
        let is_described = pipeline.reading == Reading::Passed;
        for (claim, bears, holds) in [
            ("A leak that moves the AUC fails the gate", moves_auc, !report.passed),
            ("A late column is not `clean`", is_late, x.verdict != Verdict::Clean),
            (
                "Rows that are chosen by hindsight fail the gate",
                has_hindsight,
                report.gate.failing_checks.contains(&"selected-rows".into()),
            ),
            ("An honest pipeline that reads the described tables passes", is_honest && is_described, report.passed),
            ("A column that is read from elsewhere is not `clean`", !is_described, x.verdict != Verdict::Clean),
            ("A pass takes 4 runs, and a failure at most 6", true, runs <= if report.passed { 4 } else { 6 }),
        ] {
            let (count, failures) = claims.entry(claim).or_default();
            *count += usize::from(bears);
            failures.extend((bears && !holds).then(|| {
                format!("{seed}: {pipeline:?}: {} {} {}", report.churn_rate * report.rows as f64, x.auc, x.reason)
            }));
        }
    }
    claims
}

#[test]
fn no_leak_passes_and_every_honest_pipeline_does() {
    for (claim, (count, failures)) in claims((0..60).chain(SPARSE_FUTURES).collect()) {
        assert!(count > 0 && failures.is_empty(), "{claim}: of {count}, not {failures:#?}");
    }
}

#[test]
#[ignore = "takes minutes, and prints the rates in docs/figures.md"]
fn rates() {
    for (claim, (count, failures)) in claims((2000..3000).collect()) {
        println!("| {claim} | {} of {count} |", count - failures.len());
        failures.iter().for_each(|failure| eprintln!("{failure}"));
    }
}

#[test]
fn a_leak_does_not_pass_by_any_route_that_a_command_has() {
    let world = World::draw(1);
    for (route, key) in [
        ("relative", "town"),
        ("absolute", "order"),
        ("database", "town"),
        ("pickle", "email"),
        ("cached", "account"),
        ("table", "town"),
    ] {
        let folder = Folder::with(&[("rules.toml", world::RULES)]);
        folder.write("routes.py", include_str!("routes.py"));
        world.save(&folder);
        let run = format!("routes.py {route} {key} {}", folder.path("").display());
        let stored = std::process::Command::new("python3")
            .args(run.split(' '))
            .arg("store")
            .current_dir(folder.path(""))
            .status();
        assert!(stored.unwrap().success());
        let printed = folder.run(&format!("audit --train t.csv --json - -- python3 {run}")).expect(1).stdout;
        let report = serde_json::from_str(&printed).unwrap();
        assert!(item(&report, "x")["verdict"] != "clean" && item(&report, "recent")["verdict"] == "clean", "{route}");
    }
}
