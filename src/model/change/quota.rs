//! Do the namespace's quotas and limit ranges admit the object, and its pods?

use foldhash::HashMap;
use serde_json::Value;

use super::namespace::{Constraint, NamespaceConstraints};
use super::resources::{Bound, exceeds, quantity, shown};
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
}

impl Budget<'_> {
    /// The least that is taken once the release is in place.
    pub fn taken(&self) -> f64 {
        self.others + self.own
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
        Some(("limits", resource)) => Some((Bound::Limit, resource)),
        _ => matches!(key, "cpu" | "memory" | "ephemeral-storage").then_some((Bound::Request, key)),
    }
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
    fn lasting_charge(&self, object: &Object, key: &str) -> f64 {
        let spec = &object["spec"];
        let claim = |spec: &Value| match key {
            "persistentvolumeclaims" | "count/persistentvolumeclaims" => 1.0,
            "requests.storage" => quantity(&spec["resources"]["requests"]["storage"]).unwrap_or(0.0),
            _ => 0.0,
        };
        match (Pods::of(object), object.api_version(), object.kind()) {
            (Some(pods), ..) if pods.start_at_once() && !pods.run_once() && pods.are_as_written() => {
                let claims: f64 = spec["volumeClaimTemplates"].items().iter().map(|it| claim(&it["spec"])).sum();
                (self.charge(pods, key) + claims) * pods.replicas() as f64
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
                share.total += namespace.lasting_charge(object, key);
                share.up_to.insert(id, share.total);
            }
        }
        // What this revision drops is given back, so the previous one is counted whole.
        for old in self.release.previous_objects() {
            let name = old.namespace().or(self.release.unit.namespace.as_deref());
            let namespace = self.namespaces.peek(&name).unwrap_or_default();
            for (key, share) in usage.0.get_mut(&name).into_iter().flatten() {
                share.previous += namespace.lasting_charge(old, key);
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
                    None => namespace.lasting_charge(holder, key),
                };
            }
        }
        usage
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
                Some(Budget { quota, key, hard: quantity(hard)?, used, others, own: share.total, previous, up_to })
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
            let obstacle =
                self.overdraft(budget, namespace.lasting_charge(object, budget.key), ObstacleKind::Validity)?;
            Some(obstacle.on(Occasion::Creation).perhaps_if((!is_sure(budget)).then_some("they all exist at once")))
        })
    }

    /// For the object with whose `charge` the release first passes the quota.
    fn overdraft(&self, budget: &Budget, charge: f64, question: ObstacleKind) -> Option<Obstacle> {
        let tips = |besides: f64| {
            let with_it = besides + budget.up_to;
            charge > 0.0
                && exceeds(with_it, budget.hard)
                && (!exceeds(with_it - charge, budget.hard) || budget.up_to <= charge)
        };
        let obstacle = |besides: f64| {
            let wanted = shown(budget.key, besides + budget.own);
            let cause = format!("{}, and with this release {wanted} would be taken", budget.allows());
            budget.refuses(Obstacle::new(question, field!["kind"], "over the quota", cause))
        };
        if tips(budget.others) {
            return Some(obstacle(budget.others));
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
            if !pods.run_once() {
                let charge = namespace.lasting_charge(self.release.object(id), budget.key);
                return self.overdraft(budget, charge, ObstacleKind::Admission);
            }
            let charge = namespace.charge(pods, budget.key);
            let (least, most) = (budget.others + budget.own.min(budget.previous), budget.taken());
            if charge <= 0.0 || !exceeds(most + charge, budget.hard) {
                return None;
            }
            let [taken, wanted] = [most, charge].map(|amount| shown(budget.key, amount));
            let cause = format!("{}, of which {taken} is taken, and its pod wants {wanted}", budget.allows());
            let obstacle =
                budget.refuses(Obstacle::new(ObstacleKind::Admission, pods.path(field![]), "over the quota", cause));
            Some(if exceeds(budget.others + charge, budget.hard) {
                obstacle
            } else if exceeds(least + charge, budget.hard) {
                obstacle.on(Occasion::UpgradeHook)
            } else {
                obstacle.only_if("the release's other pods are there first")
            })
        };
        if unstated.is_empty() { budgets.iter().filter_map(too_much).collect() } else { unstated }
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

    pub(super) fn limit_ranges(&self, id: Id, pods: Pods) -> Option<Obstacle> {
        let namespace = self.namespace_of(id);
        namespace.limit_ranges.iter().find_map(|range| {
            let (field, breach) = range.object["spec"]["limits"].items().iter().find_map(|item| {
                if item["type"] == "Pod" {
                    let amount = |bound, resource: &str| Some(namespace.demand(pods, bound, resource));
                    return Some((field![], format!("each has {}", breach(item, amount)?)));
                }
                pods.containers().filter(|_| item["type"] == "Container").find_map(|(list, position, container)| {
                    let breach = breach(item, |bound, resource| namespace.amount(container, bound, resource))?;
                    Some((field![list, position, "resources"], format!("`{}` has {breach}", container["name"].text())))
                })
            })?;
            let cause = format!("{} refuses its pods, since {breach}", range.object);
            let obstacle = Obstacle::new(ObstacleKind::Admission, pods.path(field), "out of range", cause)
                .perhaps_if(self.unless_mutated())
                .help("State requests and limits that are within the range, or widen it.");
            Some(range.imposes(obstacle, field!["spec", "limits"], "the range"))
        })
    }
}

/// How the amounts of a container or a pod break one item of a limit range.
fn breach(item: &Value, amount: impl Fn(Bound, &str) -> Option<f64>) -> Option<String> {
    let mut named = ["max", "min", "default", "maxLimitRequestRatio"].iter().flat_map(|key| item[key].entries());
    named.find_map(|(resource, _)| {
        let stated = |bound| amount(bound, resource).filter(|amount| *amount > 0.0);
        let (request, limit, of_range) =
            (stated(Bound::Request), stated(Bound::Limit), |key| quantity(&item[key][resource]));
        let ratio = limit.zip(request).map(|(limit, request)| limit / request);
        let checks = [
            (limit.or(request), of_range("max"), "more", "than the range allows"),
            (of_range("min"), request, "less", "than the range demands"),
            (request, limit, "a request for", "above its default limit"),
            (ratio, of_range("maxLimitRequestRatio"), "a limit on", "too far above its request"),
        ];
        let broken = |(one, other, ..): &(Option<f64>, Option<f64>, &str, &str)| {
            one.zip(*other).is_some_and(|(one, other)| exceeds(one, other))
        };
        let (one, other, before, after) = checks.into_iter().find(broken)?;
        let [one, other] =
            [one?, other?].map(|amount| shown(if before == "a limit on" { "" } else { resource }, amount));
        Some(format!("{before} {resource} {after} ({one} against {other})"))
    })
}
