package toolbus

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	formatDateTime = "date-time"
	formatCode     = "code" // trimmed and upper-cased
	formatID       = "id"   // trimmed, and never the word null
	formatText     = "text" // free text, which may hold line breaks
)

// formats says, for those that have one, what form a string must take.
var formats = map[string]struct {
	form string
	fits func(string) bool
}{
	"": {}, formatCode: {}, formatID: {}, formatText: {},
	"date":         {"YYYY-MM-DD", fitsLayout(time.DateOnly)},
	"clock":        {"HH:MM", regexp.MustCompile(`^([01]\d|2[0-3]):[0-5]\d$`).MatchString},
	"decimal":      {"a decimal amount such as 120.50", regexp.MustCompile(`^\d+(\.\d+)?$`).MatchString},
	formatDateTime: {"RFC 3339, such as 2030-01-31T09:30:00Z", func(s string) bool { return new(time.Time).UnmarshalText([]byte(s)) == nil }},
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

func fitsLayout(layout string) func(string) bool {
	return func(text string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	}
}

func (s *Schema) admitsWordNull() bool {
	if s.Enum != nil {
		return slices.Contains(s.Enum, "null")
	}
	return s.Type == typeString && (s.Format == "" || s.Format == formatText)
}

// scalar returns the canonical JSON of a string, number or boolean and whether that took a repair,
// or else what is wrong with it.
func (s *Schema) scalar(n *node) (canonical []byte, repaired bool, problem string) {
	text := strings.TrimSpace(n.text)
	switch s.Type {
	case typeString:
		if text, problem = s.text(n); problem != "" {
			return nil, false, problem
		}
		return appendQuoted(make([]byte, 0, len(text)+2), text), n.kind != '"' || text != n.text, ""
	case typeBoolean:
		if text = strings.ToLower(text); text != "true" && text != "false" {
			return nil, false, "must be true or false, not " + n.describe()
		}
		return []byte(text), n.kind == '"', ""
	case typeInteger:
		if whole, fraction, _ := strings.Cut(text, "."); strings.Trim(fraction, "0") == "" {
			if value, err := strconv.ParseInt(whole, 10, 64); err == nil {
				return s.number(float64(value), strconv.AppendInt(nil, value, 10), n)
			}
		}
		return nil, false, "must be a whole number, not " + n.describe()
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !jsonNumber.MatchString(text) {
		return nil, false, "must be a number, not " + n.describe()
	}
	return s.number(value, strconv.AppendFloat(nil, value, 'f', -1, 64), n)
}

func (s *Schema) number(value float64, canonical []byte, n *node) ([]byte, bool, string) {
	if problem := s.checkBounds(value, math.Inf(1), "must be %s %v, not %v"); problem != "" {
		return nil, false, problem
	}
	return canonical, n.kind == '"', ""
}

func (s *Schema) text(n *node) (text, problem string) {
	if n.kind != '"' && n.kind != '0' {
		return "", "must be a string, not " + n.describe()
	}
	text = n.text
	if !s.admitsWordNull() {
		text = strings.TrimSpace(text)
	}
	if s.Enum != nil {
		at := slices.IndexFunc(s.Enum, func(option string) bool { return strings.EqualFold(option, text) })
		if at < 0 {
			return "", "must be one of " + strings.Join(s.Enum, ", ") + ", not " + n.describe()
		}
		return s.Enum[at], ""
	}
	switch format := formats[s.Format]; {
	case format.fits != nil && !format.fits(text):
		return "", "must be valid and written as " + format.form + ", not " + n.describe()
	case strings.ContainsRune(text, 0), s.Format != formatText && strings.ContainsFunc(text, unicode.IsControl):
		return "", "must not contain control characters"
	case s.Format == formatCode:
		text = strings.ToUpper(text)
	}
	return text, s.checkBounds(float64(utf8.RuneCountInString(text)), defaultMaxLength, "must have %s %v characters, not %v")
}

// checkBounds words a breach with format, which takes "at least" or "at most", the bound and the size.
func (s *Schema) checkBounds(size, defaultMax float64, format string) string {
	limit := defaultMax
	if s.Max != nil {
		limit = *s.Max
	}
	switch {
	case s.Min != nil && size < *s.Min:
		return fmt.Sprintf(format, "at least", *s.Min, size)
	case size > limit:
		return fmt.Sprintf(format, "at most", limit, size)
	}
	return ""
}
