//! Loads the exports together with the cohort, whose outcomes come from a file or from a table.

use std::collections::BTreeMap;

use super::cases::{Case, Cohort};
use super::day_start::labels_count_the_day;
use super::derive::{ADD_NEXT_EDITION, LabelWindow, NO_NEXT_EDITION, UNSETTLED, derive_outcomes};
use super::exports::{Exports, Pending};
use super::joins::check_joins;
use super::keys::{DERIVED_CUTOFF, DERIVED_LABEL, read_outcomes, read_training};
use super::labelled::{LabelledRow, LabelledTable, require_features};
use super::misread_names::refuse_misread_names;
use super::training::{Differences, Outcomes, cutoffs_at_last_rows, later_than_calendar};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::history::Needs;
use crate::source::{Input, Ledger, NoteKind, Slot};
use crate::values::{NONE, names, text};

/// A labelled table, and its row for each row of the cohort ([`NONE`] where it has none).
pub struct Joined<'a> {
    pub table: LabelledTable<'a>,
    pub rows: Vec<u32>,
}

pub struct Dataset<'a> {
    pub exports: Exports,
    pub cohort: Cohort,
    pub outcomes: Option<Joined<'a>>,
    pub training: Option<Joined<'a>>,
    pub differences: Differences,
    /// The training table's lists and structs that are not ignored.
    pub unread_columns: Vec<String>,
    /// The header of the account, timing and label columns that `build` writes.
    pub key_names: [Option<String>; 3],
    /// Where the labels come from, for errors.
    pub label_place: String,
}

impl Dataset<'_> {
    /// The training table's columns that a model sees.
    pub fn feature_columns(&self, config: &Config) -> Result<Vec<Slot>> {
        let Some(Joined { table, .. }) = &self.training else { return Ok(Vec::new()) };
        let model = config.settings.model.clone().unwrap_or_default();
        let header: Vec<&str> = table.columns.iter().map(|&slot| table.frame.name(slot)).collect();
        let set_aside: Vec<usize> = model
            .ignore
            .iter()
            .chain(&model.score)
            .chain(&model.split)
            .filter_map(|name| names::position(&header, name))
            .collect();
        let columns: Vec<Slot> = (0..header.len())
            .filter(|column| !set_aside.contains(column))
            .map(|column| table.columns[column])
            .collect();
        require_features(columns.len(), &table.frame.origin.name).map(|()| columns)
    }

    /// Whether rows are scored for editions, rather than at bare cutoffs.
    pub fn is_by_edition(&self) -> bool {
        self.cohort.cases.iter().all(|case| self.exports.calendar.get(case.edition).is_some())
    }
}

/// Reads everything. The training table is read if `with_training`, or if it holds the only outcomes.
pub fn load(config: &Config, needs: Needs, with_training: bool) -> Result<Dataset<'_>> {
    load_while(config, needs, with_training, || Ok(()))
}

