//! Checks an object and its pods against the namespace's ResourceQuotas.

use foldhash::HashMap;
use serde_json::Value;

use super::namespace::{Constraint, NamespaceConstraints};
use super::nodes::NodeIndex;
use super::resources::{Bound, exceeds, quantity, shown};
use super::rollout::{max_unavailable, scaled};
use super::{Obstacle, ObstacleFinder, ObstacleKind, Occasion};
use crate::manifest::{Fields, Object, field};
use crate::model::release::Id;
use crate::model::release::pods::Pods;

/// What the release takes of each quota's resources for as long as it is installed, by namespace and resource.
#[derive(Default)]
pub(super) struct Usage<'a>(HashMap<Option<&'a str>, HashMap<String, Share>>);

#[derive(Default)]
struct Share {
    total: f64,
    previous: f64,
    /// What its live pods and claims take, which after a failed rollout or hook is more than its manifests ask for.
    held: f64,
    /// The part of `total` that is for the pods within each workload's `maxUnavailable`.
    spare: f64,
    /// This revision frees what an unknown number of pods took, so `previous` may be too low.
    frees_unknown: bool,
    /// For each object that takes some, the total with it and those before it.
    up_to: HashMap<Id, f64>,
}

/// One resource of one quota, and what is known to be taken of it.
pub(super) struct Budget<'n> {
    pub quota: &'n Constraint,
    pub key: &'n str,
    pub hard: f64,
    /// What the quota counts today, where the facts say.
    used: f64,
    /// The least that others than this release take.
    others: f64,
    own: f64,
    previous: f64,
    /// What the release takes with the object at hand and those before it.
    up_to: f64,
    spare: f64,
    frees_unknown: bool,
}

impl Budget<'_> {
    /// The least that is taken once the release is in place.
    pub fn taken(&self) -> f64 {
        self.others + self.own
    }

    /// How much more the release takes than its previous revision did.
    pub fn growth(&self) -> f64 {
        self.own - self.previous
    }

    /// The condition on a refusal that rests on what others take, if some of that may be the release's own.
    pub fn doubt(&self) -> Option<&'static str> {
        (self.frees_unknown && self.others > 0.0)
            .then_some("the pods that this revision shrinks or drops free too little")
    }

    pub fn allows(&self) -> String {
        format!("{} allows {} of `{}`", self.quota.object, shown(self.key, self.hard), self.key)
    }

    fn refuses(&self, obstacle: Obstacle) -> Obstacle {
        let obstacle = obstacle.help("Ask for less, or raise the quota.");
        self.quota.imposes(obstacle, field!["spec", "hard", self.key], "the quota")
    }
}

/// The request or limit that a quota's key counts.
fn counted(key: &str) -> Option<(Bound, &str)> {
    match key.split_once('.') {
        Some(("requests", resource)) if resource != "storage" => Some((Bound::Request, resource)),
        // A quota accepts a key for the limit of an extended resource or of huge pages, but never counts it.
        Some(("limits", resource @ ("cpu" | "memory" | "ephemeral-storage"))) => Some((Bound::Limit, resource)),
        _ => matches!(key, "cpu" | "memory" | "ephemeral-storage").then_some((Bound::Request, key)),
    }
}

/// The least number of pods that a workload runs.
fn pod_count(object: &Object, pods: Pods, nodes: &NodeIndex) -> u64 {
    if object.kind() == "DaemonSet" { nodes.sure_daemons(pods.spec()) } else { pods.replicas() }
}

impl NamespaceConstraints {
    /// What one pod takes of a quota's key.
    pub fn charge(&self, pods: Pods, key: &str) -> f64 {
        match counted(key) {
            Some((bound, resource)) => self.demand(pods, bound, resource),
            None => f64::from(matches!(key, "pods" | "count/pods")),
        }
    }

