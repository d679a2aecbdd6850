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
	"testing"
)

// table reads the rows, each "left | right", of a file in testdata/catalogue.
func table(t testing.TB, name string) (rows [][2]string) {
	text, err := os.ReadFile(filepath.Join("testdata", "catalogue", name))
	must(t, err)
	for line := range strings.Lines(string(text)) {
		if left, right, isRow := strings.Cut(strings.TrimSpace(line), " | "); isRow && line[0] != '#' {
			rows = append(rows, [2]string{left, right})
		}
	}
	return rows
}

// withCatalogue is a traveler who has these endpoint tools besides the built-in ones.
func withCatalogue(t testing.TB, rows [][2]string) agent {
	product := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"items":[]}`) }))
	t.Cleanup(product.Close)
	dir := t.TempDir()
	for _, row := range rows {
		domain, _, _ := strings.Cut(row[0], "_")
		must(t, os.WriteFile(filepath.Join(dir, row[0]+".yaml"), fmt.Appendf(nil, `{name: %s, description: %q, domain: %s, method: GET, url: %q,
			roles: [traveler], side_effects: read, parameters: {type: object, properties: {id: {type: string}, limit: {type: integer}}}}`,
			row[0], row[1], domain, product.URL+"/"+row[0]), 0o600))
	}
	return dev(t, "--tools", dir, "--log-level", "warn").user("u")
}

func TestFindToolsHasTheRightToolInItsTopFive(t *testing.T) {
	t.Parallel()
	a := withCatalogue(t, table(t, "tools.txt"))
	for set, floor := range map[string]int{"tuning": 69, "held-out": 73} {
		t.Run(set, func(t *testing.T) {
			requests, hits := table(t, set+".txt"), 0
			for _, request := range requests {
				found := names(a.ok("find_tools", `{"query":%q}`, request[1]).list("tools"))
				if slices.Contains(found, request[0]) {
					hits++
				} else if set == "tuning" {
					t.Logf("missed %s for %q: %s", request[0], request[1], found)
				}
			}
			t.Logf("%d of %d", hits, len(requests))
			if hits < floor {
				t.Errorf("want at least %d", floor)
			}
		})
	}
}

func BenchmarkCatalogue(b *testing.B) {
	rows := table(b, "tools.txt")
	for _, size := range []int{10, len(rows)} {
		a := withCatalogue(b, rows[:size])
		client := &http.Client{Transport: bearer(a.token)}
		for _, route := range [][4]string{
			{"call", http.MethodPost, "/v1/tools/jobs_get", `{"id":"7"}`},
			{"list", http.MethodGet, "/v1/tools", ""},
			{"find", http.MethodPost, "/v1/tools/find_tools", `{"query":"who still owes me money"}`},
		} {
			b.Run(fmt.Sprintf("%s/endpoints=%d", route[0], size), func(b *testing.B) {
				for b.Loop() {
					request, err := http.NewRequest(route[1], a.url+route[2], strings.NewReader(route[3]))
					must(b, err)
					response, err := client.Do(request)
					must(b, err)
					_, err = io.Copy(io.Discard, response.Body)
					response.Body.Close()
					must(b, err)
					equal(b, "the status", response.StatusCode, http.StatusOK)
				}
			})
		}
	}
}
