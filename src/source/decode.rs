//! Bytes as text, in whichever encoding they show.

use std::collections::HashSet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use crate::values::CodePage;

/// Decodes one file, block by block. The first block that is not plain ASCII chooses the encoding.
#[derive(Default)]
pub struct TextDecoder {
    decoder: Option<Decoder>,
    stated: Option<CodePage>,
}

impl TextDecoder {
    /// For an encoding that is known. A byte order mark is kept, so that it can be written again.
    pub fn of(encoding: &'static Encoding) -> Self {
        Self { decoder: Some(encoding.new_decoder_without_bom_handling()), stated: None }
    }

    /// One setting serves a whole folder, in which other files may well be Unicode.
    pub fn unless_unicode(stated: Option<CodePage>) -> Self {
        Self { decoder: None, stated }
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.decoder.as_ref().map_or(UTF_8, Decoder::encoding)
    }

    /// Appends `bytes` to `text`, up to any that the encoding does not allow, and says whether it allows them all.
    #[must_use]
    pub fn decode(&mut self, bytes: &[u8], is_last: bool, text: &mut String) -> bool {
        if self.decoder.is_none() && !bytes.is_ascii() {
            // A byte order mark overrides the decoder's encoding.
            let legacy = || self.stated.map_or_else(|| guess(bytes), |stated| stated.0);
            self.decoder = Some(if str::from_utf8(bytes).is_ok() { UTF_8 } else { legacy() }.new_decoder());
        }
        let mut ascii = UTF_8.new_decoder();
        let decoder = self.decoder.as_mut().unwrap_or(&mut ascii);
        text.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        decoder.decode_to_string_without_replacement(bytes, text, is_last).0 == DecoderResult::InputEmpty
    }
}

/// The detector is made for prose. In a table one sign or name recurs in every row and would outweigh all else, so it
/// is shown each word once, and told to expect Western European. It then takes Central European for that too, but with
/// no hint it takes a dozen Western names for Central. Joins by name therefore check the guess.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let (mut detector, mut seen) = (EncodingDetector::new(Iso2022JpDetection::Deny), HashSet::new());
    for word in bytes.split(|&byte| byte < b'@').filter(|word| !word.is_ascii() && seen.insert(*word)) {
        detector.feed(word, false);
        detector.feed(b" ", false);
    }
    detector.guess(Some(b"uk"), Utf8Detection::Deny)
}
