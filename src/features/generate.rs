//! Features made from the exports themselves.

use std::sync::Arc;

use super::feature::Feature;
use super::index::Index;
use super::measure::Measure;
use crate::cohort::Exports;
use crate::config::{Aggregate, Scope};
use crate::error::{Error, Result};
use crate::history::{Field, Filter, Table};
use crate::limits;
use crate::rewind::MANY_VALUES;
use crate::values::{Cell, Kind, text};

/// The windows that people usually count over.
const COMMON_WINDOWS: [i32; 12] = [7, 14, 28, 30, 45, 60, 90, 120, 180, 270, 365, 730];
/// A month, a quarter and a year.
const USUAL_WINDOWS: [i32; 3] = [30, 90, 365];
const WIDE_TABLE: usize = 100;
/// A text column with this few levels is a likely `where`.
const FILTER_LEVELS: usize = 6;

fn named<'a>(measure: Measure<'a>, suffix: &str) -> Feature<'a> {
    let column = measure.column.map(|column| format!(".{}", column.name)).unwrap_or_default();
    Feature::of(format!("{}{column}{suffix}", measure.table.name), measure)
}

fn data(table: &Table) -> impl Iterator<Item = &Field> {
    table.fields.iter().filter(|field| field.is_data() && !table.origin.is_unread(&field.name))
}

/// Each field as a current-state join reads it, and each table's rows as `table.*`.
pub fn fields(exports: &Exports) -> Vec<Feature<'_>> {
    let of_table = |table| {
        let rows = named(Measure::new(exports, table, None, Aggregate::Count), ".*");
        let columns =
            data(table).map(move |field| named(Measure::new(exports, table, Some(field), Aggregate::Latest), ""));
        std::iter::once(rows).chain(columns)
    };
    exports.tables.iter().flat_map(of_table).collect()
}

fn generate(exports: &Exports, by_edition: bool) -> Vec<Feature<'_>> {
    let mut features = Vec::new();
    for table in &exports.tables {
        let measure = |column, aggregate| Measure::new(exports, table, column, aggregate);
        features.push(named(measure(None, Aggregate::Count), ".count"));
        if !table.own_rows && table.has_created() {
            features.push(named(measure(None, Aggregate::Count).within(Some(90), Scope::All), ".count_90d"));
        }
        if table.has_created() {
            features.push(named(measure(None, Aggregate::DaysSince), ".days_since"));
        }
        for field in data(table) {
            features.push(named(measure(Some(field), Aggregate::Latest), ""));
            match field.kind {
                Kind::Number if table.has_editions() && by_edition => {
                    features
                        .push(named(measure(Some(field), Aggregate::Sum).within(None, Scope::Edition), ".edition_sum"));
                }
                Kind::Number if !table.own_rows => features.push(named(measure(Some(field), Aggregate::Sum), ".sum")),
                _ => {}
            }
        }
    }
    features
}

/// The features of an audit that declares none.
pub fn generated(exports: &Exports, by_edition: bool) -> Result<Vec<Feature<'_>>> {
    let mut features = generate(exports, by_edition);
    // Tracing still tries these sums, as the user's own pipeline may have made them.
    for (amount, _) in exports.tables.iter().flat_map(Table::mixed_amounts) {
        let adds = |measure: &&Measure| {
            measure.aggregate == Aggregate::Sum && measure.column.is_some_and(|column| std::ptr::eq(column, amount))
        };
        features.retain(|feature| !feature.recipe.measures().iter().any(adds));
    }
    if features.len() > limits::GENERATED_FEATURES {
        let (found, limit) = (text::count(features.len()), text::count(limits::GENERATED_FEATURES));
        let problem = format!("they would give {found} features, over the limit of {limit}");
        return Err(Error::new("[tables]", problem, "declare [features], or list unused columns under `ignore`"));
    }
    Ok(features)
}

