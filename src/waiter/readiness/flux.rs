//! Flux's `healthCheckExprs`, as in fluxcd/pkg runtime v0.110.1.

use foldhash::HashMap;
use serde_json::Value;
use smol_str::SmolStr;

use super::Verdict::{Fail, Pass, Unknown, Wait};
use super::live::{StatusView, not_observed};
use super::{Judgement, Verdict};
use crate::catalog::expr::{Expr, ExprError};
use crate::catalog::group_of;
use crate::manifest::Fields;

/// The expressions of an entry, in the order in which Flux evaluates them.
const TESTS: [(&str, Verdict); 3] = [("inProgress", Wait), ("failed", Fail), ("current", Pass)];

/// The `spec.healthCheckExprs` of a Flux object, compiled once.
#[derive(Clone, Debug, Default)]
pub struct HealthExprs {
    checks: Vec<CompiledCheck>,
    /// The first entry for each group and kind. The kind is empty if the entry covers every kind of the group.
    positions: HashMap<(SmolStr, SmolStr), usize>,
}

#[derive(Clone, Debug)]
struct CompiledCheck {
    tests: Vec<(&'static str, Verdict, Expr)>,
}

impl HealthExprs {
    pub fn new(list: &Value) -> Self {
        let check = |entry: &Value| CompiledCheck {
            tests: TESTS
                .into_iter()
                .filter(|(name, _)| !entry[name].text().is_empty())
                .map(|(name, verdict)| (name, verdict, entry[name].text().into()))
                .collect(),
        };
        let mut positions = HashMap::default();
        for (position, entry) in list.items().iter().enumerate() {
            positions.entry((group_of(entry).into(), entry["kind"].text().into())).or_insert(position);
        }
        Self { checks: list.items().iter().map(check).collect(), positions }
    }

    /// The position in the list of the entry that governs this kind.
    pub fn position(&self, group: &str, kind: &str) -> Option<usize> {
        let find = |kind: &str| self.positions.get(&(group.into(), kind.into())).copied();
        find(kind).or_else(|| find(""))
    }

    /// `None` if no entry covers the object, and an error if our CEL library cannot evaluate the entry.
    pub fn judge(&self, object: &Value) -> Option<Result<Judgement, ExprError>> {
        let live = StatusView::new(object);
        Some(self.checks.get(self.position(live.group, live.kind)?)?.judge(object, live))
    }
}

impl CompiledCheck {
    fn judge(&self, object: &Value, live: StatusView<'_>) -> Result<Judgement, ExprError> {
        for (name, _, test) in &self.tests {
            if let Err(error @ ExprError::Syntax(_)) = test.check() {
                return Ok(Fail.because(format!("Flux stalls on the `{name}` expression: {error}")));
            }
        }
        if let Some((generation, observed)) = live.generation().zip(live.status["observedGeneration"].as_i64())
            && generation != observed
        {
            return Ok(Wait.because(not_observed(generation)));
        }
        for (name, verdict, test) in &self.tests {
            match test.test(object) {
                Ok(true) => return Ok(verdict.because(format!("the `{name}` expression is true"))),
                Ok(false) => {}
                Err(error @ ExprError::CannotTell(_)) => return Err(error),
                Err(error) => {
                    return Ok(Unknown.because(format!("the `{name}` expression cannot be evaluated: {error}")));
                }
            }
        }
        Ok(Wait.because("the `current` expression is false"))
    }
}
