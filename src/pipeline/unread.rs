//! Names what a run was given and did not use, and what it used that no commit has.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::review::Review;
use super::{BaseRevision, Model};
use crate::base::text::listed;
use crate::source::paths;

/// A line for the report that lists `names`, if there are any.
pub(super) fn remark(what: &str, names: impl IntoIterator<Item = String>) -> Option<String> {
    let mut names = names.into_iter().peekable();
    names.peek().is_some().then(|| format!("{what}: {}", listed(names)))
}

impl Review<'_> {
    pub(super) fn idle_policies(&self, model: &Model) -> Option<String> {
        let objects = || self.units.iter().flat_map(|it| &it.unit.objects);
        let flags = model.settings.policies.flags.iter();
        let idle = flags.filter(|rule| !objects().any(|object| rule.pattern.matches(object)));
        remark("--policy matches no object", idle.map(|rule| rule.pattern.to_string()))
    }

    pub(super) fn remarks_on_change(&self, base: &BaseRevision) -> impl Iterator<Item = String> {
        let (repository, commit) = (self.reach.repository, &base.commit);
        let inputs: BTreeSet<&PathBuf> = self.reached.iter().flat_map(|it| &it.deploy.rendered.inputs).collect();
        let is_read = |file: &Path| file.ancestors().any(|path| inputs.contains(&path.to_owned()));
        let passed_over = commit.past.changed.iter().filter(|file| repository.is_passed_over(file) && !is_read(file));
        let local = inputs.iter().filter(|file| repository.files.is_file(file) && commit.is_ignored(file));
        let remarks = [
            remark("changed but not read, since .ignore names them", passed_over.map(|file| paths::name(file))),
            remark("read, though Git ignores them and no commit has them", local.map(|file| paths::name(file))),
        ];
        remarks.into_iter().flatten()
    }
}
