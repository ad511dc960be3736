package standin

import (
	"slices"

	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// backends are the ready pods of a Service.
func (s *StandIn) backends(namespace, name string) []*core.Pod {
	service, err := s.services.Services(namespace).Get(name)
	if err != nil {
		return nil
	}
	pods, _ := s.pods.Pods(namespace).List(labels.SelectorFromSet(service.Spec.Selector))
	return slices.DeleteFunc(pods, func(pod *core.Pod) bool { return pod.DeletionTimestamp != nil || !podutil.IsPodReady(pod) })
}

// reaches tells whether a pod can connect to a Service of its namespace. Of a NetworkPolicy it reads only the pod
// selectors for ingress.
func (s *StandIn) reaches(client *core.Pod, service string) bool {
	policies, _ := s.policies.NetworkPolicies(client.Namespace).List(labels.Everything())
	isClient := func(peer networking.NetworkPolicyPeer) bool { return selects(peer.PodSelector, client) }
	return slices.ContainsFunc(s.backends(client.Namespace, service), func(server *core.Pod) bool {
		isolated, admitted := false, false
		for _, policy := range policies {
			if slices.Contains(policy.Spec.PolicyTypes, networking.PolicyTypeIngress) && selects(&policy.Spec.PodSelector, server) {
				isolated = true
				for _, rule := range policy.Spec.Ingress {
					admitted = admitted || len(rule.From) == 0 || slices.ContainsFunc(rule.From, isClient)
				}
			}
		}
		return !isolated || admitted
	})
}

func selects(selector *metav1.LabelSelector, pod *core.Pod) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(pod.Labels))
}
