//! Distinct strings, numbered in the order that they were added.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// How many look-ups are made together.
pub const RUN: usize = 32;

/// Strings stored end to end, so that millions of ids cost no allocation each.
///
/// With `string-interner` in its place, and so no [`Self::find_run`], a large `build` takes 1.25 times the CPU.
#[derive(Debug, Clone)]
pub struct Dictionary {
    text: String,
    bounds: Vec<u32>,
    /// Each entry is a code with its hash, which spares growth a second look at the text.
    index: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl Default for Dictionary {
    fn default() -> Self {
        Self { text: String::new(), bounds: vec![0], index: HashTable::new(), hasher: RandomState::default() }
    }
}

/// The table takes its bucket from the low bits of a hash and its tag from the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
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

    fn hash(&self, text: &str) -> u32 {
        self.hasher.hash_one(text.as_bytes()) as u32
    }

    fn find_hashed(&self, text: &str, hash: u32) -> Option<u32> {
        let same = |&(code, stored): &(u32, u32)| stored == hash && self.get(code) == text;
        self.index.find(widen(hash), same).map(|entry| entry.0)
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        self.find_hashed(text, self.hash(text))
    }

    /// The code of each of `texts` that is known.
    ///
    /// Ids in a log come in no order, so each look-up misses the cache three times. Taking a run of
    /// them through each step together lets the processor wait for all at once.
    pub fn find_run(&self, texts: &[&str; RUN]) -> [Option<u32>; RUN] {
        let hashes = texts.map(|text| self.hash(text));
        let codes = hashes.map(|hash| self.index.find(widen(hash), |entry| entry.1 == hash).map(|entry| entry.0));
        let spans = codes.map(|code| {
            code.map_or(0..0, |code| self.bounds[code as usize] as usize..self.bounds[code as usize + 1] as usize)
        });
        let stored = spans.map(|span| &self.text.as_bytes()[span]);
        let starts = stored.map(|bytes| bytes.first().copied());
        std::array::from_fn(|i| {
            let is_same = starts[i] == texts[i].bytes().next() && stored[i] == texts[i].as_bytes();
            codes[i].and_then(|code| if is_same { Some(code) } else { self.find_hashed(texts[i], hashes[i]) })
        })
    }

    /// The code of each of `texts` that is known.
    pub fn find_all<'a>(&self, texts: impl Iterator<Item = Cow<'a, str>>) -> Vec<Option<u32>> {
        let texts: Vec<_> = texts.collect();
        let run = |run: &[Cow<str>]| {
            let padded: [&str; RUN] = std::array::from_fn(|i| run.get(i).map_or("", |text| text));
            self.find_run(&padded).into_iter().take(run.len())
        };
        texts.chunks(RUN).flat_map(run).collect()
    }

    /// The code of `text`, which is added if it is new.
    pub fn intern(&mut self, text: &str) -> u32 {
        let hash = self.hash(text);
        self.find_hashed(text, hash).unwrap_or_else(|| {
            let code = self.len() as u32;
            self.text.push_str(text);
            self.bounds.push(self.text.len() as u32);
            self.index.insert_unique(widen(hash), (code, hash), |entry| widen(entry.1));
            code
        })
    }
}

impl<S: AsRef<str>> FromIterator<S> for Dictionary {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut dictionary = Self::default();
        for text in texts {
            dictionary.intern(text.as_ref());
        }
        dictionary
    }
}
