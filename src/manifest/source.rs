//! A file or stream as text, and locations in it.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::encoding::Encoding;
use super::limits;
use super::lines::LineIndex;
use crate::base::disk::Disk;
use crate::base::{files_read, secrets};

const SMALL_INPUT: u64 = 1 << 20;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("cannot read {name}: {cause}")]
pub struct ReadError {
    pub name: String,
    pub cause: String,
}

impl ReadError {
    fn new(name: &str, cause: impl fmt::Display) -> Self {
        Self { name: name.to_owned(), cause: cause.to_string() }
    }
}

pub struct Source {
    name: String,
    path: Option<PathBuf>,
    chart: Option<PathBuf>,
    text: String,
    encoding: Encoding,
    lines: OnceLock<LineIndex>,
}

impl Source {
    /// Text that does not come from a file, such as a chart's output.
    pub fn new(name: impl Into<String>, text: String) -> Arc<Self> {
        Self::rendered(name, None, text)
    }

    /// A tool's output, with the folder or archive of the chart if the tool is Helm.
    pub fn rendered(name: impl Into<String>, chart: Option<&Path>, text: String) -> Arc<Self> {
        let (name, chart) = (name.into(), chart.map(Path::to_owned));
        Arc::new(Self { name, path: None, chart, text, encoding: Encoding::Utf8, lines: OnceLock::new() })
    }

    pub fn from_file(path: &Path) -> Result<Arc<Self>, ReadError> {
        Self::on(&Disk::default(), path)
    }

    /// Reads the file through `disk`.
    pub fn on(disk: &Disk, path: &Path) -> Result<Arc<Self>, ReadError> {
        let name = path.display().to_string();
        let location = disk.location(path).map_err(|error| ReadError::new(&name, error))?;
        let bytes =
            File::open(location).and_then(|file| read_limited(&file, file.metadata().inspect(files_read::note)?.len()));
        secrets::remember_names(&[&name], true);
        let bytes = bytes.map_err(|error| ReadError::new(&name, error))?;
        Self::decode(&name, Some(path), bytes).map_err(|(error, _)| error)
    }

    pub fn from_reader(name: &str, reader: impl Read) -> Result<Arc<Self>, ReadError> {
        Self::from_bytes(name, read_input(name, reader)?).map_err(|(error, _)| error)
    }

    /// On a decoding error, the bytes are returned with the error.
    pub fn from_bytes(name: &str, bytes: Vec<u8>) -> Result<Arc<Self>, (ReadError, Vec<u8>)> {
        Self::decode(name, None, bytes)
    }

    fn decode(name: &str, path: Option<&Path>, bytes: Vec<u8>) -> Result<Arc<Self>, (ReadError, Vec<u8>)> {
        let encoding = Encoding::of(&bytes);
        let text = encoding.decode(bytes).map_err(|(cause, bytes)| (ReadError::new(name, cause), bytes))?;
        let (name, path) = (name.to_owned(), path.map(Path::to_owned));
        Ok(Arc::new(Self { name, path, chart: None, text, encoding, lines: OnceLock::new() }))
    }

    /// The same name, path and encoding with other text.
    pub fn with_text(&self, text: String) -> Arc<Self> {
        let (name, path) = (self.name.clone(), self.path.clone());
        Arc::new(Self { name, path, chart: None, text, encoding: self.encoding, lines: OnceLock::new() })
    }

    /// The name in reports.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The chart that it was rendered from, if any.
    pub fn chart(&self) -> Option<&Path> {
        self.chart.as_deref()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// `text` as bytes in the encoding that this source came in.
    pub fn encode<'a>(&self, text: &'a str) -> std::borrow::Cow<'a, [u8]> {
        self.encoding.encode(text)
    }

    /// The line and the column in characters of a byte offset, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        self.lines.get_or_init(|| LineIndex::new(&self.text)).position(&self.text, offset)
    }
}

/// Leaves out the text, which may run to megabytes and hold secrets.
impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Reads all of `reader`, or fails if it exceeds the limit on input.
pub fn read_input(name: &str, reader: impl Read) -> Result<Vec<u8>, ReadError> {
    read_limited(reader, 0).map_err(|error| ReadError::new(name, error))
}

/// `expected` is the size in bytes, or 0 if that is unknown.
fn read_limited(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let limit = limits::INPUT_BYTES as u64;
    let too_large = || io::Error::other(limits::input_too_large());
    if expected > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected as usize);
    let mut reader = reader.take(limit);
    // Reserve the maximum once: untouched pages cost no memory, while each doubling would leave a copy behind.
    if expected == 0 && reader.by_ref().take(SMALL_INPUT).read_to_end(&mut bytes)? as u64 == SMALL_INPUT {
        bytes.try_reserve_exact(limits::INPUT_BYTES - bytes.len()).ok();
    }
    reader.read_to_end(&mut bytes)?;
    // Probe for an extra byte separately, so that a full buffer is not doubled to hold it.
    if reader.limit() == 0 && reader.into_inner().read(&mut [0])? > 0 {
        return Err(too_large());
    }
    Ok(bytes)
}

#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<Source>,
    /// Byte offsets into [`Source::text`].
    pub span: Range<usize>,
}
