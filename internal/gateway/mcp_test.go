package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waybill/waybill/toolbus"
)

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func (s *server) connect(transport mcp.Transport, version string) *mcp.ClientSession {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session := must(client.Connect(s.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}))
	s.t.Cleanup(func() { session.Close() })
	return session
}

func (s *server) streamable(token, query string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp" + query, HTTPClient: &http.Client{Transport: withToken(token)}}
}

func (s *server) bridged(token string) mcp.Transport {
	near, far := mcp.NewInMemoryTransports()
	go func() { _ = serveBridge(s.t.Context(), s.URL, token, far) }()
	return near
}

func toolNames(ctx context.Context, session *mcp.ClientSession) string {
	var names []string
	for _, tool := range must(session.ListTools(ctx, nil)).Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func text(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }

func failure(t *testing.T, result *mcp.CallToolResult) *toolbus.Error {
	t.Helper()
	failed := answer{body: text(result)}.result()
	if !result.IsError || result.StructuredContent != nil || failed.Error == nil {
		t.Fatalf("%+v with %s is not a failure that is complete as text", result, text(result))
	}
	return failed.Error
}

func TestMCP(t *testing.T) {
	for name, connect := range map[string]func(*server) *mcp.ClientSession{
		"newest revision": func(s *server) *mcp.ClientSession { return s.connect(s.streamable(traveler, ""), "") },
		"older revision":  func(s *server) *mcp.ClientSession { return s.connect(s.streamable(traveler, ""), "2025-06-18") },
		"stdio bridge":    func(s *server) *mcp.ClientSession { return s.connect(s.bridged(traveler), "") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			session := connect(s)
			if got := toolNames(t.Context(), session); got != "book find" || session.InitializeResult().Instructions == "" {
				t.Errorf("the tools are %q, the instructions %q", got, session.InitializeResult().Instructions)
			}

			const want = `{"count":2,"key":"used","user":"u1"}`
			result := must(session.CallTool(t.Context(), &mcp.CallToolParams{
				Name: "book", Arguments: `{"count":"2","idempotency_key":"used"}`, Meta: mcp.Meta{"conversation_id": "chat1"},
			}))
			var fromText any
			_ = json.Unmarshal([]byte(text(result)), &fromText)
			if string(must(json.Marshal(result.StructuredContent))) != want || string(must(json.Marshal(fromText))) != want || result.Meta["waybill/replayed"] != true {
				t.Errorf("got %+v with %s", result, text(result))
			}
			if record := <-s.records; record.Transport != "mcp" || record.Conversation != "chat1" || record.ID != result.Meta["waybill/call_id"] {
				t.Errorf("recorded %+v", record)
			}

			for _, c := range []struct {
				tool      string
				arguments any
				want      toolbus.Code
			}{
				{"find", seats{Count: 10}, toolbus.CodeInvalidArguments},
				{"find", strings.Repeat("a", toolbus.MaxArgumentBytes), toolbus.CodeTooLarge},
				{"inspect", nil, toolbus.CodeUnknownTool},
				{"nothing", nil, toolbus.CodeUnknownTool},
			} {
				got := failure(t, must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: c.arguments})))
				if record := <-s.records; got.Code != c.want || record.Code != string(c.want) {
					t.Errorf("%s gave %v and the record %+v, want %s", c.tool, got, record, c.want)
				}
			}
		})
	}
}

// A charset in Content-Type is what sends a request to the SDK here.
func TestADirectCallIsAnsweredAsTheSDKAnswersIt(t *testing.T) {
	s, callID := newServer(t), regexp.MustCompile(`[0-9a-f-]{36}`)
	const sessionless = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	for _, revision := range append(directRevisions, "", "1999-01-01", "2099-01-01") {
		for _, request := range []string{
			`"id":1,"params":{"name":"find"}`, `"id":"a","params":{"name":"find","arguments":{"count":10}}`, `"id":1,"params":{"name":"nothing"}`,
			`"id":1,"params":{"name":"find",` + sessionless + `}`, `"id":1,"params":{"name":"find","arguments":{"count":10},` + sessionless + `}`,
			`"id":1,"params":{"name":"book",` + sessionless + `}`, `"id":1,"params":{"name":"find","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}`,
			`"id":1,"params":{"name":"find","arguments":null}`, `"id":1,"params":{"name":"find","arguments":{"count":1,"count":2}}`,
			`"params":{"name":"find"}`, `"id":null,"params":{"name":"find"}`, `"id":1`, `"id":1,"params":{`,
		} {
			var answers []string
			for _, contentType := range []string{"application/json", "application/json; charset=utf-8"} {
				got := s.request("POST /mcp", traveler, `{"jsonrpc":"2.0","method":"tools/call",`+request+`}`, "Content-Type", contentType,
					"Accept", "application/json, text/event-stream", "Mcp-Protocol-Version", revision, "Mcp-Method", "tools/call", "Mcp-Name", "find")
				var body any = got.body
				_ = json.Unmarshal([]byte(callID.ReplaceAllString(got.body, "id")), &body) // some errors are plain text
				answers = append(answers, fmt.Sprint(got.status, body))
				for len(s.records) > 0 {
					<-s.records
				}
			}
			if answers[0] != answers[1] {
				t.Errorf("%s in revision %q gives\n%s, and from the SDK\n%s", request, revision, answers[0], answers[1])
			}
		}
	}
}

