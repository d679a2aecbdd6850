// Command waybill is the booking engine, its sandbox, and the tools to operate them.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is set by `make dist`.
var version = "dev"

type commands struct {
	Demo    demoCommand    `cmd:"" group:"Try" help:"Book a flight and a hotel in a throwaway sandbox, showing each call and event."`
	Dev     devCommand     `cmd:"" group:"Try" help:"Serve on loopback with the sandbox built in and secrets generated. It calls no outside host."`
	Sandbox sandboxCommand `cmd:"" group:"Try" help:"Serve the sandbox alone, as Stripe under /stripe, Duffel under /duffel and LiteAPI under /liteapi."`

	Token tokenCommand `cmd:"" group:"Call" help:"Print a signed token for a user."`
	Call  callCommand  `cmd:"" group:"Call" help:"Make one tool call on a running server."`
	MCP   mcpCommand   `cmd:"" group:"Call" name:"mcp" help:"Speak MCP on standard input and output, relaying to a running server."`

	Serve   serveCommand   `cmd:"" group:"Operate" help:"Serve with real providers."`
	Doctor  doctorCommand  `cmd:"" group:"Operate" help:"Check the settings and credentials of serve, and say how to fix them."`
	Migrate migrateCommand `cmd:"" group:"Operate" help:"Copy an embedded data folder into the cluster stores, and verify the copy."`

	dataCommands
	searchCommands
	productCommands
	monitoringCommands

	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

// errReported ends a command that has already said what went wrong.
var errReported = errors.New("reported")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	parser := kong.Must(&commands{},
		kong.Name("waybill"),
		kong.Description("A booking engine for AI travel agents. Start with `waybill demo`.\n\n"+
			"Every flag is also an environment variable: --quote-ttl is WAYBILL_QUOTE_TTL."),
		kong.DefaultEnvars("WAYBILL"), kong.Vars{"version": "waybill " + version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	arguments := os.Args[1:]
	if len(arguments) == 0 {
		arguments = []string{"--help"}
	}
	command, err := parser.Parse(arguments)
	if err != nil {
		fmt.Fprintf(os.Stderr, "waybill: %v\nSee `waybill --help`, or `waybill COMMAND --help`.\n", err)
		os.Exit(2)
	}
	if err := command.Run(); err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "waybill:", err)
		}
		os.Exit(1)
	}
}

type logFlags struct {
	LogLevel  slog.Level `default:"info" placeholder:"info" help:"debug, info, warn or error. debug logs every call."`
	LogFormat string     `default:"json" enum:"json,text" help:"json or text."`
}

// logger also becomes the default, so that libraries log in the same form.
func (f logFlags) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if f.LogFormat == "text" {
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, options)))
	} else {
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, options)))
	}
	return slog.Default()
}
