//! Turns a trial's budgets into one piece of advice.

use crate::report::{Advice, Budget, Targeting, TreatmentPlan, UpliftReport, price};
use crate::stats::Estimate;
use crate::stats::uplift::{CONVINCING_Z, does_harm, z_score};

/// `winner` is the ranking that beat random, with the position of the budget at which it did.
pub fn advise(report: &mut UpliftReport, winner: Option<(Targeting, usize)>, average: Estimate) {
    let works = z_score(average) > CONVINCING_Z;
    let plan = match report.prices {
        Some(_) => best_paying(&report.budgets, winner.is_some(), works),
        None => winner.map(|(targeting, budget)| plan(&report.budgets[budget], Some(targeting))),
    };
    report.advice = match plan {
        Some(_) => Advice::Treat,
        None if report.prices.is_some() && (winner.is_some() || works) => Advice::DoesNotPay,
        None if does_harm(average) => Advice::Harmful,
        None => Advice::Unclear,
    };
    report.recommendation = plan.as_ref().and_then(|plan| plan.targeting).or(winner.map(|winner| winner.0));
    report.verdict = match &plan {
        Some(plan) => treat(plan, report),
        None => refrain(report, average, works),
    };
    report.plan = plan;
}

fn plan(budget: &Budget, targeting: Option<Targeting>) -> TreatmentPlan {
    let net = budget.net.as_ref();
    let (gain, net) = match targeting {
        Some(Targeting::Effect) => (budget.effect, net.map(|net| net.effect)),
        Some(Targeting::Risk) => (budget.risk, net.map(|net| net.risk)),
        None => (budget.random, net.map(|net| net.random)),
    };
    TreatmentPlan { targeting, share: budget.share, gain, net, traits: Vec::new() }
}

/// The most profitable of the plans that the trial supports: a ranking if one beats random, and everyone if the
/// treatment works on average.
fn best_paying(budgets: &[Budget], can_rank: bool, works: bool) -> Option<TreatmentPlan> {
    let plans = budgets.iter().flat_map(|budget| match budget.share < 1.0 {
        true if can_rank => vec![plan(budget, Some(Targeting::Risk)), plan(budget, Some(Targeting::Effect))],
        false if works => vec![plan(budget, None)],
        _ => Vec::new(),
    });
    let net = |plan: &TreatmentPlan| plan.net.map_or(0.0, |net| net.value);
    plans.filter(|plan| net(plan) > 0.0).max_by(|a, b| net(a).total_cmp(&net(b)))
}

fn treat(plan: &TreatmentPlan, report: &UpliftReport) -> String {
    let lead = match plan.targeting {
        Some(ranking) => format!("Target by {}: treating {:.0}%", ranking.name(), plan.share * 100.0),
        None => "Treat everyone: that".into(),
    };
    let mut verdict = format!("{lead} gives {:.1} {} per 1,000 customers", plan.gain.value, report.unit);
    if let Some((net, prices)) = plan.net.zip(report.prices.as_ref()) {
        let [value, low, high] =
            [net.value, net.low, net.high].map(|net| price(net.round(), prices.currency.as_deref()));
        let doubt = if net.low <= 0.0 { ", though it may not pay at all" } else { "" };
        verdict += &format!(", and pays best, at {value} net ({low} to {high}){doubt}");
    }
    let at_plan = report.budgets.iter().find(|budget| budget.share == plan.share);
    let is_tie =
        at_plan.is_some_and(|budget| budget.effect_over_risk.low <= 0.0 && budget.effect_over_risk.high >= 0.0);
    if is_tie && plan.targeting.is_some() {
        verdict += ". At that budget the trial cannot tell targeting by effect and by risk apart";
    }
    if let (None, Some(ranking)) = (plan.targeting, report.recommendation) {
        verdict += &format!(". On a smaller budget, target by {}", ranking.name());
    }
    verdict + "."
}

fn refrain(report: &UpliftReport, average: Estimate, works: bool) -> String {
    let overall =
        format!("{:.1} {} per 1,000, from {:.1} to {:.1}", average.value, report.unit, average.low, average.high);
    match report.advice {
        Advice::DoesNotPay => {
            let mut nets = report.budgets.iter().filter_map(|budget| budget.net.as_ref());
            let some_may = nets.any(|net| net.effect.value.max(net.risk.value) > 0.0);
            let pays = if some_may { "is shown to pay" } else { "pays" };
            format!("Treat no one: at this value and cost, no budget {pays}. Treating everyone gives {overall}.")
        }
        Advice::Harmful => format!("The treatment does harm ({overall}), and no group is shown to gain from it."),
        _ if works => format!("The treatment works ({overall}), but the trial is too small to tell whom to target."),
        _ if average.low > 0.0 || average.high < 0.0 => format!(
            "The trial hints at an effect ({overall}) but is too small to be sure, so there is no recommendation."
        ),
        _ => format!(
            "The trial is too small to tell whether the treatment has any effect ({overall}), so there is no recommendation."
        ),
    }
}
