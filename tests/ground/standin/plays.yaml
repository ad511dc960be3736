# The statuses that a stand-in operator writes, in order, for each new generation of an object. An object plays what its
# annotation `ground/plays` names, else what is listed under its kind, else `ready` if it is a custom resource.
# `hold` is the seconds until the next status. A `late` one waits for the end of the first install, as it does where the
# operator loses the race with the deploy tool's first look.

ready:
  - hold: 2
    status: {observedGeneration: $generation, conditions: [{type: Ready, status: "False", reason: Starting}]}
  - status: {observedGeneration: $generation, conditions: [{type: Ready, status: "True", reason: Running}]}

slow:
  - hold: 12
    status: {observedGeneration: $generation, conditions: [{type: Ready, status: "False", reason: DoesNotExist}]}
  - status: {observedGeneration: $generation, conditions: [{type: Ready, status: "True", reason: Ready}]}

never-ready:
  - status: {observedGeneration: $generation, conditions: [{type: Ready, status: "False", reason: Starting}]}

# No operator runs.
nothing: []

# The operator has stopped, and its last word is about an older spec.
stale:
  - late: true
    status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: ListenersNotReady}]}

address:
  - status: {loadBalancer: {ingress: [{hostname: balancer.test}]}}

TenantGateway:
  - late: true
    status: {observedGeneration: $generation, conditions: [{type: Ready, status: "False", reason: ListenersNotReady}]}

# A controller that does not serve the plugin wrote last.
KongPlugin:
  - status: {conditions: [{type: Programmed, status: "False", reason: Pending, observedGeneration: $generation}]}

Rollout:
  - status: {observedGeneration: "$generation", phase: Healthy}

revision-comes-late:
  - hold: 12
    status:
      observedGeneration: $generation
      conditions:
        - {type: ConfigurationsReady, status: Unknown, reason: "", message: ""}
        - {type: Ready, status: "False", reason: RevisionMissing, message: Revision "hello-v2" referenced in traffic not found.}
        - {type: RoutesReady, status: "False", reason: RevisionMissing, message: ""}
  - status:
      observedGeneration: $generation
      conditions:
        - {type: ConfigurationsReady, status: "True"}
        - {type: Ready, status: "True"}
        - {type: RoutesReady, status: "True"}

revision-fails:
  - status:
      observedGeneration: $generation
      conditions:
        - {type: ConfigurationsReady, status: "False", reason: RevisionFailed, message: ""}
        - {type: Ready, status: "False", reason: RevisionMissing, message: ""}
        - {type: RoutesReady, status: "False", reason: RevisionMissing, message: ""}

phase-running:
  - {hold: 2, status: {phase: Provisioning}}
  - status: {phase: Running}

phase-failed:
  - status: {phase: Failed}
