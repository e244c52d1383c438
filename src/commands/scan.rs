//! `scan`: the statistical checks on one flat table.

use std::path::Path;

use super::conclude::{self, Conclusion};
use super::options::GateOptions;
use crate::checks::{Assessment, Run, Survival, assess, assess_run};
use crate::error::{Error, Result};
use crate::evaluate::{Pricing, Validation};
use crate::examine::{
    Context, Flat, FlatOptions, Side, Timing, UserSplit, examine_split, has_oversampled_training_rows, study_rows,
};
use crate::limits;
use crate::report::{Report, SplitReport};
use crate::source::NoteKind;
use crate::values::{names, rows_where};

/// How to run [`scan`].
#[derive(Debug, Clone, Default, clap::Args)]
pub struct ScanOptions {
    /// How to read the table.
    #[command(flatten)]
    pub table: FlatOptions,
    /// The column that names the account, where an account has several rows
    #[arg(long, value_name = "COL")]
    pub group: Option<String>,
    /// The column that says when each row was scored, to check --split against
    #[arg(long, value_name = "COL", requires = "split")]
    pub time: Option<String>,
    /// How many days each label looks ahead of its row's time
    #[arg(long, value_name = "DAYS", requires = "time", value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::DAYS)))]
    pub horizon_days: Option<u32>,
    /// The gate, the model and the record.
    #[command(flatten)]
    pub gate: GateOptions,
}

/// Looks for leaks in one training table, by its values and names alone.
pub fn scan(path: impl AsRef<Path>, options: &ScanOptions) -> Result<Report> {
    scan_table(path.as_ref(), options).map_err(|error| options.gate.disclose(error))
}

fn scan_table(path: &Path, options: &ScanOptions) -> Result<Report> {
    let locale = options.table.locale();
    let keys = [(&options.group, "--group"), (&options.gate.split, "--split"), (&options.time, "--time")];
    let named: Vec<(&str, &str)> = keys.iter().filter_map(|&(name, flag)| Some((name.as_deref()?, flag))).collect();
    let mut flat = Flat::read(path, &options.table, &locale, &named)?;
    let mut slots = flat.named.clone().into_iter();
    let [group, split, time] = keys.map(|(name, _)| name.as_ref().and_then(|_| slots.next()));
    group.iter().try_for_each(|&slot| flat.group_by(slot))?;
    let repeated_rows = flat.group_copies()?;
    let timing = Timing { column: time, horizon_days: options.horizon_days };
    let split = split.map(|split| UserSplit::of_flat(&flat, split, timing, group)).transpose()?;
    judge(path, options, flat, Rows { repeated: repeated_rows, split: split.as_ref(), examined_split: None })
}

/// What is known of a table's rows as a whole.
struct Rows<'a> {
    repeated: usize,
    /// The user's split, until it has been examined.
    split: Option<&'a UserSplit>,
    examined_split: Option<SplitReport>,
}

fn judge(path: &Path, options: &ScanOptions, mut flat: Flat, rows: Rows) -> Result<Report> {
    let study = flat.study(study_rows(flat.columns.len(), options.gate.model));
    let folds = study.folds();
    let context = Context { redaction: options.gate.redaction(), ..flat.context(&study, &folds) };
    let subjects = flat.examine(&context)?;
    let (all, mut split) = (Vec::from_iter(&subjects), rows.examined_split);
    if let Some(sides) = rows.split {
        split = Some(examine_split(sides, &all, &context)?);
        if has_oversampled_training_rows(sides, &flat, &all, &context)? {
            let tested = sides.rows(Side::Test);
            flat.ledger.inputs[0].leave_out(
                "it is not a test row, and the training rows were oversampled",
                flat.rows.len() - tested.len(),
            );
            flat.ledger.note(NoteKind::LeftOut, "The training rows were oversampled, so the columns are judged on the test rows alone. Scan the table from before that step to judge them on all.");
            flat.keep_grouped(&tested);
            return judge(path, options, flat, Rows { split: None, examined_split: split, ..rows });
        }
    }
    let features = assess(subjects, &context)?;
    let header: Vec<&str> = features.iter().map(|feature| feature.subject.name.as_str()).collect();
    let baseline = options.gate.baseline.as_ref().map(|name| match names::position(&header, name) {
        Some(column) => Ok((name.as_str(), features[column].subject.given.clone())),
        None => Err(Error::new("--baseline", format!("there is no feature `{name}`"), names::suggest(&header, name))),
    });
    let baseline = baseline.transpose()?;

    let mut items = conclude::items(&features, &context);
    let survives = |feature: &Assessment| feature.survival(&context) == Survival::AsGiven;
    let honest: Vec<_> =
        features.iter().map(|feature| survives(feature).then(|| feature.subject.given.clone())).collect();
    let validation = Validation::new(&context, options.gate.model, None);
    let comparison = validation.compare(&features, &honest, &mut items)?;
    let [given, honest] = conclude::rankings(validation, &comparison);
    let cycle = rows_where(flat.rows.len(), |_| true);
    let mut ledger = flat.ledger.clone();
    ledger.note(
        NoteKind::NotChecked,
        "When each value was written. A weak leak passes a scan; `leakcheck audit` dates values against the exports.",
    );
    let conclusion = Conclusion {
        subject: path,
        context: &context,
        validation,
        held_out: if options.group.is_some() { "5 folds of whole groups" } else { "5 folds" }.into(),
        comparison: &comparison,
        own_auc: None,

        fields: None,
        features: (&features, items),
        general: assess_run(&Run {
            context: &context,
            dataset: None,
            fields: &[],
            features: &features,
            file_rows: Some(&flat.rows),
            repeated_rows: rows.repeated,
            unread_columns: &flat.unread,
            selections: &[],
            climb: None,
            hindsight: None,
            decided: None,
            split: split.as_ref(),
        }),
        money: Pricing { churned: &flat.churned, cycle: &cycle, settings: None, values: None }.price(&given, &honest),
        ledger,
    };
    let mut report = Report {
        split,
        baselines: validation.baselines(&comparison, baseline),
        ..conclusion.report(&options.gate, options.gate.earlier_faults()?.as_deref())?
    };
    conclude::keep_record(&mut report, &options.gate, &options.table.inputs(path), path.parent().unwrap_or(path))?;
    Ok(report)
}
