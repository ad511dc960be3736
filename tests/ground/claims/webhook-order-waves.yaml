# finding: webhook-order Widget/first
# argocd: fails on install; fix
# twin: failurePolicy: Fail => failurePolicy: Ignore
# real failure: checker:1 => checker:broken
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checker, namespace: shop, annotations: {argocd.argoproj.io/sync-wave: "1"}}
spec:
  selector: {matchLabels: {app: checker}}
  template:
    metadata: {labels: {app: checker}}
    spec:
      containers: [{name: main, image: example.com/checker:1}]
---
apiVersion: v1
kind: Service
metadata: {name: checker, namespace: shop}
spec: {selector: {app: checker}, ports: [{port: 443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: checker, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
webhooks:
  - name: checker.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig: {service: {name: checker, namespace: shop}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: first, namespace: shop}
