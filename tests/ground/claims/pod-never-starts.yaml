# finding: pod-never-starts Deployment/web
# helm3: sticks on install; unsafe fix
# helm4: sticks on install; unsafe fix
# flux-helm: sticks on install; unsafe fix
# flux-kustomize: sticks on install; unsafe fix
# argocd: sticks on install; unsafe fix
# kapp: sticks on install; unsafe fix
# twin: runAsUser: 0 => runAsUser: 7
# real failure: web:1 => web:broken
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      securityContext: {runAsNonRoot: true}
      initContainers: [{name: prepare, image: example.com/prepare:1, securityContext: {runAsUser: 0}}]
      containers: [{name: main, image: example.com/web:1}]
