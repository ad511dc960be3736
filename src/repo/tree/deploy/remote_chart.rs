//! Finds a chart that lives in a chart repository or a registry: by the user's mapping, in the checkout, in the cache,
//! or, with `--fetch-charts` alone, over the network.

use std::path::PathBuf;

use super::{Context, Gap};
use crate::repo::chart::Metadata;
use crate::repo::fetch::RemoteChart;
use crate::repo::file_cache::shown;
use crate::repo::kustomize::redacted;

pub fn find(context: &Context, chart: &RemoteChart) -> Result<PathBuf, Gap> {
    if let Some(mapped) = context.files.charts.mapped(chart) {
        let gone =
            |_| Gap::remote(format!("`gitops.charts` maps its chart to {}, which does not exist", shown(mapped)));
        return context.files.admit(mapped).map_err(gone);
    }
    let namesakes = namesakes(context, &chart.name);
    let mut same = namesakes.iter().filter(|(_, version)| chart.pinned() == Some(version.trim_start_matches('v')));
    if let (Some((folder, _)), None) = (same.next(), same.next()) {
        return Ok(folder.clone());
    }
    let mapping = match namesakes.as_slice() {
        [(folder, _)] => {
            let folder = folder.strip_prefix(&context.checkout.root).unwrap_or(folder).display();
            format!("add `{}: {folder}` under `gitops.charts` in .waitlint.yaml", chart.name)
        }
        _ => "map it under `gitops.charts` in .waitlint.yaml".to_owned(),
    };
    if chart.repository.is_empty() {
        return Err(
            Gap::remote(format!("the source of its chart {} is not in this checkout", chart.name)).cure(mapping)
        );
    }
    context.files.downloads.chart(chart).map_err(|failure| match failure {
        None => Gap::remote("its chart is not in the checkout or the cache")
            .cure(format!("run with --fetch-charts, or {mapping}")),
        Some(cause) => Gap::remote(format!("cannot fetch its chart {}: {cause}", redacted(&chart.url())))
            .cure(format!("see that `helm pull` can reach it, or {mapping}")),
    })
}

/// The checkout's charts of this name, with their versions.
fn namesakes(context: &Context, name: &str) -> Vec<(PathBuf, String)> {
    let describe = |folder: &PathBuf| {
        let chart = Metadata::of(&context.files, folder);
        chart.is_the_chart(name).then(|| (folder.clone(), chart.version().to_owned()))
    };
    context.checkout.folders().charts.iter().filter(|folder| folder.ends_with(name)).filter_map(describe).collect()
}
