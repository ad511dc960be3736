//! Finds a chart of a chart repository or a registry in the checkout, where it may be.

use std::path::PathBuf;

use crate::gitops::context::TreeContext;
use crate::model::gap::Gap;
use crate::render::chart::ChartMetadata;
use crate::render::{ChartRecipe, RemoteChart};
use crate::source::paths;

/// A recipe for the folder that the user maps the chart to, or for the checkout's chart of that name and version, or
/// else for a download.
pub fn recipe(context: &TreeContext, mut chart: RemoteChart) -> Result<ChartRecipe, Gap> {
    if let Some(mapped) = context.renderer.settings.mapped(&chart) {
        let reason = format!("`gitops.charts` maps its chart to {}, which does not exist", paths::name(mapped));
        return context.files.admit(mapped).map(ChartRecipe::of).map_err(|_| Gap::remote(reason));
    }
    let namesakes = namesakes(context, &chart.name);
    let mut same = namesakes.iter().filter(|(_, version)| chart.pinned() == Some(version.trim_start_matches('v')));
    if let (Some((folder, _)), None) = (same.next(), same.next()) {
        return Ok(ChartRecipe::of(folder.clone()));
    }
    if let [(folder, _)] = namesakes.as_slice() {
        chart.namesake = Some(context.inside(folder).into());
    }
    Ok(ChartRecipe { remote: Some(chart), ..ChartRecipe::default() })
}

/// The checkout's charts of this name, with their versions.
fn namesakes(context: &TreeContext, name: &str) -> Vec<(PathBuf, String)> {
    let describe = |folder: &PathBuf| {
        let chart = ChartMetadata::of(&context.files, folder);
        chart.is_the_chart(name).then(|| (folder.clone(), chart.version().to_owned()))
    };
    context.checkout.folders().charts.iter().filter(|folder| folder.ends_with(name)).filter_map(describe).collect()
}
