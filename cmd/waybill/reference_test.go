package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/configuration.md")

const generatedBelow = "<!-- `make docs` generates the rest of this page. -->\n"

func TestTheFlagReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/configuration.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, got, _ := strings.Cut(string(page), generatedBelow)
	want := reference(kong.Must(&commands{}).Model)
	if *update {
		got, err = want, os.WriteFile(path, []byte(prose+generatedBelow+want), 0o644)
	}
	if err != nil || got != want {
		t.Errorf("docs/configuration.md is out of date: run `make docs` (%v)", err)
	}
}

func reference(model *kong.Application) string {
	var out strings.Builder
	out.WriteString("\n## Commands\n\n| Command | |\n|---|---|\n")
	var serve *kong.Node
	for _, command := range model.Leaves(true) {
		fmt.Fprintf(&out, "| `waybill %s` | %s |\n", command.Path(), command.Help)
		if command.Name == "serve" {
			serve = command
		}
	}
	out.WriteString("\n## Flags of dev, serve and doctor\n")
	group := ""
	for _, f := range serve.Flags {
		if f.Group.Title != group {
			group = f.Group.Title
			fmt.Fprintf(&out, "\n### %s\n\n| Flag | Default | |\n|---|---|---|\n", group)
		}
		fmt.Fprintf(&out, "| `--%s` | %s | %s |\n", f.Name, f.Default, f.Help)
	}
	return out.String()
}
