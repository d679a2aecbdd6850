package providerhttp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"github.com/waybill/waybill/workers/ports"
)

func order(url string) Request {
	return Request{Op: "order", Method: http.MethodPost, URL: url, Body: "x", Timeout: time.Minute, Commits: true}
}

func serve(t *testing.T, handle http.HandlerFunc) (*httptest.Server, *Lane) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server, New("test", http.Header{}, nil).Lane("test", rate.Inf)
}

func TestAnOrderOnADroppedConnectionIsNotSentAgain(t *testing.T) {
	var calls atomic.Int32
	server, lane := serve(t, func(http.ResponseWriter, *http.Request) {
		if calls.Add(1) == 2 { // on the reused connection, where net/http is readiest to resend
			panic(http.ErrAbortHandler)
		}
	})
	_, first := lane.Do(t.Context(), order(server.URL))
	if _, err := lane.Do(t.Context(), order(server.URL)); first != nil || err == nil || errors.Is(err, ports.ErrUnavailable) || calls.Load() != 2 {
		t.Errorf("got %v and %v from %d calls", first, err, calls.Load())
	}
}

func TestAnOrderThatFoundNoConnectionIsSafeToRetry(t *testing.T) {
	server, lane := serve(t, nil)
	server.Close()
	if _, err := lane.Do(t.Context(), order(server.URL)); !errors.Is(err, ports.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	server, lane := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		}
	})
	if answer, err := lane.Do(t.Context(), order(server.URL)); err != nil || answer.Status != http.StatusFound {
		t.Errorf("got HTTP %d, %v", answer.Status, err)
	}
}

func TestAnAnswerIsBounded(t *testing.T) {
	server, lane := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, maxAnswerBytes+1)) })
	if _, err := lane.Do(t.Context(), order(server.URL)); err == nil || !strings.Contains(err.Error(), "over 32 MiB") {
		t.Errorf("got %v", err)
	}
}

// inMemory answers without a network, so that tests can use a fake clock.
type inMemory struct {
	status, calls int
	header        http.Header
}

func (m *inMemory) RoundTrip(*http.Request) (*http.Response, error) {
	m.calls++
	return &http.Response{StatusCode: m.status, Header: m.header, Body: io.NopCloser(strings.NewReader(""))}, nil
}

func (m *inMemory) client() *Client {
	client := New("test", http.Header{}, nil)
	client.http.Transport = m
	return client
}

func send(ctx context.Context, lane *Lane) error {
	_, err := lane.Do(ctx, order("http://127.0.0.1/"))
	return err
}

func TestFailuresOpenOneLanesBreakerForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		supplier := &inMemory{status: http.StatusBadGateway}
		client := supplier.client()
		searching, booking := client.Lane("searching", rate.Inf), client.Lane("booking", rate.Inf)
		var err error
		for range 3 * failuresToOpen {
			err = send(t.Context(), searching)
		}
		if !errors.Is(err, ports.ErrUnavailable) || supplier.calls != failuresToOpen {
			t.Fatalf("got %v after %d calls", err, supplier.calls)
		}
		if err := send(t.Context(), booking); err != nil {
			t.Errorf("the other lane got %v", err)
		}
		time.Sleep(openFor + time.Second)
		if err := send(t.Context(), searching); err != nil {
			t.Errorf("later it got %v", err)
		}
	})
}

func TestA429HoldsTheLaneUntilTheResetByTheSuppliersClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		supplier := &inMemory{status: http.StatusTooManyRequests, header: http.Header{
			"Date": {"Tue, 01 Jan 2030 00:00:00 GMT"}, "Ratelimit-Reset": {"Tue, 01 Jan 2030 00:00:30 GMT"},
		}}
		lane, start := supplier.client().Lane("test", rate.Inf), time.Now()
		if first, second := send(t.Context(), lane), send(t.Context(), lane); first != nil || !errors.Is(second, ports.ErrUnavailable) || supplier.calls != 1 {
			t.Fatalf("got %v and %v from %d calls", first, second, supplier.calls)
		}
		time.Sleep(29 * time.Second)
		if err := send(t.Context(), lane); err != nil || time.Since(start) != 30*time.Second {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}

func TestALaneKeepsItsPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane, start := (&inMemory{status: http.StatusOK}).client().Lane("test", 2), time.Now()
		for range 7 {
			if err := send(t.Context(), lane); err != nil {
				t.Fatal(err)
			}
		}
		if took := time.Since(start); took != 3*time.Second {
			t.Errorf("seven calls took %s", took)
		}
	})
}
