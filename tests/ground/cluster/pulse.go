package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"waitlint/ground/manifest"
)

// Pulse tells how long nothing has happened at a site. It counts in beats: a second, and then a round trip through the
// API server, a controller and a watch. A loaded machine slows the beats as it slows the deploys.
type Pulse struct {
	mutex   sync.Mutex
	beat    int
	length  time.Duration
	touched map[manifest.Site]int
}

const canary = `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: pulse, namespace: default},
 spec: {replicas: 0, selector: {matchLabels: {app: pulse}},
  template: {metadata: {labels: {app: pulse}}, spec: {containers: [{name: main, image: pulse}]}}}}`

// StartPulse adds its handlers to watches, which the caller then starts.
func (c *Cluster) StartPulse(ctx context.Context, watches informers.SharedInformerFactory) (*Pulse, error) {
	pulse := &Pulse{length: time.Second, touched: map[manifest.Site]int{}}
	touch := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			pulse.Touch(manifest.SiteOf(name.Namespace))
		}
	}
	update := func(before, now any) {
		// Argo CD deletes a held object again in each round, and each time a finalizer comes and goes.
		if old, isObject := before.(metav1.Object); !isObject || old.GetDeletionTimestamp() == nil {
			touch(now)
		}
	}
	core, apps := watches.Core().V1(), watches.Apps().V1()
	for _, informer := range []cache.SharedIndexInformer{
		core.Secrets().Informer(), core.ConfigMaps().Informer(), core.ServiceAccounts().Informer(),
		core.Services().Informer(), core.PersistentVolumeClaims().Informer(), watches.Batch().V1().Jobs().Informer(),
		apps.Deployments().Informer(), apps.StatefulSets().Informer(), apps.DaemonSets().Informer(),
	} {
		handler := cache.ResourceEventHandlerFuncs{AddFunc: touch, DeleteFunc: touch, UpdateFunc: update}
		if _, err := informer.AddEventHandler(handler); err != nil {
			return nil, err
		}
	}
	if err := c.Apply(ctx, manifest.MustParse(canary)...); err != nil {
		return nil, err
	}

	watched := apps.ReplicaSets().Lister().ReplicaSets("default")
	go func() {
		for turn := 1; ctx.Err() == nil; turn++ {
			began := time.Now()
			time.Sleep(time.Second)
			patch := fmt.Appendf(nil, `{"spec": {"minReadySeconds": %d}}`, turn)
			sent, err := c.Client.AppsV1().ReplicaSets("default").Patch(ctx, "pulse", types.MergePatchType, patch, metav1.PatchOptions{})
			if err == nil && Until(ctx, func() bool {
				seen, err := watched.Get("pulse")
				return err == nil && seen.Status.ObservedGeneration >= sent.Generation
			}) == nil {
				pulse.mutex.Lock()
				pulse.beat++
				pulse.length = (3*pulse.length + time.Since(began)) / 4
				pulse.mutex.Unlock()
			}
		}
	}()
	return pulse, nil
}

// Touch records that something happened at a site, or is about to.
func (p *Pulse) Touch(site manifest.Site) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.touched[site] = p.beat
}

// QuietFor is the number of beats since the last Touch.
func (p *Pulse) QuietFor(site manifest.Site) int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.beat - p.touched[site]
}

// Length is how long the last few beats took.
func (p *Pulse) Length() time.Duration {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.length
}
