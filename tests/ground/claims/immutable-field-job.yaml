# finding: immutable-field Job/migrate
# helm3: fails on upgrade
# flux-kustomize: fails on upgrade; unsafe fix
# argocd: fails on upgrade; unsafe fix
# kapp: fails on upgrade; unsafe fix
# before: migrate:1 => migrate:0
# real failure: migrate:1 => migrate:broken
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate:1}]
