package duffel

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/travel"
)

func signature(secret, body string, age time.Duration) string {
	at, mac := time.Now().Add(-age).Unix(), hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%d.%s", at, body)
	return fmt.Sprintf("t=%d,v1=%x", at, mac.Sum(nil))
}

func TestWebhook(t *testing.T) {
	client := against(t, routes{
		"POST /air/orders":           answer(202, `{"data": {}}`),
		"GET /air/orders/ord_1":      withData(orderJSON),
		"GET /air/orders/ord_theirs": withData(`{"id": "ord_theirs", "metadata": {"other": 1}}`),
		"GET /air/orders/ord_none":   answer(404, failure("invalid_request_error", "not_found")),
		"GET /air/orders/ord_down":   answer(500, ""),
	})
	if _, err := client.Order(t.Context(), orderRequest(t, client)); err == nil {
		t.Fatal("the order is decided")
	}
	event := func(kind, object string) string {
		return `{"id": "wev_1", "type": "` + kind + `", "data": {"object": {` + object + `}}}`
	}
	created := event("order.created", `"id": "ord_1"`)
	for name, c := range map[string]struct {
		body, header string
		callback     error
		status       int
		told         string
	}{
		"created":          {body: created, status: 200, told: "bkg_1"},
		"named by its key": {body: `{"type": "order.created", "idempotency_key": "ord_1"}`, status: 200, told: "bkg_1"},
		"failed":           {body: event("order.creation_failed", `"offer_id": "off_1"`), status: 200, told: "bkg_1"},
		"changed":          {body: event(scheduleChange, `"id": "aic_1", "order_id": "ord_1"`), status: 200, told: "bkg_1 item_1 aic_1 ZZ104"},
		"not stored":       {body: created, callback: errors.New("disk full"), status: 503, told: "bkg_1"},
		"Duffel is down":   {body: event("order.created", `"id": "ord_down"`), status: 503},
		"another's order":  {body: event(scheduleChange, `"id": "ord_theirs"`), status: 200},
		"another's offer":  {body: event("order.creation_failed", `"offer_id": "off_2"`), status: 200},
		"no such order":    {body: event("order.created", `"id": "ord_none"`), status: 200},
		"ping":             {body: event("ping.triggered", ""), status: 200},
		"wrong secret":     {body: created, header: signature("other", created, 0), status: 400},
		"other body":       {body: created, header: signature("secret", created+" ", 0), status: 400},
		"old":              {body: created, header: signature("secret", created, 6*time.Minute), status: 400},
		"ahead":            {body: created, header: signature("secret", created, -6*time.Minute), status: 400},
		"not JSON":         {body: "<html>", status: 400},
		"too large":        {body: strings.Repeat(" ", maxEventBytes) + created, status: 413},
	} {
		var told string
		hook := must(NewWebhook(client, "secret",
			func(_ context.Context, bookingID string) error { told = bookingID; return c.callback },
			func(_ context.Context, bookingID, itemID, changeID string, slices []travel.Slice) error {
				told = strings.Join([]string{bookingID, itemID, changeID, slices[0].First().Number}, " ")
				return c.callback
			}))
		request, response := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body)), httptest.NewRecorder()
		if request.Header.Set("X-Duffel-Signature", c.header); c.header == "" {
			request.Header.Set("X-Duffel-Signature", signature("secret", c.body, 0))
		}
		if hook.ServeHTTP(response, request); response.Code != c.status || told != c.told {
			t.Errorf("%s: HTTP %d and told %q, want %d and %q", name, response.Code, told, c.status, c.told)
		}
	}
	if _, err := NewWebhook(client, "", nil, nil); err == nil {
		t.Error("an empty secret is accepted")
	}
}
