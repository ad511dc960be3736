# finding: deadlock Job/migrate
# kapp: sticks on install
# twin: upsert after => upsert before
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: db, namespace: shop}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: main, image: example.com/db:1}]
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: shop}
spec: {selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop, annotations: {kapp.k14s.io/change-group: migrate}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate:1, command: [sh, -c, "until nc -z db 5432; do sleep 1; done"]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: schema, namespace: shop, annotations: {kapp.k14s.io/change-rule: upsert after upserting migrate}}
