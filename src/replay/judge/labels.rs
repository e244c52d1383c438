//! Whether each row's label was still open at its cutoff.
//!
//! A rewound twin has no future, so the pipeline should give every one the same label. One that gets the other was
//! decided by its past.

use std::collections::HashMap;

use super::trials::{Trial, Trials};
use crate::rewind::Change;

impl Trials {
    fn label(&self, row: Option<usize>) -> Option<bool> {
        self.table.labels[row?]
    }

    fn changes_label(&self, trial: &Trial) -> bool {
        self.label(trial.own).zip(self.label(trial.control)).is_some_and(|(own, control)| own != control)
    }

    /// The label of an account with no future. `None` if rewinding changes no label.
    fn open_label(&self) -> Option<bool> {
        let changed =
            self.rewound().filter(|trial| self.changes_label(trial)).filter_map(|trial| self.label(trial.own));
        let [kept, lost] =
            changed.fold([0, 0], |[kept, lost], label| [kept + usize::from(!label), lost + usize::from(label)]);
        (kept + lost > 0).then_some(lost > kept)
    }

    /// Some twins were also rewound to the start of their cutoff's day. If that day is all that decided any label, the
    /// labels count it as the future: those twins then stand for their rows, and this is true.
    pub fn settle_day_start(&mut self) -> bool {
        let is_earlier = |trial: &Trial| matches!(trial.change, Change::RewindTo(..));
        let earlier: HashMap<_, _> =
            self.all.iter().filter(|trial| is_earlier(trial)).map(|trial| (trial.case, *trial)).collect();
        self.all.retain(|trial| !is_earlier(trial));
        let Some(open) = self.open_label() else { return false };
        let mut decided =
            self.rewound().filter(|trial| trial.given.is_some() && self.label(trial.own) == Some(!open)).peekable();
        let starts_the_day = decided.peek().is_some()
            && decided
                .all(|trial| earlier.get(&trial.case).is_some_and(|earlier| self.label(earlier.own) == Some(open)));
        drop(decided);
        for trial in self.all.iter_mut().filter(|trial| starts_the_day && matches!(trial.change, Change::Rewind(_))) {
            *trial = earlier.get(&trial.case).map_or(*trial, |&earlier| Trial { change: trial.change, ..earlier });
        }
        starts_the_day
    }

    /// Each row that was tried, with whether its past decided its label. It is empty if labels come from elsewhere, or
    /// from cells that cannot be rebuilt.
    pub fn decided(&self) -> Vec<(usize, bool)> {
        let (open, changes) = (self.open_label(), |trial: &Trial| self.changes_label(trial));
        if self.seconds().any(changes) || (open.is_none() && self.exchanged().any(changes)) {
            return Vec::new();
        }
        self.rewound().filter_map(|trial| Some((trial.given?, Some(self.label(trial.own)?) != open))).collect()
    }
}
