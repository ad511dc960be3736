# finding: unheeded-policy Job/backfill
# flux-helm: sticks on install; fix
# real failure: migrate:1 => migrate:broken
---
apiVersion: batch/v1
kind: Job
metadata: {name: backfill, namespace: shop, annotations: {waitlint/wait: skip}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/backfill:1, command: [sleep, infinity]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate:1}]