    /// What an object takes of a quota's key for as long as it exists.
    fn lasting_charge(&self, object: &Object, key: &str, nodes: &NodeIndex) -> f64 {
        let is_deployed = |events: &str| events.contains("install") || events.contains("upgrade");
        if !object.annotation("helm.sh/hook").is_none_or(is_deployed) {
            return 0.0;
        }
        let spec = &object["spec"];
        let claim = |spec: &Value| match key {
            "persistentvolumeclaims" | "count/persistentvolumeclaims" => 1.0,
            "requests.storage" => quantity(&spec["resources"]["requests"]["storage"]).unwrap_or(0.0),
            _ => 0.0,
        };
        match (Pods::of(object), object.api_version(), object.kind()) {
            (Some(pods), ..) if pods.start_at_once() && !pods.run_once() && pods.are_as_written() => {
                let claims: f64 = spec["volumeClaimTemplates"].items().iter().map(|it| claim(&it["spec"])).sum();
                (self.charge(pods, key) + claims) * pod_count(object, pods, nodes) as f64
            }
            (_, "v1", "PersistentVolumeClaim") => claim(spec),
            (_, "v1", "Service") if key == "services.loadbalancers" => f64::from(spec["type"] == "LoadBalancer"),
            (_, "v1", "Service") if key == "services.nodeports" && spec["type"] == "NodePort" => {
                spec["ports"].items().len() as f64
            }
            (_, "v1", kind @ ("Service" | "Secret" | "ConfigMap")) => {
                let singular = key.trim_start_matches("count/").strip_suffix('s');
                f64::from(singular.is_some_and(|singular| singular.eq_ignore_ascii_case(kind)))
            }
            _ => 0.0,
        }
    }

    /// The part of [`Self::lasting_charge`] that is for the pods within the workload's `maxUnavailable`.
    fn spare_charge(&self, object: &Object, key: &str, nodes: &NodeIndex) -> f64 {
        let Some(pods) = Pods::of(object) else { return 0.0 };
        let daemons = &object["spec"]["updateStrategy"]["rollingUpdate"]["maxUnavailable"];
        let spare = match object.kind() {
            "DaemonSet" if daemons.is_null() => Some(1),
            "DaemonSet" => scaled(daemons, pod_count(object, pods, nodes), f64::ceil),
            _ => max_unavailable(object),
        };
        (self.charge(pods, key) * spare.unwrap_or(0) as f64).min(self.lasting_charge(object, key, nodes))
    }

    /// A quota with scopes counts only some pods, and is left out.
    fn plain_quotas(&self) -> impl Iterator<Item = &Constraint> {
        let is_plain = |spec: &Value| spec["scopes"].items().is_empty() && spec["scopeSelector"].is_null();
        self.quotas.iter().filter(move |quota| is_plain(&quota.object["spec"]))
    }

    fn keys(&self) -> indexmap::IndexSet<&String> {
        self.plain_quotas().flat_map(|quota| quota.object["spec"]["hard"].entries()).map(|(key, _)| key).collect()
    }
}

