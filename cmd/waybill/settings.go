package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/auth"
	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/notify"
	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/projections"
)

// longestQuote is within the life of a Stripe Checkout Session.
const longestQuote = 23 * time.Hour

// settings are the flags of dev, serve and doctor.
type settings struct {
	Listen    string `group:"Server" default:"127.0.0.1:8080" help:"Address to listen on."`
	PublicURL string `group:"Server" name:"public-url" placeholder:"URL" help:"Where browsers and providers reach this server. Default: the listen address."`
	logFlags  `group:"Server"`

	storageFlags `group:"Storage"`
	clusterFlags `group:"Cluster"`
	authFlags    `group:"Identity"`

	Currency  string        `group:"Selling" default:"USD" help:"The currency that everything is sold in."`
	Markup    string        `group:"Selling" placeholder:"flight=3%+5,hotel=10%" help:"Your margin, inside every price. Default: none."`
	QuoteTTL  time.Duration `group:"Selling" name:"quote-ttl" default:"30m" help:"How long a traveler has to pay."`
	ReturnURL string        `group:"Selling" name:"return-url" placeholder:"URL" help:"Where checkout ends, with booking_id added. Default: the traveler's page."`

	ToolTimeout  map[string]time.Duration `group:"Calls" mapsep:"," placeholder:"flight_search=8s,…" help:"Time-outs that replace the tools' own."`
	RateLimit    int                      `group:"Calls" default:"600" help:"Calls a minute for each user on each worker; 0 is no limit."`
	NotifyURL    string                   `group:"Calls" name:"notify-url" placeholder:"URL" help:"Gets a signed POST for each change of a booking."`
	NotifySecret string                   `group:"Calls" placeholder:"whsec_…" help:"Signs those posts, as Standard Webhooks does."`

	searchFlags     `group:"Information"`
	productFlags    `group:"Your own tools"`
	monitoringFlags `group:"Monitoring"`

	providerFlags `group:"Providers (dev uses its sandbox instead)"`
}

type authFlags struct {
	AuthSecret   string `placeholder:"SECRET" help:"Verifies HS256 tokens; 32 bytes or more. dev generates one."`
	AuthJWKSURL  string `name:"auth-jwks-url" placeholder:"URL" help:"Verifies tokens with your identity provider's keys instead."`
	AuthIssuer   string `placeholder:"ISS" help:"The iss that tokens must have; required with --auth-jwks-url."`
	AuthAudience string `default:"waybill" help:"The aud that tokens must have."`
}

func (f authFlags) verifier(ctx context.Context, log *slog.Logger) (*auth.Verifier, error) {
	return auth.New(ctx, auth.Config{Secret: f.AuthSecret, JWKSURL: f.AuthJWKSURL, Issuer: f.AuthIssuer, Audience: f.AuthAudience, Log: log})
}

// days is a duration that may also be written in days, as 35d.
type days time.Duration

func (d *days) UnmarshalText(text []byte) error {
	count, inDays := strings.CutSuffix(string(text), "d")
	unit := time.Duration(1)
	if inDays {
		count, unit = count+"h", 24
	}
	parsed, err := time.ParseDuration(count)
	if *d = days(parsed * unit); err != nil || parsed <= 0 || parsed > 100*365*24*time.Hour/unit {
		return fmt.Errorf("%q is not a time such as 35d or 12h", text)
	}
	return nil
}

// configure fills what the flags alone decide, and reports every one that is wrong.
func (s settings) configure(c *engine.Config) error {
	c.QuoteTTL, c.ToolTimeouts, c.RateLimit = s.QuoteTTL, s.ToolTimeout, s.RateLimit
	c.Announcers = map[string]func(context.Context, []projections.Announcement) error{}
	var problems []error
	check := func(err error) { problems = append(problems, err) }
	var err error
	c.Pricing, err = s.pricing()
	check(err)
	if s.QuoteTTL < time.Second || s.QuoteTTL > longestQuote {
		check(fmt.Errorf("--quote-ttl is %s: it must be from 1s to %.0fh", s.QuoteTTL, longestQuote.Hours()))
	}
	if s.RateLimit < 0 {
		check(errors.New("--rate-limit is negative: give calls a minute, or 0 for no limit"))
	}
	check(s.checkPublicURL(c.Providers.Live))
	check(s.checkRole())
	check(s.checkSecrets(c.Providers.Live))
	if s.ReturnURL != "" {
		c.ReturnURL, err = webURL("--return-url", s.ReturnURL)
		check(err)
	}
	if s.NotifyURL != "" {
		_, err := webURL("--notify-url", s.NotifyURL)
		check(err)
		sender, err := notify.New(s.NotifyURL, s.NotifySecret, c.Log)
		check(err)
		c.Announcers["notify"] = sender.Deliver
	}
	return errors.Join(append(problems, s.configureSearch(c), s.configureProduct(c), s.configureMonitoring(c))...)
}

func (s settings) pricing() (pricing travel.Pricing, err error) {
	pricing.Currency = strings.ToUpper(strings.TrimSpace(s.Currency))
	if _, known := money.Digits(pricing.Currency); !known {
		return pricing, fmt.Errorf("--currency %q is not an ISO 4217 code such as USD or EUR", s.Currency)
	}
	if pricing.Step, err = limits.Step(pricing.Currency); err != nil {
		return pricing, fmt.Errorf("--currency: %w", err)
	}
	if pricing.Markup, err = travel.ParseMarkup(s.Markup, pricing.Currency); err != nil {
		return pricing, fmt.Errorf("--markup: %w", err)
	}
	return pricing, nil
}

func (s settings) checkPublicURL(live bool) error {
	if s.PublicURL == "" && (live || !isLoopback(s.Listen)) {
		return errors.New("--public-url is missing: travelers come back to it from checkout, so give this server's address, such as https://book.example.com")
	}
	if s.PublicURL == "" {
		return nil
	}
	parsed, err := webURL("--public-url", s.PublicURL)
	switch {
	case err != nil:
		return err
	case parsed.RawQuery != "" || parsed.Fragment != "":
		return errors.New("--public-url has a query or a fragment: give only scheme, host and path")
	case live && parsed.Scheme != "https":
		return errors.New("--public-url must be https with live keys: its links carry travelers' itineraries")
	}
	return nil
}

// sandboxSecret marks the default secrets of docker-compose.yml, which anybody can read.
const sandboxSecret = "insecure-sandbox"

func (s settings) checkSecrets(live bool) (err error) {
	masterKey, _ := base64.StdEncoding.DecodeString(s.MasterKey) // a malformed one is reported where it is used
	for _, secret := range [][2]string{
		{"--auth-secret", s.AuthSecret}, {"--master-key", string(masterKey)}, {"--database", s.Database},
		{"--stripe-webhook-secret", strings.Join(s.StripeWebhookSecret, ",")},
	} {
		if live && strings.Contains(secret[1], sandboxSecret) {
			err = errors.Join(err, fmt.Errorf("%s has the sandbox's public default: set your own before using live keys", secret[0]))
		}
	}
	return err
}

// webURL does not repeat the value, which may hold a secret.
func webURL(flag, value string) (*url.URL, error) {
	parsed, err := url.Parse(value)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("%s is not an http or https URL, such as https://example.com/path", flag)
	}
	return parsed, nil
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
