//! Whether a column was known at the cutoff, and how we know. Timestamps, tracing and replay all end in this type.

use crate::replay::{Doubt, Lookup, OUTCOMES};
use crate::report::{Evidence, Matching};
use crate::values::Values;

#[derive(Clone)]
pub struct Standing {
    pub status: Status,
    pub method: Method,
}

#[derive(Clone)]
pub enum Status {
    Proved,
    /// It was known, if a rule is right.
    Vouched,
    Late(LateRows),
    Unproved(Lack),
}

/// Why a column that is not seen to be late is not proved either.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lack {
    /// Nothing dates it.
    Evidence,
    /// It was known at some cutoffs, and the others cannot be checked.
    SomeCutoffs,
    /// All but a few rows match its source, and being one of those few is related to the outcome.
    Strays {
        rows: usize,
        churn_rate: f64,
        is_certain: bool,
    },
    /// It matches through a mapping, and has a clearly higher AUC than its source.
    Outscores {
        given: f64,
        source: f64,
    },
    Replay(Doubt),
}

#[derive(Clone)]
pub enum Method {
    /// Only its name and its values are known.
    Name,
    /// It was read from the exports, whose history dates it.
    Timestamps,
    /// It matches the exports at the instants between two offsets in days.
    Tracing(Matching, [Option<i32>; 2]),
    /// It matches its declaration at no instant.
    NoMatch {
        share_at_cutoff: f64,
    },
    Replay(ByReplay),
}

#[derive(Clone)]
pub struct ByReplay {
    /// What it reads too late or, failing that, what it reads that nothing dates.
    pub reads: Vec<String>,
    /// The days after the cutoff between which its reading ends.
    pub between: Option<[Option<i32>; 2]>,
    /// Its late rows differ from twins that were rewound to their own cutoffs.
    pub is_by_row: bool,
    /// Its values at the cutoff for the study's rows, where replay gives them.
    pub honest: Option<Values>,
    pub is_pooled: bool,
    pub lookup: Option<Lookup>,
}

/// Whether some later values tell churners from renewers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prediction {
    Nothing,
    Overall,
    InPeriod(usize),
}

/// The rows that hold a value which was not there at the cutoff.
#[derive(Clone)]
pub struct LateRows {
    pub evidence: Evidence,
    pub predicts: Prediction,
    /// Those whose value precedes the cutoff but belongs to the renewal.
    pub on_site: usize,
    /// Those whose change was first seen in the snapshot after the cutoff, and so may have come before it.
    pub between_snapshots: usize,
    /// Its later values say nothing beyond the existence of its table's later rows, which leaks.
    pub is_due_to_rows: bool,
}

impl LateRows {
    pub fn new(evidence: Evidence, predicts: Prediction) -> Self {
        Self { evidence, predicts, on_site: 0, between_snapshots: 0, is_due_to_rows: false }
    }

    pub fn is_harmless(&self) -> bool {
        self.predicts == Prediction::Nothing && self.on_site == 0
    }
}

impl Status {
    pub fn is_proved(&self) -> bool {
        matches!(self, Self::Proved)
    }

    pub fn is_vouched(&self) -> bool {
        matches!(self, Self::Vouched)
    }

    pub fn is_known(&self) -> bool {
        self.is_proved() || self.is_vouched()
    }

    pub fn is_known_anywhere(&self) -> bool {
        self.is_known() || self.lack() == Some(Lack::SomeCutoffs)
    }

    pub fn lack(&self) -> Option<Lack> {
        if let Self::Unproved(lack) = self { Some(*lack) } else { None }
    }
}

impl ByReplay {
    pub fn reads_outcomes(&self) -> bool {
        self.reads.iter().any(|source| source == OUTCOMES)
    }
}
