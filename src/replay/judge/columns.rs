//! One column's result, from every experiment that bears on it. It is proved only if it held in all of them.

use super::twins::BesideTwins;
use super::whole::InWhole;
use crate::replay::diff::Shift;
use crate::replay::findings::{Doubt, Future, Lookup, OTHER_ACCOUNTS, ReplayedColumn};
use crate::replay::given::Given;
use crate::stats::tails::FAMILY_ERROR;
use crate::values::Cell;

/// `shuffled` and `unshuffled` are the data files that the pipeline reads, and that the config does not describe.
/// Rows are those of `given`.
pub fn judge_column(
    column: usize,
    twins: &BesideTwins,
    in_whole: InWhole,
    [shuffled, unshuffled]: [&[String]; 2],
    given: &Given,
) -> ReplayedColumn {
    let scale = &given.scales[column];
    let future = |rows: Vec<u32>, earlier: &[(u32, Cell)], is_rebuilt: bool, reads: Vec<String>| {
        let mut cells = vec![Cell::UNKNOWN; given.cases.len()];
        earlier.iter().for_each(|&(row, cell)| cells[row as usize] = cell);
        let is_portable = matches!(twins.shift, Shift::Same | Shift::Refilled);
        Future { rows, earlier: scale.typed(cells), is_rebuilt, is_portable, is_own: true, reads, between: None }
    };
    // Where ids or the order of rows can move it too, one twin that differs is not yet proof.
    let is_exact = twins.shift == Shift::Same && !twins.varies && in_whole != InWhole::Outside;
    let is_late = !twins.differing.is_empty()
        && (is_exact || twins.by_chance * (given.scales.len() as f64) < FAMILY_ERROR / 10.0);
    // A scale that is fitted on late values moves other accounts' rows too, and they take nothing else from it.
    let is_of_others =
        matches!(in_whole, InWhole::Late(_, true)) && !twins.varies && !(is_late && twins.suits_a_sample());
    let reads = Vec::from_iter(is_of_others.then(|| OTHER_ACCOUNTS.into()));
    let future = match &in_whole {
        _ if is_late => Some(future(twins.differing.clone(), &twins.rewound, !is_of_others, reads)),
        InWhole::Late(moved, _) if !twins.varies => {
            let rows = moved.iter().map(|cell| cell.0).collect();
            Some(Future { is_own: !is_of_others, ..future(rows, moved, false, reads) })
        }
        _ => None,
    };
    let doubt = match in_whole {
        _ if twins.varies || (future.is_none() && !twins.differing.is_empty()) => Some(Doubt::Varies),
        _ if twins.rests_on_unknown => Some(Doubt::RestsOnUnknown),
        InWhole::Outside => Some(Doubt::Outside),
        InWhole::ShiftsWithOthers if !is_late => Some(Doubt::ShiftsWithOthers),
        _ if !twins.is_covered => Some(Doubt::TooFew),
        InWhole::RunFailed => Some(Doubt::RunFailed),
        _ => None,
    };
    let lookup = match in_whole {
        InWhole::ReadsLookup => Some(Lookup::Reads(shuffled.to_vec())),
        _ => (!unshuffled.is_empty()).then(|| Lookup::MayRead(unshuffled.to_vec())),
    };
    ReplayedColumn {
        name: scale.name.clone(),
        is_pooled: twins.shift != Shift::Same,
        future,
        doubt,
        rests_on: Vec::new(),
        purged_tables: Vec::new(),
        lookup,
    }
}
