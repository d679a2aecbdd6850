package toolbus

import (
	"fmt"
	"slices"
	"strings"
)

const (
	typeObject  = "object"
	typeArray   = "array"
	typeString  = "string"
	typeInteger = "integer"
	typeNumber  = "number"
	typeBoolean = "boolean"
)

// Schema is the part of JSON Schema that every model provider accepts. Bind derives it from these
// struct tags:
//
//	json:"name,omitempty"  without omitempty or omitzero the field is required
//	doc:"…"                the description
//	enum:"a,b"             matched ignoring letter case and outer spaces
//	min:"1" max:"9"        the value of a number, the count of an array, the length of a string
//	format:"date"          or decimal, code, clock, id, text
//
// On a slice, enum and format apply to the items. A field whose name ends in id, ids, token,
// handle, ref, cursor, email, phone or number has the format id: it is trimmed, and "null" is absent.
type Schema struct {
	Type        string
	Description string
	Format      string
	Enum        []string
	Min, Max    *float64
	Items       *Schema
	Properties  []Property // in the order of declaration
	// Rules are what the tool enforces beyond this subset. They are told in the description.
	Rules []string
}

// Property is a field of an object.
type Property struct {
	Name     string
	Required bool
	*Schema
}

func (s *Schema) find(name string) int {
	return slices.IndexFunc(s.Properties, func(p Property) bool { return p.Name == name })
}

func (s *Schema) add(p Property) error {
	if s.find(p.Name) >= 0 {
		return fmt.Errorf("the field %s is declared twice", p.Name)
	}
	s.Properties = append(s.Properties, p)
	return nil
}

// MarshalJSON writes the JSON Schema. Gemini refuses every format but date-time, so the others are
// stated in the description.
func (s *Schema) MarshalJSON() ([]byte, error) {
	wire := struct {
		Type        string     `json:"type"`
		Description string     `json:"description,omitempty"`
		Format      string     `json:"format,omitempty"`
		Enum        []string   `json:"enum,omitempty"`
		Minimum     *float64   `json:"minimum,omitempty"`
		Maximum     *float64   `json:"maximum,omitempty"`
		MinLength   *float64   `json:"minLength,omitempty"`
		MaxLength   *float64   `json:"maxLength,omitempty"`
		MinItems    *float64   `json:"minItems,omitempty"`
		MaxItems    *float64   `json:"maxItems,omitempty"`
		Items       *Schema    `json:"items,omitempty"`
		Properties  properties `json:"properties,omitempty"`
		Required    []string   `json:"required,omitempty"`
	}{Type: s.Type, Description: s.Description, Enum: s.Enum, Items: s.Items, Properties: s.Properties}

	if s.Format == formatDateTime {
		wire.Format = s.Format
	} else if form := formats[s.Format].form; !strings.Contains(s.Description, form) {
		wire.Description = strings.TrimSpace(s.Description + " Format: " + form + ".")
	}
	if len(s.Rules) > 0 {
		wire.Description = strings.TrimSpace(wire.Description + " (" + strings.Join(s.Rules, "; ") + ")")
	}
	switch s.Type {
	case typeString:
		wire.MinLength, wire.MaxLength = s.Min, s.Max
	case typeArray:
		wire.MinItems, wire.MaxItems = s.Min, s.Max
	default:
		wire.Minimum, wire.Maximum = s.Min, s.Max
	}
	for _, p := range s.Properties {
		if p.Required {
			wire.Required = append(wire.Required, p.Name)
		}
	}
	return Marshal(wire)
}

// properties marshal as an object that keeps their order, which is the order a model reads them in.
type properties []Property

func (ps properties) MarshalJSON() ([]byte, error) {
	members := make([]member, len(ps))
	for i, p := range ps {
		schema, err := p.MarshalJSON()
		if err != nil {
			return nil, err
		}
		members[i] = member{p.Name, schema}
	}
	return joinObject(members), nil
}
