//! Distinct strings, numbered in the order that they were added.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::key::canonical;

/// How many look-ups are made together.
pub const RUN: usize = 32;
const RUNS_PER_TASK: usize = 128;

/// Strings stored end to end, so that millions of ids cost no allocation each.
///
/// With `string-interner` in its place, and so no [`Self::find_run`], a large `build` takes over 1.25 times the CPU.
#[derive(Debug, Clone)]
pub struct Dictionary {
    text: String,
    bounds: Vec<u32>,
    /// Made again if it is wanted after [`Self::free_index`].
    index: OnceLock<Index>,
    seed: u64,
}

impl Default for Dictionary {
    fn default() -> Self {
        Self { text: String::new(), bounds: vec![0], index: OnceLock::new(), seed: RandomState::default().hash_one(0) }
    }
}

type Index = HashTable<(Fingerprint, u32)>;

/// Stands for a string in the index, as a visit to the string itself would miss the cache twice more. The chance that
/// any two of a billion strings share its 96 bits is under one in a hundred billion.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(Rust, packed(4))]
struct Fingerprint {
    hash: u64,
    check: u32,
}

#[inline]
fn code_of(index: &Index, print: Fingerprint) -> Option<u32> {
    index.find(print.hash, |entry| entry.0 == print).map(|entry| entry.1)
}

fn insert(index: &mut Index, print: Fingerprint, code: u32) {
    index.insert_unique(print.hash, (print, code), |entry| entry.0.hash);
}

fn canonical_run<'a>(ids: &[&'a str]) -> Vec<Cow<'a, str>> {
    ids.iter().map(|id| canonical(id)).collect()
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }

    /// Whether any of the strings holds any of these bytes.
    pub fn holds_any(&self, [a, b, c]: [u8; 3]) -> bool {
        memchr::memchr3(a, b, c, self.text.as_bytes()).is_some()
    }

    #[inline]
    pub fn get(&self, code: u32) -> &str {
        &self.text[self.bounds[code as usize] as usize..self.bounds[code as usize + 1] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as u32).map(|code| self.get(code))
    }

    #[inline]
    fn fingerprint(&self, text: &str) -> Fingerprint {
        let bits = xxh3_128_with_seed(text.as_bytes(), self.seed);
        Fingerprint { hash: bits as u64, check: (bits >> 64) as u32 }
    }

    #[inline]
    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::with_capacity(self.len());
            self.iter().zip(0..).for_each(|(text, code)| insert(&mut index, self.fingerprint(text), code));
            index
        })
    }

    fn index_mut(&mut self) -> &mut Index {
        self.index();
        self.index.get_mut().expect("it was just made")
    }

    /// The index is larger than the strings, and most columns are never searched once they are read.
    pub fn free_index(&mut self) {
        self.index.take();
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        code_of(self.index(), self.fingerprint(text))
    }

    /// The code of each of up to [`RUN`] texts that is known.
    ///
    /// Ids in a log come in no order, so each look-up misses the cache. With the hashing done first, the processor
    /// waits for many at once.
    #[inline]
    pub fn find_run(&self, texts: &[impl AsRef<str>]) -> [Option<u32>; RUN] {
        let (mut prints, mut codes) = ([Fingerprint::default(); RUN], [None; RUN]);
        prints.iter_mut().zip(texts).for_each(|(print, text)| *print = self.fingerprint(text.as_ref()));
        let index = self.index();
        codes.iter_mut().zip(&prints[..texts.len()]).for_each(|(code, &print)| *code = code_of(index, print));
        codes
    }

    /// The code of each of `ids` that is known in its [`canonical`] spelling.
    pub fn find_ids<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Vec<Option<u32>> {
        let ids = Vec::from_iter(ids);
        let mut codes = vec![None; ids.len()];
        let runs = codes.par_chunks_mut(RUN).zip(ids.par_chunks(RUN)).with_min_len(RUNS_PER_TASK);
        runs.for_each(|(codes, ids)| codes.copy_from_slice(&self.find_run(&canonical_run(ids))[..ids.len()]));
        codes
    }

    /// The code of each of `ids` in its [`canonical`] spelling, which is added if it is new.
    pub fn intern_ids<'a>(&mut self, ids: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
        let ids = Vec::from_iter(ids);
        let mut codes = Vec::with_capacity(ids.len());
        self.reserve(ids.len());
        for run in ids.chunks(RUN).map(canonical_run) {
            codes.extend(
                run.iter().zip(self.find_run(&run)).map(|(id, known)| known.unwrap_or_else(|| self.intern(id))),
            );
        }
        codes
    }

    /// Makes room for so many more strings.
    pub fn reserve(&mut self, more: usize) {
        self.index_mut().reserve(more, |entry| entry.0.hash);
        self.bounds.reserve(more);
    }

    /// The code of `text`, which is added if it is new.
    pub fn intern(&mut self, text: &str) -> u32 {
        let print = self.fingerprint(text);
        code_of(self.index(), print).unwrap_or_else(|| {
            let code = self.len() as u32;
            self.text.push_str(text);
            self.bounds.push(self.text.len() as u32);
            insert(self.index_mut(), print, code);
            code
        })
    }
}

impl<S: AsRef<str>> FromIterator<S> for Dictionary {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let (mut dictionary, texts) = (Self::default(), texts.into_iter());
        dictionary.reserve(texts.size_hint().0);
        for text in texts {
            dictionary.intern(text.as_ref());
        }
        dictionary
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_outlast_the_index() {
        let ids: Vec<String> = (0..1000).map(|id| "-".repeat(id % 300) + &id.to_string()).collect();
        let mut dictionary: Dictionary = ids.iter().chain(&ids).collect();
        dictionary.free_index();
        assert_eq!([dictionary.intern(&ids[7]), dictionary.intern("new")], [7, 1000]);
        let found = dictionary.find_ids(ids.iter().map(String::as_str).chain(["absent"]));
        assert_eq!(found, (0..1000).map(Some).chain([None]).collect::<Vec<_>>());
    }
}
