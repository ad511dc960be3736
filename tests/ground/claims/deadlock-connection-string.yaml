# finding: deadlock Job/migrate
# helm3: sticks on install
# helm4: sticks on install
# flux-helm: sticks on install
# flux-kustomize: passes
# argocd: sticks on install
# kapp: passes
# twin: pre-install => post-install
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
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {selector: {app: web}, ports: [{port: 5432}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop, annotations: {helm.sh/hook: pre-install}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate:1, command: [sh, -c, "until psql 'host=web port=5432'; do sleep 1; done"]}]
