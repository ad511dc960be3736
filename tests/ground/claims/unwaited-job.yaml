# finding: unwaited-job Job/migrate
# helm3: passes too soon
# helm4: passes too soon
# twin: namespace: shop} => namespace: shop, annotations: {helm.sh/hook: pre-install}}
# real failure: migrate:1 => migrate:broken
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate:1}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
