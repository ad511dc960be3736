package waiter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/gitops-engine/pkg/health"
	engine "github.com/argoproj/gitops-engine/pkg/sync"
	"github.com/argoproj/gitops-engine/pkg/sync/common"
	"github.com/argoproj/gitops-engine/pkg/sync/hook"
	"github.com/argoproj/gitops-engine/pkg/sync/ignore"
	"github.com/argoproj/gitops-engine/pkg/utils/kube"
	"github.com/argoproj/gitops-engine/pkg/utils/tracing"
	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/util/openapi"

	"waitlint/ground/manifest"
)

// ArgoCD is a sync with pruning by Argo CD's own engine, and then a wait for the application's health. It calls the
// engine as the application controller does: once a round, with the live objects and the results so far.
type ArgoCD struct {
	Release
	tracked []manifest.Object // of this revision and the earlier ones
}

var (
	kubectl      = &kube.KubectlCmd{Log: logr.Discard(), Tracer: tracing.NopTracer{}}
	schemaOnce   sync.Once
	schemas      openapi.Resources
	errNoSchemas error
)

func (a *ArgoCD) Deploy(ctx context.Context, revision Revision) (Outcome, error) {
	config := rest.CopyConfig(a.Cluster.Config)
	config.Timeout = 10 * time.Minute // A loaded machine can miss the default.
	schemaOnce.Do(func() { schemas, _, errNoSchemas = kubectl.LoadOpenAPISchema(config) })
	if errNoSchemas != nil {
		return Outcome{}, errNoSchemas
	}
	a.tracked = slices.DeleteFunc(a.tracked, func(old manifest.Object) bool {
		return slices.ContainsFunc(revision.Objects, func(object manifest.Object) bool { return object.ID() == old.ID() })
	})
	a.tracked = append(a.tracked, revision.Objects...)
	scripts := healthScriptsIn(revision.Objects)

	phase, said, results, started := common.OperationRunning, "", []common.ResourceSyncResult(nil), metav1.Now()
	a.Pulse.Touch(a.Site)
	// Two beats stand for the controller's pause between waves.
	for ; ctx.Err() == nil; time.Sleep(2 * a.Pulse.Length()) {
		quiet := a.quiet()
		state, err := a.compare(ctx, revision)
		if err != nil {
			return Outcome{}, err
		}
		if phase == common.OperationSucceeded {
			status, worst := applicationHealth(state, scripts)
			switch {
			case status == health.HealthStatusHealthy || status == health.HealthStatusSuspended:
				return Outcome{Result: Passes}, nil
			case status == health.HealthStatusDegraded:
				return Outcome{Fails, worst}, nil
			case quiet:
				return Outcome{Sticks, worst}, nil
			}
			continue
		}

		operation, cleanUp, err := engine.NewSyncContext(fmt.Sprint(revision.Number), state, config, config,
			kubectl, a.namespace(), schemas, engine.WithLogr(logr.Discard()), engine.WithHealthOverride(scripts),
			engine.WithPrune(true), engine.WithManifestValidation(false), engine.WithServerSideApplyManager("argocd-controller"),
			engine.WithInitialState(phase, said, results, started))
		if err != nil {
			return Outcome{}, err
		}
		operation.Sync()
		cleanUp()
		before := said
		phase, said, results = operation.GetState()
		switch {
		case phase.Completed() && !phase.Successful():
			return Outcome{Fails, said + unfinished(results)}, nil
		case said != before:
			a.Pulse.Touch(a.Site)
		case quiet:
			return Outcome{Sticks, said + unfinished(results) + terminating(state)}, nil
		}
	}
	return Outcome{}, ctx.Err()
}

// compare pairs the revision with the live objects.
func (a *ArgoCD) compare(ctx context.Context, revision Revision) (engine.ReconciliationResult, error) {
	var targets []*unstructured.Unstructured
	for _, object := range revision.Objects {
		targets = append(targets, object.DeepCopy())
	}
	live := map[kube.ResourceKey]*unstructured.Unstructured{}
	var failure error
	for _, object := range a.tracked {
		found, err := a.Cluster.Live(ctx, object)
		failure = errors.Join(failure, err)
		if found != nil {
			live[kube.GetResourceKey(found)] = found
		}
	}
	return engine.Reconcile(targets, live, a.namespace(), anyScope{}), failure
}

// anyScope has the engine look for an object both in its namespace and outside any.
type anyScope struct{}

func (anyScope) IsNamespaced(schema.GroupKind) (bool, error) { return false, errors.ErrUnsupported }

func unfinished(results []common.ResourceSyncResult) string {
	var text strings.Builder
	for _, result := range results {
		if !result.HookPhase.Successful() {
			fmt.Fprintf(&text, "\n%s/%s %s: %s", result.ResourceKey.Kind, result.ResourceKey.Name, result.HookPhase, result.Message)
		}
	}
	return text.String()
}

// terminating lists what is being deleted. The engine waits for an old hook to go, and does not say so.
func terminating(state engine.ReconciliationResult) string {
	var text strings.Builder
	for _, live := range state.Live {
		if live != nil && live.GetDeletionTimestamp() != nil {
			fmt.Fprintf(&text, "\n%s/%s is terminating", live.GetKind(), live.GetName())
		}
	}
	return text.String()
}

// applicationHealth is the worst health among the objects that count, and those that are not healthy.
func applicationHealth(state engine.ReconciliationResult, scripts healthScripts) (health.HealthStatusCode, string) {
	worst, said := health.HealthStatusHealthy, ""
	for index, live := range state.Live {
		object, status := state.Target[index], &health.HealthStatus{Status: health.HealthStatusMissing}
		if live != nil {
			if hook.IsHook(live) || ignore.Ignore(live) || live.GetAnnotations()["argocd.argoproj.io/ignore-healthcheck"] == "true" {
				continue
			}
			object = live
			status, _ = health.GetResourceHealth(live, scripts) // An error comes with the status Unknown.
		} else if health.GetHealthCheckFunc(object.GroupVersionKind()) == nil {
			continue
		}
		if status != nil && status.Status != health.HealthStatusHealthy {
			said += fmt.Sprintf("%s/%s is %s: %s\n", object.GetKind(), object.GetName(), status.Status, status.Message)
			if health.IsWorse(worst, status.Status) {
				worst = status.Status
			}
		}
	}
	return worst, said
}
