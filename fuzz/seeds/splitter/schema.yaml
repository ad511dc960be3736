apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  versions:
  - schema:
      openAPIV3Schema:
        description: one
          two
        enum:
        - "a\
          \ b"
        - [c, {d: e}]
        title: >-
          three

            four
    served: true
