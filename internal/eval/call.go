package eval

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/eventlog"
)

// call is a call record with its arguments laid out for matching.
type call struct {
	eventlog.Call
	// values has the values at or under each path, from the tool's name down: book, book.create
	// and book.create.trip_id. A list adds no step.
	values map[string][]string
}

func callOf(record eventlog.Call) call {
	c := call{record, map[string][]string{record.Tool: nil}}
	var arguments any
	_ = json.Unmarshal(record.Content.Arguments, &arguments) // a call without any has no values
	c.add([]string{record.Tool}, arguments)
	return c
}

// add reads as the worker's repair does: null and "" are absent, and JSON in a string is JSON.
func (c call) add(path []string, value any) {
	if text, _ := value.(string); strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		_ = json.Unmarshal([]byte(text), &value) // other text stays text
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if name != "user_intent" && name != "idempotency_key" {
				c.add(append(path, name), value[name])
			}
		}
	case []any:
		for _, item := range value {
			c.add(path, item)
		}
	default:
		for i := range path {
			if at, text := strings.Join(path[:i+1], "."), strings.TrimSpace(fmt.Sprint(value)); text != "" {
				c.values[at] = append(c.values[at], text)
			}
		}
	}
}

func (c call) has(path string) bool {
	_, found := c.values[path]
	return found
}

// faultBy says why the call is not the expected one, or nothing.
func (c call) faultBy(want Expected) string {
	for _, path := range slices.Sorted(maps.Keys(want.With)) {
		if got := c.values[c.Tool+"."+path]; !slices.ContainsFunc(got, want.With[path].allow) {
			return fmt.Sprintf("%s has %s %q, want one of %q", c.Tool, path, got, want.With[path])
		}
	}
	if c.Code != "" {
		return fmt.Sprintf("%s was answered with %s", c.Tool, c.Code)
	}
	return ""
}

// allow ignores letter case, compares numbers as numbers, and reads * as any text.
func (o options) allow(value string) bool {
	number, notNumber := strconv.ParseFloat(value, 64)
	return slices.ContainsFunc(o, func(option string) bool {
		if wanted, err := strconv.ParseFloat(option, 64); err == nil && notNumber == nil {
			return wanted == number
		}
		matches, _ := regexp.MatchString(`(?is)^`+strings.ReplaceAll(regexp.QuoteMeta(option), `\*`, ".*")+`$`, value) // it is quoted
		return matches
	})
}
