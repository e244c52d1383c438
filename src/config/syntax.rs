//! TOML files, with errors that show the line or the key.

use std::fmt::Display;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::{Error, ErrorKind, Result};
use crate::source::TextDecoder;
use crate::values::{names, text};

pub fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|e| Error::reading(path, e))?;
    let (mut decoder, mut text) = (TextDecoder::default(), String::new());
    if !decoder.decode(&bytes, true, &mut text) {
        let problem = format!("it is not all {}, as it begins", decoder.encoding().name());
        return Err(Error::new(path.display(), problem, "save it as UTF-8").of_kind(ErrorKind::Config));
    }
    Ok(text)
}

pub fn parse_toml<T: DeserializeOwned>(source: &str, path: &Path) -> Result<T> {
    toml::from_str(source).map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = source.bytes().take(start).filter(|&byte| byte == b'\n').count();
        let shown = text::clip(source.lines().nth(line).unwrap_or_default().trim(), 100);
        // serde's message for an unknown key or word quotes it, and then those that it knows.
        let quoted: Vec<&str> = error.message().split('`').skip(1).step_by(2).collect();
        let fix = match quoted.split_first() {
            Some((found, known)) if error.message().starts_with("unknown") => names::suggest(known, found),
            _ => "correct this line; docs/config.md lists every key".into(),
        };
        Error::new(
            format!("{}, line {}", path.display(), line + 1),
            format!("{} in `{shown}`", error.message().trim()),
            fix,
        )
        .of_kind(ErrorKind::Config)
        .caused_by(error)
    })
}

/// An error about the setting `key` of the config at `path`.
pub fn setting_error(path: &Path, key: &str, problem: impl Display, fix: impl Display) -> Error {
    Error::new(format!("{}, `{key}`", path.display()), problem, fix).of_kind(ErrorKind::Config)
}
