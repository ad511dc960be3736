version: 1
group: admissionregistration.k8s.io
kinds:
  - {kind: MutatingAdmissionPolicy, version: v1beta1, plural: mutatingadmissionpolicies, scope: Cluster}
  - {kind: MutatingAdmissionPolicyBinding, version: v1beta1, plural: mutatingadmissionpolicybindings, scope: Cluster}
  - kind: MutatingWebhookConfiguration
    version: v1
    plural: mutatingwebhookconfigurations
    scope: Cluster
    retired: {v1beta1: "1.22"}
  - {kind: ValidatingAdmissionPolicy, version: v1, plural: validatingadmissionpolicies, scope: Cluster}
  - {kind: ValidatingAdmissionPolicyBinding, version: v1, plural: validatingadmissionpolicybindings, scope: Cluster}
  - kind: ValidatingWebhookConfiguration
    version: v1
    plural: validatingwebhookconfigurations
    scope: Cluster
    retired: {v1beta1: "1.22"}
