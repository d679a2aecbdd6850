// Package stripe takes card payments through Stripe Checkout, on API 2023-10-16.
package stripe

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"time"

	api "github.com/stripe/stripe-go/v76"
	"github.com/stripe/stripe-go/v76/checkout/session"
	"github.com/stripe/stripe-go/v76/customer"
	"github.com/stripe/stripe-go/v76/paymentintent"
	"github.com/stripe/stripe-go/v76/refund"

	"github.com/waybill/waybill/internal/stripe/limits"
)

const (
	requestTimeout  = 30 * time.Second
	maxAnswerBytes  = 8 << 20
	idleConnections = 64
	pageSize        = 100

	// The metadata that marks Stripe's objects as ours.
	bookingTag = "waybill_booking_id"
	keyTag     = "waybill_key"
)

var keyShape = regexp.MustCompile(`^[sr]k_(test|live)_[!-~]+$`)

// Config names a Stripe account.
type Config struct {
	// Key is a secret or restricted key.
	Key string
	// URL is empty for the real service, or a base such as http://127.0.0.1:9000/stripe.
	URL string
	Log *slog.Logger
}

// Client implements ports.Payments. It never sleeps or retries: its caller does.
type Client struct {
	sessions  session.Client
	intents   paymentintent.Client
	refunds   refund.Client
	customers customer.Client
	live      bool
	log       *slog.Logger
}

// New checks the settings without calling Stripe.
func New(config Config) (*Client, error) {
	shape := keyShape.FindStringSubmatch(config.Key)
	if shape == nil {
		return nil, errors.New("the Stripe key must be a secret key (sk_test_…, sk_live_…) or a restricted key (rk_test_…, rk_live_…), without spaces")
	}
	c := &Client{live: shape[1] == "live", log: config.Log}
	if c.log == nil {
		c.log = slog.New(slog.DiscardHandler)
	}
	if config.URL == "" {
		config.URL = api.APIURL
	}
	base, err := url.Parse(config.URL)
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, errors.New("the Stripe URL must be empty, or a base such as http://127.0.0.1:9000/stripe")
	}
	if c.live && base.Scheme != "https" {
		return nil, errors.New("a live Stripe key is only sent over https: leave the Stripe URL empty, or use a test key")
	}
	backend := api.GetBackendWithConfig(api.APIBackend, &api.BackendConfig{
		URL:               &config.URL,
		HTTPClient:        newHTTPClient(),
		MaxNetworkRetries: new(int64(0)),
		EnableTelemetry:   new(false),
		LeveledLogger:     &api.LeveledLogger{Level: api.LevelNull}, // it would quote Stripe's answers
	})
	c.sessions = session.Client{B: backend, Key: config.Key}
	c.intents = paymentintent.Client{B: backend, Key: config.Key}
	c.customers = customer.Client{B: backend, Key: config.Key}
	c.refunds = refund.Client{B: backend, Key: config.Key}
	return c, nil
}

// Live reports whether the key moves real money.
func (c *Client) Live() bool { return c.live }

// Step is the smallest amount that can be charged in a currency, in its ISO minor units.
func (c *Client) Step(currency string) (int64, error) { return limits.Step(currency) }

// Check reports whether Stripe takes the key and lets it read what we use. It changes nothing,
// so it cannot tell whether a restricted key may also write.
func (c *Client) Check(ctx context.Context) error {
	one := api.ListParams{Context: ctx, Limit: new(int64(1))}
	sessions := c.sessions.List(&api.CheckoutSessionListParams{ListParams: one})
	err := sessions.Err()
	if err == nil && sessions.CheckoutSessionList().Data == nil {
		err = errors.New("not a list")
	}
	if err != nil {
		return advise(err, "Checkout Sessions")
	}
	const absent = "pi_waybill_check"
	_, err = c.intents.Get(absent, &api.PaymentIntentParams{Params: api.Params{Context: ctx}})
	if err != nil && !isMissing(err) {
		return advise(err, "PaymentIntents")
	}
	err = c.refunds.List(&api.RefundListParams{ListParams: one, PaymentIntent: new(absent)}).Err()
	if err != nil && !isMissing(err) {
		return advise(err, "Charges and Refunds")
	}
	return nil
}

func advise(err error, resource string) error {
	switch answerOf(err).HTTPStatusCode {
	case http.StatusUnauthorized:
		return errors.New("the Stripe key is wrong, expired or revoked: copy a current one from the API keys page of Stripe's dashboard")
	case http.StatusForbidden:
		return fmt.Errorf("the Stripe key may not use %[1]s: give it write access to %[1]s in Stripe's dashboard", resource)
	}
	return fmt.Errorf("no usable answer from Stripe (%s): check the Stripe URL, the network and status.stripe.com", describe(err))
}

func newHTTPClient() *http.Client {
	next := http.DefaultTransport.(*http.Transport).Clone()
	next.MaxIdleConnsPerHost = idleConnections
	return &http.Client{
		Transport:     transport{next},
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Del("X-Stripe-Client-User-Agent") // the library puts `uname -a` there
	if r.Method == http.MethodGet {
		r.Body = nil
	}
	// Otherwise net/http resends a write whose reply was lost, and a failure of the second try
	// would pass for proof that nothing was done.
	r.GetBody = nil
	response, err := t.next.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}
