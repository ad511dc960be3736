use crate::lint::engine::{Draft, Simulation};
use crate::model::finding::Group;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;
use crate::model::release::{Id, Operation};
use crate::waiter::writing::Method;

pub static RULE: Rule = Rule {
    id: "leftover-hook",
    summary: "A hook that an earlier run left is in the way of the next.",
    severity: Severity::Error,
    finds: "An upgrade hook whose delete policy lacks `before-hook-creation`: a Job or a Pod that stays after a \
        failed run, or an object that stays after any run and cannot be created again. It is an error where the \
        previous revision is known to have left it.",
    why: "Naming any delete policy turns off the default one, which deletes the old object first. Each later upgrade \
        then fails on it, until somebody deletes it by hand.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/web}]
",
    },
    remedy: "Add `before-hook-creation` to the policy. That is an unsafe fix, since it deletes what a failed run \
        left for you to look at.",
    source: "https://github.com/helm/helm/blob/v4.2.4/pkg/action/hooks.go",
};

/// A Job whose `ttlSecondsAfterFinished` is below this is assumed gone before the next deploy.
const SHORT_TTL_SECONDS: u64 = 600;

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let runs = |id: Id| matches!(simulation.release.object(id).kind(), "Job" | "Pod");
    let has_leftover_run =
        super::upgrade_hooks(simulation).any(|id| runs(id) && leftover(simulation, id, false).is_some());
    super::upgrade_hooks(simulation).filter_map(|id| leftover(simulation, id, has_leftover_run)).collect()
}

/// `has_leftover_run` says that a Job or a Pod of the upgrade is reported. Mending that alone would not be enough.
fn leftover(simulation: &Simulation, id: Id, has_leftover_run: bool) -> Option<Draft> {
    let (release, writing) = (simulation.release, &simulation.writing);
    let (object, method) = (release.object(id), writing.method(id));
    let cleanup = writing.cleanup(object).filter(|_| method != Method::Recreate)?;
    let ttl = object["spec"]["ttlSecondsAfterFinished"].as_u64();
    let runs = matches!(object.kind(), "Job" | "Pod");
    let was_left =
        release.predecessors(id).iter().any(|old| writing.cleanup(old).is_some() && writing.outlasts_its_run(old));
    if ttl.is_some_and(|ttl| ttl < SHORT_TTL_SECONDS) || release.previous(id).is_none() && is_numbered(object.name()) {
        return None;
    }
    let condition = if !cleanup.on_success && method == Method::Create && object.kind() != "CustomResourceDefinition" {
        // The previous revision may contain an upgrade-only hook that has never run.
        let has_run = was_left && !simulation.install.schedule.tasks_of(id).is_empty();
        (!has_run || ttl.is_some()).then_some("an earlier run has left it")
    } else if runs && !cleanup.on_failure {
        Some("an earlier run of it has failed")
    } else if has_leftover_run && !runs && method == Method::Create && object.kind() != "CustomResourceDefinition" {
        Some("an earlier run was cut short")
    } else {
        return None;
    };
    let (severity, proviso) = super::graded(condition);
    let (policy, edit) = writing.delete_before_creation(id);
    let claim = format!(
        "will fail on {object}{proviso}: the hook's old object is still there, since its delete policy lacks `{policy}`"
    );
    let draft = Draft::new(&RULE, severity, release, id, claim)
        .only_on(Some(Operation::Upgrade))
        .at(edit.field.clone(), "turns the default policy off")
        .group(Group::new(format!("a delete policy without `{policy}`")));
    Some(super::offer(
        draft.help("Have the old object deleted before each run."),
        format!("add `{policy}` to its delete policy"),
        edit,
    ))
}

/// Whether a name holds a revision, a time or a digest, and so differs from run to run.
fn is_numbered(name: &str) -> bool {
    let is_volatile = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        digits > 0 && (digits == part.len() || part.len() >= 5)
    };
    name.rsplit('-').take(2).any(is_volatile)
}
