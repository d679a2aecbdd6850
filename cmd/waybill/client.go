package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/waybill/waybill/internal/auth"
	"github.com/waybill/waybill/internal/gateway"
	"github.com/waybill/waybill/toolbus"
)

type tokenCommand struct {
	User         string   `required:"" placeholder:"ID" help:"The user's id. It is stored unsealed, so use an opaque one."`
	Role         []string `env:"WAYBILL_TOKEN_ROLE" placeholder:"ROLE" help:"traveler (the default), operator, or another role. Repeat it for several."`
	Channel      string   `help:"The channel that the user is on."`
	TTL          days     `name:"ttl" default:"1d" help:"How long the token lasts."`
	AuthSecret   string   `placeholder:"SECRET" help:"The server's secret. Default: the one that dev generated in the data folder."`
	AuthAudience string   `default:"waybill" help:"The server's audience."`
	dataFlag
}

func (c tokenCommand) Run() (err error) {
	if c.AuthSecret == "" {
		c.AuthSecret, err = c.secret(authSecretFile, false)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no secret to sign with: give --auth-secret, or the --data folder of a `waybill dev` (looked in %s)", c.Data)
	} else if err != nil {
		return err
	}
	token, err := auth.Sign(c.AuthSecret, c.AuthAudience, toolbus.Caller{User: c.User, Roles: c.Role, Channel: c.Channel}, time.Duration(c.TTL))
	if err == nil {
		fmt.Println(token)
	}
	return err
}

type serverFlags struct {
	URL   string `name:"url" default:"http://127.0.0.1:8080" help:"The server."`
	Token string `required:"" placeholder:"JWT" help:"A bearer token, from waybill dev or waybill token."`
}

type callCommand struct {
	Tool      string `arg:"" env:"-" help:"The tool's name, such as flight_search."`
	Arguments string `arg:"" env:"-" optional:"" name:"json" help:"Its arguments as a JSON object, or - to read them from standard input."`
	serverFlags
	IdempotencyKey string `env:"-" placeholder:"KEY" help:"Makes the call safe to repeat."`
	ConversationID string `name:"conversation-id" placeholder:"ID" help:"Groups the call with others in the call records."`
}

func (callCommand) Help() string {
	return "It prints the result as JSON, and exits with 0 only if its status is ok.\n\n" +
		`    waybill call hotel_search '{"destination":{"city_name":"Rome","country_code":"IT"},"checkin":"2030-05-01","checkout":"2030-05-04"}'`
}

func (c callCommand) Run(ctx context.Context) (err error) {
	arguments := []byte(c.Arguments)
	if c.Arguments == "-" {
		if arguments, err = io.ReadAll(io.LimitReader(os.Stdin, toolbus.MaxArgumentBytes+1)); err != nil {
			return err
		}
	}
	result, err := toolbus.NewClient(toolbus.NewHTTP(c.URL), c.Token).Call(ctx, c.Tool, arguments,
		toolbus.WithIdempotencyKey(c.IdempotencyKey), toolbus.WithConversationID(c.ConversationID))
	if err != nil {
		return err
	}
	if err := printJSON(os.Stdout, result); err != nil || result.Status == toolbus.StatusOK {
		return err
	}
	return errReported
}

type mcpCommand struct{ serverFlags }

func (c mcpCommand) Run(ctx context.Context) error { return gateway.ServeStdio(ctx, c.URL, c.Token) }
