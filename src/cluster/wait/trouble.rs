//! The causes that Kubernetes has its own words for: what to do about each, and whether it can clear by itself.

use std::time::Duration;

use serde_json::Value;

use crate::manifest::Fields;

/// Long enough for an operator to write a Secret, or for an old pod to give back its share of a quota.
pub const GRACE: Duration = Duration::from_secs(30);
const MAX_RESTARTS: u64 = 3;
const SIGNS_OF_REGISTRY_OUTAGE: [&str; 9] = [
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
const SIGNS_OF_POD_ADMISSION: [&str; 4] =
    ["violates PodSecurity", "failed quota", "usage per Container", "usage per Pod"];

/// Of several troubles of one object, the first in this order is the one to tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trouble {
    BadImageName,
    ImagePull,
    RegistryOutage,
    OutOfMemory,
    Crash,
    MissingConfiguration,
    Quota,
    PodAdmission,
    PodCreation,
    Unschedulable,
    Mount,
    Probe,
    Provisioning,
    PodsFailed,
    Finalizer,
}

impl Trouble {
    /// By the `reason` of a container's state, a condition or an event. Kubernetes gives one reason to all failed pulls
    /// and one to all refused pods, so only its `message` tells those apart.
    pub fn reported_in(report: &Value) -> Option<Self> {
        let message = report["message"].text();
        Some(match report["reason"].text() {
            "InvalidImageName" | "ErrImageNeverPull" => Self::BadImageName,
            "ImagePullBackOff" | "ErrImagePull" => {
                let message = message.to_lowercase();
                let is_outage = SIGNS_OF_REGISTRY_OUTAGE.iter().any(|sign| message.contains(sign));
                if is_outage { Self::RegistryOutage } else { Self::ImagePull }
            }
            "OOMKilled" => Self::OutOfMemory,
            "CrashLoopBackOff" | "RunContainerError" | "CreateContainerError" => Self::Crash,
            "CreateContainerConfigError" => Self::MissingConfiguration,
            "FailedCreate" if message.contains("exceeded quota") => Self::Quota,
            "FailedCreate" if SIGNS_OF_POD_ADMISSION.iter().any(|sign| message.contains(sign)) => Self::PodAdmission,
            "FailedCreate" => Self::PodCreation,
            "Unschedulable" | "FailedScheduling" => Self::Unschedulable,
            "FailedMount" | "FailedAttachVolume" => Self::Mount,
            "Unhealthy" => Self::Probe,
            "ProvisioningFailed" => Self::Provisioning,
            "BackoffLimitExceeded" | "DeadlineExceeded" | "ProgressDeadlineExceeded" => Self::PodsFailed,
            _ => return None,
        })
    }

    /// What is wrong with a pod, to follow "the new pod". `None` for a trouble that is not one pod's.
    pub fn predicate(self) -> Option<&'static str> {
        Some(match self {
            Self::BadImageName | Self::ImagePull | Self::RegistryOutage => "cannot pull its image",
            Self::OutOfMemory => "runs out of memory",
            Self::Crash => "crashes",
            Self::MissingConfiguration => "cannot start its container",
            Self::Quota => "does not fit in the quota",
            Self::PodAdmission | Self::PodCreation => "is refused",
            Self::Unschedulable => "fits on no node",
            Self::Mount => "cannot mount a volume",
            Self::Probe => "fails a probe",
            Self::Provisioning | Self::PodsFailed | Self::Finalizer => return None,
        })
    }

    pub fn help(self) -> &'static str {
        match self {
            Self::BadImageName => "correct the image's name or its pull policy",
            Self::ImagePull | Self::RegistryOutage => {
                "check the image's name and tag, that it has been pushed, and the pod's imagePullSecrets"
            }
            Self::OutOfMemory => "the container ran out of memory: raise its memory limit, or find what uses so much",
            Self::Crash => {
                "the container itself fails: mend what its log shows, in its command, its settings or its image"
            }
            Self::MissingConfiguration => {
                "create the Secret, ConfigMap or key that the container names, or correct its settings"
            }
            Self::Quota => {
                "raise the ResourceQuota, or lower the pods' requests, their number or the rollout's maxSurge"
            }
            Self::PodAdmission => {
                "the namespace refuses such a pod: change the pod's securityContext or resources as the cause says"
            }
            Self::PodCreation => "the API server refuses its pods: supply or change what the cause names",
            Self::Unschedulable => {
                "no node takes the pod: add one, or change the pod's requests, selectors, tolerations or claims"
            }
            Self::Mount => "create what the volume names, or free it from the node that still has it",
            Self::Probe => "check the probe's port, path and delays against what the container serves",
            Self::Provisioning => "check that the claim's StorageClass exists and that its provisioner runs",
            Self::PodsFailed => "its pods did not succeed: `kubectl describe` and `kubectl logs` on them say why",
            Self::Finalizer => {
                "get the controller behind that finalizer running. If it is gone for good, remove the finalizer with \
                 `kubectl edit`, which skips its clean-up"
            }
        }
    }

    /// Whether most healthy rollouts pass through it for a moment.
    pub fn is_usual_at_first(self) -> bool {
        matches!(self, Self::Unschedulable | Self::Mount | Self::Probe)
    }

    /// Whether only a change by the user will end it, once it has stood for `lasted`.
    pub fn will_not_clear(self, restarts: u64, lasted: Duration) -> bool {
        match self {
            Self::BadImageName | Self::ImagePull => true,
            Self::MissingConfiguration | Self::Quota | Self::PodAdmission => lasted >= GRACE,
            Self::OutOfMemory | Self::Crash => restarts >= MAX_RESTARTS,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_needs_a_change_is_given_up_on() {
        for (reason, message, restarts, seconds, hopeless) in [
            ("ErrImagePull", "manifest unknown", 0, 0, true),
            ("ImagePullBackOff", "429 Too Many Requests", 0, 600, false),
            ("CrashLoopBackOff", "", 2, 600, false),
            ("CrashLoopBackOff", "", 3, 0, true),
            ("CreateContainerConfigError", "secret \"ErrImagePull\" not found", 0, 5, false),
            ("FailedCreate", "exceeded quota: compute", 0, 30, true),
            ("Unschedulable", "0/3 nodes are available", 0, 600, false),
        ] {
            let trouble = Trouble::reported_in(&serde_json::json!({"reason": reason, "message": message})).unwrap();
            assert_eq!(trouble.will_not_clear(restarts, Duration::from_secs(seconds)), hopeless, "{reason}");
        }
    }
}
