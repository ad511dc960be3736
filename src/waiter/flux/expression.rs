//! Writes the one `healthCheckExprs` entry that carries out the policies of all the objects of a kind.
//!
//! An entry replaces kstatus for its whole kind, and errs on an object with no status. So a test by name comes first,
//! which CEL lets decide even where the rest is an error, and the default rule is then restated for the others.

use serde_json::{Value, json};

use crate::catalog::expr::Expr;
use crate::catalog::{Entry, Fault, State};
use crate::manifest::Fields;
use crate::model::finding::Safety;
use crate::model::policy::Policy;
use crate::model::release::{Id, Release, is_built_in};
use crate::waiter::readiness::{self, FAILED_ANNOTATION, JobReader, READY_ANNOTATION, Verdict};

/// kstatus's rule for a custom resource that reports a `Ready` condition.
const READY: &str = "status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')";
const STALLED: &str = "status.?conditions.orValue([]).exists(c, c.type == 'Stalled' && c.status == 'True')";
const RECONCILING: &str = "status.?conditions.orValue([]).exists(c, c.type == 'Reconciling' && c.status == 'True')";

const MOST_NAMES: usize = 32;

/// What the objects with no policy or test of their own are judged by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standard {
    /// As they are now.
    Kstatus,
    /// As the catalogue judges them.
    Catalogue,
}

#[derive(Clone, Debug)]
pub struct HealthCheck {
    pub entry: Value,
    pub safety: Safety,
}

impl HealthCheck {
    /// The entry as it would stand under `spec`.
    pub fn yaml(&self) -> String {
        let line = |(key, value): (&String, &Value)| {
            let is_plain = matches!(key.as_str(), "apiVersion" | "kind")
                && value.text().chars().all(|letter| letter.is_ascii_alphanumeric() || "./-".contains(letter));
            if is_plain { format!("{key}: {}", value.text()) } else { format!("{key}: {value}") }
        };
        format!(
            "  healthCheckExprs:\n    - {}\n",
            self.entry.entries().map(line).collect::<Vec<String>>().join("\n      ")
        )
    }
}

#[derive(Clone)]
struct Tests {
    current: String,
    failed: Option<String>,
}

/// The entry for the kind of object `id`, or the reason that there is none, to follow "because".
pub fn for_kind(release: &Release, id: Id, standard: Standard) -> Result<HealthCheck, String> {
    let object = release.object(id);
    let members: Vec<Id> = release.of_kind(object.group(), object.kind()).map(|(member, _)| member).collect();
    let (relaxed, waited): (Vec<Id>, Vec<Id>) =
        members.iter().partition(|&&member| release.policy(member).policy != Policy::Ready);
    let mut entry = json!({"apiVersion": object.api_version(), "kind": object.kind(), "current": "true"});
    if waited.is_empty() && relaxed.iter().all(|&member| release.policy(member).whole_kind) {
        return Ok(HealthCheck { entry, safety: Safety::Safe });
    }
    if let Some(&other) = waited.iter().find(|&&member| may_lack_status(release, member)) {
        return Err(format!(
            "it would cover {} too, which may never get a status and would then hold the wait",
            release.object(other)
        ));
    }

    let (mut tests, safety) = default_tests(release.meaning(id).map(AsRef::as_ref), standard);
    let has_own = |&&member: &&Id| {
        [READY_ANNOTATION, FAILED_ANNOTATION].iter().any(|key| release.object(member).annotation(key).is_some())
    };
    let custom: Vec<Id> = waited.iter().filter(has_own).copied().collect();
    if relaxed.len() + custom.len() > MOST_NAMES {
        return Err(format!("it would have to name more than {MOST_NAMES} objects"));
    }
    let default = tests.clone();
    for member in custom {
        let own = |key: &str| release.object(member).annotation(key).map(|test| test.trim().to_owned());
        let is_it = named(release, &[member], &members)?;
        let choose = |yes: Option<String>, no: Option<String>| {
            let [yes, no] = [yes, no].map(|test| test.unwrap_or_else(|| "false".to_owned()));
            format!("{is_it} ? ({yes}) : ({no})")
        };
        tests.current = choose(own(READY_ANNOTATION).or_else(|| Some(default.current.clone())), Some(tests.current));
        let failed = own(FAILED_ANNOTATION).or_else(|| default.failed.clone());
        tests.failed = (failed.is_some() || tests.failed.is_some()).then(|| choose(failed, tests.failed.take()));
    }
    if !relaxed.is_empty() {
        let is_relaxed = named(release, &relaxed, &members)?;
        tests.current = format!("{is_relaxed} || ({})", tests.current);
        tests.failed = tests.failed.map(|failed| format!("!({is_relaxed}) && ({failed})"));
    }
    entry["current"] = tests.current.into();
    if let Some(failed) = tests.failed {
        entry["failed"] = failed.into();
    }
    Ok(HealthCheck { entry, safety })
}

