//! Examines every field and feature of a dataset.

use std::collections::HashMap;

use rayon::prelude::*;

use super::context::{Context, study_rows};
use super::exported::{ExaminedAs, LaterRows, examine_exported};
use super::replayed::examine_replayed;
use super::split::UserSplit;
use super::standing::{Prediction, Status};
use super::subject::{Purge, Subject};
use super::supported::Supported;
use super::trained::{Examiner, TrainingColumn};
use crate::cohort::{Dataset, require_two_classes};
use crate::config::Config;
use crate::error::Result;
use crate::features::{self, Feature};
use crate::model::{Learner, Split, Study};
use crate::replay::{Doubt, Replayed};
use crate::report::{Judged, Outcome};
use crate::source::{Ledger, NoteKind};
use crate::values::{NONE, Values, in_order, map_all, names, text};

/// What is to be examined, and the rows that models will see.
pub struct Plan<'a> {
    config: &'a Config,
    dataset: &'a Dataset<'a>,
    fields: Vec<Feature<'a>>,
    /// Declared, or else generated where there is no training table.
    features: Vec<Feature<'a>>,
    supported: Supported<'a>,
    learner: Learner,
    pub study: Study,
    pub folds: Split,
}

impl<'a> Plan<'a> {
    pub fn new(
        config: &'a Config,
        dataset: &'a Dataset,
        learner: Learner,
        replayed: Option<&Replayed>,
        ledger: &mut Ledger,
    ) -> Result<Self> {
        let (exports, cohort) = (&dataset.exports, &dataset.cohort);
        require_two_classes(&cohort.churned, &dataset.label_place)?;
        let fields = features::fields(exports);
        let features = match config.settings.features.is_empty() && dataset.training.is_none() {
            true => features::generated(exports, dataset.is_by_edition())?,
            false => features::declared(config, exports, ledger)?,
        };

        let columns = dataset.training.as_ref().map_or(features.len(), |training| training.table.columns.len());
        let most = study_rows(fields.len() + columns, learner);
        let only_tried = replayed.filter(|replayed| studies_tried_rows(replayed));
        let most = if only_tried.is_some() { usize::MAX } else { most };
        let mut study = Study::sample(cohort.population(), most, |row| cohort.accounts[row].into());
        only_tried.iter().for_each(|replayed| study.retain(|row| replayed.is_tried[row]));
        let declared = if config.settings.features.is_empty() { &[][..] } else { &features };
        let supported =
            Supported::new([declared, &features::ordinary(exports, dataset.is_by_edition())].concat(), cohort);
        Ok(Self { supported, learner, config, dataset, fields, features, folds: study.folds(), study })
    }

