// Package generate makes whole deploys from a seed. It knows no right answers: it draws objects, needs, stages and
// cluster conditions independently, and the real tools say what comes of them.
package generate

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"waitlint/ground/manifest"
)

// Deploy is the manifests, and optionally the revision before them and a dump of the cluster.
type Deploy struct {
	Manifests, Before, Cluster string
	Uninstall                  bool // takes the place of the upgrade
}

type generator struct {
	random  *rand.Rand
	objects []manifest.Object
	cluster []manifest.Object
}

// New gives the same deploy for the same waiter and seed.
func New(waiter string, seed uint64) Deploy {
	hash := fnv.New64()
	hash.Write([]byte(waiter))
	g := &generator{random: rand.New(rand.NewPCG(seed, hash.Sum64()))}

	g.workload("web")
	if g.chance(30) {
		g.workload("worker")
	}
	for _, part := range []struct {
		percent int
		add     func()
	}{{60, g.job}, {22, g.webhook}, {22, g.customResource}, {12, g.address}, {8, g.looseClaim}, {5, g.barePod}} {
		if g.chance(part.percent) {
			part.add()
		}
	}
	if g.chance(5) {
		g.mistake()
	}
	if g.chance(map[bool]int{true: 6, false: 1}[waiter == "argocd"]) {
		g.largeObject()
	}
	// Helm is the only waiter with which the ground can uninstall.
	uninstall := strings.HasPrefix(waiter, "helm") && g.chance(12)
	revised := !uninstall && g.chance(25)
	if revised && g.chance(30) {
		g.fixedFields()
	}
	if g.chance(30) {
		oneOf(g, g.quota, g.quota, g.podSecurity, g.taints, g.hostPort, g.selectors, g.antiAffinity)()
	}
	g.place(waiter)
	if uninstall {
		g.operator()
	}

	g.nameSources()
	deploy := Deploy{Manifests: manifest.Print(g.objects), Cluster: manifest.Print(g.cluster), Uninstall: uninstall}
	if revised {
		deploy.Before = manifest.Print(g.previous())
	}
	return deploy
}

// nameSources gives each object a `# Source:` comment once one has it. In Helm's output, a document without one belongs
// to the file before it.
func (g *generator) nameSources() {
	if slices.ContainsFunc(g.objects, func(object manifest.Object) bool { return object.Source != "" }) {
		for index, object := range g.objects {
			g.objects[index].Source = cmp.Or(object.Source, "release/templates/all.yaml")
		}
	}
}

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func object(apiVersion, kind, name, fields string) manifest.Object {
	object := manifest.MustParse(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", apiVersion, kind, name, fields))[0]
	if !object.IsClusterScoped() {
		object.SetNamespace(manifest.Home)
	}
	return object
}

func (g *generator) add(apiVersion, kind, name, fields string) manifest.Object {
	g.objects = append(g.objects, object(apiVersion, kind, name, fields))
	return g.objects[len(g.objects)-1]
}

// merge adds fields, written in flow style, to a mapping.
func merge(into map[string]any, fields string) {
	for key, value := range manifest.MustParse("{" + fields + "}")[0].Object {
		if list, isList := into[key].([]any); isList {
			value = append(list, value.([]any)...)
		}
		into[key] = value
	}
}

func annotate(object manifest.Object, key, value string) {
	object.Set(value, "metadata", "annotations", key)
}
