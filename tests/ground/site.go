package ground

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"waitlint/ground/cluster"
	"waitlint/ground/manifest"
)

const threeNodes = `{apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c}}}
`

var nodeKind = regexp.MustCompile(`kind: Node\b`)

func (g *Ground) addNodes(ctx context.Context, nodes []manifest.Object, pool string) error {
	for _, node := range nodes {
		node.Set(pool, "metadata", "labels", manifest.PoolLabel)
		if node.Object["status"] == nil {
			room := map[string]any{"cpu": "9000", "memory": "9000Gi", "pods": "90000"}
			node.Set(map[string]any{"capacity": room, "allocatable": room}, "status")
		}
		resource, err := g.Cluster.Resource(node)
		if err == nil {
			_, err = resource.Create(ctx, node.Unstructured, metav1.CreateOptions{}) // An apply would drop the status.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prepare makes a new site with what the scenario takes for granted. It returns the objects that it put there.
func (g *Ground) prepare(ctx context.Context, scenario Scenario) (*manifest.Move, []manifest.Object, error) {
	site := manifest.Site(fmt.Sprint("-t", g.sites.Add(1)))
	move := &manifest.Move{Site: site, Pool: manifest.SharedPool, WebhookURL: g.standIn.WebhookURL, WebhookCA: g.standIn.WebhookCA}
	for _, text := range append(slices.Collect(maps.Values(scenario.Repository)), scenario.Manifests, scenario.Before, scenario.Cluster) {
		move.Learn(text)
	}
	dump := scenario.Cluster
	if !nodeKind.MatchString(dump) && strings.Contains(scenario.Manifests, "hostPort") {
		dump += "\n---\n" + threeNodes
	}
	held, err := move.Objects(dump + absentClasses(scenario))
	if err != nil {
		return nil, nil, err
	}

	var setUp, nodes []manifest.Object
	for _, namespace := range move.Namespaces() {
		setUp = append(setUp, manifest.MustParse(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: %[1]s}}`, namespace))...)
	}
	for _, object := range held {
		if object.Is("Node") {
			nodes, move.Pool = append(nodes, object), site.Name("pool")
		} else {
			setUp = append(setUp, object)
		}
	}
	for _, object := range setUp {
		if object.Is("Namespace") {
			object.Set(site.Name("site"), "metadata", "labels", manifest.SiteLabel)
		}
	}
	if err := errors.Join(g.addNodes(ctx, nodes, move.Pool), g.Cluster.Apply(ctx, setUp...)); err != nil {
		return nil, nil, err
	}
	// A quota admits nothing until its controller has counted.
	return move, held, cluster.Until(ctx, func() bool {
		return !slices.ContainsFunc(held, func(object manifest.Object) bool {
			if !object.Is("ResourceQuota") {
				return false
			}
			quota, err := g.Cluster.Client.CoreV1().ResourceQuotas(object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
			return err != nil || len(quota.Status.Used) == 0
		})
	})
}

// absentClasses are the storage classes that the scenario names and says nothing about.
func absentClasses(scenario Scenario) (classes string) {
	if strings.Contains(scenario.Cluster+scenario.Manifests, "kind: StorageClass") {
		return ""
	}
	objects, _ := manifest.Parse(scenario.Manifests)
	for _, object := range objects {
		if name := object.Text("spec", "storageClassName"); name != "" {
			classes += fmt.Sprintf("\n---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: disk.test}", name)
		}
	}
	return classes
}

// clear removes what would slow the trials that follow. The rest stays, since deleting a namespace costs more than the
// deploy did.
func (g *Ground) clear(ctx context.Context, objects []manifest.Object) {
	for _, object := range objects {
		resource, err := g.Cluster.Resource(object)
		switch {
		case err != nil:
		case object.Is("Node", "CustomResourceDefinition", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"):
			_ = resource.Delete(ctx, object.GetName(), metav1.DeleteOptions{})
		case object.Is("Job"): // One whose pods are refused tries again each minute.
			_, _ = resource.Patch(ctx, object.GetName(), types.MergePatchType, []byte(`{"spec": {"suspend": true}}`), metav1.PatchOptions{})
		}
	}
}
