package tests

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func goodAgent(t testing.TB) string {
	script, err := os.ReadFile("testdata/good-agent.txt")
	must(t, err)
	return string(script)
}

// scriptedModel serves chat completions and returns its address. In a script, "= words" starts the
// steps for a first message with those words, "> text" is a reply, and another line is a tool and
// its arguments. The last step repeats. <+30> is a date, and <name> is that field in the latest
// result that has it.
func scriptedModel(t testing.TB, script string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request doc
		body, _ := io.ReadAll(r.Body) // a short one is not JSON
		if json.Unmarshal(body, &request.value) != nil || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer model-key" {
			http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		if !strings.Contains(request.text("tools"), `"name":"flight_search"`) {
			t.Error("the model was not given the tools")
		}
		fmt.Fprint(w, doc{map[string]any{"id": "1", "object": "chat.completion", "model": "scripted", "created": 1,
			"choices": []any{map[string]any{"index": 0, "finish_reason": "stop", "message": nextStep(script, request.list("messages"))}}}})
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func nextStep(script string, messages []doc) map[string]any {
	steps, taken := []string{"> This is not in my script."}, 0
	for _, part := range strings.Split("\n"+script, "\n= ")[1:] {
		if lines := strings.Split(strings.TrimSpace(part), "\n"); strings.Contains(messages[1].text("content"), lines[0]) {
			steps = lines[1:]
		}
	}
	for _, message := range messages {
		if message.text("role") == "assistant" {
			taken++
		}
	}
	first, rest, _ := strings.Cut(blank.ReplaceAllStringFunc(steps[min(taken, len(steps)-1)], func(mark string) string {
		return fill(strings.Trim(mark, "<>"), messages)
	}), " ")
	if first == ">" {
		return map[string]any{"role": "assistant", "content": rest}
	}
	return map[string]any{"role": "assistant", "content": nil, "tool_calls": []any{
		map[string]any{"id": fmt.Sprint("call_", taken), "type": "function", "function": map[string]any{"name": first, "arguments": rest}},
	}}
}

var blank = regexp.MustCompile(`<[+\w]+>`)

func fill(name string, messages []doc) string {
	if days, err := strconv.Atoi(name); err == nil {
		return day(days)
	}
	pattern := `"` + name + `\\*": ?\\*"([^"\\]+)`
	switch name {
	case "people":
		return `"upsert_travelers":` + party(person("Test", "Traveler", "adult", "1990-01-01"))
	case "break":
		return "\n\n"
	case "booking":
		pattern = `(bkg_\w+)`
	}
	for _, message := range slices.Backward(messages) {
		if found := regexp.MustCompile(pattern).FindStringSubmatch(message.text("content")); found != nil && message.text("role") == "tool" {
			return found[1]
		}
	}
	return "missing_" + name + " trip_item_token" // which fails as an argument and as a reply
}
