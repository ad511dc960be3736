version: 1
group: rbac.authorization.k8s.io
kinds:
  - kind: ClusterRole
    version: v1
    plural: clusterroles
    scope: Cluster
    retired: {v1beta1: "1.22"}
  - kind: ClusterRoleBinding
    version: v1
    plural: clusterrolebindings
    scope: Cluster
    immutable:
      - {field: roleRef}
    retired: {v1beta1: "1.22"}
  - kind: Role
    version: v1
    plural: roles
    retired: {v1beta1: "1.22"}
  - kind: RoleBinding
    version: v1
    plural: rolebindings
    immutable:
      - {field: roleRef}
    retired: {v1beta1: "1.22"}
