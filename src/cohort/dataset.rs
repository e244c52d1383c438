//! Loads the exports together with the cohort, whose outcomes come from a file or from a table.

use std::collections::BTreeMap;

use super::cases::{Case, Cohort};
use super::derive::{UNSETTLED, derive_outcomes};
use super::exports::{Exports, Pending};
use super::joins::check_joins;
use super::labelled::{Keys, LabelledRow, LabelledTable, NO_LABEL};
use crate::config::{Config, ModelSettings, OneOrMany, OutcomeSettings};
use crate::error::{Error, Result};
use crate::history::Needs;
use crate::source::{Input, Ledger, NoteKind, Source};
use crate::values::{NONE, names, text};

/// The names that derived outcomes are written under.
pub const DERIVED_CUTOFF: &str = "cutoff";
pub const DERIVED_LABEL: &str = "churned";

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
    /// The header of the account, timing and label columns that `build` writes.
    pub key_names: [Option<String>; 3],
    /// Where the labels come from, for errors.
    pub label_place: String,
}

impl Dataset<'_> {
    /// Whether rows are scored for editions, rather than at bare cutoffs.
    pub fn is_by_edition(&self) -> bool {
        self.cohort.cases.iter().all(|case| self.exports.calendar.get(case.edition).is_some())
    }
}

