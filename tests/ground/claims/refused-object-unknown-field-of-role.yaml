# finding: refused-object Role/reader
# helm3: passes
# helm4: fails on install
# flux-helm: fails on install
# flux-kustomize: fails on install
# argocd: passes
# twin: resourceName: => resourceNames:
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: shop}
rules: [{apiGroups: [""], resources: [secrets], resourceName: [login], verbs: [get]}]
