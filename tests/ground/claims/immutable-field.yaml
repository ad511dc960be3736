# finding: immutable-field Deployment/web
# helm3: fails on upgrade
# helm4: fails on upgrade
# flux-helm: fails on upgrade
# flux-kustomize: fails on upgrade; unsafe fix
# argocd: fails on upgrade; unsafe fix
# kapp: fails on upgrade; unsafe fix
# before: tier: front => tier: edge
# twin: tier: front => tier: edge
# real failure: web:1 => web:broken
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web, tier: front}}
  template:
    metadata: {labels: {app: web, tier: front}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
