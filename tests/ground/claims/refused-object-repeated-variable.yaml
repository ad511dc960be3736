# finding: refused-object Deployment/web
# helm3: passes
# helm4: fails on install
# flux-helm: fails on install
# flux-kustomize: fails on install
# argocd: passes
# twin: {name: A, value: b} => {name: B, value: b}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1, env: [{name: A, value: a}, {name: A, value: b}]}]
