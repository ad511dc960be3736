# A Job need never be ready, and a volume that nothing mounts is skipped.
# waiter: helm4
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {a: b}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop, annotations: {helm.sh/hook: post-install}}
spec:
  template:
    spec:
      restartPolicy: Never
      volumes: [{name: spare, configMap: {name: settings, items: [{key: z, path: z}]}}]
      containers: [{name: main, image: example.com/job:1, readinessProbe: {httpGet: {port: http}}}]
