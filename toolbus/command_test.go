package toolbus_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/waybill/waybill/toolbus"
)

func TestEncodeSaysWhatMarshalSays(t *testing.T) {
	for _, result := range []toolbus.Result{
		{},
		{CallID: "a", Status: toolbus.StatusOK, Result: json.RawMessage(`{"link":"/a?b=1&c=}"}`)},
		{CallID: "\"\xff}", Status: toolbus.StatusOK, Result: json.RawMessage(`{}`), Meta: toolbus.Meta{Replayed: true}},
		toolbus.Failure("b", toolbus.Overloaded("Busy.")),
	} {
		marshalled, err := toolbus.Marshal(&result)
		if err != nil {
			t.Fatal(err)
		}
		var got, want any
		if json.Unmarshal(result.Encode(), &got) != nil || json.Unmarshal(marshalled, &want) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Encode gives %s, and Marshal %s", result.Encode(), marshalled)
		}
	}
}
