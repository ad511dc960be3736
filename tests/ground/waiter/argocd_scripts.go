package waiter

import (
	"fmt"
	"path"
	"strings"

	bundled "github.com/argoproj/argo-cd/v3/resource_customizations"
	"github.com/argoproj/gitops-engine/pkg/health"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"waitlint/ground/manifest"
)

// healthScripts is the data of argocd-cm. It runs the scripts there, and else those that Argo CD bundles, on Argo CD's
// Lua interpreter.
type healthScripts map[string]string

func healthScriptsIn(objects []manifest.Object) healthScripts {
	for _, object := range objects {
		if object.ID() == "ConfigMap/argocd-cm" {
			data, _, _ := unstructured.NestedStringMap(object.Object, "data")
			return data
		}
	}
	return nil
}

func (scripts healthScripts) GetResourceHealth(object *unstructured.Unstructured) (*health.HealthStatus, error) {
	kind := object.GroupVersionKind()
	key := strings.TrimPrefix(kind.Group+"_"+kind.Kind, "_")
	script, allLibraries := scripts["resource.customizations.health."+key], scripts["resource.customizations.useOpenLibs."+key] == "true"
	if script == "" {
		text, err := bundled.Embedded.ReadFile(path.Join(kind.Group, kind.Kind, "health.lua"))
		if err != nil {
			return nil, nil
		}
		script, allLibraries = string(text), true
	}

	state := lua.NewState(lua.Options{SkipOpenLibs: !allLibraries})
	defer state.Close()
	lua.OpenBase(state)
	lua.OpenTable(state)
	state.SetGlobal("obj", toLua(state, object.Object))
	if err := state.DoString(script); err != nil {
		return nil, err
	}
	table, isTable := state.Get(-1).(*lua.LTable)
	if !isTable {
		return nil, fmt.Errorf("the health script for %s returns no table", key)
	}
	field := func(name string) string { return lua.LVAsString(table.RawGetString(name)) }
	return &health.HealthStatus{Status: health.HealthStatusCode(field("status")), Message: field("message")}, nil
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		table := state.NewTable()
		for _, item := range value {
			table.Append(toLua(state, item))
		}
		return table
	case map[string]any:
		table := state.NewTable()
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
		return table
	}
	return lua.LNil
}
