# finding: blocked-connection Job/migrate
# helm3: sticks on install
# helm4: sticks on install
# flux-helm: sticks on install
# flux-kustomize: sticks on install
# argocd: sticks on install
# kapp: sticks on install
# twin: role: migration => role: client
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
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web, namespace: shop}
spec:
  podSelector: {matchLabels: {app: web}}
  ingress: [{from: [{podSelector: {matchLabels: {role: client}}}]}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
  annotations: {helm.sh/hook: post-install}
spec:
  backoffLimit: 0
  template:
    metadata: {labels: {role: migration}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate:1, command: [sh, -c, "until nc -z web 80; do sleep 1; done"]}]
