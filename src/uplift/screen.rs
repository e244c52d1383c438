//! Leaves out the columns of a trial that were written after its outcome.

use crate::checks::{Survival, Waivers, assess};
use crate::error::Result;
use crate::examine::{Flat, study_rows};
use crate::model::Learner;
use crate::report::Excluded;
use crate::values::{Values, today};

pub type Named = (String, Values);

/// The columns after the leak checks.
pub struct Screened {
    pub features: Vec<Named>,
    /// The values of those that were left out as leaks.
    pub doubted: Vec<Named>,
    pub left_out: Vec<Excluded>,
}

pub fn screen(flat: &Flat) -> Result<Screened> {
    let study = flat.study(study_rows(flat.columns.len(), Learner::Logistic));
    let folds = study.folds();
    let context = flat.context(&study, &folds);
    let mut screened = Screened { features: Vec::new(), doubted: Vec::new(), left_out: Vec::new() };
    for (mut column, &slot) in assess(flat.examine(&context)?, &context)?.into_iter().zip(&flat.columns) {
        column.forgive_strength();
        let (name, is_identifier) = (&column.subject.name, column.subject.profile.is_identifier);
        let is_waived = Waivers::new(&flat.rules.waivers, today()).reason(name, &[]).is_some();
        let named = (name.clone(), flat.values(slot)?.into_owned());
        if is_waived || (column.survival(&context) == Survival::AsGiven && !is_identifier) {
            screened.features.push(named);
            continue;
        }
        let reason = column.decisive().map_or("It is an identifier.".into(), |flag| flag.message.clone());
        screened.left_out.push(Excluded { name: name.clone(), reason });
        if !is_identifier {
            screened.doubted.push(named);
        }
    }
    Ok(screened)
}
