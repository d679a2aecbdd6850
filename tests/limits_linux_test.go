package tests

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func (p *process) limit(resource int, value uint64) {
	p.t.Helper()
	var limit unix.Rlimit
	must(p.t, unix.Prlimit(p.cmd.Process.Pid, resource, nil, &limit))
	limit.Cur = min(value, limit.Max)
	must(p.t, unix.Prlimit(p.cmd.Process.Pid, resource, &limit, nil))
}

// megabytes reads a line of the kernel's account of the process, such as VmRSS.
func (p *process) megabytes(name string) uint64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	must(p.t, err)
	kilobytes, err := strconv.ParseUint(string(regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(status)[1]), 10, 64)
	must(p.t, err)
	return kilobytes >> 10
}

// A limit on the size of files stands in for the disk, since mounting a small one needs privileges.
func TestAFullDiskRefusesWritesAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := wire(t)
	c, server := s.crowd(6), s.servers[0]
	for _, thenKill := range []bool{false, true} {
		c.progress()
		server.limit(unix.RLIMIT_FSIZE, 1)
		refusal := s.user("u").call("trip", `{"upsert_travelers":%s}`, solo)
		equal(t, "whether "+refusal.String()+" may be repeated", refusal.text("error.retryable"), "true")
		time.Sleep(faultLasts / 2)
		if server.limit(unix.RLIMIT_FSIZE, unix.RLIM_INFINITY); thenKill {
			s.crash()
		}
	}
	c.auditMostlyConfirmed()
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

// send returns all that the server says before it hangs up, which it must do by itself.
func (s *stack) send(request io.Reader) string {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	if err != nil {
		s.Error(err)
		return ""
	}
	defer conn.Close()
	go func() { _, _ = io.Copy(conn, request) }() // the server may hang up first
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	answer, err := io.ReadAll(conn)
	if os.IsTimeout(err) {
		s.Error("the server kept the connection open")
	}
	return string(answer)
}

func TestSlowClientsAndBadBodiesAreRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	s := dev(t)
	u, server := s.user("u"), s.servers[0]
	u.flight()
	if len(buildFlags) == 0 { // the race detector needs many times the memory
		server.limit(unix.RLIMIT_DATA, (server.megabytes("VmData")+256)<<20)
	}
	var bomb bytes.Buffer
	zipper := gzip.NewWriter(&bomb)
	_, err := io.CopyN(zipper, endless(' '), 64<<20)
	must(t, err)
	must(t, zipper.Close())
	nested := strings.Repeat(`{"a":`, 40_000) + "1" + strings.Repeat("}", 40_000)

	var clients sync.WaitGroup
	for _, path := range []string{"/v1/tools/trip", "/mcp"} {
		head := "POST " + path + " HTTP/1.1\r\nHost: " + strings.TrimPrefix(s.url, "http://") + "\r\nConnection: close\r\nAuthorization: Bearer " + u.token +
			"\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
		body := func(length int, text string) string {
			return fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", head, length, text)
		}
		for name, bad := range map[string]struct {
			start string
			rest  io.Reader
		}{
			"headers that stall":      {head, http.NoBody},
			"a body that stalls":      {body(1<<30, "{"), http.NoBody},
			"headers that never end":  {head + "X: ", endless('x')},
			"a body that never ends":  {body(1<<30, ""), endless(' ')},
			"a body nested very deep": {body(len(nested), nested), http.NoBody},
			"a compressed body":       {strings.Replace(body(bomb.Len(), bomb.String()), "\r\n", "\r\nContent-Encoding: gzip\r\n", 1), http.NoBody},
		} {
			for range 20 {
				clients.Go(func() {
					answer := s.send(io.MultiReader(strings.NewReader(bad.start), bad.rest))
					// A client that is still sending, or has not finished asking, may get no answer at all.
					if unheard := answer == "" && (bad.rest != http.NoBody || bad.start == head); !unheard && !strings.HasPrefix(answer, "HTTP/1.1 4") {
						t.Errorf("%s to %s got %.200q", name, path, answer)
					}
				})
			}
		}
	}
	u.flightAndHotel().payUntil("confirmed")
	clients.Wait()
	u.flight()
	t.Logf("the server peaked at %d MB", server.megabytes("VmHWM"))
}

func TestAHungSupplierHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	s := dev(t, "--tool-timeout", "flight_search=10m")
	u := s.user("u")
	s.fault("flight.search", "delay", `"delay_ms":3600000`, `"times":1000000`)
	const hung = 1000
	search := fmt.Sprintf(dayOfSearch, day(60))
	var sent sync.WaitGroup
	answered := make(chan struct{}, hung)
	for range hung {
		sent.Add(1)
		go func() {
			sent.Done()
			_, _ = u.client.Call(t.Context(), "flight_search", search) // it ends with the test
			answered <- struct{}{}
		}()
	}
	sent.Wait()
	eventually(t, "the searches to hang", func() bool {
		count, _ := strconv.Atoi(regexp.MustCompile(`go_goroutines (\d+)`).FindStringSubmatch(s.get(s.url + "/metrics"))[1])
		return count > 3*hung
	})
	u.book(u.trip(u.hotel())).payUntil("confirmed")
	equal(t, "the searches that were answered", len(answered), 0)
}
