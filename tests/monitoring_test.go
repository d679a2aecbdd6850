package tests

import (
	"bufio"
	"encoding/csv"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/toolbus"
)

// analyse runs a command on the stack's storage, and returns its standard output.
func (s *stack) analyse(args ...string) string {
	s.Helper()
	cmd := command(s, append(args, s.storage()...)...)
	var problems strings.Builder
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%v: %v: %s", args, err, &problems)
	}
	return string(out)
}

func (s *stack) storage() []string {
	if s.database != "" {
		return []string{"--database", s.database}
	}
	return []string{"--data", s.data}
}

func (s *stack) awaitRecord(callID string) {
	s.Helper()
	eventually(s, "the call's record", func() bool { return strings.Contains(s.analyse("replay", "--calls"), callID) })
}

func TestReplayShowsWhatHappenedAndNothingPersonal(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		o := u.flightAndHotel()
		unpaid := time.Now().Format(time.RFC3339Nano)
		o.payUntil("confirmed")
		const formula = "=HYPERLINK(1)"
		last, err := s.user("other").client.Call(s.Context(), formula, `{"user_intent":"=1+1"}`, toolbus.WithConversationID("-2+3"))
		must(s, err)
		s.awaitRecord(last.CallID)

		search := parse(s, s.analyse("replay", "--tool", "flight_search", "--user", "u", "--format", "jsonl"))
		equal(s, "the search", search.text("tool")+" "+search.text("status")+" "+search.text("arguments.search.destination"), "flight_search ok JFK")
		events, calls := s.analyse("replay", "--format", "jsonl"), s.analyse("replay", "--calls", "--format", "jsonl")
		contains(s, events, "booking.Opened", "trip.")
		lacks(s, events+calls, "@example", "1990-", "=1+1", u.token)
		lacks(s, s.analyse("replay", "--stream", o.id), "trip.")
		equal(s, "the future's events", s.analyse("replay", "--since", "2999-01-01", "--format", "jsonl"), "")
		equal(s, "the booking then", parse(s, s.analyse("replay", "--booking", o.id, "--at", unpaid)).text("status"), "awaiting_payment")
		equal(s, "the booking now", parse(s, s.analyse("replay", "--booking", o.id)).text("status"), "confirmed")

		sheet, err := csv.NewReader(strings.NewReader(s.analyse("replay", "--calls", "--user", "other", "--format", "csv"))).ReadAll()
		must(s, err)
		equal(s, "the tool and the conversation", sheet[1][3]+sheet[1][10], "'"+formula+"'-2+3")
	})
}

func TestAnAnalystsFlagIsNeverIgnored(t *testing.T) {
	t.Parallel()
	for args, says := range map[string]string{
		"replay --booking b --until 1d":   "takes only --at",
		"replay --booking b --format csv": "prints JSON",
		"replay --since 7d --until 14d":   "--since must be earlier",
		"report --period 90m":             "whole hours",
	} {
		if out, ok := run(t, strings.Fields(args)...); ok || !strings.Contains(out, says) {
			t.Errorf("%s: want %q, got %s", args, says, out)
		}
	}
}

func TestReplayFollowsARunningServer(t *testing.T) {
	t.Parallel()
	s := dev(t)
	cmd := command(t, "replay", "--calls", "--follow", "--data", s.data)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	lines := bufio.NewScanner(out)
	lines.Scan() // the heading
	for range 2 {
		id := s.user("u").call("trips_list", `{}`).text("call_id")
		lines.Scan()
		contains(t, lines.Text(), id)
	}
	must(t, cmd.Process.Signal(os.Interrupt))
	must(t, cmd.Wait())
}

func TestARebuiltProjectionEqualsTheLiveOne(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		u.flightAndHotel().payUntil("confirmed")
		u.flightAndHotel()
		trips := u.call("trips_list", `{}`)
		s.awaitRecord(trips.text("call_id"))
		report := func() string { return s.analyse("report", "--format", "json", "--until", day(2)) }
		live := report()
		contains(s, live, `"tool": "hotel_search"`)
		args := []string{"rebuild"}
		if s.database != "" {
			args = append(args, "--master-key", masterKey)
		}
		for range 2 {
			contains(s, s.analyse(args...), "Rebuilt index", "Rebuilt calls")
			equal(s, "the report", report(), live)
		}
		equal(s, "the trips", u.ok("trips_list", `{}`).text("trips"), trips.text("result.trips"))
		u.flightAndHotel().payUntil("confirmed")
		equal(s, "the trips after another", len(u.ok("trips_list", `{}`).list("trips")), 3)
	})
}

