//! Settings that can be written in more than one way.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// A string, number, boolean or date, as its text.
#[derive(Debug, Clone, PartialEq)]
pub struct Scalar(pub String);

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_value(toml::Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl Scalar {
    fn from_value(value: toml::Value) -> Result<Self, &'static str> {
        match value {
            toml::Value::String(text) => Ok(Self(text)),
            toml::Value::Datetime(time) => Ok(Self(time.to_string())),
            toml::Value::Array(_) | toml::Value::Table(_) => Err("expected a string, number, boolean or date"),
            other => Ok(Self(other.to_string())),
        }
    }
}

/// One value, or a list of them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct OneOrMany(pub Vec<String>);

impl OneOrMany {
    fn from_value(value: toml::Value) -> Result<Self, &'static str> {
        let values = match value {
            toml::Value::Array(values) if values.is_empty() => return Err("expected at least one value"),
            toml::Value::Array(values) => values,
            single => vec![single],
        };
        values.into_iter().map(|value| Ok(Scalar::from_value(value)?.0)).collect::<Result<_, _>>().map(Self)
    }
}

impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_value(toml::Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// One entry of a `where`: the values that a column must hold, or must not.
#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    pub values: Vec<String>,
    pub negated: bool,
}

impl<'de> Deserialize<'de> for Condition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (value, negated) = match toml::Value::deserialize(deserializer)? {
            toml::Value::Table(mut table) => match table.remove("not") {
                Some(value) if table.is_empty() => (value, true),
                _ => return Err(D::Error::custom("expected a value, a list of values, or { not = … }")),
            },
            value => (value, false),
        };
        Ok(Self { values: OneOrMany::from_value(value).map_err(D::Error::custom)?.0, negated })
    }
}

/// The column that ties a row to its account or edition.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Link {
    pub column: String,
    /// `table.column`: the row of another table that holds the same key, and whose link is taken.
    pub via: Option<String>,
    /// What separates several keys in one cell, as on a shared stand.
    pub split: Option<String>,
    /// Whether the keys are names, which join however they are spelled. Unless stated, their look decides.
    pub names: Option<bool>,
}

impl<'de> Deserialize<'de> for Link {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a column's name, or { column = …, via = … }")]
        struct Full {
            column: String,
            via: Option<String>,
            split: Option<String>,
            names: Option<bool>,
        }
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(column) => Ok(Self { column, ..Self::default() }),
            other => match Full::deserialize(other) {
                Ok(Full { column, via, split, names }) => {
                    Ok(Self { column, via, names, split: split.filter(|s| !s.is_empty()) })
                }
                Err(error) => Err(D::Error::custom(error.message())),
            },
        }
    }
}
