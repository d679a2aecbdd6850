package projections

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/action"
	"github.com/waybill/waybill/domain/approval"
	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/trip"
	"github.com/waybill/waybill/internal/eventlog"
)

// goldenFile has an event of every type with every field set. A line never changes once released.
const goldenFile = "testdata/events.jsonl"

var addGolden = flag.Bool("add-golden", false, "add the event types that "+goldenFile+" lacks")

type golden struct {
	Type   string          `json:"type"`
	Data   json.RawMessage `json:"data"`
	Sealed json.RawMessage `json:"sealed,omitempty"`
}

func typesOf[E any](category string, samples ...E) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, sample := range samples {
		t := reflect.TypeOf(sample).Elem()
		types[category+"."+t.Name()] = t
	}
	return types
}

func eventTypes(t *testing.T) map[string]reflect.Type {
	categories := []map[string]reflect.Type{
		typesOf("trip", trip.Events...), typesOf("booking", booking.Events...), typesOf("approval", approval.Events...),
		typesOf("rules", &approval.RuleSet{}), typesOf("action", action.Events...), typesOf("wallet", &payment.CustomerCreated{}),
	}
	if len(categories) != reflect.TypeFor[Streams]().NumField() {
		t.Fatal("a kind of stream is missing here")
	}
	types := map[string]reflect.Type{eventlog.CallRecorded: reflect.TypeFor[eventlog.Call]()}
	for _, category := range categories {
		maps.Copy(types, category)
	}
	return types
}

func TestEveryStoredEventIsStillReadWhole(t *testing.T) {
	types, text := eventTypes(t), must(os.ReadFile(goldenFile))
	missing := maps.Clone(types)
	for line := range bytes.Lines(text) {
		var stored golden
		must(0, json.Unmarshal(line, &stored))
		if delete(missing, stored.Type); types[stored.Type] == nil {
			t.Fatalf("%s can no longer be read", stored.Type)
		}
		event := reflect.New(types[stored.Type]).Interface()
		must(0, json.Unmarshal(stored.Data, event))
		if personal, ok := event.(eventlog.Personal); ok && stored.Sealed != nil {
			must(0, json.Unmarshal(stored.Sealed, personal.Personal()))
		}
		var before, after any
		must(0, json.Unmarshal(line, &before))
		must(0, json.Unmarshal(goldenLine(stored.Type, event), &after))
		if !keeps(after, before) {
			t.Errorf("reading loses or changes a field:\n%s%s", line, goldenLine(stored.Type, event))
		}
	}
	for name, eventType := range missing {
		event := reflect.New(eventType)
		fill(event.Elem(), name)
		if text = append(text, goldenLine(name, event.Interface())...); *addGolden {
			must(0, os.WriteFile(goldenFile, text, 0o600))
		} else {
			t.Errorf("%s has no golden event: run go test ./projections -run StoredEvent -add-golden", name)
		}
	}
}

func goldenLine(name string, event any) []byte {
	line := golden{Type: name, Data: must(json.Marshal(event))}
	if personal, ok := event.(eventlog.Personal); ok {
		line.Sealed = must(json.Marshal(personal.Personal()))
	}
	return append(must(json.Marshal(line)), '\n')
}

// keeps reports whether JSON has all that other JSON had. It may have gained fields.
func keeps(after, before any) bool {
	switch before := before.(type) {
	case map[string]any:
		object, _ := after.(map[string]any)
		for name, value := range before {
			if !keeps(object[name], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := after.([]any)
		return slices.EqualFunc(list, before, keeps)
	}
	return after == before
}

var fillers = map[reflect.Type]any{
	reflect.TypeFor[time.Time]():       noon,
	reflect.TypeFor[money.Money]():     must(money.Parse("12.34", "EUR")),
	reflect.TypeFor[json.RawMessage](): json.RawMessage(`{"any":"JSON"}`),
}

// fill sets every field, a text to its field's name.
func fill(v reflect.Value, name string) {
	switch filler, special := fillers[v.Type()]; {
	case !v.CanSet():
	case special:
		v.Set(reflect.ValueOf(filler))
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			fill(value, field.Name)
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), name)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), name)
	case v.Kind() == reflect.String:
		v.SetString(name)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default: // a number; any other kind panics, and needs a case
		v.Set(reflect.ValueOf(len(name)).Convert(v.Type()))
	}
}
