//! Finds rollouts that deadlock because no old pod may stop first, and the old pods hold what the new one needs.

use serde_json::{Value, json};

use super::comparison::is_same_template;
use super::placement::{exclusions, host_ports};
use super::resources::{exceeds, shown};
use super::{Obstacle, ObstacleFinder, ObstacleKind, Occasion};
use crate::base::text::count;
use crate::manifest::{Edit, Fields, Object, field};
use crate::model::release::Id;
use crate::model::release::pods::Pods;

/// An integer, or a percentage of `total` rounded by `round`. Null means the default, 25%.
pub(super) fn scaled(value: &Value, total: u64, round: fn(f64) -> f64) -> Option<u64> {
    let percent = if value.is_null() { Some("25") } else { value.text().strip_suffix('%') };
    value.as_u64().or_else(|| Some(round(percent?.parse::<f64>().ok()? * total as f64 / 100.0) as u64))
}

/// A Deployment's effective `maxUnavailable`. `None` for other kinds and for `Recreate`.
pub(super) fn max_unavailable(object: &Object) -> Option<u64> {
    let (strategy, replicas) = (&object["spec"]["strategy"], Pods::of(object)?.replicas());
    if !object.is("apps", "Deployment") || strategy["type"] == "Recreate" {
        return None;
    }
    let unavailable = scaled(&strategy["rollingUpdate"]["maxUnavailable"], replicas, f64::floor)?;
    let surge = scaled(&strategy["rollingUpdate"]["maxSurge"], replicas, f64::ceil)?;
    Some(if unavailable == 0 && surge == 0 { 1 } else { unavailable })
}

