//! Every account that any file names, numbered in an order that no file decides.

use rayon::prelude::*;

use super::spellings::Spellings;
use crate::values::names::natural_order;
use crate::values::{Dictionary, NONE, key};

pub struct Accounts {
    /// Each account's id in the spelling that joins. Its code is its number.
    keys: Dictionary,
    /// For each account, the three letters that end its 18-character id, if any file has them.
    endings: Vec<Option<[u8; 3]>>,
    /// Accounts have no ids, and are known by their names ...
    pub are_names: bool,
    /// ... which these are other ways to write.
    spellings: Spellings,
}

impl Accounts {
    /// `columns` holds the distinct ids of each column that names accounts. With `spellings`, they are names.
    pub fn new(columns: Vec<Vec<&str>>, spellings: Option<Spellings>) -> Self {
        let (are_names, spellings) = (spellings.is_some(), spellings.unwrap_or_default());
        // Bound again, as it is to borrow from `spellings` too.
        let mut columns: Vec<Vec<&str>> = columns;
        if are_names {
            columns.iter_mut().for_each(|names| names.retain(|name| !spellings.contains_key(&*key::canonical(name))));
            columns.push(spellings.values().flatten().map(String::as_str).collect());
        }
        let (mut found, mut endings) = (Dictionary::default(), Vec::<Option<[u8; 3]>>::new());
        for ids in &columns {
            // Most columns name accounts that an earlier one has, which threads can find out together.
            let known = found.find_ids(ids.iter().copied());
            for (id, known) in ids.iter().zip(known).filter(|(id, _)| !id.is_empty()) {
                let code = known.unwrap_or_else(|| found.intern(&key::canonical(id))) as usize;
                endings.resize(found.len(), None);
                endings[code] = endings[code].or_else(|| key::salesforce_ending(id));
            }
        }
        let mut order: Vec<(&str, u32)> = found.iter().zip(0..).collect();
        order.par_sort_unstable_by(|a, b| natural_order(a.0, b.0));
        Self {
            keys: order.iter().map(|entry| entry.0).collect(),
            endings: order.iter().map(|entry| endings[entry.1 as usize]).collect(),
            are_names,
            spellings,
        }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn find(&self, id: &str) -> Option<u32> {
        let id = key::canonical(id);
        self.keys.find(self.spellings.get(&*id).map_or(Some(&*id), Option::as_deref)?)
    }

    /// The account that each of `ids` names, or [`NONE`].
    pub fn find_all<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Vec<u32> {
        if self.are_names {
            return ids.map(|id| self.find(id).unwrap_or(NONE)).collect();
        }
        self.keys.find_ids(ids).into_iter().map(|code| code.unwrap_or(NONE)).collect()
    }

    pub fn key(&self, account: u32) -> &str {
        self.keys.get(account)
    }

    /// The fullest spelling of an account's id.
    pub fn label(&self, account: u32) -> String {
        let ending = self.endings[account as usize].iter().flatten().map(|&letter| char::from(letter));
        let mut label = String::with_capacity(self.key(account).len() + 3);
        label.push_str(self.key(account));
        label.extend(ending);
        label
    }

    pub fn labels(&self) -> Vec<String> {
        (0..self.len() as u32).into_par_iter().map(|account| self.label(account)).collect()
    }
}
