# finding: refused-object Job/seed
# argocd: fails on upgrade
# twin: Replace=true} => "Force=true,Replace=true"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: seed, namespace: shop, annotations: {argocd.argoproj.io/sync-options: Replace=true}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/seed:1}]
