//! A file with one row per account and cutoff: the outcomes, or a training table.

use rayon::prelude::*;

use super::cases::Case;
use super::cutoffs;
use super::exports::Exports;
use crate::config::{Config, CutoffIs, OneOrMany, Scalar};
use crate::error::{Error, Result};
use crate::source::{Frame, Role, Slot, Source};
use crate::values::{
    Instant, NEVER, NONE, Stamp, as_cutoff, boolean, is_date_only, keyword, names, plain_number, text,
};

/// The settings that say how to read a labelled table.
pub struct Keys<'a> {
    /// The section that they are in, for errors.
    pub section: &'static str,
    pub account: &'a str,
    /// The account column holds the keys that `model.via` names.
    pub is_linked: bool,
    pub edition: Option<&'a String>,
    pub cutoff: Option<&'a OneOrMany>,
    pub cutoff_is: Option<CutoffIs>,
    pub label: Option<&'a str>,
    pub positive: Option<&'a Scalar>,
    pub decided: Option<&'a String>,
    pub treated: Option<&'a String>,
}

enum Timing {
    Edition(Slot),
    Column(Slot),
    Date,
}

pub struct LabelledTable<'a> {
    pub frame: Frame<'a>,
    pub account: Slot,
    is_linked: bool,
    timing: Timing,
    /// Each row's cutoff as it is written, unless an edition gives it.
    written: Vec<Instant>,
    pub cutoff_is: Option<CutoffIs>,
    /// A column of cutoffs beside the edition's.
    own_cutoff: Option<Slot>,
    pub label: Option<Slot>,
    positive: Option<String>,
    pub decided: Option<Slot>,
    pub treated: Option<Slot>,
    /// The other columns that were asked for.
    pub columns: Vec<Slot>,
}

/// A row of a labelled table, or an outcome derived from a table.
#[derive(Debug, Clone, Copy)]
pub struct LabelledRow {
    pub case: Case,
    pub row: u32,
    pub churned: Label,
}

/// An outcome, or the reason that there is none.
pub type Label = std::result::Result<bool, &'static str>;

pub const NO_LABEL: &str = "it has no outcome";

impl<'a> LabelledTable<'a> {
    /// Reads the key columns, and the others that `wanted` accepts.
    pub fn read(
        config: &'a Config,
        mut source: Source<'a>,
        keys: &Keys,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let key = |setting: &str| format!("{}.{setting}", keys.section);
        let account = source.want(keys.account, Role::Text, &key("account"))?;
        let mut taken = vec![source.resolve(keys.account, "")?];
        let timing = match (keys.edition, keys.cutoff.map(|cutoff| cutoff.0.as_slice())) {
            (Some(edition), _) => Timing::Edition(source.want(edition, Role::Text, &key("edition"))?),
            (None, Some([date])) if Stamp::parse(date).is_some() => Timing::Date,
            (None, Some([column])) => Timing::Column(cutoffs::want(&mut source, column, &key("cutoff"))?),
            _ => {
                return Err(config.error(
                    keys.section,
                    "nothing says when each row is scored",
                    "give `edition`, or `cutoff` as one column or date",
                ));
            }
        };
        let label = keys.label.map(|label| source.want(label, Role::Text, &key("target"))).transpose()?;
        let cutoff = keys.cutoff.map(|cutoff| cutoff.0[0].as_str());
        let beside_edition = cutoff.filter(|column| keys.edition.is_some() && source.resolve(column, "").is_ok());
        let own_cutoff = beside_edition.map(|column| source.want(column, Role::Cutoff, &key("cutoff"))).transpose()?;
        taken.extend(
            [keys.edition.map(String::as_str), cutoff, keys.label]
                .into_iter()
                .flatten()
                .filter_map(|name| source.resolve(name, "").ok()),
        );
        let decided = source.want_if(keys.decided, Role::Time, &key("decided"))?;
        let treated = source.want_if(keys.treated, Role::Text, &key("treated"))?;
        let others: Vec<String> =
            source.names().iter().filter(|name| !taken.contains(name) && wanted(name)).cloned().collect();
        let mut columns: Vec<Slot> = others.iter().map(|name| source.want_exactly(name, Role::Value)).collect();
        let positive = keys.positive.map(|positive| positive.0.clone());
        let frame = source.read()?;
        frame.keys(account)?;
        columns.retain(|&slot| frame.is_feature(slot));
        let written = match timing {
            Timing::Edition(_) => Vec::new(),
            Timing::Column(slot) => cutoffs::read(&frame, slot, keys.cutoff_is)?,
            Timing::Date => {
                let date =
                    cutoffs::of_config(config, &[cutoff.unwrap_or_default().into()], keys.cutoff_is, &key("cutoff"))?;
                vec![date[0]; frame.rows()]
            }
        };
        // A period's last day is over when it ends, whatever a date would mean.
        let is_period = matches!(timing, Timing::Column(slot) if frame.role(slot) == Role::Text);
        Ok(Self {
            written,
            cutoff_is: if is_period { Some(CutoffIs::DayEnd) } else { keys.cutoff_is },
            frame,
            account,
            is_linked: keys.is_linked,
            timing,
            own_cutoff,
            label,
            positive,
            decided,
            treated,
            columns,
        })
    }

