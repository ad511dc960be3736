package generate

import (
	"fmt"

	"waitlint/ground/manifest"
)

// Each condition of the cluster asks something of every pod, and most pods have it.
func (g *generator) mostPods(comply func(pod)) {
	for _, p := range g.pods() {
		if g.chance(75) {
			comply(p)
		}
	}
}

func (g *generator) quota() {
	// Room for one pod of each workload, for one more, or for many.
	pods := len(g.pods()) + oneOf(g, -1, 0, 1, 20)
	g.cluster = append(g.cluster, object("v1", "ResourceQuota", "budget", fmt.Sprintf("spec: {hard: {requests.cpu: %dm}}", 100*max(pods, 1))))
	g.nodes("")
	g.mostPods(func(p pod) {
		p.eachContainer(func(container map[string]any) { merge(container, "resources: {requests: {cpu: 100m}}") })
	})
}

func (g *generator) podSecurity() {
	namespace := object("v1", "Namespace", manifest.Home, "")
	namespace.SetLabels(map[string]string{"pod-security.kubernetes.io/enforce": oneOf(g, "restricted", "restricted", "baseline")})
	g.cluster = append(g.cluster, namespace)
	g.mostPods(func(p pod) {
		merge(p.template(), "securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}")
		p.eachContainer(func(container map[string]any) {
			merge(container, "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}")
		})
	})
}

func (g *generator) taints() {
	g.nodes(fmt.Sprintf("taints: [{key: example.com/pool, value: retail, effect: %s}]", oneOf(g, "NoSchedule", "NoSchedule", "PreferNoSchedule")))
	g.mostPods(func(p pod) { merge(p.template(), "tolerations: [{key: example.com/pool, operator: Exists}]") })
}

func (g *generator) hostPort() {
	g.nodes("")
	web := g.pods()[0]
	merge(web.container(), "ports: [{containerPort: 9000, hostPort: 9000}]")
	if g.chance(50) {
		merge(web.template(), "nodeSelector: {kubernetes.io/hostname: node-a}")
	}
}

func (g *generator) selectors() {
	g.nodes("")
	for _, p := range g.pods() {
		merge(p.template(), fmt.Sprintf("nodeSelector: {kubernetes.io/os: %s}", oneOf(g, "linux", "linux", "linux", "windows")))
	}
}

func (g *generator) antiAffinity() {
	g.nodes("")
	merge(g.pods()[0].template(), `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
 [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}`)
}

func (g *generator) nodes(spec string) {
	const room = `{cpu: "4", memory: 16Gi, pods: "110"}`
	for _, name := range []string{"node-a", "node-b"}[:oneOf(g, 1, 2, 2)] {
		node := object("v1", "Node", name, fmt.Sprintf("spec: {%s}, status: {capacity: %[2]s, allocatable: %[2]s}", spec, room))
		node.SetLabels(map[string]string{"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"})
		g.cluster = append(g.cluster, node)
	}
}
