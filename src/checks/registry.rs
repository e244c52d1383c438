//! The list of checks, and the running of them.

use rayon::prelude::*;

use super::check::{Assessment, Check, Flag, Peers, Run, Test};
use super::difficulty::{is_crowded, is_easy_problem};
use super::explained::may_be_explained;
use super::{
    auc_climb, decided_before_cutoff, deciding_group, deciding_value, far_ahead, future_accounts, history_gap,
    identifier, label_mismatch, late_cutoffs, late_write, later_name, leaking_pair, lopsided_blanks, near_perfect,
    no_history, no_match, outscores_rebuild, partial_history, predictive_write, purged_rows, renewal_before_cutoff,
    renewal_rows, repeated_rows, row_order, rule_says_renewal, selected_rows, separation, split_copies, split_ties,
    suspect_name, telltale_mismatch, treatment_as_feature, unproved_signal, unread_columns,
};
use crate::error::Result;
use crate::examine::{Context, Subject};

/// Of two findings with one verdict and one kind of evidence, the earlier here gives the reason.
pub const CHECKS: &[Check] = &[
    predictive_write::CHECK,
    renewal_before_cutoff::CHECK,
    late_write::CHECK,
    no_match::CHECK,
    telltale_mismatch::CHECK,
    rule_says_renewal::CHECK,
    treatment_as_feature::CHECK,
    near_perfect::CHECK,
    deciding_group::CHECK,
    deciding_value::CHECK,
    lopsided_blanks::CHECK,
    separation::CHECK,
    identifier::CHECK,
    purged_rows::CHECK,
    outscores_rebuild::CHECK,
    suspect_name::CHECK,
    later_name::CHECK,
    far_ahead::CHECK,
    leaking_pair::CHECK,
    // Last of those on columns, as it weighs what the others have left.
    unproved_signal::CHECK,
    unread_columns::CHECK,
    label_mismatch::CHECK,
    decided_before_cutoff::CHECK,
    late_cutoffs::CHECK,
    future_accounts::CHECK,
    selected_rows::CHECK,
    split_copies::CHECK,
    split_ties::CHECK,
    repeated_rows::CHECK,
    no_history::CHECK,
    partial_history::CHECK,
    history_gap::CHECK,
    renewal_rows::CHECK,
    auc_climb::CHECK,
    row_order::CHECK,
];

/// Puts one set of fields or features through every check.
pub fn assess<'a>(subjects: Vec<Subject<'a>>, context: &Context) -> Result<Vec<Assessment<'a>>> {
    let peers = Peers {
        context,
        easy: is_easy_problem(&subjects, context),
        crowded: is_crowded(&subjects, context),
        known_risk: None,
    };
    let wants_risk = |subject: &Subject| may_be_explained(subject) && deciding_group::find(subject, &peers).is_some();
    let is_wanted = context.supported.is_some() && subjects.iter().any(wants_risk);
    let risk = is_wanted.then(|| unproved_signal::known_risk(context)).transpose()?.flatten();
    let peers = Peers { known_risk: risk.as_deref(), ..peers };
    let assess_alone = |subject: Subject<'a>| {
        let flag = |check: &Check| if let Test::Each(test) = check.test { test(&subject, &peers) } else { None };
        Assessment { flags: CHECKS.iter().filter_map(flag).collect(), subject }
    };
    let mut assessed: Vec<Assessment> = subjects.into_par_iter().map(assess_alone).collect();
    for check in CHECKS {
        if let Test::Together(test) = check.test {
            test(&assessed, &peers)?.into_iter().for_each(|(index, flag)| assessed[index].flags.push(flag));
        }
    }
    let place = |flag: &Flag| CHECKS.iter().position(|check| check.id == flag.rule);
    assessed.iter_mut().for_each(|one| one.flags.sort_by_key(place));
    Ok(assessed)
}

/// The flags about a run as a whole.
pub fn assess_run(run: &Run) -> Vec<Flag> {
    CHECKS.iter().flat_map(|check| if let Test::Run(test) = check.test { test(run) } else { Vec::new() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::catalogue::{explanation, explanations};

    #[test]
    fn every_check_has_a_full_explanation() {
        CHECKS.iter().for_each(|check| assert_eq!(explanation(check.id).id, check.id));
        for entry in explanations() {
            assert!(
                [entry.title, entry.detects, entry.why, entry.fix].iter().all(|text| text.len() > 5),
                "{}",
                entry.id
            );
        }
    }
}
