version: 1
group: gateway.networking.k8s.io
kinds:
  - {kind: ReferenceGrant, version: v1beta1, plural: referencegrants}

  - kind: GatewayClass
    version: v1
    plural: gatewayclasses
    scope: Cluster
    source: https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2c35d582249b3cdf261bdf51c8bca32/apis/v1/gatewayclass_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'True')
    failed: >-
      status.?conditions.orValue([]).exists(c,
      c.type == 'Accepted' && c.status == 'False'
      && c.?reason.orValue('') in ['Unsupported', 'UnsupportedVersion'])
    initialStatus:
      conditions:
        - type: Accepted
          status: Unknown
          reason: Pending
          message: Waiting for controller
          lastTransitionTime: "1970-01-01T00:00:00Z"
    samples:
      - means: its controller has accepted it
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}]}
      - means: no controller has taken it
        state: pending
        argocd: Progressing
        status: {conditions: [{type: Accepted, status: Unknown, reason: Pending}]}
      - means: its parameters are missing or wrong
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Accepted, status: "False", reason: InvalidParameters, observedGeneration: 1}]}
      - means: its controller does not support it
        state: failed
        argocd: Degraded
        status: {conditions: [{type: Accepted, status: "False", reason: Unsupported, observedGeneration: 1}]}

  - kind: Gateway
    version: v1
    plural: gateways
    source: https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2c35d582249b3cdf261bdf51c8bca32/apis/v1/gateway_types.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Programmed' && c.status == 'True')
      && !status.conditions.exists(c, c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False')
      && !status.?listeners.orValue([]).exists(l, l.?conditions.orValue([]).exists(c,
      c.type in ['Accepted', 'ResolvedRefs', 'Programmed'] && c.status != 'True'))
    failed: >-
      status.?conditions.orValue([]).exists(c,
      c.type == 'Accepted' && c.status == 'False'
      && c.?reason.orValue('') in ['Invalid', 'UnsupportedAddress'])
    initialStatus:
      conditions:
        - type: Accepted
          status: Unknown
          reason: Pending
          message: Waiting for controller
          lastTransitionTime: "1970-01-01T00:00:00Z"
        - type: Programmed
          status: Unknown
          reason: Pending
          message: Waiting for controller
          lastTransitionTime: "1970-01-01T00:00:00Z"
    class: {group: gateway.networking.k8s.io, kinds: [GatewayClass], name: spec.gatewayClassName}
    needs:
      - {group: gateway.networking.k8s.io, kinds: [GatewayClass], name: spec.gatewayClassName}
    samples:
      - means: it is programmed
        state: ready
        argocd: Healthy
        status:
          conditions:
            - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
            - {type: Programmed, status: "True", reason: Programmed, observedGeneration: 1}
      - means: it has no address yet
        state: pending
        argocd: Progressing
        status:
          conditions:
            - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
            - {type: Programmed, status: "False", reason: AddressNotAssigned, observedGeneration: 1}
      - means: its spec is refused
        state: failed
        argocd: Degraded
        status:
          conditions:
            - {type: Accepted, status: "False", reason: Invalid, observedGeneration: 1}
            - {type: Programmed, status: "False", reason: Invalid, observedGeneration: 1}
      - means: a listener's certificate does not exist yet
        state: pending
        argocd: Degraded
        status:
          conditions:
            - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
            - {type: Programmed, status: "True", reason: Programmed, observedGeneration: 1}
          listeners:
            - name: https
              conditions: [{type: ResolvedRefs, status: "False", reason: InvalidCertificateRef, observedGeneration: 1}]

  - kind: ListenerSet
    version: v1
    plural: listenersets
    source: https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2c35d582249b3cdf261bdf51c8bca32/apis/v1/listenerset_types.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Programmed' && c.status == 'True')
      && !status.conditions.exists(c, c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False')
      && !status.?listeners.orValue([]).exists(l, l.?conditions.orValue([]).exists(c,
      c.type in ['Accepted', 'ResolvedRefs', 'Programmed'] && c.status != 'True'))
    failed: >-
      status.?conditions.orValue([]).exists(c,
      c.type == 'Accepted' && c.status == 'False'
      && c.?reason.orValue('') in ['Invalid'])
    initialStatus:
      conditions:
        - type: Accepted
          status: Unknown
          reason: Pending
          message: Waiting for controller
          lastTransitionTime: "1970-01-01T00:00:00Z"
        - type: Programmed
          status: Unknown
          reason: Pending
          message: Waiting for controller
          lastTransitionTime: "1970-01-01T00:00:00Z"
    samples:
      - means: it is programmed
        state: ready
        status:
          conditions:
            - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
            - {type: Programmed, status: "True", reason: Programmed, observedGeneration: 1}
      - means: it is not programmed yet
        state: pending
        status:
          conditions:
            - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
            - {type: Programmed, status: "False", reason: Pending, observedGeneration: 1}
      - means: its spec is refused
        state: failed
        status:
          conditions:
            - {type: Accepted, status: "False", reason: Invalid, observedGeneration: 1}
            - {type: Programmed, status: "False", reason: Invalid, observedGeneration: 1}

  # A route keeps the status of a parent that an earlier spec named, so conditions of past generations do not count.
  - kind: HTTPRoute
    version: v1
    plural: httproutes
    source: https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2c35d582249b3cdf261bdf51c8bca32/apis/v1/shared_types.go
    ready: >-
      status.?parents.orValue([]).exists(p,
      p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'True'))
      && !status.parents.exists(p,
      p.?conditions.orValue([]).exists(c, c.type in ['Accepted', 'ResolvedRefs', 'Programmed'] && c.status != 'True'
      && !(has(c.observedGeneration) && c.observedGeneration < metadata.?generation.orValue(0))))
    failed: >-
      status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
      c.type == 'Accepted' && c.status == 'False'
      && c.?reason.orValue('') in ['UnsupportedValue', 'IncompatibleFilters']))
    needs:
      - group: gateway.networking.k8s.io
        kinds: [Gateway]
        name: spec.parentRefs.filter(p, p.?kind.orValue('Gateway') == 'Gateway')
      - &backends
        kinds: [Service]
        name: spec.rules.map(r, r.?backendRefs.orValue([]).filter(b, b.?kind.orValue('Service') == 'Service'))
    samples:
      - means: its Gateway has accepted it
        state: ready
        argocd: Healthy
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, observedGeneration: 1}
      - means: a backend does not exist yet
        state: pending
        argocd: Degraded
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "False", reason: BackendNotFound, observedGeneration: 1}
      - means: no listener allows it yet
        state: pending
        argocd: Degraded
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: NotAllowedByListeners, observedGeneration: 1}
      - means: it uses a value that its Gateway does not support
        state: failed
        argocd: Degraded
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: UnsupportedValue, observedGeneration: 1}

  - kind: GRPCRoute
    version: v1
    plural: grpcroutes
    source: https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2c35d582249b3cdf261bdf51c8bca32/apis/v1/shared_types.go
    ready: >-
      status.?parents.orValue([]).exists(p,
      p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'True'))
      && !status.parents.exists(p,
      p.?conditions.orValue([]).exists(c, c.type in ['Accepted', 'ResolvedRefs', 'Programmed'] && c.status != 'True'
      && !(has(c.observedGeneration) && c.observedGeneration < metadata.?generation.orValue(0))))
    failed: >-
      status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
      c.type == 'Accepted' && c.status == 'False'
      && c.?reason.orValue('') in ['UnsupportedValue', 'IncompatibleFilters']))
    needs:
      - group: gateway.networking.k8s.io
        kinds: [Gateway]
        name: spec.parentRefs.filter(p, p.?kind.orValue('Gateway') == 'Gateway')
      - *backends
    samples:
      - means: its Gateway has accepted it
        state: ready
        argocd: Healthy
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, observedGeneration: 1}
      - means: a backend does not exist yet
        state: pending
        argocd: Degraded
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "False", reason: BackendNotFound, observedGeneration: 1}
      - means: no listener allows it yet
        state: pending
        argocd: Degraded
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: NotAllowedByListeners, observedGeneration: 1}
      - means: it uses a value that its Gateway does not support
        state: failed
        argocd: Degraded
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: UnsupportedValue, observedGeneration: 1}

  - kind: TLSRoute
    version: v1
    plural: tlsroutes
    source: https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2c35d582249b3cdf261bdf51c8bca32/apis/v1/shared_types.go
    ready: >-
      status.?parents.orValue([]).exists(p,
      p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'True'))
      && !status.parents.exists(p,
      p.?conditions.orValue([]).exists(c, c.type in ['Accepted', 'ResolvedRefs', 'Programmed'] && c.status != 'True'
      && !(has(c.observedGeneration) && c.observedGeneration < metadata.?generation.orValue(0))))
    failed: >-
      status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
      c.type == 'Accepted' && c.status == 'False'
      && c.?reason.orValue('') in ['UnsupportedValue', 'IncompatibleFilters']))
    needs:
      - group: gateway.networking.k8s.io
        kinds: [Gateway]
        name: spec.parentRefs.filter(p, p.?kind.orValue('Gateway') == 'Gateway')
      - *backends
    samples:
      - means: its Gateway has accepted it
        state: ready
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, observedGeneration: 1}
      - means: a backend does not exist yet
        state: pending
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "False", reason: BackendNotFound, observedGeneration: 1}
      - means: no listener allows it yet
        state: pending
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: NotAllowedByListeners, observedGeneration: 1}
      - means: it uses a value that its Gateway does not support
        state: failed
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: UnsupportedValue, observedGeneration: 1}

  - kind: TCPRoute
    version: v1
    plural: tcproutes
    source: https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2c35d582249b3cdf261bdf51c8bca32/apis/v1/shared_types.go
    ready: >-
      status.?parents.orValue([]).exists(p,
      p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'True'))
      && !status.parents.exists(p,
      p.?conditions.orValue([]).exists(c, c.type in ['Accepted', 'ResolvedRefs', 'Programmed'] && c.status != 'True'
      && !(has(c.observedGeneration) && c.observedGeneration < metadata.?generation.orValue(0))))
    failed: >-
      status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
      c.type == 'Accepted' && c.status == 'False'
      && c.?reason.orValue('') in ['UnsupportedValue', 'IncompatibleFilters']))
    needs:
      - group: gateway.networking.k8s.io
        kinds: [Gateway]
        name: spec.parentRefs.filter(p, p.?kind.orValue('Gateway') == 'Gateway')
      - *backends
    samples:
      - means: its Gateway has accepted it
        state: ready
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, observedGeneration: 1}
      - means: a backend does not exist yet
        state: pending
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "False", reason: BackendNotFound, observedGeneration: 1}
      - means: no listener allows it yet
        state: pending
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: NotAllowedByListeners, observedGeneration: 1}
      - means: it uses a value that its Gateway does not support
        state: failed
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: UnsupportedValue, observedGeneration: 1}

  - kind: UDPRoute
    version: v1
    plural: udproutes
    source: https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2c35d582249b3cdf261bdf51c8bca32/apis/v1/shared_types.go
    ready: >-
      status.?parents.orValue([]).exists(p,
      p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'True'))
      && !status.parents.exists(p,
      p.?conditions.orValue([]).exists(c, c.type in ['Accepted', 'ResolvedRefs', 'Programmed'] && c.status != 'True'
      && !(has(c.observedGeneration) && c.observedGeneration < metadata.?generation.orValue(0))))
    failed: >-
      status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
      c.type == 'Accepted' && c.status == 'False'
      && c.?reason.orValue('') in ['UnsupportedValue', 'IncompatibleFilters']))
    needs:
      - group: gateway.networking.k8s.io
        kinds: [Gateway]
        name: spec.parentRefs.filter(p, p.?kind.orValue('Gateway') == 'Gateway')
      - *backends
    samples:
      - means: its Gateway has accepted it
        state: ready
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, observedGeneration: 1}
      - means: a backend does not exist yet
        state: pending
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "False", reason: BackendNotFound, observedGeneration: 1}
      - means: no listener allows it yet
        state: pending
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: NotAllowedByListeners, observedGeneration: 1}
      - means: it uses a value that its Gateway does not support
        state: failed
        status:
          parents:
            - parentRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: UnsupportedValue, observedGeneration: 1}

  - kind: BackendTLSPolicy
    version: v1
    plural: backendtlspolicies
    source: https://github.com/kubernetes-sigs/gateway-api/blob/4564255ac2c35d582249b3cdf261bdf51c8bca32/apis/v1/backendtlspolicy_types.go
    ready: >-
      status.?ancestors.orValue([]).exists(p,
      p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'True'))
      && !status.ancestors.exists(p,
      p.?conditions.orValue([]).exists(c, c.type in ['Accepted', 'ResolvedRefs', 'Programmed'] && c.status != 'True'))
    samples:
      - means: a Gateway has accepted it
        state: ready
        argocd: Healthy
        status:
          ancestors:
            - ancestorRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 1}
                - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, observedGeneration: 1}
      - means: its CA certificate does not exist yet
        state: pending
        argocd: Degraded
        status:
          ancestors:
            - ancestorRef: {name: example}
              controllerName: example.com/gateway
              conditions:
                - {type: Accepted, status: "False", reason: NoValidCACertificate, observedGeneration: 1}
