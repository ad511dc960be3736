//! Groups the plain files of one folder into deploys.
//!
//! A folder is one deploy, as `kubectl apply -f` makes it, unless two files define the same object. Those are
//! alternatives, and judging them together would report clashes that no deploy meets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::manifest::Object;
use crate::source::ManifestFile;

#[derive(Debug, Default)]
pub struct FolderGrouping {
    /// Each deploy's files, by their positions among those given.
    pub deploys: Vec<Vec<usize>>,
    /// Files that are one choice of several, so that nothing else can count on them.
    pub optional: BTreeSet<usize>,
}

pub type ObjectIdentity<'a> = (&'a str, &'a str, Option<&'a str>, &'a str);

pub fn identity(object: &Object) -> ObjectIdentity<'_> {
    (object.group(), object.kind(), object.namespace(), object.name())
}

pub fn group(files: &[Arc<ManifestFile>]) -> FolderGrouping {
    // The saved output of one chart is not deployed with that of another.
    let mut by_chart: BTreeMap<Option<&str>, Vec<usize>> = BTreeMap::new();
    for (index, file) in files.iter().enumerate() {
        let chart = file.objects.iter().find_map(Object::template).and_then(|template| template.split('/').next());
        by_chart.entry(chart).or_default().push(index);
    }
    let mut grouping = FolderGrouping::default();
    for members in by_chart.values() {
        let rivals = rivals(files, members);
        if is_collection(files, members, &rivals) {
            grouping.deploys.extend(members.iter().map(|member| vec![*member]));
            grouping.optional.extend(members);
        } else {
            grouping.deploys.extend(compatible_sets(members, &rivals));
            grouping.optional.extend(rivals.keys());
        }
    }
    grouping
}

/// For each file that shares an object with others, those others.
fn rivals(files: &[Arc<ManifestFile>], members: &[usize]) -> BTreeMap<usize, BTreeSet<usize>> {
    let mut holders: HashMap<ObjectIdentity, BTreeSet<usize>> = HashMap::default();
    for &member in members {
        // Files that belong together often each repeat their Namespace.
        let objects =
            files[member].objects.iter().filter(|object| !object.name().is_empty() && !object.is("", "Namespace"));
        for object in objects {
            holders.entry(identity(object)).or_default().insert(member);
        }
    }
    let mut rivals: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for sharing in holders.values().filter(|sharing| sharing.len() > 1).collect::<HashSet<_>>() {
        for member in sharing {
            rivals.entry(*member).or_default().extend(sharing.iter().filter(|other| *other != member));
        }
    }
    rivals
}

/// Whether it is a folder of examples, in which nearly every file is a whole deploy that rivals another.
fn is_collection(files: &[Arc<ManifestFile>], members: &[usize], rivals: &BTreeMap<usize, BTreeSet<usize>>) -> bool {
    let whole = rivals.keys().filter(|member| files[**member].objects.len() > 1).count();
    4 * whole > 3 * members.len()
}

/// The largest sets of files with no rivals among them, until each file is in one.
fn compatible_sets(members: &[usize], rivals: &BTreeMap<usize, BTreeSet<usize>>) -> Vec<Vec<usize>> {
    let mut placed = BTreeSet::new();
    let mut sets = Vec::new();
    while placed.len() < members.len() {
        let (done, waiting): (Vec<usize>, Vec<usize>) = members.iter().partition(|member| placed.contains(*member));
        let mut set = BTreeSet::new();
        for member in waiting.into_iter().chain(done) {
            if rivals.get(&member).is_none_or(|rivals| rivals.is_disjoint(&set)) {
                set.insert(member);
            }
        }
        placed.extend(set.iter().copied());
        sets.push(set.into_iter().collect());
    }
    sets
}

/// Whether having this object in sight can only show that something is not missing, and never changes how another object is judged.
pub fn is_supply(object: &Object) -> bool {
    object.group().is_empty()
        && ["ConfigMap", "Secret", "ServiceAccount"].contains(&object.kind())
        && object.name() != "argocd-cm"
}
