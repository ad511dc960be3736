package standin

import (
	"context"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"waitlint/ground/manifest"
)

// A pod takes a while over each step, as a real one does, so that a tool which does not wait for it runs ahead.
const (
	startTime = 2 * time.Second
	runTime   = time.Second
	stopTime  = time.Second
)

// kubelet stands in for the kubelets of one site.
type kubelet struct {
	*StandIn
	site    manifest.Site
	since   map[event]time.Time
	mounted map[types.UID]*core.Pod
}

type event struct {
	pod  types.UID
	what string
}

func (k *kubelet) happened(pod *core.Pod, what string) bool {
	_, found := k.since[event{pod.UID, what}]
	return found
}

// took tells whether a step, which begins at the first call, has had its time. The site is not quiet until then.
func (k *kubelet) took(pod *core.Pod, what string, duration time.Duration) bool {
	if !k.happened(pod, what) {
		k.since[event{pod.UID, what}] = time.Now()
	}
	done := time.Since(k.since[event{pod.UID, what}]) >= duration
	if !done {
		k.pulse.Touch(k.site)
	}
	return done
}

func (k *kubelet) sync(ctx context.Context, pod *core.Pod) {
	client := k.cluster.Client.CoreV1().Pods(pod.Namespace)
	switch {
	case !k.took(pod, "seen", startTime/2) || pod.Spec.NodeName == "":
	case pod.DeletionTimestamp != nil:
		// The pod keeps its volumes, ports and quota while it stops.
		if k.took(pod, "stop", stopTime) && ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0 {
			_ = client.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
			k.pulse.Touch(k.site)
		}
	case !podutil.IsPodTerminal(pod):
		if next := k.advance(ctx, pod); !equality.Semantic.DeepEqual(next.Status, pod.Status) {
			_, _ = client.UpdateStatus(ctx, next, metav1.UpdateOptions{})
			k.pulse.Touch(k.site)
		}
	}
}

// advance gives the pod the status that it has now.
func (k *kubelet) advance(ctx context.Context, pod *core.Pod) *core.Pod {
	pod = pod.DeepCopy()
	status := &pod.Status
	if !k.mount(pod) || !k.took(pod, "start", startTime/2) {
		return pod
	}
	status.StartTime = &pod.CreationTimestamp
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil

	initialized, ready := true, true
	for _, container := range pod.Spec.InitContainers {
		sidecar := ptr.Deref(container.RestartPolicy, "") == core.ContainerRestartPolicyAlways
		state := k.run(ctx, pod, &container, initialized, sidecar)
		status.InitContainerStatuses = append(status.InitContainerStatuses, state)
		initialized = initialized && (sidecar && *state.Started || exited(state, 0))
		ready = ready && (!sidecar || state.Ready)
	}
	for _, container := range pod.Spec.Containers {
		state := k.run(ctx, pod, &container, initialized, pod.Spec.RestartPolicy == core.RestartPolicyAlways)
		status.ContainerStatuses = append(status.ContainerStatuses, state)
		ready = ready && state.Ready
	}

	status.Phase = phase(status)
	for _, condition := range []struct {
		kind  core.PodConditionType
		holds bool
	}{{core.PodInitialized, initialized}, {core.ContainersReady, ready}, {core.PodReady, ready}} {
		truth := map[bool]core.ConditionStatus{true: core.ConditionTrue, false: core.ConditionFalse}[condition.holds]
		podutil.UpdatePodCondition(status, &core.PodCondition{Type: condition.kind, Status: truth})
	}
	return pod
}

// phase follows getPhase in pkg/kubelet/kubelet_pods.go: a pod ends only when each of its ordinary containers has, and
// a sidecar among the init containers does not count.
func phase(status *core.PodStatus) core.PodPhase {
	failed := func(state core.ContainerStatus) bool { return exited(state, 1) }
	some := func(test func(core.ContainerStatus) bool) bool {
		return slices.ContainsFunc(status.ContainerStatuses, test)
	}
	switch {
	case slices.ContainsFunc(status.InitContainerStatuses, failed):
		return core.PodFailed
	case some(func(state core.ContainerStatus) bool { return state.State.Waiting != nil && state.RestartCount == 0 }):
		return core.PodPending
	case some(func(state core.ContainerStatus) bool { return state.State.Terminated == nil }):
		return core.PodRunning
	case some(failed):
		return core.PodFailed
	}
	return core.PodSucceeded
}

func exited(state core.ContainerStatus, code int32) bool {
	return state.State.Terminated != nil && state.State.Terminated.ExitCode == code
}
