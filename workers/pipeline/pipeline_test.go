package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
)

func TestRecords(t *testing.T) {
	bubble(t, "hold the whole call", func(t *testing.T) {
		r := newRig(t, func(_ context.Context, call *toolbus.Call, in note) (note, error) {
			time.Sleep(time.Second)
			call.MarkEmpty("no_route")
			return in, nil
		})
		cmd := command("read", `{"seat":"4"}`)
		cmd.CallID, cmd.ConversationID = "c1", "chat1"
		cmd.TraceParent = "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01"
		want := eventlog.Call{
			ID: "c1", At: time.Now(), Tool: "read", ToolVersion: r.registry.Lookup("read").Spec.Version, User: "u1", Roles: []string{"traveler"}, Transport: "local",
			Conversation: "chat1", TraceID: "0123456789abcdef0123456789abcdef", Status: "ok", EmptyReason: "no_route",
			Repairs: []string{"seat"}, Credits: 2, WorkerMicros: 1e6,
			DurationMicros: 1e6, ResultBytes: 10, Canonical: []byte(`{"seat":4}`), TraceParent: "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01",
			Content: eventlog.CallContent{Arguments: []byte(`{"seat":"4"}`), Answer: []byte(`{"seat":4}`)},
		}
		r.expect(cmd, "")
		if got := r.lastRecord(); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})
	bubble(t, "charge nothing for a replay", func(t *testing.T) {
		r := newRig(t, func(_ context.Context, call *toolbus.Call, in note) (note, error) {
			call.MarkReplayed()
			return in, nil
		})
		result := r.expect(command("write", ""), "")
		if record := r.lastRecord(); !result.Meta.Replayed || !record.Replayed || record.Credits != 0 {
			t.Errorf("got %+v and %+v", result, record)
		}
	})
	bubble(t, "are bounded valid JSON whatever is sent", func(t *testing.T) {
		r, long := newRig(t, echo), strings.Repeat("é", 90_000)
		for _, c := range []struct {
			cmd  toolbus.Command
			want toolbus.Code
		}{
			{command("read", " "), ""},
			{command("read", `{"text":"`+long+`"}`), ""},
			{command("read", "{\xff"), toolbus.CodeInvalidArguments},
			{command("read", long+long), toolbus.CodeTooLarge},
			{command(long, ""), toolbus.CodeUnknownTool},
			{toolbus.Command{Tool: "read", Token: "token-of-u1", CallID: long, ConversationID: long}, toolbus.CodeInvalidArguments},
		} {
			r.expect(c.cmd, c.want)
			record := r.lastRecord()
			if stored, err := json.Marshal([]any{record, record.Content}); err != nil || len(stored) > 8<<10 || record.Code != string(c.want) {
				t.Errorf("the record of a call with code %q has %d bytes, code %q and error %v", c.want, len(stored), record.Code, err)
			}
		}
	})
	bubble(t, "have no content without a user", func(t *testing.T) {
		r := newRig(t, echo)
		r.expect(toolbus.Command{Tool: "read", Arguments: []byte(`{"text":"private"}`), Token: "bad"}, toolbus.CodeUnauthenticated)
		if got := r.lastRecord(); got.Code != "UNAUTHENTICATED" || got.Content.Arguments != nil || got.Content.Answer != nil {
			t.Errorf("got %+v", got)
		}
	})
}

func TestTheKeyInTheArgumentsBeatsTheHeaderWhichBeatsTheCallID(t *testing.T) {
	r := newRig(t, func(_ context.Context, call *toolbus.Call, _ note) (note, error) { return note{Text: call.Key}, nil })
	for _, c := range []struct{ arguments, header, want string }{{`{"idempotency_key":"a"}`, "h", "a"}, {``, "h", "h"}, {``, "", "c1"}} {
		cmd := command("write", c.arguments)
		cmd.CallID, cmd.IdempotencyKey = "c1", c.header
		var got note
		if err := r.expect(cmd, "").Decode(&got); err != nil || got.Text != c.want {
			t.Errorf("%+v ran under %q, %v", c, got.Text, err)
		}
	}
}

func TestAHiddenToolAnswersAsOneThatDoesNotExist(t *testing.T) {
	r := newRig(t, echo)
	hidden := r.expect(command("inspect", ""), toolbus.CodeUnknownTool).Error
	missing := r.expect(command("inspekt", ""), toolbus.CodeUnknownTool).Error
	if missing.Message = strings.Replace(missing.Message, "inspekt", "inspect", 1); !reflect.DeepEqual(hidden, missing) {
		t.Errorf("%+v differs from %+v", hidden, missing)
	}
	mentions(t, r.expect(command("writ", ""), toolbus.CodeUnknownTool).Error.Next, "Did you mean write?")

	narrowed := command("read", "")
	narrowed.Domain = toolbus.DomainSearch
	r.expect(narrowed, toolbus.CodeUnknownTool)
}

