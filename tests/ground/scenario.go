package ground

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"strings"

	"waitlint/ground/manifest"
	"waitlint/ground/waiter"
)

// Waiters are the names of `--waiter`.
var Waiters = []string{"helm3", "helm4", "flux-helm", "flux-kustomize", "argocd", "kapp"}

// Scenario is what a trial deploys: an install, and then an upgrade.
type Scenario struct {
	Waiter    string
	Manifests string `json:",omitempty"`
	// Repository is for Flux: the owner of Manifests alone, or a whole tree.
	Repository map[string]string `json:",omitempty"`
	// Rendered names the objects that a tree's templates make, for the stand-in operator.
	Rendered string `json:",omitempty"`
	// Before is installed, and Manifests is the upgrade. Without it Manifests is installed, and then rolled.
	Before string `json:",omitempty"`
	// Cluster is a dump of what the cluster holds. Its lists of nodes and of classes, if any, are complete.
	Cluster      string   `json:",omitempty"`
	Interrupted  bool     `json:",omitempty"` // an upgrade whose Jobs fail comes between the two
	Uninstall    bool     `json:",omitempty"` // takes the place of the upgrade
	Wrapped      bool     `json:",omitempty"` // by `waitlint helm`
	WrapperFlags []string `json:",omitempty"`
}

// Outcome is how the first step that did not pass ended, or else the last.
type Outcome struct {
	Step string `json:"step"` // install, upgrade or uninstall
	waiter.Outcome
	Repeated bool `json:"repeated,omitempty"` // this is the second try, with more patience
}

func (o Outcome) Passed() bool { return o.Result == waiter.Passes }

// Brief is such as "sticks on upgrade".
func (o Outcome) Brief() string {
	if o.Passed() {
		return string(o.Result)
	}
	return fmt.Sprint(o.Result, " on ", o.Step)
}

func (o Outcome) String() string { return strings.TrimSpace(o.Brief() + "\n" + o.Said) }

// Names tells whether the tool's last words name the object Kind/name. Not every tool gives the kind.
func (o Outcome) Names(id string) bool {
	name := path.Base(id)
	return regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(name) + `($|[^\w-])`).MatchString(o.Said)
}

const ownerFile = waiter.Root + "owner.yaml"

var owners = map[string]string{
	"flux-helm": `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: release, namespace: shop}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./release
      sourceRef: {kind: GitRepository, name: fleet}
`,
	"flux-kustomize": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: release, namespace: shop}
spec:
  interval: 10m
  path: ./release
  prune: true
  wait: true
  sourceRef: {kind: GitRepository, name: fleet}
`,
}

var fileComment = regexp.MustCompile(`(?m)^# file: (.*)$`)

// NewScenario reads manifests. A document with a `# file: PATH` comment goes to the repository. Where none does, a Flux
// waiter gets a default owner, to whose spec ownerFields are added.
func NewScenario(name, text, ownerFields string) Scenario {
	scenario := Scenario{Waiter: name, Manifests: text}
	if fileComment.MatchString(text) {
		scenario.Manifests, scenario.Repository = "", map[string]string{}
		for _, document := range manifest.Documents(text) {
			if match := fileComment.FindStringSubmatch(document); match != nil {
				scenario.Repository[match[1]] += "---\n" + document
			}
		}
	} else if owner, found := owners[name]; found {
		scenario.Repository = map[string]string{ownerFile: owner + ownerFields}
	}
	return scenario
}

// Replace changes a text wherever the scenario has it.
func (s Scenario) Replace(old, new string) Scenario {
	s.Manifests, s.Repository = strings.ReplaceAll(s.Manifests, old, new), maps.Clone(s.Repository)
	for name, text := range s.Repository {
		s.Repository[name] = strings.ReplaceAll(text, old, new)
	}
	return s
}

// roll changes what a new version of an application changes: the pods of each workload, and the spec of a custom
// resource that has room for it.
func roll(objects []manifest.Object) {
	for _, object := range objects {
		if object.Is("Deployment", "StatefulSet", "DaemonSet") {
			object.Set("2", "spec", "template", "metadata", "annotations", "revision")
		}
		for _, kind := range installedKinds {
			if object.GetAPIVersion() == kind[0]+"/"+kind[1] && object.Is(kind[2]) {
				object.Set("2", "spec", "revision")
			}
		}
	}
}

func breakJobs(objects []manifest.Object) {
	for _, object := range objects {
		if object.Is("Job") {
			object.Set(int64(0), "spec", "backoffLimit")
			object.Walk(func(fields map[string]any) {
				if fields["image"] != nil {
					fields["image"] = "example.com/job:broken"
				}
			})
		}
	}
}
