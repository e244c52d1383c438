//! Puts every field and feature of a dataset through the checks.

use std::collections::HashMap;

use rayon::prelude::*;

use super::study_rows;
use crate::checks::trained::{Column, Examiner};
use crate::checks::{self, Check, Context, Flag, Standing, Subject, exported};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::features::{self, Dataset, Feature};
use crate::model::{Learner, Split, Study};
use crate::report::{Judged, Ledger, NoteKind, Verdict};
use crate::stats::groups::Population;
use crate::table::Values;
use crate::{names, text};

/// What is to be examined, and the rows that models will see.
pub struct Plan<'a> {
    config: &'a Config,
    dataset: &'a Dataset<'a>,
    fields: Vec<Feature<'a>>,
    /// Declared, or else generated where there is no training table.
    features: Vec<Feature<'a>>,
    accounts: Vec<u32>,
    pub study: Study,
    pub folds: Split,
}

/// Refuses outcomes that are all the same.
pub fn require_two_classes(churned: &[bool], place: &str) -> Result<()> {
    let churners = churned.iter().filter(|&&churned| churned).count();
    if churners > 0 && churners < churned.len() {
        return Ok(());
    }
    let problem = format!(
        "there is a single class: {} of {} churned",
        if churners == 0 { "none" } else { "all" },
        text::counted(churned.len(), "row")
    );
    Err(Error::new(
        place,
        problem,
        "check the outcome column, its positive value and the cutoff; both outcomes are needed",
    ))
}

impl<'a> Plan<'a> {
    pub fn new(config: &'a Config, dataset: &'a Dataset, learner: Learner, ledger: &mut Ledger) -> Result<Self> {
        let (exports, cohort) = (&dataset.exports, &dataset.cohort);
        require_two_classes(&cohort.churned, &dataset.label_place)?;
        let fields = features::fields(exports);
        let features = match config.settings.features.is_empty() && dataset.training.is_none() {
            true => features::generated(exports, dataset.is_by_edition())?,
            false => features::declared(config, exports, ledger)?,
        };
        let accounts: Vec<u32> = cohort.cases.iter().map(|case| case.account).collect();
        let columns = dataset.training.as_ref().map_or(features.len(), |training| training.roster.columns.len());
        let most = study_rows(fields.len() + columns, learner);
        let study = Study::sample(population(dataset, &accounts), most, |row| accounts[row].into());
        Ok(Self { config, dataset, fields, features, folds: study.folds(), study, accounts })
    }

