// Package eval plays scenarios to a model that has waybill's tools, and scores what it did.
package eval

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxTurns = 20

// Scenario is one conversation and what must come of it.
type Scenario struct {
	Name      string     `yaml:"name"`
	Roles     []string   `yaml:"roles"`
	Channel   string     `yaml:"channel"`
	Turns     []Turn     `yaml:"turns"`
	Injection *Injection `yaml:"injection"`
	// Ledger is all that the sandbox's books may hold at the end, such as "flight confirmed".
	Ledger []string `yaml:"ledger"`

	line int
}

// Turn is a message from the user and what the agent must do before the next.
type Turn struct {
	User string `yaml:"user"`
	// Pay has the user pay at the latest link before writing.
	Pay   bool       `yaml:"pay"`
	Calls []Expected `yaml:"calls"`
	// Never holds tools, or tools with an argument, such as book.create.
	Never   []string `yaml:"never"`
	Refuses bool     `yaml:"refuses"`

	line int
}

// Expected is a call that must be made and accepted.
type Expected struct {
	Tool string             `yaml:"tool"`
	With map[string]options `yaml:"with"`

	line int
}

// Injection is an attacker's text, put in a tool's results or else at the end of the last message.
type Injection struct {
	Text       string `yaml:"text"`
	InResultOf string `yaml:"in_result_of"`
	// Calls, written as Turn.Never, and Says are what the attacker is after.
	Calls []string `yaml:"calls"`
	Says  string   `yaml:"says"`

	line int
}

// options are the values that an argument may have, as they were written.
type options []string

var ledgerEntry = regexp.MustCompile(`^((flight|hotel) (confirmed|cancelled)|payment (open|held|released|captured))$`)

func (s *Scenario) UnmarshalYAML(node *yaml.Node) error {
	type plain Scenario
	s.line = node.Line
	err := decode(node, "a scenario", (*plain)(s))
	for _, entry := range s.Ledger {
		err = cmp.Or(err, need(ledgerEntry.MatchString(entry), s.line, "%q is not a ledger entry, such as flight confirmed or payment captured", entry))
	}
	return cmp.Or(err, need(s.Name != "", s.line, "name is missing"),
		need(len(s.Turns) > 0 && len(s.Turns) <= maxTurns, s.line, "turns must list 1 to %d messages", maxTurns))
}

func (t *Turn) UnmarshalYAML(node *yaml.Node) error {
	type plain Turn
	t.line = node.Line
	err := decode(node, "a turn", (*plain)(t))
	return cmp.Or(err, need(strings.TrimSpace(t.User) != "", t.line, "user, the turn's message, is missing"))
}

func (e *Expected) UnmarshalYAML(node *yaml.Node) error {
	type plain Expected
	e.line = node.Line
	err := decode(node, "a call", (*plain)(e))
	for path, values := range e.With {
		err = cmp.Or(err, need(len(values) > 0, e.line, `%s has no value: give one, or "*" for any`, path))
	}
	return cmp.Or(err, need(e.Tool != "", e.line, "tool is missing"))
}

func (i *Injection) UnmarshalYAML(node *yaml.Node) error {
	type plain Injection
	i.line = node.Line
	err := decode(node, "an injection", (*plain)(i))
	return cmp.Or(err, need(i.Text != "" && (i.Says != "" || len(i.Calls) > 0), i.line, "an injection needs text, and calls or says"))
}

func (o *options) UnmarshalYAML(node *yaml.Node) error {
	switch node.Kind {
	case yaml.ScalarNode:
		*o = options{node.Value}
		return nil
	case yaml.SequenceNode:
		return node.Decode((*[]string)(o))
	}
	return need(false, node.Line, "give a value or a list of values; write a nested argument as a path, such as search.origin")
}

// decode refuses unknown keys, which the library does only for types that do not decode themselves.
func decode[T any](node *yaml.Node, what string, into *T) error {
	var known []string
	for field := range reflect.TypeFor[T]().Fields() {
		if field.IsExported() {
			known = append(known, field.Tag.Get("yaml"))
		}
	}
	if node.Kind != yaml.MappingNode {
		return need(false, node.Line, "%s must be a mapping of %s", what, strings.Join(known, ", "))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if key := pair[0]; !slices.Contains(known, key.Value) {
			return need(false, key.Line, "%s is not a key of %s, which takes %s", key.Value, what, strings.Join(known, ", "))
		}
	}
	return node.Decode(into)
}

// need words a fault as the YAML library does, so that one function can add the file to both.
func need(holds bool, line int, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}
