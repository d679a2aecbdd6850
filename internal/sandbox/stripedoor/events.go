package stripedoor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/stripe/stripe-go/v76/webhook"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/sandbox/cards"
)

const (
	// eventVersion is newer than the API's, as on an endpoint made in Stripe's dashboard.
	eventVersion    = "2026-04-22.dahlia"
	idleConnections = 64
	maxAnswerBytes  = 4096
)

func newWebhookClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// deliver sends a change's events in any order. A retry repeats them all, under the same ids.
func (d *Door) deliver(ctx context.Context, change cards.Change, s *cards.Session) error {
	events := d.events(change, s)
	rand.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	var failures error
	for _, event := range events {
		failures = errors.Join(failures, d.post(ctx, encode(event)))
	}
	return failures
}

func (d *Door) events(change cards.Change, s *cards.Session) (events []object) {
	add := func(subject object, types ...string) {
		for _, eventType := range types {
			events = append(events, object{
				"object": "event", "id": fmt.Sprintf("%s_%d_%s_%d", s.Name("evt_"), s.Version, change, len(events)), "type": eventType,
				"api_version": eventVersion, "livemode": false, "created": d.world.Now().Unix(), "data": object{"object": subject},
			})
		}
	}
	switch change {
	case cards.Declined:
		add(intentObject(s, false), "payment_intent.payment_failed")
		add(chargeObject(s), "charge.failed")
	case cards.Authorized:
		add(d.sessionObject(s), "checkout.session.completed")
		add(intentObject(s, false), "payment_intent.amount_capturable_updated")
		add(chargeObject(s), "charge.succeeded")
	case cards.Expired, cards.TimedOut:
		add(d.sessionObject(s), "checkout.session.expired")
	case cards.Captured:
		add(intentObject(s, false), "payment_intent.succeeded")
		add(chargeObject(s), "charge.captured")
		if uncaptured(s).Minor > 0 {
			add(chargeObject(s), "charge.refunded")
		}
	case cards.Released, cards.Lapsed:
		add(intentObject(s, false), "payment_intent.canceled")
		add(chargeObject(s), "charge.refunded")
		if s.Lapsed {
			add(chargeObject(s), "charge.expired")
		}
	case cards.Refunded:
		add(refundObject(s, s.Refunds[len(s.Refunds)-1]), "refund.created")
		add(chargeObject(s), "charge.refunded")
	case cards.RefundsSettled:
		for _, refund := range s.Refunds {
			add(refundObject(s, refund), "charge.refund.updated", "refund.updated")
			if refund.State == payment.RefundFailed {
				add(refundObject(s, refund), "refund.failed")
			}
		}
	case cards.Disputed:
		add(disputeObject(s), "charge.dispute.created", "charge.dispute.funds_withdrawn")
	}
	return events
}

// post signs by the wall clock, whatever the sandbox's says, because the receiver reads that one.
func (d *Door) post(ctx context.Context, event []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.config.WebhookURL, bytes.NewReader(event))
	if err != nil {
		return err
	}
	now := time.Now()
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("Stripe-Signature", fmt.Sprintf("t=%d,v1=%x", now.Unix(), webhook.ComputeSignature(now, event, d.config.WebhookSecret)))
	response, err := d.webhooks.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // only so that the connection is reused
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook endpoint answered %d", response.StatusCode)
	}
	return nil
}
