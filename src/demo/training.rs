//! The two training tables: the simulation's true values at close, and the same read too late.

use super::exports::{Sheet, Sheets, salesforce_id};
use super::simulate::{Account, Event, World};

/// The days after close at which the leaky table reads each planted column. The config lists them too.
struct Offsets {
    stage: i64,
    contract: i64,
    deposits: i64,
    portal: i64,
    stands: i64,
    loss_reason: i64,
    owner: i64,
    health: i64,
}

const PLANTED: Offsets =
    Offsets { stage: 45, contract: 30, deposits: 60, portal: 60, stands: 90, loss_reason: 75, owner: 120, health: 21 };
const AT_CLOSE: Offsets =
    Offsets { stage: 0, contract: 0, deposits: 0, portal: 0, stands: 0, loss_reason: 0, owner: 0, health: 0 };

pub fn add(account: &Account, world: &World, sheets: &mut Sheets) {
    for outcome in &account.outcomes {
        let (index, edition) = (outcome.edition, &world.editions[outcome.edition]);
        let is_same_show = |other: usize| world.editions[other].show == edition.show;
        // At close, rows for the next edition are left out even if they were made on site.
        let is_seen = |at: i64, other: usize, days: i64| {
            at < edition.after(days) && (days > 0 || !is_same_show(other) || other <= index)
        };
        let latest_deal = |days| {
            account
                .opportunities
                .iter()
                .rfind(|deal| is_same_show(deal.edition) && is_seen(deal.created, deal.edition, days))
        };
        let this_edition = |events: &[Event]| {
            events.iter().filter(|event| event.edition == index).map(|event| event.amount).reduce(|a, b| a + b)
        };
        let (area, spend) =
            (this_edition(&account.stands).unwrap_or(0.0), this_edition(&account.invoices).unwrap_or(0.0));
        let survey = this_edition(&account.surveys).map_or(String::new(), |score| score.to_string());
        for (sheet, days) in [(Sheet::Honest, AT_CLOSE), (Sheet::Leaky, PLANTED)] {
            let is_deposit =
                |invoice: &&Event| invoice.label == "Deposit" && invoice.at >= edition.after(days.deposits - 120);
            let portal_window = edition.after(days.portal - 90)..edition.after(days.portal);
            sheets.add(
                sheet,
                &[
                    &salesforce_id("001", account.number),
                    &edition.name,
                    &u8::from(outcome.churned),
                    &account.fit_score.before(edition.cutoff),
                    &account.employees.before(edition.cutoff),
                    &account.partner.before(edition.cutoff),
                    &account.industry,
                    &survey,
                    &area,
                    &spend,
                    &format_args!("{:.2}", spend / area),
                    &latest_deal(days.stage).map_or("", |deal| deal.stage.before(edition.after(days.stage))),
                    &latest_deal(days.contract).map_or("", |deal| deal.contract.before(edition.after(days.contract))),
                    &account
                        .invoices
                        .iter()
                        .filter(is_deposit)
                        .filter(|invoice| is_seen(invoice.at, invoice.edition, days.deposits))
                        .count(),
                    &account.sessions.iter().filter(|session| portal_window.contains(&session.at)).count(),
                    &account
                        .stands
                        .iter()
                        .filter(|stand| is_same_show(stand.edition) && is_seen(stand.at, stand.edition, days.stands))
                        .count(),
                    &latest_deal(days.loss_reason)
                        .map_or("", |deal| deal.loss_reason.before(edition.after(days.loss_reason))),
                    &account.owner.0[1..].iter().filter(|write| write.0 < edition.after(days.owner)).count(),
                    &account.health.before(edition.after(days.health)),
                ],
            );
        }
    }
}
