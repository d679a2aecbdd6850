package toolbus_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/toolbus"
)

type cabin string

type search struct {
	Origin   string   `json:"origin" format:"code" min:"3" max:"3"`
	Date     string   `json:"date" format:"date" doc:"The day of departure."`
	Cabin    cabin    `json:"cabin,omitempty" enum:"economy,business"`
	Stops    *int     `json:"stops,omitempty" min:"0" max:"2"`
	Direct   bool     `json:"direct,omitempty"`
	MaxPrice string   `json:"max_price,omitempty" format:"decimal"`
	Earliest string   `json:"earliest,omitempty" format:"clock"`
	Radius   float64  `json:"radius,omitempty"`
	Carriers []string `json:"carriers,omitempty" format:"code" max:"3"`
}

type person struct {
	Name  string `json:"name"`
	Phone string `json:"phone,omitempty"`
}

type common struct {
	TripID string `json:"trip_id,omitempty"`
}

type input struct {
	common
	Search *search   `json:"search,omitempty"`
	People []person  `json:"people,omitempty"`
	Note   string    `json:"note,omitempty" format:"text"`
	After  time.Time `json:"after,omitzero"`
	Secret string    `json:"-"`
}

type output struct {
	Names []string `json:"names"`
	Link  string   `json:"link,omitempty"`
}

func declare[In, Out any](name string) toolbus.Tool[In, Out] {
	return toolbus.Tool[In, Out]{
		Name: name, Description: "A tool for tests.", Domain: toolbus.DomainSearch,
		Roles: []string{toolbus.RoleTraveler}, SideEffects: toolbus.Internal, Timeout: time.Second,
	}
}

func bind[In, Out any](t toolbus.Tool[In, Out], check func(In, *toolbus.Problems)) toolbus.Handler {
	return toolbus.Bind(t, check, func(context.Context, *toolbus.Call, In) (out Out, _ error) { return out, nil })
}

var plan = bind(declare[input, output]("plan"), nil)

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func accept(t fataler, arguments string) *toolbus.Call {
	t.Helper()
	call, raw := &toolbus.Call{Key: "from the header"}, []byte(arguments)
	if _, err := plan.Accept(call, raw); err != nil {
		t.Fatalf("%s was refused: %v", arguments, err)
	}
	if string(raw) != arguments {
		t.Fatalf("the caller's bytes became %s", raw)
	}
	return call
}

func refusal(t *testing.T, h toolbus.Handler, arguments string) *toolbus.Error {
	t.Helper()
	_, err := h.Accept(&toolbus.Call{}, []byte(arguments))
	refused, ok := errors.AsType[*toolbus.Error](err)
	if !ok {
		t.Fatalf("%.200s gave %v, want a refusal", arguments, err)
	}
	return refused
}

func paths(err *toolbus.Error) (all []string) {
	for _, field := range err.Fields {
		all = append(all, field.Path)
	}
	return all
}

// inSearch puts fields in an otherwise valid search.
func inSearch(fields string) string {
	return `{"search":{"origin":"JFK","date":"2030-05-01",` + fields + `}}`
}

