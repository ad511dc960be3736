# finding: run-once-pod Pod/seed
# helm3: sticks on install
# helm4: passes
# twin: Never => Always
---
apiVersion: v1
kind: Pod
metadata: {name: seed, namespace: shop}
spec: {restartPolicy: Never, containers: [{name: main, image: example.com/seed:1}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  minReadySeconds: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      initContainers: [{name: first, image: example.com/first:1}, {name: second, image: example.com/second:1}]
      containers: [{name: main, image: example.com/web:1}]
