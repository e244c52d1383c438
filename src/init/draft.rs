//! Writes a plan as a commented `leakcheck.toml`.

use super::exhibiting::{self, Condition};
use super::plan::{History, Labelled, Link, Plan, Shape, Table};
use super::survey::{Column, File};
use super::words::{self, Words};
use super::{dates, training};
use crate::config::RULES_FILE;
use crate::history::{TimeName, zone_in_header};
use crate::source::SOURCE_COLUMN;
use crate::values::company::are_names;
use crate::values::text::{self, printable};
use crate::values::{names, today};

const ROWS_OF_A_LOAD: usize = 50;

/// The config, and what to tell the user about it.
#[derive(Default)]
pub struct Draft {
    pub text: String,
    pub found: Vec<String>,
    pub open: Vec<String>,
}

/// A TOML string on one line, so that it can stand in a comment too.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

fn list<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    format!("[{}]", texts.map(quoted).collect::<Vec<_>>().join(", "))
}

impl Draft {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    fn set(&mut self, key: &str, column: Option<&Column>) {
        column.iter().for_each(|column| self.line(format!("{key} = {}", quoted(&column.name))));
    }

    /// A line for the analyst to complete.
    fn offer(&mut self, setting: &str, when: &str) {
        self.line(format!("# {setting}   # {}", printable(when)));
    }

    fn section(&mut self, header: &str, file: &File, role: &str) {
        self.line(format!("\n{header}\nfile = {}", quoted(&file.location.file)));
        file.location.sheet.iter().for_each(|sheet| self.line(format!("sheet = {}", quoted(sheet))));
        self.found.push(format!("{}: {role}, {}", file.label(), text::counted(file.rows, "row")));
    }

    fn condition(&mut self, Condition { column, values, negated }: &Condition) {
        let values = list(values.iter().copied());
        let test = if *negated { format!("{{ not = {values} }}") } else { values };
        self.line(format!("where = {{ {} = {test} }}", quoted(&column.name)));
    }

    fn link(&mut self, key: &str, file: &File, (column, via, split): &Link) {
        // Names of one word look like ids.
        let are_short_names = |own: &Column| {
            own.name == *column && own.names.is_some() && !are_names(own.sample.iter().map(String::as_str))
        };
        let extras = via
            .iter()
            .map(|via| format!(", via = {}", quoted(via)))
            .chain(split.map(|split| format!(", split = {}", quoted(split))))
            .chain(file.columns.iter().any(are_short_names).then(|| ", names = true".into()));
        match extras.collect::<String>() {
            extras if extras.is_empty() => self.line(format!("{key} = {}", quoted(column))),
            extras => self.line(format!("{key} = {{ column = {}{extras} }}", quoted(column))),
        }
    }
}

pub fn config(plan: &Plan, aliases: Option<&str>) -> Draft {
    let mut draft = Draft::default();
    draft.line("# Written by `leakcheck init`. Check each guess. `leakcheck answer` adds what only you can know.\n");
    draft.line(format!("rules = {}", quoted(RULES_FILE)));
    aliases.iter().for_each(|file| draft.line(format!("aliases = {}", quoted(file))));
    // Lists with no times say nothing of their own age, without which no outcome is settled.
    if plan.outcomes.is_none()
        && plan.tables.iter().all(|table| {
            table.histories.is_empty() && created(table).or(table.file.find_time(words::MODIFIED)).is_none()
        })
    {
        draft.line(format!("exported_at = {}   # nothing in the files is dated, so this is the day of init", today()));
        draft.open.push("When the files were exported. Set `exported_at` if a show has closed since.".into());
    }
    calendar(&mut draft, plan);
    outcomes(&mut draft, plan);
    plan.model.iter().for_each(|each| model(&mut draft, plan, each));
    plan.tables.iter().for_each(|each| table(&mut draft, plan, each));
    if !plan.training.is_empty() {
        draft.line("");
    }
    for training in plan.training.iter().skip(usize::from(plan.outcomes.is_none() && plan.model.is_none())) {
        draft.line(format!(
            "# To gate a model on {0}, run: leakcheck audit --train {0}",
            printable(&training.file.location.file)
        ));
        draft.found.push(format!("{}: a training table, to pass with --train", training.file.label()));
    }
    draft.open.extend(plan.unplaced.iter().map(|(file, why)| format!("{} is not used: {why}.", file.label())));
    draft
}

