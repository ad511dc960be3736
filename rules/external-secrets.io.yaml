version: 1
group: external-secrets.io
kinds:
  - kind: ExternalSecret
    version: v1
    plural: externalsecrets
    source: https://github.com/external-secrets/external-secrets/blob/cc5bfbc2234ace9cb0caff4ea89c435cf517b27b/apis/externalsecrets/v1/externalsecret_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    references:
      store: &store
        group: external-secrets.io
        kinds: [SecretStore, ClusterSecretStore]
        name: "{'name': spec.secretStoreRef.name, 'kind': spec.secretStoreRef.?kind.orValue('SecretStore')}"
    needs:
      - *store
    provides:
      - kinds: [Secret]
        name: >-
          spec.?target.?creationPolicy.orValue('') in ['Merge', 'None'] ? ''
          : spec.?target.?name.orValue('') != '' ? spec.target.name : metadata.name
    traits:
      # A generator needs no store, and the fake and kubernetes providers need nothing outside the cluster.
      - fault: external-readiness
        because: it is ready only once a secret store outside the cluster answers and holds its keys
        routine: true
        when: >-
          (spec.?secretStoreRef.?name.orValue('') != ''
          || (spec.?data.orValue([]) + spec.?dataFrom.orValue([])).exists(d, d.?sourceRef.?storeRef.hasValue()))
          && !refs.?store.?spec.?provider.orValue({}).exists(name, name in ['fake', 'kubernetes'])
    samples:
      - means: its Secret is in step with the provider
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: SecretSynced}]}
      - means: the provider has not given the secret
        state: pending
        shows: external-readiness
        argocd: Degraded
        status: {conditions: [{type: Ready, status: "False", reason: SecretSyncedError}]}

  - kind: SecretStore
    version: v1
    plural: secretstores
    source: https://github.com/external-secrets/external-secrets/blob/cc5bfbc2234ace9cb0caff4ea89c435cf517b27b/apis/externalsecrets/v1/secretstore_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    samples:
      - means: its provider accepts its credentials
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: Valid}]}
      - means: its provider cannot be reached with its credentials
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Ready, status: "False", reason: InvalidProviderConfig}]}

  - kind: ClusterSecretStore
    version: v1
    plural: clustersecretstores
    scope: Cluster
    source: https://github.com/external-secrets/external-secrets/blob/cc5bfbc2234ace9cb0caff4ea89c435cf517b27b/apis/externalsecrets/v1/secretstore_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    samples:
      - means: its provider accepts its credentials
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: Valid}]}
      - means: its provider cannot be reached with its credentials
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Ready, status: "False", reason: InvalidProviderConfig}]}

  # Earlier releases append a condition of another type on each change, so the last one counts.
  - kind: ClusterExternalSecret
    version: v1
    plural: clusterexternalsecrets
    scope: Cluster
    source: https://github.com/external-secrets/external-secrets/blob/cc5bfbc2234ace9cb0caff4ea89c435cf517b27b/apis/externalsecrets/v1/clusterexternalsecret_types.go
    ready: >-
      size(status.?conditions.orValue([])) > 0
      && [status.conditions[size(status.conditions) - 1]].exists(c, c.type == 'Ready' && c.status == 'True')
    provides:
      - kinds: [Secret]
        anyNamespace: true
        name: spec.externalSecretSpec.?target.?name.orValue(spec.?externalSecretName.orValue(metadata.name))
    samples:
      - means: every namespace has its ExternalSecret
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True"}]}
      - means: some namespace lacks its ExternalSecret
        state: pending
        argocd: Progressing
        status: {conditions: [{type: Ready, status: "False"}]}
      - means: an earlier release reports that it is partly ready
        state: pending
        argocd: Degraded
        status: {conditions: [{type: PartiallyReady, status: "True"}]}

  - kind: PushSecret
    version: v1alpha1
    plural: pushsecrets
    source: https://github.com/external-secrets/external-secrets/blob/cc5bfbc2234ace9cb0caff4ea89c435cf517b27b/apis/externalsecrets/v1alpha1/pushsecret_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    needs:
      - {kinds: [Secret], name: spec.selector.secret.name}
    samples:
      - means: the provider has the secret
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: Synced}]}
      - means: the provider has not taken the secret
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Ready, status: "False", reason: Errored}]}
