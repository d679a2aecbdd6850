package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/internal/sandbox/duffeldoor"
	"github.com/waybill/waybill/internal/sandbox/liteapidoor"
	"github.com/waybill/waybill/internal/sandbox/stripedoor"
)

type sandboxCommand struct {
	Listen        string `default:"127.0.0.1:9000" help:"Address to listen on. The sandbox asks for no credentials."`
	PublicURL     string `name:"public-url" placeholder:"URL" help:"Where browsers reach the payment page. Default: the listen address."`
	Data          string `default:"waybill-sandbox" placeholder:"DIR" help:"The folder of the ledger. Default: ./waybill-sandbox."`
	WebhookURL    string `name:"webhook-url" placeholder:"URL" help:"Where to send Stripe's events: the server's /webhooks/stripe."`
	WebhookSecret string `placeholder:"whsec_…" help:"Signs them: the server's --stripe-webhook-secret."`
	logFlags
}

func (c sandboxCommand) Run(ctx context.Context) (err error) {
	if c.WebhookURL != "" {
		if _, err := webURL("--webhook-url", c.WebhookURL); err != nil {
			return err
		}
		if c.WebhookSecret == "" {
			return errors.New("--webhook-url needs --webhook-secret, the same as the server's --stripe-webhook-secret")
		}
	}
	s, err := listen(c.Listen, c.PublicURL, c.logger())
	if err != nil {
		return err
	}
	defer s.closeInto(&err)
	if err := os.MkdirAll(c.Data, 0o700); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	world, err := sandbox.Open(ctx, sandbox.Config{Dir: c.Data, PublicURL: s.url, Log: s.log})
	if err != nil {
		return err
	}
	s.undo.add(world.Close)

	mux := http.NewServeMux()
	world.Mount(mux)
	for prefix, door := range map[string]http.Handler{
		"/stripe":  stripedoor.New(world.Cards(), stripedoor.Config{WebhookURL: c.WebhookURL, WebhookSecret: c.WebhookSecret, Log: s.log}),
		"/duffel":  duffeldoor.New(world),
		"/liteapi": liteapidoor.New(world),
	} {
		mux.Handle(prefix+"/", http.StripPrefix(prefix, door))
	}
	for _, check := range []string{"GET /healthz", "GET /readyz"} {
		mux.HandleFunc(check, func(http.ResponseWriter, *http.Request) {})
	}
	s.serve(mux)
	fmt.Printf(`The sandbox is serving at %[1]s. Point waybill serve at it with:

  --stripe-url %[1]s/stripe --stripe-key sk_test_sandbox
  --duffel-url %[1]s/duffel --duffel-token duffel_test_sandbox
  --liteapi-url %[1]s/liteapi --liteapi-key sand_sandbox
  --open-meteo-url %[1]s/open-meteo --frankfurter-url %[1]s/frankfurter

`, s.url)
	return s.wait(ctx)
}