fn calendar(draft: &mut Draft, plan: &Plan) {
    if let Some(calendar) = &plan.calendar {
        draft.section("[editions]", calendar.file, "the calendar");
        draft.set("id", Some(calendar.id));
        draft.set("show", calendar.file.find(words::SHOW).filter(|show| show.name != calendar.id.name));
        draft.set("close", Some(calendar.close));
        return draft.set("renewal_start", calendar.file.find_time(words::RENEWAL_START));
    }
    let editions = dates::editions_named(plan);
    if !editions.is_empty() {
        draft.line("\n# [editions]\n# list = [");
        editions
            .iter()
            .for_each(|id| draft.line(format!("#   {{ id = {}, show = \"\", close = YYYY-MM-DD }},", quoted(id))));
        draft.line("# ]");
        draft.open.push(
            "When each show closed. Run init again with --force and, for each edition, --close \"EDITION=YYYY-MM-DD\"; or fill in [editions] and uncomment it, with each `edition` line."
                .into(),
        );
    }
}

/// Says when the rows of a labelled file are scored.
fn labelled(draft: &mut Draft, header: &str, role: &str, label_key: &str, labelled: &Labelled) {
    let file = labelled.file;
    draft.section(header, file, role);
    draft.line(format!("account = {}", quoted(labelled.account.0)));
    if let Some(via) = labelled.account.1.as_ref().filter(|_| label_key == "target") {
        draft.line(format!("via = {}", quoted(via)));
    }
    match (labelled.edition, training::cutoff(labelled), file.edition()) {
        (Some(edition), cutoff, _) => {
            draft.set("edition", Some(edition));
            // Only a training table's own cutoffs are checked against the calendar.
            draft.set("cutoff", cutoff.filter(|_| label_key == "target"));
        }
        (None, Some(cutoff), _) => draft.set("cutoff", Some(cutoff)),
        (None, None, Some(edition)) => {
            draft.offer(&format!("edition = {}", quoted(&edition.name)), "once [editions] is filled in")
        }
        (None, None, None) => {
            draft
                .offer("cutoff = YYYY-MM-DD", "the day on which these accounts were scored, or a column that holds it");
            draft.open.push(format!("When the accounts in {} were scored. Set `cutoff` under {header}.", file.label()));
        }
    }
    draft.set(label_key, labelled.label);
    if labelled.label.is_some_and(|label| label.is_among(words::RENEWED)) {
        draft.line("positive = false   # the column says who stayed");
    }
}

fn model(draft: &mut Draft, plan: &Plan, model: &Labelled) {
    labelled(draft, "[model]", "the training table", "target", model);
    if model.label.is_none() {
        draft.offer("target = \"COLUMN\"", "its label; without one, labels come from [outcomes]");
        if plan.outcomes.is_none() && exhibiting::source(plan).is_none() {
            draft
                .open
                .push(format!("Which column of {} is its label. Set `target` under [model].", model.file.label()));
        }
    }
}

fn outcomes(draft: &mut Draft, plan: &Plan) {
    match (&plan.outcomes, plan.training.first().filter(|_| plan.model.is_none()), exhibiting::source(plan)) {
        (Some(outcomes), ..) => {
            labelled(draft, "[outcomes]", "the outcomes", "churned", outcomes);
            draft.set("decided", outcomes.file.find_time(words::DECIDED));
            draft.set("treated", outcomes.file.find(words::TREATED));
        }
        (None, Some(training), _) => labelled(draft, "[model]", "the training table", "target", training),
        (None, None, Some((table, condition))) => {
            let comment = if table.edition.is_some() { "" } else { "# " };
            draft.line(format!(
                "\n{comment}[outcomes]\n{comment}from = {}   # churned: no row at the show's next edition",
                quoted(&table.name)
            ));
            if let Some(condition) = &condition {
                draft.text.push_str(comment);
                draft.condition(condition);
                let (column, values) = (&condition.column.name, condition.values.join(" or "));
                let is = if condition.negated { "is not" } else { "is" };
                draft.found.push(format!("Exhibiting means a row of {} whose {column} {is} {values}", table.name));
            }
            draft.offer("rebooking_days = 180", "if rebooking is over so long after a close; the latest edition can then count, once the next is in the calendar");
            if table.edition.is_none() {
                draft.open.push(format!("Who churned, as no column of {} names an edition of the calendar. Give it an `edition`, and uncomment [outcomes].", table.name));
            }
        }
        (None, None, None) if plan.model.as_ref().is_some_and(|model| model.label.is_some()) => {}
        (None, None, None) => {
            let events = plan.tables.iter().rev().find(|table| created(table).is_some()).unwrap_or(&plan.tables[0]);
            draft.line(format!(
                "\n# [outcomes]\n# from = {}\n# cutoff = YYYY-MM-DD\n# horizon_days = 365",
                quoted(&events.name)
            ));
            if let Some(condition) = exhibiting::won(events.file) {
                draft.text.push_str("# ");
                draft.condition(&condition);
            }
            let flagged =
                plan.tables.iter().find_map(|table| Some((&table.name, &table.file.find(words::CHURNED)?.name)));
            draft.open.extend(flagged.map(|(table, flag)| {
                format!("When `{flag}` in {table} was decided. It has no cutoff, so it is not taken for the outcomes.")
            }));
            draft.open.push("Who churned. Add a file with an account, an edition or cutoff, and a Churned column, and run init again; or fill in [outcomes].".into());
        }
    }
}

