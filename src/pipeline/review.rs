//! Judges the deploys that a run reaches, rendering others only where a verdict needs them.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::judge::{self, Judge};
use super::novelty::{self, RevisionFindings};
use super::{BaseRevision, Input, Model};
use crate::base::memo::locked;
use crate::deploys::{Deploy, DeployId, DeployUnit, Extent, Focus, Reach, ReachedDeploy, Repository};
use crate::gitops::{NodeId, TreeChange};
use crate::lint::tree::{TreeView, contested_object};
use crate::lint::{self, deleted_data};
use crate::locate::{DeployFinding, Locator, file_of};
use crate::manifest::Object;
use crate::model::finding::{Finding, Severity};
use crate::model::release::SoughtObjects;

pub struct Review<'a> {
    pub reach: &'a Reach<'a>,
    pub reached: Vec<ReachedDeploy<'a>>,
    pub units: Vec<DeployUnit<'a>>,
    pub locator: Locator<'a>,
    /// Those that the user asked about and, with a base, that the change brings.
    pub findings: Vec<DeployFinding<'a>>,
    /// Those that the base has too.
    pub old_findings: Vec<DeployFinding<'a>>,
    pub remarks: Vec<String>,
}

/// Reviews the input, and gives what `conclude` makes of that, with the repository as it was read.
pub fn run<T>(
    input: &Input,
    model: &Model,
    base: Option<&BaseRevision>,
    conclude: impl FnOnce(Review) -> miette::Result<T>,
) -> miette::Result<(Repository, T)> {
    let (request, mut follows_all_charts) = (&input.request, false);
    let cache = request.render_cache();
    loop {
        let (old, repository) = match base {
            // Freeing each value of a large repository would only delay the report.
            Some(base) => {
                base.discover(request, follows_all_charts).map(|[old, new]| (Some(ManuallyDrop::new(old)), new))?
            }
            None => {
                let focus = Focus { follows_all_charts, ..Focus::default() };
                (None, Repository::discover(request, request.work_tree(), cache.clone(), &focus)?)
            }
        };
        let reach = Reach::new(&repository, old.as_deref(), base.is_some_and(|base| base.has_other_model(model)));
        let review = Review::settled(&reach, input, model, base)?;
        if repository.has_unfollowed_charts && (reach.changes_order || review.stuck_owners().next().is_some()) {
            follows_all_charts = true;
            continue;
        }
        let conclusion = conclude(review)?;
        return Ok((repository, conclusion));
    }
}

impl<'a> Review<'a> {
    /// Judges again for as long as the rules look for something that an unrendered chart may hold.
    fn settled(
        reach: &'a Reach<'a>,
        input: &Input,
        model: &Model,
        base: Option<&BaseRevision>,
    ) -> miette::Result<Self> {
        let change = reach.tree_change();
        let view = || TreeView::new(&reach.repository.tree, &model.settings).after(change.as_ref());
        loop {
            while change.is_some() && reach.is_lazy() && reach.render_nodes(view().charts_to_render()) {}
            let sought = reach.is_lazy().then(SoughtObjects::default);
            let mut review = Self::of(reach, input, model, sought.as_ref(), change.as_ref())?;
            if let Some((base, old)) = base.zip(reach.base) {
                review.set_old_findings_apart(old, &base.model);
            }
            let Some(sought) = sought.map(|sought| locked(&sought).clone()) else { return Ok(review) };
            if !reach.render_providers(&sought, !review.findings.is_empty())
                && !reach.render_clusters(review.stuck_owners())
            {
                return Ok(review);
            }
        }
    }

    fn of(
        reach: &'a Reach<'a>,
        input: &Input,
        model: &Model,
        sought: Option<&SoughtObjects>,
        change: Option<&TreeChange<'a>>,
    ) -> miette::Result<Self> {
        let (repository, reached) = (reach.repository, reach.deploys());
        let deploys: Vec<&Deploy> = reached.iter().map(|it| it.deploy).collect();
        let mut units = repository.units(&deploys, sought);
        let remarks = input.predecessors.as_ref().map_or(Ok(Vec::new()), |given| given.attach(&mut units))?;
        for unit in &mut units {
            reach.attach_predecessor(&reached[unit.position], unit);
            if let Some(previous) = &mut unit.unit.previous {
                unit.deploy.rendered.upgrade_quirks.adjust(Arc::make_mut(previous), &unit.unit.objects);
            }
        }
        let locator = Locator::new(repository, &deploys);
        let refusals = reached.iter().filter(|it| it.is_direct).flat_map(|it| {
            repository.refusals(it.deploy, it.predecessor).into_iter().map(|refusal| (it.deploy, refusal))
        });
        let lint = if reach.base.is_some() { judge::lint_change } else { lint::run };
        let findings = Judge { locator: &locator, model, unjudged_files: reach.unreached_inputs(), lint, change }
            .findings(&units, refusals.collect());
        let mut review =
            Self { reach, reached, units, locator, findings: Vec::new(), old_findings: Vec::new(), remarks };
        let extents: HashMap<&DeployId, Extent> = review.reached.iter().map(|it| (&it.deploy.id, it.extent)).collect();
        let clusters = reach.named_clusters();
        review.findings =
            findings.into_iter().filter(|found| review.is_asked_about(found, &extents, &clusters)).collect();
        Ok(review)
    }

