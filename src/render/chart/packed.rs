//! A chart as it is handed to Helm. Many releases may share one, and a cached render needs only its digest.

use std::io;
use std::sync::{Arc, OnceLock};

use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

use super::bundle::Bundle;

pub struct PackedChart {
    bundle: Bundle,
    digest: OnceLock<[u8; 32]>,
}

impl PackedChart {
    pub(super) fn new(bundle: Bundle) -> Arc<Self> {
        Arc::new(Self { bundle, digest: OnceLock::new() })
    }

    pub fn digest(&self) -> &[u8] {
        self.digest.get_or_init(|| {
            let mut hash = Sha256::new();
            for (path, bytes) in files(&self.bundle, "chart") {
                for part in [path.as_bytes(), bytes] {
                    hash.update(part.len().to_le_bytes());
                    hash.update(part);
                }
            }
            hash.finalize().into()
        })
    }

    pub fn archive(&self) -> io::Result<Vec<u8>> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
        for (path, bytes) in files(&self.bundle, "chart") {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            archive.append_data(&mut header, path, bytes)?;
        }
        archive.into_inner()?.finish()
    }
}

/// The files of the chart and of its subcharts, by their paths in the archive.
fn files<'b>(bundle: &'b Bundle, folder: &str) -> Vec<(String, &'b [u8])> {
    let own = bundle.files.iter().map(|(name, bytes)| (format!("{folder}/{name}"), &**bytes));
    let subcharts = bundle.subcharts.iter().enumerate();
    own.chain(subcharts.flat_map(|(index, (_, it))| files(it, &format!("{folder}/charts/{index:04}")))).collect()
}
