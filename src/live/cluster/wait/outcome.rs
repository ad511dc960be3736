//! How a wait ended, as a summary for people and as JSON.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::judge::{Stand, Standing, would_pass_observed};
use super::subject::Subject;
use crate::live::cluster::error::one_line;
use crate::manifest::ObjectRef;
use crate::model::policy::{Authority, Policy, WAIT_ANNOTATION};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    Ready,
    Failed,
    TimedOut,
    Interrupted,
}

#[derive(Debug)]
pub struct Outcome {
    pub end: End,
    elapsed: Duration,
    objects: Vec<Account>,
}

#[derive(Debug)]
struct Account {
    object: ObjectRef,
    label: String,
    policy: Policy,
    standing: Standing,
    /// The setting that would release it, if it blocks.
    help: Option<String>,
}

impl Outcome {
    pub(super) fn new(end: End, elapsed: Duration, subjects: &[Subject]) -> Self {
        let mut groups: HashMap<&str, HashSet<&str>> = HashMap::new();
        for subject in subjects {
            groups.entry(subject.manifest.kind()).or_default().insert(subject.manifest.group());
        }
        let account = |subject: &Subject| {
            let shares_kind = groups.get(subject.manifest.kind()).is_some_and(|groups| groups.len() > 1);
            // Nothing has told us whether the kind of an object that is left out has namespaces.
            let namespace = subject.namespace.clone();
            let object = subject.manifest.reference();
            Account {
                object: if subject.is_watched() { ObjectRef { namespace, ..object } } else { object },
                label: subject.label(),
                policy: subject.decision().policy,
                standing: subject.standing.clone(),
                help: (subject.standing.blocks() && subject.lost.is_none())
                    .then(|| releasing_setting(subject, shares_kind)),
            }
        };
        Self { end, elapsed, objects: subjects.iter().map(account).collect() }
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let with = |stand| self.objects.iter().filter(move |account| account.standing.stand == stand);
        let (skipped, waiting) = (with(Stand::Skipped).count(), with(Stand::Waiting).count());
        let (watched, elapsed) = (count(self.objects.len() - skipped), seconds(self.elapsed));
        match self.end {
            End::Ready if skipped == 0 => writeln!(out, "Ready: {watched} passed in {elapsed}.")?,
            End::Ready => writeln!(out, "Ready: {watched} passed in {elapsed}, and {skipped} skipped.")?,
            End::Failed => {
                writeln!(out, "Failed after {elapsed}: {} of {watched} failed.", with(Stand::Failed).count())?
            }
            End::TimedOut => writeln!(out, "Timed out after {elapsed}, waiting for {waiting} of {watched}.")?,
            End::Interrupted => writeln!(out, "Interrupted after {elapsed}, waiting for {waiting} of {watched}.")?,
        }
        let others = with(Stand::Waiting).filter(|_| self.end != End::Failed);
        for Account { label, standing, help, .. } in with(Stand::Failed).chain(others) {
            writeln!(out, "\n- {label}: {}", standing.reason)?;
            standing.cause.iter().try_for_each(|cause| writeln!(out, "  cause: {cause}"))?;
            help.iter().try_for_each(|help| writeln!(out, "  help: {help}"))?;
        }
        if self.end == End::Failed && waiting > 0 {
            writeln!(out, "\nThe wait stopped there, with {waiting} more still in progress.")?;
        }
        Ok(())
    }

    pub fn to_json(&self) -> Value {
        let describe = |Account { object, policy, standing, help, .. }: &Account| {
            let (state, reason, cause) = (standing.stand.word(), &standing.reason, &standing.cause);
            json!({"object": object, "policy": policy, "state": state, "reason": reason, "cause": cause, "help": help})
        };
        json!({
            "version": 1,
            "result": self.end,
            "seconds": (self.elapsed.as_secs_f64() * 1000.0).round() / 1000.0,
            "objects": self.objects.iter().map(describe).collect::<Vec<_>>(),
        })
    }
}

/// The mildest policy under which the object would pass as it is, and where to state it.
fn releasing_setting(subject: &Subject, shares_kind: bool) -> String {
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