impl<'a> ObstacleFinder<'_, 'a> {
    pub(super) fn rollout(&self, id: Id, pods: Pods<'a>) -> Option<Obstacle> {
        let object = self.release.object(id);
        // With no known previous revision, simulate a rollout from this revision to an identical one.
        let old = self.release.previous(id).or((!self.release.is_upgrade()).then_some(object))?;
        let old = Pods::of(old).filter(|old| old.start_at_once())?;
        // More replicas of the same template replace no pod.
        if self.release.is_upgrade() && is_same_template(old.template(), pods.template()) {
            return None;
        }
        if object.is("apps", "DaemonSet") {
            return surging_daemons(object, pods, old);
        }
        max_unavailable(object).filter(|&spare| spare == 0)?;
        let held = self
            .held_claim(id, pods, old)
            .into_iter()
            .chain(self.held_node(id, pods, old))
            .chain(self.held_quota(id, pods, old));
        let obstacle = held.min_by_key(|obstacle| obstacle.condition.is_some())?;
        let cause = format!("no old pod may go before a new one is ready, and {}", obstacle.cause);
        let strategy = |value: Value| Edit::set(object, field!["spec", "strategy"], value);
        let one_by_one = json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}});
        let mut obstacle = Obstacle { cause, ..obstacle }.on(Occasion::Upgrade).help("Let an old pod go first.");
        // Prefer `Recreate` for one replica: with `maxUnavailable: 1` the wait may pass with no ready pod.
        if pods.replicas() == 1 {
            obstacle = obstacle.cure("set `strategy: {type: Recreate}`", strategy(json!({"type": "Recreate"})));
        }
        Some(obstacle.cure("set `maxSurge: 0` and `maxUnavailable: 1`", strategy(one_by_one)))
    }

    fn held_claim(&self, id: Id, pods: Pods<'a>, old: Pods) -> Option<Obstacle> {
        let exclusives = self.exclusive_claims(id, pods).into_iter();
        let held = exclusives
            .filter(|it| old.claims().any(|(_, name)| name == it.claim.name()))
            .max_by_key(|it| it.is_per_pod)?;
        let cause = format!("the old one holds {}, which {}", held.claim, held.limit());
        let obstacle = held.contended(ObstacleKind::Rollout, cause);
        Some(if held.is_per_pod { obstacle } else { obstacle.shared("a ReadWriteOnce claim") })
    }

    fn held_node(&self, id: Id, pods: Pods, old: Pods) -> Option<Obstacle> {
        // The new pods may go to other nodes than the old ones hold, or preempt those.
        let is_placed_alike = ["nodeName", "nodeSelector", "tolerations", "priorityClassName"]
            .iter()
            .all(|key| pods.spec()[key] == old.spec()[key]);
        if !is_placed_alike || pods.spec()["affinity"]["nodeAffinity"] != old.spec()["affinity"]["nodeAffinity"] {
            return None;
        }
        if let Some(room) = self.room(id, pods, old, true) {
            let cause = format!("the old ones leave no room: {}", room.why);
            let obstacle = Obstacle::new(ObstacleKind::Rollout, room.field, "no room for one more", cause);
            return (room.pods <= old.replicas().min(pods.replicas())).then(|| obstacle.perhaps_if(room.condition));
        }
        let exclusion = exclusions(pods, old, true).into_iter().next()?;
        let obstacle = Obstacle::new(
            ObstacleKind::Rollout,
            exclusion.field,
            "needs a spare node",
            format!("each pod {}", exclusion.how),
        );
        (!self.nodes.are_known()).then(|| {
            obstacle
                .only_if(format!("it can use only {}", count(pods.replicas() as usize, "node")))
                .shared("the lack of a spare node")
        })
    }

    fn held_quota(&self, id: Id, pods: Pods, old: Pods) -> Option<Obstacle> {
        let namespace = self.namespace_of(id);
        let is_autoscaled = self.release.object(id)["spec"]["replicas"].is_null()
            && self.release.of_kind("autoscaling", "HorizontalPodAutoscaler").next().is_some();
        self.budgets(id, &namespace).into_iter().filter(|budget| !budget.quota.is_dropped).find_map(|budget| {
            let [charge, old_charge] = [pods, old].map(|pods| namespace.charge(pods, budget.key));
            let taken = budget.taken() - (charge - old_charge) * pods.replicas() as f64;
            if charge <= 0.0 || exceeds(budget.taken(), budget.hard) || !exceeds(taken + charge, budget.hard) {
                return None;
            }
            // What the rest of the release adds in this revision, the new pod may get first.
            let own_growth = charge * pods.replicas() as f64 - old_charge * old.replicas() as f64;
            let is_race = !exceeds(taken + charge - (budget.growth() - own_growth).max(0.0), budget.hard);
            // A quota of the release's own may be raised by the very revision that replaces the pods.
            let may_be_raised = budget.quota.id.is_some() && !self.release.is_upgrade();
            let cause = format!("{}, of which {} is taken", budget.allows(), shown(budget.key, taken));
            let obstacle =
                Obstacle::new(ObstacleKind::Rollout, field!["spec", "strategy"], "needs quota for one more", cause)
                    .perhaps_if(may_be_raised.then_some("it replaces the pods and leaves the quota as it is"))
                    .perhaps_if(is_race.then_some("the release's other pods are there first"))
                    .perhaps_if(is_autoscaled.then_some("its autoscaler runs too few pods for one to go first"))
                    .perhaps_if(budget.doubt());
            Some(budget.quota.imposes(obstacle, field!["spec", "hard", budget.key], "the quota"))
        })
    }
}

/// A DaemonSet that surges starts the new pod on the node of the old one.
fn surging_daemons(object: &Object, pods: Pods, old: Pods) -> Option<Obstacle> {
    let rolling = &object["spec"]["updateStrategy"]["rollingUpdate"];
    let surges = !rolling["maxSurge"].is_null() && scaled(&rolling["maxSurge"], 100, f64::ceil)? > 0;
    let (field, (number, _)) =
        host_ports(pods).find(|(_, port)| surges && host_ports(old).any(|(_, held)| held == *port))?;
    let cause =
        format!("with `maxSurge` each new pod starts beside the old one, which holds port {number} of the node");
    let cure = Edit::set(
        object,
        field!["spec", "updateStrategy", "rollingUpdate"],
        json!({"maxSurge": 0, "maxUnavailable": 1}),
    );
    let obstacle = Obstacle::new(ObstacleKind::Rollout, field, "held by the old pod", cause).on(Occasion::Upgrade);
    Some(obstacle.help("Let the old pod go first.").cure("set `maxSurge: 0` and `maxUnavailable: 1`", cure))
}
