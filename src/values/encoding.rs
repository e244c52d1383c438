//! A character encoding, as the user names it.

use serde::Deserialize;

/// The encoding of files that are not Unicode, by a name such as `windows-1250` or `shift_jis`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct CodePage(pub(crate) &'static encoding_rs::Encoding);

impl std::str::FromStr for CodePage {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let unknown = || format!("`{name}` is no encoding; use a name such as windows-1252, windows-1250 or shift_jis");
        encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).map(Self).ok_or_else(unknown)
    }
}

impl TryFrom<String> for CodePage {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}
