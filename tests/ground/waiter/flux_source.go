package waiter

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic/dynamicinformer"

	"waitlint/ground/cluster"
	"waitlint/ground/manifest"
)

var (
	helmReleases   = schema.GroupVersionResource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"}
	kustomizations = schema.GroupVersionResource{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Resource: "kustomizations"}
	helmCharts     = schema.GroupVersionResource{Group: "source.toolkit.fluxcd.io", Version: "v1", Resource: "helmcharts"}
)

// FluxControllers are the real helm-controller and kustomize-controller, and a stand-in for source-controller.
type FluxControllers struct {
	cluster   *cluster.Cluster
	watches   dynamicinformer.DynamicSharedInformerFactory
	artifacts string // a folder
	url       string // where it is served
}

// StartFlux installs Flux's CRDs and starts its controllers.
func StartFlux(ctx context.Context, c *cluster.Cluster) (*FluxControllers, error) {
	crds, err := c.Command(ctx, filepath.Join(c.Tools, "extra/bin/flux"), "install", "--export", "--components=source-controller").Output()
	for _, file := range []string{"helm-controller.crds.yaml", "kustomize-controller.crds.yaml"} {
		text, failure := os.ReadFile(filepath.Join(c.Tools, "ground", file))
		crds, err = append(append(crds, "\n---\n"...), text...), errors.Join(err, failure)
	}
	if err != nil {
		return nil, err
	}
	definitions := slices.DeleteFunc(manifest.MustParse(string(crds)), func(o manifest.Object) bool { return !o.Is("CustomResourceDefinition") })
	if err := c.Define(ctx, definitions); err != nil {
		return nil, err
	}

	f := &FluxControllers{cluster: c, watches: dynamicinformer.NewDynamicSharedInformerFactory(c.Dynamic, 0), artifacts: filepath.Join(c.Dir, "artifacts")}
	server := httptest.NewServer(http.FileServer(http.Dir(f.artifacts)))
	context.AfterFunc(ctx, server.Close)
	f.url = server.URL
	for _, resource := range []schema.GroupVersionResource{helmReleases, kustomizations, helmCharts} {
		f.watches.ForResource(resource)
	}
	f.watches.Start(ctx.Done())
	f.watches.WaitForCacheSync(ctx.Done())

	flags := []string{"--metrics-addr=127.0.0.1:0", "--health-addr=127.0.0.1:0", "--concurrent=64", "--requeue-dependency=3s"}
	return f, errors.Join(os.Mkdir(f.artifacts, 0o755), c.Serve("ground/helm-controller", flags...), c.Serve("ground/kustomize-controller", flags...))
}

func (f *FluxControllers) list(resource schema.GroupVersionResource, namespaces []string) []manifest.Object {
	var objects []manifest.Object
	for _, namespace := range namespaces {
		found, _ := f.watches.ForResource(resource).Lister().ByNamespace(namespace).List(labels.Everything())
		for _, object := range found {
			objects = append(objects, manifest.Object{Unstructured: object.(*unstructured.Unstructured)})
		}
	}
	return objects
}

var versionField = regexp.MustCompile(`(?m)^version: .*$`)

// publishChart packs the folder that a HelmChart names. Its version follows the revision, so each is an upgrade.
func (f *FluxControllers) publishChart(ctx context.Context, helmChart manifest.Object, files map[string]string, revision int) error {
	packed := map[string]string{}
	for name, text := range files {
		if inner, inside := strings.CutPrefix(name, path.Clean(helmChart.Text("spec", "chart"))+"/"); inside {
			packed["chart/"+inner] = text
		}
	}
	packed["chart/Chart.yaml"] = versionField.ReplaceAllString(packed["chart/Chart.yaml"], "version: "+chartVersion(revision))
	return f.publish(ctx, helmChart, packed, chartVersion(revision))
}

// publish gives a source the status that source-controller would.
func (f *FluxControllers) publish(ctx context.Context, source manifest.Object, files map[string]string, revision string) error {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	var failure error
	for name, text := range files {
		failure = errors.Join(failure, packed.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}))
		_, err := packed.Write([]byte(text))
		failure = errors.Join(failure, err)
	}
	failure = errors.Join(failure, packed.Close(), zipped.Close())
	digest := fmt.Sprintf("%x", sha256.Sum256(archive.Bytes()))
	resource, err := f.cluster.Resource(source)
	if err := errors.Join(failure, err, os.WriteFile(filepath.Join(f.artifacts, digest), archive.Bytes(), 0o644)); err != nil {
		return err
	}
	status := fmt.Appendf(nil, `{"status": {"observedGeneration": %[1]d,
		"conditions": [{"type": "Ready", "status": "True", "reason": "Succeeded", "message": "", "lastTransitionTime": %[2]q}],
		"artifact": {"path": %[3]q, "url": "%[4]s/%[3]s", "digest": "sha256:%[3]s", "revision": %[5]q, "lastUpdateTime": %[2]q}}}`,
		max(1, source.GetGeneration()), time.Now().UTC().Format(time.RFC3339), digest, f.url, revision)
	_, err = resource.Patch(ctx, source.GetName(), types.MergePatchType, status, metav1.PatchOptions{}, "status")
	return err
}
