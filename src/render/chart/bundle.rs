//! A chart in memory, with its subcharts: all that Helm is given.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::read::GzDecoder;
use serde_json::Value;

use super::helmignore::HelmIgnore;
use super::layout::CHART_FILE;
use super::schema::{SCHEMA_FILE, self_contained};
use crate::base::disk::Refusal;
use crate::manifest::{Fields, Source};
use crate::model::gap::{Cause, Gap};
use crate::source::{Snapshot, embedded, paths};

/// Helm's own limit on an unpacked chart.
const MAX_BYTES: u64 = 100 << 20;
/// What a file or a folder counts for at least, so that links that multiply empty ones meet the limit too.
const MIN_BYTES: u64 = 512;
const MAX_NESTING: usize = 32;
/// Each subchart lies two folders below its parent, and has folders of its own.
const MAX_FOLDER_DEPTH: usize = 3 * MAX_NESTING;

/// By their paths from the chart's top.
type ChartFiles = BTreeMap<String, Arc<[u8]>>;

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Bundle {
    /// Without the subcharts.
    pub files: ChartFiles,
    /// By the name of each one's folder or archive.
    pub subcharts: Vec<(String, Bundle)>,
}

impl Bundle {
    /// The first document of one of its YAML files. It is null if that is malformed, which Helm will report.
    pub fn document(&self, name: &str) -> Value {
        let source = self.files.get(name).and_then(|bytes| Source::from_bytes(name, bytes.to_vec()).ok());
        let documents = source.and_then(|source| embedded(source.text()).ok());
        documents.and_then(|documents| documents.into_iter().next()).unwrap_or_default()
    }

    pub fn name(&self) -> String {
        self.document(CHART_FILE)["name"].text().to_owned()
    }

    /// The file that lists its dependencies.
    pub fn requirements(&self) -> &'static str {
        if self.files.contains_key("requirements.yaml") { "requirements.yaml" } else { CHART_FILE }
    }

    pub fn put(&mut self, name: &str, text: &str) {
        self.files.insert(name.to_owned(), text.as_bytes().into());
    }

    /// The chart and all its subcharts.
    pub fn family(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.subcharts.iter().flat_map(|(_, subchart)| subchart.family())).collect()
    }

    pub fn templates(&self) -> impl Iterator<Item = (&str, &str)> {
        let templates = self.files.iter().filter(|(name, _)| name.starts_with("templates/"));
        templates.filter_map(|(name, bytes)| Some((name.as_str(), str::from_utf8(bytes).ok()?)))
    }

    /// Rewrites each template of the chart and of all below it.
    pub fn rewrite(&mut self, change: &impl Fn(&str) -> String) {
        let changed: Vec<_> = self.templates().map(|(name, text)| (name.to_owned(), change(text))).collect();
        changed.iter().for_each(|(name, text)| self.put(name, text));
        self.subcharts.iter_mut().for_each(|(_, subchart)| subchart.rewrite(change));
    }

    /// Whether the chart or any subchart had a schema.
    pub fn drop_schemas(&mut self) -> bool {
        let below = self.subcharts.iter_mut().map(|(_, subchart)| usize::from(subchart.drop_schemas())).sum::<usize>();
        self.files.remove(SCHEMA_FILE).is_some() || below > 0
    }

    /// The positions of the subcharts on the way to a file, and its name in the last of them. `path` is from Helm's
    /// messages, in which subcharts go by their names or aliases.
    pub fn route<'p>(&self, path: &'p str) -> Option<(Vec<usize>, &'p str)> {
        let (_, inside) = path.split_once('/')?;
        let Some(below) = inside.strip_prefix("charts/") else { return Some((Vec::new(), inside)) };
        let (alias, _) = below.split_once('/')?;
        let requirements = self.document(self.requirements());
        let aliased = requirements["dependencies"].items().iter().find(|dependency| dependency["alias"] == alias);
        let name = aliased.map_or(alias, |dependency| dependency["name"].text());
        let position = self.subcharts.iter().position(|(_, subchart)| subchart.name() == name)?;
        let (further, file) = self.subcharts[position].1.route(below)?;
        Some(([vec![position], further].concat(), file))
    }

    pub fn file_mut(&mut self, path: &str) -> Option<&mut Arc<[u8]>> {
        let (subcharts, name) = self.route(path)?;
        subcharts.into_iter().fold(self, |chart, position| &mut chart.subcharts[position].1).files.get_mut(name)
    }
}

/// Reads the charts of one bundle, within one limit.
pub struct BundleReader<'a> {
    pub files: &'a Snapshot,
    room: u64,
    /// The files that were left out.
    pub gaps: Vec<Gap>,
}

impl<'a> BundleReader<'a> {
    pub fn new(files: &'a Snapshot) -> Self {
        Self { files, room: MAX_BYTES, gaps: Vec::new() }
    }

