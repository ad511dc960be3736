//! Checks a pod against the bounds of its namespace's LimitRanges.

use serde_json::Value;

use super::namespace::Constraint;
use super::resources::{Bound, exceeds, quantity, shown};
use super::{Obstacle, ObstacleFinder, ObstacleKind};
use crate::manifest::{Fields, field};
use crate::model::release::Id;
use crate::model::release::pods::Pods;

impl ObstacleFinder<'_, '_> {
    pub(super) fn limit_ranges(&self, id: Id, pods: Pods) -> Option<Obstacle> {
        let namespace = self.namespace_of(id);
        let refusal = |range: &Constraint| {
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
        };
        namespace.limit_ranges.iter().filter_map(refusal).min_by_key(|obstacle| obstacle.condition.is_some())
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
        // A pod's summed requests may be above its summed limits, since a container need not have a limit.
        let own_limit = limit.filter(|_| item["type"] == "Container");
        let checks = [
            (limit.or(request), of_range("max"), "more", "than the range allows"),
            (of_range("min"), request, "less", "than the range demands"),
            (request, own_limit, "a request for", "above its default limit"),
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
