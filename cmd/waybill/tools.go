package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/review"
	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/toolbus"
)

type toolsCommand struct {
	List   toolsListCommand   `cmd:"" default:"withargs" help:"List the tools."`
	Export toolsExportCommand `cmd:"" help:"Print the tools as a model provider's API takes them."`
	Check  toolsCheckCommand  `cmd:"" help:"Lint the tools, and fail on a breaking change since the lock file."`
	Import toolsImportCommand `cmd:"" help:"Draft tool files from an OpenAPI 3 document."`
}

// registry has every built-in tool, whichever providers and data a server may have, and the folder's.
func (f toolsFlag) registry(ctx context.Context) (*toolbus.Registry, error) {
	dir, err := os.MkdirTemp("", "waybill-tools-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	world, err := sandbox.Open(ctx, sandbox.Config{Dir: dir, PublicURL: "http://127.0.0.1"})
	if err != nil {
		return nil, err
	}
	defer world.Close()
	config := engine.Config{Log: slog.Default(), Product: engine.ProductConfig{ToolsDir: f.Tools}}
	useSandbox(&config, world)
	e, err := engine.Assemble(config)
	if err != nil {
		return nil, err
	}
	return e.Registry, nil
}

type audienceFlags struct {
	toolsFlag
	Role    []string `env:"-" placeholder:"ROLE" help:"Only the tools of a caller with these roles. Default: all for list, and traveler for export."`
	Channel string   `help:"That caller's channel."`
	Domain  string   `help:"Only the tools of this domain."`
}

func (f audienceFlags) specs(ctx context.Context) ([]toolbus.Spec, error) {
	registry, err := f.registry(ctx)
	if err != nil {
		return nil, err
	}
	if len(f.Role) > 0 {
		return registry.For(toolbus.Caller{Roles: f.Role, Channel: f.Channel}, f.Domain), nil
	}
	return slices.DeleteFunc(registry.Specs(), func(s toolbus.Spec) bool {
		return f.Domain != "" && s.Domain != f.Domain || f.Channel != "" && len(s.Channels) > 0 && !slices.Contains(s.Channels, f.Channel)
	}), nil
}

type toolsListCommand struct{ audienceFlags }

func (c toolsListCommand) Run(ctx context.Context) error {
	specs, err := c.specs(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TOOL\tDOMAIN\tROLES\tEFFECTS\tTIMEOUT\tSUMMARY")
	for _, s := range specs {
		effects, summary := string(s.SideEffects), toolbus.Clip(s.Summary(), 70)
		if s.Approval {
			effects += ", approval"
		}
		if s.Deprecated {
			summary = strings.TrimSuffix("Deprecated for "+s.ReplacedBy, " for ") + ". " + summary
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", s.Name, s.Domain, strings.Join(s.Roles, ","), effects, s.Timeout(), summary)
	}
	return table.Flush()
}

type toolsExportCommand struct {
	Format string `required:"" env:"-" enum:"openai,anthropic,gemini,mcp" help:"openai (in strict mode), anthropic, gemini or mcp."`
	audienceFlags
}

func (c toolsExportCommand) Run(ctx context.Context) error {
	if len(c.Role) == 0 {
		c.Role = []string{toolbus.RoleTraveler}
	}
	specs, err := c.specs(ctx)
	if err != nil {
		return err
	}
	exported, err := review.Export(c.Format, specs)
	if err != nil {
		return err
	}
	return printJSON(os.Stdout, exported)
}

const defaultLock = "tools.lock.json"

type toolsCheckCommand struct {
	toolsFlag
	Lock   string `placeholder:"FILE" help:"The lock file. Default: tools.lock.json in the --tools folder, or else in this one."`
	Update bool   `env:"-" help:"Accept the changes, breaking ones too, by writing the lock file."`
	Strict bool   `help:"Fail on warnings, and on any difference from the lock file."`
}

func (c toolsCheckCommand) Run(ctx context.Context) error {
	registry, err := c.registry(ctx)
	if err != nil {
		return err
	}
	builtIn, err := toolsFlag{}.registry(ctx)
	if err != nil {
		return err
	}
	path, lock := cmp.Or(c.Lock, filepath.Join(c.Tools, defaultLock)), review.LockOf(registry)
	changes, err := c.changesSince(path, lock)
	if err != nil {
		return err
	}
	failures := 0
	for _, note := range append(review.Lint(registry, func(tool string) bool { return builtIn.Lookup(tool) == nil }), changes...) {
		fmt.Printf("%-8s  %s: %s\n", note.Level, note.Tool, note.Text)
		accepted := c.Update && (note.Level == review.Breaking || note.Level == review.Change)
		if !accepted && (c.Strict || note.Level == review.Error || note.Level == review.Breaking) {
			failures++
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d to fix; --update accepts a change that is meant", failures)
	}
	fmt.Printf("%d tools are in order.\n", len(lock))
	if !c.Update {
		return nil
	}
	var text bytes.Buffer
	if err := printJSON(&text, lock); err != nil {
		return err
	}
	fmt.Printf("Wrote %s; commit it.\n", path)
	return os.WriteFile(path, text.Bytes(), 0o644)
}

func (c toolsCheckCommand) changesSince(path string, now review.Lock) ([]review.Note, error) {
	var before review.Lock
	text, err := os.ReadFile(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && c.Update:
		return nil, nil
	case missing && c.Lock == "":
		return []review.Note{{Level: review.Warning, Tool: path, Text: "there is no lock file, so nothing was compared; make it with --update"}}, nil
	case err == nil:
		err = json.Unmarshal(text, &before)
	}
	if err != nil {
		return nil, fmt.Errorf("the lock file %s cannot be read; make it with --update: %w", path, err)
	}
	return review.Compare(before, now), nil
}

func printJSON(w io.Writer, value any) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(value)
}
