# finding: refused-object PersistentVolumeClaim/data
# argocd: fails on upgrade
# twin: Replace=true => Replace=false
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop, annotations: {argocd.argoproj.io/sync-options: Replace=true}}
spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
