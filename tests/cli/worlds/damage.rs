//! What is left of a world's history by the time it is exported.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::world::{DAY, Order, Settings, Time, Version, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Damage {
    None,
    CutShort,
    Stale,
    Purged,
    /// `modified` still holds the true time. So it would after an edit to a column that was not exported.
    BackDatedHistory,
    /// `modified` agrees with the history, but the result is too good to be true.
    BackDatedNearPerfect,
    Absent,
    MildlyPurged,
    MildlyBackDated,
}

/// One account, as the exports tell it.
pub struct Record {
    pub modified: Time,
    pub versions: Vec<Version>,
    pub orders: Vec<Order>,
}

impl Damage {
    pub const ALL: [Self; 9] = [
        Self::None,
        Self::CutShort,
        Self::Stale,
        Self::Purged,
        Self::BackDatedHistory,
        Self::BackDatedNearPerfect,
        Self::Absent,
        Self::MildlyPurged,
        Self::MildlyBackDated,
    ];

    /// Seeds take the kinds in turn, so that a short run has them all. A third of the worlds are undamaged.
    pub fn of(seed: u64) -> Self {
        Self::ALL.get(seed as usize % 12).copied().unwrap_or(Self::None)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::CutShort => "cut short",
            Self::Stale => "stale",
            Self::Purged => "purged",
            Self::BackDatedHistory => "back-dated, but not `modified`",
            Self::BackDatedNearPerfect => "back-dated, near-perfect",
            Self::Absent => "absent",
            Self::MildlyPurged => "mildly purged",
            Self::MildlyBackDated => "mildly back-dated",
        }
    }

    /// An honest world could have given the same exports, so no audit can be asked to tell.
    pub fn leaves_no_trace(self) -> bool {
        matches!(self, Self::BackDatedHistory | Self::MildlyPurged | Self::MildlyBackDated)
    }

    /// Some kinds are only what they claim to be in a certain sort of world.
    pub fn prepare(self, rng: &mut ChaCha8Rng, settings: &mut Settings) {
        match self {
            Self::BackDatedNearPerfect => settings.decisive_reviews = true,
            Self::MildlyPurged => settings.dormant = rng.random_range(0.2..0.35),
            _ => {}
        }
    }

    pub fn apply(self, rng: &mut ChaCha8Rng, world: &World, settings: &Settings) -> Vec<Record> {
        let cutoff = world.cutoffs[rng.random_range(0..world.cutoffs.len())];
        let start = cutoff + rng.random_range(10 * DAY..80 * DAY);
        let end = cutoff + rng.random_range(-200 * DAY..2 * DAY);
        let share = match self {
            // Among accounts that are empty by nature, only a complete purge is sure to show.
            Self::Purged if settings.dormant == 0.0 => rng.random_range(0.5..1.0),
            Self::BackDatedHistory => rng.random_range(0.6..1.0),
            Self::MildlyPurged => rng.random_range(0.05..0.2),
            Self::MildlyBackDated => rng.random_range(0.2..0.6),
            _ => 1.0,
        };
        let mut records = vec![];
        for account in &world.accounts {
            let (mut versions, mut orders) = (account.versions.clone(), account.orders.clone());
            let mut modified = account.latest().at;
            match self {
                _ if !rng.random_bool(share) => {}
                Self::None => {}
                Self::CutShort => start_at(&mut versions, start),
                Self::Stale => versions.retain(|version| version.at < end),
                Self::Absent => versions.clear(),
                Self::Purged | Self::MildlyPurged => orders.retain(|_| !account.churned),
                Self::BackDatedHistory => back_date(rng, &mut versions, &world.cutoffs),
                Self::BackDatedNearPerfect | Self::MildlyBackDated => {
                    back_date(rng, &mut versions, &world.cutoffs);
                    modified = versions.last().unwrap().at;
                }
            }
            records.push(Record { modified, versions, orders });
        }
        records
    }
}

/// A history's first run stamps whatever it finds with its own time.
fn start_at(versions: &mut Vec<Version>, start: Time) {
    let earlier = versions.partition_point(|version| version.at < start);
    versions.drain(..earlier.saturating_sub(1));
    versions[0].at = versions[0].at.max(start);
}

/// Moves each review before its cutoff. The writes that led up to it go too, so that the history still joins up.
fn back_date(rng: &mut ChaCha8Rng, versions: &mut [Version], cutoffs: &[Time]) {
    for review in 0..versions.len() {
        if !versions[review].review {
            continue;
        }
        let cutoff = *cutoffs.iter().rfind(|&&cutoff| cutoff <= versions[review].at).unwrap();
        let first_late = versions.partition_point(|version| version.at < cutoff);
        let earliest = versions[first_late - 1].at.max(cutoff - rng.random_range(DAY..120 * DAY));
        let step = (cutoff - earliest) / (review - first_late + 2) as Time;
        for (version, place) in versions[first_late..=review].iter_mut().zip(1..) {
            version.at = earliest + step * place;
        }
    }
}