const duckDB = `import duckdb, json, sys
rows = duckdb.execute("""SELECT tool, count(*) AS calls, count(code) AS failed, count(empty_reason) AS empty, sum(credits) AS credits,
  quantile_cont(duration_us, 0.5) / 1000 AS p50_ms, quantile_cont(duration_us, 0.95) / 1000 AS p95_ms, quantile_cont(duration_us, 0.99) / 1000 AS p99_ms
  FROM read_parquet(?) GROUP BY tool""", [sys.argv[1]])
names = [column[0] for column in rows.description]
print(json.dumps({row[0]: dict(zip(names, row)) for row in rows.fetchall()}))`

func TestTheReportAgreesWithDuckDB(t *testing.T) {
	t.Parallel()
	interpreter, s := python(t), dev(t, "--sample")
	eventually(t, "the sample", func() bool { return strings.Contains(s.servers[0].output.String(), "sample conversations") })
	s.servers[0].stop()
	file := filepath.Join(t.TempDir(), "calls.parquet")
	must(t, os.WriteFile(file, []byte(s.analyse("replay", "--calls", "--format", "parquet")), 0o600))
	out, err := exec.Command(interpreter, "-c", duckDB, file).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	theirs, tools := parse(t, string(out)), parse(t, s.analyse("report", "--format", "json")).list("tools")
	equal(t, "the tools", len(tools), 7)
	for _, ours := range tools {
		for figure, tolerance := range map[string]float64{"calls": 0, "failed": 0, "empty": 0, "credits": 0, "p50_ms": 0.01, "p95_ms": 0.01, "p99_ms": 0.01} {
			if got, want := ours.number(figure), theirs.at(ours.text("tool")).number(figure); math.Abs(got-want) > tolerance*want {
				t.Errorf("%s of %s is %v, and %v in DuckDB", figure, ours.text("tool"), got, want)
			}
		}
	}
	contains(t, s.analyse("report"), "confirmed", "loop:")
	contains(t, s.analyse("report", "--format", "html"), "<h2>Findings</h2>")
}

func TestAlertsAndTheDashboardUseMetricsThatExist(t *testing.T) {
	t.Parallel()
	if out, err := exec.Command(program(t, "promtool"), "test", "rules", "../deploy/prometheus/alerts.test.yml").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s := cluster(t)
	s.user("u").refused("UNKNOWN_TOOL", "made_up_by_a_caller", `{}`)
	var metrics string
	for _, server := range s.servers {
		metrics += s.get(server.url + "/metrics")
	}
	lacks(t, metrics, "made_up_by_a_caller")
	for _, file := range []string{"prometheus/alerts.rules.yml", "grafana/dashboards/waybill.json"} {
		text, err := os.ReadFile("../deploy/" + file)
		must(t, err)
		for _, name := range regexp.MustCompile(`\b(waybill|process)_\w+`).FindAllString(string(text), -1) {
			if !regexp.MustCompile(`(?m)^` + name + `[ {]`).MatchString(metrics) {
				t.Errorf("%s uses %s, which no node reports", file, name)
			}
		}
	}
}

func TestPersonalTextInTheWrongFieldStaysSealed(t *testing.T) {
	t.Parallel()
	s := dev(t)
	u := s.user("u")
	u.call("trip", `{"trip_id":"lastname@example.com"}`)
	u.call("book", `{"status":{"booking_id":"Lastname PX7654321"}}`)
	u.call("hotel_search", `{"destination":{"city_name":"12 Lastname Road","country_code":"GB"},"checkin":%q,"checkout":%q,"adults":1}`, day(9), day(10))
	s.awaitRecord(u.call("flight_search", `{"search":{"origin":"CDG","destination":"LASTNAME","departure_date":"1988-04-12"}}`).text("call_id"))
	records := s.analyse("replay", "--calls", "--format", "jsonl")
	lacks(t, strings.ToLower(records), "lastname", "1988")
	contains(t, records, `"origin":"CDG"`, `"country_code":"GB"`)
}
