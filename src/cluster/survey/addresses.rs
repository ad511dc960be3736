//! Which classes of Service, Ingress and Gateway get an address.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::{GATEWAY_API, Surveyor};
use crate::cluster::Error;
use crate::cluster::error::one_line;
use crate::manifest::Fields;
use crate::model::facts::Address;

impl Surveyor<'_> {
    pub(super) async fn addresses(&mut self, settled: Duration) -> Result<(), Error> {
        for (group, kind) in [(GATEWAY_API, "Gateway"), ("networking.k8s.io", "Ingress"), ("", "Service")] {
            let listing = self.list_kind(group, kind, |object| evidence(&object, settled)).await?;
            let mut strongest: BTreeMap<Option<String>, Evidence> = BTreeMap::new();
            for (class, evidence) in listing.objects {
                let known = strongest.entry(class).or_insert(evidence);
                *known = evidence.max(*known);
            }
            for (class, evidence) in strongest {
                if evidence == Evidence::Published || evidence == Evidence::Withheld && listing.is_whole {
                    let published = evidence == Evidence::Published;
                    self.survey.facts.addresses.push(Address { kind: kind.to_owned(), class, published });
                } else if listing.is_whole {
                    let class = class.map_or("without a class".to_owned(), |class| format!("of the class {class}"));
                    let settled = humantime::format_duration(settled);
                    let gap =
                        format!("no {kind} {class} has an address, but none has waited {settled} for one (--settled)");
                    self.survey.gaps.push(one_line(&gap));
                }
            }
        }
        Ok(())
    }
}

/// What one object shows of its class, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    TooSoon,
    Withheld,
    Published,
}

fn evidence(object: &Value, settled: Duration) -> Option<(Option<String>, Evidence)> {
    let (metadata, spec, status) = (&object["metadata"], &object["spec"], &object["status"]);
    let (class, addresses) = match object["kind"].text() {
        "Gateway" => (&spec["gatewayClassName"], &status["addresses"]),
        "Ingress" => {
            let class = spec.get("ingressClassName").unwrap_or(&metadata["annotations"]["kubernetes.io/ingress.class"]);
            (class, &status["loadBalancer"]["ingress"])
        }
        _ if spec["type"] == "LoadBalancer" => (&spec["loadBalancerClass"], &status["loadBalancer"]["ingress"]),
        _ => return None,
    };
    let created = humantime::parse_rfc3339(metadata["creationTimestamp"].text()).ok()?;
    let is_rejection = |condition: &Value| condition["type"] == "Accepted" && condition["status"] == "False";
    let evidence = match addresses.items() {
        [_, ..] => Evidence::Published,
        // Such an object lacks an address for a reason of its own.
        [] if metadata["deletionTimestamp"].is_string() || status["conditions"].items().iter().any(is_rejection) => {
            return None;
        }
        [] if created.elapsed().unwrap_or_default() >= settled => Evidence::Withheld,
        [] => Evidence::TooSoon,
    };
    Some((class.as_str().map(str::to_owned), evidence))
}
