//! What the name of a column of times suggests about it.

use crate::values::names;

/// Words for the time at which a row was copied, and not written.
const LOADED: &str = "airbyte fivetran sdc dbt dlt etl load loaded sync synced extract extracted ingested ingestion \
                      exported imported batch batched dw dwh";
/// Words for a row's own arrival, which may also be that of a parcel or a payment.
const ARRIVED: &str = "received arrived posted recorded entered reported inserted logged";
const MOVING: &str = "last latest recent updated modified";
/// How the words for what is planned begin.
const PLANNED: &str = "due expir expect plan schedul renewal until term next deadline estimat target start";
/// How the words for the end of something begin.
const ENDED: &str = "cancel churn terminat resolv delet deactivat refund paid closed ended lost left";
const PERIODS: &str = "week month quarter year period";
const TIMES: &str = "at on date time timestamp ts dt day";

#[derive(Clone)]
pub struct TimeName(Vec<String>);

impl TimeName {
    pub fn new(name: &str) -> Self {
        Self(names::words(name.trim_end_matches("__c")))
    }

    fn has(&self, words: &str) -> bool {
        words.split_whitespace().any(|word| self.0.iter().any(|own| own == word))
    }

    fn begins(&self, starts: &str) -> bool {
        starts.split_whitespace().any(|start| self.0.iter().any(|own| own.starts_with(start)))
    }

    pub fn could_be_a_time(&self) -> bool {
        self.has(TIMES) || self.has("synced") || self.0.iter().any(|word| word.ends_with("date"))
    }

    /// A loader's time of deletion is an event.
    pub fn is_loaders(&self) -> bool {
        self.has(LOADED) && !self.is_ending()
    }

    pub fn is_arrival(&self) -> bool {
        self.has(ARRIVED)
    }

    pub fn is_moving(&self) -> bool {
        self.has(MOVING)
    }

    pub fn is_planned(&self) -> bool {
        self.begins(PLANNED) && !self.is_ending()
    }

    pub fn is_ending(&self) -> bool {
        self.begins(ENDED)
    }

    pub fn is_period(&self) -> bool {
        self.has(PERIODS)
    }

    /// Whether a loader writes it again with every edit, whatever the table.
    pub fn follows_edits(&self) -> bool {
        self.has("sync synced")
    }
}
