//! Tells the file of `--record` from any other, so that neither is written as if it were the other.

use std::io::Read;
use std::path::Path;

/// Enough for a line that names years of snapshots. A longer one still shows by its start.
const BYTES_SEARCHED: u64 = 1 << 20;

/// Whether the file begins with lines of a record, whole or cut short. `None` if it is missing or holds nothing.
pub fn is_record(path: &Path) -> Option<bool> {
    let mut head = Vec::new();
    path.is_file().then_some(())?;
    std::fs::File::open(path).ok()?.take(BYTES_SEARCHED).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(&head);
    let head = head.trim_start_matches('\u{feff}').trim();
    let is_entry = |line: &str| match serde_json::from_str::<serde_json::Value>(line) {
        Ok(entry) => entry["format"].is_number() && entry.get("findings").is_none(),
        Err(_) => line.starts_with("{\"format\":"),
    };
    (!head.is_empty()).then(|| head.lines().filter(|line| line.starts_with('{')).any(is_entry))
}
