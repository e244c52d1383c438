//! Unpacks gzip, and stops as soon as it shows itself to be a bomb.

use std::io::{self, Read};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;

use super::bytes::{Bytes, BytesReader};
use crate::error::{Error, Result};
use crate::limits;

pub struct Unpacker {
    decoder: MultiGzDecoder<BytesReader>,
    bytes: Arc<Bytes>,
    given: u64,
}

impl Unpacker {
    pub fn new(bytes: &Arc<Bytes>) -> Result<Self> {
        Ok(Self { decoder: MultiGzDecoder::new(bytes.reader()?), bytes: bytes.clone(), given: 0 })
    }

    /// Unpacks the start of the file and keeps nothing, which refuses most bombs before any row costs memory.
    pub fn probe(mut self) -> Result<()> {
        let mut scratch = vec![0; 64 << 10];
        while self.decoder.get_ref().position() <= limits::UNPACKED_FLOOR / limits::PACKING_RATIO {
            match self.read(&mut scratch) {
                Ok(0) => break,
                Ok(_) => {}
                Err(e) => return Err(e.downcast().unwrap_or_else(|e| Error::reading(&self.bytes.path, e))),
            }
        }
        Ok(())
    }
}

impl Read for Unpacker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.decoder.read(buffer)?;
        self.given += read as u64;
        if self.given > limits::unpacked(self.decoder.get_ref().position()) {
            let problem = format!("it unpacks to more than {} times its size", limits::PACKING_RATIO);
            let fix = "if it is a real export, unpack it first";
            return Err(io::Error::other(Error::new(self.bytes.path.display(), problem, fix)));
        }
        Ok(read)
    }
}
