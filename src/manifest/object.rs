//! One Kubernetes object, and where it came from.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use smol_str::SmolStr;

use super::decode::TreeNode;
use super::document::Document;
use super::tree::YamlId;
use super::{FieldPath, Fields, Location, Source, schema, shortcut};
use crate::base::secrets;

/// How Helm 4 tells a post-renderer which template an object came from.
pub const FILE_NAME_ANNOTATION: &str = "postrenderer.helm.sh/postrender-filename";

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Object(Arc<ObjectData>);

#[derive(Debug)]
struct ObjectData {
    value: Value,
    identity: CachedFields,
    origin: Option<ObjectOrigin>,
    /// The value with its CRD schemas. `Some` only if `value` omits them.
    full: Option<OnceLock<Box<Value>>>,
    /// `value` may differ from the text at `origin`.
    is_patched: bool,
    /// The template of an object that has no `origin` any more.
    former_template: Option<Arc<str>>,
    json_bytes: OnceLock<usize>,
    unindented: OnceLock<TextSize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TextSize {
    pub bytes: usize,
    pub lines: usize,
}

/// The fields that every rule reads, cached since each look-up in a [`Value`] hashes its key.
#[derive(Debug)]
struct CachedFields {
    api_version: SmolStr,
    group_length: usize,
    kind: SmolStr,
    name: SmolStr,
    namespace: SmolStr,
    /// The [`key_bit`] of each annotation. Rules ask every object for annotations that few have.
    annotation_bits: u64,
}

fn key_bit(key: &str) -> u64 {
    1 << ((key.len() + 7 * usize::from(key.bytes().last().unwrap_or_default())) % 64)
}

impl CachedFields {
    fn of(value: &Value) -> Self {
        let (api_version, metadata) = (value.at("apiVersion").text(), value.at("metadata"));
        Self {
            api_version: api_version.into(),
            group_length: api_version.find('/').unwrap_or(0),
            kind: value.at("kind").text().into(),
            name: metadata.at("name").text().into(),
            namespace: metadata.at("namespace").text().into(),
            annotation_bits: metadata.at("annotations").entries().fold(0, |bits, (key, _)| bits | key_bit(key)),
        }
    }
}

/// Where an object is written.
#[derive(Clone, Debug)]
pub(super) struct ObjectOrigin {
    pub document: Arc<Document>,
    pub node: YamlId,
    /// The object's index in the `items` of each enclosing `List`, outermost first.
    pub items: Vec<usize>,
    /// The object's byte range in the source.
    pub extent: Range<usize>,
    pub repeated_key: Option<Arc<FieldPath>>,
}

impl ObjectOrigin {
    /// The origin of an item of this `List`. `span` is relative to the document's start.
    pub fn item(&self, index: usize, node: YamlId, span: Range<usize>) -> Self {
        let items = self.items.iter().copied().chain([index]).collect();
        Self {
            document: self.document.clone(),
            node,
            items,
            extent: self.document.location(span).span,
            repeated_key: None,
        }
    }
}

/// The `usize` is a pointer address: of the source for `Written`, and of the object itself for `Made`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OriginKey<'a> {
    Written(usize, &'a Range<usize>, &'a [usize]),
    Made(usize),
}

/// An object's identity as reports give it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectRef {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
}

impl Object {
    pub(super) fn new(value: Value, origin: Option<ObjectOrigin>, lacks_schemas: bool) -> Self {
        Self::build(value, origin, lacks_schemas, false)
    }

    fn build(value: Value, origin: Option<ObjectOrigin>, lacks_schemas: bool, is_patched: bool) -> Self {
        let identity = CachedFields::of(&value);
        if identity.kind == "Secret" {
            secrets::remember(&value, false);
        }
        Self(Arc::new(ObjectData {
            identity,
            value,
            origin,
            full: lacks_schemas.then(OnceLock::new),
            is_patched,
            former_template: None,
            json_bytes: OnceLock::new(),
            unindented: OnceLock::new(),
        }))
    }

    /// Lets reports show its names, even if a Secret repeats one. `are_written` says that they stand in a file.
    pub(super) fn with_public_names(self, are_written: bool) -> Self {
        let namespace = self.namespace().unwrap_or_default();
        secrets::remember_names(&[self.api_version(), self.kind(), namespace, self.name()], are_written);
        self
    }

