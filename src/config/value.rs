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

/// How a value must compare with a limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inequality {
    Above,
    AtLeast,
    Below,
    AtMost,
}

impl Inequality {
    /// Each with its key and its sign. A sign comes before any that it starts with.
    const SPELLINGS: [(Self, &str, &str); 4] = [
        (Self::AtLeast, "at_least", ">="),
        (Self::AtMost, "at_most", "<="),
        (Self::Above, "above", ">"),
        (Self::Below, "below", "<"),
    ];

    fn of_key(key: &str) -> Option<Self> {
        Self::SPELLINGS.iter().find(|spelling| spelling.1 == key).map(|spelling| spelling.0)
    }

    /// Splits text such as `>= 50` into its sign and its limit.
    pub fn split(text: &str) -> Option<(Self, &str)> {
        Self::SPELLINGS.iter().find_map(|&(inequality, _, sign)| Some((inequality, text.strip_prefix(sign)?.trim())))
    }
}

/// One entry of a `where`: the values that a column must hold or must not, or else the limits that it must be within.
#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    pub values: Vec<String>,
    pub limits: Vec<(Inequality, String)>,
    pub negated: bool,
}

impl Condition {
    const EXPECTED: &str =
        "expected a value, a list of values, { not = … }, or limits: `above`, `at_least`, `below` and `at_most`";

    fn from_value(value: toml::Value) -> Result<Self, &'static str> {
        let toml::Value::Table(mut table) = value else {
            return Ok(Self { values: OneOrMany::from_value(value)?.0, limits: Vec::new(), negated: false });
        };
        match (table.remove("not"), table.is_empty()) {
            (Some(value), true) => Self::from_value(value).map(|inner| Self { negated: !inner.negated, ..inner }),
            (None, false) => {
                let limit = |(key, value): (String, toml::Value)| {
                    Ok((Inequality::of_key(&key).ok_or(Self::EXPECTED)?, Scalar::from_value(value)?.0))
                };
                let limits = table.into_iter().map(limit).collect::<Result<_, &str>>()?;
                Ok(Self { values: Vec::new(), limits, negated: false })
            }
            _ => Err(Self::EXPECTED),
        }
    }
}

impl<'de> Deserialize<'de> for Condition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_value(toml::Value::deserialize(deserializer)?).map_err(D::Error::custom)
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
    /// The cell holds its edition among other words, as a deal's name does.
    pub within: bool,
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
            #[serde(default)]
            within: bool,
        }
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(column) => Ok(Self { column, ..Self::default() }),
            other => match Full::deserialize(other) {
                Ok(Full { column, via, split, names, within }) => {
                    Ok(Self { column, via, names, within, split: split.filter(|s| !s.is_empty()) })
                }
                Err(error) => Err(D::Error::custom(error.message())),
            },
        }
    }
}
