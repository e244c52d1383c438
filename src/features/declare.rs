//! The features that `[features]` declares.

use super::feature::{Feature, Recipe};
use super::measure::Measure;
use crate::cohort::Exports;
use crate::config::{Aggregate, Config, Scope};
use crate::error::{Error, Result};
use crate::history::{Field, Table};
use crate::source::{Ledger, NoteKind};
use crate::values::{Decimal, Kind, Stamp, formatted_number, mixed_currencies, text};

/// Ratios of ratios go no deeper, which also stops one that refers to itself.
const DEEPEST_RATIO: usize = 6;

pub fn declared<'a>(config: &Config, exports: &'a Exports, ledger: &mut Ledger) -> Result<Vec<Feature<'a>>> {
    let mut features = Vec::new();
    for name in config.settings.features.keys() {
        let recipe = recipe(config, exports, name, 0)?;
        let measures = recipe.measures();
        for (table, filter) in measures.iter().flat_map(|m| m.filters.iter().map(|filter| (m.table, filter))) {
            let field = format!("{}.{}", table.name, table.fields[filter.field].name);
            filter.absent.iter().for_each(|value| {
                ledger.note(NoteKind::Assumed, format!("A `where` asks for `{value}`, which {field} never holds."))
            });
        }
        for (table, column) in measures.iter().filter_map(|measure| Some((measure.table, measure.column?))) {
            if let Kind::Text(levels) = &column.kind {
                ledger.note_levels(&format!("{}.{}", table.name, column.name), levels);
            }
        }
        let rules = measures.iter().filter_map(|measure| measure.rule()).chain(config.rules.find(name));
        let rule = rules.max_by_key(|rule| (!rule.built_in, rule.accuses(), rule.written.is_some())).cloned();
        features.push(Feature { name: name.clone(), exports, recipe, rule });
    }
    Ok(features)
}

fn recipe<'a>(config: &Config, exports: &'a Exports, name: &str, depth: usize) -> Result<Recipe<'a>> {
    let key = format!("features.{name}");
    let settings = &config.settings.features[name];
    if let Some([top, bottom]) = &settings.ratio {
        if depth == DEEPEST_RATIO {
            return Err(config.error(
                &key,
                "ratios refer to each other in a circle, or nest too deeply",
                "divide two plain features",
            ));
        }
        let parts = [recipe(config, exports, top, depth + 1)?, recipe(config, exports, bottom, depth + 1)?];
        for part in &parts {
            if let Recipe::Measure(measure @ Measure { column: Some(column), .. }) = part
                && !is_numeric(&measure.kind())
            {
                return Err(not_numbers(measure.table, column, &key));
            }
        }
        return Ok(Recipe::Ratio(Box::new(parts)));
    }
    let table = settings.table.as_ref().and_then(|table| exports.table(table));
    let table = table.ok_or_else(|| config.error(&key, "it has no table", "give `table`"))?;
    let column = settings.column.as_ref().map(|column| table.field_position(column, &key)).transpose()?;
    let column = column.map(|position| &table.fields[position]);
    column.iter().try_for_each(|column| table.origin.require_read(&column.name, &key))?;
    let aggregate = settings.agg.unwrap_or_default();
    match (aggregate, column) {
        (Aggregate::Sum | Aggregate::Mean | Aggregate::Median | Aggregate::Std, Some(column))
            if !is_numeric(&column.kind) =>
        {
            return Err(not_numbers(table, column, &key));
        }
        (Aggregate::Min | Aggregate::Max, Some(column)) if column.kind.is_text() => {
            return Err(not_numbers(table, column, &key));
        }
        (Aggregate::DaysSince, Some(column)) if column.kind.is_text() && !column.history.exists() => {
            return Err(not_numbers(table, column, &key));
        }
        _ => {}
    }
    let scope = settings.scope.unwrap_or_default();
    let by_cutoff = config.settings.outcomes.as_ref().is_some_and(|outcomes| outcomes.cutoff.is_some());
    if scope != Scope::All && by_cutoff {
        return Err(config.error(
            &key,
            "`scope` needs to know which edition is scored",
            "give the outcomes an `edition` in place of `cutoff`",
        ));
    }
    let filters = table.compile(&settings.filter, &config.locale, &key)?;
    let measure = Measure::new(exports, table, column, aggregate).within(settings.days, scope).filtered(filters);
    let combined = column.filter(|_| aggregate.combines_values());
    if let Some(mixture) = combined.and_then(|column| table.mixed_currencies(column, &measure.filters, false)) {
        let fix = "use a column of converted amounts, or keep one currency with `where`; if they are converted already, list this column under `ignore`";
        return Err(mixture.error(&table.origin, &key, fix));
    }
    Ok(Recipe::Measure(measure.under(config.rules.find(name))))
}

fn is_numeric(kind: &Kind) -> bool {
    matches!(kind, Kind::Number | Kind::Boolean)
}

/// Points at a value that keeps a column from being numbers or dates.
fn not_numbers(table: &Table, column: &Field, key: &str) -> Error {
    let is_odd = |text: &str| {
        let is_number = [Decimal::Point, Decimal::Comma].iter().any(|&mark| formatted_number(text, mark).is_some());
        !text.is_empty() && !is_number && Stamp::parse(text).is_none()
    };
    let shown = |record: usize| column.kind.show(column.today[record]);
    let fix = "correct the value, list it under `nulls` if it means blank, or choose another `agg`";
    match (0..table.rows.len()).filter(|&record| is_odd(&shown(record))).min_by_key(|&record| table.row(record)) {
        Some(record) => {
            let problem =
                format!("`{}` is not a number or a date, which `{key}` needs", text::clip(&shown(record), 60));
            Error::new(table.origin.place(table.row(record), &column.name), problem, fix)
        }
        None if let Some(([one, other], record)) = mixed_currencies((0..table.len()).map(shown)) => {
            let problem = format!("it holds amounts in several currencies, {one} and {other}, which `{key}` would mix");
            let fix = "export the amounts converted to one currency";
            Error::new(table.origin.place(table.row(record), &column.name), problem, fix)
        }
        None => {
            let problem = format!("with its history it reads as {}, which `{key}` cannot use", column.kind.name());
            Error::new(format!("{}, column `{}`", table.origin.name, column.name), problem, fix)
        }
    }
}
