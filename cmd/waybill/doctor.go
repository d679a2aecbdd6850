package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"strings"
	"syscall"
	"time"

	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/stripe"
)

const checkTimeout = 20 * time.Second

type doctorCommand struct{ settings }

func (doctorCommand) Help() string {
	return "It takes the same flags and variables as serve, books nothing, and exits with 0 only if nothing failed."
}

// checkup prints a line for each finding.
type checkup struct{ failures int }

func (c *checkup) check(subject string, err error, good string) {
	if err == nil {
		fmt.Printf("ok    %-10s %s\n", subject, good)
		return
	}
	for problem := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Printf("FAIL  %-10s %s\n", subject, problem)
		c.failures++
	}
}

func (*checkup) note(applies bool, subject, text string) {
	if applies {
		fmt.Printf("note  %-10s %s\n", subject, text)
	}
}

func (d doctorCommand) Run(ctx context.Context) error {
	var c checkup
	config := engine.Config{Log: slog.New(slog.DiscardHandler)}
	clients, err := d.clients(config.Log)
	config.Providers = clients.providers()
	c.check("keys", err, map[bool]string{true: "all are live: real money moves", false: "all are for test mode"}[config.Providers.Live])
	if err = d.configure(&config); err == nil {
		_, err = engine.Assemble(config)
	}
	c.check("settings", err, "selling in "+config.Pricing.Currency)

	verifier, err := d.verifier(ctx, config.Log)
	if err == nil {
		err = within(ctx, verifier.Check)
	}
	c.check("identity", err, "tokens can be verified")
	good, err := d.inspect(ctx, config.Providers.Live)
	c.check("storage", err, good)
	if d.usesKafka() {
		c.check("kafka", d.kafka(&config).Check(), "a broker answers")
	}
	d.checkProviders(ctx, &c, clients)

	listener, err := net.Listen("tcp", d.Listen)
	if err == nil {
		listener.Close()
	}
	if errors.Is(err, syscall.EADDRINUSE) {
		c.note(true, "listen", d.Listen+" is in use; that is fine if it is your running server")
	} else {
		c.check("listen", err, d.Listen+" is free")
	}
	c.note(d.Markup == "", "markup", "there is no --markup, so card fees come out of your own pocket")
	c.note(d.NotifyURL == "", "notify", "there is no --notify-url, so agents learn of changes only by asking")
	if c.failures > 0 {
		return fmt.Errorf("%d to fix", c.failures)
	}
	return nil
}

func (d doctorCommand) checkProviders(ctx context.Context, c *checkup, clients clients) {
	if clients.stripe != nil {
		c.check("stripe", within(ctx, clients.stripe.Check), "the key is accepted")
		c.note(true, "stripe", "the webhook endpoint "+d.PublicURL+"/webhooks/stripe needs these events, and its secret shows only when one arrives: "+
			strings.Join(stripe.EventTypes, ", "))
	}
	if clients.duffel != nil {
		c.check("duffel", within(ctx, clients.duffel.Check), "the token is accepted")
		c.note(d.DuffelWebhookSecret == "", "duffel", "there is no --duffel-webhook-secret, so nobody hears of airlines' schedule changes")
	}
	if clients.liteapi != nil {
		c.check("liteapi", within(ctx, clients.liteapi.Check), "the key is accepted")
	}
	c.note(d.DuffelToken == "", "duffel", "there is no --duffel-token, so the flight tools are hidden")
	c.note(d.LiteAPIKey == "", "liteapi", "there is no --liteapi-key, so the hotel tools are hidden")
}

func within(ctx context.Context, check func(context.Context) error) error {
	ctx, stop := context.WithTimeout(ctx, checkTimeout)
	defer stop()
	return check(ctx)
}