func TestAMalformedShapeMeansItsCleanForm(t *testing.T) {
	const jfk = `{"search":{"date":"2030-05-01","origin":"JFK"}}`
	for name, c := range map[string]struct{ malformed, clean string }{
		"object in a string":        {`{"search":" {\"origin\":\"JFK\",\"date\":\"2030-05-01\"}"}`, jfk},
		"array in a string":         {`{"people":"[{\"name\":\"A\"}]"}`, `{"people":[{"name":"A"}]}`},
		"item in a string":          {`{"people":["{\"name\":\"A\"}"]}`, `{"people":[{"name":"A"}]}`},
		"everything in a string":    {`"{\"trip_id\":\"t\"}"`, `{"trip_id":"t"}`},
		"integer in a string":       {inSearch(`"stops":"1"`), inSearch(`"stops":1.0`)},
		"number in a string":        {inSearch(`"radius":"2.50"`), inSearch(`"radius":2.5`)},
		"boolean in a string":       {inSearch(`"direct":"true"`), inSearch(`"direct":true`)},
		"number for a string":       {`{"people":[{"name":"A","phone":12345678901234567890}]}`, `{"people":[{"name":"A","phone":"12345678901234567890"}]}`},
		"number for an amount":      {inSearch(`"max_price":120.10`), inSearch(`"max_price":"120.10"`)},
		"null and empty":            {inSearch(`"cabin":"","stops":null,"carriers":""`), jfk},
		"the word null":             {inSearch(`"cabin":"null","stops":"null","max_price":"null"`), jfk},
		"the word null for an id":   {`{"trip_id":"null","search":"null","idempotency_key":"null"}`, `{}`},
		"null in an array":          {inSearch(`"carriers":["null"],"stops":["null"]`), jfk},
		"null for objects":          {`{"people":[null]}`, `{}`},
		"null arguments":            {`null`, ``},
		"an empty optional object":  {`{"search":{}}`, `{}`},
		"a blank optional object":   {`{"search":{"origin":"","date":null,"carriers":null}}`, `{}`},
		"case and spaces in enums":  {inSearch(`"cabin":" BUSINESS "`), inSearch(`"cabin":"business"`)},
		"case and spaces in codes":  {inSearch(`"carriers":[" af"]`), inSearch(`"carriers":["AF"]`)},
		"spaces around identifiers": {`{"trip_id":" t "}`, `{"trip_id":"t"}`},
	} {
		t.Run(name, func(t *testing.T) {
			malformed, clean := accept(t, c.malformed), accept(t, c.clean)
			if string(malformed.Arguments) != string(clean.Arguments) || malformed.Key != clean.Key {
				t.Errorf("got %s under %q, want %s under %q", malformed.Arguments, malformed.Key, clean.Arguments, clean.Key)
			}
			if len(malformed.Repairs) == 0 || len(clean.Repairs) > 0 {
				t.Errorf("repairs are %q for the malformed call and %q for the clean one", malformed.Repairs, clean.Repairs)
			}
		})
	}
}

func TestWhatMayBeMeantIsKept(t *testing.T) {
	for _, canonical := range []string{
		`{"people":[{"name":"null"}]}`,
		`{"people":[{"name":"{\"a\":1}"}]}`,
		`{"note":"two\nlines"}`,
		`{"search":{"carriers":[],"date":"2030-05-01","direct":false,"max_price":"0","origin":"JFK","stops":0}}`,
	} {
		if got := accept(t, canonical).Arguments; string(got) != canonical {
			t.Errorf("%s became %s", canonical, got)
		}
	}
}

func TestKeyAndIntentAreNotArguments(t *testing.T) {
	call := accept(t, `{"user_intent":"Go\nfar","trip_id":"t","idempotency_key":7}`)
	if string(call.Arguments) != `{"trip_id":"t"}` || call.Key != "7" {
		t.Errorf("got %s under %q", call.Arguments, call.Key)
	}
}

