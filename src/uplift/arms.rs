//! Which rows of a trial were treated.

use crate::error::{Error, Result};
use crate::examine::Flat;
use crate::report::Arm;
use crate::stats::rate;
use crate::values::{boolean, names, pick, rows_where, text};

/// Arms with fewer rows cannot be modelled.
const LEAST_ARM_ROWS: usize = 20;
/// Names that can only be a control arm's.
const CONTROL_NAMES: [&str; 6] = ["control", "holdout", "untreated", "none", "ctrl", "nooffer"];

/// Keeps the rows of the arms compared, sorted by arm, outcome and content, and says which were treated.
pub fn assign_arms(flat: &mut Flat, control: Option<&str>, only: Option<&str>) -> Result<(Vec<bool>, Vec<Arm>)> {
    let column = flat.frame.text(flat.named[0]).clone();
    let place = format!("{}, column `{}`", flat.frame.origin.name, flat.frame.name(flat.named[0]));
    let mut found: Vec<&str> = column.texts.iter().skip(1).collect();
    found.sort_unstable();
    let means = |arm: &str, wanted: &str| {
        arm.to_lowercase() == wanted.to_lowercase() || boolean(arm).is_some_and(|flag| boolean(wanted) == Some(flag))
    };
    if let Some(wanted) = control.iter().chain(&only).find(|wanted| !found.iter().any(|arm| means(arm, wanted))) {
        return Err(Error::new(&place, format!("there is no arm `{wanted}`"), names::suggest(&found, wanted)));
    }
    let is_control = |arm: &str| match control {
        Some(control) => means(arm, control),
        None => boolean(arm) == Some(false) || CONTROL_NAMES.contains(&names::fold(arm).as_str()),
    };
    if !found.iter().any(|arm| is_control(arm)) {
        let problem = format!("nothing says which arm is untreated: {}", text::list(&found, 8));
        return Err(Error::new(place, problem, "name it with --control"));
    }
    let is_compared = |arm: &str| !arm.is_empty() && (is_control(arm) || only.is_none_or(|only| means(arm, only)));
    let controls: Vec<Option<bool>> =
        column.texts.iter().map(|arm| is_compared(arm).then(|| is_control(arm))).collect();
    let code = |flat: &Flat, place: usize| column.codes[flat.rows[place] as usize];
    let kept = rows_where(flat.rows.len(), |place| controls[code(flat, place) as usize].is_some());
    flat.ledger.inputs[0].leave_out("it is in no arm that is compared", flat.rows.len() - kept.len());
    flat.keep(&kept);
    let is_treated = |flat: &Flat, place| controls[code(flat, place) as usize] == Some(false);
    let strata: Vec<(bool, bool)> =
        (0..kept.len()).map(|place| (is_treated(flat, place), flat.churned[place])).collect();
    flat.sort_by(&strata);
    let treated: Vec<bool> = (0..kept.len()).map(|place| is_treated(flat, place)).collect();
    let smaller = [false, true].map(|arm| treated.iter().filter(|&&treated| treated == arm).count()).into_iter().min();
    if smaller < Some(LEAST_ARM_ROWS) || found.len() > 50 {
        let problem = format!("it does not hold a control and a treated arm of at least {LEAST_ARM_ROWS} rows each");
        return Err(Error::new(place, problem, "check --treatment and --control"));
    }
    let arm = |name: &&str| {
        let places = rows_where(kept.len(), |place| column.texts.get(code(flat, place)) == *name);
        Arm {
            name: name.to_string(),
            treated: !is_control(name),
            rows: places.len(),
            rate: rate(pick(&flat.churned, &places)),
        }
    };
    let mut arms: Vec<Arm> = found.iter().map(arm).filter(|arm| arm.rows > 0).collect();
    arms.sort_by_key(|arm| arm.treated);
    Ok((treated, arms))
}
