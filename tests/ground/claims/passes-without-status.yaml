# finding: passes-without-status Store/orders
# helm4: passes too soon; wrapper --policy=Store=ready
# flux-helm: passes too soon; unsafe fix
# flux-kustomize: passes too soon; unsafe fix
# real failure: plays: ready => plays: nothing
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: stores.stores.example.org}
spec:
  group: stores.example.org
  scope: Namespaced
  names: {kind: Store, plural: stores}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
                conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: stores.example.org/v1
kind: Store
metadata: {name: orders, namespace: shop, annotations: {ground/plays: ready}}
spec: {size: small}
