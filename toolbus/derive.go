package toolbus

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// identifierWords end the names of fields that hold an identifier, which the word null never is.
var identifierWords = []string{"id", "ids", "token", "handle", "ref", "cursor", "email", "phone", "number"}

// deriver turns Go types into schemas.
type deriver struct {
	input bool
	open  []reflect.Type // the structs being derived, to catch recursion
}

func schemaOf(t reflect.Type, input bool) (*Schema, error) { return deriver{input: input}.schema(t) }

func (d deriver) schema(t reflect.Type) (*Schema, error) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return &Schema{Type: typeString, Format: formatDateTime}, nil
	case t == reflect.TypeFor[json.RawMessage](), kind == reflect.Map, kind == reflect.Interface:
		if d.input {
			return nil, fmt.Errorf("%s has no fixed fields, so it can only be an output", t)
		}
		return &Schema{Type: typeObject}, nil
	case kind == reflect.String, !d.input && implements[encoding.TextMarshaler](t):
		return &Schema{Type: typeString}, nil
	case implements[json.Marshaler](t), implements[encoding.TextMarshaler](t):
		return nil, fmt.Errorf("%s marshals itself, so its shape is unknown; use a plain type", t)
	case kind == reflect.Bool:
		return &Schema{Type: typeBoolean}, nil
	case kind == reflect.Int, kind == reflect.Int64, !d.input && kind >= reflect.Int && kind <= reflect.Uint64:
		return &Schema{Type: typeInteger}, nil
	case kind == reflect.Float64:
		return &Schema{Type: typeNumber}, nil
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		items, err := d.schema(t.Elem())
		return &Schema{Type: typeArray, Items: items}, err
	case kind == reflect.Struct:
		object := &Schema{Type: typeObject}
		return object, d.addFields(object, t, true)
	}
	return nil, fmt.Errorf("%s is not supported; use string, bool, int, int64, float64, a slice or a struct", t)
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// addFields adds a struct's fields to object. Those of an embedded pointer are not always present.
func (d deriver) addFields(object *Schema, t reflect.Type, present bool) error {
	if slices.Contains(d.open, t) {
		return fmt.Errorf("%s contains itself", t)
	}
	d.open = append(slices.Clip(d.open), t)
	for field := range t.Fields() {
		if err := d.addField(object, field, present); err != nil {
			return fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	return nil
}

func (d deriver) addField(object *Schema, field reflect.StructField, present bool) error {
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	kind := field.Type.Kind()
	switch embedded := field.Anonymous && name == ""; {
	case embedded && kind == reflect.Struct:
		return d.addFields(object, field.Type, present)
	case embedded && kind == reflect.Pointer && field.Type.Elem().Kind() == reflect.Struct:
		return d.addFields(object, field.Type.Elem(), false)
	case name == "-" || !field.IsExported():
		return nil
	}
	name = cmp.Or(name, field.Name)
	optional := strings.Contains(options, "omitempty") || strings.Contains(options, "omitzero")
	if !d.input && !optional && (kind == reflect.Pointer || kind == reflect.Interface) {
		return errors.New("nil would be written as null, which the schema does not admit; add omitempty")
	}
	schema, err := d.schema(field.Type)
	if err != nil {
		return err
	}
	if err := applyTags(schema, name, field.Tag); err != nil {
		return err
	}
	return object.add(Property{Name: name, Required: present && !optional, Schema: schema})
}

func applyTags(s *Schema, name string, tag reflect.StructTag) error {
	s.Description = tag.Get("doc")
	leaf := cmp.Or(s.Items, s)
	enum, format := tag.Get("enum"), tag.Get("format")
	if (enum != "" || format != "") && leaf.Type != typeString {
		return errors.New("enum and format apply to strings only")
	}
	if _, known := formats[format]; !known {
		return fmt.Errorf("the format %q is unknown; use date, decimal, code, clock, id or text", format)
	}
	if enum != "" {
		leaf.Enum = strings.Split(enum, ",")
	}
	leaf.Format = cmp.Or(format, leaf.Format)
	lastWord := name[strings.LastIndexByte(name, '_')+1:]
	if leaf.Type == typeString && leaf.Format == "" && slices.Contains(identifierWords, lastWord) {
		leaf.Format = formatID
	}
	var minErr, maxErr error
	s.Min, minErr = bound(tag, "min")
	s.Max, maxErr = bound(tag, "max")
	return errors.Join(minErr, maxErr)
}

func bound(tag reflect.StructTag, key string) (*float64, error) {
	text, ok := tag.Lookup(key)
	if !ok {
		return nil, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, fmt.Errorf("%s must be a number, not %q", key, text)
	}
	return &value, nil
}
