package pipeline

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
)

const toolTimeout = 3 * time.Second

type note struct {
	Text string `json:"text,omitempty" max:"100000"`
	Seat int    `json:"seat,omitempty"`
}

type toolFunc = func(ctx context.Context, call *toolbus.Call, in note) (note, error)

func echo(_ context.Context, _ *toolbus.Call, in note) (note, error) { return in, nil }

// tokens accepts "token-of-USER".
type tokens struct{}

func (tokens) Verify(token string) (toolbus.Caller, error) {
	user, ok := strings.CutPrefix(token, "token-of-")
	if !ok {
		return toolbus.Caller{}, &toolbus.Error{Code: toolbus.CodeUnauthenticated}
	}
	return toolbus.Caller{User: user, Roles: []string{toolbus.RoleTraveler}}, nil
}

// rig is a running worker whose tools "read", "write" and the operator's "inspect" all run one function.
type rig struct {
	testing.TB
	bus      *toolbus.Local
	worker   *Worker
	metrics  *prometheus.Registry
	registry *toolbus.Registry
	logs     bytes.Buffer

	mu      sync.Mutex
	records []eventlog.Call
}

func newRig(t testing.TB, run toolFunc, adjust ...func(*Config)) *rig {
	tool := func(name, role string, effects toolbus.SideEffects) toolbus.Handler {
		return toolbus.Bind(toolbus.Tool[note, note]{
			Name: name, Description: "A tool for tests.", Domain: toolbus.DomainBooking, Roles: []string{role},
			SideEffects: effects, Timeout: toolTimeout, Cost: 2,
		}, nil, run)
	}
	registry, err := toolbus.NewRegistry(tool("read", toolbus.RoleTraveler, toolbus.Read),
		tool("write", toolbus.RoleTraveler, toolbus.Internal), tool("inspect", toolbus.RoleOperator, toolbus.Read))
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{TB: t, bus: toolbus.NewLocal(), metrics: prometheus.NewRegistry(), registry: registry}
	config := Config{
		Registry: registry, Verifier: tokens{}, Metrics: r.metrics,
		Log: slog.New(slog.NewTextHandler(&r.logs, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Record: func(call eventlog.Call) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.records = append(r.records, call)
		},
	}
	for _, change := range adjust {
		change(&config)
	}
	if r.worker, err = New(config, r.bus, r.bus); err != nil {
		t.Fatal(err)
	}
	go func() { _ = r.worker.Run(context.Background()) }()
	<-r.worker.Running()
	t.Cleanup(func() {
		if err := r.worker.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

// bubble runs a test on a virtual clock.
func bubble(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func command(tool, arguments string) toolbus.Command {
	return toolbus.Command{Tool: tool, Arguments: []byte(arguments), Token: "token-of-u1"}
}

// expect sends a command and checks the answer's code, which is empty for ok.
func (r *rig) expect(cmd toolbus.Command, want toolbus.Code) toolbus.Result {
	r.Helper()
	result, err := r.bus.Call(context.Background(), cmd)
	if err != nil {
		r.Error(err)
	} else if ok := result.Status == toolbus.StatusOK; ok != (want == "") || !ok && result.Error.Code != want {
		r.Errorf("%.20s gave %s %v, want %q", cmd.Tool, result.Status, result.Error, want)
	}
	return result
}

func (r *rig) lastRecord() eventlog.Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.records[len(r.records)-1]
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not mention %q", text, part)
		}
	}
}
