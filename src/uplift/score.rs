//! Writes rows with their predicted risk and effect.

use std::path::Path;

use rayon::prelude::*;

use super::evaluate::{HeldOut, MOST_FITTED_ROWS};
use crate::error::{Error, Result};
use crate::examine::Flat;
use crate::model::{EffectFit, EffectModel, Sample};
use crate::report::UpliftReport;
use crate::source::{Frame, Location, NewColumn, NewTable, Role, Slot, Source};
use crate::values::{Cell, Kind, Locale, Values, rows_where, spread, text};

const ADDED: [&str; 2] = ["risk", "effect"];

/// Reads every column of a table as text, so that it can be written again as it was.
fn read_whole<'a>(
    location: &Location,
    locale: &'a Locale,
    needed: &[String],
) -> Result<(Frame<'a>, Vec<Slot>, Vec<Slot>)> {
    let mut source = Source::open(location, locale)?;
    if let Some(name) = source.names().iter().find(|name| ADDED.contains(&name.as_str())) {
        return Err(Error::new(
            &location.file,
            format!("it already has a column `{name}`"),
            "rename or remove that column",
        ));
    }
    let needed = needed.iter().map(|name| source.want(name, Role::Text, "--score")).collect::<Result<_>>()?;
    let all = source.names().to_vec().iter().map(|name| source.want_exactly(name, Role::Text)).collect();
    Ok((source.read()?, all, needed))
}

/// A confounded trial gives no effect, so that column stays blank.
fn save(
    frame: &Frame,
    slots: &[Slot],
    [risk, effect]: [Vec<Cell>; 2],
    report: &UpliftReport,
    path: &Path,
) -> Result<()> {
    let as_read = |&slot: &Slot| {
        (frame.name(slot).into(), NewColumn::Text((0..frame.rows()).map(|row| frame.text(slot).get(row)).collect()))
    };
    let effect = if report.confounded { vec![Cell::BLANK; effect.len()] } else { effect };
    let added = ADDED
        .into_iter()
        .zip([risk, effect])
        .map(|(name, cells)| (name.into(), NewColumn::Typed(Values { kind: Kind::Number, cells })));
    NewTable { rows: frame.rows(), columns: slots.iter().map(as_read).chain(added).collect() }.save(path)
}

pub fn write_held_out(flat: &Flat, held_out: &HeldOut, report: &UpliftReport, path: &Path) -> Result<()> {
    let (frame, slots, _) = read_whole(flat.frame.location(), flat.frame.locale(), &[])?;
    let in_file_order = |scores: &Vec<f64>| {
        let mut cells = vec![Cell::BLANK; frame.rows()];
        flat.rows.iter().zip(scores).for_each(|(&row, &score)| cells[row as usize] = Cell::new(score));
        cells
    };
    save(&frame, &slots, [&held_out.risk, &held_out.effect].map(in_file_order), report, path)
}

pub fn write_scores(
    population: &Path,
    locale: &Locale,
    model: EffectModel,
    sample: Sample,
    report: &UpliftReport,
    path: &Path,
) -> Result<()> {
    let fit = || EffectFit::new(model, sample, &spread(&rows_where(sample.treated.len(), |_| true), MOST_FITTED_ROWS));
    let (read, fit) = rayon::join(|| read_whole(&Location::file(population), locale, &report.features), fit);
    let ((frame, slots, needed), fit) = (read?, fit?);
    let conformed = needed.par_iter().zip(sample.features).map(|(&slot, trial)| conform(&frame, slot, &trial.kind));
    let features: Vec<Values> = conformed.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
    let predict = |rows: &[u32]| {
        let [untreated, treated] = fit.predict(&features, rows);
        untreated
            .into_iter()
            .zip(treated)
            .map(|(risk, treated)| (Cell::new(risk), Cell::new(risk - treated)))
            .collect::<Vec<_>>()
    };
    let (risk, effect) = rows_where(frame.rows(), |_| true).par_chunks(4096).flat_map_iter(predict).unzip();
    save(&frame, &slots, [risk, effect], report, path)
}

/// A column of the population, in the terms that the trial had it in.
fn conform(frame: &Frame, slot: Slot, kind: &Kind) -> Result<Values> {
    let column = frame.text(slot);
    if let Kind::Text(levels) = kind {
        // A level that the trial never saw has no estimate of its own, and counts as a blank.
        let cell = |text: &str| levels.labels.find(text).map_or(Cell::BLANK, |code| Cell::new(code.into()));
        return Ok(Values { kind: kind.clone(), cells: column.texts.iter().map(cell).collect() }.pick(&column.codes));
    }
    let values = frame.values(slot)?.into_owned();
    let filled = values.cells.iter().position(|cell| !cell.is_blank());
    match filled.filter(|_| values.kind.is_text() || values.kind.is_temporal() != kind.is_temporal()) {
        None => Ok(values),
        Some(first) => {
            let row = (0..frame.rows())
                .find(|&row| !values.cells[row].is_blank() && column.get(row).parse::<f64>().is_err())
                .unwrap_or(first);
            let problem = format!(
                "`{}` is not a {}, as this column is in the trial",
                text::clip(column.get(row), 60),
                kind.name()
            );
            Err(frame.error(slot, row, problem, "write the column as the trial does"))
        }
    }
}
