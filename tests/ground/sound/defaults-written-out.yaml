# The API server stores both revisions alike.
# waiter: helm3
# before: apiGroup: rbac.authorization.k8s.io => apiGroup: ""
# before: type: Opaque => type: ""
# before: serviceAccountName => serviceAccount
# before: tty: false => stdin: false
# before: 80, hostPort: 0 => 80
# before: , path: /}, initialDelaySeconds: 0, periodSeconds: 10, timeoutSeconds: 1 => }
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: readers}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, type: Opaque}
---
apiVersion: batch/v1
kind: Job
metadata: {name: seed}
spec:
  template:
    spec:
      serviceAccountName: default
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/job:1
          tty: false
          ports: [{containerPort: 80, hostPort: 0}]
          livenessProbe: {httpGet: {port: 80, path: /}, initialDelaySeconds: 0, periodSeconds: 10, timeoutSeconds: 1}
