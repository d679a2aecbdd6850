// Package duffel sells flights through Duffel's API v2.
package duffel

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/waybill/waybill/internal/providerhttp"
)

const (
	realURL      = "https://api.duffel.com"
	callTimeout  = 30 * time.Second
	orderTimeout = 130 * time.Second
	pageSize     = "200"
	maxPages     = 10
	remembered   = 10_000
	// One part in reservedPart of the rate limit is kept for bookings.
	reservedPart = 4
	// Filling the fare cache stops once one part in sparePart of any allowance is used.
	sparePart = 2
)

var tokenShape = regexp.MustCompile(`^duffel_(test|live)_[!-~]+$`)

// Config names a Duffel account.
type Config struct {
	// Token is a read-write access token.
	Token string
	// URL is empty for the real service, or a base such as http://127.0.0.1:9000/duffel.
	URL string
	Log *slog.Logger
}

// Client implements ports.Flights. It never retries: its caller does.
type Client struct {
	api  *providerhttp.Client
	url  string
	live bool
	// Duffel limits offer requests apart. Reading offers and seats draws on the same
	// allowance as bookings do.
	searching, filling, browsing, booking *providerhttp.Lane

	// Duffel cannot be asked which offer requests are booked, nor whose order failed.
	bookedRequests *otter.Cache[string, struct{}]
	bookingByOffer *otter.Cache[string, string]
}

// New checks the settings and calls nobody.
func New(config Config) (*Client, error) {
	mode := tokenShape.FindStringSubmatch(config.Token)
	if mode == nil {
		return nil, errors.New("the Duffel token must start with duffel_test_ or duffel_live_ and have no spaces: copy it from Duffel's dashboard, under Developers")
	}
	c := &Client{
		api: providerhttp.New("duffel", http.Header{"Authorization": {"Bearer " + config.Token}, "Duffel-Version": {"v2"}}, config.Log),
		url: realURL, live: mode[1] == "live",
		bookedRequests: otter.Must(&otter.Options[string, struct{}]{MaximumSize: remembered}),
		bookingByOffer: otter.Must(&otter.Options[string, string]{MaximumSize: remembered}),
	}
	if config.URL != "" {
		var err error
		if c.url, err = providerhttp.BaseURL(config.URL, c.live); err != nil {
			return nil, fmt.Errorf("the Duffel URL %w", err)
		}
	}
	c.searching, c.browsing, c.booking = c.api.Lane("searching", rate.Inf), c.api.Lane("browsing", rate.Inf), c.api.Lane("booking", rate.Inf)
	c.filling = c.api.Lane("filling", rate.Inf)
	return c, nil
}

// Live reports whether the token books real flights.
func (c *Client) Live() bool { return c.live }

// OrderTimeout allows for airlines, which can take two minutes.
func (*Client) OrderTimeout() time.Duration { return orderTimeout }

// Check tests the token with an empty search, which Duffel refuses as invalid only if the token may write.
func (c *Client) Check(ctx context.Context) error {
	r := c.request("check", http.MethodPost, "/air/offer_requests", struct{}{})
	answer, err := c.searching.Do(ctx, r)
	_, fromDuffel := readProblem(answer)
	switch {
	case err != nil:
		return fmt.Errorf("%w: check the network and the Duffel URL", err)
	case answer.Status == http.StatusUnauthorized:
		return errors.New("the Duffel token is wrong, expired or revoked: make a new one in Duffel's dashboard, under Developers")
	case answer.Status == http.StatusForbidden && fromDuffel:
		return errors.New("the Duffel token may not search or book: make one with read-write scope in Duffel's dashboard")
	case answer.Status == http.StatusUnprocessableEntity && fromDuffel, answer.Status == http.StatusBadRequest && fromDuffel:
		return nil
	}
	return fmt.Errorf("the Duffel URL answered HTTP %d: check it, or try again later", answer.Status)
}

func (c *Client) request(op, method, path string, data any) providerhttp.Request {
	r := providerhttp.Request{Op: op, Method: method, URL: c.url + path, Timeout: callTimeout}
	if data != nil {
		r.Body = map[string]any{"data": data}
	}
	return r
}

// envelope is every successful answer.
type envelope[T any] struct {
	Data *T `json:"data"`
	Meta struct {
		After string `json:"after"`
	} `json:"meta"`
}

// call returns an answer's data, and the cursor of the next page if there is one.
func call[T any](ctx context.Context, c *Client, lane *providerhttp.Lane, r providerhttp.Request) (data T, after string, err error) {
	answer, err := lane.Do(ctx, r)
	if err != nil {
		return data, "", err
	}
	c.heedLimit(lane, answer)
	if answer.Status != http.StatusOK && answer.Status != http.StatusCreated {
		return data, "", c.outcome(r, answer)
	}
	var body envelope[T]
	if !providerhttp.Decode(answer.Body, &body) || body.Data == nil {
		return data, "", c.api.Unsure(r, errNotDuffel)
	}
	return *body.Data, body.Meta.After, nil
}

// heedLimit stops a lane that has nothing left, and stops searches while the shared allowance is low.
func (c *Client) heedLimit(lane *providerhttp.Lane, answer providerhttp.Answer) {
	limit, _ := strconv.Atoi(answer.Header.Get("Ratelimit-Limit"))
	remaining, err := strconv.Atoi(answer.Header.Get("Ratelimit-Remaining"))
	if answer.Status == http.StatusTooManyRequests {
		remaining = 0
	} else if err != nil {
		return
	}
	if remaining == 0 {
		lane.Pause(answer.Reset())
	}
	if remaining <= limit-limit/sparePart {
		c.filling.Pause(answer.Reset())
	}
	if lane != c.searching && lane != c.filling && remaining <= limit/reservedPart {
		c.searching.Pause(answer.Reset())
		c.browsing.Pause(answer.Reset())
	}
}
