//! The kinds that every cluster serves.
//!
//! With no cluster to ask, Helm knows `networking.k8s.io/v1` but not `networking.k8s.io/v1/Ingress`. A chart that asks
//! for the latter would fall back to a version that no cluster has served for years.

/// An API version, the minor version of Kubernetes that brought these kinds to it, and the kinds.
const SERVED: &[(&str, u32, &[&str])] = &[
    ("admissionregistration.k8s.io/v1", 16, &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]),
    ("admissionregistration.k8s.io/v1", 30, &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]),
    ("apiextensions.k8s.io/v1", 16, &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io/v1", 10, &["APIService"]),
    ("apps/v1", 9, &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("autoscaling/v1", 2, &["HorizontalPodAutoscaler"]),
    ("autoscaling/v2", 23, &["HorizontalPodAutoscaler"]),
    ("batch/v1", 2, &["Job"]),
    ("batch/v1", 21, &["CronJob"]),
    ("certificates.k8s.io/v1", 19, &["CertificateSigningRequest"]),
    ("coordination.k8s.io/v1", 14, &["Lease"]),
    ("discovery.k8s.io/v1", 21, &["EndpointSlice"]),
    ("flowcontrol.apiserver.k8s.io/v1", 29, &["FlowSchema", "PriorityLevelConfiguration"]),
    ("networking.k8s.io/v1", 7, &["NetworkPolicy"]),
    ("networking.k8s.io/v1", 19, &["Ingress", "IngressClass"]),
    ("node.k8s.io/v1", 20, &["RuntimeClass"]),
    ("policy/v1", 21, &["PodDisruptionBudget"]),
    ("rbac.authorization.k8s.io/v1", 8, &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
    ("scheduling.k8s.io/v1", 14, &["PriorityClass"]),
    ("storage.k8s.io/v1", 6, &["StorageClass"]),
    ("storage.k8s.io/v1", 18, &["CSIDriver"]),
    ("v1", 0, &["ConfigMap", "Namespace", "PersistentVolumeClaim", "Pod", "Secret", "Service", "ServiceAccount"]),
];

/// Each `GROUP/VERSION` and `GROUP/VERSION/Kind` of that version of Kubernetes, or else of a current one.
pub fn built_in(kube_version: Option<&str>) -> Vec<String> {
    let minor = kube_version.and_then(|version| version.split(['.', '-', '+']).nth(1)?.parse::<u32>().ok());
    let served = SERVED.iter().filter(|(_, since, _)| minor.is_none_or(|minor| minor >= *since));
    let names = |(version, _, kinds): &(&'static str, u32, &'static [&str])| {
        let version = *version;
        kinds.iter().map(move |kind| format!("{version}/{kind}")).chain([version.to_owned()])
    };
    served.flat_map(names).collect()
}
