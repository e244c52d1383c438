//! How far a group of rows settles the outcome.

use crate::examine::{Context, Cut, Slice};
use crate::report::Verdict;
use crate::stats::groups::Contrast;
use crate::stats::tails::rate_at_least;

/// How far a group, overall or in one period, settles the outcome.
pub struct Purity {
    /// The outcome that it leans to, and whether that is the rarer one.
    pub churned: bool,
    pub rarer: bool,
    pub rows: usize,
    pub churn_rate: f64,
    /// Its exceptions, as a share of those that rows at random would have.
    pub exceptions: f64,
    /// The share of such exceptions that it is sure to lack, given its size and the number of tests.
    pub certainty: f64,
    /// The share of that outcome's rows that it holds.
    pub coverage: f64,
}

impl Purity {
    /// `group` and `all` count renewers and churners. `None` if the group could differ by chance.
    fn new(group: [u32; 2], all: [u32; 2], contrast: &Contrast, design_effect: f64, alpha: f64) -> Option<Self> {
        let ([group, all], rows) = ([group, all].map(|counts| counts.map(f64::from)), group[0] + group[1]);
        let (size, total) = (group[0] + group[1], all[0] + all[1]);
        let class = usize::from(group[1] * total > all[1] * size);
        let base = all[class] / total;
        let exceptions = group[1 - class] / size / (1.0 - base);
        (exceptions < 0.5 && contrast.p_value(design_effect) < alpha).then(|| Self {
            churned: class == 1,
            rarer: base < 0.5,
            rows: rows as usize,
            churn_rate: group[1] / size,
            exceptions,
            certainty: (rate_at_least(group[class] / design_effect, size / design_effect, alpha) - base) / (1.0 - base),
            coverage: group[class] / all[class],
        })
    }

    /// The slice over all rows.
    pub fn overall(slice: &Slice, tests: usize, context: &Context) -> Option<Self> {
        let group = &slice.group;
        let counts = [(group.rows - group.churners) as u32, group.churners as u32];
        Self::new(counts, context.counts(), &group.overall, group.design_effect, context.alpha / (2 * tests) as f64)
    }

    /// The slice in each period. A field that is overwritten gives away only the latest outcomes.
    pub fn by_period<'a>(
        slice: &'a Slice,
        tests: usize,
        context: &'a Context,
    ) -> impl Iterator<Item = (usize, Self)> + 'a {
        let periods = context.period_counts.len();
        (0..periods).filter(move |_| periods > 1 && slice.cut != Cut::Range).filter_map(move |period| {
            let (group, alpha) = (&slice.group, context.alpha / (2 * tests * periods) as f64);
            Some((
                period,
                Self::new(
                    group.counts[period],
                    context.period_counts[period],
                    &group.by_period[period],
                    group.design_effect,
                    alpha,
                )?,
            ))
        })
    }

    /// Whether recording something at all decides the outcome, or one level does.
    ///
    /// Honest features often make the usual outcome nearly sure (long contracts seldom churn) and
    /// hardly ever the rare one, so the usual outcome gets less room for exceptions. A level is one
    /// of many chances to be extreme, so it must have no exceptions or hold much of its outcome.
    pub fn verdict(&self, cut: Cut) -> Option<Verdict> {
        let (for_leak, for_suspect) = if self.rarer { (0.05, 0.1) } else { (0.02, 0.04) };
        let is_sure = |exceptions, certainty| self.exceptions <= exceptions && self.certainty >= certainty;
        match cut {
            Cut::Presence | Cut::Default if is_sure(for_leak, 0.6) => Some(Verdict::Leak),
            Cut::Presence | Cut::Default if is_sure(for_suspect, 0.3) => Some(Verdict::Suspect),
            Cut::Level if self.rarer && (is_sure(0.0, 0.6) || (is_sure(0.02, 0.9) && self.coverage >= 0.2)) => {
                Some(Verdict::Leak)
            }
            Cut::Range if self.rarer && is_sure(0.0, 0.85) => Some(Verdict::Suspect),
            Cut::Level
                if is_sure(0.0, if self.rarer { 0.5 } else { 0.6 })
                    || (self.rarer && is_sure(for_leak, 0.6) && self.coverage >= 0.1) =>
            {
                Some(Verdict::Suspect)
            }
            _ => None,
        }
    }
}