fn may_lack_status(release: &Release, id: Id) -> bool {
    let object = release.object(id);
    if object.annotation(READY_ANNOTATION).is_some() {
        return false;
    }
    let Some(entry) = release.meaning(id).filter(|entry| entry.ready.is_some()) else { return true };
    let is_optional =
        release.traits(id).any(|held| matches!(held.fault, Fault::OptionalStatus | Fault::ClasslessStatus));
    // Some objects of a kind are ready with no status at all, such as a HelmRepository of type `oci`.
    let needs_none = readiness::truth(&entry.fresh(object.value()), Some(entry)).state == State::Ready;
    !is_built_in(object.group()) && entry.initial_status.is_none() && (is_optional || needs_none)
}

fn default_tests(entry: Option<&Entry>, standard: Standard) -> (Tests, Safety) {
    let Some((entry, ready)) = entry.and_then(|entry| Some((entry, entry.ready.as_ref()?))) else {
        return (Tests { current: READY.to_owned(), failed: None }, Safety::Safe);
    };
    let examples: Vec<(State, Value)> = entry
        .samples
        .iter()
        .filter(|sample| sample.status.is_some())
        .map(|sample| (sample.state, entry.example(sample)))
        .collect();
    let kstatus = |example: &Value| readiness::kstatus(example, JobReader::Flux).verdict;
    if standard == Standard::Kstatus && !is_built_in(&entry.group) {
        for current in [READY.to_owned(), format!("{READY} && !{RECONCILING}")] {
            let test = Expr::from(current.clone());
            let agrees = |(state, example): &(State, Value)| {
                let passes = test.test(example) == Ok(true);
                passes == (kstatus(example) == Verdict::Pass) && (passes || *state != State::Ready)
            };
            if examples.iter().all(agrees) {
                let can_stall = examples.iter().any(|(_, example)| kstatus(example) == Verdict::Fail);
                return (Tests { current, failed: can_stall.then(|| STALLED.to_owned()) }, Safety::Safe);
            }
        }
    }
    let passes = |wanted: fn(State) -> bool| {
        examples.iter().any(|(state, example)| wanted(*state) && kstatus(example) == Verdict::Pass)
    };
    let is_stricter = match standard {
        Standard::Kstatus => passes(|state| state != State::Ready) && !is_built_in(&entry.group),
        Standard::Catalogue => passes(|_| true),
    };
    // Giving up early on a failure that kstatus would wait out is no part of keeping the default.
    let fails_by_default = examples.iter().any(|(_, example)| kstatus(example) == Verdict::Fail);
    let keeps_failed = standard == Standard::Catalogue || fails_by_default || !passes(|_| true);
    let failed = entry.failed.as_ref().filter(|_| keeps_failed).map(|failed| one_line(failed.text()));
    (Tests { current: one_line(ready.text()), failed }, if is_stricter { Safety::Unsafe } else { Safety::Safe })
}

fn one_line(expression: &str) -> String {
    expression.lines().map(str::trim).collect::<Vec<&str>>().join(" ")
}

/// A test that holds for just the `chosen` among `all`.
fn named(release: &Release, chosen: &[Id], all: &[Id]) -> Result<String, String> {
    let quote = |text: &str| {
        format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\r', "\\r"))
    };
    let (mut names, mut tests) = (Vec::new(), Vec::new());
    for &id in chosen {
        let object = release.object(id);
        let is_namesake = |&other: &Id| release.object(other).name() == object.name() && !chosen.contains(&other);
        match (all.iter().any(is_namesake), release.namespace(id)) {
            _ if object.name().is_empty() => return Err(format!("a {} has no name to tell it by", object.kind())),
            (false, _) if names.contains(&quote(object.name())) => {}
            (false, _) => names.push(quote(object.name())),
            (true, Some(namespace)) => tests.push(format!(
                "(metadata.name == {} && metadata.namespace == {})",
                quote(object.name()),
                quote(namespace)
            )),
            (true, None) => return Err(format!("{object} shares its name with another and states no namespace")),
        }
    }
    match &names[..] {
        [] => {}
        [name] => tests.insert(0, format!("metadata.name == {name}")),
        _ => tests.insert(0, format!("metadata.name in [{}]", names.join(", "))),
    }
    Ok(tests.join(" || "))
}
