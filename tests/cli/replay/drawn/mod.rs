//! Pipelines that are drawn by chance, each with a known truth, and what replay makes of them.

mod defaults;
mod pipeline;
mod world;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use leakcheck::report::{Report, Verdict};
use leakcheck::{AuditOptions, Given, PipelineFunction, ReplayOptions};
use rayon::prelude::*;

use crate::support::{Folder, item};
use pipeline::{Leak, Pipeline, Reading, Sampling};
use world::{Shape, World};

/// A leak moves the AUC if its column alone beats the same column without the leak, and the honest one, by this much.
const MOVES_AUC: f64 = 0.05;
/// A seed whose leak is a few later rows of a town's other accounts.
const SPARSE_FUTURES: [u64; 1] = [1814];
const LEAST_CHURNERS: usize = 20;

/// A pipeline in its world, and the truth about it.
struct Drawn {
    seed: u64,
    pipeline: Pipeline,
    world: World,
    churners: usize,
    is_late: bool,
    moves_auc: bool,
}

impl Drawn {
    /// `None` if the table has too few churners for any model.
    fn new(seed: u64, shape: Shape) -> Option<Self> {
        let (pipeline, world) = (Pipeline::draw(seed), World::draw(seed, shape));
        let [given, honest] =
            [pipeline, Pipeline { leak: Leak::None, ..pipeline }].map(|own| own.rows(&world, &own.events(&world)));
        let churners = Some(given.iter().filter(|row| row.churned).count()).filter(|&count| count >= LEAST_CHURNERS)?;
        let is_late = given.iter().zip(&honest).any(|(given, honest)| given.x != honest.x);
        let best_honest = pipeline::auc(&honest, |row| row.x).max(pipeline::auc(&honest, |row| row.recent));
        let moves_auc = pipeline::auc(&given, |row| row.x) > best_honest + MOVES_AUC;
        Some(Self { seed, pipeline, world, churners, is_late, moves_auc })
    }

    fn has_hindsight(&self) -> bool {
        self.pipeline.sampling == Sampling::Survivors
    }

    /// It has no leak, and reads only the described tables.
    fn is_honest(&self) -> bool {
        self.pipeline.leak == Leak::None && !self.has_hindsight() && self.pipeline.reading == Reading::Passed
    }

    fn replay(&self, folder: &Folder, given: Given) -> Report {
        let (pipeline, shape) = (self.pipeline, self.world.shape);
        let (outside, cache) = (pipeline.events(&self.world), OnceLock::new());
        let function = move |tables: leakcheck::Tables| {
            let world = World::read(&tables, shape);
            let events = match pipeline.reading {
                Reading::Passed => pipeline.events(&world),
                Reading::Global => outside.clone(),
                Reading::Cached => cache.get_or_init(|| pipeline.events(&world)).clone(),
            };
            Ok(world::table(&pipeline::HEADER, &pipeline::cells(&pipeline.rows(&world, &events))))
        };
        let replay = ReplayOptions { function: Some(PipelineFunction(Arc::new(function))), ..Default::default() };
        leakcheck::audit(folder.path("leakcheck.toml"), &AuditOptions { given, replay, ..Default::default() })
            .unwrap_or_else(|error| panic!("{} {shape:?} {pipeline:?}: {error}", self.seed))
    }
}

fn replay(seed: u64) -> Option<(Drawn, Report)> {
    let drawn = Drawn::new(seed, Shape::Described)?;
    let given = Given { config: Some(world::CONFIG.into()), tables: drawn.world.tables(), training: None };
    let report = drawn.replay(&Folder::with(&[("rules.toml", world::RULES)]), given);
    Some((drawn, report))
}

/// For each claim, how many pipelines it bears on, and those for which it fails.
fn claims(seeds: Vec<u64>) -> BTreeMap<&'static str, (usize, Vec<String>)> {
    let mut claims: BTreeMap<_, (usize, Vec<String>)> = BTreeMap::new();
    for (drawn, report) in seeds.into_par_iter().filter_map(replay).collect::<Vec<_>>() {
        let Drawn { seed, pipeline, is_late, moves_auc, .. } = drawn;
        let x = report.features.iter().find(|feature| feature.name == "x").unwrap();
        let (runs, has_hindsight) = (report.replay.as_ref().unwrap().runs, drawn.has_hindsight());
        let is_described = pipeline.reading == Reading::Passed;
        let is_too_good = report.findings.iter().all(|finding| !finding.fails_gate || finding.rule == "separation");
        for (claim, bears, holds) in [
            ("A leak that moves the AUC fails the gate", moves_auc, !report.passed),
            ("A late column is not `clean`", is_late, x.verdict != Verdict::Clean),
            (
                "Rows that are chosen by hindsight fail the gate",
                has_hindsight,
                report.gate.failing_checks.contains(&"selected-rows".into()),
            ),
            (
                "An honest pipeline that reads the described tables passes, or only separates too well",
                drawn.is_honest(),
                is_too_good,
            ),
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
    let world = World::draw(1, Shape::Described);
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
