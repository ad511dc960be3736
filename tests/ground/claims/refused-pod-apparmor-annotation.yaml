# finding: refused-pod Deployment/web
# helm4: sticks on install
# cluster: {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}}
# twin: unconfined => runtime/default
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {container.apparmor.security.beta.kubernetes.io/main: unconfined}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
