# finding: unbound-claim PersistentVolumeClaim/backups
# flux-helm: sticks on install; fix
# real failure: web:1 => web:broken
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zonal, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-2"}}
provisioner: disk.example.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: backups, namespace: shop, annotations: {waitlint/wait: skip}}
spec: {storageClassName: zonal, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: scratch, namespace: shop, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-1"}}
spec: {storageClassName: zonal, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop, annotations: {helm.sh/hook: pre-install}}
spec:
  template:
    spec:
      restartPolicy: Never
      volumes: [{name: scratch, persistentVolumeClaim: {claimName: scratch}}]
      containers: [{name: main, image: example.com/migrate:1}]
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
