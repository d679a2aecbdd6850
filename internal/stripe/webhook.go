package stripe

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	api "github.com/stripe/stripe-go/v76"
	signing "github.com/stripe/stripe-go/v76/webhook"

	"github.com/waybill/waybill/workers/ports"
)

const maxEventBytes = 1 << 20

// EventTypes are the events that the webhook endpoint must be subscribed to.
var EventTypes = []string{
	"checkout.session.completed",
	"checkout.session.expired",
	"payment_intent.amount_capturable_updated",
	"payment_intent.canceled",
	"payment_intent.succeeded",
	"charge.dispute.created",
	"charge.refunded",
	"charge.refund.updated",
	"refund.updated",
	"refund.failed",
}

// NewWebhook returns the endpoint for Stripe's events. An event only prompts a read of its
// booking's payment, so order and repeats do not matter. Any of the secrets may have signed it.
func NewWebhook(client *Client, secrets []string, prompt ports.Prompt) (http.Handler, error) {
	if len(secrets) == 0 || slices.ContainsFunc(secrets, func(s string) bool { return s == "" || s != strings.TrimSpace(s) }) {
		return nil, errors.New("a Stripe webhook secret is empty or has spaces around it: use the endpoint's signing secret (whsec_…) from Stripe's dashboard")
	}
	return &webhook{client, slices.Clone(secrets), prompt}, nil
}

type webhook struct {
	client  *Client
	secrets []string
	prompt  ports.Prompt
}

// event is the little that is the same in every API version. The library's own type would
// refuse any version but its own.
type event struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Livemode bool   `json:"livemode"`
	Data     struct {
		Object json.RawMessage `json:"object"`
	} `json:"data"`
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxEventBytes))
	var e event
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		http.Error(w, "The event is over 1 MiB.", http.StatusRequestEntityTooLarge)
	case err != nil || !h.isSigned(body, r.Header.Get("Stripe-Signature")):
		http.Error(w, "The signature is wrong or more than five minutes off. Check the webhook secret and the clock.", http.StatusBadRequest)
	case json.Unmarshal(body, &e) != nil:
		http.Error(w, "The body is not a Stripe event.", http.StatusBadRequest)
	case !slices.Contains(EventTypes, e.Type):
		w.WriteHeader(http.StatusOK)
	case e.Livemode != h.client.live:
		h.client.log.Warn("Stripe event refused: the key and the webhook secret are of different modes", "event_id", e.ID, "livemode", e.Livemode)
		http.Error(w, "The event's mode is not the API key's. Use a key and a webhook secret that are both live or both test.", http.StatusBadRequest)
	default:
		if err := h.handle(r.Context(), e); err != nil {
			h.client.log.Warn("Stripe event not handled; Stripe will send it again", "event_id", e.ID, "type", e.Type, "error", err)
			http.Error(w, "The event was not handled. Send it again.", http.StatusServiceUnavailable)
		}
	}
}

func (h *webhook) isSigned(body []byte, header string) bool {
	// The library bounds a timestamp's age, but not how far ahead it may be.
	for part := range strings.SplitSeq(header, ",") {
		if text, ok := strings.CutPrefix(part, "t="); ok {
			if at, err := strconv.ParseInt(text, 10, 64); err != nil || at > time.Now().Add(signing.DefaultTolerance).Unix() {
				return false
			}
		}
	}
	return slices.ContainsFunc(h.secrets, func(secret string) bool { return signing.ValidatePayload(body, header, secret) == nil })
}

func (h *webhook) handle(ctx context.Context, e event) error {
	bookingID, err := h.bookingOf(ctx, e)
	if err != nil || bookingID == "" {
		return err
	}
	return h.prompt(ctx, bookingID)
}

// bookingOf is empty for another application's event.
func (h *webhook) bookingOf(ctx context.Context, e event) (string, error) {
	var object struct {
		Kind     string            `json:"object"`
		Metadata map[string]string `json:"metadata"`
		IntentID string            `json:"payment_intent"`
	}
	if json.Unmarshal(e.Data.Object, &object) != nil {
		return "", errors.New("stripe: the event's object is not in Stripe's format")
	}
	if id := object.Metadata[bookingTag]; id != "" || object.IntentID == "" || object.Kind == "checkout.session" {
		return id, nil
	}
	intent, err := h.client.intents.Get(object.IntentID, &api.PaymentIntentParams{Params: api.Params{Context: ctx}})
	if err != nil && !isMissing(err) {
		return "", outcome("read payment", err)
	}
	return intent.Metadata[bookingTag], nil
}
