//! One object's state, beside what each waiter makes of it.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::catalog::{Entry, State, StatusFault};
use crate::manifest::{Object, ObjectRef};
use crate::model::policy::Policy;
use crate::model::release::{Release, Settings, Unit, WaitSetup, Waiter};
use crate::waiter::readiness::{self, Judgement, Truth, Verdict};
use crate::waiter::{self, Behaviour};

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
    with_judges(&release, waiters, |judges| {
        let row =
            |(id, object)| Row::new(judges, object, release.entry(id).map(AsRef::as_ref), release.policy(id).policy);
        release.each().map(row).collect()
    })
}

pub type Judges<'r> = [(Waiter, Box<dyn Behaviour + 'r>)];

/// Each waiter reads the whole release for its settings, so that is done once for all rows.
pub fn with_judges<T>(release: &Release, waiters: &[Waiter], work: impl FnOnce(&Judges) -> T) -> T {
    let setups: Vec<WaitSetup> = waiters.iter().copied().map(WaitSetup::named).collect();
    work(&setups.iter().map(|setup| (setup.waiter, waiter::behaviour(release, setup))).collect::<Vec<_>>())
}

impl Row {
    pub fn new(judges: &Judges, object: &Object, entry: Option<&Entry>, policy: Policy) -> Self {
        let mut truth = readiness::truth(object.value(), entry);
        if let Some(cause) = entry.and_then(|entry| unowned(entry, object.value())) {
            truth.state = State::Unknown;
            truth.reason = format!("its status is no evidence, because {cause}");
        }
        let waiters: IndexMap<_, _> =
            judges.iter().map(|(waiter, it)| (*waiter, waiter::judge(it.as_ref(), object.value(), entry))).collect();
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
    let mut traits = entry.traits.iter().filter(|it| it.fault == StatusFault::ClasslessStatus);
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
