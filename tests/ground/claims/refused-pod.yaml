# finding: refused-pod Deployment/web
# helm3: sticks on install
# helm4: sticks on install
# flux-helm: sticks on install
# flux-kustomize: sticks on install
# argocd: sticks on install
# kapp: sticks on install
# cluster: {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}}
# twin: hostPID: true => hostPID: false
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostPID: true
      containers: [{name: main, image: example.com/web:1}]
