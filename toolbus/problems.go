package toolbus

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxProblems = 50
	maxEcho     = 40 // bytes of a caller's text that a problem repeats
)

// Problems collects what is wrong with a call's arguments. The zero value is ready to use.
type Problems struct {
	fields []FieldProblem
	more   bool // some did not fit
}

// Add reports a problem at a path such as "upsert_travelers.travelers[0].first_name".
func (p *Problems) Add(path, format string, args ...any) {
	if p.full() {
		p.more = true
		return
	}
	p.fields = append(p.fields, FieldProblem{Path: path, Problem: fmt.Sprintf(format, args...)})
}

// Err is nil without problems, and otherwise an INVALID_ARGUMENTS *Error that lists them.
func (p *Problems) Err() error {
	if len(p.fields) == 0 {
		return nil
	}
	message := fmt.Sprintf("The arguments have %d problems.", len(p.fields))
	switch {
	case p.more:
		message = fmt.Sprintf("The arguments have more problems than the %d listed.", maxProblems)
	case len(p.fields) == 1:
		message = "The arguments have a problem."
	}
	return &Error{
		Code: CodeInvalidArguments, Message: message + " Nothing was changed.", Fields: p.fields,
		Next: "Correct every listed field and call again.",
	}
}

func (p *Problems) full() bool { return len(p.fields) >= maxProblems }

// merge adds the later problems, less those that a value dropped for an earlier one may have caused.
func (p *Problems) merge(later Problems) {
	earlier := p.fields
	for _, field := range later.fields {
		related := func(e FieldProblem) bool { return within(e.Path, field.Path) || within(field.Path, e.Path) }
		if !slices.ContainsFunc(earlier, related) {
			p.Add(field.Path, "%s", field.Problem)
		}
	}
	p.more = p.more || later.more
}

// within reports whether path is at or under parent.
func within(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (parent == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Clip makes a caller's text fit to repeat: valid UTF-8, and cut with an ellipsis after limit bytes.
func Clip(text string, limit int) string {
	if len(text) > limit {
		for limit > 0 && !utf8.RuneStart(text[limit]) {
			limit--
		}
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "?")
}

// Closest is the known name that a mistyped one most likely means, or "" when none is near.
func Closest(name string, known []string) string {
	name = strings.ToLower(Clip(name, maxNameLength))
	best, least := "", min(3, len(name)/3+1)+1
	for _, candidate := range known {
		if distance := editDistance(name, candidate); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
