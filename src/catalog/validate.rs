//! Checks an entry against its own samples. A wrong expression would otherwise show only as an endless wait.

use super::file::KindsFile;
use super::{Entry, Sample, State, StatusFault};
use crate::catalog::expr::Expr;
use crate::manifest::{FieldPath, field};

/// The field at fault, and what is wrong with it.
pub type FieldError = (FieldPath, String);

pub fn group(group: &KindsFile) -> Result<(), FieldError> {
    if !group.name.is_empty() && !group.name.split('.').all(is_label) {
        let advice = "write the part of `apiVersion` before the slash, or \"\" for the core group";
        return Err((field!["group"], format!("`{}` is not an API group: {advice}", group.name)));
    }
    for (index, entry) in group.kinds.iter().enumerate() {
        let checked = if group.kinds[..index].iter().any(|earlier| earlier.kind == entry.kind) {
            Err((field!["kind"], "the kind is listed twice".to_owned()))
        } else {
            self::entry(entry)
        };
        checked.map_err(|(at, why)| (field!["kinds", index].join(at), format!("{}: {why}", entry.kind)))?;
    }
    Ok(())
}

fn is_label(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
}

fn entry(entry: &Entry) -> Result<(), FieldError> {
    if !is_label(&entry.kind.to_ascii_lowercase()) {
        return Err((field!["kind"], "a kind is made of ASCII letters and digits".into()));
    }
    for (at, expr) in expressions(entry) {
        expression(expr).map_err(|why| (at, format!("bad expression: {why}")))?;
    }
    for (index, status_trait) in entry.traits.iter().enumerate() {
        if !entry.samples.iter().any(|sample| sample.shows == Some(status_trait.fault)) {
            return Err((field!["traits", index, "fault"], "no sample `shows` this fault, so it has no effect".into()));
        }
    }
    for (index, sample) in entry.samples.iter().enumerate() {
        self::sample(entry, sample)
            .map_err(|why| (field!["samples", index, "state"], format!("in the sample \"{}\", {why}", sample.means)))?;
    }
    Ok(())
}

/// The variables of a CRD's rules are a common slip, with which an expression would never be true.
fn expression(expr: &Expr) -> Result<(), String> {
    expr.check().map_err(|error| error.to_string())?;
    expr.reads().iter().try_for_each(|read| match read.path.first().map(String::as_str) {
        Some("self") => Err("there is no `self` here: begin with a top-level field, as in `spec.size`".into()),
        Some("oldSelf") => Err("there is no `oldSelf` here: under `immutable`, write it as in `old.spec.size`".into()),
        _ => Ok(()),
    })
}

fn expressions(entry: &Entry) -> Vec<(FieldPath, &Expr)> {
    let mut all = Vec::new();
    all.extend(entry.ready.iter().map(|test| (field!["ready"], test)));
    all.extend(entry.failed.iter().map(|test| (field!["failed"], test)));
    let fixed = entry.immutable.iter().enumerate();
    all.extend(fixed.filter_map(|(index, it)| Some((field!["immutable", index, "when"], it.when.as_ref()?))));
    all.extend(entry.class.iter().map(|link| (field!["class", "name"], &link.name)));
    all.extend(entry.references.iter().map(|(key, link)| (field!["references", key.as_str(), "name"], &link.name)));
    for (list, links) in [("needs", &entry.needs), ("provides", &entry.provides)] {
        all.extend(links.iter().enumerate().map(|(index, link)| (field![list, index, "name"], &link.name)));
    }
    for (index, status_trait) in entry.traits.iter().enumerate() {
        all.extend(status_trait.when.iter().map(|when| (field!["traits", index, "when"], when)));
    }
    all
}

fn sample(entry: &Entry, sample: &Sample) -> Result<(), String> {
    if sample.shows == Some(StatusFault::TransientFailure) && sample.state != State::Pending {
        return Err("a transient failure must have the state `pending`".into());
    }
    if entry.ready.is_none() && matches!(sample.state, State::Pending | State::Failed) {
        return Err("it is not ready, but a kind with no `ready` test always is".into());
    }
    if entry.ready.is_none() || sample.status.is_none() {
        return Ok(());
    }
    let object = entry.example(sample);
    let run = |name: &str, test: &Option<Expr>| {
        let result = test.as_ref().map_or(Ok(false), |test| test.test(&object));
        result.map_err(|error| format!("`{name}` cannot be evaluated: {error}"))
    };
    let (failed, ready) = (run("failed", &entry.failed)?, run("ready", &entry.ready)?);
    // Like Flux, waitlint runs no test on the status of an earlier generation.
    let stale = object["status"]["observedGeneration"].as_i64().is_some_and(|observed| observed != 1);
    match sample.state {
        State::Pending if stale => Ok(()),
        State::Ready | State::Failed if stale => Err("`observedGeneration` is not 1".into()),
        State::Failed if !failed => Err("`failed` is false".into()),
        State::Ready | State::Pending if failed => Err("`failed` is true".into()),
        State::Ready if !ready => Err("`ready` is false".into()),
        State::Pending if ready => Err("`ready` is true".into()),
        _ => Ok(()),
    }
}