/// Reads everything. The training table is read if `with_training`, or if it holds the only outcomes.
pub fn load(config: &Config, needs: Needs, with_training: bool) -> Result<Dataset<'_>> {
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
        let outcomes = settings.outcomes.as_ref().filter(|outcomes| outcomes.file.is_some());
        let outcomes = outcomes.map(|outcomes| read_outcomes(config, outcomes)).transpose()?;
        Ok((outcomes, model.map(|model| read_training(config, model)).transpose()?))
    };
    let (pending, labelled_tables) = rayon::join(|| Pending::read(config, needs), read_labelled);
    let (pending, (outcomes, training)) = (pending?, labelled_tables?);
    let mut exports = pending
        .assemble(outcomes.iter().chain(&training).map(|labelled| labelled.account_ids().collect()).collect())?;

    let mut ledger = Ledger::default();
    let derived_from = settings.outcomes.as_ref().and_then(|outcomes| exports.table(outcomes.from.as_ref()?));
    let (known, mut input) = match (&outcomes, derived_from.zip(settings.outcomes.as_ref())) {
        (Some(labelled), _) => entries_of(labelled, "outcomes", &exports)?,
        (None, Some((table, outcomes))) => {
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
    let outcome_of = |case: &Case| known.binary_search_by_key(case, |entry| entry.case).ok().map(|found| known[found]);
    let mut entries = known.clone();
    if let Some(labelled) = &training {
        let (own, own_input) = entries_of(labelled, "training table", &exports)?;
        let matched = own.iter().filter(|entry| outcome_of(&entry.case).is_some()).count();
        if settings.outcomes.is_some() {
            input.leave_out("it is not in the training table", known.len() - matched);
            ledger.inputs.push(input);
        }
        (entries, input) = (with_outcomes(own, outcome_of, &mut ledger), own_input);
    }
    let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
    entries.iter().filter_map(|entry| entry.churned.err()).for_each(|reason| *reasons.entry(reason).or_default() += 1);
    reasons.iter().for_each(|(reason, &rows)| input.leave_out(reason, rows));
    entries.retain(|entry| entry.churned.is_ok());
    if entries.is_empty() {
        let why: Vec<String> =
            reasons.iter().map(|(reason, &rows)| format!("; {}: {reason}", text::counted(rows, "row"))).collect();
        let fix = match reasons.contains_key(UNSETTLED) {
            true => {
                "choose an earlier cutoff or, if the exports were taken after their newest write, set `exported_at`"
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
    check_joins(&mut exports, &cohort, &input.file, &mut ledger)?;
    ledger.inputs.push(input);
    exports.ledger.extend(ledger);
    let own_rows = || entries.iter().map(|entry| entry.row).collect();
    let outcomes = outcomes.map(|labelled| match training {
        Some(_) => Joined {
            table: labelled,
            rows: cohort.cases.iter().map(|c| outcome_of(c).map_or(NONE, |e| e.row)).collect(),
        },
        None => Joined { table: labelled, rows: own_rows() },
    });
    let training = training.map(|labelled| Joined { table: labelled, rows: own_rows() });
    Ok(Dataset { exports, cohort, outcomes, training, key_names, label_place })
}

fn entries_of(labelled: &LabelledTable, role: &str, exports: &Exports) -> Result<(Vec<LabelledRow>, Input)> {
    let (entries, nameless) = labelled.entries(exports)?;
    let mut input = Input::new(role, &labelled.frame.origin);
    input.leave_out("it names no account", nameless);
    Ok((entries, input))
}

/// Training rows keep their own labels, take the outcomes' where they have none, and are left out with them.
fn with_outcomes(
    mut own: Vec<LabelledRow>,
    outcome_of: impl Fn(&Case) -> Option<LabelledRow>,
    ledger: &mut Ledger,
) -> Vec<LabelledRow> {
    let mut disagreements = 0;
    for entry in &mut own {
        match (entry.churned, outcome_of(&entry.case).map(|outcome| outcome.churned)) {
            (Ok(ours), Some(Ok(theirs))) => disagreements += usize::from(ours != theirs),
            (Ok(_), Some(Err(NO_LABEL))) | (_, None) => {}
            (_, Some(theirs)) => entry.churned = theirs,
        }
    }
    if disagreements > 0 {
        let rows = text::counted(disagreements, "row");
        ledger.note(
            NoteKind::Assumed,
            format!("The training table and the outcomes disagree on {rows}; the table's own label is used."),
        );
    }
    own
}

fn read_outcomes<'a>(config: &'a Config, settings: &OutcomeSettings) -> Result<LabelledTable<'a>> {
    let location = config.locate(settings.file.as_deref().unwrap_or_default(), &settings.sheet);
    let source = Source::open(&location, &config.locale)?;
    source.resolve(settings.churned.as_deref().unwrap_or_default(), "outcomes.churned")?;
    let keys = Keys {
        section: "outcomes",
        account: settings.account.as_deref().unwrap_or_default(),
        edition: settings.edition.as_ref(),
        cutoff: settings.cutoff.as_ref(),
        label: settings.churned.as_deref(),
        positive: settings.positive.as_ref(),
        decided: settings.decided.as_ref(),
        treated: settings.treated.as_ref(),
    };
    let baseline = config.settings.model.as_ref().and_then(|model| model.baseline.as_ref());
    let named = [baseline, config.settings.money.as_ref().map(|money| &money.value.0)];
    LabelledTable::read(config, source, &keys, |column| {
        named.iter().flatten().any(|name| names::fold(name) == names::fold(column))
    })
}

/// Keys that `[model]` leaves out are those of the outcomes, as `build` writes them.
fn read_training<'a>(config: &'a Config, model: &ModelSettings) -> Result<LabelledTable<'a>> {
    let source = Source::open(&config.locate(model.file.as_deref().unwrap_or_default(), &model.sheet), &config.locale)?;
    let outcomes = config.settings.outcomes.clone().unwrap_or_default();
    let table = outcomes.from.as_ref().map(|from| &config.settings.tables[from]);
    let has = |name: &&str| names::position(source.names(), name).is_some();
    let account = model.account.as_ref().or(outcomes.account.as_ref()).or(table.map(|table| &table.account.column));
    let account = account
        .ok_or_else(|| config.error("model", "it has no `account`", "name the training table's account column"))?;
    let label = model.target.as_deref().or(outcomes.churned.as_deref().or(Some(DERIVED_LABEL)).filter(has));
    if label.is_none() && config.settings.outcomes.is_none() {
        return Err(config.error(
            "model",
            "it has no `target`, and there are no [outcomes]",
            "name the column that says who churned",
        ));
    }
    let written_cutoff = OneOrMany(vec![DERIVED_CUTOFF.into()]);
    let (edition, cutoff) = match table {
        _ if model.edition.is_some() || model.cutoff.is_some() => (model.edition.as_ref(), model.cutoff.as_ref()),
        Some(table) if outcomes.cutoff.is_none() => (table.edition.as_ref().map(|link| &link.column), None),
        Some(_) if has(&DERIVED_CUTOFF) => (None, Some(&written_cutoff)),
        _ => (outcomes.edition.as_ref(), outcomes.cutoff.as_ref()),
    };
    let positive = model.positive.as_ref().or(outcomes.positive.as_ref().filter(|_| model.target.is_none()));
    let keys = Keys { section: "model", account, edition, cutoff, label, positive, decided: None, treated: None };
    model.score.iter().try_for_each(|score| source.resolve(score, "model.score").map(drop))?;
    model.ignore.iter().try_for_each(|name| source.resolve(name, "model.ignore").map(drop))?;
    LabelledTable::read(config, source, &keys, |_| true)
}
