//! What a deploy replaces: the revision of `--previous`, or what a cluster holds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use miette::miette;

use super::input::{common_folder, describe, folder_of, stream, target};
use crate::base::text::printable;
use crate::deploys::{Deploy, DeployUnit, Filter, Reach, Repository, Request, pairing};
use crate::manifest::Object;
use crate::render::{chart, kustomize};

pub trait Predecessors {
    /// Tells each unit what it replaces. Gives lines for the report.
    fn attach(&self, units: &mut [DeployUnit]) -> miette::Result<Vec<String>>;
}

pub struct PreviousRevision {
    repository: Repository,
    /// Its folder, and the folder of the new revision that stands for it.
    folders: [PathBuf; 2],
}

impl PreviousRevision {
    /// Reads `path` with the settings of `request`. Half a revision would be judged as if it were whole, so it is refused.
    pub fn read(path: &Path, request: &Request) -> miette::Result<Self> {
        let refuse = |why: &str| miette!("--previous {}: {}", printable(&path.to_string_lossy()), printable(why));
        let target = target(path).map_err(|error| refuse(&describe(&error)))?.filter(|target| !is_plain_file(target));
        // A file of manifests is read alone, since the new revision may lie beside it.
        let streams = if target.is_some() { Vec::new() } else { vec![stream(path).map_err(|why| refuse(&why))?] };
        let folders = [target.as_deref().map(folder_of), common_folder(&request.targets)];
        let folders = folders.map(|folder| folder.unwrap_or(Path::new("/")).to_owned());
        let request =
            Request { targets: Vec::from_iter(target), streams, filter: Filter::default(), ..request.clone() };
        let previous = Self { repository: Repository::of_work_tree(&request)?, folders };
        let reached = Reach::new(&previous.repository, None, false).deploys();
        let gaps = || reached.iter().flat_map(|it| &it.deploy.rendered.gaps);
        if let Some(problem) =
            previous.repository.problems.iter().chain(gaps().filter_map(|it| it.problem.as_deref())).next()
        {
            let source = &problem.location.source;
            let (line, column) = source.position(problem.location.span.start);
            return Err(refuse(&format!("{}:{line}:{column}: {}", source.name(), problem.message)));
        }
        let refusal = gaps().next().filter(|_| previous.deploys().is_empty()).map(|gap| refuse(&gap.reason));
        refusal.map_or(Ok(previous), Err)
    }

    fn deploys(&self) -> Vec<&Deploy> {
        let reached = Reach::new(&self.repository, None, false).deploys().into_iter().map(|it| it.deploy);
        reached.filter(|deploy| self.repository.judged_objects(deploy, None).next().is_some()).collect()
    }

    fn objects_of(&self, deploys: &[&Deploy]) -> Arc<[Object]> {
        deploys.iter().flat_map(|deploy| self.repository.judged_objects(deploy, None)).cloned().collect()
    }

    /// What a lone deploy replaces. Of several, such as a chart with each of its test values, it is the first.
    pub fn objects(&self) -> Arc<[Object]> {
        let deploys = self.deploys();
        self.objects_of(if are_applied_together(&deploys) { &deploys } else { &deploys[..1] })
    }
}

impl Predecessors for PreviousRevision {
    fn attach(&self, units: &mut [DeployUnit]) -> miette::Result<Vec<String>> {
        let (old, mut new) = (self.deploys(), Vec::from_iter(units.iter().map(|unit| unit.deploy)));
        new.dedup_by_key(|deploy| std::ptr::from_ref(*deploy));
        let predecessors = pairing::predecessors(&new, &old, |id| id.moved(&self.folders[1], &self.folders[0]));
        let whole = (are_applied_together(&old) && (new.len() == 1 || old.len() <= 1)).then(|| self.objects_of(&old));
        let is_alone = new.len() == 1 || old.is_empty();
        for (units, predecessor) in units.chunk_by_mut(|one, other| one.position == other.position).zip(predecessors) {
            for DeployUnit { unit, operation, .. } in units {
                let whole = whole.clone().filter(|objects| is_alone || shares_an_object(objects, &unit.objects));
                let paired = || Some(self.repository.judged_objects(predecessor?, *operation).cloned().collect());
                unit.previous = whole.or_else(paired);
                predecessor.inspect(|old| unit.add_stand_ins(&old.rendered.stand_ins));
            }
        }
        Ok(Vec::new())
    }
}

fn are_applied_together(deploys: &[&Deploy]) -> bool {
    deploys.len() == 1 || deploys.iter().all(|deploy| deploy.id.is_plain())
}

/// Helm leaves the namespace out where a chart does, so it is not compared.
fn shares_an_object(old: &[Object], new: &[Object]) -> bool {
    let old: HashSet<_> = old.iter().map(|object| (object.kind(), object.name())).collect();
    new.iter().any(|object| old.contains(&(object.kind(), object.name())))
}

fn is_plain_file(path: &Path) -> bool {
    let stands_for_more = path.ends_with(chart::CHART_FILE) || kustomize::is_kustomization_name(path);
    path.is_file() && !stands_for_more && path.extension().is_none_or(|extension| extension != "tgz")
}