    pub fn context(&self) -> Context<'_> {
        let columns =
            self.dataset.training.as_ref().map_or(self.features.len(), |training| training.table.columns.len());
        let population = self.dataset.cohort.population();
        let context =
            Context::new(population, &self.study, &self.folds, &self.config.rules, self.fields.len() + columns);
        let outcomes = self.config.settings.outcomes.iter();
        let settled_later =
            outcomes.flat_map(|outcomes| [("treated", &outcomes.treated), ("decided", &outcomes.decided)]);
        Context {
            period_names: self.dataset.cohort.periods.iter().map(|period| period.name.clone()).collect(),
            outcome_names: self.dataset.key_names[2].iter().cloned().collect(),
            settled_later: settled_later.filter_map(|(key, name)| Some((key, name.clone()?))).collect(),
            has_exports: true,
            has_calendar: self.dataset.is_by_edition(),
            learner: self.learner,
            judged: self.judged(),
            supported: Some(&self.supported),
            ..context.predicting(self.outcome())
        }
    }

    /// The editions of a calendar are renewed or not, whatever the target is called.
    fn outcome(&self) -> Outcome {
        let dataset = self.dataset;
        let churner = dataset.cohort.churned.iter().position(|&churned| churned);
        let value = dataset.training.iter().chain(&dataset.outcomes).find_map(|labelled| {
            let row = Some(labelled.rows[churner?]).filter(|&row| row != NONE)?;
            Some(labelled.table.frame.text(labelled.table.label?).get(row as usize))
        });
        let outcome = Outcome::new(dataset.key_names[2].as_deref().unwrap_or("churned"), value.unwrap_or("true"));
        Outcome { is_churn: outcome.is_churn || self.dataset.is_by_edition(), ..outcome }
    }

    pub fn user_split(&self) -> Result<Option<UserSplit>> {
        UserSplit::of_training(self.config, self.dataset)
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
        let (fields, trained) = rayon::join(|| self.examine_fields(context), || self.examine_training(context, ledger));
        let fields = fields?;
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
                || examine_exported(feature, ExaminedAs::Feature, cohort, context),
                |&field| Subject {
                    name: feature.name.clone(),
                    among: Judged::Features,
                    rule: feature.rule.clone(),
                    ..field.clone()
                },
            )
        };
        let mut features = trained?.map_or_else(|| map_all(&self.features, as_exported), Ok)?;
        mark_purged(&mut features, &purges(&fields));
        Ok((fields, features))
    }

    pub fn examine_fields<'s>(&'s self, context: &'s Context) -> Result<Vec<Subject<'s>>> {
        let tables = self.dataset.exports.tables.iter();
        let later_rows: HashMap<&String, LaterRows> = tables.map(|table| (&table.name, LaterRows::default())).collect();
        let mut fields = map_all(&self.fields, |field| {
            let of_table = &later_rows[&field.recipe.measures()[0].table.name];
            examine_exported(field, ExaminedAs::Field(of_table), &self.dataset.cohort, context)
        })?;
        keep_only_leaking_causes(&mut fields);
        let purges = purges(&fields);
        self.supported.purged.get_or_init(|| purges.iter().map(|purge| purge.table.clone()).collect());
        mark_purged(&mut fields, &purges);
        Ok(fields)
    }

    /// The training table's columns, by what replay showed. One that does not read the copy may still match the
    /// exports at some later instant.
    pub fn examine_replayed<'s>(
        &'s self,
        context: &'s Context,
        replayed: &Replayed,
        fields: &[Subject<'s>],
        ledger: &mut Ledger,
    ) -> Result<Vec<Subject<'s>>> {
        let Some((examiner, columns)) = self.training_columns(context, ledger)? else { return Ok(Vec::new()) };
        let (each, only_tried) = (columns.par_iter().zip(&replayed.columns), studies_tried_rows(replayed));
        let mut subjects: Vec<Subject> =
            each.map(|(column, found)| examine_replayed(column, found, only_tried, fields, &examiner)).collect();
        let is_stray = |index: &usize| {
            matches!(replayed.columns[*index].doubt, Some(Doubt::Varies | Doubt::Outside))
                && !subjects[*index].is_late()
        };
        let (places, strays): (Vec<usize>, Vec<TrainingColumn>) =
            columns.into_iter().enumerate().filter(|(index, _)| is_stray(index)).unzip();
        for (place, traced) in places.into_iter().zip(examiner.examine_all(&strays, || self.candidates())?) {
            if traced.is_late() {
                subjects[place] = traced;
            }
        }
        Ok(subjects)
    }

    fn candidates(&self) -> Vec<Feature<'a>> {
        self.features
            .iter()
            .cloned()
            .chain(features::traceable(&self.dataset.exports, self.dataset.is_by_edition()))
            .collect()
    }

    fn examine_training<'s>(&'s self, context: &'s Context, ledger: &mut Ledger) -> Result<Option<Vec<Subject<'s>>>> {
        let columns = self.training_columns(context, ledger)?;
        if columns.is_some() && self.config.settings.outcomes.is_none() {
            ledger.note(NoteKind::NotChecked, "Whether the labels are right, or rows were left out by hindsight. [outcomes] would show both, and replay the second.");
        }
        columns.map(|(examiner, columns)| examiner.examine_all(&columns, || self.candidates())).transpose()
    }

    fn training_columns<'s>(
        &'s self,
        context: &'s Context,
        ledger: &mut Ledger,
    ) -> Result<Option<(Examiner<'s>, Vec<TrainingColumn<'s>>)>> {
        let Dataset { exports, cohort, training: Some(training), .. } = self.dataset else { return Ok(None) };
        let (frame, model) = (&training.table.frame, self.config.settings.model.clone().unwrap_or_default());
        let slots = self.dataset.feature_columns(self.config)?;
        let header: Vec<&str> = slots.iter().map(|&slot| frame.name(slot)).collect();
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
        let read = |column: usize| {
            let values: Values = frame.values(slots[column])?.pick(&training.rows);
            Ok(TrainingColumn { name: header[column].into(), values, declared: declared[column] })
        };
        let examiner =
            Examiner { file: &frame.origin.name, zone: &exports.zone, accounts: &exports.accounts, cohort, context };
        Ok(Some((examiner, in_order((0..slots.len()).into_par_iter().map(read))?)))
    }
}

/// A failing column has an honest value only in the rows that replay tried, so models see those if they are enough.
fn studies_tried_rows(replayed: &Replayed) -> bool {
    const ENOUGH_ROWS: usize = 5000;
    let tried = replayed.is_tried.iter().filter(|&&is_tried| is_tried).count();
    tried >= ENOUGH_ROWS.min(replayed.is_tried.len() / 2)
        && replayed.columns.iter().any(|column| column.rebuilt().is_some())
}

/// A column is shown under its table's rows only if they are a leak. Each table's rows come just before its columns.
fn keep_only_leaking_causes(fields: &mut [Subject]) {
    let mut rows_leak = false;
    for field in fields {
        if field.is_rows() {
            rows_leak = field.late().is_some_and(|late| !late.is_harmless());
        }
        if let Status::Late(late) = &mut field.standing.status
            && late.is_due_to_rows
        {
            late.is_due_to_rows = rows_leak;
            if rows_leak {
                (late.predicts, late.on_site) = (Prediction::Nothing, 0);
            }
        }
    }
}

fn purges(fields: &[Subject]) -> Vec<Purge> {
    fields.iter().filter_map(|field| field.past.purge.clone()).collect()
}

/// Where rows were purged, everything read from that table is blank or zero for those accounts, and leaks that.
fn mark_purged(subjects: &mut [Subject], purges: &[Purge]) {
    for subject in subjects {
        let reads = |purge: &&Purge| {
            subject.source.iter().flat_map(|s| s.recipe.measures()).any(|m| m.table.name == purge.table)
        };
        subject.past.purge = purges.iter().find(reads).cloned();
    }
}
