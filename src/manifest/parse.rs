//! Parses a stream into objects, with its documents in parallel.

use std::sync::Arc;

use super::document::Document;
use super::limits::Tally;
use super::malformed::Malformed;
use super::object::ObjectOrigin;
use super::split::{self, DocumentSpan};
use super::tree::{ROOT, YamlId, YamlKind, YamlTree};
use super::{Location, Object, Source, limits, repeats, schema};
use crate::base::parallel;
use crate::base::secrets;

/// Below this many bytes, starting threads takes longer than they save.
const PARALLEL_BYTES: usize = 128 << 10;

/// A document that could not be read.
#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    pub location: Location,
}

#[derive(Debug, Default)]
pub struct Manifest {
    /// In the order of the text, with each `List` replaced by its items.
    pub objects: Vec<Object>,
    pub problems: Vec<Problem>,
    /// Well-formed documents that are not empty, yet lack `apiVersion` or `kind`. A chart's must lack both.
    pub foreign: Vec<Location>,
}

pub fn parse(source: &Arc<Source>) -> Manifest {
    read_stream(source, ParseMode::Objects)
}

/// Every non-empty document, manifest or not: for `Chart.yaml`, values, kustomizations and patches.
pub fn parse_values(source: &Arc<Source>) -> Result<Vec<Object>, Problem> {
    let Manifest { objects, problems, .. } = read_stream(source, ParseMode::Values);
    problems.into_iter().next().map_or(Ok(objects), Err)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ParseMode {
    Objects,
    Values,
}

enum Parsed {
    Object(Object),
    Foreign(Location),
    Problem(Box<Problem>),
    /// A document whose aliases more than double its size. These share one budget, which is spent afterwards in source
    /// order, so that thread timing never decides which is refused.
    Postponed(Arc<Document>, Box<YamlTree>),
}

fn read_stream(source: &Arc<Source>, wanted: ParseMode) -> Manifest {
    let refusal = |message| {
        let problem = Problem { message, location: Location { source: source.clone(), span: 0..0 } };
        Manifest { problems: vec![problem], ..Manifest::default() }
    };
    if source.text().len() > limits::INPUT_BYTES {
        return refusal(limits::input_too_large());
    }
    let reading = StreamParser { wanted, tally: Tally::default() };
    let pieces = split::split(source.text());
    if !reading.tally.admits(0, pieces.len()) {
        return refusal(limits::too_many_parts());
    }
    let documents = documents(source, pieces);
    let found: Vec<Parsed> = if documents.len() > 1 && source.text().len() >= PARALLEL_BYTES {
        parallel::map(&documents, |document| reading.document(document)).into_iter().flatten().collect()
    } else {
        documents.iter().flat_map(|document| reading.document(document)).collect()
    };

    let (mut manifest, mut allowance) = (Manifest::default(), limits::ALIASED_NODES);
    reading.gather(found, &mut manifest, &mut allowance);
    if reading.tally.admits(0, 0) { manifest } else { refusal(limits::too_many_parts()) }
}

fn documents(source: &Arc<Source>, pieces: Vec<DocumentSpan>) -> Vec<Arc<Document>> {
    let mut template = None;
    let document = |piece: DocumentSpan| {
        if let Some(name) = split::source_comment(&source.text()[piece.span.clone()]) {
            template = Some(Arc::from(name));
        }
        Arc::new(Document::new(source, piece, template.clone()))
    };
    pieces.into_iter().map(document).collect()
}

/// Parses one stream's documents. Once a limit is exceeded, it skips the rest.
struct StreamParser {
    wanted: ParseMode,
    tally: Tally,
}

impl StreamParser {
    fn document(&self, document: &Arc<Document>) -> Vec<Parsed> {
        // Helm reads a values file whole, so there a directive may come before the first `---`.
        if !self.tally.admits(0, 0) || self.wanted == ParseMode::Values && split::is_directives(document.text()) {
            return Vec::new();
        }
        match if self.wanted == ParseMode::Objects { document.read_without_schemas() } else { document.read() } {
            Err(malformed) => vec![Parsed::Problem(Box::new(problem(document, malformed)))],
            Ok(tree) if !self.tally.admits(tree.nodes.len(), 0) => Vec::new(),
            Ok(tree) if tree.aliased > tree.nodes.len() => {
                vec![Parsed::Postponed(document.clone(), Box::new(tree))]
            }
            Ok(tree) => {
                let contents = self.contents(document, &tree);
                document.keep(tree);
                contents
            }
        }
    }

    fn gather(&self, found: Vec<Parsed>, manifest: &mut Manifest, allowance: &mut usize) {
        for found in found {
            match found {
                Parsed::Object(object) => manifest.objects.push(object),
                Parsed::Foreign(location) => manifest.foreign.push(location),
                Parsed::Problem(problem) => manifest.problems.push(*problem),
                Parsed::Postponed(document, tree) if tree.aliased > *allowance => {
                    manifest.problems.push(problem(&document, Malformed::too_many_aliases(tree[ROOT].span().start)));
                }
                Parsed::Postponed(document, tree) => {
                    *allowance -= tree.aliased;
                    self.gather(self.contents(&document, &tree), manifest, allowance);
                    document.keep(*tree);
                }
            }
        }
    }

    fn contents(&self, document: &Arc<Document>, tree: &YamlTree) -> Vec<Parsed> {
        let origin = ObjectOrigin {
            document: document.clone(),
            node: ROOT,
            items: Vec::new(),
            extent: document.span.clone(),
            repeated_key: None,
        };
        let mut found = Vec::new();
        match self.wanted {
            _ if tree[ROOT].kind == YamlKind::Null => {}
            ParseMode::Values => {
                let values = tree.value(ROOT);
                secrets::remember_values(&values);
                found.push(Parsed::Object(Object::new(values, Some(origin), false)));
            }
            ParseMode::Objects => self.unpack(tree, origin, None, &mut found),
        }
        found
    }

    /// Finds the object at `origin`, or the items if it is a list. `implied` is the `apiVersion` and `kind` that a typed
    /// list, such as a `PodList`, gives to items that have neither.
    fn unpack(
        &self,
        tree: &YamlTree,
        mut origin: ObjectOrigin,
        implied: Option<(&str, &str)>,
        found: &mut Vec<Parsed>,
    ) {
        let text = |name| tree.text(tree.get(origin.node, name)?).filter(|text| !text.is_empty());
        let (api_version, kind, is_implied) = match (text("apiVersion"), text("kind"), implied) {
            (Some(api_version), Some(kind), _) => (api_version, kind, false),
            (None, None, Some((api_version, kind))) if tree[tree.follow(origin.node)].kind == YamlKind::Mapping => {
                (api_version, kind, true)
            }
            // Helm sends whatever a template prints, and refuses the release over such a document.
            (api_version, kind, None) if api_version.or(kind).is_some() && origin.document.template.is_some() => {
                (api_version.unwrap_or_default(), kind.unwrap_or_default(), false)
            }
            _ => {
                let span = origin.document.first_line(tree[origin.node].span());
                return found.push(Parsed::Foreign(origin.document.location(span)));
            }
        };
        if let Some(items) = list_items(tree, origin.node, kind) {
            let implied = kind.strip_suffix("List").filter(|kind| !kind.is_empty()).map(|kind| (api_version, kind));
            let is_admitted = self.tally.admits(0, tree.items(items).count());
            for (index, item) in tree.items(items).enumerate().take_while(|_| is_admitted) {
                self.unpack(tree, origin.item(index, item, tree[item].span()), implied, found);
            }
            return;
        }
        let schemas = schema::nodes(tree, origin.node);
        let mut overrides = false;
        let mut value = tree.value_without(origin.node, &schemas, &mut overrides);
        if overrides {
            origin.repeated_key = repeats::first(tree, origin.node).map(Arc::new);
        }
        if is_implied {
            value["apiVersion"] = api_version.into();
            value["kind"] = kind.into();
        }
        let is_in_file = origin.document.source.path().is_some();
        found.push(Parsed::Object(Object::new(value, Some(origin), !schemas.is_empty()).with_public_names(is_in_file)));
    }
}

/// kubectl takes any object with a list of `items` for a list, whatever its kind.
fn list_items(tree: &YamlTree, object: YamlId, kind: &str) -> Option<YamlId> {
    match tree.get(object, "items") {
        Some(items) => matches!(tree[tree.follow(items)].kind, YamlKind::Sequence | YamlKind::Null).then_some(items),
        None => (kind == "List").then_some(object),
    }
}

fn problem(document: &Document, Malformed { message, offset, .. }: Malformed) -> Problem {
    let text = document.text();
    // An error at the end of the text is shown on the last non-blank character.
    let start = text.floor_char_boundary(offset.min(text.trim_end().len().saturating_sub(1)));
    Problem { message, location: document.location(start..text.ceil_char_boundary(start + 1)) }
}
