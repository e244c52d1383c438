//! Bytes as text, in whichever encoding they show.

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

/// Decodes one file, block by block. The first block that is not plain ASCII chooses the encoding.
#[derive(Default)]
pub struct TextDecoder(Option<Decoder>);

impl TextDecoder {
    /// For an encoding that is known. A byte order mark is kept, so that it can be written again.
    pub fn of(encoding: &'static Encoding) -> Self {
        Self(Some(encoding.new_decoder_without_bom_handling()))
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.0.as_ref().map_or(UTF_8, Decoder::encoding)
    }

    /// Appends `bytes` to `text`, up to any that the encoding does not allow, and says whether it allows them all.
    #[must_use]
    pub fn decode(&mut self, bytes: &[u8], is_last: bool, text: &mut String) -> bool {
        if self.0.is_none() && !bytes.is_ascii() {
            self.0 = Encoding::for_label(csv_nose::detect_encoding(bytes).name.as_bytes()).map(Encoding::new_decoder);
        }
        let mut ascii = UTF_8.new_decoder();
        let decoder = self.0.as_mut().unwrap_or(&mut ascii);
        text.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        decoder.decode_to_string_without_replacement(bytes, text, is_last).0 == DecoderResult::InputEmpty
    }
}
