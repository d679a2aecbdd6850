// Package providerhttp is the HTTP plumbing of the supplier adapters: bounded answers, no
// redirects, no resending, and lanes that keep searches from harming bookings.
package providerhttp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/workers/ports"
)

const (
	maxAnswerBytes  = 32 << 20 // after decompression
	maxCodeBytes    = 64
	idleConnections = 64
	// idleTimeout is below most servers' own, so that an order rarely meets a closing connection.
	idleTimeout = 20 * time.Second
)

// Client talks to one supplier.
type Client struct {
	// Log is never nil.
	Log    *slog.Logger
	name   string
	header http.Header
	http   *http.Client
}

// New returns a client that sends header with every request.
func New(name string, header http.Header, log *slog.Logger) *Client {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	header.Set("Accept", "application/json")
	header.Set("Content-Type", "application/json")
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = idleConnections, idleTimeout
	return &Client{log, name, header, &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// BaseURL checks a configured address. A live key may travel only over https.
func BaseURL(text string, live bool) (string, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.ContainsAny(text, "?#"):
		return "", errors.New("is not a plain http or https address: leave it out to use the real service")
	case live && u.Scheme != "https":
		return "", errors.New("is not https, and the key is live: use a test key, or leave the URL out")
	}
	return strings.TrimRight(text, "/"), nil
}

// Request is one call.
type Request struct {
	// Op names it in errors.
	Op          string
	Method, URL string
	Body        any
	Timeout     time.Duration
	// Commits is set on a call that books or cancels, where a missing answer proves nothing.
	Commits bool
}

// Answer is a whole response, of any status.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

func (c *Client) send(ctx context.Context, r Request) (Answer, error) {
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = json.Marshal(r.Body, jsontext.AllowInvalidUTF8(true)); err != nil {
			return Answer{}, c.Unavailable(r, errors.New("the request cannot be written"))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(body))
	if err != nil {
		return Answer{}, c.Unavailable(r, err)
	}
	request.Header = c.header
	if r.Commits {
		request.GetBody = nil // without it net/http cannot send the body twice
	}
	response, err := c.http.Do(request)
	if err != nil {
		if err = errors.Unwrap(err); !connected.Load() { // unwrapped, it has no URL
			return Answer{}, c.Unavailable(r, err)
		}
		return Answer{}, c.Unsure(r, fmt.Errorf("no answer: %w", err))
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch {
	case err != nil:
		return Answer{}, c.Unsure(r, fmt.Errorf("the answer was cut short: %w", err))
	case len(content) > maxAnswerBytes:
		return Answer{}, c.Unsure(r, fmt.Errorf("the answer is over %d MiB", maxAnswerBytes>>20))
	}
	return Answer{response.StatusCode, response.Header, content}, nil
}

// Unavailable is the error for a call that certainly did nothing.
func (c *Client) Unavailable(r Request, cause error) error {
	return fmt.Errorf("%s %s: %w: %w", c.name, r.Op, ports.ErrUnavailable, cause)
}

// Unsure is the error for a call without a telling answer: unknown if it commits, and
// otherwise safe to retry.
func (c *Client) Unsure(r Request, cause error) error {
	if !r.Commits {
		return c.Unavailable(r, cause)
	}
	return fmt.Errorf("%s %s: outcome unknown: %w", c.name, r.Op, cause)
}

// Refusal is a final no.
func (c *Client) Refusal(reason ports.Reason, detail string) error {
	return &ports.Refusal{Reason: reason, Detail: c.name + ": " + detail}
}

// Decode reads JSON and reports whether it could. It gives no error, as that would quote the text.
func Decode(text []byte, into any) bool {
	return json.Unmarshal(text, into, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) == nil
}

// Code returns a supplier's error code or request id if it looks like one, and never free text.
func Code(text string) string {
	text = strings.Trim(text, `"`)
	if len(text) > maxCodeBytes || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '@' }) {
		return ""
	}
	return text
}

// TimeLeft is how long the supplier may work so that its answer arrives spare before ctx ends.
func TimeLeft(ctx context.Context, spare, least, most time.Duration) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return most
	}
	return min(most, max(least, time.Until(deadline)-spare))
}