    pub fn context(&self) -> Context<'_> {
        let columns =
            self.dataset.training.as_ref().map_or(self.features.len(), |training| training.roster.columns.len());
        let population = population(self.dataset, &self.accounts);
        let context =
            Context::new(population, &self.study, &self.folds, &self.config.rules, self.fields.len() + columns);
        Context {
            period_names: self.dataset.cohort.periods.iter().map(|period| period.name.clone()).collect(),
            ..context
        }
    }

    pub fn judged(&self) -> Judged {
        let has_features = self.dataset.training.is_some() || !self.config.settings.features.is_empty();
        if has_features { Judged::Features } else { Judged::Fields }
    }

    /// A feature or field by name, as exported.
    pub fn named(&self, name: &str) -> Option<&Feature<'a>> {
        let all: Vec<&Feature> = self.features.iter().chain(&self.fields).collect();
        let exact = all.iter().position(|feature| feature.name == name);
        let bare: Vec<&str> =
            self.fields.iter().map(|field| field.name.split_once('.').map_or("", |name| name.1)).collect();
        let loose = || {
            names::position(&self.fields.iter().map(|f| &f.name).collect::<Vec<_>>(), name)
                .or(names::position(&bare, name))
        };
        exact.map(|index| all[index]).or_else(|| loose().map(|index| &self.fields[index]))
    }

    /// The fields and the features.
    pub fn examine<'s>(
        &'s self,
        context: &'s Context,
        ledger: &mut Ledger,
    ) -> Result<(Vec<Subject<'s>>, Vec<Subject<'s>>)> {
        let cohort = &self.dataset.cohort;
        let (mut fields, trained): (Vec<Subject>, _) = rayon::join(
            || self.fields.par_iter().map(|field| exported::examine(field, Judged::Fields, cohort, context)).collect(),
            || self.examine_training(context, ledger),
        );
        let by_name: HashMap<&String, &Subject> = fields.iter().map(|field| (&field.name, field)).collect();
        let as_exported = |feature: &Feature<'s>| {
            let description = feature.describe();
            // A feature that is simply a field, with no rule of its own, has been examined already.
            let is_generated = self.judged() == Judged::Fields;
            let is_plain = || {
                feature.recipe.measures()[0].table.own_rows
                    && self.config.rules.find(&feature.name).is_none_or(|rule| rule.built_in)
            };
            let same = by_name
                .get(if is_generated { &feature.name } else { &description })
                .filter(|_| is_generated || is_plain());
            same.map_or_else(
                || exported::examine(feature, Judged::Features, cohort, context),
                |&field| Subject {
                    name: feature.name.clone(),
                    among: Judged::Features,
                    rule: feature.rule.clone(),
                    ..field.clone()
                },
            )
        };
        let mut features = match &self.dataset.training {
            Some(_) => trained?,
            None => self.features.par_iter().map(as_exported).collect(),
        };
        let purged: Vec<(String, Flag)> = fields.iter().flat_map(inherited_purge).collect();
        let label = self.dataset.key_names[2].as_deref().unwrap_or_default();
        for subjects in [&mut fields, &mut features] {
            for subject in subjects.iter_mut() {
                let reads = |table: &str| {
                    subject.source.iter().flat_map(|s| s.recipe.measures()).any(|m| m.table.name == table)
                };
                let is_told = subject.flags.iter().any(|flag| flag.check == Check::PurgedRows)
                    || subject.proof.matching.is_some();
                let purge = purged.iter().find(|(table, _)| !is_told && reads(table)).map(|(_, flag)| flag.clone());
                let treatment = self.treatment_flag(subject);
                subject.flags.extend(purge.into_iter().chain(treatment));
            }
            checks::compare_subjects(subjects, &[label], context);
        }
        Ok((fields, features))
    }

    fn examine_training<'s>(&'s self, context: &'s Context, ledger: &mut Ledger) -> Result<Vec<Subject<'s>>> {
        let Dataset { exports, cohort, training: Some(training), .. } = self.dataset else { return Ok(Vec::new()) };
        let (frame, model) = (&training.roster.frame, self.config.settings.model.clone().unwrap_or_default());
        let header: Vec<&str> = training.roster.columns.iter().map(|&slot| frame.name(slot)).collect();
        let set_aside: Vec<usize> =
            model.ignore.iter().chain(&model.score).filter_map(|name| names::position(&header, name)).collect();
        let mut declared: Vec<Option<&Feature>> = vec![None; header.len()];
        let mut absent = Vec::new();
        for feature in &self.features {
            match names::position(&header, &feature.name) {
                Some(column) => declared[column] = Some(feature),
                None => absent.push(feature.name.as_str()),
            }
        }
        if !absent.is_empty() {
            ledger.note(
                NoteKind::NotChecked,
                format!("Declared, but not in the training table by that name: {}.", text::list(&absent, 20)),
            );
        }
        if !model.ignore.is_empty() {
            ledger.note(
                NoteKind::NotChecked,
                format!("Ignored in the training table: {}.", text::list(&model.ignore, 20)),
            );
        }
        let columns: Vec<usize> = (0..header.len()).filter(|column| !set_aside.contains(column)).collect();
        if columns.is_empty() {
            return Err(Error::new(
                &frame.origin.name,
                "it has no columns besides its keys and label",
                "give the table that the model is trained on",
            ));
        }
        let read = |&column: &usize| {
            let values: Values = frame.values(training.roster.columns[column])?.pick(&training.rows);
            Ok(Column { name: header[column].into(), values, declared: declared[column] })
        };
        let columns: Vec<Column> =
            columns.par_iter().map(read).collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        let candidates = || {
            self.features.iter().cloned().chain(features::traceable(exports, self.dataset.is_by_edition())).collect()
        };
        Ok(Examiner { file: &frame.origin.name, zone: &exports.zone, cohort, context }
            .examine_all(&columns, candidates))
    }

    /// The outcomes' own `treated` and `decided` columns, under their names, are settled after the cutoff.
    fn treatment_flag(&self, subject: &Subject) -> Option<Flag> {
        let outcomes = self.config.settings.outcomes.as_ref().filter(|_| subject.proof.standing < Standing::Vouched)?;
        let column = names::fold(subject.name.split_once('.').map_or(&subject.name, |name| name.1));
        let settings = [("treated", &outcomes.treated), ("decided", &outcomes.decided)];
        let (key, _) =
            settings.into_iter().find(|(_, name)| name.as_ref().is_some_and(|name| names::fold(name) == column))?;
        Some(Flag::new(
            Check::TreatmentAsFeature,
            Verdict::Leak,
            format!("It is the outcomes' `{key}` column, which is settled after the cutoff."),
        ))
    }
}

/// Where rows were purged, everything read from that table is blank or zero for those accounts, and leaks that.
fn inherited_purge(field: &Subject) -> Option<(String, Flag)> {
    let table = field.source.as_ref()?.recipe.measures()[0].table;
    let flag = field.flags.iter().find(|flag| flag.check == Check::PurgedRows)?;
    Some((table.name.clone(), flag.clone()))
}

fn population<'a>(dataset: &'a Dataset, accounts: &'a [u32]) -> Population<'a> {
    let cohort = &dataset.cohort;
    Population { churned: &cohort.churned, accounts, period_of: &cohort.period_of, periods: cohort.periods.len() }
}
