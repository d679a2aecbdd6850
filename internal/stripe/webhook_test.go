package stripe_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v76/webhook"

	"github.com/waybill/waybill/internal/stripe"
)

const (
	ourSession = `{"object": "checkout.session", "metadata": {"waybill_booking_id": "bkg_1"}}`
	ourIntent  = `{"id": "pi_1", "object": "payment_intent", "metadata": {"waybill_booking_id": "bkg_1"}}`
	aDispute   = `{"object": "dispute", "metadata": {}, "payment_intent": "pi_1"}`
)

func eventOf(eventType, object string) string {
	return fmt.Sprintf(`{"id": "evt_1", "type": %q, "api_version": "2031-01-01.zinnia", "livemode": false, "data": {"object": %s}}`, eventType, object)
}

func signature(body, secret string, offset time.Duration) string {
	at := time.Now().Add(offset)
	return fmt.Sprintf("t=%d,v1=%x", at.Unix(), webhook.ComputeSignature(at, []byte(body), secret))
}

// deliver returns the status, followed by the bookings that were prompted.
func deliver(client *stripe.Client, body, signature string, promptErr error) string {
	var prompted string
	handler := must(stripe.NewWebhook(client, []string{"whsec_old", secret}, func(_ context.Context, bookingID string) error {
		prompted += " " + bookingID
		return promptErr
	}))
	request, answer := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Stripe-Signature", signature)
	handler.ServeHTTP(answer, request)
	return fmt.Sprint(answer.Code, prompted)
}

func TestOnlyAFreshSignatureByOneOfOurSecretsCounts(t *testing.T) {
	client, body := canned(t, 500, ""), eventOf("checkout.session.completed", ourSession)
	for name, c := range map[string]struct{ signature, want string }{
		"the current secret":  {signature(body, secret, 0), "200 bkg_1"},
		"the previous secret": {signature(body, "whsec_old", 0), "200 bkg_1"},
		"one of two":          {"v1=00ff," + signature(body, secret, 0), "200 bkg_1"},
		"a clock a bit ahead": {signature(body, secret, time.Minute), "200 bkg_1"},
		"none":                {"", "400"},
		"another secret":      {signature(body, "whsec_other", 0), "400"},
		"another body":        {signature(body+" ", secret, 0), "400"},
		"old":                 {signature(body, secret, -10*time.Minute), "400"},
		"from the future":     {signature(body, secret, 10*time.Minute), "400"},
	} {
		equal(t, name, deliver(client, body, c.signature, nil), c.want)
	}
}

func TestAnEmptySecretIsRefusedAtStart(t *testing.T) {
	for _, secrets := range [][]string{nil, {""}, {secret, " "}} {
		if _, err := stripe.NewWebhook(canned(t, 500, ""), secrets, nil); err == nil {
			t.Errorf("%q was accepted", secrets)
		}
	}
}

func TestAnEventIsAcknowledgedOnlyOnceNothingIsLeftToDo(t *testing.T) {
	down, completed, disputed := canned(t, 500, `{"error": {}}`), eventOf("checkout.session.completed", ourSession), eventOf("charge.dispute.created", aDispute)
	for name, c := range map[string]struct {
		stripe     *stripe.Client
		body, want string
	}{
		"our hold":                     {down, eventOf("payment_intent.amount_capturable_updated", ourIntent), "200 bkg_1"},
		"our dispute":                  {canned(t, 200, ourIntent), disputed, "200 bkg_1"},
		"a dispute while Stripe fails": {down, disputed, "503"},
		"another's dispute":            {canned(t, 200, `{"id": "pi_1"}`), disputed, "200"},
		"another account's dispute":    {canned(t, 404, `{"error": {"code": "resource_missing"}}`), disputed, "200"},
		"another's checkout":           {down, eventOf("checkout.session.completed", `{"object": "checkout.session", "payment_intent": "pi_1"}`), "200"},
		"a type we do not need":        {down, eventOf("charge.succeeded", ourIntent), "200"},
		"a thin event":                 {down, `{"object": "v2.core.event", "type": "v2.core.event_destination.ping", "created": "2030-01-01T00:00:00Z"}`, "200"},
		"the other mode":               {down, strings.Replace(completed, "false", "true", 1), "400"},
		"not JSON":                     {down, "<html>", "400"},
		"too large":                    {down, completed + strings.Repeat(" ", 1<<20), "413"},
	} {
		equal(t, name, deliver(c.stripe, c.body, signature(c.body, secret, 0), nil), c.want)
	}
	equal(t, "a prompt that fails", deliver(down, completed, signature(completed, secret, 0), errors.New("disk full")), "503 bkg_1")
}

func TestRecordedEventsAreUnderstood(t *testing.T) {
	paths := must(filepath.Glob("../../../shared/specs/stripe/*.json"))
	if len(paths) == 0 {
		t.Skip("there are no recorded events in ../shared/specs/stripe")
	}
	for _, path := range paths {
		name, theirs := filepath.Base(path), string(must(os.ReadFile(path)))
		equal(t, name+" as recorded", deliver(canned(t, 200, `{"id": "pi_1"}`), theirs, signature(theirs, secret, 0), nil), "200")

		ours, want := theirs, "200"
		if !strings.Contains(name, "dispute") { // Stripe does not copy a payment's metadata to its dispute
			ours = strings.ReplaceAll(theirs, `"metadata": {}`, `"metadata": {"waybill_booking_id": "bkg_1"}`)
		}
		if slices.ContainsFunc(stripe.EventTypes, func(eventType string) bool { return strings.HasPrefix(name, eventType+".") }) {
			want = "200 bkg_1"
		}
		equal(t, name+" as ours", deliver(canned(t, 200, ourIntent), ours, signature(ours, secret, 0), nil), want)
	}
}

func TestTheManualListsEveryEventType(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/payments.md")))
	for _, eventType := range stripe.EventTypes {
		equal(t, eventType, strings.Contains(manual, "`"+eventType+"`"), true)
	}
}
