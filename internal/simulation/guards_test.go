package simulation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// guard is a line of the product, what takes its place, and the promises that should then break.
type guard struct{ name, file, line, without, breaks string }

var guards = []guard{
	{
		"expected revision", "internal/eventlog/aggregates.go", "a.store.Append(ctx, a.prefix+id, f.Revision, stored)",
		"a.store.Append(ctx, a.prefix+id, func() int64 { all, _ := a.store.Read(ctx, a.prefix+id, 0); return int64(len(all)) }(), stored)",
		noDoubleEffect,
	},
	{"key check", "workers/tools/once.go", "case !found:", "case !found || true:", noDoubleEffect},
	{"look-up before giving up", "domain/booking/outcomes.go", "case !step.At.Before(item.GiveUpAt) && (fault == nil || d.now.After(d.captureBy())):",
		"case !d.now.Before(item.GiveUpAt):", everythingSettles},
	{"no second send of an order", "domain/booking/outcomes.go", "case fault.Verdict == Unknown:",
		"case fault.Verdict == Unknown && func() bool { fault.Verdict = Retryable; return false }():", noDoubleEffect},
	{"deadline check", "domain/booking/settle.go", " || !b.Payment.AuthorizedAt.Before(b.Deadline)", "", moneyMatches},
	{"ownership", "workers/tools/trips/book_status.go", "b.User != call.Caller.User", "false", nobodyElse},
}

// mutate returns the path of an overlay in which the guard is gone.
func (g guard) mutate(t *testing.T) string {
	path, err := filepath.Abs(filepath.Join("..", "..", g.file))
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(path)
	if count := strings.Count(string(source), g.line); err != nil || count != 1 {
		t.Fatalf("%s has %q %d times (%v): update the guard", g.file, g.line, count, err)
	}
	dir := t.TempDir()
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: filepath.Join(dir, "mutant.go")}}) // only strings
	for name, content := range map[string]string{"mutant.go": strings.Replace(string(source), g.line, g.without, 1), "overlay.json": string(overlay)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "overlay.json")
}

// Each mutant is a build of its own, so without WAYBILL_SOAK this only checks that the mutations still apply.
func TestTakingOutAGuardBreaksAPromise(t *testing.T) {
	for _, g := range guards {
		t.Run(g.name, func(t *testing.T) {
			overlay := g.mutate(t)
			if os.Getenv("WAYBILL_SOAK") == "" {
				return
			}
			cmd := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-count=1", "-run", "PromisesHold", ".")
			cmd.Env = append(os.Environ(), "WAYBILL_SIM_BOOKINGS=10000", "WAYBILL_SIM_FIRST_SEED=1", "WAYBILL_SIM_SEED=", "WAYBILL_SIM_SECONDS=")
			out, _ := cmd.CombinedOutput() // it should fail
			caught := regexp.MustCompile(`BROKEN "` + g.breaks + `".*\n.*`).Find(out)
			if caught == nil {
				t.Fatalf("the simulation did not report %q:\n%.3000s", g.breaks, out)
			}
			t.Logf("%s", caught)
		})
	}
}
