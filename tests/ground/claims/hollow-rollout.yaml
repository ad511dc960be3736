# finding: hollow-rollout Deployment/web
# helm3: passes too soon; wrapper --policy=Deployment=ready
# twin: maxUnavailable: 1 => maxUnavailable: 0
# real failure: web:1 => web:broken
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 1
  strategy: {rollingUpdate: {maxUnavailable: 1}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
