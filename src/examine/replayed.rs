//! A training column, with what replay showed of it as its proof.

use super::rebuild::has_signal;
use super::rewrite::Rewrite;
use super::standing::{ByReplay, Lack, LateRows, Method, Prediction, Standing, Status};
use super::subject::{Subject, describe_assumptions};
use super::trained::{Examiner, TrainingColumn};
use crate::config::FieldRule;
use crate::replay::{Replayed, ReplayedColumn};
use crate::report::Handling;
use crate::values::{Cell, Values, text};

/// `is_studied_tried` says that the study has only rows that replay tried, so a failing column has honest values there.
pub fn examine_replayed<'a>(
    given: &TrainingColumn,
    found: &ReplayedColumn,
    is_studied_tried: bool,
    fields: &[Subject<'a>],
    examiner: &Examiner,
) -> Subject<'a> {
    let (cohort, context) = (examiner.cohort, examiner.context);
    let relative = |values: Values| cohort.relative(values, examiner.zone);
    let mut subject =
        Subject::flat(&given.name, examiner.file, &relative(given.values.clone()), given.values.kind.name(), context);
    let mut replay = ByReplay {
        reads: found.rests_on.clone(),
        between: None,
        is_by_row: false,
        honest: None,
        is_pooled: found.is_pooled,
        lookup: found.lookup.clone(),
    };
    let status = match (&found.future, found.doubt) {
        (Some(future), _) => {
            let mut is_late = vec![false; cohort.len()];
            future.rows.iter().for_each(|&row| is_late[row as usize] = true);
            // Replayed values number their levels as the given ones do, and may have more.
            let after = Values { kind: future.earlier.kind.clone(), cells: given.values.cells.clone() };
            // Where no row was rewound to its own cutoff, one that did not move is as good as tried.
            let earlier =
                |(&own, &given): (&Cell, &Cell)| if own.is_unknown() && !future.is_rebuilt { given } else { own };
            let before = Values {
                kind: after.kind.clone(),
                cells: future.earlier.cells.iter().zip(&after.cells).map(earlier).collect(),
            };
            (replay.reads, replay.between, replay.is_by_row) =
                (future.reads.clone(), future.between, future.is_rebuilt);
            if is_studied_tried && found.rebuilt().is_some() {
                let all = relative(before.clone());
                let honest = all.pick(&context.study.rows);
                subject.past.at_cutoff = honest.varies().then(|| context.auc_of(&honest).estimate());
                (subject.past.has_signal_at_cutoff, replay.honest) = (has_signal(&all, context), Some(honest));
            } else if found.rebuilt().is_some() {
                // Too few rows were tried to show that it has none.
                subject.past.has_signal_at_cutoff = before.varies();
            }
            subject.past.hidden = vec![found.rebuilt().is_none(); cohort.periods.len()];
            let rewrite = Rewrite { before: &before, after: &after, late: &is_late };
            // With no values at the cutoff to compare with, whatever it says of the outcome may be from the future.
            let predicts = match future.is_rebuilt || !has_signal(&relative(after.clone()), context) {
                true => rewrite.predicts(None, context),
                false => Prediction::Overall,
            };
            Status::Late(LateRows::new(rewrite.replayed_evidence(cohort, examiner.accounts), predicts))
        }
        (None, Some(_)) if subject.status().is_vouched() => Status::Vouched,
        (None, Some(doubt)) => Status::Unproved(Lack::Replay(doubt)),
        (None, None) => Status::Proved,
    };
    let rested_on =
        fields.iter().filter(|field| found.rests_on.contains(&field.name)).filter_map(|field| field.rule.clone());
    let rules = rested_on.filter(FieldRule::accuses).chain(subject.rule.take());
    subject.rule = rules.max_by_key(|rule| (!rule.built_in, rule.accuses()));
    let mut purges = fields.iter().flat_map(|field| &field.past.purge);
    subject.past.purge = purges.find(|purge| found.purged_tables.contains(&purge.table)).cloned();
    Subject { standing: Standing { status, method: Method::Replay(replay) }, ..subject }
}

/// What the proofs of a replay rest on, the weakest first.
pub fn replay_assumptions(replayed: &Replayed, fields: &[Subject]) -> Vec<String> {
    let of_files = |handlings: &[Handling], what: &str| {
        let names = replayed.inputs.iter().filter(|input| handlings.contains(&input.handling)).map(|input| &input.name);
        let names = Vec::from_iter(names);
        (!names.is_empty()).then(|| format!("{what} hold nothing from after the cutoffs ({})", text::list(&names, 8)))
    };
    let own = [
        of_files(&[Handling::Shuffled, Handling::Unchanged], "files that the config does not describe"),
        of_files(&[Handling::Static], "the files that `static` names"),
        (replayed.hindsight.is_sampled || replayed.hindsight.on_unknown > 0).then(|| {
            "the rows, which are chosen by chance or by something that nothing dates, were chosen without hindsight"
                .into()
        }),
    ];
    own.into_iter().flatten().chain(describe_assumptions(fields)).collect()
}
