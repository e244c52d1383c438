//! Whether a file is another's history, and of what shape.

use super::links::{self, Reference};
use super::plan::{History, Shape};
use super::survey::{Column, File};
use super::{packed, words};
use crate::values::names;
use crate::values::text;

/// Whether it has the columns of HubSpot's property history, as its API and the loaders give it.
pub fn lists_revisions(file: &File) -> bool {
    file.find(&["value"]).is_some() && file.find(&["timestamp"]).is_some()
}

pub fn log_columns(file: &File) -> Option<(&Column, &Column)> {
    let field = file.find(words::LOG_FIELD).or(file.find(&["name"]).filter(|_| lists_revisions(file)))?;
    let has_values = file.find(words::LOG_NEW).or(file.find(words::LOG_OLD)).is_some();
    (has_values || names::fold(&field.name).starts_with("field")).then_some((field, file.find_time(words::LOG_TIME)?))
}

pub fn is_log(file: &File) -> bool {
    log_columns(file).is_some() || packed::changes(file).is_some() || packed::first_revision(file).is_some()
}

pub fn version_time(file: &File) -> Option<&Column> {
    // A loader that appends writes a record again each time that it is edited.
    let is_appended = file.columns.iter().any(Column::is_loaders)
        && file.find(&["id"]).is_some_and(|id| id.keys.is_some() && !id.is_unique);
    file.find_time(words::SNAPSHOT_TIME)
        .or(file.find_time(words::VERSION_START))
        .or(file.find_time(words::MODIFIED).filter(|_| is_appended))
}

/// The column that identifies a record. In a file of versions it repeats.
pub fn record_id(file: &File) -> Option<&Column> {
    let fits = |column: &&Column| column.keys.is_some() && (column.is_unique || version_time(file).is_some());
    let named = words::ID
        .iter()
        .filter_map(|word| file.columns.iter().find(|column| names::fold(&column.name) == *word))
        .find(fits);
    // Dynamics puts each record's id first, under the name of its table.
    let hidden =
        file.columns.first().filter(|column| names::fold(&column.name).starts_with("donotmodify")).filter(fits);
    let versioned_account = || file.find(words::ACCOUNT).filter(|_| file.find_time(words::VERSION_START).is_some());
    let unique = || {
        let is_id = |column: &&Column| column.is_unique && column.is_named_like_a_key() && file.rows > 1;
        file.columns.iter().filter(is_id).min_by_key(|column| column.names.is_some())
    };
    hidden.or(named).or_else(unique).or_else(versioned_account)
}

/// The data columns that two files share, as a share of the first's.
pub fn shared_columns(file: &File, table: &File) -> (usize, f64) {
    let is_data = |column: &&Column| {
        ![
            words::ID,
            words::CREATED,
            words::MODIFIED,
            words::DELETED,
            words::BOOKKEEPING,
            words::EDITION,
            words::ACCOUNT,
            words::VERSION_START,
            words::VERSION_END,
        ]
        .iter()
        .any(|words| column.is_among(words))
            && !column.name.starts_with('_')
            && !column.name.to_lowercase().starts_with("dbt_")
    };
    let header: Vec<&str> = table.columns.iter().map(|column| column.name.as_str()).collect();
    let shared =
        file.columns.iter().filter(is_data).filter(|column| names::position(&header, &column.name).is_some()).count();
    (shared, text::share(shared, file.columns.iter().filter(is_data).count()))
}

/// The column of a log that names `table`'s records: by id, or else by a column of names.
pub fn logged_records<'a>(file: &'a File, table: &'a File) -> Option<(Reference<'a>, Option<&'a Column>)> {
    let id = record_id(table)?;
    let by_id = links::best(file, &[id], &|column| column.is_named_like_a_key() && !column.is_among(&["id"]))
        .or_else(|| links::overlap(file.find(&["recordid"])?, id));
    let by_name = || {
        let named = table.columns.iter().filter(|column| column.names_records);
        named.filter_map(|to| links::overlap(&file.columns[names::position(&file.header(), &to.name)?], to)).next()
    };
    by_id.map(|found| (found, None)).or_else(|| by_name().map(|found| (found, Some(found.to))))
}

/// `file` as a log of `table`, with how well it fits.
pub fn as_log<'a>(file: &'a File, table: &'a File) -> Option<(History<'a>, f64)> {
    let (id, by) = logged_records(file, table)?;
    let (at, shape, known) = if let Some(changes) = packed::changes(file) {
        (file.find_time(words::LOG_TIME)?, Shape::Audit(changes), packed::share_known(changes, table))
    } else if let Some((field, at)) = log_columns(file) {
        let header = table.header();
        let known = field.sample.iter().filter(|name| names::position(&header, name).is_some()).count();
        (at, Shape::Log(field), text::share(known, field.sample.len()))
    } else {
        let revision = packed::first_revision(file)?;
        (revision.at, Shape::Wide { value: revision.value, property: packed::property(file, revision, table)? }, 1.0)
    };
    Some((History { file, id: id.from, at, shape, by }, id.overlap + known - f64::from(by.is_some())))
}

/// A log of several objects holds the ids of each of `table`'s kind among many others. Only ids that cannot meet by
/// chance show that.
pub fn as_shared_log<'a>(file: &'a File, table: &'a File) -> Option<History<'a>> {
    let (own, at) = (record_id(table)?, file.find_time(words::LOG_TIME)?);
    let shape = packed::changes(file).map(Shape::Audit).or(log_columns(file).map(|columns| Shape::Log(columns.0)))?;
    let id = file.find(&["objectidvalue", "objectid", "parentid"])?;
    let (ours, theirs) = (id.keys.as_ref()?, own.keys.as_ref()?);
    theirs.iter().any(|key| key.len() >= 15 && ours.find(key).is_some()).then_some(History {
        file,
        id,
        at,
        shape,
        by: None,
    })
}

/// `file` as a history of `table`, if it names that table's records and speaks of its fields.
pub fn as_history<'a>(file: &'a File, table: &'a File) -> Option<(History<'a>, f64)> {
    if is_log(file) {
        return as_log(file, table);
    }
    let id =
        links::best(file, &[record_id(table)?], &|column| column.is_named_like_a_key() && !column.is_among(&["id"]))
            .or_else(|| links::overlap(record_id(file).filter(|_| version_time(file).is_some())?, record_id(table)?))?;
    let (shared, share) = shared_columns(file, table);
    let (at, is_convincing) = match version_time(file) {
        Some(at) => (at, shared >= 1),
        // Stage history has only a creation time to go by, and repeats much of its record.
        None => (
            file.find_time(words::LOG_TIME)?,
            shared >= 1
                && share >= 0.4
                && file.find(words::ACCOUNT).is_none()
                && !id.from.is_unique
                && id.to.names.is_none(),
        ),
    };
    is_convincing.then_some((History { file, id: id.from, at, shape: Shape::Versions, by: None }, id.overlap + share))
}
