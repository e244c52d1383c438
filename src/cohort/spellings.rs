//! Which names are one account, where names are all that identifies accounts.

use std::collections::{BTreeSet, HashMap};

use super::aliases::Aliases;
use crate::values::company::{Directory, Name};
use crate::values::key;

/// Each spelling that is not its account's own, with that account's, or `None` where it names no account.
pub type Spellings = HashMap<String, Option<String>>;

/// `registered` are the ids of a table of accounts, so no two of them are ever one account.
pub fn settle<'a>(registered: &[&'a str], typed: &[&'a str], aliases: &'a Aliases) -> Spellings {
    let registered: BTreeSet<&str> = registered.iter().copied().filter(|name| !name.is_empty()).collect();
    let typed: BTreeSet<&str> =
        typed.iter().copied().filter(|name| !name.is_empty() && !registered.contains(name)).collect();
    let (mut directory, mut owners) = (Directory::default(), Vec::from_iter(registered.iter().copied()));
    (0..).zip(&owners).for_each(|(code, name)| directory.add(Name::new(name), code));
    let mut waiting: Vec<(Name, &str)> =
        typed.iter().filter_map(|name| aliases.resolve(name)).map(|name| (Name::new(name), name)).collect();
    // The fullest names go first, so that `Acme` meets both `Acme Ltd` and `Acme GmbH`, and joins neither. Of
    // spellings that are alike, one in mixed case stands for the rest.
    let order = |(name, text): &(Name, &'a str)| {
        (
            std::cmp::Reverse(name.form_count()),
            !text.contains(char::is_lowercase),
            !text.starts_with(char::is_uppercase),
            *text,
        )
    };
    waiting.sort_by_key(order);
    let mut owner_of: HashMap<&str, &str> = registered.iter().map(|&name| (name, name)).collect();
    for (name, text) in waiting {
        owner_of.entry(text).or_insert_with(|| match directory.find(&name)[..] {
            [only] => owners[only as usize],
            _ => {
                directory.add(name, owners.len() as u32);
                owners.push(text);
                text
            }
        });
    }
    let settled = typed.into_iter().map(|name| (name, aliases.resolve(name).map(|name| owner_of[name])));
    settled
        .filter(|(name, owner)| *owner != Some(name))
        .map(|(name, owner)| (key::canonical(name).into(), owner.map(|owner| key::canonical(owner).into())))
        .collect()
}
