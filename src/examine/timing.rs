//! When in the renewal cycle something is written.

use crate::cohort::Cohort;
use crate::features::Feature;
use crate::report::Timing;
use crate::values::{DAY, text};

/// The picture is drawn from this many rows.
const ROWS_TIMED: usize = 4000;
/// The picture of the cycle: its first offset, the days in a stretch, and the stretches.
const CYCLE: (i32, i32, usize) = (-120, 15, 24);

/// When in the cycle a feature's sources are written, if they ever are.
pub fn timing(feature: &Feature, cohort: &Cohort) -> Option<Timing> {
    let (from, step, stretches) = CYCLE;
    let mut counts = [vec![0usize; stretches], vec![0; stretches]];
    let mut rows = [0, 0];
    // A field with a history is shown by its changes; the making of its rows is `table.*`.
    let has_history =
        feature.recipe.measures().iter().any(|measure| measure.column.is_some_and(|field| field.history.exists()));
    for row in (0..cohort.len()).step_by(cohort.len().div_ceil(ROWS_TIMED)) {
        let (case, class) = (&cohort.cases[row], usize::from(cohort.churned[row]));
        let (start, width) = (case.cutoff + i64::from(from) * DAY, i64::from(step) * DAY);
        let mut written = 0u64;
        feature.writes(case, start, start + width * stretches as i64, |write| {
            let counts = write.is_real() && (write.change.is_some() || !has_history);
            written |= u64::from(counts) << ((write.at - start) / width);
        });
        (0..stretches).for_each(|stretch| counts[class][stretch] += (written >> stretch & 1) as usize);
        rows[class] += 1;
    }
    let shares = |class: usize| {
        counts[class].iter().map(|&count| (text::share(count, rows[class]) * 1e4).round() / 1e4).collect()
    };
    counts.iter().flatten().any(|&count| count > 0).then(|| Timing {
        from,
        step,
        churned: shares(1),
        renewed: shares(0),
    })
}
