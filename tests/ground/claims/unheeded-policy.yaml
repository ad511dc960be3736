# finding: unheeded-policy Deployment/reports
# helm3: sticks on install; wrapper
# helm4: sticks on install; wrapper
# flux-helm: sticks on install; fix
# flux-kustomize: sticks on install; fix
# argocd: sticks on install; fix
# kapp: sticks on install; fix
# twin: reports:broken => reports:1
# real failure: web:1 => web:broken
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports, namespace: shop, annotations: {waitlint/wait: skip}}
spec:
  selector: {matchLabels: {app: reports}}
  template:
    metadata: {labels: {app: reports}}
    spec:
      containers: [{name: main, image: example.com/reports:broken}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