    /// The owners that the tree's rules, which compare owners with each other, have found fault with.
    fn stuck_owners(&self) -> impl Iterator<Item = NodeId> {
        let of_tree = self.findings.iter().filter(|found| found.deploy.is_none() && found.id.is_some());
        let holds_up = |found: &&DeployFinding| {
            ![contested_object::RULE.id, deleted_data::RULE.id].contains(&found.finding.rule.id)
        };
        of_tree.filter(holds_up).flat_map(|found| self.owners_in(&found.finding))
    }

    fn owners_in(&self, finding: &Finding) -> Vec<NodeId> {
        objects_in(finding).flat_map(|object| self.reach.repository.tree.nodes_of(object)).collect()
    }

    /// `clusters` are those that a named file goes into.
    fn is_asked_about(
        &self,
        found: &DeployFinding,
        extents: &HashMap<&DeployId, Extent>,
        clusters: &HashSet<usize>,
    ) -> bool {
        let (repository, finding) = (self.reach.repository, &found.finding);
        let is_in_named_file = || {
            self.locator.files_of(finding).iter().any(|file| repository.scope.covers(file))
                || objects_in(finding).any(|object| repository.is_piped(object))
        };
        // What was taken out of a named file can break an object in another.
        let is_error = finding.severity == Severity::Error;
        let is_far_reaching = is_error || finding.severity == Severity::Warning && finding.related.is_empty();
        let is_named_owner = |id: NodeId| {
            self.reach.extent_of(id) == Extent::Whole || is_far_reaching && clusters.contains(&repository.tree[id].home)
        };
        // The folder of `--previous` is excluded from the run, and a deleted object is written only there.
        if self.reach.base.is_none() && finding.rule.id == deleted_data::RULE.id {
            return true;
        }
        // `exclude` keeps a vendored chart from being judged alone. An owner that deploys it still fails on its errors.
        let is_deployed_chart = is_error
            && finding.subject.object.source().is_some_and(|source| source.chart().is_some())
            && found.deploy.is_some_and(|deploy| deploy.node.is_some());
        (is_deployed_chart || !file_of(&finding.subject).is_some_and(|file| repository.scope.filter.excludes(&file)))
            && match found.deploy {
                Some(deploy) => {
                    extents[&deploy.id] == Extent::Whole || is_error && deploy.node.is_some() || is_in_named_file()
                }
                None => {
                    found.id.is_none() || is_in_named_file() || self.owners_in(finding).into_iter().any(is_named_owner)
                }
            }
    }

    /// Judges the predecessors of the deploys that have findings, by the model of the base.
    fn set_old_findings_apart(&mut self, base: &'a Repository, model: &Model) {
        if self.findings.is_empty() {
            return;
        }
        let faulted: HashSet<Option<&DeployId>> = self.findings.iter().map(|found| found.id).collect();
        // An ignore may serve any of them.
        let is_needed = |it: &&ReachedDeploy| faulted.contains(&None) || faulted.contains(&Some(&it.deploy.id));
        let needed = || self.reached.iter().filter(is_needed);
        let new: Vec<&Deploy> = needed().map(|it| it.deploy).collect();
        // Every base that an overlay has let go of has that overlay as its predecessor.
        let mut seen = HashSet::default();
        let old: Vec<&Deploy> =
            needed().filter_map(|it| it.predecessor).filter(|old| seen.insert(std::ptr::from_ref(*old))).collect();
        let locator = Locator::new(base, &old);
        let judge = Judge {
            locator: &locator,
            model,
            unjudged_files: HashSet::<&Path>::default(),
            lint: lint::run,
            change: None,
        };
        let refusals =
            old.iter().flat_map(|&deploy| base.refusals(deploy, None).into_iter().map(move |it| (deploy, it)));
        let old_findings = judge.findings(&base.units(&old, None), refusals.collect());
        let today = RevisionFindings { repository: self.reach.repository, deploys: &new, findings: &self.findings };
        let before = RevisionFindings { repository: base, deploys: &old, findings: &old_findings };
        let are_old = novelty::are_old(self.reach, &self.reached, &today, &before);

        let mended = needed().filter_map(|reached| Some((&reached.deploy.id, self.reach.mending_files(reached)?)));
        let mended: HashMap<&DeployId, _> = mended.collect();
        for (found, is_old) in std::mem::take(&mut self.findings).into_iter().zip(are_old) {
            let is_in =
                |files: &HashSet<&PathBuf>| self.locator.files_of(&found.finding).iter().any(|it| files.contains(it));
            let is_old = is_old || found.id.and_then(|id| mended.get(id)).is_some_and(|files| !is_in(files));
            if is_old { &mut self.old_findings } else { &mut self.findings }.push(found);
        }
    }
}

fn objects_in(finding: &Finding) -> impl Iterator<Item = &Object> {
    finding.labels().map(|label| &label.object)
}