func TestFaults(t *testing.T) {
	busy := toolbus.Transient(errors.New("inner detail"))
	down := &toolbus.Error{Code: toolbus.CodeSupplierUnavailable, Retryable: true}
	for name, c := range map[string]struct {
		faults   []error
		want     toolbus.Code
		attempts int
		next     string
	}{
		"a transient one is retried":          {[]error{fmt.Errorf("append: %w", busy), nil}, "", 2, ""},
		"a transient one is retried once":     {[]error{busy, busy}, toolbus.CodeOverloaded, 2, `idempotency_key "k"`},
		"an unavailable supplier is retried":  {[]error{down, down}, toolbus.CodeSupplierUnavailable, 2, ""},
		"a supplier's final failure is not":   {[]error{&toolbus.Error{Code: toolbus.CodeSupplierUnavailable}}, toolbus.CodeSupplierUnavailable, 1, ""},
		"a refusal goes to the caller as is":  {[]error{fmt.Errorf("edit: %w", &toolbus.Error{Code: toolbus.CodeTripLocked, Next: "Wait."})}, toolbus.CodeTripLocked, 1, "Wait."},
		"any other error keeps its text back": {[]error{errors.New("inner detail")}, toolbus.CodeInternal, 1, "reference"},
		"a panic is an answer":                {nil, toolbus.CodeInternal, 1, "reference"},
	} {
		bubble(t, name, func(t *testing.T) {
			attempts := 0
			r := newRig(t, func(_ context.Context, call *toolbus.Call, in note) (note, error) {
				if attempts++; call.Key != "k" {
					t.Errorf("ran under %q", call.Key)
				}
				return in, c.faults[attempts-1]
			})
			result := r.expect(command("write", `{"idempotency_key":"k"}`), c.want)
			if retries := r.lastRecord().Retries; attempts != c.attempts || retries != c.attempts-1 {
				t.Errorf("%d attempts, %d retries on record", attempts, retries)
			}
			if answer, _ := json.Marshal(result); strings.Contains(string(answer), "inner detail") || strings.Contains(string(answer), "panic") {
				t.Errorf("the caller was told %s", answer)
			}
			if c.want != "" {
				mentions(t, result.Error.Next, c.next)
			}
			if c.want == toolbus.CodeInternal {
				mentions(t, result.Error.Message, result.CallID)
				mentions(t, r.logs.String(), "level=ERROR", result.CallID, "error=")
			}
		})
	}
}

func TestDeadlines(t *testing.T) {
	bubble(t, "a tool that ignores its context is answered on time, and awaited by Close", func(t *testing.T) {
		r, start := newRig(t, func(_ context.Context, call *toolbus.Call, in note) (note, error) {
			time.Sleep(toolTimeout)
			call.MarkReplayed()
			call.MarkEmpty("late")
			time.Sleep(toolTimeout)
			return in, errors.New("late fault")
		}), time.Now()
		result := r.expect(command("write", ""), toolbus.CodeTimeout)
		if took := time.Since(start); result.Status != toolbus.StatusTimeout || took != toolTimeout || !result.Error.Retryable {
			t.Errorf("got %+v after %s", result, took)
		}
		mentions(t, result.Error.Message+result.Error.Next, "may still finish", result.CallID)
		if r.worker.running["write"].taken.Load() != 1 {
			t.Error("the slot was given up while the tool still ran")
		}
		if err := r.worker.Close(); err != nil || time.Since(start) != 2*toolTimeout {
			t.Errorf("Close gave %v after %s", err, time.Since(start))
		}
		mentions(t, r.logs.String(), "late fault")
	})
	bubble(t, "a command past its deadline is not started", func(t *testing.T) {
		r := newRig(t, func(context.Context, *toolbus.Call, note) (note, error) { panic("started") })
		cmd := command("write", "")
		cmd.Deadline = time.Now().Add(-time.Second)
		mentions(t, r.expect(cmd, toolbus.CodeTimeout).Error.Message, "earlier delivery")
	})
	for tool, want := range map[string]string{"read": "CALLER_GONE", "write": ""} {
		bubble(t, "a caller that leaves cancels only a read: "+tool, func(t *testing.T) {
			r := newRig(t, func(ctx context.Context, _ *toolbus.Call, in note) (note, error) {
				time.Sleep(2 * time.Second)
				return in, ctx.Err()
			})
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if _, err := r.bus.Call(ctx, command(tool, "")); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the caller got %v", err)
			}
			time.Sleep(toolTimeout)
			if got := r.lastRecord().Code; got != want {
				t.Errorf("recorded %q, want %q", got, want)
			}
		})
	}
}

