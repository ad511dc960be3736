//! Turns the fixes of findings into new text.

pub mod passes;

use std::sync::Arc;

use foldhash::HashMap;

use crate::manifest::{self, Edit, Object, Replacement, Source};
use crate::model::finding::{Finding, Safety};
use crate::model::policy::{Authority, Decision, Policy, WAIT_ANNOTATION};
use crate::model::release::Release;

/// What fixes changed in a source.
#[derive(Debug)]
pub struct Rewrite {
    pub source: Arc<Source>,
    pub replacements: Vec<Replacement>,
}

impl Rewrite {
    pub fn text(&self) -> String {
        manifest::replace_all(self.source.text(), &self.replacements)
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub rewrites: Vec<Rewrite>,
    /// Why some of the `extra` edits were not made.
    pub refused: Vec<String>,
}

/// Edits that are made together or not at all.
struct Batch {
    /// The positions of the finding and of its fix, or `None` for an extra edit.
    fix: Option<(usize, usize)>,
    edits: Vec<Edit>,
    refusal: Option<String>,
}

/// Makes the `extra` edits and each fix up to `allowed`, and marks those fixes as applied.
///
/// A fix is made whole or not at all. It is left out, with the reason in its finding's details, if it touches an object
/// for which `editable` gives a reason, or if the editor refuses it.
pub fn apply(
    findings: &mut [Finding],
    extra: Vec<Edit>,
    allowed: Safety,
    editable: &dyn Fn(&Object) -> Result<(), String>,
) -> Outcome {
    let mut batches: Vec<Batch> =
        extra.into_iter().map(|edit| Batch { fix: None, edits: vec![edit], refusal: None }).collect();
    for (position, finding) in findings.iter().enumerate() {
        let due = finding
            .fixes
            .iter()
            .enumerate()
            .filter(|(_, fix)| fix.safety <= allowed && !fix.applied && !fix.edits.is_empty());
        batches.extend(due.map(|(index, fix)| Batch {
            fix: Some((position, index)),
            edits: fix.edits.clone(),
            refusal: None,
        }));
    }
    for batch in &mut batches {
        batch.refusal = batch.edits.iter().find_map(|edit| match edit.object.source() {
            Some(_) => editable(&edit.object).err(),
            None => Some(format!("{} is written in no file", edit.object)),
        });
    }

    let rewrites = loop {
        match splice_all(&batches) {
            Ok(rewrites) => break rewrites,
            Err((batch, reason)) => batches[batch].refusal = Some(reason),
        }
    };
    let mut refused = Vec::new();
    // From the back, so that taking a fix out leaves the positions of the others as they are.
    for batch in batches.into_iter().rev() {
        match (batch.fix, batch.refusal) {
            (Some((finding, fix)), None) => findings[finding].fixes[fix].applied = true,
            (Some((finding, fix)), Some(reason)) => {
                let fix = findings[finding].fixes.remove(fix);
                findings[finding].details.push(format!("The fix ({}) was not made: {reason}.", fix.title));
            }
            (None, reason) => refused.extend(reason),
        }
    }
    refused.reverse();
    Outcome { rewrites, refused }
}

/// The new texts, or the position of a batch that the editor refuses, and why.
fn splice_all(batches: &[Batch]) -> Result<Vec<Rewrite>, (usize, String)> {
    let mut positions: HashMap<*const Source, usize> = HashMap::default();
    let mut by_source: Vec<(&Arc<Source>, Vec<Edit>, Vec<usize>)> = Vec::new();
    for (index, batch) in batches.iter().enumerate().filter(|(_, batch)| batch.refusal.is_none()) {
        for (source, edit) in batch.edits.iter().filter_map(|edit| Some((edit.object.source()?, edit))) {
            let position = *positions.entry(Arc::as_ptr(source)).or_insert_with(|| {
                by_source.push((source, Vec::new(), Vec::new()));
                by_source.len() - 1
            });
            by_source[position].1.push(edit.clone());
            by_source[position].2.push(index);
        }
    }
    let mut rewrites = Vec::new();
    for (source, edits, owners) in by_source {
        let replacements = manifest::replacements(source, &edits)
            .map_err(|error| (owners[error.index.min(owners.len() - 1)], error.to_string()))?;
        if replacements.iter().any(|(range, new)| source.text()[range.clone()] != *new) {
            rewrites.push(Rewrite { source: Arc::clone(source), replacements });
        }
    }
    Ok(rewrites)
}

/// Under plain Helm, `waitlint/wait` for each object whose policy is not `ready`, to store it with the release.
///
/// An annotation that a flag or the configuration overrules is rewritten too, or a later wait would go by it.
pub fn record_policies(release: &Release, least_authority: Authority) -> Vec<Edit> {
    if !release.unit.setups.iter().any(|setup| setup.waiter.is_plain_helm() && !setup.guessed) {
        return Vec::new();
    }
    let record = |(id, object): (usize, &Object)| {
        let Decision { policy, by, .. } = release.policy(id);
        let is_recorded = match object.annotation(WAIT_ANNOTATION) {
            // A value that is no policy is reported, and left for its author to put right.
            Some(written) => written.parse::<Policy>().ok().is_none_or(|written| written == policy),
            None => policy == Policy::Ready,
        };
        (!is_recorded && by >= least_authority).then(|| Edit::annotate(object, WAIT_ANNOTATION, policy.as_str()))
    };
    release.each().filter_map(record).collect()
}
