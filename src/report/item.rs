//! A field or feature, with its verdict and the evidence for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::drift::DriftPoint;
use crate::config::Phase;
use crate::values::text;

/// How far a field or feature can be trusted. Worse verdicts sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It gives away the outcome.
    Leak,
    /// It holds values written after the cutoff, which say nothing measurable about the outcome.
    Late,
    /// No proof either way, and the statistics or the name look like a leak.
    Suspect,
    /// No history, and nothing suspicious.
    Unverifiable,
    /// Known at the cutoff.
    #[value(skip)]
    Clean,
}

impl Verdict {
    /// All verdicts, worst first.
    pub const ALL: [Self; 5] = [Self::Leak, Self::Late, Self::Suspect, Self::Unverifiable, Self::Clean];

    /// Its name in every format.
    pub fn name(self) -> &'static str {
        ["leak", "late", "suspect", "unverifiable", "clean"][self as usize]
    }
}

/// What to do about a field or feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Remedy {
    /// Use it as it is.
    Keep,
    /// Use its value at the cutoff, which is recoverable and worth having.
    Rebuild,
    /// Leave it out.
    Drop,
    /// Start keeping its history.
    Snapshot,
    /// Find out when it is written.
    Investigate,
}

impl Remedy {
    /// Its name in every format.
    pub fn name(self) -> &'static str {
        ["keep", "rebuild", "drop", "snapshot", "investigate"][self as usize]
    }
}

/// The kind of evidence behind a verdict, strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// The pipeline was run on the exports as they stood at the cutoff.
    Replay,
    /// History shows when the value was written.
    Timestamps,
    /// The user's rule file says.
    Rule,
    /// The value separates outcomes as honest features do not.
    Statistics,
    /// A built-in rule knows the name.
    Name,
    /// There is no evidence.
    None,
}

/// What one check found.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Finding {
    /// The check; `leakcheck explain` describes it.
    pub rule: String,
    /// The field or feature, unless it is about the whole audit.
    pub subject: Option<String>,
    /// Whether the subject is a field or a feature.
    pub among: Option<Judged>,
    /// The verdict that it calls for, if any.
    pub verdict: Option<Verdict>,
    /// What was found, with its figures.
    pub message: String,
    /// Whether it fails the gate.
    pub fails_gate: bool,
    /// The reason of the waiver that covers it.
    pub waived: Option<String>,
}

/// A field or a feature.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Item {
    /// `table.column`, `table.*`, or a feature's name.
    pub name: String,
    /// How far it can be trusted.
    pub verdict: Verdict,
    /// What to do about it.
    pub remedy: Remedy,
    /// The kind of evidence behind the verdict.
    pub basis: Basis,
    /// The verdict's reason in a sentence.
    pub reason: String,
    /// For a field that is late only because its table's rows are, the `table.*` that is the leak.
    pub cause: Option<String>,
    /// The assumptions that a `clean` verdict rests on.
    pub assumes: Vec<String>,
    /// The reason of the waiver that covers it.
    pub waived: Option<String>,
    /// Positions in the report's `findings`.
    pub findings: Vec<usize>,
    /// `number`, `boolean`, `date`, `time` or `text`.
    #[serde(rename = "type")]
    pub kind: String,
    /// How it is computed from the exports, where that is declared or was traced.
    pub source: Option<String>,
    /// The file that it is in.
    pub file: String,
    /// The line of the pipeline that names it or, failing that, of the config that declares it.
    pub declared_at: Option<Line>,
    /// The person or process that writes it, as a rule says.
    pub writer: Option<String>,
    /// When it is written, as a rule says.
    pub phase: Option<Phase>,
    /// The id of the built-in rule that gave writer and phase, if the user's did not.
    pub built_in_rule: Option<String>,
    /// What there is to date its values by.
    pub history: String,
    /// The editions in which its value at the cutoff cannot be recovered.
    pub unknown_in: Vec<String>,
    /// The AUC of its held-out score, as given. 0.5 is no signal in either direction.
    pub auc: f64,
    /// The same, rebuilt at the cutoff.
    pub auc_at_cutoff: Option<f64>,
    /// Under replay, what it reads after the cutoff or, if it is `unverifiable`, what it reads that nothing dates:
    /// `table.column`, `table.*`, `outcomes` or `other accounts`.
    pub reads: Vec<String>,
    /// For a training column, the offsets in days at which it matches the exports best or, under replay, between which
    /// its reading ends. An open end is null.
    pub read_between: Option<[Option<i32>; 2]>,
    /// For a training column, how it compares with the exports.
    #[serde(rename = "match")]
    pub matching: Option<Matching>,
    /// The held-out AUC that the model as given loses when this is shuffled.
    pub importance: Option<f64>,
    /// The standard deviation of `importance` over the shuffles.
    pub importance_spread: Option<f64>,
    /// The same in the honest model.
    pub importance_honest: Option<f64>,
    /// Its near-copies, which are shuffled with it and share its importance.
    pub copies: Vec<String>,
    /// Its own AUC as the cutoff slips. Absent from a scan and from fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<Vec<DriftPoint>>,
    /// Churn by tenth, or by level. Blank is a group of its own.
    pub deciles: Vec<Decile>,
    /// What timestamps show about later writes.
    pub evidence: Option<Evidence>,
    /// When in the cycle it is written.
    pub timing: Option<Timing>,
}

