package review

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"

	"github.com/waybill/waybill/toolbus"
)

const maxDraftDepth = 5

// Operation is one that an OpenAPI document describes.
type Operation struct {
	// ID is its operationId, or else its method and path.
	ID, Method, Path string
	*openapi3.Operation
	shared openapi3.Parameters
}

// Operations reads an OpenAPI 3 document, following no reference outside it. server is its first server.
func Operations(document []byte) (list []Operation, server string, err error) {
	api, err := openapi3.NewLoader().LoadFromData(document)
	if err != nil {
		return nil, "", fmt.Errorf("this is not an OpenAPI 3 document that stands alone: %w", err)
	}
	if !strings.HasPrefix(api.OpenAPI, "3") {
		return nil, "", errors.New("this is not an OpenAPI 3 document: convert a Swagger 2 one first")
	}
	if len(api.Servers) > 0 {
		server = api.Servers[0].URL
		for name, variable := range api.Servers[0].Variables {
			server = strings.ReplaceAll(server, "{"+name+"}", variable.Default)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(api.Paths.Map())) {
		item := api.Paths.Value(path)
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			if op := item.GetOperation(method); op != nil {
				list = append(list, Operation{cmp.Or(op.OperationID, method+" "+path), method, path, op, item.Parameters})
			}
		}
	}
	return list, server, nil
}

type draftFile struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	Domain      string   `yaml:"domain"`
	Method      string   `yaml:"method"`
	URL         string   `yaml:"url"`
	Roles       []string `yaml:"roles,flow"`
	SideEffects string   `yaml:"side_effects"`
	Deprecated  bool     `yaml:"deprecated,omitempty"`
	Query       []string `yaml:"query,flow,omitempty"`
	Parameters  object   `yaml:"parameters"`
}

var wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func snake(text string) string {
	words := strings.FieldsFunc(strings.ToLower(wordBreak.ReplaceAllString(text, "${1}_${2}")), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.Join(words, "_")
}

// Draft writes an operation's tool file, to be reviewed. Whatever changes something is drafted as
// external, which needs approval. With no domain, the operation's first tag is used.
func (o Operation) Draft(server, domain string) (name string, file []byte, err error) {
	if domain == "" && len(o.Tags) > 0 {
		domain = o.Tags[0]
	}
	domain = cmp.Or(strings.TrimLeft(snake(domain), "0123456789_"), "api")
	name = domain + "_" + strings.TrimPrefix(snake(o.ID), domain+"_")
	d := drafter{}
	draft := draftFile{
		Name: strings.TrimRight(name[:min(len(name), 64)], "_"), Domain: domain, Method: o.Method, URL: strings.TrimRight(server, "/") + o.Path,
		Description: oneLine(cmp.Or(o.Summary, o.Description, o.ID), 800) + " TODO: say when to use it, and when not.",
		Roles:       []string{toolbus.RoleTraveler}, SideEffects: string(toolbus.External), Deprecated: o.Deprecated,
	}
	if o.Method == http.MethodGet {
		draft.SideEffects = string(toolbus.Read)
	}
	draft.Parameters, draft.Query = d.parameters(o)

	var out bytes.Buffer
	for _, what := range d.leftOut {
		out.WriteString("# Left out, because a tool file cannot express it: " + oneLine(what, 200) + "\n")
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = encoder.Encode(draft)
	return draft.Name, out.Bytes(), err
}

func oneLine(text string, limit int) string {
	return toolbus.Clip(strings.Join(strings.Fields(text), " "), limit)
}

type drafter struct{ leftOut []string }

func (d *drafter) parameters(o Operation) (schema object, query []string) {
	whole := &openapi3.Schema{Properties: openapi3.Schemas{}}
	if o.RequestBody != nil {
		if body := o.RequestBody.Value.Content.Get("application/json"); body != nil && body.Schema != nil && len(merged(body.Schema.Value).Properties) > 0 {
			whole = merged(body.Schema.Value)
		} else {
			d.leftOut = append(d.leftOut, "the body, which is no JSON object")
		}
	}
	for _, ref := range slices.Concat(o.shared, o.Parameters) {
		p := ref.Value
		if p.In != openapi3.ParameterInPath && p.In != openapi3.ParameterInQuery || p.Schema == nil {
			d.leftOut = append(d.leftOut, "the "+p.In+" parameter "+p.Name)
			continue
		}
		described := *p.Schema.Value
		described.Description = cmp.Or(p.Description, described.Description)
		whole.Properties[p.Name] = described.NewRef()
		if p.Required || p.In == openapi3.ParameterInPath {
			whole.Required = append(whole.Required, p.Name)
		}
		if p.In == openapi3.ParameterInQuery && o.Method != http.MethodGet && o.Method != http.MethodDelete {
			query = append(query, p.Name)
		}
	}
	delete(whole.Properties, "idempotency_key")
	schema = d.object(whole, "", 0)
	properties, _ := schema["properties"].(object)
	return schema, slices.DeleteFunc(query, func(name string) bool { return properties[name] == nil })
}

// merged is a private copy of a schema with its allOf folded in, one level deep.
func merged(s *openapi3.Schema) *openapi3.Schema {
	whole := *s
	whole.Properties, whole.Required = openapi3.Schemas{}, slices.Clone(s.Required)
	maps.Copy(whole.Properties, s.Properties)
	for _, part := range s.AllOf {
		maps.Copy(whole.Properties, part.Value.Properties)
		whole.Required, whole.Type, whole.Items = append(whole.Required, part.Value.Required...), cmp.Or(whole.Type, part.Value.Type), cmp.Or(whole.Items, part.Value.Items)
		if whole.Enum == nil {
			whole.Enum = part.Value.Enum
		}
	}
	return &whole
}

var plainName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.-]{0,63}$`)

func (d *drafter) object(s *openapi3.Schema, prefix string, depth int) object {
	properties, required := object{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if s.Properties[name].Value.ReadOnly {
			continue
		}
		property := d.schema(s.Properties[name].Value, prefix+name, depth+1)
		if property == nil || !plainName.MatchString(name) {
			d.leftOut = append(d.leftOut, prefix+name)
			continue
		}
		if properties[name] = property; slices.Contains(s.Required, name) {
			required = append(required, name)
		}
	}
	if len(required) == 0 {
		return object{"type": "object", "properties": properties}
	}
	return object{"type": "object", "properties": properties, "required": required}
}

// schema is nil for what has no portable form.
func (d *drafter) schema(original *openapi3.Schema, path string, depth int) object {
	s := merged(original)
	types := slices.DeleteFunc(slices.Clone(s.Type.Slice()), func(t string) bool { return t == "null" })
	if len(types) == 0 && len(s.Properties) > 0 {
		types = []string{"object"}
	}
	if len(types) != 1 || depth > maxDraftDepth {
		return nil
	}
	out := object{"type": types[0]}
	switch types[0] {
	case "object":
		if out = d.object(s, path+".", depth); len(out["properties"].(object)) == 0 {
			return nil
		}
	case "array":
		if s.Items == nil {
			return nil
		}
		items := d.schema(s.Items.Value, path+"[]", depth+1)
		if out["items"] = items; items == nil {
			return nil
		}
	}
	for keyword, value := range (object{
		"description": oneLine(s.Description, 300), "format": s.Format, "enum": slices.DeleteFunc(slices.Clone(s.Enum), func(v any) bool { return v == nil }),
		"default": s.Default, "minimum": s.Min, "maximum": s.Max, "minLength": s.MinLength, "maxLength": s.MaxLength, "minItems": s.MinItems, "maxItems": s.MaxItems,
	}) {
		if value != nil && !reflect.ValueOf(value).IsZero() {
			out[keyword] = value
		}
	}
	if _, err := regexp.Compile(s.Pattern); s.Pattern != "" && err == nil {
		out["pattern"] = s.Pattern
	}
	return out
}
