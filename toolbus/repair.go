package toolbus

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The fields that Bind adds to a tool's input.
const (
	fieldIntent = "user_intent"
	fieldKey    = "idempotency_key"
)

const (
	maxIntentLength  = 2000
	defaultMaxLength = 256
	defaultMaxItems  = 100
	maxRepairs       = 50
)

// walk repairs and validates arguments in one pass over the schema. Each step returns the value's
// canonical JSON, or nil for a value that is absent or was refused.
type walk struct {
	problems Problems
	failures int // counts past the cap on problems
	repairs  []string
	key      string
	tooDeep  bool
}

// arguments returns what is left of the arguments when bad values are dropped. An error means that
// they could not be read at all.
func (w *walk) arguments(s *Schema, raw []byte) ([]byte, error) {
	if len(raw) > MaxArgumentBytes {
		return nil, tooLarge(fmt.Sprintf("are larger than %d KiB", MaxArgumentBytes>>10))
	}
	root := node{kind: '{'}
	if len(bytes.TrimSpace(raw)) > 0 {
		root, _ = w.parse(raw, "", 0)
	}
	var canonical []byte
	if w.failures == 0 {
		canonical = w.value(s, &root, "", 0, true)
		if canonical == nil && w.failures == 0 {
			canonical = w.object(s, &node{kind: '{'}, "", 0, true)
		}
	}
	if w.tooDeep {
		return nil, tooLarge(fmt.Sprintf("are nested more than %d levels deep", MaxArgumentDepth))
	}
	if canonical == nil {
		return nil, w.problems.Err()
	}
	return canonical, nil
}

func tooLarge(how string) *Error {
	return &Error{
		Code: CodeTooLarge, Message: "The arguments " + how + ". Nothing was changed.",
		Next: "Send only the fields in the tool's input schema.",
	}
}

func (w *walk) parse(data []byte, path string, depth int) (node, bool) {
	n, err := parse(data, depth)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		w.fail(path, "is not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	} else if err != nil {
		w.fail(path, "is not valid JSON: %v", err)
		w.tooDeep = w.tooDeep || errors.Is(err, errTooDeep)
	}
	return n, err == nil
}

func (w *walk) fail(path, format string, args ...any) {
	w.failures++
	w.problems.Add(path, format, args...)
}

func (w *walk) repaired(path string) {
	if len(w.repairs) < maxRepairs && !slices.Contains(w.repairs, path) {
		w.repairs = append(w.repairs, path)
	}
}

func (w *walk) value(s *Schema, n *node, path string, depth int, required bool) []byte {
	if standsForNothing(s, n) {
		w.repaired(path)
		return nil
	}
	if s.Type != typeObject && s.Type != typeArray {
		canonical, changed, problem := s.scalar(n)
		if problem != "" {
			w.fail(path, "%s", problem)
		} else if changed {
			w.repaired(path)
		}
		return canonical
	}
	if text := strings.TrimSpace(n.text); n.kind == '"' && (text[0] == '{' || text[0] == '[') {
		inner, ok := w.parse([]byte(text), path, depth)
		if !ok {
			return nil
		}
		w.repaired(path)
		return w.value(s, &inner, path, depth, required)
	}
	switch {
	case s.Type == typeObject && n.kind == '{':
		return w.object(s, n, path, depth, required)
	case s.Type == typeArray && n.kind == '[':
		return w.array(s, n, path, depth)
	}
	w.fail(path, "must be an %s, not %s", s.Type, n.describe())
	return nil
}

// standsForNothing recognizes the ways in which clients spell an absent value. The word null counts
// only where it cannot be real: Null is somebody's last name.
func standsForNothing(s *Schema, n *node) bool {
	switch n.kind {
	case 'n':
		return true
	case '"':
		text := strings.TrimSpace(n.text)
		return text == "" || text == "null" && !s.admitsWordNull()
	case '[':
		if len(n.children) != 1 || n.children[0].text != "null" {
			return false
		}
		return s.Type != typeArray || standsForNothing(s.Items, &n.children[0])
	}
	return false
}

func (w *walk) object(s *Schema, n *node, path string, depth int, required bool) []byte {
	failuresBefore := w.failures
	given := w.match(s, n, path)
	members := make([]member, 0, min(len(n.children), len(given)))
	var missing []string
	for i, p := range s.Properties {
		failures := w.failures
		var value []byte
		if given[i] != nil {
			value = w.value(p.Schema, given[i], join(path, p.Name), depth+1, p.Required)
		}
		switch {
		case value == nil:
			if p.Required && w.failures == failures {
				missing = append(missing, p.Name)
			}
		case depth == 0 && p.Name == fieldKey:
			w.key = strings.TrimSpace(given[i].text)
		case depth > 0 || p.Name != fieldIntent:
			members = append(members, member{p.Name, value})
		}
	}
	if !required && len(members) == 0 && w.failures == failuresBefore {
		w.repaired(path)
		return nil
	}
	for _, name := range missing {
		w.fail(join(path, name), "is required")
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	return joinObject(members)
}

// match pairs an object's fields with the schema's properties, refusing unknown and repeated ones.
func (w *walk) match(s *Schema, n *node, path string) []*node {
	given := make([]*node, len(s.Properties))
	for i := range n.children {
		child := &n.children[i]
		switch at := s.find(child.name); {
		case at >= 0 && given[at] == nil:
			given[at] = child
		case w.problems.full():
			w.fail(path, "") // only counted, so spare the search for advice
		case at >= 0:
			w.fail(join(path, child.name), "appears more than once; send it once")
		default:
			w.fail(join(path, Clip(child.name, maxNameLength)), "is not a known field; %s", s.advise(child.name))
		}
	}
	return given
}

func (s *Schema) advise(unknown string) string {
	names := make([]string, len(s.Properties))
	for i, p := range s.Properties {
		names[i] = p.Name
	}
	if near := Closest(unknown, names); near != "" {
		return "did you mean " + near + "?"
	}
	return "the fields here are " + strings.Join(names, ", ")
}

func (w *walk) array(s *Schema, n *node, path string, depth int) []byte {
	if problem := s.checkBounds(float64(len(n.children)), defaultMaxItems, "must have %s %v items, not %v"); problem != "" {
		w.fail(path, "%s", problem)
		return nil
	}
	out := []byte{'['}
	for i := range n.children {
		at, failures := path+"["+strconv.Itoa(i)+"]", w.failures
		item := w.value(s.Items, &n.children[i], at, depth+1, true)
		if item == nil {
			if w.failures == failures {
				w.fail(at, "is empty; give a value or leave the item out")
			}
			item = []byte("null") // keeps the later items at their indexes
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
