//! The last steps of an audit or a scan: the gate, the report, and the record.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::options::GateOptions;
use super::record;
use crate::checks::{Assessment, Flag, Policy, Survival, report_item, summary};
use crate::error::{Error, Result};
use crate::evaluate::{Comparison, Ranking, Validation};
use crate::examine::Context;
use crate::report::{
    Aucs, Fault, Headline, Item, Money, Redaction, Report, SCHEMA, Verdict, redact_message, redact_note,
};
use crate::source::{Ledger, Note, NoteKind, output};
use crate::stats::{Estimate, rate};
use crate::values::{Kind, names, pick, text, today};

/// Each subject as it will be reported.
pub fn items(assessed: &[Assessment], context: &Context) -> Vec<Item> {
    assessed.iter().map(|assessed| report_item(assessed, context)).collect()
}

/// The stand-in's scores as given, and honest, for rows of the population.
pub fn rankings(validation: Validation, comparison: &Comparison) -> [Ranking; 2] {
    [&comparison.given, &comparison.honest].map(|trial| Ranking {
        rows: pick(&validation.study.rows, &validation.split.tested),
        scores: trial.scores.clone(),
    })
}

/// A run whose checks and models are done.
pub struct Conclusion<'a> {
    pub subject: &'a Path,
    pub context: &'a Context<'a>,
    pub validation: Validation<'a>,
    /// How rows were held out, in words.
    pub held_out: String,
    pub comparison: &'a Comparison,
    /// The AUC of the user's own scores.
    pub own_auc: Option<Estimate>,

    /// `None` in a scan.
    pub fields: Option<(&'a [Assessment<'a>], Vec<Item>)>,
    pub features: (&'a [Assessment<'a>], Vec<Item>),
    pub general: Vec<Flag>,
    pub money: Money,
    pub ledger: Ledger,
}

