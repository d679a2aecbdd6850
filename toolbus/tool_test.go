package toolbus_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/toolbus"
)

func TestSchemasDeriveFromTags(t *testing.T) {
	type in struct {
		common
		Date  string   `json:"date" format:"date" doc:"The day."`
		Stops *int     `json:"stops,omitempty" min:"0" max:"2"`
		Seats []cabin  `json:"seats,omitzero" enum:"economy,business" max:"9"`
		Skip  chan int `json:"-"`
	}
	type out struct {
		At    time.Time       `json:"at"`
		Extra json.RawMessage `json:"extra,omitempty"`
	}
	tool := declare[in, out]("plan")
	tool.SideEffects = toolbus.Read
	spec := bind(tool, nil).Spec

	wantInput := `{"type":"object","properties":{"trip_id":{"type":"string"},` +
		`"date":{"type":"string","description":"The day. Format: YYYY-MM-DD."},` +
		`"stops":{"type":"integer","minimum":0,"maximum":2},` +
		`"seats":{"type":"array","maxItems":9,"items":{"type":"string","enum":["economy","business"]}},` +
		`"user_intent":{"type":"string","description":"What the user wants from this call, in a sentence.","maxLength":2000}},` +
		`"required":["date"]}`
	wantOutput := `{"type":"object","properties":{"at":{"type":"string","format":"date-time"},"extra":{"type":"object"}},"required":["at"]}`
	if string(spec.InputSchema) != wantInput || string(spec.OutputSchema) != wantOutput {
		t.Errorf("got\n%s\n%s\nwant\n%s\n%s", spec.InputSchema, spec.OutputSchema, wantInput, wantOutput)
	}
	if !strings.Contains(string(plan.Spec.InputSchema), `"idempotency_key"`) {
		t.Error("a tool that changes state has no idempotency_key")
	}
}

func TestPortabilityBreaches(t *testing.T) {
	if got := toolbus.PortabilityBreaches(plan.Spec.InputSchema); got != nil {
		t.Errorf("a derived schema has breaches: %q", got)
	}
	field := func(schema string) string { return `{"type":"object","properties":{"a":` + schema + `}}` }
	for schema, want := range map[string]string{
		`{"type":"array"}`:                               "root",
		`{"type":"object","anyOf":[]}`:                   "anyOf",
		`{"type":"object","additionalProperties":false}`: "additionalProperties",
		`{"type":"object","properties":{"A.b":true}}`:    "snake_case",
		field(`{"type":["null","string"]}`):              "$.a: needs exactly one type",
		field(`{"$ref":"#/b"}`):                          "$ref",
		field(`{"type":"array"}`):                        "$.a[]",
		field(`{"type":"string","format":"date"}`):       "format date",
		field(`{"type":"integer","enum":[1]}`):           "enum",
		field(field(field(field(field(field(`{}`)))))):   "nested",
	} {
		if got := strings.Join(toolbus.PortabilityBreaches([]byte(schema)), "; "); !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want a mention of %s", schema, got, want)
		}
	}
}

func TestARetryGetsFreshInputAndNilSlicesAreEmpty(t *testing.T) {
	h := toolbus.Bind(declare[input, output]("plan"), nil, func(_ context.Context, _ *toolbus.Call, in input) (output, error) {
		in.People[0].Name += "&"
		return output{Link: in.People[0].Name}, nil
	})
	run, err := h.Accept(&toolbus.Call{}, []byte(`{"people":[{"name":"A"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if got, err := run(t.Context(), &toolbus.Call{}); string(got) != `{"names":[],"link":"A&"}` {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func withInput[In any]() toolbus.Handler { return bind(declare[In, output]("other"), nil) }

func TestTheRegistryRefusesFaultyDeclarations(t *testing.T) {
	changed := func(change func(*toolbus.Tool[input, output])) toolbus.Handler {
		tool := declare[input, output]("other")
		change(&tool)
		return bind(tool, nil)
	}
	type tool = toolbus.Tool[input, output]
	type loop struct{ Next *loop }
	for want, handler := range map[string]toolbus.Handler{
		"snake_case":        changed(func(t *tool) { t.Name = "trips.list" }),
		"declared twice":    plan,
		"1025 characters":   changed(func(t *tool) { t.Description = strings.Repeat("a", 1025) }),
		"role":              changed(func(t *tool) { t.Roles = nil }),
		"side effects":      changed(func(t *tool) { t.SideEffects = "" }),
		"time-out":          changed(func(t *tool) { t.Timeout = 0 }),
		"only be an output": withInput[struct{ A map[string]string }](),
		"contains itself":   withInput[loop](),
		"must be structs":   withInput[string](),
		"is unknown": withInput[struct {
			A string `format:"email"`
		}](),
		"user_intent is declared twice": withInput[struct {
			A string `json:"user_intent"`
		}](),
		"add omitempty": bind(declare[input, struct{ A *int }]("other"), nil),
	} {
		if _, err := toolbus.NewRegistry(plan, handler); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mention of %q", err, want)
		}
	}
}

func TestEachCallerSeesOnlyItsTools(t *testing.T) {
	inspect, voice := declare[input, output]("inspect"), declare[input, output]("voice")
	inspect.Roles, inspect.Domain = []string{toolbus.RoleOperator}, toolbus.DomainOperations
	voice.Channels = []string{"phone"}
	registry, err := toolbus.NewRegistry(plan, bind(inspect, nil), bind(voice, nil))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ roles, channel, domain, want string }{
		{"traveler", "", "", "plan"},
		{"traveler", "phone", "", "plan voice"},
		{"operator", "phone", "", "inspect"},
		{"traveler operator", "", "operations", "inspect"},
		{"", "phone", "", ""},
	} {
		got := toolbus.Names(registry.For(toolbus.Caller{Roles: strings.Fields(c.roles), Channel: c.channel}, c.domain))
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v sees %q", c, got)
		}
	}

	if err := registry.SetTimeout("plan", time.Minute); err != nil || registry.Specs()[0].Timeout() != time.Minute {
		t.Errorf("SetTimeout gave %v and %s", err, registry.Specs()[0].Timeout())
	}
	if err := registry.SetTimeout("plans", time.Minute); err == nil || !strings.Contains(err.Error(), "plan, inspect, voice") {
		t.Errorf("an unknown tool gave %v", err)
	}
}

func TestTheManualListsEveryCodeWithItsStatus(t *testing.T) {
	manual, err := os.ReadFile("../docs/errors.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z_]+)` \\| (\\d+) \\|").FindAllStringSubmatch(string(manual), -1) {
		documented = append(documented, row[1]+" "+row[2])
	}
	for _, code := range toolbus.Codes() {
		want = append(want, fmt.Sprint(code, " ", code.HTTPStatus()))
	}
	if slices.Sort(documented); !slices.Equal(documented, want) {
		t.Errorf("docs/errors.md has\n%q\nwant\n%q", documented, want)
	}
}
