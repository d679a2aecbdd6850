// Package review treats the tool registry as an API: it exports it for model providers, lints it,
// compares it with a lock file, and drafts tool files from an OpenAPI document.
package review

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/waybill/waybill/toolbus"
)

type object = map[string]any

// Export gives the tools in the form that a provider's API takes: openai, anthropic, gemini or mcp.
func Export(format string, specs []toolbus.Spec) (any, error) {
	list := make([]object, len(specs))
	for i, spec := range specs {
		list[i] = object{"name": spec.Name, "description": spec.Description}
		switch format {
		case "openai":
			var schema object
			if err := json.Unmarshal(spec.InputSchema, &schema); err != nil {
				return nil, err
			}
			list[i]["parameters"], list[i]["strict"] = strict(schema), true
			list[i] = object{"type": "function", "function": list[i]}
		case "anthropic":
			list[i]["input_schema"] = spec.InputSchema
		case "gemini":
			list[i]["parameters"] = spec.InputSchema
		default:
			list[i]["inputSchema"], list[i]["outputSchema"] = spec.InputSchema, spec.OutputSchema
		}
	}
	switch format {
	case "gemini":
		return object{"functionDeclarations": list}, nil
	case "mcp":
		return object{"tools": list}, nil
	}
	return list, nil
}

// strict closes every object and requires every property, as OpenAI's strict mode demands.
// An optional one becomes nullable, and argument repair reads that null as absent.
func strict(schema object) object {
	delete(schema, "minLength") // which strict mode refuses; the worker still enforces them
	delete(schema, "maxLength")
	if items, ok := schema["items"].(object); ok {
		strict(items)
	}
	properties, isObject := schema["properties"].(object)
	if !isObject {
		return schema
	}
	required, _ := schema["required"].([]any)
	for name, value := range properties {
		property := strict(value.(object))
		if slices.Contains(required, any(name)) {
			continue
		}
		property["type"] = []any{property["type"], "null"}
		if options, ok := property["enum"].([]any); ok {
			property["enum"] = append(options, nil)
		}
	}
	schema["required"], schema["additionalProperties"] = slices.Sorted(maps.Keys(properties)), false
	return schema
}
