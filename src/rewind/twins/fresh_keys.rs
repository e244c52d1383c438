//! New keys, in the shape and order of the old ones, so that a pipeline parses them and breaks ties as it did.

use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState;

use super::domains::{Domain, shape};

/// The keys of one domain that twins have in place of their accounts' own.
#[derive(Default)]
pub struct FreshKeys {
    /// By value and twin.
    given: HashMap<(u32, u32), String, RandomState>,
    minted: HashSet<String, RandomState>,
    /// The last that was minted in each shape.
    last: HashMap<String, String, RandomState>,
}

impl FreshKeys {
    /// Each of the `needs`, a value and a twin, borrows the next value that `is_free`, or else gets a new one past the
    /// last. An account's twins then sort in their own order. With `borrows_earlier`, that order gives way.
    pub fn new(domain: &Domain, needs: Vec<(u32, u32)>, is_free: &[bool], borrows_earlier: bool) -> Self {
        let mut places = vec![0; domain.order.len()];
        domain.order.iter().zip(0_u64..).for_each(|(&value, place)| places[value as usize] = place);
        let mut needs =
            Vec::from_iter(needs.into_iter().map(|(value, twin)| places[value as usize] << 32 | u64::from(twin)));
        needs.sort_unstable();
        needs.dedup();
        let (mut keys, text) = (Self::default(), |place: usize| domain.values.get(domain.order[place]));
        for needs in needs.chunk_by(|a, b| shape(text((a >> 32) as usize)) == shape(text((b >> 32) as usize))) {
            let own = shape(text((needs[0] >> 32) as usize));
            let ends = |is_past: fn(&str, &str) -> bool| {
                domain.order.partition_point(|&value| !is_past(shape(domain.values.get(value)), own))
            };
            let alike = ends(|shape, own| shape >= own)..ends(|shape, own| shape > own);
            keys.last.insert(own.into(), text(alike.end - 1).into());
            let (mut free, mut passed) = (alike.filter(|&place| is_free[domain.order[place] as usize]), Vec::new());
            for &need in needs {
                let (place, twin) = ((need >> 32) as usize, need as u32);
                let later = free.find(|&other| {
                    passed.extend((other < place && borrows_earlier).then_some(other));
                    other > place
                });
                let key = later
                    .or_else(|| passed.pop())
                    .map_or_else(|| keys.mint(domain, text(place)), |lent| text(lent).into());
                keys.given.insert((domain.order[place], twin), key);
            }
        }
        keys
    }

    /// A twin's key for a value. One that only its past or a donor holds is minted now.
    pub fn get(&mut self, domain: &Domain, value: u32, twin: u32) -> &str {
        if !self.given.contains_key(&(value, twin)) {
            let key = self.mint(domain, domain.values.get(value));
            self.given.insert((value, twin), key);
        }
        &self.given[&(value, twin)]
    }

    /// Each key, with its value and twin.
    pub fn into_given(self) -> impl Iterator<Item = ((u32, u32), String)> {
        self.given.into_iter()
    }

    fn mint(&mut self, domain: &Domain, like: &str) -> String {
        let last = self.last.entry(shape(like).into()).or_insert_with(|| like.into());
        loop {
            *last = following(last);
            if domain.values.find(last).is_none() && self.minted.insert(last.clone()) {
                return last.clone();
            }
        }
    }
}

/// The next key, counting in its digits alone. Those in an address's domain stay.
fn following(key: &str) -> String {
    let (counted, rest) = key.split_at(key.find('@').unwrap_or(key.len()));
    let mut letters: Vec<char> = counted.chars().collect();
    let mut carry_at = letters.len();
    for (place, letter) in letters.iter_mut().enumerate().rev() {
        match letter.to_digit(10) {
            Some(9) => (*letter, carry_at) = ('0', place),
            Some(digit) => {
                *letter = char::from(b'1' + digit as u8);
                return String::from_iter(letters) + rest;
            }
            None => {}
        }
    }
    letters.insert(carry_at, '1');
    String::from_iter(letters) + rest
}

/// For each value, the one that it is renamed to: the next that `is_renamed` in its shape, with the last going round
/// to the first. Values that are alone in their shapes go round together.
pub fn rotation(domain: &Domain, is_renamed: impl Fn(u32) -> bool, one_in: usize) -> Vec<u32> {
    let renamed = Vec::from_iter(domain.order.iter().copied().filter(|&value| is_renamed(value)).step_by(one_in));
    let shapes = renamed.chunk_by(|&a, &b| shape(domain.values.get(a)) == shape(domain.values.get(b)));
    let (alone, together): (Vec<&[u32]>, Vec<&[u32]>) = shapes.partition(|values| values.len() == 1);
    let mut next = Vec::from_iter(0..domain.values.len() as u32);
    for values in together.into_iter().chain([alone.concat().as_slice()]) {
        values.iter().zip(values.iter().cycle().skip(1)).for_each(|(&value, &new)| next[value as usize] = new);
    }
    next
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minted_key_keeps_its_shape() {
        let keys = ["C0699", "999", "INV-09-A", "ann@firm5.example", "3f2a9c-a9"];
        assert_eq!(keys.map(following), ["C0700", "1000", "INV-10-A", "ann1@firm5.example", "3f3a0c-a0"]);
    }
}
