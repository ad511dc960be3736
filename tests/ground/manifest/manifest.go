// Package manifest reads the manifests of a deploy, and moves them to a site of their own on the shared cluster.
package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// Object is one document.
type Object struct {
	*unstructured.Unstructured
	Source string // the path in Helm's `# Source:` comment
}

var (
	separator = regexp.MustCompile(`(?m)^---\s*$`)
	source    = regexp.MustCompile(`(?m)^# Source: (.*)$`)
)

// Documents splits a text at its document markers.
func Documents(text string) []string { return separator.Split(text, -1) }

// Parse reads each document that is not empty.
func Parse(text string) ([]Object, error) {
	var objects []Object
	for _, document := range Documents(text) {
		object := Object{Unstructured: &unstructured.Unstructured{}}
		asJSON, err := yaml.YAMLToJSON([]byte(document))
		if err == nil {
			err = json.Unmarshal(asJSON, &object.Object)
		}
		if err != nil {
			return nil, fmt.Errorf("%w in:\n%s", err, document)
		}
		if match := source.FindStringSubmatch(document); match != nil {
			object.Source = match[1]
		}
		if object.Object != nil {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// MustParse is Parse for a text that the ground itself wrote.
func MustParse(text string) []Object {
	objects, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return objects
}

// Print writes objects in block style.
func Print(objects []Object) string {
	var text strings.Builder
	for _, object := range objects {
		document, err := yaml.Marshal(object.Object)
		if err != nil {
			panic(err)
		}
		text.WriteString("---\n")
		if object.Source != "" {
			text.WriteString("# Source: " + object.Source + "\n")
		}
		text.Write(document)
	}
	return text.String()
}

// ID is Kind/name, as a finding has it.
func (o Object) ID() string { return o.GetKind() + "/" + o.GetName() }

// Text is the string at a path, or "".
func (o Object) Text(path ...string) string {
	text, _, _ := unstructured.NestedString(o.Object, path...)
	return text
}

// Set writes a JSON value at a path.
func (o Object) Set(value any, path ...string) {
	// Charts often leave `annotations:` with nothing under it.
	parent := path[:len(path)-1]
	if above, found, _ := unstructured.NestedFieldNoCopy(o.Object, parent...); found && above == nil {
		unstructured.RemoveNestedField(o.Object, parent...)
	}
	if err := unstructured.SetNestedField(o.Object, value, path...); err != nil {
		panic(err)
	}
}

// Is tells whether the object is of one of these kinds.
func (o Object) Is(kinds ...string) bool { return slices.Contains(kinds, o.GetKind()) }

// IsCustom tells whether a CRD defines the kind.
func (o Object) IsCustom() bool {
	group := o.GroupVersionKind().Group
	builtIn := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") && !strings.HasPrefix(group, "gateway.")
	return !builtIn && group != "kapp.k14s.io"
}

// IsClusterScoped knows the kinds that the cases use.
func (o Object) IsClusterScoped() bool {
	return strings.HasSuffix(o.GetKind(), "Class") || o.isWebhookConfiguration() ||
		o.Is("Namespace", "Node", "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "PersistentVolume")
}

func (o Object) isWebhookConfiguration() bool {
	return strings.HasSuffix(o.GetKind(), "WebhookConfiguration")
}

// Walk visits each mapping of the object.
func (o Object) Walk(visit func(map[string]any)) { walk(o.Object, visit) }

func walk(value any, visit func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(value)
		for _, child := range value {
			walk(child, visit)
		}
	case []any:
		for _, child := range value {
			walk(child, visit)
		}
	}
}
