package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/toolbus/kafka"
)

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return web.Transport.RoundTrip(r)
}

func (a agent) send(method, path, body string) doc {
	a.Helper()
	request, err := http.NewRequest(method, a.url+path, strings.NewReader(body))
	must(a, err)
	response, err := bearer(a.token).RoundTrip(request)
	must(a, err)
	defer response.Body.Close()
	var answer doc
	must(a, json.NewDecoder(response.Body).Decode(&answer.value))
	return answer
}

func (a agent) overMCP(query string) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(context.Background(),
		&mcp.StreamableClientTransport{Endpoint: a.url + "/mcp" + query, HTTPClient: &http.Client{Transport: bearer(a.token)}}, nil)
	must(a, err)
	a.Cleanup(func() { session.Close() })
	return session
}

func names(list []doc) (names []string) {
	for _, entry := range list {
		names = append(names, entry.text("name"))
	}
	slices.Sort(names)
	return names
}

func TestNoWayInRunsAToolThatTheListHides(t *testing.T) {
	t.Parallel()
	p := newProduct(t)
	for i, access := range [][]string{{"roles: [traveler]"}, {"roles: [recruiter]"}, {"channels: [web]"}, {"roles: [recruiter, operator]", "channels: [sms, web]", "domain: hiring"}} {
		p.tool(fmt.Sprint("jobs_tool", i), "GET /", "read", append(access, "parameters: {}")...)
	}
	s := cluster(t, "--tools", p.dir)
	broker, err := kafka.NewTransport(t.Context(), kafka.Config{Brokers: []string{s.brokers}, TopicPrefix: s.topicPrefix}, "")
	must(t, err)
	defer broker.Close()
	roles := []string{"traveler", "recruiter", "operator", "approver", "analyst", "nobody"}
	all := names(s.withClaims("u", jwt.MapClaims{"roles": roles, "channel": "web"}).send(http.MethodGet, "/v1/tools", "").list("tools"))

	for _, role := range roles {
		for _, channel := range []string{"", "web", "sms"} {
			u := s.withClaims("u", jwt.MapClaims{"roles": []string{role}, "channel": channel})
			listed, session := names(u.send(http.MethodGet, "/v1/tools", "").list("tools")), u.overMCP("")
			equal(t, role+" on "+channel+" has jobs_tool3", slices.Contains(listed, "jobs_tool3"), channel != "" && (role == "recruiter" || role == "operator"))
			overMCP, err := session.ListTools(t.Context(), nil)
			must(t, err)
			equal(t, "the tools over MCP", len(overMCP.Tools), len(listed))
			shown := u.send(http.MethodGet, "/v1/domains", "").String() + u.call("find_tools", `{"query":"jobs hiring booking approve","limit":20}`).text("result")
			p.got()
			for _, tool := range all {
				fromMCP, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool})
				must(t, err)
				fromKafka, err := toolbus.NewClient(broker, u.token).Call(t.Context(), tool, "{}")
				must(t, err)
				for way, answer := range map[string]string{"HTTP": u.call(tool, "{}").String(), "MCP": fromMCP.Content[0].(*mcp.TextContent).Text, "Kafka": fmt.Sprint(fromKafka.Error)} {
					equal(t, fmt.Sprintf("%s is unknown to %s on %q over %s", tool, role, channel, way), strings.Contains(answer, "UNKNOWN_TOOL"), !slices.Contains(listed, tool))
				}
				equal(t, tool+" is shown to "+role, strings.Contains(shown, `"name":"`+tool+`"`), slices.Contains(listed, tool))
			}
			equal(t, "the requests of "+role, len(p.got()), 3*strings.Count(strings.Join(listed, " "), "jobs_tool"))
		}
	}
	narrowed, err := s.user("u").overMCP("?domain=search").CallTool(t.Context(), &mcp.CallToolParams{Name: "jobs_tool0"})
	must(t, err)
	contains(t, narrowed.Content[0].(*mcp.TextContent).Text, "UNKNOWN_TOOL")
}

func TestTheGuardKeepsWhatATravelerNeeds(t *testing.T) {
	t.Parallel()
	o := dev(t).user("u").flightAndHotel()
	guard := func(text string) doc { return o.send(http.MethodPost, "/v1/guard", fmt.Sprintf(`{"text":%q}`, text)) }
	fine := "I'll book your trip (reference HVBHBC, flight ZZ104) for first_last@example.com: pay at " + o.link + ". It's \"confirmed\" by 2030-05-01, my_file.pdf."
	equal(t, "a clean reply", guard(fine).String(), doc{map[string]any{"text": fine, "found": []any{}}}.String())

	for dirty, clean := range map[string]string{
		"Your booking (" + o.id + ") is awaiting_payment.":          "Your booking is awaiting payment.",
		"I ran `flight_search` with departure\\_date set.":          "I ran flight search with departure date set.",
		"Using the `book` tool, then trip() on item_2.":             "Using the book, then trip on.",
		"Offer \"" + o.flight() + "\" gave OFFER_EXPIRED (call_id)": "Offer gave offer expired (call id)",
		"Trip " + o.cart.text("trip_id") + ", Bearer " + o.token:    "Trip,",
	} {
		guarded := guard(dirty)
		equal(t, dirty, guarded.text("text"), clean)
		equal(t, "whether anything was found", len(guarded.list("found")) >= 2, true)
		lacks(t, guarded.String(), o.token)
	}
}

