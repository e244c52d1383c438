//! Loads the exports together with the cohort, whose outcomes come from a file or from a table.

use std::collections::{BTreeMap, HashSet};

use super::roster::{Entry, Keys, NO_LABEL, Roster};
use super::{Case, Cohort};
use crate::config::{Config, ModelSettings, OneOrMany, OutcomeSettings};
use crate::error::{Error, Result};
use crate::read::Source;
use crate::report::{Input, Ledger, NoteKind};
use crate::time::{Instant, NEVER, as_cutoff};
use crate::timeline::{Exports, NONE, Needs, Pending, Sight, Table};
use crate::{names, text};

const UNSETTLED: &str = "its outcome is not settled yet";
/// The names that derived outcomes are written under.
pub const DERIVED_CUTOFF: &str = "cutoff";
pub const DERIVED_LABEL: &str = "churned";

/// A roster, and its row for each row of the cohort ([`NONE`] where it has none).
pub struct Joined<'a> {
    pub roster: Roster<'a>,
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
    let read_rosters = || -> Result<_> {
        let outcomes = settings.outcomes.as_ref().filter(|outcomes| outcomes.file.is_some());
        let outcomes = outcomes.map(|outcomes| read_outcomes(config, outcomes)).transpose()?;
        Ok((outcomes, model.map(|model| read_training(config, model)).transpose()?))
    };
    let (pending, rosters) = rayon::join(|| Pending::read(config, needs), read_rosters);
    let (pending, (outcomes, training)) = (pending?, rosters?);
    let mut exports =
        pending.assemble(outcomes.iter().chain(&training).map(|roster| roster.account_ids().collect()).collect())?;

    let mut ledger = Ledger::default();
    let derived_from = settings.outcomes.as_ref().and_then(|outcomes| exports.table(outcomes.from.as_ref()?));
    let (known, mut input) = match (&outcomes, derived_from.zip(settings.outcomes.as_ref())) {
        (Some(roster), _) => entries_of(roster, "outcomes", &exports)?,
        (None, Some((table, outcomes))) => {
            let entries = derive(config, outcomes, table, &exports, &mut ledger)?;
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
    if let Some(roster) = &training {
        let (own, own_input) = entries_of(roster, "training table", &exports)?;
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

    let labeller = training.as_ref().filter(|roster| roster.label.is_some()).or(outcomes.as_ref());
    let label = labeller.and_then(|roster| Some(roster.frame.name(roster.label?).to_string()));
    let label_place = match labeller.zip(label.as_ref()) {
        Some((roster, label)) => format!("{}, column `{label}`", roster.frame.origin.name),
        None => config.error("outcomes", "", "").place,
    };
    let key_names = match (labeller, derived_from) {
        (Some(roster), _) => {
            [Some(roster.frame.name(roster.account).into()), roster.timing_column().map(Into::into), label]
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
    let outcomes = outcomes.map(|roster| match training {
        Some(_) => {
            Joined { roster, rows: cohort.cases.iter().map(|c| outcome_of(c).map_or(NONE, |e| e.row)).collect() }
        }
        None => Joined { roster, rows: own_rows() },
    });
    let training = training.map(|roster| Joined { roster, rows: own_rows() });
    Ok(Dataset { exports, cohort, outcomes, training, key_names, label_place })
}

fn entries_of(roster: &Roster, role: &str, exports: &Exports) -> Result<(Vec<Entry>, Input)> {
    let (entries, nameless) = roster.entries(exports)?;
    let mut input = Input::new(role, &roster.frame.origin);
    input.leave_out("it names no account", nameless);
    Ok((entries, input))
}

/// Training rows keep their own labels, take the outcomes' where they have none, and are left out with them.
fn with_outcomes(mut own: Vec<Entry>, outcome_of: impl Fn(&Case) -> Option<Entry>, ledger: &mut Ledger) -> Vec<Entry> {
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

fn read_outcomes<'a>(config: &'a Config, settings: &OutcomeSettings) -> Result<Roster<'a>> {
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
    Roster::read(config, source, &keys, |column| {
        named.iter().flatten().any(|name| names::fold(name) == names::fold(column))
    })
}

/// Keys that `[model]` leaves out are those of the outcomes, as `build` writes them.
fn read_training<'a>(config: &'a Config, model: &ModelSettings) -> Result<Roster<'a>> {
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
    Roster::read(config, source, &keys, |_| true)
}

/// Outcomes from a table: by the next edition's rows, or by rows within a horizon.
fn derive(
    config: &Config,
    settings: &OutcomeSettings,
    table: &Table,
    exports: &Exports,
    ledger: &mut Ledger,
) -> Result<Vec<Entry>> {
    let exported_at = exports.exported_at.ok_or_else(|| {
        config.error(
            "exported_at",
            "nothing in the exports is dated, so no outcome can be called settled",
            "set it to the day of the export",
        )
    })?;
    let counts = |record: &usize| {
        table.deleted(*record) == NEVER && table.passes(&table.filters, *record, NEVER, Sight::Exported) == Some(true)
    };
    let cutoffs = settings
        .cutoff
        .iter()
        .flat_map(|cutoffs| &cutoffs.0)
        .map(|date| config.time(date, "outcomes.cutoff").map(as_cutoff));
    let cutoffs: Vec<Instant> = cutoffs.collect::<Result<_>>()?;
    let calendar = &exports.calendar;
    // An edition with no rows at all was not exported; it did not lose every exhibitor.
    let present: HashSet<u32> =
        (0..table.len()).filter(|_| cutoffs.is_empty()).filter(counts).map(|r| table.edition(r)).collect();
    let mut entries = Vec::new();
    for account in 0..exports.accounts.len() as u32 {
        let records = || table.records(account).filter(counts);
        let mut add = |case, settled: bool, stayed: bool| {
            entries.push(Entry { case, row: NONE, churned: if settled { Ok(!stayed) } else { Err(UNSETTLED) } });
        };
        for &cutoff in cutoffs.iter().filter(|&&cutoff| records().any(|record| table.created(record) < cutoff)) {
            let end = exports.zone.shift(cutoff, settings.horizon_days.unwrap_or_default());
            add(
                Case::at(account, cutoff),
                end <= exported_at,
                records().any(|r| (cutoff..end).contains(&table.created(r))),
            );
        }
        let mut attended: Vec<u32> =
            records().filter(|_| cutoffs.is_empty()).map(|record| table.edition(record)).collect();
        attended.sort_unstable();
        attended.dedup();
        for (&number, edition) in attended.iter().filter_map(|number| Some((number, calendar.get(*number)?))) {
            let next = edition
                .next
                .filter(|next| present.contains(next) && calendar.editions[*next as usize].close <= exported_at);
            let stayed = next.is_some_and(|next| attended.binary_search(&next).is_ok());
            add(Case::of_edition(account, number, calendar), next.is_some(), stayed);
        }
    }
    entries.sort_unstable_by_key(|entry| entry.case);
    entries.dedup_by_key(|entry| entry.case);
    let unsettled: Vec<Case> = entries.iter().filter(|entry| entry.churned.is_err()).map(|entry| entry.case).collect();
    if !unsettled.is_empty() {
        let rows = text::counted(unsettled.len(), "row");
        let periods = Cohort::new(unsettled, Vec::new(), calendar, &exports.zone).periods;
        let names: Vec<String> = periods.into_iter().map(|period| period.name).collect();
        let by = exports.zone.show_day(exported_at);
        ledger.note(
            NoteKind::LeftOut,
            format!("{} ({rows}): the outcome was not settled by {by}.", text::list(&names, 12)),
        );
    }
    Ok(entries)
}

/// Refuses keys that do not join, and counts the rows of accounts that are not under audit.
fn check_joins(exports: &mut Exports, cohort: &Cohort, roster_file: &str, ledger: &mut Ledger) -> Result<()> {
    let accounts = &exports.accounts;
    let mut audited = vec![false; accounts.len()];
    cohort.cases.iter().for_each(|case| audited[case.account as usize] = true);
    let (inside, outside): (Vec<u32>, Vec<u32>) =
        (0..accounts.len() as u32).partition(|&account| audited[account as usize]);
    let examples = |among: &mut dyn Iterator<Item = &u32>| {
        text::list(&among.take(3).map(|&a| accounts.label(a)).collect::<Vec<_>>(), 3)
    };
    let unpadded = |account: &u32| accounts.key(*account).trim_start_matches('0');
    for table in exports.tables.iter().filter(|table| table.len() > 0) {
        let has_rows = |account: &&u32| !table.records(**account).is_empty();
        let place = format!("{}, column `{}`", table.origin.name, table.link_names.0);
        let strays: HashSet<&str> = outside.iter().filter(has_rows).map(unpadded).collect();
        if let Some(account) = inside.iter().find(|account| !has_rows(account) && strays.contains(unpadded(account))) {
            let problem =
                format!("`{}` in {roster_file} joins only if leading zeros are ignored", accounts.label(*account));
            return Err(Error::new(
                place,
                problem,
                "export both files again, keeping ids as text; a spreadsheet drops their zeros",
            ));
        }
        if !inside.iter().any(|account| has_rows(&account)) {
            let (ours, theirs) = (examples(&mut outside.iter().filter(has_rows)), examples(&mut inside.iter()));
            let problem = format!("no key joins {roster_file}: these are like {ours}, and those like {theirs}");
            return Err(Error::new(
                place,
                problem,
                "name the column that holds the account's id, or link through another table with `via`",
            ));
        }
        let role = format!("table {}", table.name);
        let unused = outside.iter().map(|&account| table.records(account).len()).sum();
        for input in exports.ledger.inputs.iter_mut().filter(|input| input.role == role) {
            input.leave_out("its account has no outcome under audit", unused);
        }
    }
    let unseen = inside.iter().filter(|&&account| exports.tables.iter().all(|t| t.records(account).is_empty())).count();
    if unseen > 0 {
        let accounts = text::counted(unseen, "account");
        ledger.note(
            NoteKind::Assumed,
            format!("{accounts} in {roster_file} had no row in any table; they are kept, with blank features."),
        );
    }
    Ok(())
}
