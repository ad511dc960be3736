//! Leaves one finding where several overlays, values files or clusters, or a unit and the tree, give the same.

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::base::text::listed;
use crate::deploys::{Deploy, DeployId, Repository};
use crate::lint::{depends_on_cycle, depends_on_wrong_kind};
use crate::locate::{DeployFinding, file_of};
use crate::manifest::{Edit, Object};
use crate::model::finding::Finding;
use crate::model::release::Operation;
use crate::source::{WrittenAt, paths, written_at};

/// Findings with different keys are never merged.
#[derive(Clone, PartialEq, Eq, Hash)]
struct MergeKey {
    rule: &'static str,
    /// The kind, and the name before any overlay changed it.
    object: Option<String>,
    place: Option<(String, usize)>,
    /// The objects that its fixes edit. Thousands of owners may deploy one file, each with a fix of its own.
    edited: Option<Vec<WrittenAt>>,
}

/// A deploy with no owner, and the operation that it was rendered for.
type FindingSource<'a> = (&'a Deploy, Option<Operation>);

struct MergedFinding<'a> {
    finding: Finding,
    /// Empty for a finding of the tree, or of a deploy that has an owner.
    sources: Vec<FindingSource<'a>>,
    /// Set while it has shown only in what a chart renders for an install, or only in what it renders for an upgrade.
    rendered_for: Option<Operation>,
}

pub fn merged(repository: &Repository, findings: Vec<DeployFinding>) -> Vec<Finding> {
    let mut merged: Vec<MergedFinding> = Vec::new();
    let mut positions: HashMap<MergeKey, Vec<usize>> = HashMap::default();
    for DeployFinding { finding, deploy, rendered_for, .. } in findings {
        // Two releases of one chart have two owners to fix, so it takes more than one place to make their findings one.
        let source = deploy.filter(|deploy| deploy.node.is_none()).map(|deploy| (deploy, rendered_for));
        let is_repeat = |first: &MergedFinding| match (source, first.sources.last()) {
            // Findings of one render are never merged, however alike.
            (Some(own), Some(last)) => {
                (&own.0.id, own.1) != (&last.0.id, last.1) && finding.waiters == first.finding.waiters
            }
            _ => repeats(&finding, &first.finding),
        };
        let wide = key(repository, &finding);
        let edited = edits(&finding).filter_map(|edit| written_at(&edit.object)).collect();
        let narrow = MergeKey { edited: Some(edited), ..wide.clone() };
        let alike = positions.get(if source.is_none() && wide.place.is_some() { &narrow } else { &wide });
        match alike.into_iter().flatten().copied().find(|first| is_repeat(&merged[*first])) {
            Some(first) => merged[first].absorb(source, finding, rendered_for),
            None => {
                for key in [wide, narrow] {
                    positions.entry(key).or_default().push(merged.len());
                }
                merged.push(MergedFinding { finding, sources: Vec::from_iter(source), rendered_for });
            }
        }
    }
    let finish = |MergedFinding { mut finding, sources, rendered_for }| {
        finding.details.extend(circumstances(&sources, &finding));
        finding.only_on = finding.only_on.or(rendered_for);
        finding
    };
    merged.into_iter().map(finish).collect()
}

fn key(repository: &Repository, finding: &Finding) -> MergeKey {
    let (rule, object) = (finding.rule.id, &finding.subject.object);
    let place = || finding.subject.location().map(|at| (at.source.name().to_owned(), at.span.start));
    let name = || repository.files.as_written(object).as_ref().unwrap_or(object).to_string();
    // A cycle can be told from any of its members.
    let is_cycle = rule == depends_on_cycle::RULE.id;
    let has_one_place = !is_cycle && rule != depends_on_wrong_kind::RULE.id;
    MergeKey { rule, object: (!is_cycle).then(name), place: has_one_place.then(place).flatten(), edited: None }
}

impl<'a> MergedFinding<'a> {
    fn absorb(&mut self, source: Option<FindingSource<'a>>, finding: Finding, rendered_for: Option<Operation>) {
        self.rendered_for = self.rendered_for.filter(|own| Some(*own) == rendered_for);
        let first = &mut self.finding;
        if let Some(source) = source.filter(|_| !self.sources.is_empty()) {
            self.sources.push(source);
            if finding.severity > first.severity {
                *first = finding;
            }
        } else if finding.message == first.message {
            first.severity = first.severity.max(finding.severity);
            let new: Vec<String> = finding.details.into_iter().filter(|line| !first.details.contains(line)).collect();
            first.details.extend(new);
        }
    }
}

fn edits(finding: &Finding) -> impl Iterator<Item = &Edit> {
    finding.fixes.iter().flat_map(|fix| &fix.edits)
}

/// Whether two findings with one key say the same and ask for the same.
fn repeats(finding: &Finding, first: &Finding) -> bool {
    let is_subject =
        |object: &Object| object.same_origin(&first.subject.object) && object.name() == first.subject.object.name();
    let subject = &finding.subject;
    if finding.rule.id == depends_on_cycle::RULE.id {
        return finding.labels().any(|label| is_subject(&label.object));
    }
    if finding.rule.id == depends_on_wrong_kind::RULE.id {
        // The third step of the field is the position in `dependsOn`.
        return is_subject(&subject.object) && subject.field.0.get(2) == first.subject.field.0.get(2);
    }
    let is_same = |(one, other): (&Edit, &Edit)| {
        one.object.same_origin(&other.object) && one.field == other.field && one.change == other.change
    };
    (&finding.message, &finding.waiters, &finding.snippet) == (&first.message, &first.waiters, &first.snippet)
        && (is_subject(&subject.object) || subject.traced.is_some())
        && edits(finding).count() == edits(first).count()
        && edits(finding).zip(edits(first)).all(is_same)
}

/// The values files, environments or overlays that it takes to see a finding, where its own file does not tell.
fn circumstances(sources: &[FindingSource], finding: &Finding) -> Option<String> {
    let file = file_of(&finding.subject).unwrap_or_default();
    let (mut how, mut names) = ("", IndexSet::new());
    for (deploy, _) in sources {
        let name;
        (how, name) = match (&deploy.values, &deploy.id) {
            (Some(values), _) => ("rendered with", paths::name(values)),
            (None, DeployId::Chart { variant, .. }) => ("rendered for", variant.clone()?),
            (None, DeployId::Overlay(folder)) if sources.len() > 1 || !file.starts_with(folder) => {
                ("built in", paths::name(folder))
            }
            _ => return None,
        };
        names.insert(name);
    }
    (!names.is_empty()).then(|| format!("as {how} {}", listed(names.into_iter())))
}
