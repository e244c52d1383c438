//! The kinds of question, and their ids.

/// Those about a column hold it as `table.column`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Topic {
    ExportedAt,
    Timezone,
    CutoffIs,
    /// Whether a table's rows are ever edited.
    Edited(String),
    /// Which of a table's columns dates its rows.
    Created(String),
    /// From when, and up to when, a table's logs are complete.
    Since(String),
    Through(String),
    /// Whether a column can change after a cutoff.
    Changes(String),
    /// Whether a time is written once, when it happens.
    Event(String),
    /// Whether a time is its row's arrival.
    Arrival(String),
    /// Whether a date starts the period that its row sums up.
    Period(String),
    /// Whether a number is money in its row's currency.
    Amount(String),
    /// Whether a proved feature or field that is too good may have been written past its history.
    Bypassed(String),
}

impl Topic {
    fn all(about: &str) -> [(&'static str, Self); 13] {
        let about = || about.to_string();
        [
            ("exported_at", Self::ExportedAt),
            ("timezone", Self::Timezone),
            ("cutoff_is", Self::CutoffIs),
            ("edited", Self::Edited(about())),
            ("created", Self::Created(about())),
            ("since", Self::Since(about())),
            ("through", Self::Through(about())),
            ("changes", Self::Changes(about())),
            ("event", Self::Event(about())),
            ("arrival", Self::Arrival(about())),
            ("period", Self::Period(about())),
            ("amount", Self::Amount(about())),
            ("bypassed", Self::Bypassed(about())),
        ]
    }

    /// The table or the column that it is about.
    pub fn about(&self) -> Option<&str> {
        match self {
            Self::ExportedAt | Self::Timezone | Self::CutoffIs => None,
            Self::Edited(about)
            | Self::Created(about)
            | Self::Since(about)
            | Self::Through(about)
            | Self::Changes(about)
            | Self::Event(about)
            | Self::Arrival(about)
            | Self::Period(about)
            | Self::Amount(about)
            | Self::Bypassed(about) => Some(about),
        }
    }

    pub fn id(&self) -> String {
        let kind = Self::all(self.about().unwrap_or_default()).into_iter().find(|own| own.1 == *self).map(|own| own.0);
        Vec::from_iter(kind.into_iter().chain(self.about())).join(".")
    }

    pub fn parse(id: &str) -> Option<Self> {
        let about = id.split_once('.').map_or("", |parts| parts.1);
        Self::all(about).into_iter().map(|own| own.1).find(|topic| topic.id() == id)
    }
}
