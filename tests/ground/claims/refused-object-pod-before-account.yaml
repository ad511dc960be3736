# finding: refused-object Pod/probe
# helm3: passes
# helm4: passes
# flux-helm: passes
# flux-kustomize: fails on install
# argocd: passes
# twin: serviceAccountName: prober => serviceAccountName: default
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: prober, namespace: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: probe, namespace: shop}
spec:
  serviceAccountName: prober
  containers: [{name: main, image: example.com/probe:1}]
