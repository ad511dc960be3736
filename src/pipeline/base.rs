//! The base commit of `--base`, with the configuration that it had.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use miette::miette;

use super::input::common_folder;
use super::{Input, InputSources, Model, ModelSources};
use crate::base::disk::Disk;
use crate::base::text::printable;
use crate::deploys::{Focus, Repository, Request};
use crate::render::{RenderCache, chart};
use crate::source::{Commit, Read, Snapshot, paths};

pub struct BaseRevision {
    pub(super) commit: Commit,
    pub(super) model: Model,
    request: Request,
    /// Kept from the first look, since `--fix` then changes files that the commit shares with the work tree.
    files: OnceCell<(Snapshot, Arc<RenderCache>)>,
}

impl BaseRevision {
    pub fn export(
        reference: &str,
        sources: &InputSources,
        options: &ModelSources,
        model: &Model,
        input: &Input,
    ) -> miette::Result<Self> {
        let Request { targets, streams, values, flux_object, gitops, .. } = &input.request;
        if let Some(problem) = input.problems.first().filter(|_| targets.is_empty()) {
            let (name, help) =
                (printable(problem.location.source.name()), "to check a deletion, name a folder above it");
            return Err(miette!(help = help, "{name}: {}", printable(&problem.message)));
        }
        let Some(folder) = common_folder(targets).filter(|_| streams.is_empty()) else {
            return Err(miette!(help = "for piped input, use --previous", "--base needs files or folders to compare"));
        };
        let mut commit = Commit::export(reference, folder)?;
        let mapped = gitops.charts.values().chain(gitops.sources.values()).chain(&gitops.chart_cache);
        commit.fall_back_to_work_tree(model.files.iter().chain(mapped).chain(values).chain(flux_object));
        let disk = Disk::at(commit.past.clone());
        let model = options.load_at(&disk, folder, model);
        let mut request = sources.request(&model, targets.clone())?;
        request.targets.retain(|target| disk.exists(target));
        // A base with no configuration is judged by today's, whose roots it may have had under other names.
        if !request.gitops.roots.iter().all(|root| disk.exists(root)) {
            request.gitops.roots.clear();
        }
        Ok(Self { commit, model, request, files: OnceCell::new() })
    }

    /// The base, and then the work tree as `request` asks for it.
    pub(super) fn discover(&self, request: &Request, follows_all_charts: bool) -> miette::Result<[Repository; 2]> {
        let (past, work_tree) = (&self.commit.past, request.work_tree());
        let first_look = || (work_tree.before(past.clone(), &self.request.readable()), request.render_cache());
        let (files, cache) = self.files.get_or_init(first_look);
        let charts = past.changed.iter().filter(|path| path.ends_with(chart::CHART_FILE));
        let changed_charts = charts.filter_map(|file| Some(paths::file_name(file.parent()?).to_owned())).collect();
        let mut focus = Focus { base: Some(files.clone()), changed_charts, follows_all_charts, ..Focus::default() };
        let discover = |request: &Request, files: Snapshot, focus: &Focus| {
            // Where nothing has changed, nothing needs to be read.
            let targets: Vec<PathBuf> = request.targets.iter().filter(|_| !past.changed.is_empty()).cloned().collect();
            Repository::discover(&Request { targets, ..request.clone() }, files, cache.clone(), focus)
        };
        let base = discover(&self.request, files.clone(), &focus)?;
        focus.former_roots = base.tree.roots.iter().map(|root| root.path.clone()).collect();
        Ok([base, discover(request, work_tree, &focus)?])
    }

    /// Whether the change alters the configuration, or the kinds, CRDs or facts that it names.
    pub(super) fn has_other_model(&self, today: &Model) -> bool {
        let mut files = self.model.files.iter().chain(&today.files);
        self.files.get().is_some_and(|(base, _)| files.any(|file| base.differs(&Read::Folder(file.clone()))))
    }
}
