//! Places the objects of a downloaded or packed chart at what releases it, since nobody edits that chart's files.

use std::sync::Arc;

use foldhash::HashMap;

use super::Locator;
use crate::deploys::DeployId;
use crate::manifest::{FieldPath, Location, Object, field};
use crate::model::finding::Label;
use crate::render::kustomize::kustomization_in;

/// What names a chart for release.
pub(super) enum ChartRelease {
    Owner(Object),
    /// The top of a kustomization or a helmfile.
    File(Location),
}

impl Locator<'_> {
    /// Moves the label, and says in its text where it was. False if the object is of no such chart.
    pub(super) fn trace_to_release(&self, label: &mut Label) -> bool {
        let release =
            self.output_of(&label.object).and_then(|output| self.releases.get_or_init(|| self.releases()).get(&output));
        label.traced = match release {
            Some(ChartRelease::File(location)) => Some(location.clone()),
            Some(ChartRelease::Owner(owner)) => {
                let mut own = Label::new(owner, chart_field(owner), "");
                self.trace_label(&mut own);
                own.location()
            }
            None => return false,
        };
        label.text = format!("{} in {}: {}", label.object, label.object.template().unwrap_or("its chart"), label.text);
        true
    }

    /// The address of the output of Helm that holds the object, if its chart is an archive or a download.
    fn output_of(&self, object: &Object) -> Option<usize> {
        let source = object.source()?;
        let (chart, downloads) = (source.chart()?, &self.repository.tree.context.renderer.settings.downloads);
        let is_download = || downloads.folder.as_ref().is_some_and(|folder| chart.starts_with(self.files.real(folder)));
        (self.files.is_file(chart) || is_download()).then(|| Arc::as_ptr(source).addr())
    }

    /// Of several that share an output, the first counts. An owner comes before those that it deploys.
    fn releases(&self) -> HashMap<usize, ChartRelease> {
        let mut releases = HashMap::default();
        for node in &self.repository.tree.nodes {
            let upgraded = node.rendered().on_upgrade.iter().flat_map(|upgrade| &upgrade.objects);
            for output in node.rendered().objects.iter().chain(upgraded).filter_map(|object| self.output_of(object)) {
                releases.entry(output).or_insert_with(|| ChartRelease::Owner(node.owner.object.clone()));
            }
        }
        for deploy in &self.deploys {
            let file = match &deploy.id {
                DeployId::Overlay(folder) => kustomization_in(self.files, folder),
                DeployId::Release { helmfile, .. } => Some(helmfile.clone()),
                _ => None,
            };
            let Some(source) = file.and_then(|file| self.files.source(&file).ok()) else { continue };
            for output in deploy.rendered.objects.iter().filter_map(|object| self.output_of(object)) {
                releases
                    .entry(output)
                    .or_insert_with(|| ChartRelease::File(Location { source: source.clone(), span: 0..0 }));
            }
        }
        releases
    }
}

fn chart_field(owner: &Object) -> FieldPath {
    let named = ["chartRef", "chart", "sources", "source"].into_iter().find(|field| !owner["spec"][field].is_null());
    field!["spec", named.unwrap_or("path")]
}
