version: 1
group: networking.k8s.io
kinds:
  - kind: IngressClass
    version: v1
    plural: ingressclasses
    scope: Cluster
    immutable:
      - {field: spec.controller}
  - {kind: IPAddress, version: v1, plural: ipaddresses, scope: Cluster}
  - {kind: NetworkPolicy, version: v1, plural: networkpolicies}
  - {kind: ServiceCIDR, version: v1, plural: servicecidrs, scope: Cluster}

  - kind: Ingress
    version: v1
    plural: ingresses
    source: https://github.com/kubernetes/api/blob/10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2/networking/v1/types.go
    ready: size(status.?loadBalancer.?ingress.orValue([])) > 0
    initialStatus: {loadBalancer: {}}
    class:
      group: networking.k8s.io
      kinds: [IngressClass]
      name: >-
        spec.?ingressClassName.orValue(null) in [null, '']
        ? metadata.?annotations[?'kubernetes.io/ingress.class'].orValue('') : spec.ingressClassName
    traits:
      - fault: optional-status
        because: an ingress controller need not publish an address, and many do so only when told to
        policy: skip
      - fault: classless-status
        because: it names no class, so any number of controllers, or none, may write its status
    provides:
      # cert-manager makes a Certificate for each TLS entry of an Ingress that asks for it.
      - kinds: [Secret]
        name: >-
          metadata.annotations.exists(key,
          key in ['cert-manager.io/issuer', 'cert-manager.io/cluster-issuer', 'kubernetes.io/tls-acme'])
          ? spec.tls.filter(tls, has(tls.secretName)).map(tls, tls.secretName) : []
    retired: {v1beta1: "1.22"}
    samples:
      - means: its controller has published an address
        state: ready
        status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
      - means: its controller publishes no address
        state: pending
        shows: optional-status
        status: {loadBalancer: {}}
      - means: no controller has taken it
        state: pending
        shows: classless-status
        status: {loadBalancer: {}}
