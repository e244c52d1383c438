//! What a CSV file's text shows of its delimiter and its escapes.

const DELIMITERS: &[u8] = b",;\t|^";

pub fn reader(delimiter: u8, backslash_escapes: bool) -> csv_core::Reader {
    csv_core::ReaderBuilder::new().delimiter(delimiter).escape(backslash_escapes.then_some(b'\\')).build()
}

pub fn sniff_delimiter(text: &str) -> u8 {
    // Excel's own way to name it.
    if let Some(&[delimiter, b'\r' | b'\n', ..]) = text.strip_prefix("sep=").map(str::as_bytes) {
        return delimiter;
    }
    let mut bytes = 0;
    let short_enough = |line: &&str| {
        bytes += line.len();
        bytes - line.len() < 16 << 10
    };
    let lines: Vec<&str> = text.split_inclusive('\n').take(40).take_while(short_enough).collect();
    let sample = without_notices(&lines).concat();
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample.as_bytes()).map(|found| found.dialect.delimiter);
    // A file of one column has no delimiter, and the sniffer then offers a space or a slash.
    sniffed.ok().filter(|delimiter| DELIMITERS.contains(delimiter)).unwrap_or(b',')
}

/// A title, or the notices under a short report, would outvote its rows. They have far fewer delimiters.
fn without_notices<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let mut is_quoted = false;
    let mut count = |line: &&str| {
        let is_delimiter = |byte: &u8| {
            is_quoted ^= *byte == b'"';
            !is_quoted && DELIMITERS.contains(byte)
        };
        line.bytes().filter(is_delimiter).count()
    };
    let counts: Vec<usize> = lines.iter().map(&mut count).collect();
    let mut sorted: Vec<usize> = counts.iter().copied().filter(|&count| count > 0).collect();
    sorted.sort_unstable();
    let usual = sorted.get(sorted.len() / 2).copied().unwrap_or(0);
    let is_row = |&count: &usize| count * 2 > usual;
    counts
        .iter()
        .position(is_row)
        .zip(counts.iter().rposition(is_row))
        .map_or(lines, |(first, last)| &lines[first..=last])
}

/// Whether backslashes escape quotes in `rows`, if only one of the two readings closes every cell in the right place.
pub fn shows_backslash_escapes(rows: &str, delimiter: u8, is_whole: bool) -> Option<bool> {
    memchr::memmem::find(rows.as_bytes(), b"\\\"")?;
    let [plain, escaped] = [false, true].map(|escapes| quotes_are_sound(rows.as_bytes(), delimiter, escapes, is_whole));
    (plain != escaped).then_some(escaped)
}

fn quotes_are_sound(rows: &[u8], delimiter: u8, backslash_escapes: bool, is_whole: bool) -> bool {
    let ends_cell = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
    let (mut bytes, mut is_quoted, mut starts_cell) = (rows.iter().copied().peekable(), false, true);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' if !is_quoted => is_quoted = starts_cell,
            b'\\' if is_quoted && backslash_escapes => _ = bytes.next(),
            b'"' if bytes.next_if_eq(&b'"').is_some() => {}
            b'"' if bytes.peek().is_some_and(|&next| !ends_cell(next)) => return false,
            b'"' => is_quoted = false,
            _ => {}
        }
        starts_cell = ends_cell(byte);
    }
    !(is_quoted && is_whole)
}