/// A creation time by its name or, in a table of events, the only time that could be one.
fn created<'a>(table: &Table<'a>) -> Option<&'a Column> {
    let file = table.file;
    let could_be = |column: &&Column| {
        let name = names::fold(&column.name);
        let is_other = [words::MODIFIED, words::SNAPSHOT_TIME, words::VERSION_START, words::VERSION_END]
            .iter()
            .any(|words| column.is_among(words));
        let starts_a_period = TimeName::new(&column.name).is_period() && !name.contains("end");
        column.is_time
            && !is_other
            && !column.is_loaders()
            && (starts_a_period || !words::NOT_WRITES.iter().any(|word| name.contains(word)))
    };
    let times: Vec<&Column> = file.columns.iter().filter(could_be).collect();
    let is_event = table.id.is_none_or(|id| id.name != table.account.0) && table.histories.is_empty();
    // One stamp on every row of a long file is the time of a load, whatever it is called.
    let is_own = |column: &&Column| !column.is_loaders() && (column.sample.len() > 1 || file.rows < ROWS_OF_A_LOAD);
    let mut named = words::CREATED.iter().flat_map(|word| {
        file.columns.iter().filter(|column| column.is_time && column.is_among(std::slice::from_ref(word)))
    });
    // Of a span's two ends, only the start can be when its row was written.
    let (ends, mut times): (Vec<&Column>, Vec<&Column>) =
        times.into_iter().partition(|column| TimeName::new(&column.name).is_ending());
    let has_end = !ends.is_empty() || file.find_time(words::END).is_some();
    let started = file.find_time(words::STARTED).filter(|_| has_end && times.is_empty());
    // Beside the time of what a row records, that of its arrival is evidence of its own.
    if times.len() > 1 {
        times.retain(|column| !TimeName::new(&column.name).is_arrival());
    }
    // In a table of refunds or of cancellations, the end of something is what each row records.
    if times.is_empty() && started.is_none() {
        times.extend(ends.into_iter().filter(|end| end.is_filled));
    }
    let only = times.first().copied().filter(|_| times.len() == 1);
    named.find(is_own).or(only.or(started).filter(|_| is_event).filter(is_own))
}

/// The columns that describe the export rather than the record.
pub fn ignored<'a>(table: &Table<'a>) -> impl Iterator<Item = &'a Column> + use<'a> {
    let (file, used) = (table.file, [table.file.find_time(words::MODIFIED), table.file.find(words::DELETED)]);
    let is_versioning =
        |column: &Column| [words::VERSION_START, words::VERSION_END].iter().any(|words| column.is_among(words));
    file.columns.iter().filter(move |column| {
        let is_loaders = ["_fivetran", "dbt_", "_airbyte", "_sdc"]
            .iter()
            .any(|prefix| column.name.to_lowercase().starts_with(prefix));
        let is_spare =
            column.is_among(words::BOOKKEEPING) || (column.is_among(words::MODIFIED) && column.is_time) || is_loaders;
        is_spare && !is_versioning(column) && !used.iter().flatten().any(|used| used.name == column.name)
    })
}