/// A line of a text file.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Line {
    /// The file, as the command line gives it.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
}

/// One group of a feature's values.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Decile {
    /// Its range or level.
    pub label: String,
    /// Its rows.
    pub rows: usize,
    /// The share of them that churned.
    pub churn_rate: f64,
}

/// A training column against its rebuild.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Matching {
    /// When it matches best, in words.
    pub best: String,
    /// Most rows match at the cutoff, and `best` is when the others do.
    pub partial: bool,
    /// The share of rows that match then or, if `partial`, only then.
    pub share_at_best: f64,
    /// The share of rows that match at the cutoff.
    pub share_at_cutoff: f64,
    /// The first and last day, if one date for all rows fits best.
    pub fixed_date: Option<[String; 2]>,
    /// `same`, `rescaled` or `relabelled`.
    pub transform: String,
}

/// The rows whose value is not the one known at the cutoff.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Evidence {
    /// How many rows hold a later value.
    pub late_rows: usize,
    /// Their share of all rows.
    pub share_after_cutoff: f64,
    /// The share of rows that hold a value written after renewal started.
    pub share_after_renewal_start: f64,
    /// Days from the cutoff to the first such write: the median and the most. Negative is on site.
    pub days_late: Option<[i32; 2]>,
    /// Churn among those rows.
    pub churn_with_late_write: f64,
    /// Churn among the others, if there are any.
    pub churn_without_late_write: Option<f64>,
    /// A few of those rows.
    pub examples: Vec<Example>,
}

/// One row that holds a later value.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Example {
    /// The account.
    pub account: String,
    /// The edition, or cutoff.
    pub edition: String,
    /// Whether it churned.
    pub churned: bool,
    /// The value at the cutoff.
    pub at_cutoff: String,
    /// The value as given.
    pub given: String,
    /// The file that shows the first later write.
    pub file: Option<String>,
    /// Its line there.
    pub line: Option<usize>,
    /// The id of the record written.
    pub record: Option<String>,
    /// When it was written.
    pub time: Option<String>,
}

/// The share of rows with a write in each stretch of days around the cutoff.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Timing {
    /// The offset at which the first stretch starts.
    pub from: i32,
    /// The days in each stretch.
    pub step: i32,
    /// Among rows that churned.
    pub churned: Vec<f64>,
    /// Among rows that renewed.
    pub renewed: Vec<f64>,
}

/// The two kinds of thing that get a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Judged {
    /// Columns that a model sees.
    Features,
    /// Columns of the exports.
    Fields,
}

impl Judged {
    /// The other kind.
    pub fn other(self) -> Self {
        if self == Self::Features { Self::Fields } else { Self::Features }
    }

    /// `feature` or `field`.
    pub fn noun(self) -> &'static str {
        if self == Self::Features { "feature" } else { "field" }
    }
}

/// How many got each verdict, as in "2 leak, 1 late".
pub(crate) fn verdict_counts<'a>(items: impl Iterator<Item = &'a Item> + Clone) -> String {
    let counts =
        Verdict::ALL.map(|verdict| (items.clone().filter(|item| item.verdict == verdict).count(), verdict.name()));
    counts
        .iter()
        .filter(|count| count.0 > 0)
        .map(|(count, name)| format!("{} {name}", text::count(*count)))
        .collect::<Vec<_>>()
        .join(", ")
}