    pub fn account_ids(&self) -> impl Iterator<Item = &str> {
        self.frame.text(self.account).texts.iter().filter(|_| !self.is_linked)
    }

    /// The column that dates each row, if one does.
    pub fn timing_column(&self) -> Option<&str> {
        match self.timing {
            Timing::Edition(slot) | Timing::Column(slot) => Some(self.frame.name(slot)),
            Timing::Date => None,
        }
    }

    /// Whether every cutoff is a bare date, and nothing says which end of its day that means.
    pub fn has_open_dates(&self) -> bool {
        self.cutoff_is.is_none()
            && !self.written.is_empty()
            && self.written.iter().all(|&written| is_date_only(written))
    }

    /// Whether a row's cutoff is not the end of a day that it names.
    pub fn has_timed_cutoff(&self, row: u32) -> bool {
        self.cutoff_is == Some(CutoffIs::DayStart)
            || matches!(self.timing, Timing::Column(_) if !is_date_only(self.written[row as usize]))
    }

    /// Its rows in the cohort's order, and how many name no account.
    pub fn entries(&self, exports: &Exports) -> Result<(Vec<LabelledRow>, usize)> {
        let ids = self.frame.text(self.account);
        let accounts: Vec<u32> = match self.is_linked {
            true => exports.accounts_of_model(ids.texts.iter()),
            false => exports.accounts.find_all(ids.texts.iter()),
        };
        self.entries_of(exports, &accounts, self.labels()?)
    }

    /// Each row's label, if the table has any.
    pub fn labels(&self) -> Result<Option<Vec<Option<bool>>>> {
        self.label.map(|label| labels(&self.frame, label, self.positive.as_deref())).transpose()
    }

    /// [`Self::entries`], given the account of each distinct id and each row's label.
    pub fn entries_of(
        &self,
        exports: &Exports,
        accounts: &[u32],
        labels: Option<Vec<Option<bool>>>,
    ) -> Result<(Vec<LabelledRow>, usize)> {
        let (frame, ids) = (&self.frame, self.frame.text(self.account));
        let editions: Vec<u32> = match self.timing {
            Timing::Edition(slot) => frame.keys(slot)?.texts.iter().map(|name| exports.calendar.find(name)).collect(),
            _ => Vec::new(),
        };
        let mut entries = Vec::with_capacity(frame.rows());
        for row in (0..frame.rows()).filter(|&row| ids.codes[row] != 0) {
            let account = accounts[ids.codes[row] as usize];
            let case = match self.timing {
                Timing::Column(slot) if self.written[row] == NEVER => {
                    return Err(frame.error(slot, row, "the cutoff is blank", "fill it in, or remove the row"));
                }
                Timing::Date | Timing::Column(_) => {
                    Case::at(account, exports.cutoff_named_by(self.written[row], self.cutoff_is))
                }
                Timing::Edition(slot) => match editions[frame.text(slot).codes[row] as usize] {
                    edition if exports.calendar.get(edition).is_some() => {
                        Case::of_edition(account, edition, &exports.calendar)
                    }
                    _ => {
                        let name = frame.text(slot).get(row);
                        let fix =
                            format!("add it to [editions], or {}", names::suggest(&exports.calendar.names(), name));
                        return Err(frame.error(
                            slot,
                            row,
                            format!("the edition `{name}` is not in the calendar"),
                            fix,
                        ));
                    }
                },
            };
            let decided_early = self.decided.is_some_and(|decided| frame.times(decided)[row] < case.cutoff);
            let churned = match labels.as_ref().and_then(|labels| labels[row]) {
                _ if decided_early => Err("it was decided before its cutoff"),
                label => label.ok_or(NO_LABEL),
            };
            entries.extend((account != NONE).then_some(LabelledRow { case, row: row as u32, churned }));
        }
        entries.par_sort_unstable_by_key(|entry| (entry.case, entry.row));
        let nameless = frame.rows() - entries.len();
        Ok((entries, nameless))
    }

