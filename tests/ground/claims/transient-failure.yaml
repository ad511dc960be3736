# finding: transient-failure Service/hello
# helm4: passes
# flux-helm: passes
# flux-kustomize: passes
# argocd: fails on install; snippet
# real failure: revision-comes-late => revision-fails
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: hello, namespace: shop, annotations: {ground/plays: revision-comes-late}}
spec:
  template:
    metadata: {name: hello-v2}
    spec: {containers: [{image: example.com/hello}]}
  traffic: [{revisionName: hello-v2, percent: 100}]
