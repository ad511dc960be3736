version: 1
group: apiextensions.k8s.io
kinds:
  - kind: CustomResourceDefinition
    version: v1
    plural: customresourcedefinitions
    scope: Cluster
    source: https://github.com/fluxcd/cli-utils/blob/967855fb3343bc09706ea6b7030d8a3f18d9926b/pkg/kstatus/status/core.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Established' && c.status == 'True')
      && !status.conditions.exists(c, c.type == 'NamesAccepted' && c.status == 'False')
    failed: status.?conditions.orValue([]).exists(c, c.type == 'NamesAccepted' && c.status == 'False')
    immutable:
      - {field: spec.scope}
      - {field: spec.names.kind}
      - field: spec.versions
        except: [schema, additionalPrinterColumns, subresources]
        # Objects were stored in that version, and the server keeps it until they are migrated.
        when: old.spec.versions.exists(o, o.storage && !spec.versions.exists(n, n.name == o.name))
    retired: {v1beta1: "1.22"}
    samples:
      - means: its API is served
        state: ready
        argocd: Healthy
        status:
          conditions:
            - {type: NamesAccepted, status: "True", reason: NoConflicts}
            - {type: Established, status: "True", reason: InitialNamesAccepted}
      - means: the API server is installing it
        state: pending
        argocd: Progressing
        status:
          conditions:
            - {type: NamesAccepted, status: "True", reason: NoConflicts}
            - {type: Established, status: "False", reason: Installing}
      - means: one of its names is taken
        state: failed
        argocd: Degraded
        status:
          conditions:
            - {type: NamesAccepted, status: "False", reason: KindConflict}
            - {type: Established, status: "False", reason: NotAccepted}
