package endpoints

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/waybill/waybill/toolbus"
)

const (
	maxSchemaDepth = 8
	// maxTextLength bounds a string that has no maxLength.
	maxTextLength = 10_000
)

var (
	parameterName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.-]{0,63}$`)
	schemaTypes   = []string{"string", "integer", "number", "boolean", "array", "object"}
	// Model providers do not all take these, so they are enforced here and told in the description.
	toldKeywords = []string{"pattern", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems", "const", "default"}
	schemaKeys   = slices.Concat(toldKeywords, []string{
		"type", "description", "enum", "format", "properties", "required", "items", "minimum", "maximum", "minLength", "maxLength",
		"minItems", "maxItems", "additionalProperties", "title", "examples", "example", "$schema",
	})
	boundKeys = map[string][2]string{
		"string": {"minLength", "maxLength"}, "array": {"minItems", "maxItems"}, "integer": {"minimum", "maximum"}, "number": {"minimum", "maximum"},
	}
)

func (e *Endpoint) readParameters() {
	s, node := &e.source, e.source.keys["parameters"]
	e.Input, e.validate = &toolbus.Schema{Type: "object"}, func(map[string]any, *toolbus.Problems) {}
	if node == nil || node.Kind == yaml.MappingNode && len(node.Content) == 0 {
		return
	}
	faults := len(s.faults)
	e.Input = s.schema(node, 0)
	s.check("parameters", e.Input.Type == "object", "parameters must have type: object")
	// A parameter that a claim fills may be declared, for the endpoint's readers. The model never sees it.
	e.Input.Properties = slices.DeleteFunc(e.Input.Properties, func(p toolbus.Property) bool { return e.claims[p.Name] != "" })
	if len(s.faults) > faults {
		return
	}
	var err error
	if e.validate, err = validator(node); err != nil {
		s.fail(node, "parameters is not a valid JSON Schema: %v", strings.Join(strings.Fields(err.Error()), " "))
	}
}

func (e *Endpoint) readPublic() {
	s := &e.source
	e.Public = optional[[]string](s, "public", nil)
	for _, name := range e.Public {
		_, declared := e.parameter(name)
		s.check("public", declared, "public names %s, which is no parameter that the agent sends", name)
		for _, other := range e.Input.Properties {
			// A call record reads a dot as a step into an object.
			s.check("public", slices.Contains(e.Public, other.Name) || !strings.HasPrefix(other.Name, name+".") && !strings.HasPrefix(name, other.Name+"."),
				"making %s public would also show %s: list both or neither", name, other.Name)
		}
	}
}

// schema reads the portable part of a JSON Schema, by which arguments are repaired and shown.
func (s *source) schema(node *yaml.Node, depth int) *toolbus.Schema {
	keys := s.mapping(node, "a schema that every model provider accepts", schemaKeys)
	schema := &toolbus.Schema{Type: decode(s, keys["type"], "type", ""), Description: decode(s, keys["description"], "description", "")}
	if !slices.Contains(schemaTypes, schema.Type) || depth > maxSchemaDepth {
		s.fail(cmp.Or(keys["type"], node), "a schema needs one type of %s, and at most %d levels", strings.Join(schemaTypes, ", "), maxSchemaDepth)
		return schema
	}
	bounds := boundKeys[schema.Type]
	schema.Min, schema.Max = decode[*float64](s, keys[bounds[0]], bounds[0], nil), decode[*float64](s, keys[bounds[1]], bounds[1], nil)
	told := toldKeywords
	switch schema.Type {
	case "string":
		schema.Enum = decode[[]string](s, keys["enum"], "enum", nil)
		if schema.Format = decode(s, keys["format"], "format", ""); schema.Format != "date" && schema.Format != "date-time" {
			schema.Format, told = "text", append([]string{"format"}, told...)
		}
		if schema.Max == nil && schema.Enum == nil && schema.Format == "text" {
			schema.Max = new(float64(maxTextLength))
		}
	case "array":
		schema.Items = s.schema(cmp.Or(keys["items"], &yaml.Node{Line: node.Line, Kind: yaml.MappingNode}), depth+1)
	case "object":
		schema.Properties = s.properties(node, keys, depth)
	default:
		told = append([]string{"enum"}, told...)
	}
	for _, keyword := range told {
		if keys[keyword] != nil {
			value, _ := toolbus.Marshal(decode[any](s, keys[keyword], keyword, nil)) // what cannot be JSON fails the compilation
			schema.Rules = append(schema.Rules, fmt.Sprintf("%s: %s", keyword, value))
		}
	}
	return schema
}

func (s *source) properties(object *yaml.Node, keys map[string]*yaml.Node, depth int) (list []toolbus.Property) {
	if extra := keys["additionalProperties"]; extra != nil && extra.Value != "false" {
		s.fail(extra, "additionalProperties can only be false: an agent may send only what is declared")
	}
	declared := cmp.Or(keys["properties"], &yaml.Node{Kind: yaml.MappingNode})
	values, needed := s.mapping(declared, "properties", nil), decode[[]string](s, keys["required"], "required", nil)
	if values == nil {
		return nil
	}
	if len(values) == 0 && depth > 0 {
		s.fail(object, "an object needs properties: an agent may send only what is declared")
	}
	for _, name := range needed {
		if values[name] == nil {
			s.fail(keys["required"], "%s is required but is not among the properties", name)
		}
	}
	for pair := range slices.Chunk(declared.Content, 2) {
		name := pair[0].Value
		if !parameterName.MatchString(name) {
			s.fail(pair[0], "%q cannot name a parameter: use letters, digits and underscores", name)
		}
		list = append(list, toolbus.Property{Name: name, Required: slices.Contains(needed, name), Schema: s.schema(pair[1], depth+1)})
	}
	return list
}

// validator enforces the whole schema on each argument that is given.
func validator(node *yaml.Node) (func(map[string]any, *toolbus.Problems), error) {
	var document map[string]any
	if err := node.Decode(&document); err != nil {
		return nil, err
	}
	delete(document, "required") // already enforced, and claims are not among the arguments
	delete(document, "$schema")
	text, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := errors.Join(err, compiler.AddResource("urn:parameters", parsed)); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile("urn:parameters")
	return func(arguments map[string]any, p *toolbus.Problems) {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(arguments)); ok {
			report(failure, p)
		}
	}, err
}

var english = message.NewPrinter(language.English)

func report(failure *jsonschema.ValidationError, p *toolbus.Problems) {
	for _, cause := range failure.Causes {
		report(cause, p)
	}
	if len(failure.Causes) > 0 {
		return
	}
	path := ""
	for _, step := range failure.InstanceLocation {
		if _, err := strconv.Atoi(step); err == nil {
			path += "[" + step + "]"
		} else {
			path += "." + step
		}
	}
	p.Add(strings.TrimPrefix(path, "."), "%s", toolbus.Clip(failure.ErrorKind.LocalizedString(english), 300))
}
