package faults_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waybill/waybill/internal/sandbox/faults"
)

func send(set *faults.Set, method, body string) *httptest.ResponseRecorder {
	mux, answer := http.NewServeMux(), httptest.NewRecorder()
	set.Mount(mux)
	mux.ServeHTTP(answer, httptest.NewRequest(method, "/sandbox/faults", strings.NewReader(body)))
	return answer
}

func TestFaultsApplyInOrderToTheirOwnOperation(t *testing.T) {
	set := faults.New()
	send(set, "POST", `{"op": "hotel.order", "effect": "error", "times": 2}`)
	send(set, "POST", `{"op": "hotel.order", "effect": "reject"}`)
	if got := set.Take(t.Context(), "flight.order"); got != faults.None {
		t.Errorf("another operation got %q", got)
	}
	for i, want := range []faults.Effect{faults.Error, faults.Error, faults.Reject, faults.None} {
		if got := set.Take(t.Context(), "hotel.order"); got != want {
			t.Errorf("operation %d got %q, want %q", i, got, want)
		}
	}
}

func TestDeleteClearsEveryFault(t *testing.T) {
	set := faults.New()
	added, cleared := send(set, "POST", `{"op": "hotel.order", "effect": "reject"}`), send(set, "DELETE", "")
	if got := set.Take(t.Context(), "hotel.order"); added.Code != 200 || cleared.Code != 200 || got != faults.None {
		t.Errorf("POST %d, DELETE %d, then %q", added.Code, cleared.Code, got)
	}
}

func TestADelayLastsUntilItOrTheCallerEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := faults.New()
		send(set, "POST", `{"op": "flight.search", "effect": "delay", "delay_ms": 2000, "times": 2}`)
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		for _, want := range []time.Duration{2 * time.Second, time.Second} {
			start := time.Now()
			if got := set.Take(ctx, "flight.search"); got != faults.None || time.Since(start) != want {
				t.Errorf("got %q after %s, want no effect after %s", got, time.Since(start), want)
			}
		}
	})
}

func TestABadFaultIsRefusedWithTheFix(t *testing.T) {
	for body, want := range map[string]string{
		`{"op": "train.order", "effect": "error"}`:              "flight.order",
		`{"op": "payment.webhook", "effect": "reject"}`:         "duplicate",
		`{"op": "hotel.order", "effect": "delay"}`:              "delay_ms",
		`{"op": "hotel.order", "effect": "error", "times": -1}`: "times",
		`{"operation": "hotel.order"}`:                          "such as",
	} {
		if got := send(faults.New(), "POST", body); got.Code != 400 || !strings.Contains(got.Body.String(), want) {
			t.Errorf("%s: got %d %s, want 400 naming %q", body, got.Code, got.Body, want)
		}
	}
}
