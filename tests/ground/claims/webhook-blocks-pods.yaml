# finding: webhook-blocks-pods Deployment/checker
# argocd: sticks on install
# twin: failurePolicy: Fail => failurePolicy: Ignore
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: checker, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
webhooks:
  - name: checker.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig: {service: {name: checker, namespace: shop}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
---
apiVersion: v1
kind: Service
metadata: {name: checker, namespace: shop}
spec: {selector: {app: checker}, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checker, namespace: shop}
spec:
  selector: {matchLabels: {app: checker}}
  template:
    metadata: {labels: {app: checker}}
    spec:
      containers: [{name: main, image: example.com/checker:1}]
