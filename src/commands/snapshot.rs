//! `snapshot`: stores today's state of every table.

use std::path::{Path, PathBuf};

use crate::cohort::{Calendar, NEAR_MISS, hours_late};
use crate::config::{Config, TableSettings};
use crate::error::{Error, Result};
use crate::history::CLOCK_SLACK;
use crate::source::snapshot::{self, Manifest, StoredTable};
use crate::source::{Frame, NewColumn, NewTable, Role, Slot, Source, drafts, output};
use crate::values::{DAY, Instant, Kind, naive, names, now, text};

/// What `snapshot` stored.
#[derive(Debug)]
pub struct Stored {
    /// The new snapshot's folder.
    pub folder: PathBuf,
    /// Each table's name and rows, and whether it has the `id` that history needs.
    pub tables: Vec<(String, usize, bool)>,
    /// Which cutoffs it will serve, and any that it has just missed.
    pub messages: Vec<String>,
}

fn cutoffs_served(calendar: &Calendar, at: Instant) -> Vec<String> {
    let mut messages = Vec::new();
    for edition in &calendar.editions {
        let is_next =
            edition.previous.and_then(|previous| calendar.get(previous)).is_none_or(|previous| previous.close <= at);
        match (edition.close - at, &edition.name) {
            (1..=DAY, name) => messages.push(format!("It will serve the cutoff of {name}.")),
            (ahead @ 1.., name) if is_next => messages.push(format!(
                "It will serve the cutoff of {name}, {} later. Take another on that last day, so that no change between is missed.",
                text::counted((ahead / DAY) as usize, "day")
            )),
            (ahead @ ..=0, name) if -ahead <= NEAR_MISS => messages.push(format!(
                "It missed the cutoff of {name} by under {}. If the files were exported before that, run this again with --at and that time.",
                hours_late(-ahead)
            )),
            _ => {}
        }
    }
    if calendar.editions.iter().all(|edition| edition.close <= at) {
        messages.push(
            "It will serve only cutoffs that are later than it, and the config lists no such edition yet.".into(),
        );
    }
    messages
}

/// Stores every table as it is exported now, dated `stated` or else now.
pub fn take_snapshot(config: &Config, stated: Option<Instant>) -> Result<Stored> {
    if stated.is_some_and(|at| at > now() + CLOCK_SLACK) {
        return Err(Error::new("--at", "it is in the future", "give the time at which the files were exported"));
    }
    let at = stated.unwrap_or_else(now);
    // A calendar that cannot be read must not cost the day's snapshot.
    let messages = match Calendar::load(config) {
        Ok((calendar, _)) => cutoffs_served(&calendar, at),
        Err(error) => vec![format!("Which cutoff it serves is not known: {}: {}.", error.place, error.problem)],
    };
    let root = config.folder().join(config.snapshot_folder());
    let target = root.join(naive(at).format("%Y-%m-%dT%H%M%SZ").to_string());
    if target.exists() {
        return Err(Error::new(
            target.display(),
            "a snapshot with this time already exists",
            "keep it: snapshots are never replaced",
        ));
    }
    let failed = |e: std::io::Error| Error::writing(&target, e);
    std::fs::create_dir_all(&root).map_err(failed)?;
    // Built under a hidden name and renamed, so that an interrupted run leaves no half snapshot.
    let (_listed, draft) =
        drafts::create(|| tempfile::Builder::new().prefix(".draft").tempdir_in(&root)).map_err(failed)?;
    let taken_at = naive(at).format("%Y-%m-%dT%H:%M:%S%.fZ").to_string();
    let mut tables = Vec::new();
    for (number, (name, settings)) in config.settings.tables.iter().enumerate() {
        let is_plain = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        let file = if is_plain { format!("{name}.parquet") } else { format!("table-{number}.parquet") };
        let (id, rows) = store(config, name, settings, stated, &taken_at, &draft.path().join(&file))?;
        tables.push(StoredTable { name: name.clone(), file, id, rows });
    }
    let summary = tables.iter().map(|table| (table.name.clone(), table.rows, table.id.is_some())).collect();
    let manifest =
        serde_json::to_string_pretty(&Manifest::new(taken_at, tables)).map_err(|e| Error::writing(&target, e))?;
    output::write_text(&draft.path().join(snapshot::MANIFEST), &manifest)?;
    // Renaming onto a folder that has appeared meanwhile fails, as it is not empty.
    std::fs::rename(draft.path(), &target).map_err(failed)?;
    Ok(Stored { folder: target, tables: summary, messages })
}

fn store(
    config: &Config,
    name: &str,
    settings: &TableSettings,
    stated: Option<Instant>,
    taken_at: &str,
    path: &Path,
) -> Result<(Option<String>, usize)> {
    let mut source =
        Source::open(&config.locate(&settings.file, &settings.sheet), config.locale_in(settings.timezone))?;
    let id = source.want_if(settings.id.as_ref(), Role::Text, &format!("tables.{name}.id"))?;
    let is_kept = |column: &&String| {
        *column != snapshot::TIME_COLUMN && !settings.ignore.iter().any(|i| names::fold(i) == names::fold(column))
    };
    let header: Vec<String> = source.names().iter().filter(is_kept).cloned().collect();
    let slots: Vec<_> = header.iter().map(|column| source.want_exactly(column, Role::Text)).collect();
    let stamps = [&settings.created, &settings.modified].into_iter().flatten().filter(|_| stated.is_some());
    let stamps: Vec<Slot> =
        stamps.map(|column| source.want(column, Role::Time, &format!("tables.{name}"))).collect::<Result<_>>()?;
    let frame = source.read()?;
    if let Some(at) = stated {
        stamps.iter().try_for_each(|&slot| refuse_later_edits(&frame, slot, at))?;
    }
    id.map(|id| frame.keys(id)).transpose()?;
    let mut columns = vec![(snapshot::TIME_COLUMN.to_string(), NewColumn::Text(vec![taken_at; frame.rows()]))];
    for (column, &slot) in header.into_iter().zip(&slots) {
        let (texts, values) = (frame.text(slot), frame.values(slot)?.into_owned());
        // Dates and formatted numbers are stored as read today, so that they never depend on later settings.
        let is_plain = matches!(values.kind, Kind::Number)
            && texts.texts.iter().skip(1).all(|text| text.bytes().all(|b| b.is_ascii_digit()));
        let keeps_text = Some(slot) == id || is_plain || matches!(values.kind, Kind::Text(_) | Kind::Boolean);
        let as_text = || NewColumn::Text((0..frame.rows()).map(|row| texts.get(row)).collect());
        columns.push((column, if keeps_text { as_text() } else { NewColumn::Typed(values) }));
    }
    NewTable { rows: frame.rows(), columns }.save(path)?;
    Ok((id.map(|id| frame.name(id).into()), frame.rows()))
}

/// Today's values under an earlier date would be taken as proof.
fn refuse_later_edits(frame: &Frame, slot: Slot, at: Instant) -> Result<()> {
    let (zone, latest_possible) = (&frame.locale().zone, now() + CLOCK_SLACK);
    let is_later = |&stamp: &Instant| stamp <= latest_possible && zone.earliest(stamp) > at;
    let Some(row) = frame.times(slot).iter().position(is_later) else { return Ok(()) };
    let problem = format!("this row was written at {}, which is after --at", zone.show_write(frame.times(slot)[row]));
    Err(frame.error(
        slot,
        row,
        problem,
        "give the time at which the files were exported; a later export cannot stand for an earlier day",
    ))
}
