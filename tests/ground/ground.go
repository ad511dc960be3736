// Package ground compares what waitlint predicts with what real deploy tools do on a real control plane.
// docs/proof.md describes it.
package ground

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/informers"

	"waitlint/ground/cluster"
	"waitlint/ground/manifest"
	"waitlint/ground/standin"
	"waitlint/ground/waiter"
)

// Ground is the one cluster that all trials share.
type Ground struct {
	Cluster  cluster.Cluster
	Waitlint string // the binary
	Kapp     string // the binary, if there is one

	pulse   *cluster.Pulse
	standIn *standin.StandIn
	flux    func() (*waiter.FluxControllers, error)
	sites   atomic.Int32
	// One check runs at a time, since a burst of them starves the control plane.
	checking sync.Mutex
}

// The custom kinds that the cluster serves from the start: group, version, kind and plural.
var installedKinds = [][4]string{
	{"gateway.cozystack.io", "v1alpha1", "TenantGateway", "tenantgateways"},
	{"configuration.konghq.com", "v1", "KongPlugin", "kongplugins"},
	{"serving.knative.dev", "v1", "Service", "services"},
	{"cert-manager.io", "v1", "Certificate", "certificates"},
	{"postgresql.cnpg.io", "v1", "Cluster", "clusters"},
	{"argoproj.io", "v1alpha1", "Rollout", "rollouts"},
	{"metallb.io", "v1beta1", "IPAddressPool", "ipaddresspools"},
	{"example.com", "v1", "Widget", "widgets"},
}

const defaultClass = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: disk.test,
 metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`

// Start brings the cluster up. It runs until ctx ends.
func (g *Ground) Start(ctx context.Context) (err error) {
	// Argo CD's engine runs kubectl in this process, which must not see the user's own clusters or caches.
	if err := errors.Join(os.Setenv("KUBECONFIG", g.Cluster.Dir+"/kubeconfig"), os.Setenv("KUBECACHEDIR", g.Cluster.Dir+"/cache"), g.Cluster.Start(ctx)); err != nil {
		return err
	}
	var definitions []manifest.Object
	for _, kind := range installedKinds {
		definitions = append(definitions, manifest.MustParse(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[4]s.%[1]s},
 spec: {group: %[1]s, scope: Namespaced, names: {kind: %[3]s, plural: %[4]s}, versions: [{name: %[2]s, served: true, storage: true,
  subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, kind[0], kind[1], kind[2], kind[3]))...)
	}
	if err := errors.Join(g.Cluster.Define(ctx, definitions), g.Cluster.Apply(ctx, manifest.MustParse(defaultClass)...)); err != nil {
		return err
	}
	if err := g.addNodes(ctx, manifest.MustParse(threeNodes), manifest.SharedPool); err != nil {
		return err
	}

	watches := informers.NewSharedInformerFactory(g.Cluster.Client, 0)
	if g.pulse, err = g.Cluster.StartPulse(ctx, watches); err != nil {
		return err
	}
	g.standIn = standin.New(ctx, &g.Cluster, g.pulse, watches)
	watches.Start(ctx.Done())
	watches.WaitForCacheSync(ctx.Done())
	g.flux = sync.OnceValues(func() (*waiter.FluxControllers, error) { return waiter.StartFlux(ctx, &g.Cluster) })
	return cluster.Until(ctx, func() bool { return g.pulse.QuietFor("start") > 0 })
}

func (g *Ground) waiter(scenario Scenario, release waiter.Release) (waiter.Waiter, error) {
	helm := waiter.Helm{Release: release, Binary: g.Cluster.Tools + "/main/bin/helm"}
	if scenario.Wrapped {
		helm.Wrapper, helm.WrapperFlags = g.Waitlint, scenario.WrapperFlags
	}
	switch scenario.Waiter {
	case "helm3":
		helm.Binary = g.Cluster.Tools + "/helm3/bin/helm"
		return helm, nil
	case "helm4":
		return helm, nil
	case "flux-helm", "flux-kustomize":
		controllers, err := g.flux()
		return &waiter.Flux{Release: release, Controllers: controllers, AsChart: scenario.Waiter == "flux-helm"}, err
	case "argocd":
		return &waiter.ArgoCD{Release: release}, nil
	case "kapp":
		return waiter.Kapp{Release: release, Binary: g.Kapp}, nil
	}
	return nil, fmt.Errorf("no waiter is called %q", scenario.Waiter)
}