    /// A folder or an archive.
    pub fn read(&mut self, chart: &Path) -> Result<Bundle, Gap> {
        let mut contents = ChartFiles::new();
        let read = if self.files.is_dir(chart) {
            self.files.record([crate::source::Read::Folder(chart.to_owned())]);
            let list = chart.join(".helmignore");
            let ignore =
                HelmIgnore::new(&String::from_utf8_lossy(&self.file(&list).unwrap_or_default())).map_err(|fault| {
                    let gap = Gap::malformed(format!("Helm cannot read {}: {fault}", paths::name(&list)));
                    Gap { place: self.files.line(&list, 1), ..gap.at(paths::name(chart)) }
                })?;
            self.add_folder(chart, "", &ignore, &mut contents)
        } else {
            let archive = self.file(chart)?;
            self.unpack(&archive).map(|unpacked| contents = unpacked)
        };
        // An archive that does not unpack may be a damaged download or a pointer of Git LFS, so it is no refusal.
        let unread = |error| Gap::unsupported(format!("cannot read the chart: {error}")).at(paths::name(chart));
        read.and_then(|()| self.nest(contents, 0)).map_err(unread)
    }

    fn file(&self, path: &Path) -> Result<Vec<u8>, Gap> {
        self.files
            .admit(path)
            .and_then(|real| self.files.bytes(&real, MAX_BYTES))
            .map_err(|refusal| refused(path, &refusal))
    }

    fn take(&mut self, bytes: u64) -> io::Result<()> {
        let too_large = || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over {} MiB", MAX_BYTES >> 20));
        self.room = self.room.checked_sub(bytes.max(MIN_BYTES)).ok_or_else(too_large)?;
        Ok(())
    }

    /// Links are followed, as Helm follows them, unless they lead out of the checkout.
    fn add_folder(
        &mut self,
        folder: &Path,
        prefix: &str,
        ignore: &HelmIgnore,
        contents: &mut ChartFiles,
    ) -> io::Result<()> {
        if prefix.matches('/').count() > MAX_FOLDER_DEPTH {
            return Err(io::Error::other(format!(
                "its links form a loop, or its folders nest over {MAX_FOLDER_DEPTH} deep"
            )));
        }
        for path in self.files.entries(folder) {
            let (name, is_folder) = (format!("{prefix}{}", paths::file_name(&path)), self.files.is_dir(&path));
            if matches!(paths::file_name(&path), "" | ".git") || ignore.matches(&name, is_folder) {
                continue;
            }
            self.take(self.files.size(&path).unwrap_or(0))?;
            match self.files.admit(&path) {
                Ok(real) if is_folder => self.add_folder(&real, &format!("{name}/"), ignore, contents)?,
                _ => match self.file(&path) {
                    Ok(bytes) => _ = contents.insert(name, bytes.into()),
                    Err(gap) => self.gaps.push(gap),
                },
            }
        }
        Ok(())
    }

    fn unpack(&mut self, archive: &[u8]) -> io::Result<ChartFiles> {
        let mut contents = ChartFiles::new();
        for entry in tar::Archive::new(GzDecoder::new(archive).take(2 * MAX_BYTES)).entries()? {
            let mut entry = entry?;
            self.take(entry.size())?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if let Some((_, name)) = path.split_once('/').filter(|_| entry.header().entry_type().is_file()) {
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes)?;
                contents.insert(name.to_owned(), bytes.into());
            }
        }
        Ok(contents)
    }

    /// Sets the subcharts apart, and unpacks those that are archives.
    fn nest(&mut self, contents: ChartFiles, depth: usize) -> io::Result<Bundle> {
        if depth > MAX_NESTING {
            return Err(io::Error::other(format!("its subcharts nest over {MAX_NESTING} deep")));
        }
        let mut bundle = Bundle::default();
        let mut subcharts: BTreeMap<String, ChartFiles> = BTreeMap::new();
        for (name, bytes) in contents {
            match name.strip_prefix("charts/").map(|below| (below, below.split_once('/'))) {
                None => drop(bundle.files.insert(name, bytes)),
                Some((below, _)) if below.starts_with(['_', '.']) => {}
                Some((_, Some((folder, name)))) => {
                    subcharts.entry(folder.to_owned()).or_default().insert(name.to_owned(), bytes);
                }
                Some((file, None)) if file.ends_with(".tgz") => {
                    drop(subcharts.insert(file.into(), self.unpack(&bytes)?))
                }
                Some((file, None)) if file.ends_with(".prov") => {}
                // Helm refuses whatever else lies among the subcharts, and needs only the name to say so.
                Some(_) => bundle.put(&name, ""),
            }
        }
        if let Some(schema) = bundle.files.remove(SCHEMA_FILE).and_then(|schema| self_contained(&schema)) {
            bundle.put(SCHEMA_FILE, &schema);
        }
        for (folder, contents) in subcharts {
            if contents.contains_key(CHART_FILE) {
                bundle.subcharts.push((folder, self.nest(contents, depth + 1)?));
            } else {
                bundle.put(&format!("charts/{folder}/file"), "");
            }
        }
        Ok(bundle)
    }
}

fn refused(path: &Path, refusal: &Refusal) -> Gap {
    let cause = if matches!(refusal, Refusal::Unreadable(_)) { Cause::Unsupported } else { Cause::Remote };
    Gap::new(cause, format!("{} {refusal}", paths::name(path))).at(paths::name(path))
}