    /// Notes that a render takes this object's data as input. A Secret's values are then masked in rendered names too.
    pub fn note_as_render_input(&self) {
        if self.kind() == "Secret" {
            secrets::remember(self.value(), true);
        }
    }

    pub(super) fn origin(&self) -> Option<&ObjectOrigin> {
        self.0.origin.as_ref()
    }

    /// An object with no text behind it, such as one read from a cluster.
    pub fn from_value(value: Value) -> Self {
        Self::new(value, None, false).with_public_names(false)
    }

    /// A copy with no text behind it, which still knows its template.
    pub fn detached(&self) -> Self {
        let mut copy = Self::from_value(self.full_value().clone());
        if let Some(data) = Arc::get_mut(&mut copy.0) {
            data.former_template = self.template().map(Arc::from);
        }
        copy
    }

    /// An object with the same origin and a new value, as after a patch or a trial edit.
    pub fn with_value(&self, value: Value) -> Self {
        let new = Self::build(value, self.0.origin.clone(), self.0.full.is_some(), true);
        if (new.name(), new.namespace()) == (self.name(), self.namespace()) {
            new
        } else {
            new.with_public_names(false)
        }
    }

    /// The content. A CustomResourceDefinition's schemas may be left out: see [`Object::full_value`].
    pub fn value(&self) -> &Value {
        &self.0.value
    }

    /// The content including CRD schemas, which are parsed on first use.
    pub fn full_value(&self) -> &Value {
        let (Some(full), Some(origin)) = (&self.0.full, self.origin()) else { return self.value() };
        full.get_or_init(|| {
            let mut value = self.value().clone();
            if let Some(written) = origin.document.value(origin.node) {
                schema::restore(&mut value, written);
            }
            Box::new(value)
        })
    }

    /// A CustomResourceDefinition's schema for one version. Unlike [`Object::full_value`], it builds only what `T` keeps.
    pub fn decode_schema<T: DeserializeOwned>(&self, version: &str) -> Option<T> {
        match self.held_schema(version)? {
            Value::Null => {
                let origin = self.origin()?;
                let tree = origin.document.read().ok()?;
                T::deserialize(TreeNode::new(&tree, schema::node_of(&tree, origin.node, version)?)).ok()
            }
            schema => T::deserialize(schema).ok(),
        }
    }

    /// Null where the schema has been left in the text.
    fn held_schema(&self, version: &str) -> Option<&Value> {
        let held = self.0.full.as_ref().and_then(OnceLock::get).map_or(self.value(), Box::as_ref);
        let of_version = held["spec"]["versions"].items().iter().find(|it| it["name"] == version)?;
        of_version["schema"].get(schema::KEY)
    }

    /// Equal for the patched copies of a CustomResourceDefinition that still read this version's schema from one text.
    pub fn schema_address(&self, version: &str) -> (usize, Option<YamlId>) {
        match self.origin().filter(|_| self.held_schema(version).is_some_and(Value::is_null)) {
            Some(origin) => (Arc::as_ptr(&origin.document).addr(), Some(origin.node)),
            None => (self.address(), None),
        }
    }

    /// The first key that its text has twice in one mapping. The later one counts.
    pub fn repeated_key(&self) -> Option<&FieldPath> {
        self.origin()?.repeated_key.as_deref()
    }

    pub fn api_version(&self) -> &str {
        &self.0.identity.api_version
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        &self.api_version()[..self.0.identity.group_length]
    }

    pub fn version(&self) -> &str {
        self.api_version().rsplit('/').next().unwrap_or_default()
    }

    pub fn kind(&self) -> &str {
        &self.0.identity.kind
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.group() == group
    }

    /// Empty if the object has no name.
    pub fn name(&self) -> &str {
        &self.0.identity.name
    }