/// Everything that a training column may plausibly have been computed as, simplest first.
pub fn traceable(exports: &Exports, by_edition: bool) -> Vec<Feature<'_>> {
    let mut measures = Vec::new();
    for table in &exports.tables {
        let measure = |column, aggregate| Measure::new(exports, table, column, aggregate);
        let indexed = |column, aggregate, index: &Arc<Index>| Measure {
            index: Some(index.clone()),
            ..measure(column, aggregate)
        };
        let scopes: &[Scope] = match table.has_editions() && by_edition {
            true => &[Scope::All, Scope::Edition, Scope::Show, Scope::Previous],
            false => &[Scope::All],
        };
        let windows = COMMON_WINDOWS.iter().map(|&days| Some(days));
        let row_windows = windows.clone().filter(|_| table.has_created() && !table.own_rows);
        let reaches =
            || scopes.iter().map(|&scope| (None, scope)).chain(row_windows.clone().map(|days| (days, Scope::All)));
        let numbers =
            || data(table).filter(|field| matches!(field.kind, Kind::Number | Kind::Boolean) && !table.own_rows);
        for field in &table.fields {
            measures.extend(scopes.iter().map(|&scope| measure(Some(field), Aggregate::Latest).within(None, scope)));
            if (field.kind.is_temporal() && (field.is_data() || field.is_stamp())) || field.history.exists() {
                measures.push(indexed(Some(field), Aggregate::DaysSince, &Arc::default()));
            }
            if field.history.exists() {
                // Only a narrow table has each field's changes tried in every window.
                let spans = [None].into_iter().chain(windows.clone().filter(|_| table.fields.len() <= WIDE_TABLE));
                measures.extend(spans.map(|days| measure(Some(field), Aggregate::Changes).within(days, Scope::All)));
            }
        }
        measures.extend(reaches().map(|(days, scope)| measure(None, Aggregate::Count).within(days, scope)));
        if table.has_created() {
            measures.extend(scopes.iter().map(|&scope| measure(None, Aggregate::DaysSince).within(None, scope)));
        }
        for field in numbers() {
            let index = Arc::default();
            for aggregate in [Aggregate::Sum, Aggregate::Mean, Aggregate::Max, Aggregate::Min] {
                measures
                    .extend(reaches().map(|(days, scope)| indexed(Some(field), aggregate, &index).within(days, scope)));
            }
        }
        let labels = table.fields.iter().filter(|field| may_be_counted(table, field)).map(Some);
        for column in table.has_created().then_some(None).into_iter().chain(labels).filter(|_| !table.own_rows) {
            let distinct = indexed(column, Aggregate::Distinct, &Arc::default());
            let tried =
                reaches().filter(|(days, _)| days.is_none() || column.is_none() || table.fields.len() <= WIDE_TABLE);
            measures.extend(tried.map(|(days, scope)| distinct.clone().within(days, scope)));
        }
        for filter in likely_filters(table) {
            let counts = reaches().map(|(days, scope)| measure(None, Aggregate::Count).within(days, scope));
            let sums = numbers().take(3).map(|field| measure(Some(field), Aggregate::Sum));
            measures.extend(counts.chain(sums).map(|measure| measure.filtered(vec![filter.clone()])));
        }
    }
    measures.into_iter().map(|measure| Feature::of(measure.describe(&|_| false), measure)).collect()
}

/// Whether a field names things that recur in an account's rows, as a product, an order or an edition does.
fn may_be_counted(table: &Table, field: &Field) -> bool {
    let is_amount = || field.today.iter().filter_map(|cell| cell.value()).any(|value| value.fract() != 0.0);
    let is_edition = table.link_names.1.as_ref() == Some(&field.name);
    is_edition || (field.is_data() && !is_amount())
}

fn likely_filters(table: &Table) -> Vec<Filter> {
    const MOST_FILTERS: usize = 24;
    let levels = |field: &Field| match &field.kind {
        Kind::Text(levels) if (2..=FILTER_LEVELS).contains(&levels.labels.len()) && !table.own_rows => {
            levels.labels.len()
        }
        _ => 0,
    };
    let filters = table.fields.iter().enumerate().flat_map(|(position, field)| {
        (0..levels(field)).map(move |code| Filter::equal_to(position, Cell::new(code as f64)))
    });
    filters.take(MOST_FILTERS).collect()
}

/// The generated features, with a few more windows: what honest arithmetic on the exports has to work with.
pub fn ordinary(exports: &Exports, by_edition: bool) -> Vec<Feature<'_>> {
    let mut features = generate(exports, by_edition);
    // The stand-in would learn a parent company's rate of churn from its other accounts, at the same cutoff.
    features.retain(
        |feature| !matches!(feature.kind(), Kind::Text(levels) if levels.labels.len() > MANY_VALUES && !levels.ordinal),
    );
    for table in exports.tables.iter().filter(|table| !table.own_rows) {
        let measure = |column, aggregate| Measure::new(exports, table, column, aggregate);
        let numbers = || data(table).filter(|field| matches!(field.kind, Kind::Number | Kind::Boolean));
        let mut more: Vec<Measure> = numbers().map(|field| measure(Some(field), Aggregate::Mean)).collect();
        for days in USUAL_WINDOWS.into_iter().filter(|_| table.has_created()) {
            let totals =
                numbers().map(|field| measure(Some(field), Aggregate::Sum)).chain([measure(None, Aggregate::Count)]);
            more.extend(totals.map(|total| total.within(Some(days), Scope::All)));
        }
        more.extend(
            likely_filters(table).into_iter().map(|filter| measure(None, Aggregate::Count).filtered(vec![filter])),
        );
        features.extend(more.into_iter().map(|measure| named(measure, "")));
    }
    features
}
