// Package notify posts booking changes to an agent runtime, signed as Standard Webhooks.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
)

const (
	bookingsAtOnce = 16
	postTimeout    = 15 * time.Second
	firstRetry     = 250 * time.Millisecond
	slowestRetry   = 30 * time.Second
	maxAnswerBytes = 64 << 10
)

// Sender delivers to one URL.
type Sender struct {
	url    string
	signer *standardwebhooks.Webhook
	client *http.Client
	log    *slog.Logger
}

// New takes a secret as Standard Webhooks writes them: whsec_ and base64.
func New(target, secret string, log *slog.Logger) (*Sender, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, errors.New("--notify-url needs --notify-secret, as whsec_ and base64: make one with `echo whsec_$(openssl rand -base64 32)`")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = bookingsAtOnce
	client := &http.Client{
		Transport: transport, Timeout: postTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Sender{target, signer, client, log}, nil
}

// Deliver returns when every announcement has had a 2xx, or ctx ends. Those of one booking go in order.
func (s *Sender) Deliver(ctx context.Context, list []projections.Announcement) error {
	byBooking := map[string][]projections.Announcement{}
	for _, a := range list {
		byBooking[a.BookingID] = append(byBooking[a.BookingID], a)
	}
	var sending errgroup.Group
	sending.SetLimit(bookingsAtOnce)
	for _, inOrder := range byBooking {
		sending.Go(func() error {
			for _, a := range inOrder {
				if err := s.insist(ctx, a); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return sending.Wait()
}

func (s *Sender) insist(ctx context.Context, a projections.Announcement) error {
	for wait := firstRetry; ; wait = min(2*wait, slowestRetry) {
		err := s.post(ctx, a)
		if err == nil || ctx.Err() != nil {
			return err
		}
		s.log.Warn("a notification was not delivered", "id", a.ID, "retry_in", wait, "error", err)
		eventlog.Pause(ctx, wait)
	}
}

func (s *Sender) post(ctx context.Context, a projections.Announcement) error {
	body, err := json.Marshal(a)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := s.signer.Sign(a.ID, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, a.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := s.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // without the URL, which may hold a secret
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // only so that the connection is kept
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP %d", response.StatusCode)
	}
	return nil
}
