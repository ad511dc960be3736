# finding: run-once-pod Pod/seed
# helm3: sticks on install
# helm4: sticks on install
# flux-helm: sticks on install
# twin: Always => Never
---
apiVersion: v1
kind: Pod
metadata: {name: seed, namespace: shop, annotations: {helm.sh/hook: pre-install}}
spec: {restartPolicy: Always, containers: [{name: main, image: example.com/seed:1}]}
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
