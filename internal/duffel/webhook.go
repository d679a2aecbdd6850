package duffel

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

const (
	maxEventBytes  = 1 << 20
	clockTolerance = 5 * time.Minute
	scheduleChange = "order.airline_initiated_change_detected"
)

// EventTypes are the events that the webhook must be subscribed to.
var EventTypes = []string{"order.created", "order.creation_failed", scheduleChange}

// Changed is told an order's flights as they are now. A repeated event has the same changeID.
type Changed = func(ctx context.Context, bookingID, itemID, changeID string, slices []travel.Slice) error

// NewWebhook returns the endpoint for Duffel's events. It believes only which order an event
// names, and reads that order.
func NewWebhook(client *Client, secret string, prompt ports.Prompt, changed Changed) (http.Handler, error) {
	if secret == "" || secret != strings.TrimSpace(secret) {
		return nil, errors.New("the Duffel webhook secret is empty or has spaces around it: use the secret that Duffel showed when the webhook was made")
	}
	return &webhook{client, []byte(secret), prompt, changed}, nil
}

type webhook struct {
	client  *Client
	secret  []byte
	prompt  ports.Prompt
	changed Changed
}

type event struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Key  string `json:"idempotency_key"`
	Data struct {
		ID     string `json:"id"`
		Object struct {
			ID      string `json:"id"`
			OrderID string `json:"order_id"`
			OfferID string `json:"offer_id"`
		} `json:"object"`
	} `json:"data"`
}

// names finds an id by its prefix, as events differ in where they put it.
func (e event) names(prefix string) string {
	for _, id := range []string{e.Data.Object.OrderID, e.Data.Object.OfferID, e.Data.Object.ID, e.Data.ID, e.Key} {
		if strings.HasPrefix(id, prefix) {
			return id
		}
	}
	return ""
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxEventBytes))
	var e event
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		http.Error(w, "The event is over 1 MiB.", http.StatusRequestEntityTooLarge)
	case err != nil || !h.isSigned(body, r.Header.Get("X-Duffel-Signature")):
		http.Error(w, "The signature is wrong or more than five minutes off. Check the webhook secret and the clock.", http.StatusBadRequest)
	case !providerhttp.Decode(body, &e):
		http.Error(w, "The body is not a Duffel event.", http.StatusBadRequest)
	case slices.Contains(EventTypes, e.Type):
		if err := h.handle(r.Context(), e); err != nil {
			h.client.api.Log.Warn("Duffel event not handled; Duffel will send it again", "event_id", providerhttp.Code(e.ID), "type", e.Type, "error", err)
			http.Error(w, "The event was not handled. Send it again.", http.StatusServiceUnavailable)
		}
	}
}

func (h *webhook) isSigned(body []byte, header string) bool {
	parts := map[string]string{}
	for part := range strings.SplitSeq(header, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		parts[name] = value
	}
	seconds, err := strconv.ParseInt(parts["t"], 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > clockTolerance {
		return false
	}
	mac := hmac.New(sha256.New, h.secret)
	mac.Write([]byte(parts["t"] + "."))
	mac.Write(body)
	signature, err := hex.DecodeString(parts["v1"])
	return err == nil && hmac.Equal(signature, mac.Sum(nil))
}

func (h *webhook) handle(ctx context.Context, e event) error {
	orderID := e.names("ord_")
	if orderID == "" || e.Type == "order.creation_failed" {
		// With no order to read, only the process that sent it knows the booking.
		if bookingID, sent := h.client.bookingByOffer.GetIfPresent(e.names("off_")); sent {
			return h.prompt(ctx, bookingID)
		}
		return nil
	}
	order, err := h.client.readOrder(ctx, orderID)
	switch {
	case err != nil && codeOf(err) != "not_found":
		return err
	case order.Tags.BookingID == "":
		return nil
	case e.Type != scheduleChange:
		return h.prompt(ctx, order.Tags.BookingID)
	}
	var wire []wireSlice
	decoded := providerhttp.Decode(order.Slices, &wire)
	itinerary, ok := readSlices(wire)
	if !decoded || !ok {
		return errors.New("duffel: the changed flights cannot be read")
	}
	return h.changed(ctx, order.Tags.BookingID, order.Tags.ItemID, cmp.Or(e.names("aic_"), e.ID), itinerary)
}
