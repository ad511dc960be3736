//! Parses quantities, and computes a pod's requests and limits with LimitRange defaults applied.

use serde_json::Value;

use super::namespace::NamespaceConstraints;
use crate::manifest::Fields;
use crate::model::release::pods::Pods;

/// A Kubernetes quantity, such as `500m` or `2Gi`.
pub fn quantity(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| parse(value.as_str()?))
}

pub fn parse(text: &str) -> Option<f64> {
    let digits = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let power =
        |letters: &str, suffix: &str| (1..).zip(letters.split(' ')).find(|(_, it)| *it == suffix).map(|it| it.0);
    let scale = match &text[digits.len()..] {
        "" => 1.0,
        suffix => power("Ki Mi Gi Ti Pi Ei", suffix)
            .map(|power| 1024_f64.powi(power))
            .or_else(|| power("k M G T P E", suffix).map(|power| 1000_f64.powi(power)))
            .or_else(|| power("m u n", suffix).map(|power| 1000_f64.powi(-power)))?,
    };
    digits.parse::<f64>().ok().map(|number| number * scale)
}

/// Whether `amount` is more than `most` by more than a rounding error.
pub fn exceeds(amount: f64, most: f64) -> bool {
    amount > most * (1.0 + 1e-9)
}

/// An amount of a resource as a person would write it.
pub fn shown(resource: &str, amount: f64) -> String {
    let is_bytes = resource.contains("memory") || resource.contains("storage");
    let units = [("Gi", 1024_f64.powi(3)), ("Mi", 1024_f64.powi(2))];
    let (suffix, unit) = units.into_iter().find(|(_, unit)| is_bytes && amount >= *unit).unwrap_or(("", 1.0));
    format!("{}{suffix}", (amount / unit * 1000.0).round() / 1000.0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Request,
    Limit,
}

impl NamespaceConstraints {
    /// The LimitRange items of type `Container`.
    fn container_limits(&self) -> impl Iterator<Item = &Value> {
        let items = self.limit_ranges.iter().flat_map(|range| range.object["spec"]["limits"].items());
        items.filter(|item| item["type"] == "Container")
    }

    /// A container's request or limit, or the default that it is given.
    pub fn amount(&self, container: &Value, bound: Bound, resource: &str) -> Option<f64> {
        let (own, defaults): (&[&str], &[&str]) = match bound {
            Bound::Request => (&["requests", "limits"], &["defaultRequest", "default", "max", "min"]),
            Bound::Limit => (&["limits"], &["default", "max"]),
        };
        let stated = own.iter().map(|key| &container["resources"][key][resource]);
        let defaulted = self.container_limits().flat_map(|item| defaults.iter().map(|key| &item[key][resource]));
        // An unparsable quantity may be an unsubstituted variable, so count it as zero.
        stated.chain(defaulted).find(|value| !value.is_null()).map(|value| quantity(value).unwrap_or(0.0))
    }

    /// A pod's effective request or limit: that of its own `resources`, or else the most that runs at any one time.
    pub fn demand(&self, pods: Pods, bound: Bound, resource: &str) -> f64 {
        let key = if bound == Bound::Request { "requests" } else { "limits" };
        if let Some(own) = quantity(&pods.spec()["resources"][key][resource]) {
            return own;
        }
        let (mut together, mut largest) = (0.0, 0.0_f64);
        for (list, _, container) in pods.containers() {
            let amount = self.amount(container, bound, resource).unwrap_or(0.0);
            if list == "containers" || container["restartPolicy"] == "Always" {
                together += amount;
            } else {
                // An init container runs beside the sidecars that come before it.
                largest = largest.max(together + amount);
            }
        }
        largest.max(together)
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn quantities_are_read_in_each_notation() {
        for (text, amount) in [("250m", 0.25), ("1.5Ki", 1536.0), ("2M", 2e6), ("12e2", 1200.0), ("3", 3.0)] {
            assert_eq!(parse(text), Some(amount), "{text}");
        }
        for text in ["", "Gi", "1GB", "${SIZE}", "é", "inf"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
