# finding: stranded-finalizer Widget/main
# helm3: sticks on uninstall
# helm4: sticks on uninstall
# then: uninstall
# twin: hook: test => hook: pre-delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: operator, namespace: shop}
rules: [{apiGroups: [example.com], resources: [widgets, widgets/finalizers], verbs: [get, update, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: operator, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}
subjects: [{kind: ServiceAccount, name: default, namespace: shop}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: shop}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      containers: [{name: main, image: example.com/operator:1}]
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: main, namespace: shop}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: clean-up
  namespace: shop
  annotations: {helm.sh/hook: test}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/clean-up:1, command: [kubectl, delete, widgets.example.com, main]}]
