package generate

import (
	"strings"

	"waitlint/ground/manifest"
)

// place spreads the objects over the stages that the waiter has.
func (g *generator) place(waiter string) {
	switch waiter {
	case "helm3", "helm4", "flux-helm":
		for _, object := range g.objects {
			g.helmHook(object)
		}
	case "argocd":
		waves := g.chance(75)
		for _, object := range g.objects {
			if waves && g.chance(35) {
				annotate(object, "argocd.argoproj.io/sync-wave", oneOf(g, "-1", "-1", "1", "2"))
			}
			g.argoHook(object)
		}
	case "kapp":
		g.changeRules()
	}
}

func hookPercent(object manifest.Object) int {
	switch {
	case object.Is("Job"):
		return 65
	case object.Is("Secret", "ConfigMap", "ServiceAccount", "Widget"):
		return 30
	case object.Is("PersistentVolumeClaim", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"):
		return 12
	}
	return 0
}

func (g *generator) helmHook(object manifest.Object) {
	if !g.chance(hookPercent(object)) {
		return
	}
	const before, after = "pre-install,pre-upgrade", "post-install,post-upgrade"
	annotate(object, "helm.sh/hook", oneOf(g, before, before, before, after, after, "pre-install", "post-install,pre-upgrade"))
	if g.chance(45) {
		annotate(object, "helm.sh/hook-weight", oneOf(g, "-5", "0", "5"))
	}
	if g.chance(25) {
		annotate(object, "helm.sh/hook-delete-policy", oneOf(g, "hook-succeeded", "before-hook-creation,hook-succeeded", "hook-failed"))
	}
}

func (g *generator) argoHook(object manifest.Object) {
	if g.chance(25) {
		g.helmHook(object)
	} else if g.chance(hookPercent(object) * 2 / 3) {
		annotate(object, "argocd.argoproj.io/hook", oneOf(g, "PreSync", "PreSync", "Sync", "PostSync"))
		if g.chance(25) {
			annotate(object, "argocd.argoproj.io/hook-delete-policy", oneOf(g, "HookSucceeded", "BeforeHookCreation"))
		}
	}
}

// changeRules follow one order, so that they make no ring among themselves. They may with kapp's own rules.
func (g *generator) changeRules() {
	order := g.random.Perm(len(g.objects))
	for position := 1; position < len(order); position++ {
		if g.chance(25) {
			first := g.objects[order[g.random.IntN(position)]]
			group := strings.ToLower(first.GetKind()) + "." + first.GetName()
			annotate(first, "kapp.k14s.io/change-group", group)
			annotate(g.objects[order[position]], "kapp.k14s.io/change-rule", "upsert after upserting "+group)
		}
	}
}
