//! From an owner's recipes to the objects that its controller applies.

use foldhash::HashSet;
use serde_json::Value;

use super::owner::{ObjectName, Owner, OwnerKind};
use super::resolve::substitute::substitute;
use super::resolve::{PATCH_FIELDS, Resolution, kustomization_of};
use crate::manifest::{Fields, Object};
use crate::model::gap::{Cause, Loss};
use crate::render::{Recipe, Rendered, Renderer, kustomize};
use crate::waiter::flux::Controller;

pub fn rendered(renderer: &Renderer, owner: &Owner, resolution: &Resolution, controller: &Controller) -> Rendered {
    let mut all = Rendered { objects: resolution.generated.clone(), ..Rendered::default() };
    all.gaps.clone_from(&resolution.gaps);
    all.stand_ins.clone_from(&resolution.stand_ins);
    for recipe in &resolution.recipes {
        let part = Rendered::clone(&renderer.render(recipe));
        if recipe.chart().is_some() && part.objects.is_empty() && !part.unseen_charts.is_empty() {
            // Missing values are beside the point while the chart itself is missing.
            all.gaps.retain(|gap| gap.loss != Loss::Values || gap.absent.is_some());
        }
        all.append(part);
    }
    if resolution.recipes.iter().filter_map(Recipe::chart).any(|chart| chart.lacks_values) {
        all.refusal = None;
    }
    if let Some(post_build) = &resolution.post_build {
        substitute(&mut all, post_build);
    }
    let finish = |rendered: &mut Rendered| match owner.kind {
        OwnerKind::Application => keep_last_of_each(&mut rendered.objects, resolution.namespace.as_deref()),
        _ if rendered.objects.is_empty() => {}
        _ => {
            for settings in owner.spec()["postRenderers"].items() {
                post_render(renderer, rendered, &settings["kustomize"], controller.patches_hooks(owner.spec()));
            }
            add_common_metadata(&mut rendered.objects, &owner.spec()["commonMetadata"]);
        }
    };
    finish(&mut all);
    if let Some(upgrade) = &mut all.on_upgrade {
        finish(upgrade);
    }
    all
}

/// Where two sources of an Application give the same object, the last one counts.
fn keep_last_of_each(objects: &mut Vec<Object>, namespace: Option<&str>) {
    let mut seen = HashSet::default();
    objects.reverse();
    objects.retain(|object| {
        object.name().is_empty() || seen.insert((object.group().to_owned(), ObjectName::of(object, namespace)))
    });
    objects.reverse();
}

fn post_render(renderer: &Renderer, rendered: &mut Rendered, settings: &Value, patches_hooks: bool) {
    let is_passed_over = |object: &Object| !patches_hooks && object.annotation("helm.sh/hook").is_some();
    let (hooks, objects): (Vec<_>, Vec<_>) = rendered.objects.drain(..).partition(is_passed_over);
    let mut patched = kustomize::transform(renderer, &objects, &kustomization_of(settings, &PATCH_FIELDS));
    // A patch may well fit what the chart gives with all its values and dependencies.
    if !rendered.gaps.is_empty() || !rendered.stand_ins.is_empty() {
        for gap in patched.gaps.iter_mut().filter(|gap| gap.cause == Cause::Malformed) {
            gap.cause = Cause::Values;
        }
    }
    rendered.append(patched);
    rendered.objects.extend(hooks);
}

/// Flux's `commonMetadata`, which reaches each object's own metadata and no pod template.
fn add_common_metadata(objects: &mut [Object], common: &Value) {
    for object in objects.iter_mut().filter(|_| common.is_object()) {
        let mut value = object.value().clone();
        for part in ["labels", "annotations"] {
            kustomize::add_pairs(&mut value, &format!("metadata/{part}"), true, &common[part]);
        }
        *object = object.with_value(value);
    }
}
