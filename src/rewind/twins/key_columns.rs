//! Which columns hold keys or many-valued categories, and which of them hold the same ones.

use std::collections::HashSet;

use rayon::prelude::*;

use super::owners::{File, Owners};
use crate::cohort::Accounts;
use crate::config::{Config, Link};
use crate::error::Result;
use crate::history::Field;
use crate::rewind::columns::{Part, TableFiles};
use crate::source::TextColumn;
use crate::values::{Conventions, Dictionary, Kind, NONE, in_order, interpret, names, periods, plain_number};

/// A category with fewer values than this is too coarse to remember any account's outcome.
pub const MANY_VALUES: usize = 20;
/// So is one value that this many accounts hold.
const COMMON_TO: u32 = 100;
/// The share of a column's values, or of its accounts, that must behave as a key's do.
const NEARLY_ALL: f64 = 0.9;
const VALUES_SAMPLED: usize = 50;
/// Longer text is prose, which pipelines read and do not look up.
const MOST_WORDS: usize = 4;
const KEY_WORDS: [&str; 9] = ["id", "ids", "key", "no", "nr", "number", "ref", "uuid", "guid"];
const CODE_WORDS: [&str; 6] = ["code", "zip", "zipcode", "postcode", "postal", "plz"];

/// Whether a twin gets values of its own in a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ownership {
    /// Accounts share its values, or it names other accounts.
    Shared,
    /// Each value is one account's, but nothing shows that it is joined on. Features may read its text.
    Personal,
    Key,
}

/// A column of a table that holds keys or a many-valued category.
pub struct Naming<'a> {
    pub table: usize,
    /// Its position in the header.
    pub column: usize,
    pub name: &'a str,
    pub cells: TextColumn,
    pub separator: Option<&'a str>,
    pub ownership: Ownership,
    /// Columns with the same number hold the same keys. 0 is that of the accounts.
    pub domain: usize,
    /// For each code, whether many accounts hold it. Empty for a key.
    pub is_common: Vec<bool>,
    /// The config says that it is a key.
    is_declared: bool,
    is_number: bool,
    /// Accounts have one value of it each.
    is_attribute: bool,
}

pub fn find<'a>(config: &Config, tables: &[TableFiles<'a>], owners: &Owners) -> Result<Vec<Naming<'a>>> {
    let read = |(table, files): (usize, &TableFiles<'a>)| {
        let own = owners.position(File::Table(table)).map_or(&[][..], |file| &owners.files[file].owners);
        candidates(config, table, files, own, owners.count())
    };
    let mut all = Vec::from_iter(in_order(tables.par_iter().enumerate().map(read))?.into_iter().flatten());
    (1..).zip(&mut all).for_each(|(domain, naming)| naming.domain = domain);
    for (table, files) in tables.iter().enumerate() {
        let (account, edition) = &files.past.table.link_names;
        join_link(&mut all, tables, (table, account), &files.settings.account);
        if let Some((name, link)) =
            edition.as_ref().zip(files.settings.edition.as_ref()).filter(|own| own.1.via.is_some())
        {
            join_link(&mut all, tables, (table, name), link);
        }
    }
    for index in (0..all.len()).filter(|&index| !all[index].is_declared).collect::<Vec<_>>() {
        join_by_values(&mut all, index, &tables[0].past.exports.accounts, owners);
    }
    // Numbers such as a product's are the pipeline's own business, unless they lead to an account.
    let keyed: HashSet<usize> =
        all.iter().filter(|own| own.ownership == Ownership::Key).map(|own| own.domain).collect();
    all.retain(|own| !own.is_number || own.is_attribute || keyed.contains(&own.domain));
    Ok(all)
}

