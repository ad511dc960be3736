# finding: paused-object Job/reindex
# helm3: passes
# helm4: sticks on install
# flux-helm: passes
# flux-kustomize: passes
# argocd: sticks on install
# kapp: sticks on install
# twin: suspend: true => suspend: false
---
apiVersion: batch/v1
kind: Job
metadata: {name: reindex, namespace: shop}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/reindex:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, annotations: {argocd.argoproj.io/sync-wave: "1"}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
