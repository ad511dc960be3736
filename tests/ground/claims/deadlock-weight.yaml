# finding: deadlock Job/migrate
# helm3: sticks on install
# helm4: sticks on install; fix
# flux-helm: sticks on install
# twin: "-1" => "1"
# real failure: migrate:1 => migrate:broken
---
apiVersion: v1
kind: Secret
metadata: {name: key, namespace: shop, annotations: {helm.sh/hook: pre-install}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-1"}}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      volumes: [{name: key, secret: {secretName: key}}]
      containers: [{name: main, image: example.com/migrate:1, volumeMounts: [{name: key, mountPath: /key}]}]