    /// An account has one outcome for each cutoff.
    pub fn refuse_repeats(&self, entries: &[LabelledRow]) -> Result<()> {
        let Some(pair) = entries.windows(2).find(|pair| pair[0].case == pair[1].case) else { return Ok(()) };
        let (frame, first, second) = (&self.frame, pair[0].row as usize, pair[1].row as usize);
        let problem = format!(
            "account `{}` already has a row for this cutoff, on line {}",
            frame.text(self.account).get(second),
            frame.origin.line(first)
        );
        Err(frame.error(self.account, second, problem, "remove the duplicate: keep one row per account and edition"))
    }

    /// By how long each row's own cutoff follows its edition's close, where it does.
    pub fn later_than_edition(&self, entries: &[LabelledRow]) -> Vec<i64> {
        let Some(own) = self.own_cutoff.map(|slot| self.frame.times(slot)) else { return Vec::new() };
        let dated = entries.iter().filter(|entry| own[entry.row as usize] != NEVER);
        dated.map(|entry| as_cutoff(own[entry.row as usize]) - entry.case.cutoff).filter(|&late| late > 0).collect()
    }
}

/// Each row's label: true for `positive`, or else for the usual words. `None` where it is blank.
pub fn labels(frame: &Frame, slot: Slot, positive: Option<&str>) -> Result<Vec<Option<bool>>> {
    const CHURNED: [&str; 9] =
        ["churn", "churned", "lost", "lapsed", "left", "attrited", "cancelled", "canceled", "not renewed"];
    const KEPT: [&str; 7] = ["renewed", "retained", "stayed", "kept", "active", "won", "not churned"];
    let column = frame.text(slot);
    let flag = |text: &str| boolean(keyword(text).trim_end_matches(",0").trim_end_matches(".00"));
    let among = |words: &[&str], text: &str| words.contains(&keyword(text).as_str());
    let meaning = |text: &str| match positive {
        Some(positive) => Some(
            keyword(text) == keyword(positive)
                || plain_number(text).is_some_and(|number| plain_number(positive) == Some(number))
                || flag(text).is_some_and(|flag_value| flag(positive) == Some(flag_value)),
        ),
        None => flag(text).or(among(&CHURNED, text).then_some(true)).or(among(&KEPT, text).then_some(false)),
    };
    let is_blank = |text: &str| text.is_empty() || among(&["na", "n/a", "nan"], text);
    let meanings: Vec<Option<bool>> =
        column.texts.iter().map(|text| meaning(text).filter(|_| !is_blank(text))).collect();
    let mut found: Vec<&str> = column.texts.iter().skip(1).collect();
    found.sort_unstable();
    let unclear = column.texts.iter().zip(&meanings).position(|(text, meaning)| meaning.is_none() && !is_blank(text));
    if let Some(code) = unclear.map(|code| code as u32) {
        let problem = format!(
            "`{}` is neither true nor false; the column holds {}",
            text::clip(column.texts.get(code), 60),
            text::list(&found, 6)
        );
        return Err(frame.error(
            slot,
            column.row_of(code),
            problem,
            "name the value that counts with `positive` (or --positive)",
        ));
    }
    if let Some(positive) = positive.filter(|_| !meanings.contains(&Some(true)) && !found.is_empty()) {
        let place = format!("{}, column `{}`", frame.origin.name, frame.name(slot));
        return Err(Error::new(
            place,
            format!("no row holds `{positive}`, so there is a single class"),
            names::suggest(&found, positive),
        ));
    }
    Ok(column.codes.iter().map(|&code| meanings[code as usize]).collect())
}

/// Refuses outcomes that are all the same.
pub fn require_two_classes(churned: &[bool], place: &str) -> Result<()> {
    let churners = churned.iter().filter(|&&churned| churned).count();
    if churners > 0 && churners < churned.len() {
        return Ok(());
    }
    let problem = format!(
        "there is a single class: {} of {} churned",
        if churners == 0 { "none" } else { "all" },
        text::counted(churned.len(), "row")
    );
    Err(Error::new(
        place,
        problem,
        "check the outcome column, its positive value and the cutoff; both outcomes are needed",
    ))
}

/// Refuses a table with nothing to audit.
pub fn require_features(columns: usize, file: &str) -> Result<()> {
    match columns {
        0 => Err(Error::new(
            file,
            "it has no columns besides its keys and label",
            "give the table that the model is trained on",
        )),
        _ => Ok(()),
    }
}
