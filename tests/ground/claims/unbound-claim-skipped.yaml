# finding: unbound-claim PersistentVolumeClaim/backups
# flux-helm: sticks on install; fix
# flux-kustomize: sticks on install; fix
# argocd: sticks on install; fix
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
metadata: {name: backups, namespace: shop, annotations: {waitlint/wait: skip}}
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
