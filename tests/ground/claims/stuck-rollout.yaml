# finding: stuck-rollout Deployment/web
# helm3: sticks on upgrade; unsafe fix
# helm4: sticks on upgrade; unsafe fix
# flux-helm: sticks on upgrade; unsafe fix
# flux-kustomize: sticks on upgrade; unsafe fix
# argocd: sticks on upgrade; unsafe fix
# kapp: sticks on upgrade; unsafe fix
# twin: hostPort: 80 => name: http
# real failure: web:1 => web:broken
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {kubernetes.io/hostname: node-a}
      containers: [{name: main, image: example.com/web:1, ports: [{containerPort: 80, hostPort: 80}]}]
