//! One object's state, beside what each waiter makes of it.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::catalog::{Entry, Fault, State};
use crate::manifest::{Object, ObjectRef};
use crate::model::policy::Policy;
use crate::model::release::{Release, Settings, Unit, WaitSetup, Waiter};
use crate::waiter;
use crate::waiter::readiness::{self, Judgement, Truth, Verdict};

#[derive(Serialize)]
pub struct Row {
    pub object: ObjectRef,
    pub state: State,
    pub reason: String,
    pub inferred: bool,
    #[serde(serialize_with = "verdicts")]
    pub waiters: IndexMap<Waiter, Judgement>,
    /// Those that hold or fail the deploy when they should not.
    pub stuck: Vec<Waiter>,
    /// Those that pass what is not ready.
    pub fooled: Vec<Waiter>,
}

fn verdicts<S: Serializer>(waiters: &IndexMap<Waiter, Judgement>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(waiters.iter().map(|(waiter, judgement)| (waiter, judgement.verdict)))
}

pub fn rows(objects: Vec<Object>, settings: &Settings, waiters: &[Waiter]) -> Vec<Row> {
    let unit = Unit { objects, ..Unit::default() };
    let release = Release::new(&unit, settings);
    let row =
        |(id, object)| Row::new(&release, object, release.entry(id).as_deref(), release.policy(id).policy, waiters);
    release.each().map(row).collect()
}

impl Row {
    pub fn new(release: &Release, object: &Object, entry: Option<&Entry>, policy: Policy, waiters: &[Waiter]) -> Self {
        let mut truth = readiness::truth(object.value(), entry);
        if let Some(cause) = entry.and_then(|entry| unowned(entry, object.value())) {
            truth.state = State::Unknown;
            truth.reason = format!("its status is no evidence, because {cause}");
        }
        let judge = |waiter: Waiter| waiter::judge(release, &WaitSetup::named(waiter), object.value(), entry);
        let waiters: IndexMap<_, _> = waiters.iter().map(|waiter| (*waiter, judge(*waiter))).collect();
        let those = |test: fn(Verdict, &Truth, Policy) -> bool| {
            waiters.iter().filter(|(_, it)| test(it.verdict, &truth, policy)).map(|(waiter, _)| *waiter).collect()
        };
        let (stuck, fooled) = (those(is_stuck), those(is_fooled));
        Self {
            object: object.reference(),
            state: truth.state,
            reason: truth.reason,
            inferred: truth.inferred,
            waiters,
            stuck,
            fooled,
        }
    }
}

/// Why no one controller answers for the status, where that shows in the object alone.
fn unowned<'a>(entry: &'a Entry, object: &Value) -> Option<&'a str> {
    let has_own_test = object["metadata"]["annotations"][readiness::READY_ANNOTATION].is_string();
    let mut traits = entry.traits.iter().filter(|it| it.fault == Fault::ClasslessStatus);
    let holds =
        |when: &crate::catalog::expr::Expr| when.evaluate(object, &[("refs", &json!({}))]) == Ok(Value::Bool(true));
    let found = traits.find(|it| it.when.as_ref().is_none_or(holds))?;
    (entry.class.is_none() && !has_own_test).then_some(&found.because)
}

fn meets(truth: &Truth, policy: Policy) -> bool {
    match policy {
        Policy::Ready => truth.state == State::Ready,
        Policy::Observed => truth.observed,
        Policy::Skip => true,
    }
}

fn is_stuck(verdict: Verdict, truth: &Truth, policy: Policy) -> bool {
    match verdict {
        Verdict::Pass => false,
        Verdict::Unknown => true,
        _ if meets(truth, policy) => true,
        Verdict::Wait => truth.state == State::Failed,
        // It gives up on what may yet come right.
        Verdict::Fail => truth.state == State::Pending,
    }
}

fn is_fooled(verdict: Verdict, truth: &Truth, policy: Policy) -> bool {
    verdict == Verdict::Pass && truth.state != State::Unknown && !meets(truth, policy)
}
