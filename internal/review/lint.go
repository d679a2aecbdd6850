package review

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/waybill/waybill/toolbus"
)

// Note is one thing to tell a reviewer.
type Note struct {
	// Level is Error, Breaking, Warning or Change. The first two fail a check.
	Level, Tool, Text string
}

// The levels.
const (
	Error    = "error"
	Breaking = "breaking"
	Warning  = "warning"
	Change   = "change"
)

const (
	fewestWords = 4
	// maxSchemaBytes is about a thousand tokens, which a model pays on every turn.
	maxSchemaBytes = 4000
)

var (
	saysWhen    = regexp.MustCompile(`(?i)\b(use|call)\b.*\b(when|once|to|for|after|before|if)\b`)
	saysWhenNot = regexp.MustCompile(`(?i)\b(do not|don't|never|not for|instead)\b`)
	placeholder = regexp.MustCompile(`\b(TODO|FIXME)\b`)
)

// Lint finds what would mislead a model or be refused by its provider. Warnings are given only
// for the tools that own reports.
func Lint(registry *toolbus.Registry, own func(tool string) bool) (notes []Note) {
	described := map[string]string{}
	for _, spec := range registry.Specs() {
		note := func(applies bool, level, format string, args ...any) {
			if applies && (level == Error || own(spec.Name)) {
				notes = append(notes, Note{level, spec.Name, fmt.Sprintf(format, args...)})
			}
		}
		for _, breach := range toolbus.PortabilityBreaches(spec.InputSchema) {
			note(true, Error, "%s", breach)
		}
		note(len(strings.Fields(spec.Description)) < fewestWords, Error, "the description is too short to choose the tool by")
		note(placeholder.MatchString(spec.Description), Error, "the description is still a draft")
		note(described[spec.Description] != "", Error, "it has the same description as %s, so a model cannot tell them apart", described[spec.Description])
		described[spec.Description] = spec.Name

		note(!saysWhen.MatchString(spec.Description), Warning, "the description does not say when to use it")
		note(!saysWhenNot.MatchString(spec.Description), Warning, "the description does not say when not to use it")
		note(len(spec.InputSchema) > maxSchemaBytes, Warning, "its schema takes %d bytes; drop the parameters that an agent never needs", len(spec.InputSchema))
		note(spec.Deprecated && spec.ReplacedBy == "", Warning, "it is deprecated and names no replaced_by")
		note(spec.SideEffects == toolbus.External && !spec.Approval, Warning, "it acts on the outside world without approval")
		for _, p := range registry.Lookup(spec.Name).Input.Properties {
			note(p.Description == "" && p.Enum == nil, Warning, "the parameter %s has no description", p.Name)
		}
	}
	return notes
}