fn candidates<'a>(
    config: &Config,
    table: usize,
    files: &TableFiles<'a>,
    owners: &[u32],
    count: usize,
) -> Result<Vec<Naming<'a>>> {
    let (account, edition) = &files.past.table.link_names;
    let edition_link = files.settings.edition.as_ref().filter(|link| link.via.is_some());
    let link_of = |name: &str| match name {
        _ if name == account => Some(&files.settings.account),
        _ => edition_link.filter(|_| edition.as_deref() == Some(name)),
    };
    let is_declared = |part: Part, name: &str| matches!(part, Part::Id | Part::Key(_)) || link_of(name).is_some();
    let columns = Vec::from_iter(files.columns.iter().enumerate().filter(|(position, column)| match column.part {
        Part::Data(field) => may_name(field) && !files.is_in_packed_history(*position),
        part => is_declared(part, column.name),
    }));
    let (frame, _) = files.texts.read(&Vec::from_iter(columns.iter().map(|(_, column)| column.name)))?;
    let mut found = Vec::new();
    for ((column, own), cells) in columns.into_iter().zip(frame.into_texts()) {
        let (texts, is_declared) = (sample(&cells.texts), is_declared(own.part, own.name));
        let is_number =
            !is_declared && texts.iter().all(|text| plain_number(text).is_some_and(|number| number.fract() == 0.0));
        let is_typed =
            || interpret(&texts, &config.locale, &Conventions::default).map_or(true, |typed| typed.is_some());
        let is_name = if is_number { is_named_as_code(own.name) } else { are_labels(&texts) && !is_typed() };
        if !is_declared && (cells.texts.len() <= MANY_VALUES || !is_name) {
            continue;
        }
        let holding = if is_declared { Holding::default() } else { Holding::of(&cells, owners, count) };
        let ownership = match holding.is_personal {
            _ if is_declared => Ownership::Key,
            true if is_named_as_key(own.name) => Ownership::Key,
            true => Ownership::Personal,
            false => Ownership::Shared,
        };
        found.push(Naming {
            table,
            column,
            name: own.name,
            cells,
            separator: link_of(own.name).and_then(|link| link.split.as_deref()),
            ownership,
            domain: 0,
            is_common: holding.is_common,
            is_declared,
            is_number,
            is_attribute: holding.is_attribute,
        });
    }
    Ok(found)
}

/// Spares reading again a column whose loaded values rule it out.
fn may_name(field: &Field) -> bool {
    match &field.kind {
        _ if !field.has_values() => true,
        Kind::Text(levels) => {
            !levels.ordinal && levels.labels.len() >= MANY_VALUES && are_labels(&sample(&levels.labels))
        }
        Kind::Number => is_named_as_code(&field.name),
        _ => false,
    }
}

fn sample(texts: &Dictionary) -> Vec<&str> {
    let codes = (0..texts.len() as u32).step_by(texts.len().div_ceil(VALUES_SAMPLED).max(1));
    codes.map(|code| texts.get(code)).filter(|text| !text.is_empty()).collect()
}

/// Names and codes, as against prose, addresses of pages, JSON and periods.
fn are_labels(texts: &[&str]) -> bool {
    let is_label = |text: &&&str| {
        let is_guid = text.len() == 38 && text.starts_with('{') && !text.contains(':');
        text.split_whitespace().count() <= MOST_WORDS
            && (is_guid || !text.contains(['{', '[', ':', '/', ';', '|', '=']))
    };
    texts.iter().filter(is_label).count() * 2 > texts.len() && !periods(texts).is_ok_and(|own| own.kind.is_temporal())
}

fn is_named_as_key(name: &str) -> bool {
    let words = names::words(name.trim_end_matches("__c"));
    // `Number of seats` is a count, and `Seat number` a key.
    words.last().is_some_and(|last| KEY_WORDS.contains(&last.as_str()))
        || words.first().is_some_and(|first| first == "id")
}

fn is_named_as_code(name: &str) -> bool {
    is_named_as_key(name) || names::words(name).iter().any(|word| CODE_WORDS.contains(&word.as_str()))
}

/// How a column's values are spread over accounts.
#[derive(Default)]
struct Holding {
    is_personal: bool,
    is_attribute: bool,
    is_common: Vec<bool>,
}

