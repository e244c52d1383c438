//! The keys of `leakcheck.toml`. `docs/config.md` explains each.

use indexmap::IndexMap;
use serde::Deserialize;

use super::value::{Condition, Link, OneOrMany, Scalar};
use crate::values::{CodePage, DateOrder, Decimal};

pub type Where = IndexMap<String, Condition>;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub timezone: Option<chrono_tz::Tz>,
    pub date_order: Option<DateOrder>,
    pub decimal: Option<Decimal>,
    pub encoding: Option<CodePage>,
    #[serde(default)]
    pub nulls: Vec<String>,
    pub exported_at: Option<Scalar>,
    pub rules: Option<String>,
    /// The file that says which account a name stands for.
    pub aliases: Option<String>,
    /// The folder that `snapshot` writes to.
    pub snapshots: Option<String>,
    /// Files that a pipeline reads, and that hold nothing from after any cutoff.
    #[serde(rename = "static")]
    pub static_files: Option<OneOrMany>,
    pub editions: Option<EditionSettings>,
    pub outcomes: Option<OutcomeSettings>,
    #[serde(default)]
    pub tables: IndexMap<String, TableSettings>,
    #[serde(default)]
    pub features: IndexMap<String, FeatureSettings>,
    pub model: Option<ModelSettings>,
    pub money: Option<MoneySettings>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EditionSettings {
    pub file: Option<String>,
    pub sheet: Option<String>,
    pub id: Option<String>,
    pub show: Option<String>,
    pub close: Option<String>,
    pub renewal_start: Option<String>,
    /// A short calendar, written in place of a file.
    #[serde(default)]
    pub list: Vec<InlineEdition>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InlineEdition {
    pub id: Scalar,
    pub show: Option<String>,
    pub close: Scalar,
    pub renewal_start: Option<Scalar>,
}

/// What a cutoff that is only a date means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CutoffIs {
    DayEnd,
    DayStart,
    /// The end of the week, month, quarter or year that it starts.
    PeriodEnd,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutcomeSettings {
    pub file: Option<String>,
    pub sheet: Option<String>,
    pub account: Option<String>,
    pub edition: Option<String>,
    /// A column, or one or more dates.
    pub cutoff: Option<OneOrMany>,
    pub cutoff_is: Option<CutoffIs>,
    pub churned: Option<String>,
    /// The value of `churned` that means churn, where it is no usual word for true.
    pub positive: Option<Scalar>,
    pub decided: Option<String>,
    pub treated: Option<String>,
    pub from: Option<String>,
    pub horizon_days: Option<i32>,
    /// The rows of `from` that mean an account took part, as exported.
    #[serde(default, rename = "where")]
    pub filter: Where,
    /// Days after a close by which rebooking is over.
    pub rebooking_days: Option<i32>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableSettings {
    /// A table that is given in memory needs none.
    #[serde(default)]
    pub file: String,
    pub sheet: Option<String>,
    pub id: Option<String>,
    pub account: Link,
    pub edition: Option<Link>,
    pub created: Option<String>,
    pub modified: Option<String>,
    /// For times with no offset, where they are not in the top-level zone.
    pub timezone: Option<chrono_tz::Tz>,
    /// A flag on deleted records, or the time of their deletion.
    pub deleted: Option<String>,
    /// `None` until the user has said.
    pub append_only: Option<bool>,
    #[serde(default, rename = "where")]
    pub filter: Where,
    /// Columns that are not read.
    #[serde(default)]
    pub ignore: Vec<String>,
    /// Whether a column of numbers is money in its row's currency, where its name does not say.
    #[serde(default)]
    pub amounts: IndexMap<String, bool>,
    #[serde(default)]
    pub history: Vec<HistorySettings>,
}

impl TableSettings {
    /// What the user has said of whether a column is money.
    pub fn is_amount(&self, column: &str) -> Option<bool> {
        let is_it = |name: &str| crate::values::names::fold(name) == crate::values::names::fold(column);
        self.amounts.iter().find(|(name, _)| is_it(name)).map(|(_, &is_amount)| is_amount)
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HistorySettings {
    pub file: String,
    pub sheet: Option<String>,
    pub id: String,
    pub at: String,
    pub until: Option<String>,
    pub field: Option<String>,
    /// Several columns where a log keeps text, numbers and dates apart.
    pub old: Option<OneOrMany>,
    pub new: Option<OneOrMany>,
    /// The one field of a wide history, which has a group of columns for each revision.
    pub property: Option<String>,
    /// The column of JSON in a Dataverse audit log.
    pub changes: Option<String>,
    /// For each logical name in that log, the label of each code.
    #[serde(default)]
    pub codes: IndexMap<String, IndexMap<String, String>>,
    /// The table's column that `id` holds, where that is not the table's own id.
    pub by: Option<String>,
    pub tracked: Option<Vec<String>>,
    pub since: Option<Scalar>,
    /// Up to when it is complete, where that is later than its newest row.
    pub through: Option<Scalar>,
    /// A flag on the versions that record a deletion.
    pub deleted: Option<String>,
    pub timezone: Option<chrono_tz::Tz>,
    /// The history's name for a field, and the table's, where they cannot be matched by spelling.
    #[serde(default)]
    pub rename: IndexMap<String, String>,
    /// Versions were taken on a schedule, so a change is only known to lie between two of them.
    #[serde(default)]
    pub snapshots: bool,
    /// A log with no old values lists each field's first value too, so the field was blank before it.
    #[serde(default)]
    pub revisions: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aggregate {
    #[default]
    Latest,
    Count,
    Sum,
    Distinct,
    Mean,
    Median,
    Std,
    Min,
    Max,
    DaysSince,
    Changes,
}

impl Aggregate {
    /// Whether it adds or compares the values of several rows.
    pub fn combines_values(self) -> bool {
        matches!(self, Self::Sum | Self::Mean | Self::Median | Self::Std | Self::Min | Self::Max)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Edition,
    Previous,
    Show,
    #[default]
    All,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FeatureSettings {
    pub table: Option<String>,
    pub column: Option<String>,
    pub agg: Option<Aggregate>,
    pub days: Option<i32>,
    pub scope: Option<Scope>,
    #[serde(default, rename = "where")]
    pub filter: Where,
    pub ratio: Option<[String; 2]>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    pub file: Option<String>,
    pub sheet: Option<String>,
    pub account: Option<String>,
    pub edition: Option<String>,
    pub cutoff: Option<OneOrMany>,
    pub cutoff_is: Option<CutoffIs>,
    /// `table.column`, where `account` holds that column's keys and not account ids.
    pub via: Option<String>,
    pub target: Option<String>,
    pub positive: Option<Scalar>,
    #[serde(default)]
    pub ignore: Vec<String>,
    pub score: Option<String>,
    /// The column that says which rows are for training and which for testing.
    pub split: Option<String>,
    /// How far its labels look ahead, where the outcomes do not say.
    pub horizon_days: Option<i32>,
    /// The team's current risk list: a column of the training table or outcomes, a feature or a field.
    pub baseline: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MoneySettings {
    /// A number, or the name of a column, feature or field.
    pub value: Scalar,
    pub contact_cost: f64,
    pub save_rate: f64,
    #[serde(default = "top_decile")]
    pub contact_share: f64,
    /// A symbol or a code, shown before every amount.
    pub currency: Option<String>,
}

fn top_decile() -> f64 {
    0.1
}
