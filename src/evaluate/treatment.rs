//! How far the team's own interventions shaped the outcomes.

use crate::model::Split;
use crate::report::Treatment;
use crate::stats::auc::Auc;
use crate::stats::rate;
use crate::stats::uplift::fifths;
use crate::values::{pick, rows_where};

/// `risk` is the honest model's held-out score, and `treated` each row's treatment, for the tested rows.
pub fn measure_treatment(column: &str, risk: &[f64], treated: &[bool], split: &Split) -> Treatment {
    let untreated = rows_where(treated.len(), |row| !treated[row]);
    let churned = pick(&split.churned, &untreated);
    let alone = || Auc::of_scores(&pick(risk, &untreated), &churned, &pick(&split.accounts, &untreated)).estimate();
    Treatment {
        column: column.into(),
        treated_share: rate(treated.iter().copied()),
        dependence_on_risk: Auc::of_scores(risk, treated, &split.accounts).estimate(),
        honest_auc_untreated: (churned.contains(&true) && churned.contains(&false)).then(alone),
        fifths: fifths(risk, treated, &split.churned),
    }
}