func TestABadValueIsNamedWithItsFix(t *testing.T) {
	for _, c := range []struct{ arguments, path, problem string }{
		{`{"search":{"origin":"JFK","date":"05/01/2030"}}`, "search.date", "YYYY-MM-DD"},
		{`{"search":{"origin":"JFK","date":"2030-02-30"}}`, "search.date", "YYYY-MM-DD"},
		{`{"search":{"origin":"JFK","date":"2030-5-1"}}`, "search.date", "YYYY-MM-DD"},
		{`{"search":{"origin":"JFK"}}`, "search.date", "is required"},
		{`{"search":{"origin":"JF","date":"2030-05-01"}}`, "search.origin", "at least 3 characters"},
		{inSearch(`"cabin":"coach"`), "search.cabin", "economy, business"},
		{inSearch(`"stops":3`), "search.stops", "at most 2"},
		{inSearch(`"stops":"1.5"`), "search.stops", "whole number"},
		{inSearch(`"stops":99999999999999999999`), "search.stops", "whole number"},
		{inSearch(`"direct":1`), "search.direct", "true or false"},
		{inSearch(`"radius":"NaN"`), "search.radius", "a number"},
		{inSearch(`"radius":1e999`), "search.radius", "a number"},
		{inSearch(`"max_price":-5`), "search.max_price", "decimal amount"},
		{inSearch(`"max_price":"1,200"`), "search.max_price", "decimal amount"},
		{inSearch(`"earliest":"24:00"`), "search.earliest", "HH:MM"},
		{inSearch(`"carriers":"AF"`), "search.carriers", "an array"},
		{inSearch(`"carriers":["A","B","C","D"]`), "search.carriers", "at most 3 items"},
		{inSearch(`"carriers":["AF",null]`), "search.carriers[1]", "is empty"},
		{inSearch(`"carrier":["AF"]`), "search.carrier", "did you mean carriers?"},
		{inSearch(`"origin":"LHR"`), "search.origin", "more than once"},
		{`{"user_id":"someone"}`, "user_id", "the fields here are trip_id, search"},
		{`{"Secret":"x"}`, "Secret", "not a known field"},
		{`{"people":[{"name":"A"},{}]}`, "people[1].name", "is required"},
		{`{"people":[{"name":"A\u001b"}]}`, "people[0].name", "control characters"},
		{`{"people":[{"name":true}]}`, "people[0].name", "a string"},
		{`{"people":[{"name":"` + strings.Repeat("é", 257) + `"}]}`, "people[0].name", "at most 256 characters"},
		{`{"people":[` + strings.Repeat(`{},`, 100) + `{}]}`, "people", "at most 100 items"},
		{`{"user_intent":"` + strings.Repeat("a", 2001) + `"}`, "user_intent", "at most 2000"},
		{`{"note":"\u0000"}`, "note", "control characters"},
		{`{"after":"tomorrow"}`, "after", "RFC 3339"},
		{`{"search":"{\"origin\":"}`, "search", "not valid JSON"},
		{`{"trip_id":`, "", "not valid JSON"},
		{`{} {}`, "", "not valid JSON"},
		{"{\"note\":\"\xff\"}", "", "not valid JSON"},
		{`[1]`, "", "must be an object"},
	} {
		err := refusal(t, plan, c.arguments)
		if err.Code != toolbus.CodeInvalidArguments || len(err.Fields) != 1 ||
			err.Fields[0].Path != c.path || !strings.Contains(err.Fields[0].Problem, c.problem) {
			t.Errorf("%.100s gave %v, want only %s: …%s…", c.arguments, err, c.path, c.problem)
		}
	}
}