fn table(draft: &mut Draft, plan: &Plan, table: &Table) {
    let (file, name) = (table.file, &table.name);
    draft.section(&format!("[tables.{name}]"), file, &format!("table {name}"));
    draft.set("id", table.id);
    draft.link("account", file, &table.account);
    match (&table.edition, file.edition()) {
        (Some((column, ..)), _) if table.is_edition_within => {
            draft.line(format!("edition = {{ column = {}, within = true }}", quoted(column)))
        }
        (Some(edition), _) => draft.link("edition", file, edition),
        (None, Some(edition)) => {
            draft.offer(&format!("edition = {}", quoted(&edition.name)), "once [editions] lists these")
        }
        (None, None) if file.parts.len() > 1 => draft
            .offer(&format!("edition = {}", quoted(SOURCE_COLUMN)), "if each file or sheet is named for an edition"),
        (None, None) => {}
    }
    let (created, modified) = (created(table), file.find_time(words::MODIFIED));
    draft.set("created", created);
    draft.set("modified", modified);
    draft.set("deleted", file.find(words::DELETED));
    // Where outcomes come from this table, they leave out its cancelled stands themselves.
    let gives_outcomes =
        plan.outcomes.is_none() && exhibiting::source(plan).is_some_and(|source| source.0.name == *name);
    if file.find(words::OF_FLOOR_PLANS).is_some() && !gives_outcomes {
        exhibiting::not_cancelled(file).iter().for_each(|condition| draft.condition(condition));
    }
    if ignored(table).next().is_some() {
        draft.line(format!("ignore = {}", list(ignored(table).map(|column| column.name.as_str()))));
    }
    let is_other_time = |column: &&Column| column.is_time && modified.is_none_or(|stamp| stamp.name != column.name);
    let dates: Vec<&str> = file.columns.iter().filter(is_other_time).map(|column| column.name.as_str()).collect();
    match (created, modified, table.histories.is_empty() && file.dated_copies.is_none()) {
        (Some(_), ..) => {}
        (None, _, _) if !dates.is_empty() && table.histories.is_empty() => draft.open.push(format!(
            "Which column says when a row of {name} was written, if any: {}. Say with `leakcheck answer DIR created.{name}=COLUMN`.",
            text::list(&dates, 6)
        )),
        (None, None, true) if table.edition.is_none() => draft.open.push(format!(
            "When the rows of {name} were written: it has no dates and no history. `leakcheck snapshot` starts one."
        )),
        _ => {}
    }
    if let Some((pattern, id)) = file.dated_copies.as_ref().zip(table.id) {
        draft.line(format!(
            "\n[[tables.{name}.history]]\nfile = {}\nid = {}\nat = {}\nsnapshots = true",
            quoted(pattern),
            quoted(&id.name),
            quoted(SOURCE_COLUMN)
        ));
        draft.found.push(format!("{pattern}: dated snapshots of {name}"));
    } else if let Some(pattern) = &file.dated_copies {
        draft.open.push(format!("Only the newest of {pattern} is used, as it has no ids. If they are parts of one table, set `file` to that pattern."));
    }
    table.histories.iter().for_each(|each| history(draft, name, each));
}

fn history(draft: &mut Draft, table: &str, history: &History) {
    let file = history.file;
    let shape = match history.shape {
        Shape::Versions => "versions".into(),
        Shape::Log(_) => "change log".into(),
        Shape::Wide { property, .. } => format!("{} history", property.name),
        Shape::Audit(_) => "audit log".into(),
    };
    draft.section(&format!("[[tables.{table}.history]]"), file, &format!("{shape} of {table}"));
    draft.set("id", Some(history.id));
    draft.set("by", history.by);
    draft.set("at", Some(history.at));
    // The weekly export keeps text, numbers and dates in columns of their own.
    let values = |draft: &mut Draft, key: &str, words: Words, typed: Words| match file.find(words) {
        None if file.find(typed).is_some() => {
            draft.line(format!(
                "{key} = {}",
                list(file.columns.iter().filter(|c| c.is_among(typed)).map(|c| c.name.as_str()))
            ));
        }
        column => draft.set(key, column),
    };
    match history.shape {
        Shape::Log(field) => {
            draft.set("field", Some(field));
            values(draft, "old", words::LOG_OLD, &["oldvalstring", "oldvalnumber", "oldvaldate"]);
            values(draft, "new", words::LOG_NEW, &["newvalstring", "newvalnumber", "newvaldate"]);
            if super::histories::lists_revisions(file) && file.find(&["source", "sourcetype"]).is_some() {
                draft.line("revisions = true");
            }
        }
        Shape::Wide { value, property } => {
            draft.set("new", Some(value));
            if let Some(Ok(zone)) = zone_in_header(&history.at.name) {
                draft.line(format!("timezone = {}   # as its header says", quoted(zone.name())));
            }
            draft.set("property", Some(property))
        }
        Shape::Audit(changes) => draft.set("changes", Some(changes)),
        Shape::Versions if history.at.is_among(words::SNAPSHOT_TIME) => draft.line("snapshots = true"),
        Shape::Versions => draft.set("until", file.find_time(words::VERSION_END)),
    }
}
