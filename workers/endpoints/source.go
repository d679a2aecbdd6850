package endpoints

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/waybill/waybill/toolbus"
)

// source is a file's YAML and what is wrong with it.
type source struct {
	path   string
	keys   map[string]*yaml.Node
	faults []error
	// faulty keeps one mistake from being reported again as its consequences.
	faulty map[*yaml.Node]bool
}

func (s *source) read(text []byte) bool {
	s.faulty = map[*yaml.Node]bool{}
	if len(text) > maxFileBytes {
		s.fail(nil, "the file is over %d KiB", maxFileBytes>>10)
		return false
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); err != nil {
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "yaml: line %d", &line) // not every error has one
		s.fail(&yaml.Node{Line: line}, "this is not a YAML mapping: %v", err)
		return false
	}
	if decoder.Decode(&second) == nil && second.Content[0].Tag != "!!null" {
		s.fail(&second, "a file holds one tool: move this one to its own")
	}
	s.keys = s.mapping(document.Content[0], "the file", fileKeys)
	return s.keys != nil
}

// mapping returns the values of a mapping by key. With known given, it refuses any other key.
func (s *source) mapping(node *yaml.Node, what string, known []string) map[string]*yaml.Node {
	if node.Kind != yaml.MappingNode {
		s.fail(node, "%s must be a mapping of keys to values, without aliases", what)
		return nil
	}
	values := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key := pair[0].Value; {
		case values[key] != nil:
			s.fail(pair[0], "%s is given twice", key)
		case known == nil || slices.Contains(known, key):
			values[key] = pair[1]
		case toolbus.Closest(key, known) != "":
			s.fail(pair[0], "%s is not a key of %s: did you mean %s?", key, what, toolbus.Closest(key, known))
		default:
			s.fail(pair[0], "%s is not a key of %s, which takes %s", key, what, strings.Join(known, ", "))
		}
	}
	return values
}

func (s *source) fail(node *yaml.Node, format string, args ...any) {
	line := 1
	if node != nil {
		if s.faulty[node] {
			return
		}
		s.faulty[node], line = true, node.Line
	}
	s.faults = append(s.faults, fmt.Errorf("%s:%d: %s", s.path, line, fmt.Sprintf(format, args...)))
}

// check holds a top-level key to a rule, if the key is there.
func (s *source) check(key string, holds bool, format string, args ...any) {
	if node := s.keys[key]; node != nil && !holds {
		s.fail(node, format, args...)
	}
}

func (s *source) err() error { return errors.Join(s.faults...) }

func required[T any](s *source, key string) (value T) {
	if s.keys[key] == nil {
		s.fail(nil, "%s is missing", key)
	}
	return optional(s, key, value)
}

func optional[T any](s *source, key string, fallback T) T {
	return decode(s, s.keys[key], key, fallback)
}

var shapes = map[reflect.Type]string{
	reflect.TypeFor[string](): "text", reflect.TypeFor[bool](): "true or false", reflect.TypeFor[int](): "a whole number",
	reflect.TypeFor[*float64](): "a number", reflect.TypeFor[time.Duration](): "a time such as 5s",
	reflect.TypeFor[[]string](): "a list such as [a, b]", reflect.TypeFor[map[string]string](): "a mapping such as {a: b}",
}

func decode[T any](s *source, node *yaml.Node, key string, fallback T) (value T) {
	if node == nil {
		return fallback
	}
	// An empty value must not pass for false, which could switch an approval off.
	if err := node.Decode(&value); err != nil || node.Tag == "!!null" {
		s.fail(node, "%s must be %s", key, shapes[reflect.TypeFor[T]()])
		return fallback
	}
	return value
}
