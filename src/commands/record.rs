//! The dated record: one line of JSON for each audit, only ever appended to.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::report::{Pair, RecordEntry, Report, Verdict};
use crate::source::{Note, NoteKind};
use crate::values::text;

const FORMAT: u32 = 1;

/// Appends `report` to the record at `path`, and gives the report the earlier entries.
/// `inputs` are named relative to `base`.
pub fn append(path: &Path, report: &mut Report, inputs: &[PathBuf], base: &Path) -> Result<()> {
    let fingerprint = |input: &PathBuf| {
        let hash = File::open(input).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
        let name = input.strip_prefix(base).unwrap_or(input).to_string_lossy().into_owned();
        Ok((name, hash.map_err(|e| Error::reading(input, e))?.to_string()))
    };
    let count = |verdict| (verdict, report.judged().iter().filter(|item| item.verdict == verdict).count());
    let entry = RecordEntry {
        format: FORMAT,
        date: report.date.clone(),
        table: report.table.clone(),
        pipeline: report.pipeline.clone(),
        passed: report.passed,
        rows: report.rows,
        auc: Pair { as_given: report.auc.as_given, honest: report.auc.honest },
        net: report.money.as_given.net.zip(report.money.honest.net).map(|(as_given, honest)| Pair { as_given, honest }),
        verdicts: Verdict::ALL.into_iter().map(count).collect(),
        // A pipe has given its bytes already, and opening it again would wait for ever.
        inputs: inputs.par_iter().filter(|input| input.is_file()).map(fingerprint).collect::<Result<_>>()?,
    };
    let failed = |e: std::io::Error| Error::writing(path, e);
    let mut file = OpenOptions::new().read(true).append(true).create(true).open(path).map_err(failed)?;
    // Pipelines may share one record.
    file.lock().map_err(failed)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(failed)?;
    let earlier = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> =
        earlier.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).filter(|l| !l.is_empty()).collect();
    report.record = lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect();
    if report.record.len() < lines.len() {
        let lines = text::counted(lines.len() - report.record.len(), "line");
        report.notes.push(Note {
            kind: NoteKind::LeftOut,
            text: format!("{lines} of the record could not be read; the file keeps every line."),
        });
    }
    let line = serde_json::to_string(&entry).map_err(|e| Error::writing(path, e))?;
    // A line that an interrupted run left unfinished must not swallow this one.
    let start = if bytes.last().is_none_or(|&byte| byte == b'\n') { "" } else { "\n" };
    file.write_all(format!("{start}{line}\n").as_bytes()).and_then(|()| file.sync_all()).map_err(failed)
}
