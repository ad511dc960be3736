package standin

import (
	"context"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"
)

// mount tells whether the pod has its volumes. Once it has them it keeps them.
func (k *kubelet) mount(pod *core.Pod) bool {
	// The populator in pkg/kubelet/volumemanager skips a volume that no container mounts.
	used := map[string]bool{}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, mount := range container.VolumeMounts {
			used[mount.Name] = true
		}
	}
	lacks := func(v core.Volume) bool {
		return (used[v.Name] || v.PersistentVolumeClaim != nil) && !k.canMount(pod, v)
	}
	if k.mounted[pod.UID] == nil && !slices.ContainsFunc(pod.Spec.Volumes, lacks) {
		k.mounted[pod.UID] = pod
	}
	return k.mounted[pod.UID] != nil
}

// canMount follows the plugins in pkg/volume.
func (k *kubelet) canMount(pod *core.Pod, volume core.Volume) bool {
	switch {
	case volume.Secret != nil:
		return k.hasSecret(pod.Namespace, volume.Secret.SecretName, volume.Secret.Optional, volume.Secret.Items...)
	case volume.ConfigMap != nil:
		return k.hasConfigMap(pod.Namespace, volume.ConfigMap.Name, volume.ConfigMap.Optional, volume.ConfigMap.Items...)
	case volume.PersistentVolumeClaim != nil:
		return k.canAttach(pod, volume.PersistentVolumeClaim.ClaimName)
	case volume.Projected != nil && !strings.HasPrefix(volume.Name, "kube-api-access-"):
		return !slices.ContainsFunc(volume.Projected.Sources, func(from core.VolumeProjection) bool {
			return from.Secret != nil && !k.hasSecret(pod.Namespace, from.Secret.Name, from.Secret.Optional, from.Secret.Items...) ||
				from.ConfigMap != nil && !k.hasConfigMap(pod.Namespace, from.ConfigMap.Name, from.ConfigMap.Optional, from.ConfigMap.Items...)
		})
	}
	return true
}

// canAttach follows IsMultiAttachAllowed in pkg/volume/util: a volume with no "Many" mode is on one node at a time.
func (k *kubelet) canAttach(pod *core.Pod, name string) bool {
	claim, err := k.claims.PersistentVolumeClaims(pod.Namespace).Get(name)
	if err != nil || claim.Status.Phase != core.ClaimBound {
		return false
	}
	if slices.Contains(claim.Spec.AccessModes, core.ReadWriteMany) || slices.Contains(claim.Spec.AccessModes, core.ReadOnlyMany) {
		return true
	}
	others, _ := k.pods.Pods(pod.Namespace).List(labels.Everything())
	return !slices.ContainsFunc(others, func(other *core.Pod) bool {
		return k.mounted[other.UID] != nil && !podutil.IsPodTerminal(other) && other.Spec.NodeName != pod.Spec.NodeName &&
			slices.ContainsFunc(other.Spec.Volumes, func(v core.Volume) bool {
				return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == name
			})
	})
}

func (s *StandIn) hasSecret(namespace, name string, optional *bool, items ...core.KeyToPath) bool {
	secret, err := s.secrets.Secrets(namespace).Get(name)
	return ptr.Deref(optional, false) || err == nil && hasKeys(secret.Data, items)
}

func (s *StandIn) hasConfigMap(namespace, name string, optional *bool, items ...core.KeyToPath) bool {
	configMap, err := s.configMaps.ConfigMaps(namespace).Get(name)
	return ptr.Deref(optional, false) || err == nil && hasKeys(configMap.Data, items)
}

func hasKeys[Value any](data map[string]Value, items []core.KeyToPath) bool {
	return !slices.ContainsFunc(items, func(item core.KeyToPath) bool { _, found := data[item.Key]; return !found })
}

// provision makes a volume for each claim that the real volume controller has handed to a provisioner. It does that
// only if the class exists and, where the class waits for a consumer, the scheduler has chosen a node.
func (s *StandIn) provision(ctx context.Context, namespace string) {
	claims, _ := s.claims.PersistentVolumeClaims(namespace).List(labels.Everything())
	for _, claim := range claims {
		driver := claim.Annotations["volume.kubernetes.io/storage-provisioner"]
		if driver == "" || claim.Spec.VolumeName != "" {
			continue
		}
		name := "pvc-" + string(claim.UID)
		_, _ = s.cluster.Client.CoreV1().PersistentVolumes().Create(ctx, &core.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: core.PersistentVolumeSpec{
				Capacity:               claim.Spec.Resources.Requests,
				AccessModes:            claim.Spec.AccessModes,
				StorageClassName:       ptr.Deref(claim.Spec.StorageClassName, ""),
				ClaimRef:               &core.ObjectReference{Namespace: namespace, Name: claim.Name, UID: claim.UID},
				NodeAffinity:           s.pin(ctx, claim, driver),
				PersistentVolumeSource: core.PersistentVolumeSource{CSI: &core.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}},
			},
		}, metav1.CreateOptions{})
	}
}

// pin keeps a volume on the node that the scheduler chose for it, as a local provisioner does. A driver with ".csi." in
// its name gives a cloud's disk instead, which any node can attach, as does a class that binds at once.
func (s *StandIn) pin(ctx context.Context, claim *core.PersistentVolumeClaim, driver string) *core.VolumeNodeAffinity {
	chosen := claim.Annotations["volume.kubernetes.io/selected-node"]
	if chosen == "" || strings.Contains(driver, ".csi.") {
		return nil
	}
	node, err := s.cluster.Client.CoreV1().Nodes().Get(ctx, chosen, metav1.GetOptions{})
	if err != nil {
		return &core.VolumeNodeAffinity{} // The API server refuses it, so the next round tries again.
	}
	host := core.NodeSelectorRequirement{Key: core.LabelHostname, Operator: core.NodeSelectorOpIn, Values: []string{node.Labels[core.LabelHostname]}}
	return &core.VolumeNodeAffinity{Required: &core.NodeSelector{NodeSelectorTerms: []core.NodeSelectorTerm{{MatchExpressions: []core.NodeSelectorRequirement{host}}}}}
}
