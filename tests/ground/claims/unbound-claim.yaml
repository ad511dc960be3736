# finding: unbound-claim PersistentVolumeClaim/backups
# helm3: sticks on install; wrapper
# helm4: sticks on install; wrapper
# flux-helm: sticks on install
# flux-kustomize: sticks on install
# argocd: sticks on install
# kapp: passes
# twin: WaitForFirstConsumer => Immediate
# real failure: web:1 => web:broken
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zonal}
provisioner: disk.example.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: backups, namespace: shop}
spec: {storageClassName: zonal, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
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
