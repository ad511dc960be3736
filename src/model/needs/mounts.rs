//! Needs from a pod's spec: volumes, environment, ServiceAccount, classes, pull secrets and affinity.

use serde_json::Value;

use super::{Need, NeedCause, NeedFinder};
use crate::manifest::{Fields, field};
use crate::model::release::pods::Pods;
use crate::model::release::references::{POD_CLASSES, PodReference, has_key};
use crate::model::release::{Id, selector};

impl NeedFinder<'_, '_> {
    pub(super) fn mounts(&self, id: Id, pods: Pods) -> Vec<Need> {
        let (namespace, spec) = (self.release.namespace(id), pods.spec());
        let mut needs: Vec<Need> =
            pods.references().into_iter().map(|reference| self.referred(id, reference)).collect();
        for (key, group, kind) in POD_CLASSES {
            if let Some(name) = spec[key].as_str() {
                needs.push(self.named(pods.path(field![key]), "runs under", group, kind, name, None));
            }
        }
        for (index, secret) in spec["imagePullSecrets"].items().iter().enumerate() {
            let path = pods.path(field!["imagePullSecrets", index]);
            let need = self.named(path, "pulls its images with", "", "Secret", secret["name"].text(), namespace);
            needs.push(need.only_if("its images are private"));
        }
        needs.extend(self.affinity_needs(id, pods));
        needs
    }

    /// Needs from required pod affinity. The scheduler waives a term for the first pod that matches it itself.
    fn affinity_needs(&self, id: Id, pods: Pods) -> Vec<Need> {
        let field = field!["affinity", "podAffinity", "requiredDuringSchedulingIgnoredDuringExecution"];
        let terms = field.find(pods.spec()).map_or(&[][..], Fields::items).iter().enumerate();
        let need = |(index, term): (usize, &Value)| {
            let is_local = term["namespaces"].items().is_empty() && term["namespaceSelector"].is_null();
            let is_of_others = !selector::matches(&term["labelSelector"], |key| pods.label(key));
            (is_local && is_of_others).then(|| {
                let others = self.release.selected(&term["labelSelector"], self.release.namespace(id));
                Need::applied(pods.path(field.join(field![index])), "must run beside a pod of", others)
                    .only_if("no other pod has those labels")
            })
        };
        terms.filter_map(need).collect()
    }

    fn referred(&self, id: Id, PodReference { field, verb, kind, name, keys }: PodReference) -> Need {
        let (release, namespace) = (self.release, self.release.namespace(id));
        let need = self.named(field, verb, "", kind, name, namespace);
        if need.providers.is_empty() && release.look_up("", kind, name, namespace).is_none() {
            let writers = self.writers.makers(kind, name, None).into_iter().filter(|&writer| writer != id).collect();
            let need = Need::ready(need.field, format!("{verb} {kind}/{name}, which is made by"), writers);
            return need.caused_by(NeedCause::Work).only_if("nothing else makes that");
        }
        let olds = release.previous_named("", kind, name, namespace);
        let is_new = |key: &&str| {
            !olds.is_empty()
                && !olds.iter().any(|old| has_key(old, key))
                && need.providers.iter().any(|&provider| has_key(release.object(provider), key))
        };
        match keys.into_iter().find(is_new) {
            Some(key) => Need { verb: format!("needs the new key `{key}` of"), cause: NeedCause::NewKey, ..need },
            None => need,
        }
    }
}
