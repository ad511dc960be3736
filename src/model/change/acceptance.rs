//! Is the object valid? It is judged by the schema of its kind.

use std::sync::Arc;

use super::validation::{Standard, Violation, ViolationKind, is_patch, violations};
use super::{Obstacle, ObstacleFinder};
use crate::catalog::schema::{FieldSchema, ServedKind};
use crate::manifest::{FieldPath, Fields, Object, field};
use crate::model::finding::Label;
use crate::model::release::{Id, Release, is_built_in};

/// What is in sight of one API version and kind.
pub(super) struct KindSchemas {
    served: Option<&'static ServedKind>,
    /// The CRDs that the cluster may have, each with its schema for that version if it has one. An object is refused
    /// only if all of them refuse it.
    crds: Vec<(Object, Option<Arc<FieldSchema>>)>,
    /// They only lie in the same repository, and nothing shows that they go to the same cluster.
    are_crds_presumed: bool,
}

impl ObstacleFinder<'_, '_> {
    pub(super) fn invalid(&self, id: Id) -> Vec<Obstacle> {
        let object = self.release.object(id);
        let schemas = self.schemas.get(&(object.api_version(), object.kind()), || Arc::new(self.schemas_of(object)));
        let crds: Vec<&Object> = schemas.crds.iter().map(|(crd, _)| crd).collect();
        let mut found = match self.unserved(id, &crds) {
            Some(unserved) => vec![unserved],
            None => self.against_schema(id, &schemas),
        };
        if schemas.are_crds_presumed && !crds.is_empty() {
            let doubt = |obstacle: Obstacle| {
                let is_by_crd = !is_in_metadata(&obstacle.field);
                obstacle.perhaps_if(is_by_crd.then_some("the cluster has the CRD that is in this repository"))
            };
            found = found.into_iter().map(doubt).collect();
        }
        found.extend(is_built_in(object.group()).then(|| super::size::too_much_data(object)).flatten());
        if !found.is_empty() && is_patch(object) {
            found.clear();
        }
        found
    }

    fn schemas_of(&self, object: &Object) -> KindSchemas {
        let (release, group, kind) = (self.release, object.group(), object.kind());
        let mut crds: Vec<&Object> = Vec::new();
        if !is_built_in(group) {
            crds.extend(release.own_crds(group, kind).iter().map(|&id| release.object(id)));
            for others in [&release.unit.other_objects, &release.settings.crds] {
                if release.own_crd(group, kind).is_none() {
                    crds.extend(others.crds(group, kind));
                }
            }
        }
        let with_schema =
            |crd: &Object| (crd.clone(), release.settings.catalog.custom_schemas.of(crd, object.version()));
        let is_given = release.settings.crds.crds(group, kind).next().is_some();
        KindSchemas {
            are_crds_presumed: !is_given && release.own_crd(group, kind).is_none() && !release.unit.has_owner(),
            served: ServedKind::find(object.api_version(), kind),
            crds: crds.into_iter().map(with_schema).collect(),
        }
    }

    fn against_schema(&self, id: Id, schemas: &KindSchemas) -> Vec<Obstacle> {
        let (release, object) = (self.release, self.release.object(id));
        let is_custom = !is_built_in(object.group());
        let judge = |schema: Option<&FieldSchema>, is_namespaced: bool| {
            let kubernetes_minor = release.kubernetes_minor();
            let found = violations(object, Standard { schema, is_custom, is_namespaced, kubernetes_minor });
            found.into_iter().filter_map(|violation| self.weigh(id, violation)).collect::<Vec<Obstacle>>()
        };
        if !schemas.crds.is_empty() {
            let by_crd = |(crd, schema): &(Object, Option<Arc<FieldSchema>>)| {
                let found = judge(schema.as_deref(), crd["spec"]["scope"] == "Namespaced").into_iter();
                found.map(|obstacle| with_crd(obstacle, crd)).collect::<Vec<Obstacle>>()
            };
            let mut verdicts = schemas.crds.iter().map(by_crd);
            let mut found = verdicts.next().unwrap_or_default();
            while let Some(other) = verdicts.next().filter(|_| !found.is_empty()) {
                found.retain(|obstacle| other.iter().any(|it| it.field == obstacle.field));
            }
            return found;
        }
        match schemas.served.and_then(|served| Some((served.schema()?, served.is_namespaced == Some(true)))) {
            Some((schema, is_namespaced)) => {
                let doubt = |obstacle: Obstacle| {
                    let is_by_crd = is_custom && !is_in_metadata(&obstacle.field);
                    obstacle.perhaps_if(is_by_crd.then_some("the cluster's CRD is like the one that waitlint knows"))
                };
                judge(Some(schema), is_namespaced).into_iter().map(doubt).collect()
            }
            // An unknown kind may be no cluster's, or that of an aggregated API with its own rules for names.
            None if is_custom && release.entry(id).is_some() => judge(None, !release.is_cluster_scoped(id)),
            None => Vec::new(),
        }
    }
}

/// What a CRD that is not in the deploy, such as the previous revision's, makes of a custom resource.
pub fn refusals_by_crd(release: &Release, id: Id, crd: &Object) -> Vec<Obstacle> {
    let object = release.object(id);
    let schema = release.settings.catalog.custom_schemas.of(crd, object.version());
    let standard =
        Standard { schema: schema.as_deref(), is_custom: true, is_namespaced: false, kubernetes_minor: None };
    let found = violations(object, standard).into_iter().filter(|it| it.kind != ViolationKind::Absence);
    super::served::unserved_version(object, &[crd], "its")
        .into_iter()
        .chain(found.map(Violation::into_obstacle))
        .collect()
}

fn is_in_metadata(field: &FieldPath) -> bool {
    field.0.starts_with(&field!["metadata"].0)
}

fn with_crd(obstacle: Obstacle, crd: &Object) -> Obstacle {
    if crd.source().is_none() || is_in_metadata(&obstacle.field) {
        return obstacle;
    }
    obstacle.related(Label::new(crd, field!["metadata", "name"], "its CRD"))
}

/// Whether server-side apply of `new` over `old` leaves a `rollingUpdate` beside `type: Recreate`, and so is refused.
///
/// It removes only what the applier once stated. With `rollingUpdate: null` it keeps each setting that was defaulted.
pub fn keeps_defaulted_strategy(old: &Object, new: &Object) -> bool {
    let [before, after] = [old, new].map(|object| &object["spec"]["strategy"]);
    let stated = before["rollingUpdate"].entries().filter(|(_, value)| !value.is_null()).count();
    new.is("apps", "Deployment")
        && after["type"] == "Recreate"
        && before["type"] != "Recreate"
        && stated < if after.get("rollingUpdate").is_some() { 2 } else { 1 }
}
