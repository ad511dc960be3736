//! Builds the `ready` and `failed` CEL tests that cover every object of a kind, as Flux and Argo CD require.

use serde_json::Value;

use super::readiness::{FAILED_ANNOTATION, READY_ANNOTATION};
use crate::catalog::Entry;
use crate::catalog::expr::{Expr, ExprError, Formula};
use crate::manifest::{Fields, Object};
use crate::model::release::{Id, Release};

/// Tests that name more objects than this are too long to read.
pub const MAX_NAMES: usize = 32;

/// The `observedGeneration` of condition `c`. A condition without one counts as current.
const GENERATION: &str = "c.?observedGeneration.orValue(metadata.generation)";

/// `failed` is evaluated before `ready`.
#[derive(Clone)]
pub struct KindTests {
    pub ready: Formula,
    pub failed: Option<Formula>,
}

impl KindTests {
    pub fn new(ready: &str, failed: Option<&str>) -> Self {
        Self { ready: ready.into(), failed: failed.map(Formula::from) }
    }

    /// The catalogue's tests, which hold only for a status about the object's own generation.
    pub fn of(entry: &Entry) -> Option<Self> {
        let tests = Self { ready: entry.ready.clone()?.into(), failed: entry.failed.clone().map(Formula::from) };
        Some(tests.unless_stale(entry))
    }

    /// Makes both tests false while the conditions are about an older generation.
    pub fn unless_stale(self, entry: &Entry) -> Self {
        let Some(guard) = is_up_to_date(entry) else { return self };
        Self { failed: self.failed.map(|failed| guard.clone().and(failed)), ready: guard.and(self.ready) }
    }

    /// Makes objects that match `these` pass. CEL's `||` then gives true even if the original test is an error.
    pub fn passing(self, these: Formula) -> Self {
        Self { failed: self.failed.map(|failed| these.clone().negated().and(failed)), ready: these.or(self.ready) }
    }

    /// Judges the objects that match `these` by `theirs` instead.
    pub fn except(self, these: Formula, theirs: Self) -> Self {
        let failed = match (theirs.failed, self.failed) {
            (Some(theirs), Some(rest)) => Some(these.clone().choose(theirs, rest)),
            (Some(theirs), None) => Some(these.clone().and(theirs)),
            (None, rest) => rest.map(|rest| these.clone().negated().and(rest)),
        };
        Self { ready: these.choose(theirs.ready, self.ready), failed }
    }

    /// Judges `members` by their own `waitlint/ready` and `waitlint/failed`. An error is a clause to follow "because".
    pub fn with_own_tests(self, names: &KindMembers, members: &[Id]) -> Result<Self, String> {
        let custom: Vec<Id> =
            members.iter().copied().filter(|&id| own_test(names.release.object(id)).is_some()).collect();
        within_limit(&custom)?;
        custom.into_iter().try_fold(self.clone(), |tests, id| {
            let own = |key| parsed(names.release.object(id), key).map(Formula::from);
            let ready = own(READY_ANNOTATION).unwrap_or_else(|| self.ready.clone());
            let failed = own(FAILED_ANNOTATION).or_else(|| self.failed.clone());
            Ok(tests.except(names.test(&[id])?, Self { ready, failed }))
        })
    }
}

/// The first of `waitlint/ready` and `waitlint/failed` that the object has and that parses.
pub fn own_test(object: &Object) -> Option<&'static str> {
    [READY_ANNOTATION, FAILED_ANNOTATION].into_iter().find(|key| parsed(object, key).is_some())
}

pub fn parsed(object: &Object, key: &str) -> Option<Expr> {
    object.annotation(key).map(Expr::from).filter(|test| !matches!(test.check(), Err(ExprError::Syntax(_))))
}

fn within_limit(objects: &[Id]) -> Result<(), String> {
    if objects.len() > MAX_NAMES { Err(format!("it would have to name more than {MAX_NAMES} objects")) } else { Ok(()) }
}

/// A test that the conditions are current, for a kind with `observedGeneration` only in its conditions. The waiters
/// themselves check only `status.observedGeneration`.
fn is_up_to_date(entry: &Entry) -> Option<Formula> {
    let statuses = || entry.samples.iter().filter_map(|sample| sample.status.as_ref());
    if statuses().any(|status| !status["observedGeneration"].is_null()) {
        return None;
    }
    // A CRD does not show whether its controller fills the field in.
    let is_dated = |condition: &Value| entry.inferred || !condition["observedGeneration"].is_null();
    let dated: Vec<&Value> =
        statuses().flat_map(|status| status["conditions"].items()).filter(|it| is_dated(it)).collect();
    let (list, is_new) = if dated.iter().any(|condition| condition["type"] == "Ready") {
        let is_stale = format!("c.type == 'Ready' && {GENERATION} < metadata.generation");
        return Some(format!("!status.?conditions.orValue([]).exists(c, {is_stale})").into());
    } else if dated.is_empty() {
        let has_dated = |parts: &Value| parts.items().iter().flat_map(|part| part["conditions"].items()).any(is_dated);
        let list = ["parents", "ancestors"].into_iter().find(|list| statuses().any(|it| has_dated(&it[list])))?;
        (list, format!("p, p.?conditions.orValue([]).exists(c, {GENERATION} >= metadata.generation)"))
    } else {
        ("conditions", format!("c, {GENERATION} >= metadata.generation"))
    };
    let list = format!("status.?{list}.orValue([])");
    Some(format!("{list}.exists({is_new}) || size({list}) == 0").into())
}

/// The objects of one kind, for building CEL tests that select some of them by name.
pub struct KindMembers<'r> {
    pub release: &'r Release<'r>,
    /// Every object of the kind in the release.
    pub members: Vec<Id>,
    /// The tests will also run on objects of other deploys, so they must compare the namespace too.
    pub is_shared: bool,
}

impl<'r> KindMembers<'r> {
    pub fn of_kind(release: &'r Release<'r>, id: Id, is_shared: bool) -> Self {
        let object = release.object(id);
        let members = release.of_kind(object.group(), object.kind()).map(|(member, _)| member).collect();
        Self { release, members, is_shared }
    }

    /// A test that is true for exactly the `chosen` objects, or a clause on why there is none.
    pub fn test(&self, chosen: &[Id]) -> Result<Formula, String> {
        within_limit(chosen)?;
        let release = self.release;
        let (mut names, mut tests) = (Vec::new(), Vec::new());
        for &id in chosen {
            let (object, name) = (release.object(id), quote(release.object(id).name()));
            let is_namesake = |&other: &Id| release.object(other).name() == object.name() && !chosen.contains(&other);
            let has_namesake = self.members.iter().any(is_namesake);
            match release.namespace(id).filter(|_| !release.is_cluster_scoped(id)) {
                _ if object.name().is_empty() => return Err(format!("a {} has no name to tell it by", object.kind())),
                Some(namespace) if has_namesake || self.is_shared => {
                    tests.push(format!("metadata.name == {name} && metadata.namespace == {}", quote(namespace)));
                }
                None if has_namesake => {
                    return Err(format!("{object} shares its name with another and states no namespace"));
                }
                _ if names.contains(&name) => {}
                _ => names.push(name),
            }
        }
        match &names[..] {
            [] => {}
            [name] => tests.insert(0, format!("metadata.name == {name}")),
            _ => tests.insert(0, format!("metadata.name in [{}]", names.join(", "))),
        }
        Ok(tests.into_iter().map(Formula::from).reduce(Formula::or).unwrap_or_else(|| "false".into()))
    }
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\r', "\\r"))
}
