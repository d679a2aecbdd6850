package tests

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"

	"github.com/waybill/waybill/toolbus"
)

// product is a team's API and the folder of tools in front of it.
type product struct {
	t   testing.TB
	dir string
	url string

	mu       sync.Mutex
	requests []productRequest
	answer   http.HandlerFunc
}

type productRequest struct{ line, body, token, key string }

func newProduct(t testing.TB) *product {
	p := &product{t: t, dir: t.TempDir()}
	p.answers(http.StatusOK, `{"done":true}`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the comparison
		p.mu.Lock()
		p.requests = append(p.requests, productRequest{
			r.Method + " " + r.RequestURI, string(body), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.Header.Get("Idempotency-Key"),
		})
		answer := p.answer
		p.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *product) handles(answer http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answer = answer
}

func (p *product) answers(status int, body string) {
	p.handles(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

// got returns the requests since it was last asked.
func (p *product) got() (requests []productRequest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests, p.requests = p.requests, nil
	return requests
}

// tool writes a file. more are further top-level lines; they replace the default roles and domain.
func (p *product) tool(name, route, effects string, more ...string) *product {
	method, path, _ := strings.Cut(route, " ")
	lines := append([]string{"name: " + name, "method: " + method, "url: " + p.url + path, "side_effects: " + effects,
		"description: Does " + name + " for the user. Use it when asked. Do not guess."}, more...)
	for _, fallback := range []string{"roles: [traveler]", "domain: jobs", jobParameters} {
		key, _, _ := strings.Cut(fallback, ":")
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, key+":") }) {
			lines = append(lines, fallback)
		}
	}
	must(p.t, os.WriteFile(filepath.Join(p.dir, name+".yaml"), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return p
}

const jobParameters = `parameters:
  type: object
  properties:
    job_id: {type: string}
    note: {type: string}
    tags: {type: array, items: {type: string}}
    pay: {type: number, exclusiveMinimum: 0}
    email: {type: string, format: email}
  required: [job_id]`

// withClaims is a user whose token says more.
func (s *stack) withClaims(user string, claims jwt.MapClaims) agent {
	claims["sub"], claims["aud"], claims["exp"] = user, "waybill", time.Now().Add(time.Hour).Unix()
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(authSecret))
	must(s, err)
	return agent{s, token, toolbus.NewClient(toolbus.NewHTTP(s.url), token)}
}

func TestArgumentsStayDataInAnEndpointsAddress(t *testing.T) {
	t.Parallel()
	p := newProduct(t).tool("jobs_get", "GET /orgs/{org}/jobs/{job_id}?v=2", "read", "claims: {org: org_id}").
		tool("jobs_edit", "PATCH /jobs/{job_id}", "internal", "query: [note]")
	s := dev(t, "--tools", p.dir)
	u := s.withClaims("u", jwt.MapClaims{"org_id": 12345678901234567})

	u.ok("jobs_get", `{"job_id":"a?b#c@d;e %%2F{org}","note":"x&v=3","tags":"[\"a\",\"b\"]","pay":"1000000"}`)
	equal(t, "the request", p.got()[0], productRequest{
		line: "GET /orgs/12345678901234567/jobs/a%3Fb%23c%40d%3Be%20%252F%7Borg%7D?note=x%26v%3D3&pay=1000000&tags=a&tags=b&v=2", token: u.token})
	u.ok("jobs_edit", `{"job_id":7,"note":"n","pay":0.1,"user_intent":"x","idempotency_key":"k"}`)
	equal(t, "the request", p.got()[0], productRequest{"PATCH /jobs/7?note=n", `{"pay":0.1}`, u.token, "k"})

	for _, id := range []string{"..", ".", "a/b", `a\b`, " ", "../admin", "a\nb"} {
		equal(t, id, fieldPaths(u.refused("INVALID_ARGUMENTS", "jobs_get", `{"job_id":%q}`, id)), "job_id")
	}
	equal(t, "the bad fields", fieldPaths(u.refused("INVALID_ARGUMENTS", "jobs_get", `{"job_id":"1","org":"2","pay":0,"email":"x"}`)), "email org pay")
	s.user("no-org").refused("FORBIDDEN", "jobs_get", `{"job_id":"1"}`)
	equal(t, "the requests for refused calls", len(p.got()), 0)
}

func TestAnalystsReadOnlyAnEndpointsPublicArguments(t *testing.T) {
	t.Parallel()
	s := dev(t, "--tools", newProduct(t).tool("jobs_get", "GET /jobs/{job_id}", "read", "public: [job_id, tags]").dir)
	result, err := s.user("u").client.Call(t.Context(), "jobs_get", `{"job_id":"7","tags":["remote"],"email":"a@example.com"}`)
	must(t, err)
	s.awaitRecord(result.CallID)
	contains(t, s.analyse("replay", "--tool", "jobs_get", "--format", "jsonl"), `"job_id":"7"`, `"tags":["remote"]`, `"email":"[sealed]"`)
}

func TestAnEndpointsAnswerBecomesACompactResult(t *testing.T) {
	t.Parallel()
	p := newProduct(t).tool("jobs_get", "GET /jobs/{job_id}", "read", "replaced_by: jobs_brief").
		tool("jobs_brief", "GET /jobs/{job_id}", "read", `result: [id, owner.name, "bids[].by.name", absent]`)
	u := dev(t, "--tools", p.dir).user("u")
	const job = `{"job_id":"1"}`

	p.answers(http.StatusOK, `{"id":9007199254740993,"salary":1,"owner":{"name":"A","ssn":1},"bids":[{"by":{"name":"B"},"x":1}]}`)
	raw, err := u.client.Call(t.Context(), "jobs_brief", job)
	must(t, err)
	equal(t, "the result", string(raw.Result), `{"bids":[{"by_name":"B"}],"id":9007199254740993,"owner_name":"A"}`)
	equal(t, "the deprecated tool's meta", u.call("jobs_get", job).text("meta"), `{"deprecated":true,"replaced_by":"jobs_brief"}`)
	contains(t, u.get(u.url+"/metrics"), `waybill_deprecated_tool_calls_total{tool="jobs_get"} 1`)

	p.answers(http.StatusOK, `{"total":9000,"jobs":[`+strings.Repeat(`{"title":"a long list"},`, 9000)+`{}]}`)
	capped := u.ok("jobs_get", job)
	equal(t, "a capped result", capped.text("truncated")+capped.text("total")+capped.text("jobs.100.title"), "true9000a long list")
	equal(t, "whether it fits", len(capped.String()) <= 32<<10, true)

	p.answers(http.StatusOK, `[{"echo":"`+u.token+`"}]`)
	equal(t, "a list", u.ok("jobs_get", job).String(), `{"items":[{"echo":"[token]"}]}`)
	for status, code := range map[int]string{200: "SUPPLIER_UNAVAILABLE", 302: "SUPPLIER_UNAVAILABLE", 403: "FORBIDDEN", 404: "NOT_FOUND", 409: "ENDPOINT_REFUSED", 500: "SUPPLIER_UNAVAILABLE"} {
		p.answers(status, "<html>")
		u.refused(code, "jobs_get", job)
	}
	lacks(t, fmt.Sprint(p.got()), "elsewhere")
}

func TestAnAudienceGetsATokenThatOpensNothingHere(t *testing.T) {
	p := newProduct(t).tool("jobs_get", "GET /jobs/{job_id}", "read", "audience: jobs-api")
	t.Parallel()
	s := dev(t, "--tools", p.dir)
	s.user("u").ok("jobs_get", `{"job_id":"1"}`)
	sent := p.got()[0].token
	s.crash()

	keys, err := keyfunc.NewJWKSetJSON([]byte(s.get(s.url + "/.well-known/jwks.json")))
	must(t, err)
	var claims jwt.RegisteredClaims
	_, err = jwt.ParseWithClaims(sent, &claims, keys.Keyfunc, jwt.WithAudience("jobs-api"), jwt.WithSubject("u"), jwt.WithIssuer(s.url))
	must(t, err)
	equal(t, "whether it is short-lived", claims.ExpiresAt.Sub(claims.IssuedAt.Time), 5*time.Minute)
	agent{s, sent, toolbus.NewClient(toolbus.NewHTTP(s.url), sent)}.refused("UNAUTHENTICATED", "trips_list", "{}")
}

func TestAChangeReachesItsEndpointOnce(t *testing.T) {
	t.Parallel()
	for _, start := range []func(testing.TB, ...string) *stack{dev, cluster} {
		p := newProduct(t).tool("jobs_close", "POST /jobs/{job_id}/close", "internal", "timeout: 5s").
			tool("jobs_renew", "DELETE /jobs/{job_id}", "internal", "honors_idempotency_key: true")
		u := start(t, "--tools", p.dir).user("u")
		const call = `{"job_id":%q,"idempotency_key":%q}`
		sent := func(want int) { t.Helper(); equal(t, "the requests", len(p.got()), want) }

		for _, answer := range race(30, func(int) doc { return u.call("jobs_close", call, "1", "race") }) {
			equal(t, "a repeat", answer.text("result"), `{"done":true}`)
		}
		u.refused("IDEMPOTENCY_KEY_REUSED", "jobs_close", call, "2", "race")
		sent(1)

		p.answers(http.StatusUnprocessableEntity, `{"error":"no such job"}`)
		contains(t, u.refused("INVALID_ARGUMENTS", "jobs_close", call, "0", "refused").text("message"), "no such job")
		p.handles(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		u.refused("OUTCOME_UNKNOWN", "jobs_close", call, "1", "lost")
		sent(2)
		u.refused("SUPPLIER_UNAVAILABLE", "jobs_renew", call, "1", "lost")
		p.got()

		p.answers(http.StatusNoContent, "")
		u.refused("OUTCOME_UNKNOWN", "jobs_close", call, "1", "lost")
		equal(t, "a replay", u.call("jobs_close", call, "1", "race").text("meta.replayed"), "true")
		sent(0)
		u.ok("jobs_close", call, "1", "refused") // the refusal left the key free
		u.ok("jobs_renew", call, "1", "lost")
		sent(2)

		answer := make(chan struct{})
		p.handles(func(w http.ResponseWriter, _ *http.Request) { <-answer; fmt.Fprint(w, `{"late":true}`) })
		u.refused("TIMEOUT", "jobs_close", call, "1", "slow")
		close(answer)
		equal(t, "the late result", u.ok("jobs_close", call, "1", "slow").text("late"), "true")
		sent(1)
	}
}

func TestABadToolFileStopsTheStartAndNamesItsLine(t *testing.T) {
	t.Parallel()
	const good = "name: jobs_get\ndescription: Get one job.\ndomain: jobs\nmethod: GET\nurl: https://api.example/jobs\nroles: [traveler]\nside_effects: read\n"
	for says, text := range map[string]string{
		":1: name must be":           strings.Replace(good, "jobs_get", "get", 1),
		":1: the name trips_list is": strings.Replace(good, "jobs_get", "trips_list", 1),
		":1: roles is missing":       strings.Replace(good, "roles: [traveler]\n", "", 1),
		":5: url must use https":     strings.Replace(good, "https", "http", 1),
		":5: url must be like":       strings.Replace(good, "api.example", "{host}", 1),
		":5: {id} must be a claim":   strings.Replace(good, "/jobs", "/{id}", 1),
		":7: a GET may be sent":      strings.Replace(good, ": read", ": external", 1),
		":8: timeout must be":        good + "timeout: 5",
		":8: approval must be":       good + "approval:",
		"did you mean approval":      good + "aproval: true", //nolint:misspell // the typo under test
		":8: replaced_by must":       good + "replaced_by: jobs_nothing",
		":8: public names email":     good + "public: [email]",
		":8: making a public would":  good + "public: [a]\nparameters: {type: object, properties: {a: {type: string}, a.b: {type: string}}}",
		":8: url is given twice":     good + "url: https://other.example",
		":11: oneOf is not a key":    good + "parameters:\n  type: object\n  properties:\n    a: {oneOf: []}",
		"not a valid JSON Schema":    good + "parameters: {type: object, properties: {a: {type: string, pattern: '('}}}",
		"not a YAML mapping":         good + "result: [",
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "bad.yaml"), []byte(text), 0o600))
		out, ok := run(t, "dev", "--listen", "127.0.0.1:0", "--tools", dir)
		if ok || !strings.Contains(out, "bad.yaml:") || !strings.Contains(out, says) {
			t.Errorf("want %q, got %s", says, out)
		}
	}
}
