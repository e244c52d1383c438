//! Who writes each field and when, and the findings that the user has waived.

use std::path::Path;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::syntax::{parse_toml, read_text};
use super::value::{OneOrMany, Scalar};
use crate::error::{Error, Result};
use crate::values::names;

const BUILT_IN: [(&str, &str); 2] = [
    ("rules/exhibitions.toml", include_str!("../../rules/exhibitions.toml")),
    ("rules/outcomes.toml", include_str!("../../rules/outcomes.toml")),
];

/// The point in the renewal cycle at which a field is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    /// Before the show closes, and never afterwards.
    BeforeCutoff,
    /// Once, at the time that it holds, and it was blank until then.
    AtItsTime,
    /// When its row arrived, which was not in the table until then.
    OnArrival,
    /// It starts a period, and its row is written when that ends.
    AfterItsPeriod,
    /// At any time, so nothing vouches for it.
    AnyTime,
    /// During the renewal conversation.
    Renewal,
    /// Once the outcome is known.
    AfterOutcome,
}

impl Phase {
    /// The phase as a phrase that follows "written".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::BeforeCutoff => "before the cutoff",
            Self::AtItsTime => "at the time that it holds",
            Self::OnArrival => "when its row arrives",
            Self::AfterItsPeriod => "when the period that it starts has ended",
            Self::AnyTime => "at any time",
            Self::Renewal => "during renewal",
            Self::AfterOutcome => "after the outcome",
        }
    }
}

/// Names or globs, in which case, spaces, underscores and `__c` do not matter.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "OneOrMany")]
pub struct Patterns {
    pub written: Vec<String>,
    globs: Vec<(WildMatch, Strength)>,
}

/// Which of two matching patterns wins: an exact name, then the one with more of the name in it.
type Strength = (bool, usize);

fn fold(name: &str) -> String {
    names::fold_keeping(name, &['.', '*', '?'])
}

impl From<OneOrMany> for Patterns {
    fn from(OneOrMany(written): OneOrMany) -> Self {
        let glob = |pattern: &String| {
            let folded = fold(pattern);
            let literal = folded.replace(['*', '?'], "").len();
            (WildMatch::new(&folded), (literal == folded.len(), literal))
        };
        Self { globs: written.iter().map(glob).collect(), written }
    }
}

/// A name as patterns see it: whole, and as the column without its table.
struct FoldedName {
    whole: String,
    column: String,
}

impl FoldedName {
    fn new(name: &str) -> Self {
        Self { whole: fold(name), column: fold(name.split_once('.').map_or(name, |(_, column)| column)) }
    }
}

impl Patterns {
    fn strength(&self, subject: &FoldedName) -> Option<Strength> {
        let matching =
            self.globs.iter().filter(|(glob, _)| glob.matches(&subject.whole) || glob.matches(&subject.column));
        matching.map(|(_, strength)| *strength).max()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.strength(&FoldedName::new(name)).is_some()
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldRule {
    /// The name that `explain` knows a built-in rule by.
    pub id: Option<String>,
    #[serde(rename = "match")]
    pub patterns: Patterns,
    pub writer: Option<String>,
    /// Without it, the rule only records the writer.
    pub written: Option<Phase>,
    pub reason: Option<String>,
    #[serde(skip)]
    pub built_in: bool,
}

impl FieldRule {
    /// When it is written, if this is the user's own rule and says so.
    pub fn stated_phase(&self) -> Option<Phase> {
        self.written.filter(|_| !self.built_in)
    }

    /// Who writes it and when, as in "written by sales during renewal".
    pub fn describe(&self) -> String {
        let writer = self.writer.as_ref().map(|writer| format!(" by {writer}")).unwrap_or_default();
        format!("written{writer} {}", self.written.map_or("", Phase::phrase))
    }

    pub fn vouches(&self) -> bool {
        self.written == Some(Phase::BeforeCutoff)
    }

    pub fn accuses(&self) -> bool {
        matches!(self.written, Some(Phase::Renewal | Phase::AfterOutcome))
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    #[serde(rename = "match")]
    pub patterns: Patterns,
    #[serde(deserialize_with = "reason")]
    pub reason: String,
    /// The last day on which it applies.
    #[serde(default, deserialize_with = "date")]
    pub expires: Option<NaiveDate>,
}

impl Waiver {
    pub fn applies_on(&self, day: NaiveDate) -> bool {
        self.expires.is_none_or(|last_day| day <= last_day)
    }
}

fn reason<'de, D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<String, D::Error> {
    Some(String::deserialize(deserializer)?)
        .filter(|reason| !reason.trim().is_empty())
        .ok_or_else(|| serde::de::Error::custom("a waiver needs a reason"))
}

fn date<'de, D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<NaiveDate>, D::Error> {
    let Scalar(text) = Scalar::deserialize(deserializer)?;
    text.parse().map(Some).map_err(|_| serde::de::Error::custom("expected a date such as 2027-06-30"))
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    #[serde(default, rename = "field")]
    pub fields: Vec<FieldRule>,
    #[serde(default, rename = "waive")]
    pub waivers: Vec<Waiver>,
}

impl Rules {
    /// The built-in rules, with the user's over them.
    pub fn load(user_file: Option<&Path>) -> Result<Self> {
        let mut rules = match user_file {
            Some(path) => Self::parse(&read_text(path)?, path, false)?,
            None => Self::default(),
        };
        for (name, source) in BUILT_IN {
            rules.fields.extend(Self::parse(source, Path::new(name), true)?.fields);
        }
        Ok(rules)
    }

