//! Needs inferred from RBAC: the bindings that a Job's ServiceAccount uses, and which workload is a kind's controller.

use foldhash::HashMap;

use super::{Need, NeedCause, NeedFinder, plural};
use crate::base::order::Order;
use crate::manifest::{Fields, Object, field};
use crate::model::release::pods::{Pods, script};
use crate::model::release::{Id, Release, Scoped, is_built_in};

const RBAC: &str = "rbac.authorization.k8s.io";

pub struct RbacIndex<'a> {
    /// By the name of the service account.
    bindings: Scoped<'a, &'a str>,
    /// The workloads that may update a resource, by API group and resource. Long-running workloads come first.
    /// Of those that share a role, only one more than `MAX_PROVIDERS` are listed.
    writers: HashMap<(&'a str, &'a str), Vec<Id>>,
}

impl<'a> RbacIndex<'a> {
    pub fn of(release: &Release<'a>) -> Self {
        let mut access = Self { bindings: Scoped::default(), writers: HashMap::default() };
        for (id, binding) in release.of_kind(RBAC, "RoleBinding").chain(release.of_kind(RBAC, "ClusterRoleBinding")) {
            for subject in binding["subjects"].items().iter().filter(|subject| subject.at("kind") == "ServiceAccount") {
                let namespace = subject.at("namespace").as_str().or(release.namespace(id));
                access.bindings.insert(subject.at("name").text(), namespace, id);
            }
        }
        let mut workloads: Vec<(Id, Pods)> =
            release.each().filter_map(|(id, object)| Some((id, Pods::of(object)?))).collect();
        workloads.order_by_key(|(_, pods)| pods.run_once());
        let mut holders: HashMap<Id, usize> = HashMap::default();
        for (id, pods) in workloads {
            let bindings = access.bindings.get(&pods.service_account(), release.namespace(id));
            let roles = bindings.into_iter().flat_map(|binding| roles(release, binding));
            let has_few_holders = |role: &Id| {
                *holders.entry(*role).and_modify(|earlier| *earlier += 1).or_default() <= super::MAX_PROVIDERS
            };
            for rule in roles.filter(has_few_holders).flat_map(|role| release.object(role)["rules"].items()) {
                if !rule.at("verbs").texts().any(|verb| matches!(verb, "update" | "patch" | "*")) {
                    continue;
                }
                for resource in rule.at("resources").texts() {
                    for group in rule.at("apiGroups").texts() {
                        access.writers.entry((group, resource)).or_default().push(id);
                    }
                }
            }
        }
        access
    }

    /// The workloads that may change a resource, such as `secrets` or `widgets/status`.
    pub fn writers(&self, group: &'a str, resource: &'a str) -> &[Id] {
        self.writers.get(&(group, resource)).map_or(&[], Vec::as_slice)
    }

    /// The long-running workloads among [`Self::writers`]. Stops once there are more than `MAX_PROVIDERS`.
    pub fn operators(&self, release: &Release, group: &str, resource: &str) -> Vec<Id> {
        let serves = |id: &Id| Pods::of(release.object(*id)).is_some_and(|pods| !pods.run_once());
        let writers = self.writers.get(&(group, resource)).into_iter().flatten().copied();
        writers.take_while(serves).take(super::MAX_PROVIDERS + 1).collect()
    }
}

/// Each resource and verb that a role grants.
fn rights(role: &Object) -> impl Iterator<Item = (&str, &str)> {
    let rules = role["rules"].items().iter();
    rules.flat_map(|rule| {
        rule["resources"].texts().flat_map(move |resource| rule["verbs"].texts().map(move |verb| (resource, verb)))
    })
}

fn roles(release: &Release, binding: Id) -> Vec<Id> {
    let role = &release.object(binding)["roleRef"];
    let namespace = release.namespace(binding).filter(|_| role["kind"] == "Role");
    release.find(RBAC, role["kind"].text(), role["name"].text(), namespace)
}

impl NeedFinder<'_, '_> {
    /// A run-once pod is assumed to need the bindings of its ServiceAccount.
    pub(super) fn rights(&self, id: Id, pods: Pods) -> Option<Need> {
        if !pods.run_once() || pods.spec()["automountServiceAccountToken"] == false {
            return None;
        }
        let bindings = self.access.bindings.get(&pods.service_account(), self.release.namespace(id));
        let need = Need::ready(pods.path(field!["serviceAccountName"]), "gets its rights from", bindings);
        Some(need.only_if("it calls the Kubernetes API"))
    }

    /// A permission that this revision adds to a role, for a resource that the Job's script names.
    pub(super) fn new_right(&self, id: Id, pods: Pods) -> Option<Need> {
        let release = self.release;
        if !release.is_upgrade() || !pods.run_once() {
            return None;
        }
        let line = pods.containers().map(|(_, _, container)| script(container)).collect::<Vec<String>>().join(" ");
        let is_named = |resource: &str| {
            line.contains(resource.trim_end_matches('s'))
                || resource == "customresourcedefinitions" && line.contains("crd")
        };
        let bindings = self.access.bindings.get(&pods.service_account(), release.namespace(id));
        bindings.into_iter().flat_map(|binding| roles(release, binding)).find_map(|role| {
            let old = release.previous(role)?;
            let had = |resource: &str, verb: &str| {
                rights(old).any(|(it, how)| (it == resource || it == "*") && (how == verb || how == "*"))
            };
            let (resource, verb) =
                rights(release.object(role)).find(|&(resource, verb)| is_named(resource) && !had(resource, verb))?;
            let verb = format!("needs the new right to {verb} {resource} from");
            let need = Need::applied(pods.path(field!["serviceAccountName"]), verb, vec![role]);
            Some(need.caused_by(NeedCause::NewKey).only_if("it uses that right"))
        })
    }

    pub(super) fn role(&self, id: Id) -> Option<Need> {
        let object = self.release.object(id);
        (object.kind().ends_with("RoleBinding") && object.group() == RBAC)
            .then(|| Need::applied(field!["roleRef"], "grants", roles(self.release, id)))
    }

    /// The controller that writes the object's status. It need only be applied, since it may report before it is ready.
    pub(super) fn controller(&self, id: Id) -> Option<Need> {
        let object = self.release.object(id);
        if self.access.writers.is_empty() || (is_built_in(object.group()) && object.kind() != "Ingress") {
            return None;
        }
        let writers =
            self.access.operators(self.release, object.group(), &format!("{}/status", plural(self.release, id)));
        let need = Need::applied(field!["kind"], "gets its status from", writers);
        Some(need.only_if("no other controller for its kind is running"))
    }
}
