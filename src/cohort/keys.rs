//! Which columns of the outcomes and of the training table are their keys.

use super::labelled::{Keys, LabelledTable};
use crate::config::{Config, ModelSettings, OneOrMany, OutcomeSettings};
use crate::error::Result;
use crate::source::{Location, Source};
use crate::values::{is_currency_column, names};

/// The names that derived outcomes are written under.
pub const DERIVED_CUTOFF: &str = "cutoff";
pub const DERIVED_LABEL: &str = "churned";

pub fn read_outcomes<'a>(config: &'a Config, settings: &OutcomeSettings) -> Result<LabelledTable<'a>> {
    let location = config.locate(settings.file.as_deref().unwrap_or_default(), &settings.sheet);
    let source = Source::open(&location, &config.locale)?;
    source.resolve(settings.churned.as_deref().unwrap_or_default(), "outcomes.churned")?;
    let keys = Keys {
        section: "outcomes",
        account: settings.account.as_deref().unwrap_or_default(),
        is_linked: false,
        edition: settings.edition.as_ref(),
        cutoff: settings.cutoff.as_ref(),
        cutoff_is: settings.cutoff_is,
        label: settings.churned.as_deref(),
        positive: settings.positive.as_ref(),
        decided: settings.decided.as_ref(),
        treated: settings.treated.as_ref(),
    };
    let baseline = config.settings.model.as_ref().and_then(|model| model.baseline.as_ref());
    let named = [baseline, config.settings.money.as_ref().map(|money| &money.value.0)];
    LabelledTable::read(config, source, &keys, |column| {
        named.iter().flatten().any(|name| names::fold(name) == names::fold(column))
            || (config.settings.money.is_some() && is_currency_column(column))
    })
}

/// Keys that `[model]` leaves out are those of the outcomes, as `build` writes them.
pub fn read_training<'a>(config: &'a Config, model: &ModelSettings) -> Result<LabelledTable<'a>> {
    read_model_table(config, model, &config.locate(model.file.as_deref().unwrap_or_default(), &model.sheet))
}

/// The table that a pipeline wrote from an altered copy.
pub fn read_replayed<'a>(config: &'a Config, location: &Location) -> Result<LabelledTable<'a>> {
    let model = ModelSettings {
        score: None,
        split: None,
        ignore: Default::default(),
        ..config.settings.model.clone().unwrap_or_default()
    };
    read_model_table(config, &model, &Location { sheet: model.sheet.clone(), ..location.clone() })
}

fn read_model_table<'a>(config: &'a Config, model: &ModelSettings, location: &Location) -> Result<LabelledTable<'a>> {
    let source = Source::open(location, &config.locale)?;
    let outcomes = config.settings.outcomes.clone().unwrap_or_default();
    let table = outcomes.from.as_ref().map(|from| &config.settings.tables[from]);
    let has = |name: &&str| names::position(source.names(), name).is_some();
    let account = model.account.as_ref().or(outcomes.account.as_ref()).or(table.map(|table| &table.account.column));
    let account = account
        .ok_or_else(|| config.error("model", "it has no `account`", "name the training table's account column"))?;
    let label = model.target.as_deref().or(outcomes.churned.as_deref().or(Some(DERIVED_LABEL)).filter(has));
    if label.is_none() && config.settings.outcomes.is_none() {
        return Err(config.error(
            "model",
            "it has no `target`, and there are no [outcomes]",
            "name the column that says who churned",
        ));
    }
    let written_cutoff = OneOrMany(vec![DERIVED_CUTOFF.into()]);
    let (edition, cutoff) = match table {
        _ if model.edition.is_some() || model.cutoff.is_some() => (model.edition.as_ref(), model.cutoff.as_ref()),
        Some(table) if outcomes.cutoff.is_none() => (table.edition.as_ref().map(|link| &link.column), None),
        Some(_) if has(&DERIVED_CUTOFF) => (None, Some(&written_cutoff)),
        _ => (outcomes.edition.as_ref(), outcomes.cutoff.as_ref()),
    };
    let positive = model.positive.as_ref().or(outcomes.positive.as_ref().filter(|_| model.target.is_none()));
    let keys = Keys {
        section: "model",
        account,
        is_linked: model.via.is_some(),
        edition,
        cutoff,
        cutoff_is: model.cutoff_is.or(outcomes.cutoff_is.filter(|_| model.cutoff.is_none())),
        label,
        positive,
        decided: None,
        treated: None,
    };
    model.score.iter().try_for_each(|score| source.resolve(score, "model.score").map(drop))?;
    model.split.iter().try_for_each(|split| source.resolve(split, "model.split").map(drop))?;
    model.ignore.iter().try_for_each(|name| source.resolve(name, "model.ignore").map(drop))?;
    LabelledTable::read(config, source, &keys, |_| true)
}
