// Package liteapi sells hotel stays through LiteAPI v3.
package liteapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"time"

	"golang.org/x/time/rate"

	"github.com/waybill/waybill/internal/providerhttp"
)

const (
	realSearchURL = "https://api.liteapi.travel/v3.0"
	realBookURL   = "https://book.liteapi.travel/v3.0"
	callTimeout   = 30 * time.Second
	orderTimeout  = 60 * time.Second
	// serverTimeout replaces LiteAPI's own, which is four seconds on some calls.
	serverTimeout = "timeout=20"

	// Calls a second, and the share of them that searches may use.
	testLimit, liveLimit rate.Limit = 5, 250
	searchShare                     = 0.4
)

var keyShape = regexp.MustCompile(`^(sand|sandbox|prod)_[!-~]+$`)

// Config names a LiteAPI account.
type Config struct {
	Key string
	// URL is empty for the real service, or one base for both of its hosts, such as
	// http://127.0.0.1:9000/liteapi.
	URL string
	Log *slog.Logger
}

// Client implements ports.Hotels. It never retries: its caller does.
type Client struct {
	api                *providerhttp.Client
	searchURL, bookURL string
	live               bool
	searching, booking *providerhttp.Lane
}

// New checks the settings and calls nobody.
func New(config Config) (*Client, error) {
	mode := keyShape.FindStringSubmatch(config.Key)
	if mode == nil {
		return nil, errors.New("the LiteAPI key must start with sand_, sandbox_ or prod_ and have no spaces: copy the private key from LiteAPI's dashboard")
	}
	c := &Client{
		api:       providerhttp.New("liteapi", http.Header{"X-Api-Key": {config.Key}}, config.Log),
		searchURL: realSearchURL, bookURL: realBookURL, live: mode[1] == "prod",
	}
	searches, others := testLimit*searchShare, testLimit*(1-searchShare)
	if c.live {
		searches, others = liveLimit*searchShare, liveLimit*(1-searchShare)
	}
	if config.URL != "" {
		base, err := providerhttp.BaseURL(config.URL, c.live)
		if err != nil {
			return nil, fmt.Errorf("the LiteAPI URL %w", err)
		}
		c.searchURL, c.bookURL = base, base
		if !c.live {
			searches, others = rate.Inf, rate.Inf // a stand-in says with 429 if it has a limit
		}
	}
	c.searching, c.booking = c.api.Lane("searching", searches), c.api.Lane("booking", others)
	return c, nil
}

// Live reports whether the key books real rooms.
func (c *Client) Live() bool { return c.live }

// OrderTimeout is well over the ten seconds that a booking usually takes at most.
func (*Client) OrderTimeout() time.Duration { return orderTimeout }

// Check tests the key on both hosts, with reads.
func (c *Client) Check(ctx context.Context) error {
	for _, url := range []string{c.searchURL + "/data/currencies", c.bookURL + "/bookings?clientReference=waybill-doctor"} {
		_, err := call[struct{}](ctx, c, c.booking, request("check", http.MethodGet, url, nil))
		switch code := problemOf(err).code(); {
		case code == codeUnauthorized:
			return errors.New("the LiteAPI key is wrong or revoked: copy the private key from LiteAPI's dashboard")
		case err != nil && code != codeNoContent:
			return fmt.Errorf("%w: check the network and the LiteAPI URL", err)
		}
	}
	return nil
}

func request(op, method, url string, body any) providerhttp.Request {
	return providerhttp.Request{Op: op, Method: method, URL: url, Body: body, Timeout: callTimeout}
}

// envelope is every successful answer.
type envelope[T any] struct {
	Data T `json:"data"`
}

// call returns a whole answer. Any status can carry an error.
func call[T any](ctx context.Context, c *Client, lane *providerhttp.Lane, r providerhttp.Request) (body T, err error) {
	answer, err := lane.Do(ctx, r)
	if err != nil {
		return body, err
	}
	if answer.Status == http.StatusTooManyRequests {
		c.searching.Pause(answer.Reset())
	}
	if err := c.outcome(r, answer); err != nil {
		return body, err
	}
	if !providerhttp.Decode(answer.Body, &body) {
		return body, c.api.Unsure(r, errNotLiteAPI)
	}
	return body, nil
}
