//! Rules that check `waitlint/ignore` annotations and comments.

use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;

pub static UNUSED_IGNORE: Rule = Rule {
    id: "unused-ignore",
    summary: "An ignore annotation or comment hides no finding.",
    severity: Severity::Warning,
    finds: "A `waitlint/ignore` annotation or a `# waitlint: ignore` comment that names a rule which has nothing to \
            say of its object, under any deploy tool and in any overlay or values file that was read.",
    why: "An ignore that has outlived its cause goes on hiding that rule, so a new fault in the object goes unreported.",
    example: Example {
        waiter: Waiter::Helm4,
        manifest: "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    waitlint/ignore: 'optional-status: the address comes later'
",
    },
    remedy: "Remove the rule from the ignore. To keep one that matters only with values that the repository does not \
             hold, add `unused-ignore` to its list.",
    source: "https://docs.astral.sh/ruff/rules/unused-noqa/",
};

pub static MALFORMED_IGNORE: Rule = Rule {
    id: "malformed-ignore",
    summary: "An ignore annotation or comment is not written as waitlint reads it.",
    severity: Severity::Warning,
    finds: "A `waitlint/ignore` annotation or a `# waitlint: ignore` comment that names an unknown rule, and an \
            annotation that names no rule or gives no reason.",
    why: "A mistyped name hides nothing, so the finding that it was meant for still fails the run. Without a reason, \
          nobody can tell later whether the ignore still holds.",
    example: Example {
        waiter: Waiter::Helm4,
        manifest: "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    waitlint/ignore: 'optional-stauts: the address comes later'
",
    },
    remedy: "Write `waitlint/ignore: \"RULE[,RULE]: reason\"`, or the comment `# waitlint: ignore RULE[,RULE]: reason`.",
    source: "https://docs.astral.sh/ruff/rules/invalid-rule-code/",
};
