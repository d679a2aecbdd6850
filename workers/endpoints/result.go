package endpoints

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/toolbus"
)

// maxResultBytes bounds what a model is given to read.
const maxResultBytes = 32 << 10

var resultPath = regexp.MustCompile(`^[^.\s]+(\.[^.\s]+)*$`)

// field is a path to keep, such as owner.name.
type field []string

func (e *Endpoint) readResult() {
	s := &e.source
	paths := optional[[]string](s, "result", nil)
	s.check("result", len(paths) > 0, "result is empty: leave it out to keep the whole answer")
	flat := map[string]bool{}
	for _, path := range paths {
		path = strings.ReplaceAll(path, "[]", "")
		name := strings.ReplaceAll(path, ".", "_")
		s.check("result", resultPath.MatchString(path), "%q is not a field such as title or owner.name", path)
		s.check("result", !flat[name], "two fields would both be named %s", name)
		flat[name], e.Keeps, e.keep = true, append(e.Keeps, path), append(e.keep, strings.Split(path, "."))
	}
	e.Output = &toolbus.Schema{Type: "object"}
	if len(paths) > 0 {
		e.Output.Description = "Those that the endpoint gives of: " + strings.Join(paths, ", ") + "."
	}
}

// result makes a JSON object of a successful answer. A list at the top becomes items.
func (e *Endpoint) result(answer []byte) (json.RawMessage, error) {
	var value any = map[string]any{}
	if len(bytes.TrimSpace(answer)) > 0 {
		var err error
		if value, err = decodeJSON[any](answer); err != nil {
			return nil, err
		}
	}
	object, isObject := value.(map[string]any)
	switch list, isList := value.([]any); {
	case isList && e.keep != nil:
		object = map[string]any{"items": pickEach(list, e.keep)}
	case isList:
		object = map[string]any{"items": list}
	case isObject && e.keep != nil:
		object = pick(object, e.keep)
	case !isObject && e.keep == nil:
		object = map[string]any{"value": value}
	}
	return capped(object)
}

// decodeJSON keeps numbers exact.
func decodeJSON[T any](data []byte) (value T, err error) {
	if !json.Valid(data) {
		return value, errors.New("the answer is not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// pick keeps some fields, joining the names of nested ones with underscores. A list stays a list.
func pick(object map[string]any, fields []field) map[string]any {
	kept, deeper := map[string]any{}, map[string][]field{}
	for _, f := range fields {
		if len(f) > 1 {
			deeper[f[0]] = append(deeper[f[0]], f[1:])
		} else if value := object[f[0]]; value != nil {
			kept[f[0]] = value
		}
	}
	for name, rest := range deeper {
		switch value := object[name].(type) {
		case []any:
			kept[name] = pickEach(value, rest)
		case map[string]any:
			for inner, picked := range pick(value, rest) {
				kept[name+"_"+inner] = picked
			}
		}
	}
	return kept
}

func pickEach(list []any, fields []field) []any {
	picked := make([]any, len(list))
	for i, item := range list {
		object, _ := item.(map[string]any)
		picked[i] = pick(object, fields)
	}
	return picked
}

// capped shortens the largest fields until the object fits, and says so.
func capped(object map[string]any) (json.RawMessage, error) {
	text, err := encode(object)
	if err != nil || len(text) <= maxResultBytes {
		return text, err
	}
	values := map[string][]byte{}
	for name, value := range object {
		values[name], _ = encode(value) // the whole was encoded
	}
	short, room := map[string]any{"truncated": true}, maxResultBytes-len(`{"truncated":true}`)
	for _, name := range slices.SortedFunc(maps.Keys(object), func(a, b string) int {
		return cmp.Or(len(values[a])-len(values[b]), strings.Compare(a, b))
	}) {
		label, _ := encode(name) // a string
		if room -= len(label) + len(":[],"); room >= len(values[name]) && name != "truncated" {
			short[name], room = object[name], room-len(values[name])
		} else if list, isList := object[name].([]any); isList && room > 0 {
			short[name], room = fitting(list, room)
		}
	}
	return encode(short)
}

func fitting(list []any, room int) (head []any, left int) {
	for i, item := range list {
		text, _ := encode(item) // the whole was encoded
		if len(text)+1 > room {
			return list[:i], room
		}
		room -= len(text) + 1
	}
	return list, room
}

// encode writes json.Number as the number that it is.
func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
