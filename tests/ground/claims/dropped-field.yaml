# finding: dropped-field Deployment/web
# flux-kustomize: passes with a warning
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1, imagePullpolicy: Always}]
