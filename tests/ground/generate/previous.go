package generate

import (
	"fmt"
	"slices"
	"strings"

	"waitlint/ground/manifest"
)

// fixedFields adds an object that has a field which no upgrade may change, and a version in that field or beside it.
func (g *generator) fixedFields() {
	if g.chance(50) {
		g.add("apiextensions.k8s.io/v1", "CustomResourceDefinition", "ledgers.ledgers.example.org", `spec: {group: ledgers.example.org, scope: Namespaced,
 names: {kind: Ledger, plural: ledgers}, versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
 schema: {openAPIV3Schema: {type: object, properties: {status: {type: object, x-kubernetes-preserve-unknown-fields: true},
 spec: {type: object, properties: {client: {type: string}, format: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}}}]}`)
		g.objects[len(g.objects)-1].Source = "release/crds/ledger.yaml"
		g.add("ledgers.example.org/v1", "Ledger", "sales", fmt.Sprintf("spec: {%s: %s}", oneOf(g, "format", "format", "client"), newVersion))
		return
	}
	queue := g.server("StatefulSet", "queue")
	merge(queue.spec(), fmt.Sprintf(`volumeClaimTemplates: [{metadata: {name: data, labels: {app.kubernetes.io/version: %s}},
 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`, newVersion))
}

const newVersion, oldVersion = "2.0.0", "1.0.0"

// previous is an older revision: other images and versions, and perhaps one difference more.
func (g *generator) previous() []manifest.Object {
	before := &generator{objects: manifest.MustParse(strings.ReplaceAll(manifest.Print(g.objects), newVersion, oldVersion))}
	for _, p := range before.pods() {
		if !p.Is("Job") || g.chance(50) {
			p.container()["image"] = "example.com/" + p.GetName() + ":0"
		}
	}
	web := before.pods()[0]
	switch g.random.IntN(5) {
	case 0:
		web.Set("old", "spec", "selector", "matchLabels", "version")
		web.Set("old", "spec", "template", "metadata", "labels", "version")
	case 1, 2:
		delete(web.spec(), "strategy")
	case 3: // The Job and what it needs are new.
		if web.template()["initContainers"] == nil {
			return slices.DeleteFunc(before.objects, func(object manifest.Object) bool { return strings.Contains(object.GetName(), "migrate") })
		}
	}
	return before.objects
}
