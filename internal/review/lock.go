package review

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/waybill/waybill/toolbus"
)

// Lock is what callers of each tool may rely on, by its name.
type Lock map[string]Contract

// Contract is one tool's part of a lock.
type Contract struct {
	Description string              `json:"description"`
	Domain      string              `json:"domain"`
	Roles       []string            `json:"roles"`
	Channels    []string            `json:"channels,omitempty"`
	SideEffects toolbus.SideEffects `json:"side_effects"`
	Approval    bool                `json:"approval,omitempty"`
	// Arguments and Result are by path, such as search.origin or offers[].price.
	Arguments map[string]Field  `json:"arguments"`
	Result    map[string]string `json:"result,omitempty"`
}

// Field is what an argument must be.
type Field struct {
	Type     string   `json:"type"`
	Required bool     `json:"required,omitempty"`
	Format   string   `json:"format,omitempty"`
	Enum     []string `json:"enum,omitempty"`
	Min      *float64 `json:"min,omitempty"`
	Max      *float64 `json:"max,omitempty"`
	Rules    []string `json:"rules,omitempty"`
}

// LockOf records a registry.
func LockOf(registry *toolbus.Registry) Lock {
	lock := Lock{}
	for _, s := range registry.Specs() {
		c := Contract{s.Description, s.Domain, s.Roles, s.Channels, s.SideEffects, s.Approval, map[string]Field{}, map[string]string{}}
		handler := registry.Lookup(s.Name)
		visit("", handler.Input, func(path string, f Field) { c.Arguments[path] = f })
		visit("", handler.Output, func(path string, f Field) { c.Result[path] = f.Type })
		for _, path := range handler.Keeps {
			c.Result[path] = "any"
		}
		if len(c.Result) == 0 {
			c.Result[everything] = "any"
		}
		lock[s.Name] = c
	}
	return lock
}

// everything is the result of an endpoint whose answer is passed on whole.
const everything = "*"

func visit(prefix string, object *toolbus.Schema, found func(path string, f Field)) {
	for _, p := range object.Properties {
		path, s, required := prefix+p.Name, p.Schema, p.Required
		for ; s != nil; path, s, required = path+"[]", s.Items, false {
			found(path, Field{s.Type, required, s.Format, s.Enum, s.Min, s.Max, s.Rules})
			visit(path+".", s, found)
		}
	}
}

// Compare lists what differs from a lock. A change is breaking if a call that worked may now be
// refused or answered with less, or if the tool does more than it did without asking.
func Compare(before, after Lock) (notes []Note) {
	for _, tool := range sortedKeys(before, after) {
		note := func(applies bool, level, format string, args ...any) {
			if applies {
				notes = append(notes, Note{level, tool, fmt.Sprintf(format, args...)})
			}
		}
		old, had := before[tool]
		now, has := after[tool]
		note(!has, Breaking, "the tool is gone; deprecate it first, with replaced_by")
		note(!had, Change, "the tool is new")
		if !had || !has {
			continue
		}
		found := len(notes)
		note(old.Domain != now.Domain, Breaking, "it moved from the domain %s to %s", old.Domain, now.Domain)
		note(old.SideEffects != now.SideEffects, Breaking, "its side effects changed from %s to %s", old.SideEffects, now.SideEffects)
		note(old.Approval != now.Approval, Breaking, "approval changed from %t to %t", old.Approval, now.Approval)
		note(narrower(old.Roles, now.Roles), Breaking, "its roles went from %v to %v", old.Roles, now.Roles)
		note(narrower(old.Channels, now.Channels), Breaking, "its channels went from %v to %v", old.Channels, now.Channels)
		for _, path := range sortedKeys(old.Arguments, now.Arguments) {
			problem := tightened(old.Arguments, now.Arguments, path)
			note(problem != "", Breaking, "the argument %s %s", path, problem)
		}
		for _, path := range sortedKeys(old.Result, nil) {
			note(old.Result[path] != now.Result[path] && now.Result[everything] == "", Breaking, "the result no longer has %s as it was", path)
		}
		note(len(notes) == found && !reflect.DeepEqual(old, now), Change, "it changed in a way that keeps calls working")
	}
	return notes
}

func tightened(before, after map[string]Field, path string) string {
	old, had := before[path]
	now, has := after[path]
	parent := path[:max(strings.LastIndex(path, "."), 0)]
	_, hadParent := before[parent]
	switch {
	case !has:
		return "is gone"
	case now.Required && !old.Required && (parent == "" || hadParent):
		return "is now required"
	case !had:
		return ""
	case old.Type != now.Type && (old.Type != "integer" || now.Type != "number"):
		return "changed from " + old.Type + " to " + now.Type
	case old.Format != now.Format && now.Format != "text":
		return "has another format"
	case narrower(old.Enum, now.Enum):
		return "takes fewer values"
	case now.Min != nil && (old.Min == nil || *now.Min > *old.Min), now.Max != nil && (old.Max == nil && old.Enum == nil || old.Max != nil && *now.Max < *old.Max):
		return "has tighter bounds"
	case slices.ContainsFunc(now.Rules, func(rule string) bool { return !slices.Contains(old.Rules, rule) }):
		return "has a new rule"
	}
	return ""
}

// narrower compares lists of what is allowed, in which empty allows everything.
func narrower(old, now []string) bool {
	return len(now) > 0 && (len(old) == 0 || slices.ContainsFunc(old, func(value string) bool { return !slices.Contains(now, value) }))
}

func sortedKeys[M ~map[string]V, V any](a, b M) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}
