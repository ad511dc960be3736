version: 1
group: cilium.io
kinds:
  - kind: CiliumNetworkPolicy
    version: v2
    plural: ciliumnetworkpolicies
    source: https://github.com/cilium/cilium/blob/18d2912fb65ac32417c96bcd047a8b200aeccf28/operator/pkg/networkpolicy/cell.go
    # The operator's validator can be turned off, so a policy with no verdict counts as in force.
    ready: &valid "!status.?conditions.orValue([]).exists(c, c.type == 'Valid' && c.status == 'False')"
    failed: &invalid status.?conditions.orValue([]).exists(c, c.type == 'Valid' && c.status == 'False')
    samples: &verdicts
      - means: the operator has found it valid
        state: ready
        status: {conditions: [{type: Valid, status: "True"}]}
      - means: it is not valid, and so is not enforced
        state: failed
        status: {conditions: [{type: Valid, status: "False"}]}

  - kind: CiliumClusterwideNetworkPolicy
    version: v2
    plural: ciliumclusterwidenetworkpolicies
    scope: Cluster
    source: https://github.com/cilium/cilium/blob/18d2912fb65ac32417c96bcd047a8b200aeccf28/operator/pkg/networkpolicy/cell.go
    ready: *valid
    failed: *invalid
    samples: *verdicts

  - kind: CiliumLoadBalancerIPPool
    version: v2
    plural: ciliumloadbalancerippools
    scope: Cluster
    source: https://github.com/cilium/cilium/blob/3b84ddf3accb26d2fd287c608e7054e25a0a3351/pkg/k8s/apis/cilium.io/v2/lbipam_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'cilium.io/PoolConflict' && c.status == 'False')
    samples:
      - means: addresses can be given out from it
        state: ready
        status: {conditions: [{type: cilium.io/PoolConflict, status: "False"}]}
      - means: it overlaps another pool
        state: pending
        status: {conditions: [{type: cilium.io/PoolConflict, status: "True"}]}
