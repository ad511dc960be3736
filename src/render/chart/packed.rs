//! A chart as it is handed to Helm. Many releases may share one, and a cached render needs only its digest.

use std::io;
use std::sync::{Arc, OnceLock};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::bundle::Bundle;
use crate::render::digest_of_parts;

pub struct PackedChart {
    pub(super) bundle: Bundle,
    digest: OnceLock<String>,
}

impl PackedChart {
    pub(super) fn new(bundle: Bundle) -> Arc<Self> {
        Arc::new(Self { bundle, digest: OnceLock::new() })
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| {
            digest_of_parts(files(&self.bundle, "chart").iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]))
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
