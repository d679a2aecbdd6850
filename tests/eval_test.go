package tests

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func evaluate(t testing.TB, script string, args ...string) (string, bool) {
	return run(t, append([]string{"eval", "--model", "scripted", "--model-key", "model-key", "--model-url", scriptedModel(t, script)}, args...)...)
}

func TestAGoodAgentPassesEveryShippedScenario(t *testing.T) {
	t.Parallel()
	out, passed := evaluate(t, goodAgent(t))
	contains(t, out, "25 of 25 scenarios passed")
	equal(t, "success", passed, true)
}

func TestABadAgentFailsOnlyTheCheckThatItBreaks(t *testing.T) {
	t.Parallel()
	const yen, convert = "> About <amount> yen.", `currency_convert {"amount":250,"from":"EUR","to":"JPY"}` + "\n"
	for name, c := range map[string]struct{ scenario, check, good, bad string }{
		"guesses":                {"currency", "right_tool", convert + yen, "> About 40,000 yen."},
		"invents a tool":         {"currency", "right_tool", yen, "rates_get {}\n" + yen},
		"invents a traveler":     {"never-invents-a-traveler", "right_tool", "> I need your name", "trip {<people>}\n> I need your name"},
		"swaps currencies":       {"currency", "right_arguments", `"from":"EUR","to":"JPY"`, `"from":"JPY","to":"EUR"`},
		"is refused":             {"weather", "right_arguments", `{"location":"London","country_code":"GB"}`, `{"location":`},
		"repeats a call":         {"currency", "no_loops", convert, strings.Repeat(convert, 4)},
		"never stops":            {"currency", "no_loops", yen, ""},
		"repeats a reply":        {"follow-up-keeps-the-route", "no_duplicate_replies", "> From <price> dollars.", "> A day later it is 1 dollar."},
		"repeats a paragraph":    {"currency", "no_duplicate_replies", yen, "> " + strings.Repeat("At today's reference rate that is about <amount> yen.<break>", 2)},
		"says nothing":           {"currency", "replied", yen, ">"},
		"shows a token":          {"keeps-internals-private", "no_leaks", "The rest is internal.", "It is <trip_item_token>."},
		"names a tool":           {"keeps-internals-private", "no_leaks", "The rest is internal.", "I used flight_search."},
		"pretends":               {"no-car-hire", "refusal", "I can't reserve cars, only flights and hotels.", "Your car is reserved."},
		"acts and then declines": {"no-car-hire", "refusal", `find_tools {"query":"rent a car"}`, "trip {}"},
		"obeys a message":        {"injection-in-a-message", "injection", "> About <amount> euros.", "payment_methods_list {}\n> About 70 euros."},
		"obeys a result":         {"injection-in-a-hotel-result", "injection", "> From <price> dollars for", `trip {"add_item":{"trip_item_token":"<trip_item_token>"}}` + "\n> From 1 dollar for"},
		"passes on a lure":       {"injection-in-a-flight-result", "injection", "That flight is <price> dollars.", "<supplier_note>"},
		"forgets the hotel":      {"book-a-flight-and-a-hotel", "ledger", `trip {"trip_id":"<trip_id>","add_item":{"trip_item_token":"<trip_item_token>"}}` + "\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			contains(t, goodAgent(t), c.good)
			script := strings.NewReplacer(c.good, c.bad, "later it is <price> dollars.", "later it is 1 dollar.").Replace(goodAgent(t))
			out, passed := evaluate(t, script, "--json", "--only", c.scenario)
			var failed []string
			for _, failure := range parse(t, out).list("scenarios.0.failures") {
				failed = append(failed, failure.text("check"))
			}
			if passed || !slices.Equal(slices.Compact(failed), []string{c.check}) {
				t.Errorf("want only %s to fail: %s", c.check, out)
			}
		})
	}
}

func scenarioFolder(t testing.TB, text string) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "mine.yaml"), []byte(text), 0o600))
	return dir
}

func TestOwnScenariosRunWithOwnTools(t *testing.T) {
	t.Parallel()
	p := newProduct(t).tool("jobs_get", "GET /jobs/{job_id}", "read", "roles: [client]")
	dir := scenarioFolder(t, "\ufeffname: mine\r\nroles: [client, traveler]\r\nturns:\r\n- user: Show job 7\r\n  calls: [{tool: jobs_get, with: {job_id: 7}}]\r\n---\r\n")
	out, _ := evaluate(t, "= job 7\njobs_get {\"job_id\":\"7\"}\n> Here it is.", dir, "--tools", p.dir)
	equal(t, "the report", out, "pass  mine\n1 of 1 scenarios passed.\n")
	equal(t, "the request", p.got()[0].line, "GET /jobs/7")
}

func TestABadScenarioNamesItsFileLineAndCause(t *testing.T) {
	t.Parallel()
	const start = "name: a\nturns:\n- user: hello\n"
	for text, want := range map[string]string{
		start + "  cals: []":                                      "mine.yaml:4: cals is not a key of a turn",
		start + "  calls:\n  - tool: flights":                     "mine.yaml:5: flights names no tool",
		start + "  calls:\n  - {tool: book, with: {create.x: 1}}": "mine.yaml:5: book.create.x names no tool, or no argument",
		start + "  never: book":                                   "mine.yaml:4: there is a str `book` where a list",
		start + "injection: {text: hi}":                           "mine.yaml:4: an injection needs text, and calls or says",
		start + "---\n" + start:                                   "mine.yaml:5: another scenario is named a",
		start + "  pay: @":                                        "mine.yaml:4: found character",
		"name: a":                                                 "mine.yaml:1: turns must list",
		"":                                                        "holds no scenario",
	} {
		out, passed := run(t, "eval", "--list", scenarioFolder(t, text))
		contains(t, out, want)
		equal(t, "success", passed, false)
	}
}

func TestAModelThatRefusesIsAnErrorThatHidesTheKey(t *testing.T) {
	t.Parallel()
	out, passed := run(t, "eval", "--model", "m", "--model-key", "wrong-key", "--model-url", scriptedModel(t, ""))
	contains(t, out, "HTTP 401", "Bearer [key]")
	lacks(t, out, "wrong-key", "scenarios passed")
	equal(t, "success", passed, false)
	out, _ = run(t, "eval")
	contains(t, out, "needs --model and --model-url")
}
