package approval

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/refusal"
)

const maxRules = 500

// Rule lets a tool run without asking: always, or when one argument has one value.
type Rule struct {
	Tool     string `json:"tool"`
	Argument string `json:"argument,omitempty"`
	Value    string `json:"value,omitempty"`
}

// Rules are one user's.
type Rules []Rule

// RuleSet turns a rule on or off.
type RuleSet struct {
	On   bool `json:"on"`
	Rule Rule `json:"-"`
}

// Personal points at the rule, whose value can be anything.
func (e *RuleSet) Personal() any { return &e.Rule }

// EvolveRules returns the rules after a change.
func EvolveRules(rules Rules, e *RuleSet, _ time.Time) Rules {
	rules = slices.DeleteFunc(slices.Clone(rules), func(rule Rule) bool { return rule == e.Rule })
	if e.On {
		return append(rules, e.Rule)
	}
	return rules
}

// Set returns the event that turns a rule on or off.
func (rules Rules) Set(rule Rule, on bool) (*RuleSet, error) {
	if on && len(rules) >= maxRules && !slices.Contains(rules, rule) {
		return nil, refusal.New(refusal.TooLarge, "Turn some off first.", "A user has at most %d automatic rules.", maxRules)
	}
	return &RuleSet{on, rule}, nil
}

// Cover reports whether a call may run without asking.
func (rules Rules) Cover(draft Draft) bool {
	values := draft.Values()
	return slices.ContainsFunc(rules, func(rule Rule) bool {
		value, given := values[rule.Argument]
		return rule.Tool == draft.Tool && (rule.Argument == "" || given && value == rule.Value)
	})
}

// Values are the arguments as a rule names them: a string as it is, anything else as JSON.
func (d Draft) Values() map[string]string {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(d.Arguments, &arguments) // the draft of an erased user has none
	values := make(map[string]string, len(arguments))
	for name, raw := range arguments {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // leaves what is no string as JSON
		values[name] = text
	}
	return values
}
