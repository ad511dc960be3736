// Package standin plays what has no real counterpart on the ground: kubelets, containers, a volume provisioner, the
// network, the backends of webhooks, and operators. It knows nothing of waitlint, and decides from the cluster's objects
// alone.
package standin

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"time"

	admission "k8s.io/api/admission/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	appslisters "k8s.io/client-go/listers/apps/v1"
	batchlisters "k8s.io/client-go/listers/batch/v1"
	listers "k8s.io/client-go/listers/core/v1"
	networklisters "k8s.io/client-go/listers/networking/v1"

	"waitlint/ground/cluster"
	"waitlint/ground/manifest"
)

// StandIn is what all sites share.
type StandIn struct {
	WebhookURL string
	WebhookCA  []byte

	cluster     *cluster.Cluster
	pulse       *cluster.Pulse
	pods        listers.PodLister
	secrets     listers.SecretLister
	configMaps  listers.ConfigMapLister
	claims      listers.PersistentVolumeClaimLister
	services    listers.ServiceLister
	jobs        batchlisters.JobLister
	deployments appslisters.DeploymentLister
	policies    networklisters.NetworkPolicyLister
}

// New adds its listers to watches, which the caller then starts.
func New(ctx context.Context, c *cluster.Cluster, pulse *cluster.Pulse, watches informers.SharedInformerFactory) *StandIn {
	v1 := watches.Core().V1()
	s := &StandIn{
		cluster: c, pulse: pulse, pods: v1.Pods().Lister(), secrets: v1.Secrets().Lister(),
		configMaps: v1.ConfigMaps().Lister(), claims: v1.PersistentVolumeClaims().Lister(),
		services: v1.Services().Lister(), jobs: watches.Batch().V1().Jobs().Lister(),
		deployments: watches.Apps().V1().Deployments().Lister(), policies: watches.Networking().V1().NetworkPolicies().Lister(),
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/{namespace}/{service}", s.admit)
	server := httptest.NewTLSServer(routes)
	context.AfterFunc(ctx, server.Close)
	s.WebhookURL = server.URL
	s.WebhookCA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return s
}

// RunNodes runs the pods and provisions the claims of a site until ctx ends. A write that fails is tried in the next
// round.
func (s *StandIn) RunNodes(ctx context.Context, site manifest.Site, namespaces []string) {
	k := kubelet{StandIn: s, site: site, since: map[event]time.Time{}, mounted: map[types.UID]*core.Pod{}}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, namespace := range namespaces {
			s.provision(ctx, namespace)
			pods, _ := s.pods.Pods(namespace).List(labels.Everything())
			for _, pod := range pods {
				k.sync(ctx, pod)
			}
		}
	}, 250*time.Millisecond)
}

// admit allows everything, once the webhook's Service has a ready pod.
func (s *StandIn) admit(response http.ResponseWriter, request *http.Request) {
	var review admission.AdmissionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
	} else if len(s.backends(request.PathValue("namespace"), request.PathValue("service"))) == 0 {
		http.Error(response, "no endpoints available for service "+request.PathValue("service"), http.StatusInternalServerError)
	} else {
		review.Request, review.Response = nil, &admission.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		response.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(response).Encode(review)
	}
}
