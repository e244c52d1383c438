//! Writes between the start of renewal and the cutoff.

use super::context::Context;
use super::rewrite::Rewrite;
use super::standing::Prediction;
use crate::cohort::{Case, Cohort};
use crate::features::{Feature, Join, When};

/// Whether the writes that `plain` sees between the start of renewal and the cutoff predict the outcome.
fn renewal_writes_predict(plain: &Feature, cohort: &Cohort, context: &Context) -> bool {
    let was_written = |case: &Case| {
        let mut written = false;
        plain.writes(case, case.renewal_start, case.cutoff, |write| {
            written |= write.is_real() && write.change.is_some()
        });
        written
    };
    let late: Vec<bool> =
        cohort.cases.iter().map(|case| case.renewal_start < case.cutoff && was_written(case)).collect();
    late.contains(&true) && {
        let [before, after] = [&plain.read_at_renewal_start(), plain]
            .map(|feature| feature.values(&cohort.cases, When::CUTOFF, Join::PRESUMED));
        Rewrite { before: &before, after: &after, late: &late }.predicts(None, context) != Prediction::Nothing
    }
}

/// A built-in rule is only a name. It moves a feature back to the start of renewal only if the
/// writes that this leaves out predict the outcome.
pub fn settle_built_in_rules<'a>(feature: &Feature<'a>, cohort: &Cohort, context: &Context) -> Feature<'a> {
    feature
        .without_built_in_rules()
        .filter(|plain| !renewal_writes_predict(plain, cohort, context))
        .unwrap_or_else(|| feature.clone())
}

/// Whether no rule speaks of a field, and its writes on site predict the outcome.
pub fn unruled_writes_predict(field: &Feature, cohort: &Cohort, context: &Context) -> bool {
    field.rule.as_ref().is_none_or(|rule| rule.written.is_none())
        && field.recipe.measures()[0].column.is_some_and(|column| column.history.exists())
        && renewal_writes_predict(field, cohort, context)
}
