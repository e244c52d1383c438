//! A training column, with what replay showed of it as its proof.

use super::rebuild::has_signal;
use super::rewrite::Rewrite;
use super::subject::{ByReplay, LateRows, Proof, Subject, Support, describe_assumptions};
use super::trained::{Examiner, TrainingColumn};
use crate::config::FieldRule;
use crate::replay::{Replayed, ReplayedColumn};
use crate::values::{Cell, Values, text};

impl ByReplay {
    /// What it reads too late or, failing that, what it reads that nothing dates.
    pub fn reads(&self) -> &[String] {
        self.future.as_ref().map_or(&self.rests_on, |future| &future.reads)
    }
}

pub fn examine_replayed<'a>(
    given: &TrainingColumn,
    found: &ReplayedColumn,
    fields: &[Subject<'a>],
    examiner: &Examiner,
) -> Subject<'a> {
    let (cohort, context, rows) = (examiner.cohort, examiner.context, &examiner.context.study.rows);
    let relative = |values: Values| cohort.relative(values, examiner.zone);
    let mut subject =
        Subject::flat(&given.name, examiner.file, &relative(given.values.clone()), given.values.kind.name(), context);
    let mut is_late = vec![false; cohort.len()];
    found.future.iter().flat_map(|future| &future.rows).for_each(|&row| is_late[row as usize] = true);
    // Replayed values number their levels as the given ones do, and may have more.
    let after = Values { kind: found.values.kind.clone(), cells: given.values.cells.clone() };
    let earlier = |(row, &cell): (usize, &Cell)| {
        Some(found.values.cells[row]).filter(|cell| is_late[row] && !cell.is_unknown()).unwrap_or(cell)
    };
    let before = Values { kind: after.kind.clone(), cells: after.cells.iter().enumerate().map(earlier).collect() };
    let honest = found.is_mended_by_replay().then(|| relative(before.clone()).pick(rows));
    if found.future.is_some() {
        let rewrite = Rewrite { before: &before, after: &after, late: &is_late };
        let evidence = rewrite.replayed_evidence(cohort, examiner.accounts, &found.values.cells);
        subject.late = Some(LateRows {
            evidence,
            predicts: rewrite.predicts(None, context),
            between_snapshots: 0,
            is_due_to_rows: false,
        });
        subject.proof = Proof { hidden: vec![honest.is_none(); cohort.periods.len()], ..Proof::default() };
        if let Some(honest) = &honest {
            subject.proof.at_cutoff = honest.varies().then(|| context.auc_of(honest).estimate());
            subject.proof.has_signal_at_cutoff = has_signal(&relative(before.clone()), context);
        }
    } else if found.doubt.is_none() {
        subject.proof.support = Support::Proved;
    }
    let rested_on =
        fields.iter().filter(|field| found.rests_on.contains(&field.name)).filter_map(|field| field.rule.clone());
    let rules = rested_on.filter(FieldRule::accuses).chain(subject.rule.take());
    subject.rule = rules.max_by_key(|rule| (!rule.built_in, rule.accuses()));
    subject.purge = fields
        .iter()
        .flat_map(|field| &field.purge)
        .find(|purge| found.purged_table.as_ref() == Some(&purge.table))
        .cloned();
    subject.replay = Some(ByReplay {
        honest,
        future: found.future.clone(),
        doubt: found.doubt,
        pooled: found.pooled,
        reads_lookup: found.reads_lookup,
        rests_on: found.rests_on.clone(),
    });
    subject
}

/// What the proofs of a replay rest on, the weakest first.
pub fn replay_assumptions(replayed: &Replayed, fields: &[Subject]) -> Vec<String> {
    let pooled: Vec<&str> = replayed
        .columns
        .iter()
        .filter(|column| column.pooled > 0.0 && column.future.is_none())
        .map(|column| column.name.as_str())
        .collect();
    let own = [
        (!replayed.other_files.is_empty()).then(|| {
            format!(
                "files that the config does not describe hold nothing from after the cutoffs ({})",
                text::list(&replayed.other_files, 8)
            )
        }),
        (!pooled.is_empty()).then(|| {
            format!(
                "what is pooled from other accounts says nothing of a row's own outcome ({})",
                text::list(&pooled, 8)
            )
        }),
        (replayed.hindsight.are_unstable || replayed.hindsight.on_unknown > 0).then(|| {
            "the rows, which are chosen by chance or by something that nothing dates, were chosen without hindsight"
                .into()
        }),
    ];
    own.into_iter().flatten().chain(describe_assumptions(fields)).collect()
}
