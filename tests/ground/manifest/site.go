package manifest

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Site is the suffix, such as "-t17", of every name that one trial shares with the rest of the cluster.
type Site string

const (
	// Home is the namespace of the release.
	Home = "shop"
	// SiteLabel is on the namespaces of a site.
	SiteLabel = "ground/site"
	// PoolLabel is on each node, and in the node selector of each pod.
	PoolLabel = "ground/pool"
	// SharedPool holds the nodes of the trials that need none of their own.
	SharedPool = "shared"
)

var (
	siteSuffix     = regexp.MustCompile(`-t\d+$`)
	namespaceField = regexp.MustCompile(`(?m)\b(?:targetN|n)amespace: ([a-z][a-z0-9-]*)`)
	word           = regexp.MustCompile(`[\w-]+`)
)

// SiteOf is the site of a namespace.
func SiteOf(namespace string) Site { return Site(siteSuffix.FindString(namespace)) }

// Name is what a name becomes at this site.
func (s Site) Name(name string) string { return name + string(s) }

// Strip gives a message the names of the case again.
func (s Site) Strip(message string) string { return strings.ReplaceAll(message, string(s), "") }

// Move takes deploys to a site. waitlint never sees what it does: it reads and fixes the text as it was written.
type Move struct {
	Site         Site
	Pool         string
	DefaultClass string // for a claim that names none, if the cluster's own default will not do
	WebhookURL   string
	WebhookCA    []byte

	namespaces sets.Set[string]
	groups     sets.Set[string]
}

// Learn notes the namespaces that a text names, and the API groups that it defines.
func (m *Move) Learn(text string) {
	m.namespaces = m.namespaces.Union(sets.New(Home))
	for _, match := range namespaceField.FindAllStringSubmatch(text, -1) {
		m.namespaces.Insert(match[1])
	}
	m.namespaces.Delete("default", "kube-system")
	objects, _ := Parse(text) // A chart's template need not be YAML.
	for _, object := range objects {
		if object.Is("CustomResourceDefinition") {
			m.groups = m.groups.Union(sets.New(object.Text("spec", "group")))
		}
	}
}

// Namespaces are those that Learn met, by their new names.
func (m *Move) Namespaces() []string {
	return strings.Fields(m.Text(strings.Join(sets.List(m.namespaces), " ")))
}

// Text renames namespaces and API groups. It works on words, since expressions and scripts name them too.
func (m *Move) Text(text string) string {
	for group := range m.groups {
		text = strings.ReplaceAll(text, group, m.Site.Name("group")+".test")
	}
	return word.ReplaceAllStringFunc(text, func(name string) string {
		if m.namespaces.Has(name) {
			return m.Site.Name(name)
		}
		return name
	})
}

// Objects renames as Text does, and keeps the objects from touching another site.
func (m *Move) Objects(text string) ([]Object, error) {
	objects, err := Parse(m.Text(text))
	for _, object := range objects {
		switch {
		case object.Is("APIService") || object.Text("spec", "conversion", "strategy") == "Webhook":
			return nil, fmt.Errorf("%s would send the API server to an address that is not the ground's", object.ID())
		case object.GetName() == "" || object.Is("Namespace", "CustomResourceDefinition"):
			continue
		case object.IsClusterScoped():
			object.SetName(m.Site.Name(object.GetName()))
		case object.GetNamespace() == "":
			object.SetNamespace(m.Site.Name(Home))
		}
		if object.Is("StorageClass") && object.GetAnnotations()[defaultClass] == "true" {
			m.DefaultClass = object.GetName()
			object.Set("false", "metadata", "annotations", defaultClass)
		}
		object.Walk(m.references)
		object.Walk(spread)
		if object.isWebhookConfiguration() {
			for _, webhook := range object.Object["webhooks"].([]any) {
				m.webhook(Object{Unstructured: &unstructured.Unstructured{Object: webhook.(map[string]any)}})
			}
		}
	}
	return objects, err
}

const defaultClass = "storageclass.kubernetes.io/is-default-class"

func (m *Move) references(fields map[string]any) {
	for _, key := range []string{"storageClassName", "ingressClassName", "priorityClassName", "nodeName"} {
		if name, _ := fields[key].(string); name != "" {
			fields[key] = m.Site.Name(name)
		}
	}
	if fields["accessModes"] != nil && fields["storageClassName"] == nil && m.DefaultClass != "" {
		fields["storageClassName"] = m.DefaultClass
	}
	if fields["containers"] != nil {
		_ = unstructured.SetNestedField(fields, m.Pool, "nodeSelector", PoolLabel)
	}
	// A longer pause would be taken for the end of all activity.
	if seconds, _ := fields["minReadySeconds"].(int64); seconds > 5 {
		fields["minReadySeconds"] = int64(5)
	}
}

// webhook sends the calls to the stand-in on loopback, and takes only the objects of this site.
func (m *Move) webhook(webhook Object) {
	service := webhook.Text("clientConfig", "service", "namespace") + "/" + webhook.Text("clientConfig", "service", "name")
	webhook.Set(map[string]any{"url": m.WebhookURL + "/" + service, "caBundle": base64.StdEncoding.EncodeToString(m.WebhookCA)}, "clientConfig")
	terms, _, _ := unstructured.NestedSlice(webhook.Object, "namespaceSelector", "matchExpressions")
	here := map[string]any{"key": SiteLabel, "operator": "In", "values": []any{m.Site.Name("site")}}
	webhook.Set(append(terms, here), "namespaceSelector", "matchExpressions")
}
