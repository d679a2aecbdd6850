package tests

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. No test depends on how long something takes.
const patience = 90 * time.Second

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "waybill-tests-")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "waybill")
	build := exec.Command("go", slices.Concat([]string{"build", "-o", binary}, buildFlags, []string{"../cmd/waybill"})...)
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	code := m.Run()
	os.RemoveAll(dir)
	os.Exit(code)
}

// command runs waybill without the settings of whoever runs the tests.
func command(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "WAYBILL_") })
	return cmd
}

// run returns a command's output and whether it exited with 0.
func run(t testing.TB, args ...string) (string, bool) {
	out, err := command(t, args...).CombinedOutput()
	return string(out), err == nil
}

// process is a server that can be killed and started again.
type process struct {
	t      testing.TB
	url    string
	args   []string
	cmd    *exec.Cmd
	exited chan struct{}
	output output
}

type output struct {
	mu sync.Mutex
	bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.Buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.Buffer.String()
}

var lastPort atomic.Int32

// freeAddress counts up below the ephemeral range, so that nobody takes the port before the
// server does or while it restarts.
func freeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 10000+(os.Getpid()*211+int(lastPort.Add(1)))%20000)
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
}

// launch starts a server without waiting for it.
func launch(t testing.TB, address string, args ...string) *process {
	p := &process{t: t, url: "http://" + address, args: append(slices.Clone(args), "--listen", address)}
	p.launch()
	t.Cleanup(func() {
		p.kill()
		out := p.output.String()
		if strings.Contains(out, "DATA RACE") || strings.Contains(out, "panicked") || strings.Contains(out, "panic:") {
			t.Errorf("waybill %s raced or panicked", args[0])
		}
		if t.Failed() {
			t.Logf("waybill %s logged:\n%s", args[0], troubles(out))
		}
	})
	return p
}

func (p *process) launch() {
	cmd, exited := command(p.t, p.args...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = struct{ io.Writer }{&p.output}, struct{ io.Writer }{&p.output}
	must(p.t, cmd.Start())
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		close(exited)
	}()
	p.cmd, p.exited = cmd, exited
}

func (p *process) ready() *process {
	p.t.Helper()
	eventually(p.t, "waybill "+p.args[0]+" to be ready", func() bool {
		select {
		case <-p.exited:
			p.t.Fatalf("waybill %s exited", p.args[0])
		default:
		}
		response, err := web.Get(p.url + "/readyz")
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
	return p
}

func (p *process) signal(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
}

func (p *process) kill() {
	p.signal(os.Kill)
	<-p.exited
}

// stop shuts the server down gracefully.
func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	<-p.exited
	if !p.cmd.ProcessState.Success() {
		p.t.Errorf("waybill %s ended with %s", p.args[0], p.cmd.ProcessState)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// troubles are the last lines of a server's output, less its greeting and routine logs.
func troubles(output string) string {
	if at := strings.Index(output, "DATA RACE"); at >= 0 {
		return output[at:min(len(output), at+6000)]
	}
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "waybill:") && !strings.HasPrefix(line, "panic") && !strings.Contains(line, `"level":"WARN"`) && !strings.Contains(line, `"level":"ERROR"`)
	})
	return strings.Join(lines[max(0, len(lines)-8):], "\n")
}