func TestOnlyAWholeRequestIsAnsweredDirectly(t *testing.T) {
	s := newServer(t)
	post := func(padding int) answer {
		return s.request("POST /mcp", traveler, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"find"}}`+strings.Repeat(" ", padding),
			"Content-Type", "application/json", "Accept", "application/json, text/event-stream", "Mcp-Protocol-Version", "2025-11-25")
	}
	// The SDK's answers have another Cache-Control.
	if got := post(0); got.status != http.StatusOK || got.header.Get("Cache-Control") != "no-store" {
		t.Errorf("an ordinary call is not answered directly: %+v", got)
	}
	if got := post(maxMCPBodyBytes); got.status != http.StatusRequestEntityTooLarge {
		t.Errorf("a call that goes on past the limit gives %+v", got)
	}
}

func TestMCPListsArePrivateToTheCallerAndDomain(t *testing.T) {
	s := newServer(t)
	list := must(s.connect(s.streamable(operator, ""), "").ListTools(t.Context(), nil))
	if len(list.Tools) != 3 || list.CacheScope != "private" {
		t.Fatalf("got %+v", list)
	}
	if book, find := list.Tools[0].Annotations, list.Tools[1].Annotations; book.ReadOnlyHint || !*book.DestructiveHint || !find.ReadOnlyHint || *find.DestructiveHint {
		t.Errorf("book has %+v and find %+v", book, find)
	}

	narrowed := s.connect(s.streamable(operator, "?domain=search"), "")
	if got := toolNames(t.Context(), narrowed); got != "find" {
		t.Errorf("the search tools are %q", got)
	}
	if got := failure(t, must(narrowed.CallTool(t.Context(), &mcp.CallToolParams{Name: "book"}))); got.Code != toolbus.CodeUnknownTool {
		t.Errorf("a tool of another domain gave %v", got)
	}
}

func TestMCPServesItsOwnHostsOnly(t *testing.T) {
	s := newServer(t)
	for _, c := range []struct {
		host, origin string
		want         int
	}{
		{"localhost:8080", "", 200},
		{"[::1]:8080", "http://localhost:6274", 200},
		{"travel.example.com", "https://travel.example.com", 200},
		{"other.example.com", "http://other.example.com", 403},
		{"localhost:8080", "https://other.example.com", 403},
		{"localhost:8080", "null", 403},
	} {
		got := s.request("POST /mcp", traveler, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"find"}}`,
			"Content-Type", "application/json", "Accept", "application/json, text/event-stream",
			"Host", c.host, "Origin", c.origin, toolbus.HeaderConversationID, "chat1")
		if got.status != c.want {
			t.Errorf("%+v gave %+v", c, got)
		} else if got.status == 200 {
			if record := <-s.records; record.Status != "ok" || record.Conversation != "chat1" {
				t.Errorf("recorded %+v", record)
			}
		}
	}
}

func TestTheBridgeSaysWhyItCannotReachTheServer(t *testing.T) {
	s := newServer(t)
	if err := ServeStdio(t.Context(), s.URL, "bad"); err == nil || !strings.Contains(err.Error(), "UNAUTHENTICATED") {
		t.Errorf("a bad token gave %v", err)
	}
	session := s.connect(s.bridged(traveler), "")
	s.Close()
	if got := failure(t, must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "book"}))); !got.Retryable || !strings.Contains(got.Message, s.URL) {
		t.Errorf("a call to a stopped server gave %+v", got)
	}
	if err := ServeStdio(t.Context(), s.URL, traveler); err == nil || !strings.Contains(err.Error(), "needs a running server") {
		t.Errorf("a stopped server gave %v", err)
	}
}
