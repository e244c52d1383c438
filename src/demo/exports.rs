//! The simulated accounts as Salesforce and a floor-plan system would export them.

use std::fmt::{Display, Write};

use chrono::DateTime;

use super::simulate::{Account, Time, Track, WIN_BACK_TEAM, World};

const TRAINING_HEADER: &str = "AccountId,Edition,Churned,fit_score,employees,partner_tier,industry,survey_score,area,spend,\
spend_per_m2,stage,contract_status,deposits_120d,portal_sessions_90d,stands_booked,loss_reason,owner_changes,health_score";

#[derive(Clone, Copy)]
pub enum Sheet {
    Editions,
    Outcomes,
    Account,
    AccountHistory,
    Opportunity,
    OpportunityHistory,
    FloorPlan,
    Invoice,
    Survey,
    Portal,
    Honest,
    Leaky,
}

/// The name and header of each [`Sheet`].
pub const FILES: [(&str, &str); 12] = [
    ("editions.csv", "Edition,Show,Close,RebookingOpens"),
    ("outcomes.csv", "AccountId,Edition,Churned,OnRiskList"),
    (
        "Account.csv",
        "Id,Name,Exhibitor_No__c,Industry,NumberOfEmployees,Fit_Score__c,Partner_Tier__c,Health_Score__c,Lost_Reason__c,\
OwnerId,CreatedDate,LastModifiedDate",
    ),
    ("AccountHistory.csv", "AccountId,CreatedDate,Field,OldValue,NewValue"),
    (
        "Opportunity.csv",
        "Id,AccountId,Edition__c,Amount,StageName,Contract_Status__c,Loss_Reason__c,CreatedDate,LastModifiedDate",
    ),
    ("OpportunityFieldHistory.csv", "OpportunityId,CreatedDate,Field,OldValue,NewValue"),
    ("floor_plan.csv", "Edition,Exhibitor No,Stand,Area,Date Assigned"),
    ("Invoice.csv", "AccountId,Edition__c,Type__c,Amount__c,CreatedDate"),
    ("Survey.csv", "AccountId,Edition__c,Score__c,CreatedDate"),
    ("portal.csv", "AccountId,LoginTime,Pages"),
    ("train_honest.csv", TRAINING_HEADER),
    ("train_leaky.csv", TRAINING_HEADER),
];

/// Lines for each file. No simulated value needs quoting.
#[derive(Default)]
pub struct Sheets(pub [String; FILES.len()]);

impl Sheets {
    pub fn add(&mut self, sheet: Sheet, cells: &[&dyn Display]) {
        let text = &mut self.0[sheet as usize];
        for (index, cell) in cells.iter().enumerate() {
            // Writing to a string cannot fail.
            let _ = write!(text, "{cell}{}", if index + 1 == cells.len() { '\n' } else { ',' });
        }
    }
}

