//! How a wait ended, as a summary for people and as JSON.

use std::fmt::{self, Write};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::{Value, json};

use super::helm_view::Criterion;
use super::judge::{WaitState, WaitStatus, headline, would_pass_observed};
use super::logs::{Log, Logs};
use super::subject::WaitSubject;
use crate::base::order::Order;
use crate::cluster::error::one_line;
use crate::manifest::ObjectRef;
use crate::model::policy::{Authority, Policy, WAIT_ANNOTATION};
use crate::model::release::pods::Pods;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum WaitEnd {
    Ready,
    Failed,
    TimedOut,
    Interrupted,
    /// The Helm that was being watched has moved on.
    Overtaken,
}

#[derive(Debug)]
pub struct WaitOutcome {
    pub end: WaitEnd,
    elapsed: Duration,
    /// Why it ended so, where that is not for its objects' sake.
    headline: Option<String>,
    objects: Vec<ObjectOutcome>,
}

#[derive(Debug)]
struct ObjectOutcome {
    object: ObjectRef,
    label: String,
    headline: String,
    policy: Policy,
    status: WaitStatus,
    /// What to do, if it blocks.
    help: Option<String>,
    log: Option<Log>,
    is_hook: bool,
    /// The object is in the cluster or has been, and its watch is working.
    was_seen: bool,
}

impl WaitOutcome {
    pub(super) fn new(end: WaitEnd, elapsed: Duration, subjects: &[WaitSubject], logs: &Logs) -> Self {
        let mut groups: HashMap<&str, HashSet<&str>> = HashMap::default();
        for subject in subjects {
            groups.entry(subject.manifest.kind()).or_default().insert(subject.manifest.group());
        }
        let account = |(id, subject): (usize, &WaitSubject)| {
            let blocks = subject.status.blocks() && subject.lost.is_none();
            let shares_kind = groups.get(subject.manifest.kind()).is_some_and(|groups| groups.len() > 1);
            // Nothing has told us whether the kind of an object that is left out has namespaces.
            let namespace = subject.namespace.clone();
            let object = subject.manifest.reference();
            ObjectOutcome {
                object: if subject.is_watched() { ObjectRef { namespace, ..object } } else { object },
                label: subject.label(),
                headline: headline(subject),
                policy: subject.decision().policy,
                status: subject.status.clone(),
                help: blocks.then(|| help(subject, shares_kind)).flatten(),
                log: logs.of(id).filter(|_| blocks).cloned(),
                is_hook: subject.is_hook(),
                was_seen: subject.last_seen().is_some() && subject.lost.is_none(),
            }
        };
        Self { end, elapsed, headline: None, objects: subjects.iter().enumerate().map(account).collect() }
    }

    /// `headline` must be fit to print.
    pub fn overruled(self, end: WaitEnd, headline: String) -> Self {
        Self { end, headline: Some(headline), ..self }
    }

    pub fn to_text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = self.write_text(&mut text);
        text
    }

    fn write_text(&self, out: &mut String) -> fmt::Result {
        if let Some(headline) = &self.headline {
            return write!(out, "{headline}\n{}", self.all_blockers());
        }
        let with = |state| self.objects.iter().filter(move |account| account.status.state == state);
        let (skipped, waiting) = (with(WaitState::Skipped).count(), with(WaitState::Waiting).count());
        let (watched, elapsed) = (count(self.objects.len() - skipped), seconds(self.elapsed));
        match self.end {
            WaitEnd::Ready if skipped == 0 => writeln!(out, "Ready: {watched} passed in {elapsed}.")?,
            WaitEnd::Ready => writeln!(out, "Ready: {watched} passed in {elapsed}, and {skipped} skipped.")?,
            WaitEnd::Failed => {
                writeln!(out, "Failed after {elapsed}: {} of {watched} failed.", with(WaitState::Failed).count())?
            }
            WaitEnd::TimedOut => writeln!(out, "Timed out after {elapsed}, waiting for {waiting} of {watched}.")?,
            WaitEnd::Interrupted | WaitEnd::Overtaken => {
                writeln!(out, "Interrupted after {elapsed}, waiting for {waiting} of {watched}.")?
            }
        }
        for blocker in self.blocking() {
            if self.end != WaitEnd::Failed || blocker.status.state == WaitState::Failed {
                blocker.write(out)?;
            }
        }
        if self.end == WaitEnd::Failed && waiting > 0 {
            writeln!(out, "\nThe wait stopped there, with {waiting} more still in progress.")?;
        }
        Ok(())
    }

    /// Failures and known troubles come first, since the other blockers often only wait for those.
    fn blocking(&self) -> Vec<&ObjectOutcome> {
        let mut blocking: Vec<&ObjectOutcome> = self.objects.iter().filter(|object| object.status.blocks()).collect();
        blocking.order_by_key(|object| (object.status.state != WaitState::Failed, object.status.trouble().is_none()));
        blocking
    }

    pub fn all_blockers(&self) -> String {
        list(self.blocking())
    }

    /// The blockers that have been in the cluster. Where a hook is one, the rest have not had their turn.
    pub fn present_blockers(&self) -> String {
        let mut blocking = self.blocking();
        blocking.retain(|object| object.was_seen);
        if blocking.iter().any(|object| object.is_hook) {
            blocking.retain(|object| object.is_hook);
        }
        list(blocking)
    }

    /// The blockers that have never been in the cluster, as `Kind/name`.
    pub fn absent_blockers(&self) -> Vec<&str> {
        self.blocking().into_iter().filter(|object| !object.was_seen).map(|object| object.label.as_str()).collect()
    }

    pub fn is_blocked_by(&self, kind: &str, name: &str) -> bool {
        self.blocking()
            .iter()
            .any(|blocker| blocker.object.kind == kind && blocker.object.name.as_deref() == Some(name))
    }

    pub fn to_json(&self) -> Value {
        let describe = |ObjectOutcome { object, policy, status, help, log, .. }: &ObjectOutcome| {
            let (state, reason, cause) = (status.state.word(), &status.reason, status.cause_text());
            json!({
                "object": object, "policy": policy, "state": state, "reason": reason, "cause": cause, "help": help,
                "log": log.as_ref().map(|log| &log.lines),
            })
        };
        json!({
            "version": 1,
            "result": self.end,
            "seconds": (self.elapsed.as_secs_f64() * 1000.0).round() / 1000.0,
            "objects": self.objects.iter().map(describe).collect::<Vec<_>>(),
        })
    }
}

