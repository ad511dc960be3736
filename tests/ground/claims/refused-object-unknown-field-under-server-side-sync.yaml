# finding: refused-object Deployment/web
# argocd: fails on install
# twin: imagePullpolicy => imagePullPolicy
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1, imagePullpolicy: Always}]
