//! One seed's world, audited and held against the truth.

use std::path::Path;

use rand::RngExt;
use serde_json::Value;

use super::damage::Damage;
use super::exports::{self, History, cutoff_date};
use super::tables::Recipe;
use super::world::{Settings, Time, World};
use crate::support::{Folder, seeded};

/// An honest AUC is clearly too high if the lower end of its interval is more than this above the true AUC.
const CLEARLY_ABOVE: f64 = 0.02;

pub struct Trial {
    pub damage: Damage,
    pub leaky: bool,
    pub passed: bool,
    /// It passed, with an honest AUC clearly above the true one.
    pub false_pass: bool,
    /// The seed, the world and the result, on one line.
    pub story: String,
}

impl Trial {
    pub fn run(seed: u64) -> Self {
        let rng = &mut seeded(seed);
        let damage = Damage::of(seed);
        let mut settings = Settings::draw(rng);
        damage.prepare(rng, &mut settings);
        let world = World::simulate(rng, &settings);
        let records = damage.apply(rng, &world, &settings);
        let format = if rng.random() { History::ChangeLog } else { History::VersionTable };
        let history = (damage != Damage::Absent).then_some(format);
        let (recipe, declared) = (Recipe::draw(rng, damage != Damage::None), rng.random());
        let training = recipe.training(rng, &world, &records, declared);
        let mut story = format!(
            "seed {seed}: {} accounts, {:.1}% churn, {} cutoffs, {}, damage {damage:?}, {recipe:?} table, {}",
            settings.accounts,
            100.0 * settings.churn,
            settings.cutoffs,
            history.map_or("no history".into(), |format| format!("{format:?}")),
            if declared { "declared" } else { "undeclared" },
        );

        let folder = Folder::with(&[]);
        exports::write(&folder, &world, &records, history, &training.declarations);
        let run = folder.write("t.csv", training.csv).run("audit --train t.csv --offsets 0 --json -");
        let (passed, mut false_pass) = (run.status == 0, false);
        if passed {
            let report: Value = serde_json::from_str(&run.stdout).expect(&story);
            let truth = world.true_auc(&tested_cutoffs(&world, &report));
            let auc = &report["auc"];
            let [honest, low] = [&auc["honest"], &auc["honest_interval"][0]]
                .map(|figure| figure.as_f64().unwrap_or_else(|| panic!("{story}: passed with no honest AUC")));
            false_pass = low > truth + CLEARLY_ABOVE;
            story += &format!(": passed with AUC {honest:.3} (from {low:.3}), where the truth is {truth:.3}");
        } else {
            // A refusal to audit is no pass, but a crash is never right.
            assert!(matches!(run.status, 1 | 2), "{story}: {}", run.stderr);
            story += &format!(": exit {}, {}", run.status, run.stderr.lines().next().unwrap_or(""));
        }

        let trial = Self { damage, leaky: recipe != Recipe::Honest, passed, false_pass, story };
        if let Some(kept) = std::env::var_os("WORLD_KEEP").filter(|_| trial.breaks_a_property()) {
            keep(&folder, &Path::new(&kept).join(seed.to_string()));
        }
        trial
    }

    pub fn false_alarm(&self) -> bool {
        !self.leaky && !self.passed
    }

    /// An honest table may fail over damaged history, which cannot prove it.
    pub fn breaks_a_property(&self) -> bool {
        (self.false_pass && !self.damage.leaves_no_trace()) || (self.false_alarm() && self.damage == Damage::None)
    }
}

/// Where no cutoff is held out, the folds test every row.
fn tested_cutoffs(world: &World, report: &Value) -> Vec<Time> {
    let held_out = report["editions"].as_array().unwrap().iter().filter(|edition| edition["held_out"] == true);
    let cutoff_of = |edition: &Value| {
        let found = world.cutoffs.iter().find(|&&cutoff| edition["cutoff"] == cutoff_date(cutoff));
        *found.unwrap_or_else(|| panic!("{edition} is at none of the world's cutoffs"))
    };
    let cutoffs: Vec<_> = held_out.map(cutoff_of).collect();
    if cutoffs.is_empty() { world.cutoffs.clone() } else { cutoffs }
}

fn keep(folder: &Folder, destination: &Path) {
    std::fs::create_dir_all(destination).unwrap();
    for file in std::fs::read_dir(folder.path(".")).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), destination.join(file.file_name())).unwrap();
    }
}