    pub(crate) fn parse(source: &str, path: &Path, built_in: bool) -> std::result::Result<Self, Error> {
        let mut rules: Self = parse_toml(source, path)?;
        rules.fields.iter_mut().for_each(|rule| rule.built_in = built_in);
        Ok(rules)
    }

    /// The rule for a field or feature: one that gives a phase, then the user's, the closest, the last.
    pub fn find(&self, name: &str) -> Option<&FieldRule> {
        let subject = FoldedName::new(name);
        let ranked = self.fields.iter().filter_map(|rule| {
            Some(((rule.written.is_some(), !rule.built_in, rule.patterns.strength(&subject)?), rule))
        });
        ranked.max_by_key(|(rank, _)| *rank).map(|(_, rule)| rule)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built_in_id(name: &str) -> Option<String> {
        Rules::load(None).unwrap().find(name).and_then(|rule| rule.id.clone())
    }

    #[test]
    fn built_in_rules_know_each_vendors_names() {
        for (id, names) in [
            (
                "renewal-stage",
                &["opportunity.StageName", "deal.property_dealstage", "o.salesstagecode", "Renewal_Status__c"][..],
            ),
            ("contract", &["Contract_Issued__c", "Contract Sent Date", "contract.Status", "hs_contract_status"]),
            ("next-deposit", &["Deposit_Paid__c", "first_invoice_date", "deposit.*"]),
            ("rebooking-portal", &["portal_sessions_90d", "Rebooking Logins", "portal.*"]),
            ("next-stand", &["Next_Stand__c", "next_edition_booth", "Next Year Stand Number"]),
            ("lost-reason", &["Loss_Reason__c", "closed_lost_reason", "Deal - Lost reason"]),
            ("owner-change", &["account.OwnerId", "hubspot_owner_id", "owner_changed", "a._ownerid_value"]),
        ] {
            names.iter().for_each(|name| assert_eq!(built_in_id(name).as_deref(), Some(id), "{name}"));
        }
    }

    #[test]
    fn built_in_rules_leave_lookalikes_alone() {
        for name in [
            "Postage",
            "Contract",
            "account.Ownership",
            "home_owner",
            "Status",
            "tumour_stage",
            "deposit_type",
            "stand.Area",
        ] {
            assert_eq!(built_in_id(name), None, "{name}");
        }
    }

    #[test]
    fn the_users_closest_rule_wins() {
        let source =
            "[[field]]\nmatch='OPP.stage name'\nwritten='renewal'\n[[field]]\nmatch='opp.*'\nwritten='before-cutoff'";
        let rules = Rules::parse(source, Path::new("r"), false).unwrap();
        assert!(rules.find("opp.Stage_Name__c").unwrap().accuses());
        assert!(rules.find("opp.Amount").unwrap().vouches());
    }
}
