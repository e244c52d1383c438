//! Every account that any file names, numbered in an order that no file decides.

use rayon::prelude::*;

use super::NONE;
use crate::names::natural_order;
use crate::table::{Dictionary, key};

#[derive(Default)]
pub struct Accounts {
    keys: Dictionary,
    /// For each key, its account's number.
    numbers: Vec<u32>,
    /// For each account, the fullest spelling of its id.
    labels: Vec<String>,
}

impl Accounts {
    pub fn new<'a>(ids: impl Iterator<Item = &'a str>) -> Self {
        let mut keys = Dictionary::default();
        let mut spellings: Vec<&str> = Vec::new();
        for id in ids.filter(|id| !id.is_empty()) {
            let id = id.trim_start_matches('\'');
            match keys.intern(&key::canonical(id)) as usize {
                code if code == spellings.len() => spellings.push(id),
                code if (id.len(), id) > (spellings[code].len(), spellings[code]) => spellings[code] = id,
                _ => {}
            }
        }
        let mut order: Vec<u32> = (0..keys.len() as u32).collect();
        order.par_sort_unstable_by(|&a, &b| natural_order(keys.get(a), keys.get(b)));
        let mut numbers = vec![0; order.len()];
        order.iter().enumerate().for_each(|(number, &code)| numbers[code as usize] = number as u32);
        let label = |&code: &u32| match spellings[code as usize] {
            long if long.len() == 18 => long.to_string(),
            _ => keys.get(code).to_string(),
        };
        Self { labels: order.iter().map(label).collect(), keys, numbers }
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// The account that `id` names, or [`NONE`].
    pub fn find(&self, id: &str) -> u32 {
        self.keys.find(&key::canonical(id)).map_or(NONE, |code| self.numbers[code as usize])
    }

    pub fn label(&self, account: u32) -> &str {
        &self.labels[account as usize]
    }
}