/// An 18-character id, whose last three characters record the case of the rest.
pub fn salesforce_id(prefix: &str, number: usize) -> String {
    const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let serial = (0..5).rev().map(|place| char::from(DIGITS[number / 62usize.pow(place) % 62]));
    let short: String = format!("{prefix}Dm00000").chars().chain(serial).collect();
    let check = |group: &[u8]| {
        let capitals = group.iter().rev().fold(0, |bits, byte| bits * 2 + usize::from(byte.is_ascii_uppercase()));
        char::from(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"[capitals])
    };
    short.chars().chain(short.as_bytes().chunks(5).map(check)).collect()
}

fn stamp(time: Time) -> String {
    DateTime::from_timestamp(time, 0).unwrap_or_default().to_rfc3339_opts(chrono::SecondsFormat::Millis, true)
}

pub fn headers(world: &World) -> Sheets {
    let mut sheets = Sheets(FILES.map(|(_, header)| format!("{header}\n")));
    for edition in &world.editions {
        let opens = edition.last_day - chrono::Duration::days(2);
        sheets.add(Sheet::Editions, &[&edition.name, &world.show_name(edition), &edition.last_day, &opens]);
    }
    sheets
}

fn changes(track: &Track) -> impl Iterator<Item = (String, &str, &str)> {
    track.0.windows(2).map(|pair| (stamp(pair[1].0), pair[0].1.as_str(), pair[1].1.as_str()))
}

pub fn add(account: &Account, world: &World, sheets: &mut Sheets) {
    let (id, number, now) = (salesforce_id("001", account.number), 10_001 + account.number, world.exported);
    let edition = |index: usize| &world.editions[index].name;
    let owner_id = |owner: &str| salesforce_id("005", owner.parse().unwrap_or(0));
    let owner_name = |owner: &str| {
        if owner == WIN_BACK_TEAM.to_string() { "Win-back team".into() } else { format!("Territory {owner}") }
    };
    sheets.add(
        Sheet::Account,
        &[
            &id,
            &format_args!("Exhibitor {number}"),
            &number,
            &account.industry,
            &account.employees.before(now),
            &account.fit_score.before(now),
            &account.partner.before(now),
            &account.health.before(now),
            &account.lost_reason,
            &owner_id(account.owner.before(now)),
            &stamp(account.created),
            &stamp(account.modified),
        ],
    );
    sheets.add(Sheet::AccountHistory, &[&id, &stamp(account.created), &"created", &"", &""]);
    let tracked = ["Fit_Score__c", "Partner_Tier__c", "NumberOfEmployees", "Health_Score__c"];
    for (field, track) in
        tracked.into_iter().zip([&account.fit_score, &account.partner, &account.employees, &account.health])
    {
        changes(track).for_each(|(at, old, new)| sheets.add(Sheet::AccountHistory, &[&id, &at, &field, &old, &new]));
    }
    // Salesforce logs a lookup twice: with names, and with ids.
    for (at, old, new) in changes(&account.owner) {
        sheets.add(Sheet::AccountHistory, &[&id, &at, &"Owner", &owner_name(old), &owner_name(new)]);
        sheets.add(Sheet::AccountHistory, &[&id, &at, &"Owner", &owner_id(old), &owner_id(new)]);
    }
    for deal in &account.opportunities {
        let deal_id = salesforce_id("006", account.number * world.editions.len() + deal.edition);
        let tracks =
            [("StageName", &deal.stage), ("Contract_Status__c", &deal.contract), ("Loss_Reason__c", &deal.loss_reason)];
        let modified =
            tracks.iter().filter_map(|(_, track)| track.0.last()).map(|write| write.0).max().unwrap_or(deal.created);
        let [stage, contract, reason] = tracks.map(|(_, track)| track.before(now));
        let times = [deal.created, modified].map(stamp);
        sheets.add(
            Sheet::Opportunity,
            &[&deal_id, &id, edition(deal.edition), &deal.amount, &stage, &contract, &reason, &times[0], &times[1]],
        );
        for (field, track) in tracks {
            changes(track)
                .for_each(|(at, old, new)| sheets.add(Sheet::OpportunityHistory, &[&deal_id, &at, &field, &old, &new]));
        }
    }
    for stand in &account.stands {
        sheets.add(Sheet::FloorPlan, &[edition(stand.edition), &number, &stand.label, &stand.amount, &stamp(stand.at)]);
    }
    for invoice in &account.invoices {
        sheets
            .add(Sheet::Invoice, &[&id, edition(invoice.edition), &invoice.label, &invoice.amount, &stamp(invoice.at)]);
    }
    for survey in &account.surveys {
        sheets.add(Sheet::Survey, &[&id, edition(survey.edition), &survey.amount, &stamp(survey.at)]);
    }
    for session in &account.sessions {
        sheets.add(Sheet::Portal, &[&id, &stamp(session.at), &session.amount]);
    }
    for outcome in &account.outcomes {
        sheets.add(
            Sheet::Outcomes,
            &[&id, edition(outcome.edition), &u8::from(outcome.churned), &u8::from(outcome.on_risk_list)],
        );
    }
}
