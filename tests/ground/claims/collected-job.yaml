# finding: collected-job Job/seed
# helm3: passes
# helm4: sticks on install
# flux-helm: passes
# flux-kustomize: passes
# argocd: sticks on install
# twin: ttlSecondsAfterFinished: 0 => ttlSecondsAfterFinished: 86400
---
apiVersion: batch/v1
kind: Job
metadata: {name: seed, namespace: shop}
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/seed:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  minReadySeconds: 60
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
