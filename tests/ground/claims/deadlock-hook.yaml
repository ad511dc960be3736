# finding: deadlock Deployment/web
# helm3: sticks on install
# helm4: sticks on install
# flux-helm: sticks on install
# flux-kustomize: passes
# argocd: sticks on install
# kapp: passes
# twin: post-install => pre-install
---
apiVersion: v1
kind: Secret
metadata: {name: key, namespace: shop, annotations: {helm.sh/hook: post-install}}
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
