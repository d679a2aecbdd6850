package tests

import (
	"os"
	"os/exec"
	"testing"

	"github.com/waybill/waybill/internal/testenv"
)

func python(t testing.TB) string {
	return testenv.Need(t, "WAYBILL_TEST_PYTHON", "this needs Python with the examples' libraries, which `make test-tools` installs")
}

// example runs a program as a user of the stack, and checks in the ledger that it booked once.
func (s *stack) example(environment []string, program string, args ...string) {
	cmd := exec.Command(program, args...)
	cmd.Env = append(append(os.Environ(), environment...), "WAYBILL_URL="+s.url, "WAYBILL_TOKEN="+s.user("u").token)
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%v: %s", err, out)
	}
	books := parse(s, s.get(s.sandbox+"/sandbox/ledger"))
	equal(s, "the payments", len(books.list("payments")), 1)
	equal(s, "the booking", books.text("orders.0.status")+" "+books.text("payments.0.status"), "confirmed captured")
}

func TestThePythonMCPClientBooks(t *testing.T) {
	t.Parallel()
	interpreter := python(t)
	dev(t).example(nil, interpreter, "../examples/python-mcp/book.py")
}

func TestTheTypeScriptMCPClientBooksOverHTTPAndStdio(t *testing.T) {
	t.Parallel()
	tsx := testenv.Need(t, "WAYBILL_TEST_TSX", "this needs Node.js with the example's packages, which `make test-tools` installs")
	dev(t).example(nil, tsx, "../examples/typescript-mcp/book.ts")
	dev(t).example(nil, tsx, "../examples/typescript-mcp/book.ts", binary)
}
