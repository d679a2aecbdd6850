package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/waybill/waybill/internal/duffel"
	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/liteapi"
	"github.com/waybill/waybill/internal/stripe"
	"github.com/waybill/waybill/workers/process"
)

type providerFlags struct {
	StripeKey           string   `placeholder:"sk_…" help:"Stripe secret or restricted key."`
	StripeWebhookSecret []string `placeholder:"whsec_…" help:"Signing secret of the /webhooks/stripe endpoint. Give two while you rotate it."`
	StripeURL           string   `name:"stripe-url" placeholder:"URL" help:"Another Stripe, such as the sandbox's."`
	DuffelToken         string   `placeholder:"duffel_…" help:"Duffel read-write token. Without it there are no flight tools."`
	DuffelWebhookSecret string   `placeholder:"SECRET" help:"Secret of the /webhooks/duffel endpoint, for schedule changes."`
	DuffelURL           string   `name:"duffel-url" placeholder:"URL" help:"Another Duffel, such as the sandbox's."`
	LiteAPIKey          string   `name:"liteapi-key" placeholder:"KEY" help:"LiteAPI key. Without it there are no hotel tools."`
	LiteAPIURL          string   `name:"liteapi-url" placeholder:"URL" help:"Another LiteAPI, such as the sandbox's."`
}

// clients are the real providers. A supplier that was left out is nil.
type clients struct {
	stripe  *stripe.Client
	duffel  *duffel.Client
	liteapi *liteapi.Client
}

// clients calls nobody, and reports every flag that is wrong.
func (f providerFlags) clients(log *slog.Logger) (c clients, err error) {
	var problems []error
	modes := map[bool][]string{}
	check := func(flag string, live func() bool, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", flag, err))
		} else {
			modes[live()] = append(modes[live()], flag)
		}
	}
	if f.StripeKey == "" {
		problems = append(problems, errors.New("--stripe-key is missing: copy the secret key from Stripe's dashboard, or try `waybill dev`, which needs no keys"))
	} else {
		c.stripe, err = stripe.New(stripe.Config{Key: f.StripeKey, URL: f.StripeURL, Log: log})
		check("--stripe-key", c.stripe.Live, err)
	}
	if strings.Join(f.StripeWebhookSecret, "") == "" {
		problems = append(problems, errors.New("--stripe-webhook-secret is missing: add an endpoint for /webhooks/stripe in Stripe's dashboard, and copy its signing secret"))
	}
	if f.DuffelToken != "" {
		c.duffel, err = duffel.New(duffel.Config{Token: f.DuffelToken, URL: f.DuffelURL, Log: log})
		check("--duffel-token", c.duffel.Live, err)
	} else if f.DuffelWebhookSecret != "" {
		problems = append(problems, errors.New("--duffel-webhook-secret needs --duffel-token"))
	}
	if f.LiteAPIKey != "" {
		c.liteapi, err = liteapi.New(liteapi.Config{Key: f.LiteAPIKey, URL: f.LiteAPIURL, Log: log})
		check("--liteapi-key", c.liteapi.Live, err)
	}
	if len(modes) == 2 {
		problems = append(problems, fmt.Errorf("test and live keys are mixed, which would trade real money for test bookings or the reverse: live are %s, and test are %s",
			strings.Join(modes[true], " and "), strings.Join(modes[false], " and ")))
	}
	return c, errors.Join(problems...)
}

func (c clients) providers() (p engine.Providers) {
	if c.stripe != nil {
		p.Payments, p.Live = c.stripe, c.stripe.Live()
	}
	if c.duffel != nil {
		p.Flights = c.duffel
	}
	if c.liteapi != nil {
		p.Hotels = c.liteapi
	}
	return p
}

func (f providerFlags) mountWebhooks(mux *http.ServeMux, c clients, bookings *process.Process) error {
	payments, err := stripe.NewWebhook(c.stripe, f.StripeWebhookSecret, bookings.Prompt)
	if err != nil {
		return fmt.Errorf("--stripe-webhook-secret: %w", err)
	}
	mux.Handle("POST /webhooks/stripe", payments)
	if f.DuffelWebhookSecret == "" {
		return nil
	}
	flights, err := duffel.NewWebhook(c.duffel, f.DuffelWebhookSecret, bookings.Prompt, bookings.ScheduleChanged)
	if err != nil {
		return fmt.Errorf("--duffel-webhook-secret: %w", err)
	}
	mux.Handle("POST /webhooks/duffel", flights)
	return nil
}