impl<'a> ObstacleFinder<'_, 'a> {
    fn tally(&self) -> Usage<'a> {
        let mut usage = Usage::default();
        for (id, object) in self.release.each() {
            let namespace = self.namespace_of(id);
            for key in namespace.keys() {
                let share = usage.0.entry(self.release.namespace(id)).or_default().entry(key.clone()).or_default();
                share.total += namespace.lasting_charge(object, key, &self.nodes);
                share.spare += namespace.spare_charge(object, key, &self.nodes);
                share.up_to.insert(id, share.total);
            }
        }
        // What this revision drops is given back, so the previous one is counted whole.
        for old in self.release.previous_objects() {
            let name = old.namespace().or(self.release.unit.namespace.as_deref());
            let namespace = self.namespaces.peek(&name).unwrap_or_default();
            for (key, share) in usage.0.get_mut(&name).into_iter().flatten() {
                share.previous += namespace.lasting_charge(old, key, &self.nodes);
                share.frees_unknown |= self.frees_unknown(&namespace, old, name, key);
            }
        }
        for holder in self.release.unit.live.iter().flat_map(|live| &live.quota_holders) {
            let Some((name, shares)) = usage.0.iter_mut().find(|(name, _)| **name == holder.namespace()) else {
                continue;
            };
            let namespace = self.namespaces.peek(name).unwrap_or_default();
            for (key, share) in shares {
                share.held += match Pods::of(holder) {
                    Some(pod) => namespace.charge(pod, key),
                    None => namespace.lasting_charge(holder, key, &self.nodes),
                };
            }
        }
        usage
    }

    /// Whether this revision shrinks or drops a workload whose number of pods the nodes or an autoscaler decide.
    fn frees_unknown(&self, namespace: &NamespaceConstraints, old: &Object, name: Option<&str>, key: &str) -> bool {
        let is_uncounted = old.group() == "apps" && old["spec"]["replicas"].is_null();
        Pods::of(old).filter(|_| is_uncounted).is_some_and(|old_pods| {
            let successors = self.release.find(old.group(), old.kind(), old.name(), name);
            let pods = successors.first().and_then(|&id| Pods::of(self.release.object(id)));
            let is_counted_now = successors.iter().any(|&id| !self.release.object(id)["spec"]["replicas"].is_null());
            is_counted_now || namespace.charge(old_pods, key) > pods.map_or(0.0, |pods| namespace.charge(pods, key))
        })
    }

    pub(super) fn budgets<'n>(&self, id: Id, namespace: &'n NamespaceConstraints) -> Vec<Budget<'n>> {
        let mut budgets = Vec::new();
        for quota in namespace.plain_quotas() {
            let (spec, usage) = (&quota.object["spec"], self.usage.get_or_init(|| self.tally()));
            budgets.extend(spec["hard"].entries().filter_map(|(key, hard)| {
                let share = usage.0.get(&self.release.namespace(id))?.get(key)?;
                let used = quantity(&spec["used"][key]).unwrap_or(0.0);
                let previous = if self.release.unit.previous.is_some() { share.previous } else { share.total };
                let (others, up_to) = ((used - previous.max(share.held)).max(0.0), *share.up_to.get(&id)?);
                Some(Budget {
                    quota,
                    key,
                    hard: quantity(hard)?,
                    used,
                    others,
                    own: share.total,
                    previous,
                    up_to,
                    spare: share.spare,
                    frees_unknown: share.frees_unknown && share.held <= 0.0,
                })
            }));
        }
        budgets
    }

    /// The quota on claims, Services and the like, which refuses the write itself.
    pub(super) fn object_quota(&self, id: Id) -> Option<Obstacle> {
        let object = self.release.object(id);
        if object.api_version() != "v1"
            || !matches!(object.kind(), "PersistentVolumeClaim" | "Service" | "Secret" | "ConfigMap")
        {
            return None;
        }
        let namespace = self.namespace_of(id);
        let budgets = self.budgets(id, &namespace);
        // Hooks come and go, and a new quota counts nothing until its controller has run.
        let is_sure = |budget: &Budget| budget.quota.id.is_none() && !matches!(object.kind(), "Secret" | "ConfigMap");
        budgets.iter().find_map(|budget| {
            let obstacle = self.overdraft(
                budget,
                namespace.lasting_charge(object, budget.key, &self.nodes),
                ObstacleKind::Validity,
            )?;
            Some(obstacle.on(Occasion::Creation).perhaps_if((!is_sure(budget)).then_some("they all exist at once")))
        })
    }

    /// For the object with whose `charge` the release first passes the quota.
    fn overdraft(&self, budget: &Budget, charge: f64, kind: ObstacleKind) -> Option<Obstacle> {
        let tips = |besides: f64| {
            let with_it = besides + budget.up_to;
            charge > 0.0
                && exceeds(with_it, budget.hard)
                && (!exceeds(with_it - charge, budget.hard) || budget.up_to <= charge)
        };
        let obstacle = |besides: f64| {
            let wanted = shown(budget.key, besides + budget.own);
            let cause = format!("{}, and with this release {wanted} would be taken", budget.allows());
            let spares_minimum = !exceeds(besides + budget.own - budget.spare, budget.hard);
            budget.refuses(Obstacle { spares_minimum, ..Obstacle::new(kind, field!["kind"], "over the quota", cause) })
        };
        if tips(budget.others) {
            return Some(
                obstacle(budget.others).perhaps_if(budget.doubt().filter(|_| !exceeds(budget.own, budget.hard))),
            );
        }
        let may_be_new = self.release.unit.previous.is_none() && !exceeds(budget.taken(), budget.hard);
        (may_be_new && tips(budget.used))
            .then(|| obstacle(budget.used).on(Occasion::Creation).only_if("the quota does not count it already"))
    }

    pub(super) fn pod_quota(&self, id: Id, pods: Pods) -> Vec<Obstacle> {
        let namespace = self.namespace_of(id);
        let budgets = self.budgets(id, &namespace);
        let unstated: Vec<Obstacle> = budgets.iter().filter_map(|it| self.unstated(&namespace, it, pods)).collect();
        let too_much = |budget: &Budget| {
            if pods.run_once() {
                return beside_workloads(budget, pods, namespace.charge(pods, budget.key));
            }
            let charge = namespace.lasting_charge(self.release.object(id), budget.key, &self.nodes);
            Vec::from_iter(self.overdraft(budget, charge, ObstacleKind::Admission))
        };
        if unstated.is_empty() { budgets.iter().flat_map(too_much).collect() } else { unstated }
    }

    /// A quota on CPU or memory refuses a pod in which any container leaves that open.
    fn unstated(&self, namespace: &NamespaceConstraints, budget: &Budget, pods: Pods) -> Option<Obstacle> {
        let (bound, resource) = counted(budget.key).filter(|(_, resource)| matches!(*resource, "cpu" | "memory"))?;
        let (list, position, container) = pods
            .containers()
            .find(|(_, _, it)| pods.spec()["resources"].is_null() && namespace.amount(it, bound, resource).is_none())?;
        let cause = format!(
            "{} counts `{}`, and so refuses its pods, whose container `{}` does not state that",
            budget.quota.object,
            budget.key,
            container["name"].text()
        );
        // A limit range of the cluster's would give a default, and only the facts can rule one out.
        let is_from_facts = budget.quota.object.source().is_none();
        let is_own = budget.quota.id.is_some();
        let obstacle = Obstacle::new(ObstacleKind::Admission, pods.path(field![list, position]), "no resources", cause)
            .perhaps_if((!is_from_facts && !is_own).then_some("no LimitRange gives it a default"))
            .perhaps_if(self.unless_mutated());
        let help =
            "Give each container requests and limits for what the quota counts, or add a LimitRange with defaults.";
        Some(budget.refuses(obstacle).help(help))
    }
}

/// The occasions on which a pod that runs once, and takes `charge`, finds too little of the quota left.
fn beside_workloads(budget: &Budget, pods: Pods, charge: f64) -> Vec<Obstacle> {
    let (least, most) = (budget.others + budget.own.min(budget.previous), budget.taken());
    if charge <= 0.0 || !exceeds(most + charge, budget.hard) {
        return Vec::new();
    }
    let [taken, wanted] = [most, charge].map(|amount| shown(budget.key, amount));
    let cause = format!("{}, of which {taken} is taken, and its pod wants {wanted}", budget.allows());
    let obstacle = Obstacle::new(ObstacleKind::Admission, pods.path(field![]), "over the quota", cause);
    let obstacle = budget.refuses(obstacle).perhaps_if(budget.doubt());
    if exceeds(budget.others + charge, budget.hard) {
        return vec![obstacle];
    }
    let mut found = Vec::new();
    if !exceeds(most, budget.hard) && !budget.quota.is_dropped {
        found.push(obstacle.clone().on(Occasion::PostHook));
    }
    if exceeds(least + charge, budget.hard) {
        found.push(obstacle.on(Occasion::UpgradeHook));
    } else {
        found.push(obstacle.only_if("the release's other pods are there first"));
    }
    found
}
