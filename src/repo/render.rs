//! Decides which values each chart is rendered with, and renders it.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::chart::{self, Metadata};
use super::helm::Helm;
use super::progress::Progress;
use super::{Provenance, Request, paths};
use crate::manifest::Object;
use crate::model::finding::Unchecked;
use crate::model::release::Unit;
use crate::repo::tree::{ChartRequest, Charts};

#[derive(Default)]
pub struct Rendered {
    pub units: Vec<(Unit, Provenance)>,
    pub unchecked: Vec<Unchecked>,
}

/// A unit for each set of values. `owner` is the object of `--flux-object`.
pub fn chart(folder: &Path, request: &Request, owner: Option<&Object>, helm: &Helm, progress: &Progress) -> Rendered {
    let metadata = Metadata::of(folder);
    if metadata.is_library() {
        return Rendered::default();
    }
    let release = owner.filter(|owner| owner.kind() == "HelmRelease");
    let base = ChartRequest {
        chart: folder.to_owned(),
        release: release.map_or_else(|| metadata.release_name().to_owned(), release_name),
        namespace: owner.and_then(target_namespace).unwrap_or("default").to_owned(),
        value_files: request.values.clone(),
        values: release.map(|release| release["spec"]["values"].clone()).unwrap_or_default(),
        set: request.set.clone(),
        include_crds: true,
        ..ChartRequest::default()
    };
    let tests = if request.values.is_empty() && release.is_none() { chart::test_values(folder) } else { Vec::new() };
    let named =
        request.targets.iter().filter(|file| chart::is_optional_values(folder, file) && !request.values.contains(file));
    let variants: Vec<Option<&PathBuf>> = [None].into_iter().chain(tests.iter().chain(named).map(Some)).collect();

    progress.expect(variants.len());
    let render = |values: &Option<&PathBuf>| {
        let mut call = base.clone();
        call.value_files.extend(values.cloned());
        progress.step(&paths::name(folder), || helm.render(&call))
    };
    let outcomes: Vec<_> = variants.par_iter().map(render).collect();
    let all_variants_render = outcomes.iter().skip(1).all(Result::is_ok);
    let exhaustive = !tests.is_empty() && request.set.is_empty() && all_variants_render;
    // A chart may require values. Its own files for testing are then the way to render it.
    let defaults_may_fail = outcomes.iter().skip(1).any(Result::is_ok);

    let mut rendered = Rendered::default();
    for (values, outcome) in variants.into_iter().zip(outcomes) {
        match outcome {
            Ok(super::chart_request::Rendering { objects, .. }) => {
                let inside = values.map(|file| format!(" ({})", paths::relative(file, folder).display()));
                let name = paths::name(folder) + &inside.unwrap_or_default();
                let unit = Unit { name, objects, namespace: Some(base.namespace.clone()), ..Unit::default() };
                let provenance = Provenance::Chart { folder: folder.to_owned(), values: values.cloned(), exhaustive };
                rendered.units.push((unit, provenance));
            }
            Err(_) if values.is_none() && defaults_may_fail => {}
            Err(unchecked) if rendered.unchecked.iter().any(|told| told.reason == unchecked.reason) => {}
            Err(unchecked) => rendered.unchecked.push(unchecked),
        }
    }
    rendered
}

/// As helm-controller names it.
fn release_name(release: &Object) -> String {
    match (release["spec"]["releaseName"].as_str(), release["spec"]["targetNamespace"].as_str()) {
        (Some(name), _) => name.to_owned(),
        (None, Some(namespace)) => format!("{namespace}-{}", release.name()),
        (None, None) => release.name().to_owned(),
    }
}

/// Where a Flux object puts what names no namespace. A Kustomization's own namespace has no say in that.
pub fn target_namespace(owner: &Object) -> Option<&str> {
    owner["spec"]["targetNamespace"].as_str().or(owner.namespace().filter(|_| owner.kind() == "HelmRelease"))
}
