# finding: refused-object Deployment/web
# helm3: fails on install
# helm4: fails on install
# flux-helm: fails on install
# flux-kustomize: fails on install
# argocd: fails on install
# kapp: fails on install
# twin: 1000Mi => 1024Mi
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1, resources: {requests: {memory: 1Gi}, limits: {memory: 1000Mi}}}]
