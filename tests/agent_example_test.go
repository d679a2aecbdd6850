package tests

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheAgentsSDKBooksWithAScriptedModel(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), python(t), "../examples/python-agent/agent.py")
	s := dev(t)
	cmd.Env = append(os.Environ(), "WAYBILL_URL="+s.url, "WAYBILL_TOKEN="+s.user("u").token,
		"WAYBILL_MODEL_URL="+scriptedModel(t, goodAgent(t)), "WAYBILL_MODEL=scripted", "WAYBILL_MODEL_KEY=model-key")
	var complaints output
	cmd.Stderr = &complaints
	keyboard, err := cmd.StdinPipe()
	must(t, err)
	screen, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	replies := bufio.NewScanner(screen)
	say := func(message string) string {
		fmt.Fprintln(keyboard, message)
		if !replies.Scan() {
			t.Fatalf("the agent ended (%v): %s", cmd.Wait(), &complaints)
		}
		return replies.Text()
	}

	_, link, _ := strings.Cut(say("Book me London to Lisbon and send me the payment link."), "Pay at ")
	s.pay(link, goodCard)
	contains(t, say("I have paid."), "You are booked")
	keyboard.Close()
	must(t, cmd.Wait())
	books := parse(t, s.get(s.sandbox+"/sandbox/ledger"))
	equal(t, "the orders", len(books.list("orders")), 1)
	equal(t, "the booking", books.text("orders.0.status")+" "+books.text("payments.0.status"), "confirmed captured")
}

// The lock file covers the built-in tools too, and a harmless change to those is no fault here.
func TestTheExampleToolsDrawNoNote(t *testing.T) {
	t.Parallel()
	dir, err := filepath.Abs("../examples/tools")
	must(t, err)
	if out, passed := run(t, "tools", "check", "--tools", dir); !passed || strings.Contains(out, "jobs_") || strings.Contains(out, "warning") {
		t.Errorf("run `waybill tools check --tools examples/tools --update` if the change is meant: %s", out)
	}
}
