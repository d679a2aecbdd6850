package eventlog_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
)

var monday = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func (n node) recorder() *eventlog.Recorder {
	return eventlog.NewRecorder(n.store, n.keys, n.db, slog.New(slog.DiscardHandler))
}

func callAt(id string, at time.Time) eventlog.Call {
	return eventlog.Call{ID: id, At: at, Tool: "trip", User: "ana", Content: eventlog.CallContent{Arguments: json.RawMessage(`{"name":"Lovelace"}`)}}
}

// flush records calls and stores them, as a recorder does at shutdown.
func flush(r *eventlog.Recorder, calls ...eventlog.Call) {
	for _, call := range calls {
		r.Record(call)
	}
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	r.Run(ended)
}

func (n node) wantCalls(t *testing.T, want ...string) {
	t.Helper()
	var ids []string
	for _, e := range n.wholeLog(t) {
		ids = append(ids, must(eventlog.DecodeCall(t.Context(), e, n.keys)).ID)
	}
	if !slices.Equal(ids, want) {
		t.Errorf("recorded %q, want %q", ids, want)
	}
}

func TestCallsAreStoredInOrderInFewAppends(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n, appends := start(), 0
		n.store.afterAppend = func() error { appends++; return nil }
		r := n.recorder()
		var ids []string
		for i := range 1500 {
			ids = append(ids, fmt.Sprint(i))
			r.Record(callAt(ids[i], monday))
		}
		flush(r)
		if n.wantCalls(t, ids...); appends != 2 {
			t.Errorf("it took %d appends, want 2", appends)
		}
	})
}

func TestALostAnswerDoublesNoRecord(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n := start()
		r := n.recorder()
		ctx, stop := context.WithCancel(t.Context())
		n.store.afterAppend = func() error {
			n.store.afterAppend = func() error { stop(); return nil }
			r.Record(callAt("later", monday))
			return errOutage
		}
		r.Record(callAt("first", monday))
		r.Run(ctx)
		n.wantCalls(t, "first", "later")
	})
}

func TestARecordsContentIsSealed(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n, anonymous := start(), callAt("2", monday)
		anonymous.User = ""
		flush(n.recorder(), callAt("1", monday), anonymous)
		for i, e := range n.wholeLog(t) {
			if bytes.Contains(slices.Concat(e.Data, e.Sealed), []byte("Lovelace")) {
				t.Errorf("stored %s and %q", e.Data, e.Sealed)
			}
			opened := must(eventlog.DecodeCall(t.Context(), e, start().keys)).Content.Arguments
			if want := []string{`{"name":"Lovelace"}`, ""}[i]; string(opened) != want {
				t.Errorf("record %d opens as %s", i, opened)
			}
		}
	})
}

func TestAUserWhoCanHaveNoKeyHoldsUpNoRecord(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n, odd := start(), callAt("odd", monday)
		odd.User, odd.Tool = "a\x00\xff", "\x00\xff"
		flush(n.recorder(), odd, callAt("next", monday))
		n.wantCalls(t, "odd", "next")
	})
}

func TestRetentionDeletesWholeDaysOfEveryProcess(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n, tuesday := start(), monday.AddDate(0, 0, 1)
		r := n.recorder()
		flush(r, callAt("old", monday))
		flush(start().recorder(), callAt("old too", monday))
		flush(r, callAt("kept", tuesday))
		must(0, r.DeleteCallsBefore(t.Context(), tuesday.Add(time.Hour)))
		flush(r, callAt("later", tuesday))
		n.wantCalls(t, "kept", "later")
	})
}

func TestLostRecordsAreCounted(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		n, large := start(), callAt("large", monday)
		large.Content.Answer = json.RawMessage(`"` + strings.Repeat("x", 1<<20) + `"`)
		r := n.recorder()
		for range 40 {
			r.Record(large)
		}
		if r.Dropped() != 9 {
			t.Errorf("a queue of 32 MiB dropped %d of 40", r.Dropped())
		}
		n.db.Close()
		if flush(r); r.Dropped() != 40 {
			t.Errorf("a shutdown without a log counts %d of 40", r.Dropped())
		}
	})
}