func TestEveryBadFieldIsNamedAtOnce(t *testing.T) {
	checked := bind(declare[input, output]("plan"), func(in input, p *toolbus.Problems) {
		if in.Search.Date < "2030" {
			p.Add("search.date", "is in the past")
			p.Add("search", "cannot be flown")
		}
		for i, person := range in.People {
			if person.Phone != "1" {
				p.Add(fmt.Sprintf("people[%d].phone", i), "is not a number we can dial")
			}
		}
	})
	for arguments, want := range map[string][]string{
		`{"search":{"origin":"JFK","date":"2020-01-01"}}`:                            {"search.date", "search"},
		`{"search":{"origin":"JFK","date":"soon"},"people":[7,{"name":"B"}],"x":1}`:  {"x", "search.date", "people[0]", "people[1].phone"},
		`{"search":{"origin":"JFK","date":"2020-01-01","stops":9,"cabin":"saloon"}}`: {"search.cabin", "search.stops", "search.date"},
		`{"search":7}`: {"search"}, // the check trips over the missing search
	} {
		if got := paths(refusal(t, checked, arguments)); !slices.Equal(got, want) {
			t.Errorf("%s names %q, want %q", arguments, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	padded := func(size int) string { return `{"x":1}` + strings.Repeat(" ", size-7) }
	for name, c := range map[string]struct {
		arguments string
		want      toolbus.Code
	}{
		"256 KiB":               {padded(toolbus.MaxArgumentBytes), toolbus.CodeInvalidArguments},
		"a byte more":           {padded(toolbus.MaxArgumentBytes + 1), toolbus.CodeTooLarge},
		"32 levels":             {`{"people":` + nested(31) + `}`, toolbus.CodeInvalidArguments},
		"33 levels":             {`{"x":` + nested(32) + `}`, toolbus.CodeTooLarge},
		"32 levels in a string": {`{"people":"` + nested(31) + `"}`, toolbus.CodeInvalidArguments},
		"33 levels in a string": {`{"people":"` + nested(32) + `"}`, toolbus.CodeTooLarge},
	} {
		if got := refusal(t, plan, c.arguments).Code; got != c.want {
			t.Errorf("%s gave %s, want %s", name, got, c.want)
		}
	}

	flood := refusal(t, plan, `{`+strings.Repeat(`"`+strings.Repeat("k", 200)+`":1,`, 1000)+`"z":1}`)
	if answer, _ := json.Marshal(flood); len(answer) > 16<<10 || !strings.Contains(flood.Message, "more problems") {
		t.Errorf("1,001 unknown fields gave %d bytes and %q", len(answer), flood.Message)
	}
}

// disguise writes a value as a sloppy client might: shuffled, stringified, and padded with nulls.
func disguise(t *rapid.T, value any) string {
	var text string
	switch value := value.(type) {
	case map[string]any:
		var members []string
		for _, name := range rapid.Permutation(slices.Sorted(maps.Keys(value))).Draw(t, "order") {
			members = append(members, fmt.Sprintf("%q:%s", name, disguise(t, value[name])))
		}
		text = "{" + strings.Join(members, ",") + "}"
	case []any:
		var items []string
		for _, item := range value {
			items = append(items, disguise(t, item))
		}
		text = "[" + strings.Join(items, ",") + "]"
	case string:
		return encode(value)
	default:
		text = encode(value)
	}
	if rapid.Bool().Draw(t, "stringified") {
		return encode(text)
	}
	return text
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func TestCanonicalArgumentsSurviveAnyDisguise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clean := map[string]any{
			"trip_id": nil,
			"people":  []any{map[string]any{"name": rapid.StringMatching(`\pL[\pL<"\\ ]{0,9}`).Draw(t, "name"), "phone": nil}},
			"search": map[string]any{
				"origin": "JFK", "date": "2030-05-01", "carriers": []any{"AF", "KL"}, "cabin": nil,
				"stops": rapid.IntRange(0, 2).Draw(t, "stops"), "direct": rapid.Bool().Draw(t, "direct"),
				"radius": rapid.Float64().Draw(t, "radius"), "max_price": rapid.IntMin(0).Draw(t, "price"),
			},
		}
		want := string(accept(t, encode(clean)).Arguments)
		for _, arguments := range []string{disguise(t, clean), want} {
			if got := string(accept(t, arguments).Arguments); got != want {
				t.Fatalf("%s became %s, want %s", arguments, got, want)
			}
		}
	})
}

func FuzzArgumentsAreAcceptedOrRefused(f *testing.F) {
	f.Add(inSearch(`"stops":"1","radius":1e3,"carriers":"[\"af\"]","max_price":1.5,"direct":"true"`))
	f.Add(`{"people":[{"name":"A"},null],"after":"2030-01-01T00:00:00Z","note":"null","idempotency_key":1}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		call := &toolbus.Call{}
		if _, err := plan.Accept(call, []byte(arguments)); err != nil {
			if refused := refusal(t, plan, arguments); refused.Code != toolbus.CodeTooLarge && len(refused.Fields) == 0 {
				t.Fatalf("%v names no field", refused)
			}
		} else if again := accept(t, string(call.Arguments)); string(again.Arguments) != string(call.Arguments) {
			t.Fatalf("%s is not canonical: it became %s", call.Arguments, again.Arguments)
		}
	})
}