    pub fn namespace(&self) -> Option<&str> {
        Some(self.0.identity.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotation_value(key)?.as_str()
    }

    /// Whether the annotation is present, even with a null or non-string value.
    pub fn has_annotation(&self, key: &str) -> bool {
        self.annotation_value(key).is_some()
    }

    fn annotation_value(&self, key: &str) -> Option<&Value> {
        let may_have = self.0.identity.annotation_bits & key_bit(key) != 0;
        may_have.then(|| self["metadata"].at("annotations").get(key))?
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self["metadata"].at("labels").at(key).as_str()
    }

    pub fn reference(&self) -> ObjectRef {
        ObjectRef {
            api_version: self.api_version().to_owned(),
            kind: self.kind().to_owned(),
            namespace: self.namespace().map(str::to_owned),
            name: Some(self.name().to_owned()).filter(|name| !name.is_empty()),
        }
    }

    /// The chart template that produced the object, from Helm's `# Source:` comment or Helm 4's file name annotation.
    pub fn template(&self) -> Option<&str> {
        self.annotation(FILE_NAME_ANNOTATION).or_else(|| match self.origin() {
            Some(origin) => origin.document.template.as_deref(),
            None => self.0.former_template.as_deref(),
        })
    }

    pub fn source(&self) -> Option<&Arc<Source>> {
        Some(&self.origin()?.document.source)
    }

    /// The object's byte range in [`Object::source`]: its document, or its item of a `List`.
    pub fn extent(&self) -> Option<Range<usize>> {
        Some(self.origin()?.extent.clone())
    }

    /// The object's source text, which does not reflect patches.
    pub fn text(&self) -> Option<&str> {
        self.source()?.text().get(self.extent()?)
    }

    /// [`Object::text`], if that spells out the object's value: nothing has patched it, and it has no aliases.
    pub fn literal_text(&self) -> Option<&str> {
        self.text().filter(|_| !self.0.is_patched && self.origin().is_some_and(|origin| !origin.document.has_aliases()))
    }

    /// The size of [`Object::text`] without indentation and comment lines. Counting stops past `most` bytes, and the
    /// first call's result is cached.
    pub fn unindented_size(&self, most: usize) -> TextSize {
        *self.0.unindented.get_or_init(|| {
            let mut rest = self.text().unwrap_or_default().as_bytes();
            let mut size = TextSize::default();
            while !rest.is_empty() && size.bytes <= most {
                let content = &rest[shortcut::spaces(rest)..];
                rest = shortcut::next_line(content);
                if !content.starts_with(b"#") {
                    size.bytes += content[..content.len() - rest.len()].trim_ascii_end().len();
                    size.lines += 1;
                }
            }
            size
        })
    }

    pub fn json_bytes(&self) -> usize {
        *self.0.json_bytes.get_or_init(|| self.full_value().to_string().len())
    }

    /// Whether both have the same content. Reading all of a CRD is slow, and the same text spares that.
    pub fn is_like(&self, other: &Self) -> bool {
        let has_same_text = || self.text().is_some() && self.text() == other.text();
        Arc::ptr_eq(&self.0, &other.0)
            || self.value() == other.value() && (has_same_text() || self.full_value() == other.full_value())
    }

    /// The address of the shared allocation. It identifies the object and its clones while any of them lives.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Whether both were read from the same place, or, with no text behind them, are clones of one object.
    pub fn same_origin(&self, other: &Self) -> bool {
        self.origin_key() == other.origin_key()
    }

    /// [`Object::same_origin`] as a key, for look-ups among many objects.
    pub fn origin_key(&self) -> OriginKey<'_> {
        match self.origin() {
            Some(origin) => {
                OriginKey::Written(Arc::as_ptr(&origin.document.source).addr(), &origin.extent, &origin.items)
            }
            None => OriginKey::Made(self.address()),
        }
    }

    /// Where a field is written: key and value for a one-line scalar, else the key alone. A field that is not in the
    /// text falls back to its nearest written ancestor, and finally to `kind`.
    pub fn locate(&self, field: &FieldPath) -> Option<Location> {
        self.origin().map(|origin| origin.document.locate(origin.node, field))
    }
}

impl std::ops::Index<&str> for Object {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.value().at(key)
    }
}

/// `Kind/name`, as kubectl's users write it.
impl fmt::Display for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            "" => formatter.write_str(self.kind()),
            name => write!(formatter, "{}/{name}", self.kind()),
        }
    }
}