impl Holding {
    fn of(cells: &TextColumn, owners: &[u32], count: usize) -> Self {
        let (mut holders, mut first_holder) = (vec![0; cells.texts.len()], vec![NONE; cells.texts.len()]);
        let (mut first_value, mut has_several) = (vec![0; count], vec![false; count]);
        let mut seen: HashSet<(u32, u32), foldhash::fast::RandomState> = HashSet::default();
        for (&code, &owner) in
            cells.codes.iter().zip(owners).filter(|(code, owner)| **code != 0 && (**owner as usize) < count)
        {
            let (value, account) = (code as usize, owner as usize);
            if first_holder[value] == NONE {
                (first_holder[value], holders[value]) = (owner, 1);
            } else if first_holder[value] != owner && holders[value] < COMMON_TO && seen.insert((code, owner)) {
                holders[value] += 1;
            }
            has_several[account] |= ![0, code].contains(&first_value[account]);
            first_value[account] = code;
        }
        let is_nearly_all = |part: usize, whole: usize| part as f64 >= NEARLY_ALL * whole as f64;
        let held = |least: u32| holders.iter().filter(|&&holders| holders >= least).count();
        let accounts = first_value.iter().filter(|&&code| code != 0).count();
        Self {
            is_personal: is_nearly_all(held(1) - held(2), held(1)),
            is_attribute: is_nearly_all(accounts - has_several.iter().filter(|&&has| has).count(), accounts),
            is_common: holders.iter().map(|&holders| holders >= COMMON_TO).collect(),
        }
    }
}

fn merge(all: &mut [Naming], one: usize, other: usize) {
    all.iter_mut().filter(|own| own.domain == one.max(other)).for_each(|own| own.domain = one.min(other));
}

fn join_link(all: &mut [Naming], tables: &[TableFiles], (table, name): (usize, &str), link: &Link) {
    let domain_of = |table: &str, name: &str| {
        let is_it =
            |own: &&Naming| tables[own.table].past.table.name == table && names::fold(own.name) == names::fold(name);
        all.iter().find(is_it).map(|own| own.domain)
    };
    let target =
        link.via.as_ref().and_then(|via| via.split_once('.')).map_or(Some(0), |(table, name)| domain_of(table, name));
    if let Some((own, target)) = domain_of(&tables[table].past.table.name, name).zip(target) {
        merge(all, own, target);
    }
}

/// A pipeline may join on columns that the config does not link. Whole numbers meet by chance, so they need more.
fn join_by_values(all: &mut [Naming], index: usize, accounts: &Accounts, owners: &Owners) {
    let own = &all[index];
    let texts = sample(&own.cells.texts);
    let least = if own.is_number { NEARLY_ALL } else { 0.5 };
    let is_within = |holds: &dyn Fn(&str) -> bool| {
        texts.iter().filter(|text| holds(text)).count() as f64 >= least * texts.len() as f64
    };
    let may_refer = !own.is_number || own.is_attribute || own.ownership != Ownership::Shared;
    let (mut domains, mut has_namesake, mut is_joined) = (Vec::new(), false, false);
    for other in all.iter().filter(|other| !std::ptr::eq(*other, own)) {
        let is_namesake = names::fold(other.name) == names::fold(own.name);
        let may_match = is_namesake || !own.is_number || (may_refer && other.is_declared);
        if may_match && is_within(&|text| other.cells.texts.find(text).is_some()) {
            domains.push(other.domain);
            (has_namesake, is_joined) = (has_namesake || is_namesake, is_joined || other.table != own.table);
        }
    }
    let names_accounts = may_refer && is_within(&|text| accounts.find(text).is_some());
    let names_its_own = || {
        let own_owners = owners.position(File::Table(own.table)).map_or(&[][..], |file| &owners.files[file].owners);
        let rows = (0..own.cells.codes.len()).filter(|&row| own.cells.codes[row] != 0).take(VALUES_SAMPLED);
        rows.map(|row| if accounts.find(own.cells.get(row)) == Some(own_owners[row]) { 1 } else { -1 }).sum::<i32>() > 0
    };
    let ownership = match own.ownership {
        Ownership::Shared => Ownership::Shared,
        _ if names_accounts && !has_namesake && !names_its_own() => Ownership::Shared,
        _ if is_joined => Ownership::Key,
        other => other,
    };
    all[index].ownership = ownership;
    domains.extend(names_accounts.then_some(0));
    // Largest first, so that a merge renumbers none that are still to come.
    domains.sort_by_key(|&domain| std::cmp::Reverse(domain));
    domains.into_iter().for_each(|domain| merge(all, all[index].domain, domain));
}
