# finding: refused-object Deployment/web
# helm3: fails on install
# helm4: fails on install
# flux-helm: fails on install
# flux-kustomize: fails on install
# argocd: fails on install
# said: string
# twin: value: 1 => value: "1"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1, env: [{name: A, value: 1}]}]
