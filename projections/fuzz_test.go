package projections

import (
	"errors"
	"testing"

	"github.com/waybill/waybill/domain/refusal"
)

func FuzzACursorKeepsItsPlaceOrIsRefused(f *testing.F) {
	f.Add(cursor(noon.UnixMicro(), "trip_1"))
	f.Add("-zzzzzzzzzzzzzz.a.b")
	f.Fuzz(func(t *testing.T, text string) {
		at, id, err := parseCursor(text, 0)
		if _, refused := errors.AsType[*refusal.Error](err); refused {
			return
		}
		if againAt, againID, againErr := parseCursor(cursor(at, id), 0); err != nil || againErr != nil || againAt != at || againID != id {
			t.Errorf("%q is read as %d %q, %v", text, at, id, err)
		}
	})
}
