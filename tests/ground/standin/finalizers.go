package standin

import (
	"context"
	"slices"
	"strings"

	apps "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"waitlint/ground/manifest"
)

// finalize plays a Deployment whose name ends in "operator". While that runs, it holds each custom resource of its
// namespace with a finalizer, and lets go of one that is being deleted.
func (s *StandIn) finalize(ctx context.Context, site manifest.Site, live manifest.Object) {
	held, deleted := len(live.GetFinalizers()) > 0, live.GetDeletionTimestamp() != nil
	deployments, _ := s.deployments.Deployments(live.GetNamespace()).List(labels.Everything())
	if held != deleted || !slices.ContainsFunc(deployments, func(d *apps.Deployment) bool {
		return strings.HasSuffix(d.Name, "operator") && d.Status.ReadyReplicas > 0
	}) {
		return
	}
	patch := `{"metadata": {"finalizers": ["ground.test/clean-up"]}}`
	if deleted {
		patch = `{"metadata": {"finalizers": null}}`
	}
	if resource, err := s.cluster.Resource(live); err == nil {
		_, _ = resource.Patch(ctx, live.GetName(), types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	}
	s.pulse.Touch(site)
}

// deleted plays `kubectl delete PLURAL.GROUP NAME`, which ends once the object is gone.
func (s *StandIn) deleted(ctx context.Context, namespace, resource, name string) bool {
	client := s.cluster.Dynamic.Resource(schema.ParseGroupResource(resource).WithVersion("v1")).Namespace(namespace)
	return errors.IsNotFound(client.Delete(ctx, name, metav1.DeleteOptions{}))
}
