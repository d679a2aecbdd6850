package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waybill/waybill/internal/auth"
	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/toolbus"
)

const (
	devUser      = "dev"
	devTokenLife = 30 * 24 * time.Hour
)

type devCommand struct {
	settings
	Sample bool `help:"Fill the console by running scripted conversations."`
}

func (c devCommand) Run(ctx context.Context) (err error) {
	if !isLoopback(c.Listen) {
		return fmt.Errorf("dev listens on loopback only, because its sandbox controls need no token: use --listen 127.0.0.1:PORT, or serve for %s", c.Listen)
	}
	if c.Role != roleAll {
		return errors.New("dev is one process with its own sandbox: for --role, run `waybill serve` against `waybill sandbox`")
	}
	s, err := listen(c.Listen, c.PublicURL, c.logger())
	if err != nil {
		return err
	}
	defer s.closeInto(&err)
	if _, err := c.start(ctx, s); err != nil {
		return err
	}
	if err := c.greet(s.url); err != nil {
		return err
	}
	if c.Sample {
		if err := c.runSample(ctx, s.url); err != nil && ctx.Err() == nil {
			return fmt.Errorf("--sample: %w", err)
		}
	}
	return s.wait(ctx)
}

// start serves on s, and keeps the secrets that it generates in c.
func (c *devCommand) start(ctx context.Context, s *server) (config engine.Config, err error) {
	config = engine.Config{Metrics: newMetrics(), Log: s.log}
	if err := c.claim(&s.undo); err != nil {
		return config, err
	}
	if c.Database != "" && c.MasterKey == "" {
		c.MasterKey, err = c.secret(masterKeyFile, true)
	}
	if err == nil && c.AuthSecret == "" && c.AuthJWKSURL == "" {
		c.AuthSecret, err = c.secret(authSecretFile, true)
	}
	if err == nil && c.NotifyURL != "" && c.NotifySecret == "" {
		c.NotifySecret, err = c.secret(notifySecretFile, true)
		c.NotifySecret = "whsec_" + c.NotifySecret
	}
	if err != nil {
		return config, err
	}
	config.Verifier, err = c.verifier(ctx, s.log)
	if err := errors.Join(err, c.configure(&config)); err != nil {
		return config, err
	}
	if config.Storage, err = c.open(ctx, &s.undo); err != nil {
		return config, err
	}
	world, err := sandbox.Open(ctx, sandbox.Config{Dir: c.Data, PublicURL: s.url, Log: s.log})
	if err != nil {
		return config, err
	}
	s.undo.add(world.Close)
	useSandbox(&config, world)
	e, err := s.startEngine(ctx, c.settings, config)
	if err != nil {
		return config, err
	}
	world.OnPayment(e.Process.Prompt)
	world.Mount(e.Mux)
	s.serve(e.Mux)
	return config, nil
}

func useSandbox(config *engine.Config, world *sandbox.World) {
	config.Providers = engine.Providers{Flights: world.Flights(), Hotels: world.Hotels(), Payments: world.Payments()}
	useSandboxForSearch(config, world)
}

func (c devCommand) token(user string, roles ...string) (string, error) {
	return auth.Sign(c.AuthSecret, c.AuthAudience, toolbus.Caller{User: user, Roles: roles}, devTokenLife)
}

func (c devCommand) greet(url string) (err error) {
	token, console := "<a token from your identity provider>", url+"/console"
	if c.AuthSecret != "" {
		if token, err = c.token(devUser); err != nil {
			return err
		}
		owner, err := c.token(devUser, toolbus.RoleTraveler, toolbus.RoleAnalyst, toolbus.RoleOperator, toolbus.RoleApprover)
		if err != nil {
			return err
		}
		console += "/login?token=" + owner
	}
	fmt.Printf(`waybill is serving at %[1]s, with its data in %[2]s.
Flights, hotels and payments are a sandbox: pay with card 4242 4242 4242 4242.

Call a tool from another shell:

  export WAYBILL_URL=%[1]s
  export WAYBILL_TOKEN=%[3]s
  waybill call flight_search '{"search":{"origin":"CDG","destination":"JFK","departure_date":"%[4]s"}}'

Or give an MCP client these settings:

  {"mcpServers": {"waybill": {"type": "http", "url": "%[1]s/mcp",
    "headers": {"Authorization": "Bearer %[3]s"}}}}

Watch the calls and answer approvals in the console. Keep this link from the agent:

  %[5]s

`, url, c.Data, token, time.Now().AddDate(0, 1, 0).Format(time.DateOnly), console)
	if c.NotifyURL != "" {
		fmt.Printf("Notifications are signed with --notify-secret, or else with whsec_ and the contents of %s in the data folder.\n\n", notifySecretFile)
	}
	if c.StripeKey+c.DuffelToken+c.LiteAPIKey != "" {
		fmt.Print("The provider keys that are set are not used: run `waybill serve` for those.\n\n")
	}
	return nil
}
