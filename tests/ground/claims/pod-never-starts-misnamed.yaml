# finding: pod-never-starts Deployment/web
# helm3: sticks on install
# helm4: sticks on install
# flux-helm: sticks on install
# flux-kustomize: sticks on install
# argocd: sticks on install
# kapp: sticks on install
# twin: secretName: key => secretName: release-key
---
apiVersion: v1
kind: Secret
metadata: {name: release-key, namespace: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes: [{name: key, secret: {secretName: key}}]
      containers: [{name: main, image: example.com/web:1, volumeMounts: [{name: key, mountPath: /key}]}]
