//! How far a group of rows settles the outcome.

use crate::examine::{Context, Cut, Slice};
use crate::report::Verdict;
use crate::stats::groups::{Contrast, Group};
use crate::stats::tails::rate_at_least;

/// A group with this share of chance's exceptions, or more, settles nothing.
const MOST_EXCEPTIONS: f64 = 0.5;
/// A rarer outcome is judged as if it were this common, at the same odds ratio. Otherwise a field that gives 95%
/// churn in one table would pass in another, with 1% churn, only because it has more renewers to be wrong about.
const REFERENCE_RATE: f64 = 0.2;
/// A group that holds this share of an outcome is more than the thin end of a scale, or one odd level among many.
pub const SUBSTANTIAL: f64 = 0.1;

/// The most exceptions, and the least certainty, that earn a verdict.
#[derive(Clone, Copy)]
struct Bar {
    exceptions: f64,
    certainty: f64,
}

/// A field written by the outcome has a few exceptions, from slips and from accounts that came back.
const LEAK_IF_RARER: Bar = Bar { exceptions: 0.05, certainty: 0.6 };
/// Honest features often make the usual outcome nearly sure (long contracts seldom churn), so it gets less room.
const LEAK_IF_COMMONER: Bar = Bar { exceptions: 0.02, certainty: 0.6 };
/// Twice the exceptions, or half the certainty, leave room for doubt.
const SUSPECT_IF_RARER: Bar = Bar { exceptions: 0.1, certainty: 0.3 };
const SUSPECT_IF_COMMONER: Bar = Bar { exceptions: 0.04, certainty: 0.3 };
/// A level is one of many chances to be extreme, so it must have no exceptions ...
const PURE_LEVEL: Bar = Bar { exceptions: 0.0, certainty: 0.6 };
/// ... though a smaller one will do for a suspicion, if its outcome is the rarer ...
const SMALL_PURE_LEVEL: Bar = Bar { exceptions: 0.0, certainty: 0.5 };
/// ... or else be large, nearly pure, and hold this share of its outcome.
const LARGE_LEVEL: Bar = Bar { exceptions: 0.02, certainty: 0.9 };
const LARGE_LEVEL_COVERAGE: f64 = 0.2;
/// The top decile of a strong honest scale is often pure in a small table.
const PURE_RANGE: Bar = Bar { exceptions: 0.0, certainty: 0.85 };

/// How far a group, overall or in one period, settles the outcome.
pub struct Purity {
    /// The outcome that it leans to, and whether that is the rarer one.
    pub churned: bool,
    pub rarer: bool,
    pub rows: usize,
    pub churn_rate: f64,
    /// The churn rate of all the rows that it is compared with.
    pub base_rate: f64,
    /// Its exceptions, as a share of those that rows at random would have.
    pub exceptions: f64,
    /// The share of such exceptions that it is sure to lack, given its size and the number of tests.
    pub certainty: f64,
    /// The share of that outcome's rows that it holds.
    pub coverage: f64,
    /// That share over the share of the other outcome's rows, and the least that this is sure to be.
    pub lift: f64,
    pub sure_lift: f64,
}

impl Purity {
    /// `group` and `all` count renewers and churners. `None` if the group could differ by chance.
    fn new(group: [u32; 2], all: [u32; 2], contrast: &Contrast, design_effect: f64, alpha: f64) -> Option<Self> {
        let ([group, all], rows) = ([group, all].map(|counts| counts.map(f64::from)), group[0] + group[1]);
        let (size, total) = (group[0] + group[1], all[0] + all[1]);
        let class = usize::from(group[1] * total > all[1] * size);
        let (base, coverage) = (all[class] / total, group[class] / all[class]);
        let reference = if coverage >= SUBSTANTIAL { base.max(REFERENCE_RATE) } else { base };
        let odds = |rate: f64| rate / (1.0 - rate);
        let lift = |rate: f64| odds(rate) / odds(base);
        let exceptions_at = |rate: f64| 1.0 / (1.0 + lift(rate) * odds(reference)) / (1.0 - reference);
        let rate = group[class] / size;
        (exceptions_at(rate) < MOST_EXCEPTIONS && contrast.p_value(design_effect) < alpha).then(|| {
            let sure_rate = rate_at_least(group[class] / design_effect, size / design_effect, alpha);
            Self {
                churned: class == 1,
                rarer: base < 0.5,
                rows: rows as usize,
                churn_rate: group[1] / size,
                base_rate: all[1] / total,
                exceptions: exceptions_at(rate),
                certainty: 1.0 - exceptions_at(sure_rate),
                coverage,
                lift: lift(rate),
                sure_lift: lift(sure_rate),
            }
        })
    }

    /// A group among rows with `all` renewers and churners.
    pub fn among(group: &Group, all: [u32; 2], alpha: f64) -> Option<Self> {
        let counts = [(group.rows - group.churners) as u32, group.churners as u32];
        Self::new(counts, all, &group.overall, group.design_effect, alpha)
    }

    /// The slice over all rows.
    pub fn overall(slice: &Slice, tests: usize, context: &Context) -> Option<Self> {
        Self::among(&slice.group, context.counts(), context.alpha / (2 * tests) as f64)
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
            let (counts, all) = (group.counts[period], context.period_counts[period]);
            Some((period, Self::new(counts, all, &group.by_period[period], group.design_effect, alpha)?))
        })
    }

    /// The slice over all rows, and then in each period.
    pub fn anywhere<'a>(
        slice: &'a Slice,
        tests: usize,
        context: &'a Context,
    ) -> impl Iterator<Item = (Option<usize>, Self)> + 'a {
        let in_periods = Self::by_period(slice, tests, context).map(|(period, purity)| (Some(period), purity));
        Self::overall(slice, tests, context).map(|purity| (None, purity)).into_iter().chain(in_periods)
    }

    /// Whether it is nearly pure as it stands, and not only once a rare outcome is allowed for.
    pub fn is_nearly_pure(&self) -> bool {
        let exceptions = if self.churned {
            (1.0 - self.churn_rate) / (1.0 - self.base_rate)
        } else {
            self.churn_rate / self.base_rate
        };
        exceptions <= SUSPECT_IF_RARER.exceptions
    }

    /// Whether recording something at all decides the outcome, or one level does.
    pub fn verdict(&self, cut: Cut) -> Option<Verdict> {
        let (leak, suspect) =
            if self.rarer { (LEAK_IF_RARER, SUSPECT_IF_RARER) } else { (LEAK_IF_COMMONER, SUSPECT_IF_COMMONER) };
        let meets = |bar: Bar| self.exceptions <= bar.exceptions && self.certainty >= bar.certainty;
        let is_large = meets(LARGE_LEVEL) && self.coverage >= LARGE_LEVEL_COVERAGE;
        match cut {
            Cut::Presence | Cut::Default if meets(leak) => Some(Verdict::Leak),
            Cut::Presence | Cut::Default if meets(suspect) => Some(Verdict::Suspect),
            Cut::Level if self.rarer && (meets(PURE_LEVEL) || is_large) => Some(Verdict::Leak),
            Cut::Level if self.rarer && (meets(SMALL_PURE_LEVEL) || (meets(leak) && self.coverage >= SUBSTANTIAL)) => {
                Some(Verdict::Suspect)
            }
            Cut::Level if meets(PURE_LEVEL) => Some(Verdict::Suspect),
            Cut::Range if self.rarer && meets(PURE_RANGE) => Some(Verdict::Suspect),
            _ => None,
        }
    }
}
