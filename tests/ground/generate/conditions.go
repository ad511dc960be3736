package generate

import (
	"fmt"
	"slices"
	"strings"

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

func (g *generator) nodes(spec string) {
	const room = `{cpu: "4", memory: 16Gi, pods: "110"}`
	for _, name := range []string{"node-a", "node-b"}[:oneOf(g, 1, 2, 2)] {
		node := object("v1", "Node", name, fmt.Sprintf("spec: {%s}, status: {capacity: %[2]s, allocatable: %[2]s}", spec, room))
		node.SetLabels(map[string]string{"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"})
		g.cluster = append(g.cluster, node)
	}
}

// previous is an older revision: other images, and perhaps one difference more.
func (g *generator) previous() []manifest.Object {
	before := &generator{objects: manifest.MustParse(manifest.Print(g.objects))}
	for _, p := range before.pods() {
		if !p.Is("Job") || g.chance(50) {
			p.container()["image"] = "example.com/" + p.GetName() + ":0"
		}
	}
	web := before.pods()[0]
	switch g.random.IntN(4) {
	case 0:
		web.Set("old", "spec", "selector", "matchLabels", "version")
		web.Set("old", "spec", "template", "metadata", "labels", "version")
	case 1:
		delete(web.spec(), "strategy")
	case 2: // The Job and what it needs are new.
		if web.template()["initContainers"] == nil {
			return slices.DeleteFunc(before.objects, func(object manifest.Object) bool { return strings.HasPrefix(object.GetName(), "migrate") })
		}
	}
	return before.objects
}
