//! The causes that Kubernetes has its own words for: what to do about each, and whether it can clear by itself.

use std::time::Duration;

pub struct Trouble {
    /// Any of these in a blocker's reason or cause names it.
    signs: &'static [&'static str],
    pub help: &'static str,
    clears: Clears,
}

enum Clears {
    Never,
    /// Unless it has lasted for [`GRACE`].
    Soon,
    /// Unless the container has restarted [`RESTARTS`] times.
    OnRestart,
    /// Only if the registry is busy or out of reach.
    WithTheRegistry,
    AnyTime,
}

/// Long enough for an operator to write a Secret, or for an old pod to give back its share of a quota.
const GRACE: Duration = Duration::from_secs(30);
const RESTARTS: u64 = 3;
const REGISTRY_OUTAGE: [&str; 9] = [
    "timeout",
    "deadline exceeded",
    "toomanyrequests",
    "too many requests",
    "qps exceeded",
    "connection re",
    "service unavailable",
    "bad gateway",
    "internal server error",
];

/// The first that matches counts.
const TROUBLES: [Trouble; 14] = [
    Trouble {
        signs: &["InvalidImageName", "ErrImageNeverPull"],
        help: "correct the image's name or its pull policy",
        clears: Clears::Never,
    },
    Trouble {
        signs: &["ImagePullBackOff", "ErrImagePull"],
        help: "check the image's name and tag, that it has been pushed, and the pod's imagePullSecrets",
        clears: Clears::WithTheRegistry,
    },
    Trouble {
        signs: &["OOMKilled"],
        help: "the container ran out of memory: raise its memory limit, or find what uses so much",
        clears: Clears::OnRestart,
    },
    Trouble {
        signs: &["CrashLoopBackOff", "exited with", "RunContainerError", "CreateContainerError"],
        help: "the container itself fails: mend what its log shows, in its command, its settings or its image",
        clears: Clears::OnRestart,
    },
    Trouble {
        signs: &["CreateContainerConfigError"],
        help: "create the Secret, ConfigMap or key that the container names, or correct its settings",
        clears: Clears::Soon,
    },
    Trouble {
        signs: &["exceeded quota"],
        help: "raise the ResourceQuota, or lower the pods' requests, their number or the rollout's maxSurge",
        clears: Clears::Soon,
    },
    Trouble {
        signs: &["violates PodSecurity", "failed quota", "usage per Container", "usage per Pod"],
        help: "the namespace refuses such a pod: change the pod's securityContext or resources as the cause says",
        clears: Clears::Soon,
    },
    Trouble {
        signs: &["FailedCreate", "ReplicaFailure"],
        help: "the API server refuses its pods: supply or change what the cause names",
        clears: Clears::AnyTime,
    },
    Trouble {
        signs: &["Unschedulable", "FailedScheduling"],
        help: "no node takes the pod: add one, or change the pod's requests, selectors, tolerations or claims",
        clears: Clears::AnyTime,
    },
    Trouble {
        signs: &["FailedMount", "FailedAttachVolume"],
        help: "create what the volume names, or free it from the node that still has it",
        clears: Clears::AnyTime,
    },
    Trouble {
        signs: &["probe failed"],
        help: "check the probe's port, path and delays against what the container serves",
        clears: Clears::AnyTime,
    },
    Trouble {
        signs: &["ProvisioningFailed"],
        help: "check that the claim's StorageClass exists and that its provisioner runs",
        clears: Clears::AnyTime,
    },
    Trouble {
        signs: &["BackoffLimitExceeded", "DeadlineExceeded"],
        help: "its pods did not succeed: `kubectl describe` and `kubectl logs` on them say why",
        clears: Clears::AnyTime,
    },
    Trouble {
        signs: &["is held by"],
        help: "get the controller behind that finalizer running. If it is gone for good, remove the finalizer with \
               `kubectl edit`, which skips its clean-up",
        clears: Clears::AnyTime,
    },
];

impl Trouble {
    pub fn named_in(text: &str) -> Option<&'static Self> {
        TROUBLES.iter().find(|trouble| trouble.signs.iter().any(|sign| text.contains(sign)))
    }

    /// Whether only a change by the user will end it. `text` is the cause, as it has stood for `lasted`.
    pub fn will_not_clear(&self, text: &str, restarts: u64, lasted: Duration) -> bool {
        match self.clears {
            Clears::Never => true,
            Clears::Soon => lasted >= GRACE,
            Clears::OnRestart => restarts >= RESTARTS,
            Clears::WithTheRegistry => !REGISTRY_OUTAGE.iter().any(|sign| text.to_lowercase().contains(sign)),
            Clears::AnyTime => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_needs_a_change_is_given_up_on() {
        for (text, restarts, seconds, hopeless) in [
            ("ErrImagePull: manifest unknown", 0, 0, true),
            ("ImagePullBackOff: 429 Too Many Requests", 0, 600, false),
            ("CrashLoopBackOff: it last exited with 1 (Error)", 2, 600, false),
            ("CrashLoopBackOff: it last exited with 1 (Error)", 3, 0, true),
            ("CreateContainerConfigError: secret \"db\" not found", 0, 5, false),
            ("ReplicaFailure=True: exceeded quota: compute", 0, 30, true),
            ("Unschedulable: 0/3 nodes are available", 0, 600, false),
        ] {
            let trouble = Trouble::named_in(text).unwrap();
            assert_eq!(trouble.will_not_clear(text, restarts, Duration::from_secs(seconds)), hopeless, "{text}");
        }
    }
}
