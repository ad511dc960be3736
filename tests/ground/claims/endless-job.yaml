# finding: endless-job Job/migrate
# helm3: sticks on install
# helm4: sticks on install
# flux-helm: sticks on install
# flux-kustomize: sticks on install
# argocd: sticks on install
# kapp: sticks on install
# twin: cloud-sql-proxy:2 => seed:2
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate:1}, {name: second, image: example.com/cloud-sql-proxy:2}]
