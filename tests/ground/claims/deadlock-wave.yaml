# finding: deadlock Deployment/web
# argocd: sticks on install; fix
# twin: "-1" => "1"
# real failure: web:1 => web:broken
---
apiVersion: v1
kind: Secret
metadata: {name: key, namespace: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes: [{name: key, secret: {secretName: key}}]
      containers: [{name: main, image: example.com/web:1, volumeMounts: [{name: key, mountPath: /key}]}]
