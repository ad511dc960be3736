//! How many of a run's deploys it could check.

use std::path::Path;

use foldhash::HashSet;
use serde::Serialize;

use super::Report;
use crate::manifest::ObjectRef;
use crate::model::release::Unit;
use crate::repo::{self, Provenance};

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Coverage {
    pub checked: usize,
    /// Judged without some part, such as a remote base. These do not count as checked.
    pub partial: usize,
    pub total: usize,
}

/// What ties an unchecked item to a deploy.
#[derive(PartialEq, Eq, Hash)]
enum Deploy {
    Owner(ObjectRef),
    Path(String),
}

impl Coverage {
    /// `left_out` holds what is unchecked or malformed.
    pub fn of<'a>(units: impl Iterator<Item = (&'a Unit, &'a Provenance)>, left_out: &Report) -> Self {
        let unchecked = left_out.unchecked.iter().map(|item| (item.path.as_str(), item.object.as_ref()));
        let malformed = left_out.problems.iter().map(|problem| (problem.location.source.name(), None));
        let items: HashSet<(&str, Option<&ObjectRef>)> = unchecked.chain(malformed).collect();
        let name = |(path, object): &(&str, Option<&ObjectRef>)| {
            object.cloned().map_or_else(|| Deploy::Path((*path).to_owned()), Deploy::Owner)
        };
        let gaps: HashSet<Deploy> = items.iter().map(name).collect();
        let (mut coverage, mut partial) = (Self::default(), HashSet::default());
        for (unit, provenance) in units {
            let own: Vec<Deploy> = names_of(unit, provenance).into_iter().filter(|own| gaps.contains(own)).collect();
            *(if own.is_empty() { &mut coverage.checked } else { &mut coverage.partial }) += 1;
            partial.extend(own);
        }
        // A helmfile has an item for each of its releases.
        let is_helmfile = |path: &str| repo::is_helmfile(Path::new(path));
        let releases = left_out.unchecked.iter().filter(|item| is_helmfile(&item.path)).count();
        let missed = releases + items.iter().filter(|it| !is_helmfile(it.0) && !partial.contains(&name(it))).count();
        Self { total: coverage.checked + coverage.partial + missed, ..coverage }
    }

    /// `None` where there was nothing to check.
    pub fn percent(self) -> Option<f64> {
        (self.total > 0).then(|| (100 * self.checked) as f64 / self.total as f64)
    }
}

fn names_of(unit: &Unit, provenance: &Provenance) -> HashSet<Deploy> {
    match (provenance, provenance.folder()) {
        (_, Some(folder)) => HashSet::from_iter([Deploy::Path(repo::shown(folder).display().to_string())]),
        (Provenance::Tree { .. }, _) => {
            unit.setups.iter().filter_map(|setup| Some(Deploy::Owner(setup.owner.as_ref()?.reference()))).collect()
        }
        _ => unit.objects.iter().filter_map(|object| Some(Deploy::Path(object.source()?.name().to_owned()))).collect(),
    }
}