func TestToolsCheckFailsOnlyOnBreakingChanges(t *testing.T) {
	t.Parallel()
	parameters := func(properties, required string) string {
		return "parameters: {type: object, properties: {" + properties + "}, required: [" + required + "]}"
	}
	const size = "size: {type: string, enum: [s, m]}"
	before := []string{parameters(size, ""), "roles: [traveler, operator]", "result: [id, title]"}
	p := newProduct(t).tool("jobs_list", "GET /", "read", before...)
	out, ok := run(t, "tools", "check", "--tools", p.dir, "--update")
	equal(t, "writing the lock, after "+out, ok, true)

	for _, c := range []struct {
		line int
		to   string
		says string
	}{
		{0, parameters("size: {type: string, enum: [s, m, l]}, page: {type: integer}", ""), ""},
		{2, "result: [id, title, pay]", ""},
		{0, parameters(size, "size"), "size is now required"},
		{0, parameters(size+", page: {type: integer}", "page"), "page is now required"},
		{0, parameters("size: {type: string, enum: [s]}", ""), "fewer values"},
		{0, parameters("size: {type: integer}", ""), "from string to integer"},
		{0, parameters("size: {type: string, enum: [s, m], pattern: s}", ""), "new rule"},
		{0, parameters("", ""), "size is gone"},
		{1, "roles: [traveler]", "its roles"},
		{2, "result: [id]", "no longer has title"},
	} {
		p.tool("jobs_list", "GET /", "read", slices.Replace(slices.Clone(before), c.line, c.line+1, c.to)...)
		if out, ok := run(t, "tools", "check", "--tools", p.dir); ok != (c.says == "") || !strings.Contains(out, c.says) {
			t.Errorf("%s: want %q, got %s", c.to, c.says, out)
		}
	}
	must(t, os.Remove(filepath.Join(p.dir, "jobs_list.yaml")))
	out, _ = run(t, "tools", "check", "--tools", p.dir)
	contains(t, out, "jobs_list: the tool is gone")
}

func TestTheBuiltInToolsMatchTheirLockFile(t *testing.T) {
	t.Parallel()
	lock, err := filepath.Abs("../tools.lock.json")
	must(t, err)
	if out, ok := run(t, "tools", "check", "--strict", "--lock", lock); !ok {
		t.Errorf("if this is meant, run `make docs`, and put a breaking change in the changelog:\n%s", out)
	}
}

func TestAStrictModeCallFitsTheExportAndTheEngine(t *testing.T) {
	t.Parallel()
	export := func(format string) doc {
		out, _ := run(t, "tools", "export", "--format", format, "--domain", "search")
		return parse(t, out)
	}
	for format, path := range map[string]string{"anthropic": "0.input_schema", "gemini": "functionDeclarations.0.parameters", "mcp": "tools.0.inputSchema"} {
		equal(t, format, export(format).text(path+".properties.search.properties.origin.type"), "string")
	}
	schema := export("openai").at("0.function.parameters")
	nulls := func(object doc) map[string]any {
		equal(t, "additionalProperties", object.text("additionalProperties"), "false")
		filled := map[string]any{}
		for _, name := range object.list("required") {
			filled[name.value.(string)] = nil
		}
		equal(t, "the required properties", len(filled), len(object.at("properties").value.(map[string]any)))
		return filled
	}
	arguments, search := nulls(schema), nulls(schema.at("properties.search"))
	arguments["search"], search["origin"], search["destination"], search["departure_date"] = search, "CDG", "JFK", day(30)
	contains(t, schema.text("properties.search.properties.cabin_class"), `"first",null]`, `["string","null"]`)
	equal(t, "the offers", len(dev(t).user("u").ok("flight_search", "%s", doc{arguments}).list("offers")), 5)
}

func TestToolsDraftedFromOpenAPIRun(t *testing.T) {
	t.Parallel()
	p := newProduct(t)
	document := filepath.Join(t.TempDir(), "openapi.yaml")
	must(t, os.WriteFile(document, []byte(`
openapi: 3.0.3
info: {title: Jobs, version: "1"}
servers: [{url: "`+p.url+`/v1"}]
paths:
  /jobs/{jobId}:
    parameters: [{name: jobId, in: path, required: true, schema: {type: integer, minimum: 1}}]
    get: {operationId: getJob, tags: [Jobs], summary: Get a job., responses: {"200": {description: ok}}}
    put:
      operationId: replaceJob
      tags: [Jobs]
      parameters: [{name: notify, in: query, schema: {type: boolean}}, {name: X-Trace, in: header, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/Job"}]}}}}
      responses: {"200": {description: ok}}
components:
  schemas:
    Job:
      required: [title]
      properties:
        id: {type: integer, readOnly: true}
        title: {type: string, nullable: true, maxLength: 80}
        parent: {$ref: "#/components/schemas/Job"}
        extra: {oneOf: [{type: string}, {type: integer}]}
`), 0o600))
	out, _ := run(t, "tools", "import", document, "--tools", p.dir)
	contains(t, out, "getJob", "replaceJob")
	out, ok := run(t, "tools", "import", document, "--tools", p.dir, "--operation", "replaceJob")
	equal(t, "drafting, after "+out, ok, true)
	out, _ = run(t, "tools", "check", "--tools", p.dir)
	contains(t, out, "jobs_replace_job: the description is still a draft")
	_, ok = run(t, "tools", "import", document, "--tools", p.dir, "--operation", "replaceJob")
	equal(t, "replacing a file", ok, false)

	s := dev(t, "--tools", p.dir)
	const call = `{"jobId":7,"notify":true,"title":"T","parent":{"title":"P"}}`
	s.user("u").refused("UNKNOWN_TOOL", "jobs_get_job", "{}")
	s.user("u", "approver").ok("approval_decide", approve, s.user("u").pending("jobs_replace_job", call))
	s.user("u").ok("jobs_replace_job", call)
	request := p.got()[0]
	equal(t, "the request", request.line+" "+request.body, `PUT /v1/jobs/7?notify=true {"parent":{"title":"P"},"title":"T"}`)
}
