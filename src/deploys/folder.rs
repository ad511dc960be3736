//! Groups the plain files of one folder into deploys.
//!
//! A folder is one deploy, as `kubectl apply -f` makes it, unless two files define the same object. Those are
//! alternatives, and judging them together would report clashes that no deploy meets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::manifest::Object;
use crate::source::ManifestFile;

/// How many of a folder's alternatives are judged with its other files. To judge each so takes quadratic time.
const MAX_ACCOMPANIED: usize = 32;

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
        let by_contests = by_contests(files, members);
        let rivals: Vec<usize> = by_contests
            .iter()
            .filter(|(contests, _)| !contests.is_empty())
            .flat_map(|(_, alike)| alike)
            .copied()
            .collect();
        if is_collection(files, members, &rivals) {
            grouping.deploys.extend(members.iter().map(|member| vec![*member]));
            grouping.optional.extend(members);
        } else {
            grouping.deploys.extend(compatible_sets(&by_contests));
            grouping.optional.extend(rivals);
        }
    }
    grouping
}

/// The files that take part in each set of contests. A contest is a number for some files that define the same object.
type FilesByContests = BTreeMap<Vec<usize>, Vec<usize>>;

fn by_contests(files: &[Arc<ManifestFile>], members: &[usize]) -> FilesByContests {
    let mut holders: HashMap<ObjectIdentity, BTreeSet<usize>> = HashMap::default();
    for &member in members {
        // Files that belong together often each repeat their Namespace.
        let objects =
            files[member].objects.iter().filter(|object| !object.name().is_empty() && !object.is("", "Namespace"));
        for object in objects {
            holders.entry(identity(object)).or_default().insert(member);
        }
    }
    let mut contests: HashMap<usize, Vec<usize>> = HashMap::default();
    let shared: HashSet<&BTreeSet<usize>> = holders.values().filter(|sharing| sharing.len() > 1).collect();
    for (contest, sharing) in shared.into_iter().enumerate() {
        sharing.iter().for_each(|&member| contests.entry(member).or_default().push(contest));
    }
    let mut by_contests = FilesByContests::new();
    for &member in members {
        by_contests.entry(contests.remove(&member).unwrap_or_default()).or_default().push(member);
    }
    by_contests
}

/// Whether it is a folder of examples, in which nearly every file is a whole deploy that rivals another.
fn is_collection(files: &[Arc<ManifestFile>], members: &[usize], rivals: &[usize]) -> bool {
    let whole = rivals.iter().filter(|member| files[**member].objects.len() > 1).count();
    4 * whole > 3 * members.len()
}

/// The largest sets of files with no rivals among them, until each file is in one.
fn compatible_sets(by_contests: &FilesByContests) -> Vec<Vec<usize>> {
    let uncontested = by_contests.get(&Vec::new()).cloned().unwrap_or_default();
    // Files with the same contests exclude each other, so only the next of them is tried for a set.
    let queues: Vec<_> = by_contests.iter().filter(|(contests, _)| !contests.is_empty()).collect();
    let mut placed = vec![0; queues.len()];
    let mut sets = Vec::new();
    while sets.is_empty() || queues.iter().zip(&placed).any(|((_, alike), placed)| *placed < alike.len()) {
        // A file that is in no set yet goes before one that is.
        let candidate = |queue: usize| match queues[queue].1.get(placed[queue]) {
            Some(&waiting) => (false, waiting, queue),
            None => (true, queues[queue].1[0], queue),
        };
        let candidates: BTreeSet<(bool, usize, usize)> = (0..queues.len()).map(candidate).collect();
        let mut set = if sets.len() < MAX_ACCOMPANIED { uncontested.clone() } else { Vec::new() };
        let mut decided = HashSet::<usize>::default();
        for (_, member, queue) in candidates {
            let contests = queues[queue].0;
            if !contests.iter().any(|contest| decided.contains(contest)) {
                decided.extend(contests);
                set.push(member);
                placed[queue] += 1;
            }
        }
        set.sort_unstable();
        sets.push(set);
    }
    sets
}

/// Whether having this object in sight can only show that something is not missing, and never changes how another object is judged.
pub fn is_supply(object: &Object) -> bool {
    object.group().is_empty()
        && ["ConfigMap", "Secret", "ServiceAccount"].contains(&object.kind())
        && object.name() != "argocd-cm"
}
