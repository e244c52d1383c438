//! What each file of a folder was found to be.

use super::survey::{Column, File};

pub struct Calendar<'a> {
    pub file: &'a File,
    pub id: &'a Column,
    pub close: &'a Column,
}

pub struct Table<'a> {
    pub name: String,
    pub file: &'a File,
    pub id: Option<&'a Column>,
    pub account: Link<'a>,
    pub edition: Option<Link<'a>>,
    /// That column holds the edition among other words.
    pub is_edition_within: bool,
    pub histories: Vec<History<'a>>,
}

pub struct History<'a> {
    pub file: &'a File,
    pub id: &'a Column,
    pub at: &'a Column,
    pub shape: Shape<'a>,
    /// The table's column that `id` holds, where that is not its id.
    pub by: Option<&'a Column>,
}

#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Versions,
    /// With the column that names the field.
    Log(&'a Column),
    /// With the column of the current value, and the table's column that it is of.
    Wide {
        value: &'a Column,
        property: &'a Column,
    },
    /// A Dataverse audit log, with its column of JSON.
    Audit(&'a Column),
}

/// A file with a label for each account: the outcomes, or a training table.
pub struct Labelled<'a> {
    pub file: &'a File,
    pub account: Link<'a>,
    pub label: Option<&'a Column>,
    pub edition: Option<&'a Column>,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub calendar: Option<Calendar<'a>>,
    pub outcomes: Option<Labelled<'a>>,
    pub training: Vec<Labelled<'a>>,
    /// The training table that the user named.
    pub model: Option<Labelled<'a>>,
    pub tables: Vec<Table<'a>>,
    /// Files with no place, and why.
    pub unplaced: Vec<(&'a File, &'static str)>,
}

/// A column, with the `table.column` that it goes by way of and what separates its keys.
pub type Link<'a> = (&'a str, Option<String>, Option<&'static str>);
