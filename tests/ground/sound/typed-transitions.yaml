# A rule compares sets, durations and times by value, after pruning.
# waiter: helm3
# before: [b, a] => [a, b]
# before: 60m => 1h
# before: 10h => 9h
# before: 00:00:00Z => 01:00:00+01:00
# before: stray: 2 => stray: 1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.pools.example.org}
spec:
  group: pools.example.org
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                zones:
                  {type: array, maxItems: 9, x-kubernetes-list-type: set, items: {type: string, maxLength: 9},
                   x-kubernetes-validations: [{rule: self == oldSelf}]}
                lease: {type: string, format: duration, x-kubernetes-validations: [{rule: self == oldSelf}]}
                retention: {type: string, format: duration, x-kubernetes-validations: [{rule: self >= oldSelf}]}
                since: {type: string, format: date-time, x-kubernetes-validations: [{rule: self == oldSelf}]}
                disk: {type: object, properties: {size: {type: integer}}, x-kubernetes-validations: [{rule: self == oldSelf}]}
---
apiVersion: pools.example.org/v1
kind: Pool
metadata: {name: main, namespace: shop}
spec: {zones: [b, a], lease: 60m, retention: 10h, since: "2024-01-01T00:00:00Z", disk: {size: 1, stray: 2}}
