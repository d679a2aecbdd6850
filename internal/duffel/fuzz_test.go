package duffel

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/waybill/waybill/domain/travel"
)

func FuzzAWebhookTellsOnlyWhatDuffelConfirms(f *testing.F) {
	client := against(f, routes{
		"GET /air/orders/ord_1": withData(orderJSON),
		"GET /air/orders/":      answer(404, failure("invalid_request_error", "not_found")),
	})
	f.Add(`{"type": "order.created", "data": {"object": {"id": "ord_1"}}}`, "t=1,v1=00")
	f.Add(`{"type": "`+scheduleChange+`", "data": {"object": {"id": "aic_1", "order_id": "ord_1"}}}`, "t=,v1")
	f.Add(`{"type": "order.creation_failed", "idempotency_key": "ord_/", "data": null}`, "")
	f.Fuzz(func(t *testing.T, body, header string) {
		deliver := func(header string) (status int, told string) {
			hook := must(NewWebhook(client, "secret",
				func(_ context.Context, bookingID string) error { told = bookingID; return nil },
				func(_ context.Context, bookingID, _, _ string, _ []travel.Slice) error { told = bookingID; return nil }))
			request, response := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
			request.Header.Set("X-Duffel-Signature", header)
			hook.ServeHTTP(response, request)
			return response.Code, told
		}
		if status, told := deliver(header); status != http.StatusBadRequest || told != "" {
			t.Errorf("unsigned, it gives %d and tells of %q", status, told)
		}
		if _, told := deliver(signature("secret", body, 0)); told != "" && told != "bkg_1" {
			t.Errorf("signed, it tells of %q", told)
		}
	})
}
