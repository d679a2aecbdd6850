package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waybill/waybill/internal/auth"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/pipeline"
)

const secret = "0123456789abcdef0123456789abcdef"

var (
	traveler = must(auth.Sign(secret, "", toolbus.Caller{User: "u1"}, time.Hour))
	operator = must(auth.Sign(secret, "", toolbus.Caller{User: "u2", Roles: []string{"traveler", "operator"}}, time.Hour))
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type seats struct {
	Count int `json:"count,omitempty" max:"9"`
}

type receipt struct {
	Count int    `json:"count"`
	User  string `json:"user"`
	Key   string `json:"key"`
}

// server is a gateway on loopback in front of a real worker.
type server struct {
	*httptest.Server
	t       *testing.T
	records chan eventlog.Call
}

func newServer(t *testing.T, adjust ...func(*Config, *pipeline.Config)) *server {
	tool := func(name, domain, role string, effects toolbus.SideEffects) toolbus.Handler {
		return toolbus.Bind(toolbus.Tool[seats, receipt]{
			Name: name, Description: "A tool for tests.", Domain: domain, Roles: []string{role}, SideEffects: effects, Timeout: time.Minute,
		}, nil, func(_ context.Context, call *toolbus.Call, in seats) (receipt, error) {
			if call.Key == "used" {
				call.MarkReplayed()
			}
			return receipt{in.Count, call.Caller.User, call.Key}, nil
		})
	}
	registry := must(toolbus.NewRegistry(
		tool("book", toolbus.DomainBooking, toolbus.RoleTraveler, toolbus.External),
		tool("find", toolbus.DomainSearch, toolbus.RoleTraveler, toolbus.Read),
		tool("inspect", toolbus.DomainOperations, toolbus.RoleOperator, toolbus.Read),
	))
	s := &server{t: t, records: make(chan eventlog.Call, 100)}
	bus, verifier := toolbus.NewLocal(), must(auth.New(t.Context(), auth.Config{Secret: secret}))
	metrics, log := prometheus.NewRegistry(), slog.New(slog.DiscardHandler)
	front := Config{Bus: bus, Registry: registry, Verifier: verifier, Metrics: metrics, Log: log, PublicURL: "https://travel.example.com/"}
	back := pipeline.Config{Registry: registry, Verifier: verifier, Metrics: metrics, Log: log, Record: func(c eventlog.Call) { s.records <- c }}
	for _, change := range adjust {
		change(&front, &back)
	}
	worker := must(pipeline.New(back, bus, bus))
	go func() { _ = worker.Run(t.Context()) }()
	s.Server = httptest.NewServer(New(front))
	t.Cleanup(func() {
		s.Close()
		worker.Close()
	})
	return s
}

type answer struct {
	status int
	header http.Header
	body   string
}

// request takes "METHOD /path", and headers as names and values in turn.
func (s *server) request(target, token, body string, headers ...string) answer {
	method, path, _ := strings.Cut(target, " ")
	req := must(http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body)))
	if token != "" {
		req.Header.Set("Authorization", "bearer "+token)
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := s.Client().Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	return answer{resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
}

func (a answer) result() (result toolbus.Result) {
	_ = json.Unmarshal([]byte(a.body), &result)
	return result
}

func TestTheGoClientCallsOverHTTP(t *testing.T) {
	s := newServer(t)
	client := toolbus.NewClient(toolbus.NewHTTP(s.URL+"/"), traveler)

	result := must(client.Call(t.Context(), "book", seats{Count: 2}, toolbus.WithIdempotencyKey("used"), toolbus.WithConversationID("chat1")))
	var got receipt
	if err := result.Decode(&got); err != nil || got != (receipt{2, "u1", "used"}) || !result.Meta.Replayed {
		t.Errorf("got %+v, %+v, %v", got, result.Meta, err)
	}
	if record := <-s.records; record.ID != result.CallID || record.Conversation != "chat1" || record.Transport != "http" {
		t.Errorf("recorded %+v", record)
	}

	for tool, want := range map[string]toolbus.Code{"book": toolbus.CodeInvalidArguments, "../tools?x": toolbus.CodeUnknownTool} {
		err := must(client.Call(t.Context(), tool, `{"count":10}`)).Decode(&got)
		if refusal, ok := errors.AsType[*toolbus.Error](err); !ok || refusal.Code != want {
			t.Errorf("%s gave %v, want %s", tool, err, want)
		}
	}
	if _, err := toolbus.NewClient(toolbus.NewHTTP(s.URL+"/mcp"), traveler).Call(t.Context(), "find", nil); err == nil || !strings.Contains(err.Error(), "check the address") {
		t.Errorf("a wrong address gave %v", err)
	}
}

func TestEveryFailureComesInTheEnvelope(t *testing.T) {
	s := newServer(t)
	for _, c := range []struct {
		answer answer
		status int
		code   toolbus.Code
		header string
	}{
		{s.request("POST /v1/tools/find", "", ""), 401, toolbus.CodeUnauthenticated, "WWW-Authenticate"},
		{s.request("GET /v1/tools", "bad", ""), 401, toolbus.CodeUnauthenticated, "WWW-Authenticate"},
		{s.request("POST /mcp", "bad", "{}"), 401, toolbus.CodeUnauthenticated, "WWW-Authenticate"},
		{s.request("POST /v1/tools/inspect", traveler, ""), 404, toolbus.CodeUnknownTool, ""},
		{s.request("POST /v1/tools/book?domain=search", traveler, ""), 404, toolbus.CodeUnknownTool, ""},
		{s.request("POST /v1/tools/find", traveler, "{"), 400, toolbus.CodeInvalidArguments, ""},
		{s.request("POST /v1/tools/find", traveler, "{}", "Content-Encoding", "gzip"), 400, toolbus.CodeInvalidArguments, ""},
		{s.request("POST /v1/tools/find", traveler, "{}"+strings.Repeat(" ", toolbus.MaxArgumentBytes)), 413, toolbus.CodeTooLarge, ""},
		{s.request("GET /v1/tools/find", traveler, ""), 405, toolbus.CodeMethodNotAllowed, "Allow"},
		{s.request("POST /v1/tools", traveler, ""), 405, toolbus.CodeMethodNotAllowed, "Allow"},
		{s.request("GET /v1/trips", traveler, ""), 404, toolbus.CodeNotFound, ""},
	} {
		result := c.answer.result()
		if c.answer.status != c.status || result.Error == nil || result.Error.Code != c.code || result.CallID == "" ||
			c.header != "" && c.answer.header.Get(c.header) == "" {
			t.Errorf("got %+v, want %d %s %s", c.answer, c.status, c.code, c.header)
		}
	}
}

func TestAnyBodyTypeIsJSONAndTheRateLimitSetsRetryAfter(t *testing.T) {
	s := newServer(t, func(_ *Config, c *pipeline.Config) { c.RateLimit = 1 })
	if got := s.request("POST /v1/tools/find", traveler, `{"count":1}`, "Content-Type", "application/x-www-form-urlencoded"); got.status != 200 {
		t.Errorf("got %+v", got)
	}
	if got := s.request("POST /v1/tools/find", traveler, ""); got.status != 429 || got.header.Get("Retry-After") == "" {
		t.Errorf("got %+v", got)
	}
}

func TestToolListsAreTheCallers(t *testing.T) {
	s := newServer(t)
	for _, c := range []struct{ token, query, want string }{
		{traveler, "", "book find"}, {operator, "", "book find inspect"}, {operator, "?domain=search", "find"}, {traveler, "?domain=operations", ""},
	} {
		var list struct{ Tools []toolbus.Spec }
		body := s.request("GET /v1/tools"+c.query, c.token, "").body
		if err := json.Unmarshal([]byte(body), &list); err != nil || list.Tools == nil || strings.Join(toolbus.Names(list.Tools), " ") != c.want {
			t.Errorf("got %s, want the tools %q", body, c.want)
		}
	}
}

func TestOpenAPIIsValidAndDescribesRealAnswers(t *testing.T) {
	s := newServer(t)
	for token, seesInspect := range map[string]bool{"": false, operator: true} {
		document := must(openapi3.NewLoader().LoadFromData([]byte(s.request("GET /openapi.json", token, "").body)))
		if err := document.Validate(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got := document.Paths.Value("/v1/tools/inspect") != nil; got != seesInspect {
			t.Errorf("inspect is described: %t, want %t", got, seesInspect)
		}
		book, list := document.Paths.Value("/v1/tools/book").Post.Responses, document.Paths.Value("/v1/tools").Get.Responses
		for response, got := range map[*openapi3.ResponseRef]answer{
			book.Status(200): s.request("POST /v1/tools/book", traveler, `{"idempotency_key":"used"}`),
			book.Default():   s.request("POST /v1/tools/book", traveler, `{"count":10}`),
			list.Status(200): s.request("GET /v1/tools", traveler, ""),
		} {
			var body any
			_ = json.Unmarshal([]byte(got.body), &body)
			if err := response.Value.Content.Get("application/json").Schema.Value.VisitJSON(body); err != nil {
				t.Errorf("%s: %v", got.body, err)
			}
		}
	}
}

func TestProbes(t *testing.T) {
	up := newServer(t)
	down := newServer(t, func(c *Config, _ *pipeline.Config) {
		c.Ready = func(context.Context) error { return errors.New("inner detail") }
	})
	for _, c := range []struct {
		answer answer
		status int
		body   string
	}{
		{up.request("GET /readyz", "", ""), 200, `"ok"`},
		{down.request("GET /readyz", "", ""), 503, `{"status":"not_ready"}`},
		{down.request("GET /healthz", "", ""), 200, `"ok"`},
		{up.request("GET /metrics", "", ""), 200, `waybill_tool_duration_seconds_count{tool="find"}`},
		{up.request("GET /", "", ""), 200, "/openapi.json"},
	} {
		if c.answer.status != c.status || !strings.Contains(c.answer.body, c.body) {
			t.Errorf("got %+v, want %d with %s", c.answer, c.status, c.body)
		}
	}
}
