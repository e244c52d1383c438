//! When labels were known, where nothing says so, by how they run through each account's rows.

use super::sides::UserSplit;
use crate::report::LabelsSettle;
use crate::stats::groups::Population;

/// A pattern holds if so many accounts keep to it for every one that does not.
const KEPT_PER_EXCEPTION: usize = 20;

/// How labels settle, and each row's time with that of its label.
pub fn settling(split: &UserSplit, population: Population) -> (LabelsSettle, Option<Vec<(i64, i64)>>) {
    let Some(times) = split.times.as_ref().filter(|_| split.shared_accounts.is_some() && !split.knows_settling) else {
        return (
            if split.knows_settling { LabelsSettle::AsStated } else { LabelsSettle::Unknown },
            split.times.clone(),
        );
    };
    let end = times.iter().map(|time| time.0).max();
    // Accounts that keep each outcome, that change it, and that change back from churned.
    let (mut steady, mut changing, mut returning) = ([0, 0], 0, 0);
    let (mut to_last_row, mut warnings) = (Vec::with_capacity(times.len()), Vec::new());
    for account in population.accounts.chunk_by(|a, b| a == b) {
        let rows = to_last_row.len()..to_last_row.len() + account.len();
        let at =
            |churned: bool| rows.clone().filter(move |&row| population.churned[row] == churned).map(|row| times[row].0);
        let last = at(false).chain(at(true)).max().unwrap_or_default();
        match (at(false).max(), at(true).min()) {
            (Some(last_kept), Some(first_churned)) => {
                changing += 1;
                returning += usize::from(last_kept > first_churned);
                warnings.extend((last_kept < first_churned && Some(last) < end).then_some(last - first_churned));
            }
            (_, churned) => {
                steady[usize::from(churned.is_some())] +=
                    usize::from(times[rows.clone()].iter().any(|time| time.0 < last))
            }
        }
        to_last_row.extend(times[rows].iter().map(|time| (time.0, last)));
    }
    if steady[0].min(steady[1]) >= KEPT_PER_EXCEPTION * changing.max(1) {
        return (LabelsSettle::OncePerAccount, Some(to_last_row));
    }
    // A customer who is marked as churned, and stays for some more rows, had not left yet.
    warnings.sort_unstable();
    match warnings.get(warnings.len() / 2).filter(|_| warnings.len() >= KEPT_PER_EXCEPTION * returning.max(1)) {
        Some(&ahead) if ahead > 0 => {
            (LabelsSettle::Ahead, Some(times.iter().map(|time| (time.0, time.0 + ahead)).collect()))
        }
        _ => (LabelsSettle::Unknown, Some(times.clone())),
    }
}
