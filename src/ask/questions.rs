//! Finds the questions whose answers would change a verdict or a count. None is asked twice, or against the data.

use indexmap::{IndexMap, IndexSet};

use super::topic::Topic;
use crate::cohort::{Exports, UNSETTLED};
use crate::config::Config;
use crate::history::{Field, Table, TimeKind};
use crate::report::Question;
use crate::values::{NEVER, names, today};

/// A feature, a field or a check that is not proved.
pub enum Resting<'a> {
    /// With the sources that it reads, as `table.column` or `table.*`.
    On(&'a str, Vec<String>),
    /// It is late by about a day.
    OnTheDay(&'a str),
    /// It is late by just the period that its cutoff starts.
    OnThePeriod(&'a str),
    /// It is proved, and yet separates the outcomes.
    OnWholeHistory(&'a str),
    /// It adds up a number, `table.column`, over rows in several currencies.
    OnAmount(&'a str, String),
}

/// The weightiest first.
pub fn questions(config: &Config, exports: &Exports, resting: &[Resting]) -> Vec<Question> {
    let (settings, mut open) = (&config.settings, IndexMap::<Topic, IndexSet<&str>>::new());
    for own in resting {
        let (name, topics): (_, Vec<Topic>) = match own {
            Resting::On(name, sources) => {
                (name, sources.iter().filter_map(|own| topic_of(own, config, exports)).collect())
            }
            Resting::OnTheDay(name) => {
                (name, settings.timezone.is_none().then_some(Topic::Timezone).into_iter().collect())
            }
            Resting::OnThePeriod(name) => (name, vec![Topic::CutoffIs]),
            Resting::OnWholeHistory(name) => (name, vec![Topic::Bypassed(name.to_string())]),
            Resting::OnAmount(name, column) => (name, vec![Topic::Amount(column.clone())]),
        };
        topics.into_iter().for_each(|topic| _ = open.entry(topic).or_default().insert(name));
    }
    open.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
    let left_out = exports.ledger.inputs.iter().flat_map(|input| &input.left_out);
    if settings.exported_at.is_none() && left_out.into_iter().any(|rows| rows.reason == UNSETTLED) {
        open.insert(Topic::ExportedAt, IndexSet::new());
    }
    let question = |(topic, features): (Topic, IndexSet<&str>)| {
        let (text, answers) = wording(&topic, exports);
        Question { id: topic.id(), text, features: features.into_iter().map(String::from).collect(), answers }
    };
    open.into_iter().map(question).collect()
}

/// Those about whole tables. Which single columns matter is known only once a model is judged.
pub fn before_any_audit(config: &Config, exports: &Exports) -> Vec<Question> {
    let of_table = |table: &Table| {
        let columns = table.fields.iter().filter(|field| field.is_data()).map(|field| field.name.as_str());
        Vec::from_iter(columns.chain(["*"]).map(|column| format!("{}.{column}", table.name)))
    };
    let mut sources = Vec::from_iter(exports.tables.iter().flat_map(of_table));
    sources.retain(|source| !matches!(topic_of(source, config, exports), Some(Topic::Changes(_))));
    questions(config, exports, &Vec::from_iter(sources.iter().map(|name| Resting::On(name, vec![name.clone()]))))
}

fn topic_of(source: &str, config: &Config, exports: &Exports) -> Option<Topic> {
    let (name, column) = source.split_once('.')?;
    let (table, settings) = (exports.table(name)?, config.settings.tables.get(name)?);
    let is_unruled = |source: &str| config.rules.find(source).is_none_or(|rule| rule.stated_phase().is_none());
    if let Some((dating, _)) = &table.times.may_have_arrived {
        let is_period = settings.created.as_ref().is_some_and(|own| names::fold(own) == names::fold(dating));
        let about = format!("{name}.{dating}");
        return is_unruled(&about).then_some(if is_period { Topic::Period(about) } else { Topic::Arrival(about) });
    }
    let is_undated = !table.has_created() && !table.has_editions() && !table.own_rows && table.histories.is_empty();
    if is_undated {
        return times_of(table).next().map(|_| Topic::Created(name.into()));
    }
    let field = table.all_fields().find(|field| field.name == column && field.is_data())?;
    let history = &field.history;
    if history.exists() {
        let logs = || settings.history.iter().filter(|own| own.field.is_some() || own.changes.is_some());
        let is_sound = history.complete_from != NEVER && !history.misses_writes;
        let is_stale = !table.has_modified() && !history.coverage.reaches(table.exported_by);
        return match is_sound {
            true if is_stale && logs().any(|log| log.through.is_none()) => Some(Topic::Through(name.into())),
            true if logs().any(|log| log.since.is_none()) => Some(Topic::Since(name.into())),
            _ => None,
        };
    }
    let may_be_append_only = table.has_created()
        && !table.own_rows
        && table.histories.is_empty()
        && table.times.edited.is_empty()
        && !table.has_modified();
    match (&field.time_kind, settings.append_only) {
        _ if !is_unruled(source) => None,
        (Some(TimeKind::Doubtful), _) => Some(Topic::Event(source.into())),
        (Some(_), _) => None,
        (None, None) if may_be_append_only => Some(Topic::Edited(name.into())),
        (None, Some(true)) if may_be_append_only => None,
        (None, _) => Some(Topic::Changes(source.into())),
    }
}

fn times_of(table: &Table) -> impl Iterator<Item = &Field> {
    table.fields.iter().filter(|field| field.kind.is_temporal())
}

fn wording(topic: &Topic, exports: &Exports) -> (String, Vec<String>) {
    let about = topic.about().unwrap_or_default();
    let (no_first, yes_first) = (vec!["no".into(), "yes".into()], vec!["yes".into(), "no".into()]);
    let fields = || exports.table(about).into_iter().flat_map(Table::all_fields);
    let created = || exports.table(about).into_iter().flat_map(|table| table.created.iter().copied());
    let day = |instant: Option<i64>| Vec::from_iter(instant.map(|instant| exports.zone.show_day(instant + 1)));
    match topic {
        Topic::ExportedAt => (
            "On which day were the exports taken? Some outcomes count only if it was later than their newest write."
                .into(),
            vec![today().to_string()],
        ),
        Topic::Timezone => {
            ("In which time zone does your pipeline end a day? UTC is assumed.".into(), vec!["America/New_York".into()])
        }
        Topic::CutoffIs => (
            "Does a cutoff's date stand for the whole period that it starts, or for that day?".into(),
            ["period-end", "day-end", "day-start"].map(String::from).into(),
        ),
        Topic::Edited(_) => (format!("Are rows of `{about}` ever edited?"), no_first),
        Topic::Created(_) => (
            format!("Which column says when a row of `{about}` was written?"),
            exports.table(about).into_iter().flat_map(times_of).map(|field| field.name.clone()).collect(),
        ),
        Topic::Since(_) => (
            format!("Since which day has the log of `{about}` held every change to the fields that it tracks?"),
            day(fields()
                .map(|field| field.history.complete_from)
                .chain(created())
                .filter(|&from| from != NEVER)
                .min()
                .map(|from| from - 1)),
        ),
        Topic::Through(_) => (
            format!("Up to which day does the log of `{about}` hold every change?"),
            day(exports.table(about).map(|table| table.exported_by - 1)),
        ),
        Topic::Bypassed(_) => (
            format!(
                "`{about}` nearly tells the outcome. Could an import or a bulk update have changed its source, and left no time?"
            ),
            no_first,
        ),
        Topic::Amount(_) => (format!("Is `{about}` an amount of money, in the currency of its row?"), no_first),
        Topic::Changes(_) => (format!("Does `{about}` ever change once it is written?"), no_first),
        Topic::Event(_) => {
            (format!("Is `{about}` blank until the time that it holds, and then never changed?"), yes_first)
        }
        Topic::Arrival(_) => (format!("Is a row missing from its table until its `{about}`?"), no_first),
        Topic::Period(_) => (format!("Does each row sum up the week or month that its `{about}` starts?"), no_first),
    }
}
