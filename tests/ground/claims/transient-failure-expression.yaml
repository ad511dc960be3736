# finding: transient-failure Service/hello
# owner: healthCheckExprs:
# owner:   - apiVersion: serving.knative.dev/v1
# owner:     kind: Service
# owner:     failed: status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
# owner:     current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
# flux-helm: fails on install
# flux-kustomize: fails on install
# twin: c.status == 'False') => c.?reason.orValue('none') == 'RevisionFailed')
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: hello, namespace: shop, annotations: {ground/plays: revision-comes-late}}
spec:
  template:
    metadata: {name: hello-v2}
    spec: {containers: [{image: example.com/hello}]}
  traffic: [{revisionName: hello-v2, percent: 100}]
