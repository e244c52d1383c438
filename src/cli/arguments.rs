//! Every command and flag, with its help.

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};

use crate::commands::{AuditOptions, BuildOptions, RewindOptions, ScanOptions, UpliftOptions};
use crate::init::InitOptions;
use crate::report::Report;
use crate::{config, render};

/// Finds the features of a churn model that were written after the renewal began.
#[derive(Parser)]
#[command(name = "leakcheck", version, max_term_width = 110)]
#[command(after_help = "Example:\n  leakcheck demo expo && leakcheck audit expo --html report.html\n\n\
Exit status: 0 passed, 1 the gate failed, 2 could not audit.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Audit CRM exports, and the training table if one is given
    #[command(after_help = "Example:\n  leakcheck audit . --train train.csv --html report.html -- python features.py")]
    Audit {
        /// The config, or the folder that holds leakcheck.toml
        #[arg(value_name = "DIR or CONFIG", default_value = config::FILE_NAME)]
        config: PathBuf,
        #[command(flatten)]
        options: AuditOptions,
        #[command(flatten)]
        outputs: Outputs,
    },
    /// Audit one flat training table, with no exports
    #[command(after_help = "Example:\n  leakcheck scan train.csv --target Status --positive Churned --group AccountId")]
    Scan {
        /// The table: CSV, Parquet or a workbook
        file: PathBuf,
        #[command(flatten)]
        options: ScanOptions,
        #[command(flatten)]
        outputs: Outputs,
    },
    /// Write the point-in-time feature table
    #[command(
        after_help = "Examples:\n  leakcheck build exports -o train.parquet\n  leakcheck build exports --at 2026-03-14 -o to_score.csv\n  leakcheck build . --train train.csv -o honest.csv -- python features.py"
    )]
    Build {
        /// The config, or the folder that holds leakcheck.toml
        #[arg(value_name = "DIR or CONFIG", default_value = config::FILE_NAME)]
        config: PathBuf,
        #[command(flatten)]
        options: BuildOptions,
    },
    /// Write the exports as they stood at an instant, each file in its own format
    #[command(
        after_help = "Examples:\n  leakcheck rewind exports --at 2025-03-14 -o then\n  leakcheck rewind exports --edition \"Expo 2025\" -o at_close"
    )]
    Rewind {
        /// The config, or the folder that holds leakcheck.toml
        #[arg(value_name = "DIR or CONFIG", default_value = config::FILE_NAME)]
        config: PathBuf,
        #[command(flatten)]
        options: RewindOptions,
    },
    /// Read a folder of exports, and write leakcheck.toml and rules.toml in it
    #[command(
        after_help = "Examples:\n  leakcheck init exports && leakcheck audit exports\n  leakcheck init exports --close 2024=2024-03-14 --close 2025=2025-03-13\n  leakcheck init . --train train.csv"
    )]
    Init {
        /// The folder of exports
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        options: InitOptions,
    },
    /// Record the answers to the questions that init and audit ask
    #[command(
        after_help = "Examples:\n  leakcheck answer exports\n  leakcheck answer exports edited.orders=no exported_at=2025-06-30"
    )]
    Answer {
        /// The config, or the folder that holds leakcheck.toml
        #[arg(value_name = "DIR or CONFIG")]
        config: PathBuf,
        /// With none, the open questions are asked at the terminal
        #[arg(value_name = "ID=ANSWER", value_parser = parse_answer)]
        answers: Vec<(String, String)>,
    },
    /// Keep today's state of the tables, so that later audits have history
    #[command(after_help = "Example, on the day that a show closes:\n  leakcheck snapshot exports")]
    Snapshot {
        /// The config, or the folder that holds leakcheck.toml
        #[arg(value_name = "DIR or CONFIG", default_value = config::FILE_NAME)]
        config: PathBuf,
        /// When the files were exported, if not just now; a date means the end of that day
        #[arg(long, value_name = "INSTANT")]
        at: Option<String>,
    },
    /// Compare targeting by risk, by effect and at random, on a trial
    #[command(
        after_help = "Example:\n  leakcheck uplift trial.csv --target churned --treatment offered --score customers.csv -o scored.csv"
    )]
    Uplift {
        /// The trial: CSV, Parquet or a workbook
        file: PathBuf,
        #[command(flatten)]
        options: UpliftOptions,
        /// Write the report as JSON (- is standard output)
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
        /// Write the report as one HTML page
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
    },
    /// Say what a rule detects, why it matters and how to fix it
    #[command(after_help = "Example:\n  leakcheck explain predictive-write")]
    Explain {
        /// The rule; with none, all are listed
        rule: Option<String>,
    },
    /// Write a simulated portfolio with known leaks
    #[command(after_help = "Example:\n  leakcheck demo expo --accounts 10000 --seed 7")]
    Demo {
        /// The folder to write
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// How many accounts [default: 2400, or 20000 in a trial]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=50_000_000))]
        accounts: Option<u32>,
        /// The same seed gives the same files
        #[arg(long, value_name = "S", default_value_t = 1)]
        seed: u64,
        /// Write a randomised trial for `uplift` instead
        #[arg(long)]
        trial: bool,
        /// Replace files that exist
        #[arg(long)]
        force: bool,
    },
    /// Print the JSON Schema of the report
    #[command(after_help = "Example:\n  leakcheck schema > report.schema.json")]
    Schema {
        /// That of `uplift`, rather than of `audit` and `scan`
        #[arg(long)]
        uplift: bool,
    },
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  leakcheck completions bash > ~/.local/share/bash-completion/completions/leakcheck"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn parse_answer(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=').map(|(id, answer)| (id.trim().into(), answer.trim().into())).ok_or("write it as ID=ANSWER")
}

#[derive(Args)]
#[command(next_help_heading = "Output (- is standard output)")]
pub struct Outputs {
    /// One self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The whole report
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// SARIF 2.1.0, for code scanning
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// JUnit XML, with a test case for each feature
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// A comment for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// The verdicts as a spreadsheet, with a row for each feature and field
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// List every field, feature, finding and note in the terminal
    #[arg(long)]
    pub all: bool,
}

type Renderer = fn(&Report) -> String;

impl Outputs {
    pub fn paths(&self) -> Vec<&Path> {
        self.formats().into_iter().map(|(path, _)| path).collect()
    }

    /// Each path that was given, with what renders it.
    pub fn formats(&self) -> Vec<(&Path, Renderer)> {
        let renderers: [Renderer; 6] =
            [render::html, render::json, render::sarif, render::junit, render::markdown, render::csv];
        let paths = [&self.html, &self.json, &self.sarif, &self.junit, &self.markdown, &self.csv];
        paths.into_iter().zip(renderers).filter_map(|(path, render)| Some((path.as_deref()?, render))).collect()
    }
}
