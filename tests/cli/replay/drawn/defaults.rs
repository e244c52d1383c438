//! The drawn pipelines, judged with the config that `init` writes.

use std::ops::Range;

use leakcheck::Given;
use leakcheck::report::Report;
use rayon::prelude::*;

use super::world::{Shape, as_csv};
use super::{Drawn, pipeline};
use crate::support::Folder;

const SHAPES: [Shape; 3] = [Shape::Shop, Shape::Subscriptions, Shape::Warehouse];
const MOST_ANSWERS: usize = 3;
/// With fewer churners, an unproved column can carry a model by less than the noise of its AUC.
const ENOUGH_CHURNERS: usize = 50;

fn audit(drawn: &Drawn, folder: &Folder) -> Report {
    let config: toml::Table = folder.read("leakcheck.toml").parse().unwrap();
    let as_described = |(name, table)| {
        let file = format!("{name}.csv");
        let own = config["tables"].as_table().unwrap().iter().find(|own| own.1["file"].as_str() == Some(&file));
        (own.map_or(file, |own| own.0.clone()), table)
    };
    drawn.replay(
        folder,
        Given { tables: drawn.world.tables().into_iter().map(as_described).collect(), ..Given::default() },
    )
}

/// After how many answers it passes. Each is the one that clears the weightiest question, even of a leak.
fn answers_to_pass(drawn: &Drawn) -> Result<usize, String> {
    let (folder, world) = (Folder::with(&[]), &drawn.world);
    world.export(&folder);
    let rows = drawn.pipeline.rows(world, &drawn.pipeline.events(world));
    folder.write("train.csv", as_csv(&pipeline::HEADER, &pipeline::cells(&rows)));
    folder.run("init . --train train.csv").expect(0);
    for answers in 0.. {
        let report = audit(drawn, &folder);
        match report.questions.first().filter(|_| answers < MOST_ANSWERS) {
            _ if report.passed => return Ok(answers),
            Some(question) => folder.run(&format!("answer . {}={}", question.id, question.answers[0])).expect(0),
            None => {
                return Err(Vec::from_iter(
                    report.findings.iter().filter(|own| own.fails_gate).map(|own| &*own.message),
                )
                .join(" "));
            }
        };
    }
    unreachable!()
}

/// For each claim, how many pipelines it bears on, and those for which it fails.
fn claims(seeds: Range<u64>) -> [(&'static str, usize, Vec<String>); 4] {
    let judge = |seed: u64| {
        let drawn = Drawn::new(seed, SHAPES[seed as usize % SHAPES.len()])?;
        (drawn.is_honest() || drawn.moves_auc || drawn.has_hindsight()).then(|| (answers_to_pass(&drawn), drawn))
    };
    let results: Vec<_> = seeds.into_par_iter().filter_map(judge).collect();
    let claim = |claim, bears: fn(&Drawn) -> bool, holds: fn(Option<usize>) -> bool| {
        let own = Vec::from_iter(results.iter().filter(|(_, drawn)| bears(drawn)));
        let failures = own.iter().filter(|(answers, _)| !holds(answers.clone().ok()));
        let show = |(answers, drawn): &&(_, Drawn)| {
            format!(
                "{}: {} churners, {:?} {:?}: {answers:?}",
                drawn.seed, drawn.churners, drawn.world.shape, drawn.pipeline
            )
        };
        (claim, own.len(), failures.map(show).collect())
    };
    let fails = |answers: Option<usize>| answers.is_none();
    [
        claim("An honest pipeline passes with no edit", Drawn::is_honest, |answers| answers == Some(0)),
        claim("It passes after at most three answers", Drawn::is_honest, |answers| answers.is_some()),
        claim(
            "A leak that moves the AUC, or hindsight, fails after those answers too",
            |own| !own.is_honest() && own.churners >= ENOUGH_CHURNERS,
            fails,
        ),
        claim("So does one with 20 to 49 churners", |own| !own.is_honest() && own.churners < ENOUGH_CHURNERS, fails),
    ]
}

#[test]
fn honest_pipelines_pass_on_what_init_writes_and_no_answer_passes_a_leak() {
    let [unedited, answered, leaks, _] = claims(0..90);
    assert!(unedited.2.len() * 10 <= unedited.1, "{unedited:#?}");
    for (claim, count, failures) in [answered, leaks] {
        assert!(count > 0 && failures.is_empty(), "{claim}: of {count}, not {failures:#?}");
    }
}

#[test]
#[ignore = "takes minutes, and prints the rates in docs/figures.md"]
fn rates() {
    for (claim, count, failures) in claims(3000..3450) {
        println!("| {claim} | {} of {count} |", count - failures.len());
        failures.iter().for_each(|failure| eprintln!("{failure}"));
    }
}