impl Conclusion<'_> {
    /// The report, less the parts that only an audit has.
    pub fn report(mut self, options: &GateOptions, earlier: Option<&[Fault]>) -> Result<Report> {
        let has_exports = self.fields.is_some();
        let policy = Policy { fail_on: options.fail_on, context: self.context, today: today(), earlier };
        let sets = [Some(&mut self.features), self.fields.as_mut()].into_iter().flatten();
        let mut examined: Vec<(&Assessment, &mut Item)> =
            sets.flat_map(|(subjects, items)| subjects.iter().zip(items)).collect();
        let (gate, findings, since) = policy.apply(&mut examined, &self.general)?;
        // A field comes last, and stands for the features that share its levels.
        let mut noted = HashSet::new();
        for subject in examined.iter().rev().map(|(assessed, _)| &assessed.subject) {
            if let Kind::Text(levels) = &subject.given.kind
                && noted.insert(Arc::as_ptr(levels))
            {
                self.ledger.note_levels(&subject.name, levels);
            }
        }
        let is_unproved_inside = |(assessed, item): &(&Assessment, &mut Item)| {
            item.verdict != Verdict::Clean
                && assessed.subject.given.varies()
                && assessed.survival(self.context) == Survival::AsGiven
        };
        let at_most = !has_exports
            || examined.iter().any(is_unproved_inside)
            || self.general.iter().any(|flag| flag.verdict.is_some());

        let population = self.context.population;
        let (rows, studied) = (population.churned.len(), self.validation.study.len());
        if studied < rows {
            let (studied, rows) = (text::count(studied), text::count(rows));
            let note = format!(
                "Models and AUCs use a seeded sample of {studied} of the {rows} rows. Timestamps, deciles and groups cover every row."
            );
            self.ledger.note(NoteKind::Assumed, note);
        }
        let (stand_in, honest) = (self.comparison.given.auc.estimate(), self.comparison.honest.auc.estimate());
        let given = self.own_auc.unwrap_or(stand_in);
        let mut report = Report {
            schema: SCHEMA,
            version: env!("CARGO_PKG_VERSION").into(),
            command: if has_exports { "audit" } else { "scan" }.into(),
            subject: self.subject.to_string_lossy().into(),
            table: (!has_exports).then(|| self.subject.to_string_lossy().into()),
            pipeline: None,
            outcome: self.context.outcome.clone(),
            has_calendar: self.context.has_calendar,
            redacted: options.redaction(),
            date: policy.today.to_string(),
            passed: gate.headline == Headline::Passed,
            summary: String::new(),
            gate,
            rows,
            accounts: population.accounts.chunk_by(|a, b| a == b).count(),
            churn_rate: rate(population.churned.iter().copied()),
            editions: Vec::new(),
            replay: None,
            since,
            split: None,
            auc: Aucs {
                as_given: given.value,
                honest: honest.value,
                at_most,
                as_given_interval: [given.low, given.high],
                honest_interval: [honest.low, honest.high],
                stand_in: self.own_auc.is_none(),
                stand_in_as_given: self.own_auc.map(|_| stand_in.value),
                model: self.validation.learner.describe().into(),
                validation: self.held_out,
                honest_features: self.comparison.honest_features,
            },
            drift: None,
            drift_causes: Vec::new(),
            fields: self.fields.map(|fields| fields.1),
            features: self.features.1,
            findings,
            money: self.money,
            baselines: Vec::new(),
            treatment: None,
            notes: self.ledger.all_notes(),
            inputs: self.ledger.inputs,
            questions: Vec::new(),
            record: Vec::new(),
            sanity: None,
        };
        report.summary = summary(&report.gate, report.judged(), has_exports);
        if given.high < 0.5 {
            let why = match self.own_auc {
                Some(_) => "Your scores rank renewers above churners; `model.score` should be higher for churn.",
                None => {
                    "As given, the features mean something else in the held-out rows than in the others, so the stand-in does worse than chance."
                }
            };
            report.notes.push(Note { kind: NoteKind::Assumed, text: why.into() });
        }
        if options.redact {
            redact(&mut report, &options.show)?;
        }
        Ok(report)
    }
}

/// Labels and findings were made without values. Notes were written before anyone asked, and lose theirs here.
fn redact(report: &mut Report, shown: &[String]) -> Result<()> {
    let items = report.features.iter().chain(report.fields.iter().flatten());
    let columns: Vec<&str> = items.map(|item| item.name.as_str()).collect();
    for pattern in shown {
        let alone = Redaction { shown: vec![pattern.clone()] };
        if !columns.iter().any(|column| alone.shows(column)) {
            let problem = format!("there is no field or feature `{pattern}`");
            return Err(Error::new("--show", problem, names::suggest(&columns, pattern)));
        }
    }
    report.notes.iter_mut().for_each(|note| note.text = redact_note(&note.text, &columns));
    let left_out = report.inputs.iter_mut().flat_map(|input| &mut input.left_out);
    left_out.for_each(|rows| rows.reason = redact_message(&rows.reason));
    Ok(())
}

/// Adds the run to the record, if one is kept.
pub fn keep_record(report: &mut Report, options: &GateOptions, inputs: &[PathBuf], base: &Path) -> Result<()> {
    let Some(path) = &options.record else { return Ok(()) };
    output::check_with_record(&[], Some(path), inputs)?;
    // A replayed table is written in a copy of the folder. The file of that name here is stale, or absent.
    let replayed = report.pipeline.as_ref().and(report.table.as_ref()).map(|table| base.join(table));
    let read: Vec<PathBuf> = inputs.iter().filter(|&input| Some(input) != replayed.as_ref()).cloned().collect();
    record::append(path, report, &read, base)?;
    // Earlier runs may not have been redacted, and a command's arguments can hold anything.
    if options.redact {
        report.record.iter_mut().for_each(|entry| entry.pipeline = None);
    }
    Ok(())
}
