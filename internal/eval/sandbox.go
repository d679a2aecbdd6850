package eval

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
)

const (
	settleWithin = 20 * time.Second
	lookEvery    = 20 * time.Millisecond
)

// Sandbox is a running `waybill dev`, and the token of the scenario's user.
type Sandbox struct {
	URL, Token string
	Log        eventlog.Store
	Keys       *eventlog.Keyring
}

func send(ctx context.Context, method, url, form string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(form))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return web.Do(request)
}

func (s Sandbox) pay(ctx context.Context, link string) error {
	response, err := send(ctx, http.MethodPost, link, "card=4242424242424242")
	if err != nil {
		return err
	}
	response.Body.Close()
	_, err = s.settledLedger(ctx)
	return err
}

// settledLedger waits while a payment is held, which is while orders are being placed.
func (s Sandbox) settledLedger(ctx context.Context) ([]string, error) {
	for deadline := time.Now().Add(settleWithin); ; eventlog.Pause(ctx, lookEvery) {
		entries, err := s.ledger(ctx)
		if err != nil || !slices.Contains(entries, "payment held") || time.Now().After(deadline) {
			return entries, err
		}
	}
}

// ledger leaves out expired payment links, which any edit of a trip may leave behind.
func (s Sandbox) ledger(ctx context.Context) (entries []string, err error) {
	response, err := send(ctx, http.MethodGet, s.URL+"/sandbox/ledger", "")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var books struct {
		Orders, Payments []struct{ Kind, Status string }
	}
	err = json.NewDecoder(response.Body).Decode(&books)
	for _, order := range books.Orders {
		entries = append(entries, order.Kind+" "+order.Status)
	}
	for _, payment := range books.Payments {
		if payment.Status != "expired" {
			entries = append(entries, "payment "+payment.Status)
		}
	}
	slices.Sort(entries)
	return entries, err
}
