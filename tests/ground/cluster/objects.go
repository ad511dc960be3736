package cluster

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"waitlint/ground/manifest"
)

// Resource is the client for the kind and the namespace of an object.
func (c *Cluster) Resource(object manifest.Object) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapping(object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace()), nil
}

func (c *Cluster) mapping(kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		// Reading all of discovery again is dear, so first see that the group has come.
		if _, absent := c.Client.Discovery().ServerResourcesForGroupVersion(kind.GroupVersion().String()); absent == nil {
			c.mapper.Reset()
			return c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
		}
	}
	return mapping, err
}

// Live is the object as the cluster has it, or nil if it or its kind is not there.
func (c *Cluster) Live(ctx context.Context, object manifest.Object) (*unstructured.Unstructured, error) {
	resource, err := c.Resource(object)
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	live, err := resource.Get(ctx, object.GetName(), metav1.GetOptions{})
	if errors.IsNotFound(err) {
		return nil, nil
	}
	return live, err
}

// Apply writes objects in their order, each once its kind is served.
func (c *Cluster) Apply(ctx context.Context, objects ...manifest.Object) error {
	for _, object := range objects {
		var resource dynamic.ResourceInterface
		err := Until(ctx, func() bool { resource, _ = c.Resource(object); return resource != nil })
		if err == nil {
			_, err = resource.Apply(ctx, object.GetName(), object.Unstructured, metav1.ApplyOptions{FieldManager: "ground", Force: true})
		}
		if err != nil {
			return fmt.Errorf("apply %s: %w", object.ID(), err)
		}
	}
	return nil
}

// Define applies CRDs, and returns once discovery lists their kinds. A controller that starts sooner gives up.
func (c *Cluster) Define(ctx context.Context, definitions []manifest.Object) error {
	if err := c.Apply(ctx, definitions...); err != nil {
		return err
	}
	return Until(ctx, func() bool {
		c.mapper.Reset()
		return !slices.ContainsFunc(definitions, func(crd manifest.Object) bool {
			_, err := c.mapper.RESTMapping(schema.GroupKind{Group: crd.Text("spec", "group"), Kind: crd.Text("spec", "names", "kind")})
			return err != nil
		})
	})
}