fn list(blockers: Vec<&ObjectOutcome>) -> String {
    let mut text = String::new();
    for blocker in blockers {
        // Writing to a string cannot fail.
        let _ = blocker.write(&mut text);
    }
    text
}

impl ObjectOutcome {
    fn write(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "\n- {}: {}", self.label, self.headline)?;
        if let Some(cause) = self.status.cause_text() {
            writeln!(out, "  cause: {cause}")?;
        }
        if self.headline != self.status.reason {
            writeln!(out, "  status: {}", self.status.reason)?;
        }
        if let Some(Log { source, lines }) = &self.log {
            writeln!(out, "  log of {}:", one_line(&format!("Pod/{}, container {}", source.pod, source.container)))?;
            lines.iter().try_for_each(|line| writeln!(out, "    | {line}"))?;
        }
        self.help.iter().try_for_each(|help| writeln!(out, "  help: {help}"))
    }
}

/// A policy is offered only where nothing is known to be broken, and where one would have any effect.
fn help(subject: &WaitSubject, shares_kind: bool) -> Option<String> {
    match (subject.status.trouble(), subject.criterion) {
        (Some(trouble), _) => Some(trouble.help().to_owned()),
        (None, Criterion::Hook(_) | Criterion::Removal) => None,
        // To let a workload or a failure pass would only hide what is wrong.
        (None, _) if subject.status.state == WaitState::Failed || Pods::of(&subject.manifest).is_some() => {
            let (kind, name) = (subject.manifest.kind().to_lowercase(), subject.manifest.name());
            let within = subject.namespace.as_ref().map(|namespace| format!(" -n {namespace}")).unwrap_or_default();
            let setting = releasing_setting(subject, shares_kind);
            Some(one_line(&format!(
                "`kubectl describe {kind} {name}{within}` may say why. If that is as meant, {setting}"
            )))
        }
        (None, _) => Some(releasing_setting(subject, shares_kind)),
    }
}

/// The mildest policy under which the object would pass as it is, and where to state it.
fn releasing_setting(subject: &WaitSubject, shares_kind: bool) -> String {
    let (object, decision) = (&subject.manifest, subject.decision());
    let policy = if would_pass_observed(subject) { Policy::Observed } else { Policy::Skip };
    let group = if shares_kind { format!(".{}", object.group()) } else { String::new() };
    let flag = format!("--policy {}{group}/{}={policy}", object.kind(), globset::escape(object.name()));
    one_line(&match decision.by {
        Authority::Catalogue | Authority::Annotation => {
            format!("to let it pass, use `{flag}` or annotate it `{WAIT_ANNOTATION}: {policy}`")
        }
        Authority::Configuration => format!("to let it pass, use `{flag}` or change its policy in the configuration"),
        Authority::Flag => format!("to let it pass, use `{flag}`"),
    })
}

pub(super) fn count(objects: usize) -> String {
    format!("{objects} object{}", if objects == 1 { "" } else { "s" })
}

pub(super) fn seconds(elapsed: Duration) -> String {
    match elapsed.as_secs() {
        0..10 => format!("{:.1}s", elapsed.as_secs_f64()),
        whole => humantime::format_duration(Duration::from_secs(whole)).to_string(),
    }
}
