//! The bytes of a file or a pipe, opened once and read any number of times.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use crate::error::{Error, Result};

/// Further files are held in memory, as macOS allows a process only 256 and years of snapshots are more.
const MOST_OPEN_FILES: usize = 128;
static OPEN_FILES: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug)]
pub struct Bytes {
    /// For messages.
    pub path: PathBuf,
    pub size: u64,
    store: Store,
}

enum Store {
    File { file: File, modified: Option<SystemTime>, seeking: Mutex<()> },
    Memory(Vec<u8>),
}

impl std::fmt::Debug for Store {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(if matches!(self, Self::File { .. }) { "File" } else { "Memory" })
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if matches!(self, Self::File { .. }) {
            OPEN_FILES.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

impl Bytes {
    pub fn open(path: &Path) -> Result<Arc<Self>> {
        let open = || -> io::Result<(u64, Store)> {
            let mut bytes = Vec::new();
            if path == Path::new("-") {
                return io::stdin().read_to_end(&mut bytes).map(|size| (size as u64, Store::Memory(bytes)));
            }
            let mut file = File::open(path)?;
            let metadata = file.metadata()?;
            if metadata.is_file() && OPEN_FILES.load(Ordering::Relaxed) < MOST_OPEN_FILES {
                OPEN_FILES.fetch_add(1, Ordering::Relaxed);
                let modified = metadata.modified().ok();
                return Ok((metadata.len(), Store::File { file, modified, seeking: Mutex::default() }));
            }
            file.read_to_end(&mut bytes)?;
            Ok((bytes.len() as u64, Store::Memory(bytes)))
        };
        let (size, store) = open().map_err(|e| Error::reading(path, e))?;
        Ok(Arc::new(Self { path: path.into(), size, store }))
    }

    /// Reads from the start. A second pass goes by row numbers, so it must see what the first saw.
    pub fn reader(self: &Arc<Self>) -> Result<BytesReader> {
        if let Store::File { file, modified, .. } = &self.store {
            let metadata = file.metadata().map_err(|e| Error::reading(&self.path, e))?;
            if metadata.len() != self.size || metadata.modified().ok() != *modified {
                let fix = "wait until the export is finished, and run again";
                return Err(Error::new(self.path.display(), "it changed while it was being read", fix));
            }
        }
        Ok(BytesReader { bytes: self.clone(), position: 0 })
    }

    /// The first `most` bytes.
    pub fn head(self: &Arc<Self>, most: u64) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        self.reader()?.take(most).read_to_end(&mut head).map_err(|e| Error::reading(&self.path, e))?;
        Ok(head)
    }
}

/// A position of its own in shared bytes.
pub struct BytesReader {
    bytes: Arc<Bytes>,
    position: u64,
}

impl BytesReader {
    pub fn position(&self) -> u64 {
        self.position
    }
}

impl Read for BytesReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = match &self.bytes.store {
            Store::Memory(bytes) => bytes.get(self.position as usize..).unwrap_or_default().read(buffer)?,
            Store::File { file, seeking, .. } => {
                let (_turn, mut file) = (seeking.lock(), file);
                file.seek(SeekFrom::Start(self.position))?;
                file.read(buffer)?
            }
        };
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for BytesReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.bytes.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
