use super::subject::{HealthEntry, entries_in_use, waiting_kustomization};
use crate::catalog::{Sample, State, StatusFault};
use crate::lint::engine::is_retried;
use crate::model::finding::{Finding, Rule, Severity};
use crate::model::release::Release;
use crate::waiter::readiness::{HealthExprs, Verdict, truth};

pub const RULE: Rule = Rule {
    id: "premature-health-failure",
    summary: "A health expression calls an object failed while it is still on its way.",
    severity: Severity::Warning,
    finds: "A `failed` expression that is true of a status which the catalogue knows as pending, or as a failure \
        that clears by itself. In a cluster's repository it is a note where Flux tries again by itself.",
    why: "Flux stops waiting at the first failed object. The deploy then fails whenever a poll happens to see \
        that status, and is not tried again until its retry interval has passed.",
    example: waiting_kustomization!(
        "
  healthCheckExprs:
    - apiVersion: cert-manager.io/v1
      kind: Certificate
      failed: status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
"
    ),
    remedy: "Narrow `failed` to the failures that last, or remove it and let the timeout decide. `waitlint \
        explain KIND` shows the kind's statuses.",
    source: "https://github.com/fluxcd/pkg/blob/runtime/v0.110.1/runtime/cel/status_evaluator.go",
};

pub fn check(release: &Release) -> Vec<Finding> {
    entries_in_use(release).into_iter().filter_map(|entry| report(release, entry)).collect()
}

fn report(release: &Release, entry: HealthEntry) -> Option<Finding> {
    // `invalid-health-expression` reports expressions that do not compile.
    if entry.test("failed").is_none() || entry.tests().any(|(_, test)| test.check().is_err()) {
        return None;
    }
    let meaning = release.settings.catalog.entry(entry.group(), entry.kind())?;
    let expressions = HealthExprs::new(&vec![entry.value.clone()].into());
    // Skip pending samples whose status reads as failed: failing on those is a reasonable choice.
    let looks_pending = |sample: &Sample| truth(&meaning.example(sample), None).state != State::Failed;
    let mut passing = meaning.samples.iter().filter(|sample| {
        sample.shows == Some(StatusFault::TransientFailure) || (sample.state == State::Pending && looks_pending(sample))
    });
    let sample = passing.find(|sample| {
        matches!(expressions.judge(&meaning.example(sample)), Some(Ok(judgement)) if judgement.verdict == Verdict::Fail)
    })?;
    let (subject, kind) = (entry.subject, entry.kind());
    let message = format!("{} fails at once if Flux polls a {kind} while {}", subject.object, sample.means);
    let mut finding = subject.finding(&RULE, entry.field("failed"), "true of a status that passes", message);
    if is_retried(release, Some(subject.object)) {
        finding.severity = Severity::Note;
    }
    Some(match &meaning.failed {
        Some(failed) => {
            let test = failed.text().lines().map(str::trim).collect::<Vec<_>>().join(" ");
            let mut finding = finding.help("Narrow `failed` to the failures that last, as here, or remove it.");
            finding.snippet = Some(format!("failed: {}\n", serde_json::Value::from(test)));
            finding
        }
        None => finding.help(format!("Remove `failed`: no status of a {kind} is known to be final.")),
    })
}
