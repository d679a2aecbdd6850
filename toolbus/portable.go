package toolbus

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// maxPortableDepth is the nesting of objects that OpenAI's strict mode has always allowed.
const maxPortableDepth = 5

var (
	portableTypes    = []any{typeObject, typeArray, typeString, typeInteger, typeNumber, typeBoolean}
	portableKeywords = []string{
		"type", "description", "format", "enum", "items", "properties", "required",
		"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems",
	}
)

// PortabilityBreaches lists what in a JSON Schema some model provider or MCP client would refuse.
// One such schema can fail every request of a session.
func PortabilityBreaches(schema json.RawMessage) []string {
	var root map[string]any
	if err := json.Unmarshal(schema, &root); err != nil || root["type"] != typeObject {
		return []string{`$: the root must have "type": "object"`}
	}
	return breaches(root, "$", 1)
}

func breaches(value any, path string, depth int) (found []string) {
	report := func(format string, args ...any) { found = append(found, path+": "+fmt.Sprintf(format, args...)) }
	schema, _ := value.(map[string]any)
	kind, _ := schema["type"].(string)
	if !slices.Contains(portableTypes, any(kind)) {
		report("needs exactly one type")
	}
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		if !slices.Contains(portableKeywords, keyword) {
			report("the keyword %s is not portable", keyword)
		}
	}
	if format, ok := schema["format"]; ok && format != formatDateTime {
		report("the format %v is not portable", format)
	}
	if _, ok := schema["enum"]; ok && kind != typeString {
		report("only strings can have an enum")
	}
	if kind == typeObject && depth > maxPortableDepth {
		report("objects are nested more than %d deep", maxPortableDepth)
	}
	if kind == typeArray {
		found = append(found, breaches(schema["items"], path+"[]", depth)...)
	}
	fields, _ := schema["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !portableName.MatchString(name) {
			report("the name %q is not short snake_case", name)
		}
		found = append(found, breaches(fields[name], path+"."+name, depth+1)...)
	}
	return found
}
