package standin

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/probe"
	"k8s.io/kubernetes/pkg/securitycontext"
	"k8s.io/utils/ptr"
)

// No image is run. A container fails if its tag is `broken`, runs for ever if it is a server, a proxy or
// `sleep infinity`, and otherwise ends well once what its command waits for is there.
var (
	waitsForJob     = regexp.MustCompile(`kubectl wait .*job/([\w-]+)`)
	waitsForService = regexp.MustCompile(`until (?:nc -z |psql 'host=)([\w-]+)`)
	deletes         = regexp.MustCompile(`kubectl delete (\S+) ([\w-]+)`)
)

// run is the status of a container now. A server is one that is restarted whenever it ends.
func (k *kubelet) run(ctx context.Context, pod *core.Pod, container *core.Container, itsTurn, server bool) core.ContainerStatus {
	status := core.ContainerStatus{Name: container.Name, Image: container.Image, Started: new(bool)}
	waiting := func(reason string) core.ContainerStatus {
		status.State.Waiting = &core.ContainerStateWaiting{Reason: reason}
		return status
	}
	start, end := "start of "+container.Name, "end of "+container.Name
	if !itsTurn {
		return waiting("PodInitializing")
	}
	if !k.happened(pod, start) && (!k.hasEnvironment(pod.Namespace, container) || breaksNonRoot(pod, container)) {
		return waiting("CreateContainerConfigError")
	}
	k.took(pod, start, 0)

	command := strings.Join(slices.Concat(container.Command, container.Args), " ")
	broken := strings.HasSuffix(container.Image, ":broken")
	endless := server || strings.Contains(container.Image, "proxy") || command == "sleep infinity"
	switch {
	case broken && (server || pod.Spec.RestartPolicy != core.RestartPolicyNever):
		status.RestartCount = 1
		return waiting("CrashLoopBackOff")
	case !endless && (k.happened(pod, end) || k.canEnd(ctx, pod, command)) && k.took(pod, end, runTime):
		status.State.Terminated = &core.ContainerStateTerminated{FinishedAt: metav1.NewTime(k.since[event{pod.UID, end}]).Rfc3339Copy()}
		if broken {
			status.State.Terminated.ExitCode = 1
		}
	default:
		status.State.Running = &core.ContainerStateRunning{}
		*status.Started = findsPort(container.StartupProbe, container)
		status.Ready = *status.Started && findsPort(container.ReadinessProbe, container)
	}
	return status
}

func (k *kubelet) canEnd(ctx context.Context, pod *core.Pod, command string) bool {
	if match := deletes.FindStringSubmatch(command); match != nil {
		return k.deleted(ctx, pod.Namespace, match[1], match[2])
	}
	if match := waitsForJob.FindStringSubmatch(command); match != nil {
		job, err := k.jobs.Jobs(pod.Namespace).Get(match[1])
		return err == nil && slices.ContainsFunc(job.Status.Conditions, func(c batch.JobCondition) bool { return c.Type == batch.JobComplete })
	}
	match := waitsForService.FindStringSubmatch(command)
	return match == nil || k.reaches(pod, match[1])
}

// hasEnvironment follows makeEnvironmentVariables in pkg/kubelet/kubelet_pods.go.
func (k *kubelet) hasEnvironment(namespace string, container *core.Container) bool {
	has := true
	for _, from := range container.EnvFrom {
		if ref := from.SecretRef; ref != nil {
			has = has && k.hasSecret(namespace, ref.Name, ref.Optional)
		} else if ref := from.ConfigMapRef; ref != nil {
			has = has && k.hasConfigMap(namespace, ref.Name, ref.Optional)
		}
	}
	for _, variable := range container.Env {
		from := cmp.Or(variable.ValueFrom, &core.EnvVarSource{})
		if ref := from.SecretKeyRef; ref != nil {
			has = has && k.hasSecret(namespace, ref.Name, ref.Optional, core.KeyToPath{Key: ref.Key})
		} else if ref := from.ConfigMapKeyRef; ref != nil {
			has = has && k.hasConfigMap(namespace, ref.Name, ref.Optional, core.KeyToPath{Key: ref.Key})
		}
	}
	return has
}

// breaksNonRoot follows verifyRunAsNonRoot in pkg/kubelet/kuberuntime, for an image whose own user is not root.
func breaksNonRoot(pod *core.Pod, container *core.Container) bool {
	effective := securitycontext.DetermineEffectiveSecurityContext(pod, container)
	return ptr.Deref(effective.RunAsNonRoot, false) && ptr.Deref(effective.RunAsUser, 1) == 0
}

// findsPort tells whether a probe can be made at all. The worker in pkg/kubelet/prober throws away a probe that ends in
// an error, so a start-up or readiness probe then never succeeds, and a liveness probe never fails.
func findsPort(check *core.Probe, container *core.Container) bool {
	var port intstr.IntOrString
	switch {
	case check != nil && check.HTTPGet != nil:
		port = check.HTTPGet.Port
	case check != nil && check.TCPSocket != nil:
		port = check.TCPSocket.Port
	default:
		return true
	}
	_, err := probe.ResolveContainerPort(port, container)
	return err == nil
}