/// [`load`], where the training table is there only once `make_training` is done. The exports are read meanwhile.
pub fn load_while(
    config: &Config,
    needs: Needs,
    with_training: bool,
    make_training: impl FnOnce() -> Result<()> + Send,
) -> Result<Dataset<'_>> {
    let settings = &config.settings;
    let model =
        settings.model.as_ref().filter(|model| model.file.is_some() && (with_training || settings.outcomes.is_none()));
    if settings.outcomes.is_none() && model.is_none() {
        return Err(config.error(
            "outcomes",
            "nothing says who churned",
            "add an [outcomes] section; `build --at` needs none",
        ));
    }
    let read_labelled = || -> Result<_> {
        make_training()?;
        let outcomes = settings.outcomes.as_ref().filter(|outcomes| outcomes.file.is_some());
        let outcomes = outcomes.map(|outcomes| read_outcomes(config, outcomes)).transpose()?;
        Ok((outcomes, model.map(|model| read_training(config, model)).transpose()?))
    };
    let (labelled_tables, pending) = rayon::join(read_labelled, || Pending::read(config, needs));
    let (pending, (outcomes, training)) = (pending?, labelled_tables?);
    let keys = outcomes.iter().chain(&training).map(|labelled| (&labelled.frame, labelled.account));
    refuse_misread_names(&Vec::from_iter(pending.account_columns().chain(keys)))?;
    let mut exports = pending
        .assemble(outcomes.iter().chain(&training).map(|labelled| labelled.account_ids().collect()).collect())?;

    let mut ledger = Ledger::default();
    let labeller = outcomes.as_ref().or(training.as_ref().filter(|_| settings.outcomes.is_none()));
    if let Some(labelled) =
        labeller.filter(|labelled| labelled.has_open_dates() && exports.calendar.editions.is_empty())
        && let Some(evidence) = labels_count_the_day(&labelled.entries(&exports)?.0, &exports)
    {
        exports.dates_start_the_day = true;
        ledger.note(NoteKind::Assumed, evidence);
    }
    let derived_from = settings.outcomes.as_ref().and_then(|outcomes| exports.table(outcomes.from.as_ref()?));
    let (known, mut input) = match (&outcomes, derived_from.zip(settings.outcomes.as_ref())) {
        (Some(labelled), _) => {
            let (entries, input) = entries_of(labelled, "outcomes", &exports)?;
            labelled.refuse_repeats(&entries)?;
            (entries, input)
        }
        (None, Some((table, outcomes))) => {
            exports.require_matches(config, table)?;
            let entries = derive_outcomes(config, outcomes, table, &exports, &mut ledger)?;
            let input = Input {
                file: table.origin.name.clone(),
                role: "derived outcomes".into(),
                rows: entries.len(),
                ..Input::default()
            };
            (entries, input)
        }
        (None, None) => (Vec::new(), Input::default()),
    };
    let window = derived_from
        .zip(settings.outcomes.as_ref())
        .map(|(table, outcomes)| LabelWindow::new(config, outcomes, table, &exports))
        .transpose()?
        .flatten();
    let (mut entries, mut differences) = (known.clone(), Differences::default());
    if let Some(labelled) = &training {
        let (mut own, own_input) = entries_of(labelled, "training table", &exports)?;
        if settings.outcomes.is_some() {
            differences = Outcomes { rows: &known, by_horizon: window.as_ref() }.compare(&mut own);
            input.leave_out("it is not in the training table", known.len() - differences.matched);
            ledger.inputs.push(input);
        } else {
            differences.late_by = later_than_calendar(&own, &exports.calendar);
        }
        differences.late_by.extend(labelled.later_than_edition(&own));
        (entries, input) = (own, own_input);
    }
    let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
    entries.iter().filter_map(|entry| entry.churned.err()).for_each(|reason| *reasons.entry(reason).or_default() += 1);
    reasons.iter().for_each(|(reason, &rows)| input.leave_out(reason, rows));
    entries.retain(|entry| entry.churned.is_ok());
    if entries.is_empty() {
        let why: Vec<String> =
            reasons.iter().map(|(reason, &rows)| format!("; {}: {reason}", text::counted(rows, "row"))).collect();
        let fix = match reasons.contains_key(UNSETTLED) {
            _ if reasons.contains_key(NO_NEXT_EDITION) => ADD_NEXT_EDITION,
            true => {
                "choose an earlier cutoff, set `rebooking_days` under [outcomes] or, if the exports were taken after their newest write, set `exported_at`"
            }
            false => "check that the file has rows, and that its keys and editions match the outcomes",
        };
        return Err(Error::new(&input.file, format!("there are no rows to audit{}", why.concat()), fix));
    }

    let labeller = training.as_ref().filter(|labelled| labelled.label.is_some()).or(outcomes.as_ref());
    let label = labeller.and_then(|labelled| Some(labelled.frame.name(labelled.label?).to_string()));
    let label_place = match labeller.zip(label.as_ref()) {
        Some((labelled, label)) => format!("{}, column `{label}`", labelled.frame.origin.name),
        None => config.error("outcomes", "", "").place,
    };
    let key_names = match (labeller, derived_from) {
        (Some(labelled), _) => {
            [Some(labelled.frame.name(labelled.account).into()), labelled.timing_column().map(Into::into), label]
        }
        (None, table) => {
            let by_horizon = settings.outcomes.as_ref().is_some_and(|outcomes| outcomes.cutoff.is_some());
            let (account, edition) = table.map(|table| table.link_names.clone()).unwrap_or_default();
            [Some(account), if by_horizon { Some(DERIVED_CUTOFF.into()) } else { edition }, Some(DERIVED_LABEL.into())]
        }
    };
    let cases: Vec<Case> = entries.iter().map(|entry| entry.case).collect();
    let churned = entries.iter().map(|entry| entry.churned == Ok(true)).collect();
    let cohort = Cohort::new(cases, churned, &exports.calendar, &exports.zone);
    // Outcomes are known, so the exports are later than the cutoffs unless the user says otherwise.
    if settings.exported_at.is_none() {
        exports.were_taken_by(cohort.last_cutoff);
    }
    differences.at_last_rows = cutoffs_at_last_rows(&cohort, &exports);
    check_joins(&mut exports, &cohort, &input.file, &mut ledger)?;
    ledger.inputs.push(input);
    exports.ledger.extend(ledger);
    let own_rows = || entries.iter().map(|entry| entry.row).collect();
    let outcomes = outcomes.map(|labelled| match training {
        Some(_) => Joined {
            table: labelled,
            rows: cohort
                .cases
                .iter()
                .map(|c| Outcomes { rows: &known, by_horizon: None }.position(c).map_or(NONE, |place| known[place].row))
                .collect(),
        },
        None => Joined { table: labelled, rows: own_rows() },
    });
    let unread = training.iter().zip(model).flat_map(|(labelled, model)| labelled.frame.origin.unread(&model.ignore));
    let unread_columns = unread.collect();
    let training = training.map(|labelled| Joined { table: labelled, rows: own_rows() });
    Ok(Dataset { exports, cohort, outcomes, training, differences, unread_columns, key_names, label_place })
}

fn entries_of(labelled: &LabelledTable, role: &str, exports: &Exports) -> Result<(Vec<LabelledRow>, Input)> {
    let (entries, nameless) = labelled.entries(exports)?;
    let mut input = Input::new(role, &labelled.frame.origin);
    input.leave_out("it names no account", nameless);
    Ok((entries, input))
}