func TestBounds(t *testing.T) {
	slow := func(_ context.Context, call *toolbus.Call, in note) (note, error) {
		if in.Text == "wait" {
			if err := errors.Join(call.StartWaiting(), call.StartWaiting()); err != nil {
				return in, err
			}
		}
		time.Sleep(time.Second)
		return in, nil
	}
	bubble(t, "a full tool refuses at once and starves no other", func(t *testing.T) {
		r := newRig(t, slow)
		r.worker.running["read"].limit = 2
		for range 2 {
			go r.expect(command("read", ""), "")
		}
		synctest.Wait()
		r.expect(command("read", ""), toolbus.CodeOverloaded)
		r.expect(command("write", ""), "")
		synctest.Wait()
		r.expect(command("read", ""), "")
	})
	bubble(t, "waits have their own", func(t *testing.T) {
		r := newRig(t, slow)
		r.worker.running["read"].limit, r.worker.waiting.limit = 1, 2
		for range 2 {
			go r.expect(command("read", `{"text":"wait"}`), "")
			synctest.Wait()
		}
		r.expect(command("read", `{"text":"wait"}`), toolbus.CodeOverloaded)
		r.expect(command("read", ""), "")
		synctest.Wait()
		r.expect(command("read", `{"text":"wait"}`), "")
	})
	bubble(t, "Close answers the calls in flight and refuses new ones", func(t *testing.T) {
		r := newRig(t, slow)
		for range 1000 {
			go r.expect(command("write", ""), "")
		}
		synctest.Wait()
		if err := r.worker.Close(); err != nil || len(r.records) != 1000 {
			t.Errorf("Close gave %v with %d calls answered", err, len(r.records))
		}
		r.expect(command("write", ""), toolbus.CodeOverloaded)
	})
}

func TestRateLimit(t *testing.T) {
	bubble(t, "is per user and says when to retry", func(t *testing.T) {
		r := newRig(t, echo, func(c *Config) { c.RateLimit = 3 })
		time.Sleep(50 * time.Second)
		for range 3 {
			r.expect(command("read", ""), "")
		}
		r.expect(toolbus.Command{Tool: "read", Token: "token-of-u2"}, "")
		for range 10 { // through several generations
			refusal := r.expect(command("read", ""), toolbus.CodeRateLimited).Error
			if !refusal.Retryable || refusal.RetryAfter != 20 {
				t.Fatalf("got %+v", refusal)
			}
			time.Sleep(20 * time.Second)
			r.expect(command("read", ""), "")
		}
	})
	bubble(t, "keeps a bounded state", func(t *testing.T) {
		l := newLimiter(1)
		for user := range 2*maxLimitedUsers + 1 {
			l.take(fmt.Sprint(user))
		}
		if kept := len(l.fresh) + len(l.stale); kept > 2*maxLimitedUsers {
			t.Errorf("%d users are kept", kept)
		}
	})
}

func TestMetricsAndLogsHoldNothingThatCallersSend(t *testing.T) {
	r := newRig(t, echo)
	r.expect(command("read", `{"text":"private"}`), "")
	r.expect(command("read", `{"seat":"private"}`), toolbus.CodeInvalidArguments)
	r.expect(command("private1", ""), toolbus.CodeUnknownTool)
	r.expect(command("private2", ""), toolbus.CodeUnknownTool)

	want := `
# HELP waybill_tool_calls_total Tool calls, whatever their outcome.
# TYPE waybill_tool_calls_total counter
waybill_tool_calls_total{tool="(unknown)"} 2
waybill_tool_calls_total{tool="inspect"} 0
waybill_tool_calls_total{tool="read"} 2
waybill_tool_calls_total{tool="write"} 0
# HELP waybill_tool_failures_total Tool calls that were refused, failed or timed out.
# TYPE waybill_tool_failures_total counter
waybill_tool_failures_total{code="INVALID_ARGUMENTS",tool="read"} 1
waybill_tool_failures_total{code="UNKNOWN_TOOL",tool="(unknown)"} 2
`
	if err := testutil.GatherAndCompare(r.metrics, strings.NewReader(want), "waybill_tool_calls_total", "waybill_tool_failures_total"); err != nil {
		t.Error(err)
	}
	logs := r.logs.String()
	if strings.Contains(logs, "private") || strings.Contains(logs, "token-of") ||
		strings.Count(logs, "level=DEBUG") != 1 || strings.Count(logs, "level=INFO") != 3 {
		t.Errorf("the log is\n%s", logs)
	}
}

func BenchmarkCall(b *testing.B) {
	r := newRig(b, echo, func(c *Config) {
		c.RateLimit, c.Record, c.Log = 1e9, func(eventlog.Call) {}, slog.New(slog.DiscardHandler)
	})
	cmd := command("write", `{"text":"hello","seat":4,"idempotency_key":"k"}`)
	b.ReportAllocs()
	for b.Loop() {
		if result, err := r.bus.Call(context.Background(), cmd); err != nil || result.Error != nil {
			b.Fatal(result.Error, err)
		}
	}
}
