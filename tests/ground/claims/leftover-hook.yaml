# finding: leftover-hook Job/migrate
# helm3: fails on upgrade; unsafe fix
# helm4: fails on upgrade; unsafe fix
# flux-helm: fails on upgrade; unsafe fix
# argocd: fails on upgrade; unsafe fix
# then: failed upgrade
# twin: hook-succeeded => before-hook-creation
# real failure: migrate:1 => migrate:broken
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-succeeded}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate:1}]
