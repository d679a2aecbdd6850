package endpoints_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/workers/endpoints"
)

func FuzzAToolFileIsUsableOrRefusedByName(f *testing.F) {
	examples, _ := filepath.Glob("../../examples/tools/*.yaml")
	for _, path := range examples {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Add([]byte("parameters: &p {type: object, properties: {a: *p}}\nresult: [a.*.b, '']\n<<: *p"))
	f.Add([]byte("parameters: {type: object, properties: {a: {type: number, minimum: .nan, enum: [~]}, b: {type: array}}}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		e, err := endpoints.Parse("tool.yaml", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "tool.yaml") {
				t.Errorf("%q does not name the file", err)
			}
		} else if _, err := json.Marshal(e.Spec); err != nil {
			t.Errorf("the tool cannot be listed: %v", err)
		}
	})
}
