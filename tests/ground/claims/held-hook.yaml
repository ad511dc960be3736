# finding: held-hook PersistentVolumeClaim/data
# helm3: sticks on upgrade
# helm4: sticks on upgrade
# flux-helm: sticks on upgrade
# flux-kustomize: passes
# argocd: sticks on upgrade
# kapp: passes
# twin: helm.sh/hook: => example.com/hook:
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  namespace: shop
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers: [{name: main, image: example.com/web:1}]
