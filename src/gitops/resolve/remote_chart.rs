//! The recipes of charts that a source other than the checkout holds.

use std::path::PathBuf;

use super::source::{PathSource, unresolved};
use super::{Resolver, STAND_IN};
use crate::gitops::checkout::within;
use crate::model::gap::Gap;
use crate::render::chart::ChartMetadata;
use crate::render::{ChartRecipe, ChartSelector, RemoteChart};
use crate::source::paths;

impl Resolver<'_> {
    /// A recipe for the folder that the user maps the chart to, or for the checkout's chart of that name and version,
    /// or else for a download.
    pub(super) fn remote_chart(&self, mut chart: RemoteChart) -> Result<ChartRecipe, Gap> {
        let context = self.context;
        if let Some(mapped) = context.renderer.settings.mapped(&chart) {
            let reason = format!("`gitops.charts` maps its chart to {}, which does not exist", paths::name(mapped));
            return context.files.admit(mapped).map(ChartRecipe::of).map_err(|_| Gap::remote(reason));
        }
        let namesakes = self.namesakes(&chart.name);
        let mut same = namesakes.iter().filter(|(_, version)| chart.pinned() == Some(version.trim_start_matches('v')));
        if let (Some((folder, _)), None) = (same.next(), same.next()) {
            return Ok(ChartRecipe::of(folder.clone()));
        }
        if let [(folder, _)] = namesakes.as_slice() {
            chart.namesake = Some(context.inside(folder).into());
        }
        Ok(self.download(chart))
    }

    /// A recipe for the chart at `path` of a Git repository, if nothing suggests that the checkout is that repository.
    pub(super) fn in_other_repository(&self, repository: &PathSource, path: &str) -> Option<ChartRecipe> {
        let is_located = self.resolution.base.as_ref().is_some_and(|(source, _)| source == repository.name);
        if repository.url.is_empty()
            || unresolved(path).is_some()
            || is_located
            || self.base(repository, path).is_some()
        {
            return None;
        }
        let path = within(path);
        let chart = RemoteChart::new(repository.url, paths::file_name(&path), repository.fetchable_revision()?);
        Some(self.download(RemoteChart { selector: Some(ChartSelector::Git(path)), ..chart }))
    }

    fn download(&self, mut chart: RemoteChart) -> ChartRecipe {
        chart.is_presumed = self.may_lack_values || chart.version.contains(STAND_IN) || chart.url().contains(STAND_IN);
        ChartRecipe { remote: Some(chart), ..ChartRecipe::default() }
    }

    /// The checkout's charts of this name, with their versions.
    fn namesakes(&self, name: &str) -> Vec<(PathBuf, String)> {
        let describe = |folder: &PathBuf| {
            let chart = ChartMetadata::of(&self.context.files, folder);
            chart.is_the_chart(name).then(|| (folder.clone(), chart.version().to_owned()))
        };
        let charts = self.context.checkout.folders().charts.iter();
        charts.filter(|folder| folder.ends_with(name)).filter_map(describe).collect()
    }
}
