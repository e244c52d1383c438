//! The command line: parses arguments, calls the library, and picks the exit status.

mod arguments;
mod progress;
mod signals;

use std::io::{IsTerminal, stderr, stdin};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::checks::explanations;
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::report::Report;
use crate::source::output;
use crate::values::names;
use crate::values::text::{self, printable};
use crate::{ask, commands, demo, init, render};
use arguments::{Arguments, Command, Outputs};
use progress::{Progress, warn};
use signals::with_cleanup;

const PASSED: u8 = 0;
const GATE_FAILED: u8 = 1;
const COULD_NOT_AUDIT: u8 = 2;

/// Runs the command that the process's arguments give.
pub fn run() -> ExitCode {
    ExitCode::from(run_with(std::env::args_os()))
}

/// Runs the command that `arguments` give, the first being the program's name, and returns the exit status.
pub fn run_with(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> u8 {
    execute(Arguments::parse_from(arguments).command).unwrap_or_else(|error| {
        warn(&format!("error: {}: {}", error.place, error.problem));
        if let Some(output) = error.source.as_ref().filter(|_| error.kind == ErrorKind::Pipeline) {
            output.to_string().lines().for_each(|line| warn(&format!("  | {line}")));
        }
        warn(&format!("  fix: {}", error.fix));
        COULD_NOT_AUDIT
    })
}

fn print(text: &str) -> Result<()> {
    output::write_text(Path::new("-"), text)
}

fn say(lines: impl IntoIterator<Item = String>) -> Result<()> {
    print(&lines.into_iter().map(|line| printable(&line) + "\n").collect::<String>())
}

/// Prints a summary, out of the way of any report on standard output.
fn summarise(summary: &str, outputs: &[&Path]) -> Result<()> {
    if outputs.iter().any(|path| output::is_stdout(path)) {
        summary.lines().for_each(warn);
        return Ok(());
    }
    print(summary)
}

fn execute(command: Command) -> Result<u8> {
    signals::remove_drafts_on_signal()?;
    match command {
        Command::Audit { config, options, outputs } => {
            return gate(&outputs, |progress| {
                let config = commands::load_config(&config, &options)?;
                output::check_with_record(&outputs.paths(), options.gate.record.as_deref(), &config.inputs())?;
                with_cleanup(!options.replay.command.is_empty(), || {
                    commands::audit_config(&config, &options, &|stage| progress.begin(stage))
                })
            });
        }
        Command::Scan { file, options, outputs } => {
            return gate(&outputs, |progress| {
                output::check_with_record(
                    &outputs.paths(),
                    options.gate.record.as_deref(),
                    &options.table.inputs(&file),
                )?;
                progress.begin("scanning the table");
                commands::scan(&file, &options)
            });
        }
        Command::Build { config, options } => {
            let built = Progress::while_writing(&[&options.output], "reading", |progress| {
                with_cleanup(!options.replay.command.is_empty(), || {
                    commands::build_config(&config, &options, &|stage| progress.begin(stage))
                })
            })?;
            built.messages.iter().for_each(|message| warn(message));
            let size =
                format!("{} and {}", text::counted(built.rows, "row"), text::counted(built.features.len(), "feature"));
            warn(&format!("Wrote {size} to {}.", options.output.display()));
        }
        Command::Rewind { config, options } => {
            let rewound = Progress::during("rewinding", |_| commands::rewind(&config, &options))?;
            rewound.messages.iter().for_each(|message| warn(message));
            warn(&format!("Wrote {} to {}.", text::counted(rewound.files.len(), "file"), options.output.display()));
            rewound.tables.iter().for_each(|(name, rows)| warn(&format!("  {name}: {}", text::counted(*rows, "row"))));
        }
        Command::Init { folder, options } => initialise(&folder, options)?,
        Command::Answer { config, answers } => answer(&config, answers)?,
        Command::Snapshot { config, at } => store_snapshot(&config, at.as_deref())?,
        Command::Uplift { file, options, json, html } => {
            let (inputs, tables) = options.files(&file);
            let outputs: Vec<&Path> = tables.iter().copied().chain(json.as_deref()).chain(html.as_deref()).collect();
            output::check(&outputs, &inputs)?;
            let report = Progress::while_writing(&tables, "fitting both arms", |_| commands::uplift(&file, &options))?;
            json.iter().try_for_each(|path| output::write_text(path, &render::json(&report)))?;
            html.iter().try_for_each(|path| output::write_text(path, &render::uplift_html(&report)))?;
            summarise(&render::uplift_terminal(&report), &outputs)?;
        }
        Command::Explain { rule } => explain(rule.as_deref())?,
        Command::Demo { folder, accounts, seed, trial, force } => {
            let write = if trial { demo::write_trial } else { demo::write };
            let accounts = accounts.unwrap_or(if trial { 20_000 } else { 2400 }) as usize;
            Progress::during("simulating", |_| write(&folder, accounts, seed, force))?;
            let folder = folder.display();
            let next = if trial {
                format!("uplift {folder}/trial.csv --target churned --treatment offered")
            } else {
                format!("audit {folder}")
            };
            say([format!("Wrote {folder}. Next: leakcheck {next}")])?;
        }
        Command::Schema { uplift } => print(&render::schema(uplift))?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "leakcheck", &mut script);
            print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(PASSED)
}

/// Runs an audit or a scan, and writes it in every format asked for.
fn gate(outputs: &Outputs, run: impl FnOnce(&Progress) -> Result<Report>) -> Result<u8> {
    let (report, texts) = Progress::during("reading", |progress| {
        let report = run(progress)?;
        progress.begin("writing the report");
        let texts: Vec<_> = outputs.formats().into_iter().map(|(path, render)| (path, render(&report))).collect();
        Ok::<_, Error>((report, texts))
    })?;
    texts.iter().try_for_each(|(path, text)| output::write_text(path, text))?;
    summarise(&render::terminal(&report, outputs.all), &outputs.paths())?;
    if report.gate.inconclusive {
        let fix = "answer any questions above with `leakcheck answer`; export history that covers the cutoffs, or run `leakcheck snapshot` at each close; replay the pipeline with `-- COMMAND`; or vouch for fields with a rule";
        return Err(Error::new(&report.subject, "nothing can be shown about any feature", fix));
    }
    Ok(if report.passed { PASSED } else { GATE_FAILED })
}

fn initialise(folder: &Path, mut options: init::InitOptions) -> Result<()> {
    let mut can_ask = stdin().is_terminal() && stderr().is_terminal();
    loop {
        match Progress::during("reading the exports", |_| init::write(folder, &options, can_ask))? {
            init::Outcome::Written(lines) => return say(lines),
            init::Outcome::NeedsDates(editions) => {
                let answers = init::ask(&editions, stdin().lock(), stderr());
                (options.close, can_ask) = (answers.map_err(|e| Error::reading(Path::new("the terminal"), e))?, false);
            }
        }
    }
}

fn answer(config: &Path, mut answers: Vec<(String, String)>) -> Result<()> {
    let config = Config::load(config)?;
    if answers.is_empty() {
        let open = Progress::during("reading the exports", |_| init::open_questions(&config))?;
        if open.is_empty() {
            return say(["There is nothing to ask about whole tables. An audit may ask about columns.".to_string()]);
        } else if !stdin().is_terminal() {
            say(open.iter().map(render::question))?;
            return Err(Error::new("answer", "there is no terminal to ask at", "give each answer as ID=ANSWER"));
        }
        for question in open {
            warn(&format!("{} Leave it blank to skip it.", render::question(&question)));
            let said = stdin().lines().next().transpose().map_err(|e| Error::reading(Path::new("the terminal"), e))?;
            answers.extend(said.filter(|said| !said.trim().is_empty()).map(|said| (question.id, said.trim().into())));
        }
    }
    ask::record(&config, &answers)?;
    say([format!("Recorded {}.", text::counted(answers.len(), "answer"))])
}

fn store_snapshot(config: &Path, at: Option<&str>) -> Result<()> {
    let stored = Progress::during("storing the tables", |_| {
        let config = Config::load(config)?;
        commands::take_snapshot(&config, at.map(|at| config.flag_time(at, "--at")).transpose()?)
    })?;
    let line = |(name, rows, has_id): &(String, usize, bool)| {
        format!(
            "  {name}: {}{}",
            text::counted(*rows, "row"),
            if *has_id { "" } else { " (it needs an `id` to be read as history)" }
        )
    };
    say([format!("Stored {}.", stored.folder.display())]
        .into_iter()
        .chain(stored.tables.iter().map(line))
        .chain(stored.messages))
}

fn explain(rule: Option<&str>) -> Result<()> {
    let all = explanations();
    let Some(rule) = rule else { return say(all.iter().map(|entry| format!("{:<24}{}", entry.id, entry.title))) };
    let ids: Vec<&str> = all.iter().map(|entry| entry.id.as_str()).collect();
    let unknown = || {
        Error::new(
            "explain",
            format!("there is no rule `{rule}`"),
            format!("{} `leakcheck explain` lists them all", names::suggest(&ids, rule)),
        )
    };
    let entry = &all[names::position(&ids, rule).ok_or_else(unknown)?];
    let parts = [
        ("What it detects", &entry.detects),
        ("Why it matters", &entry.why),
        ("How to fix it", &entry.fix),
        ("False alarms", &entry.false_alarms),
    ];
    print(&format!(
        "{}: {}\n{}",
        entry.id,
        entry.title,
        parts.map(|(heading, text)| format!("\n{heading}\n  {text}\n")).concat()
    ))
}
