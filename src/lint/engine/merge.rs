//! Merges the drafts that several waiters share into one finding, whose message names the waiters and the operation.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::Draft;
use crate::base::order::Order;
use crate::model::finding::{Finding, Severity};
use crate::model::release::{Id, Operation, WaitSetup, Waiter};

pub fn merge(by_waiter: Vec<(&WaitSetup, Vec<Draft>)>) -> Vec<Finding> {
    let guessed = by_waiter.iter().filter(|(setup, _)| setup.guessed && !setup.abstains);
    let guesses = guessed.clone().count();
    let mut errors: HashMap<(&str, Id), usize> = HashMap::default();
    for draft in guessed.flat_map(|(_, drafts)| drafts).filter(|draft| draft.finding.severity == Severity::Error) {
        *errors.entry(draft.key()).or_default() += 1;
    }

    let mut groups: IndexMap<_, Vec<(&WaitSetup, Draft)>> = IndexMap::new();
    for (setup, drafts) in by_waiter.into_iter().filter(|(setup, _)| !setup.unlikely) {
        for mut draft in drafts {
            let is_disputed = setup.guessed && errors.get(&draft.key()).is_none_or(|&agreed| agreed < guesses);
            // Only warn about another operation: an upgrade that adds objects may or may not act like an install.
            let is_other_operation = setup.operation.zip(draft.finding.only_on).is_some_and(|(now, when)| now != when);
            if is_disputed || is_other_operation {
                draft.finding.severity = draft.finding.severity.min(Severity::Warning);
            }
            groups.entry((draft.key(), draft.finding.severity)).or_default().push((setup, draft));
        }
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.order_by_key(|group| group[0].1.id);
    groups.into_iter().filter_map(combine).collect()
}

fn combine(group: Vec<(&WaitSetup, Draft)>) -> Option<Finding> {
    let waiters: Vec<Waiter> = group.iter().map(|(setup, _)| setup.waiter).collect();
    let help = attribute(&group, |draft| draft.advice.iter().map(String::as_str).collect());
    let addressed = |(who, said): (Option<String>, Vec<&str>)| match (who, said.join(" ")) {
        (Some(who), said) if said.starts_with("Or ") => said.replacen("Or ", &format!("Or, under {who}, "), 1),
        (Some(who), said) => format!("{who}: {said}"),
        (None, said) => said,
    };
    let help: Vec<String> = help.into_iter().map(addressed).collect();
    let snippets = attribute(&group, |draft| draft.finding.snippet.as_deref().into_iter().collect());
    let snippets: Vec<String> = snippets
        .iter()
        .map(|(who, yaml)| who.iter().map(|who| format!("# {who}\n")).chain([yaml.concat()]).collect())
        .collect();
    let details = shared_details(&group);
    let mut drafts = group.into_iter().map(|(_, draft)| draft);
    let Draft { mut finding, steps, .. } = drafts.next()?;
    finding.details = (1..).zip(steps).map(|(number, step)| format!("{number}. {step}")).chain(details).collect();
    for Draft { finding: other, .. } in drafts {
        finding.only_on = finding.only_on.filter(|_| other.only_on == finding.only_on);
        finding.fixes.extend(other.fixes);
    }
    let when = match finding.only_on {
        Some(Operation::Install) => "On a first install, ".to_owned(),
        Some(operation) => format!("On an {operation}, "),
        None => String::new(),
    };
    finding.message = format!("{when}{} {}", names(&waiters), finding.message);
    Some(Finding {
        waiters,
        help: help.join(" "),
        snippet: (!snippets.is_empty()).then(|| snippets.join("---\n")),
        ..finding
    })
}

/// Each detail once. The verdicts that several waiters share become one sentence.
fn shared_details(group: &[(&WaitSetup, Draft)]) -> Vec<String> {
    const VERBS: [(&str, &str); 4] = [("passes", "pass"), ("keeps", "keep"), ("counts", "count"), ("cannot", "cannot")];
    let mut said_of: IndexMap<String, (&String, Vec<Waiter>)> = IndexMap::new();
    for (setup, draft) in group {
        for detail in &draft.finding.details {
            let plural = VERBS.iter().find_map(|(singular, plural)| {
                Some(format!("{plural} {}", detail.strip_prefix(&format!("{} {singular} ", setup.waiter))?))
            });
            let waiter = plural.is_some().then_some(setup.waiter);
            said_of.entry(plural.unwrap_or_else(|| detail.clone())).or_insert((detail, Vec::new())).1.extend(waiter);
        }
    }
    let sentence = |(plural, (first, waiters)): (String, (&String, Vec<Waiter>))| {
        let has_several = waiters.iter().any(|waiter| waiter.to_string() != waiters[0].to_string());
        if has_several { format!("{} {plural}", names(&waiters)) } else { first.clone() }
    };
    said_of.into_iter().map(sentence).collect()
}

/// Groups pieces of text by the waiters that they apply to. The pieces that all share come first, with no names.
fn attribute<'g>(
    group: &'g [(&WaitSetup, Draft)],
    pieces: fn(&Draft) -> Vec<&str>,
) -> Vec<(Option<String>, Vec<&'g str>)> {
    let mut said_for: IndexMap<&str, Vec<Waiter>> = IndexMap::new();
    for (setup, draft) in group {
        pieces(draft).into_iter().for_each(|piece| said_for.entry(piece).or_default().push(setup.waiter));
    }
    let mut texts: IndexMap<Option<String>, Vec<&str>> = IndexMap::new();
    for (piece, waiters) in said_for {
        texts.entry((waiters.len() < group.len()).then(|| names(&waiters))).or_default().push(piece);
    }
    let mut texts: Vec<_> = texts.into_iter().collect();
    texts.order_by_key(|(waiters, _)| waiters.is_some());
    texts
}

fn names(waiters: &[Waiter]) -> String {
    let mut names: Vec<String> = waiters.iter().map(Waiter::to_string).collect();
    names.dedup();
    match names.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}
