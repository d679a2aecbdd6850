package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/review"
	"github.com/waybill/waybill/workers/endpoints"
)

type toolsImportCommand struct {
	File      string   `arg:"" env:"-" type:"existingfile" help:"The OpenAPI document, in YAML or JSON."`
	Operation []string `env:"-" placeholder:"ID" help:"An operation to draft; repeat it for several. With none, they are listed."`
	All       bool     `env:"-" help:"Draft every operation."`
	Tools     string   `default:"tools" placeholder:"DIR" help:"Where to write. No file there is replaced. Default: ./tools."`
	Domain    string   `help:"The tools' domain and the start of their names. Default: each operation's first tag."`
	Server    string   `placeholder:"URL" help:"The API's address. Default: the document's first server."`
}

func (c toolsImportCommand) Run() error {
	document, err := os.ReadFile(c.File)
	if err != nil {
		return err
	}
	operations, server, err := review.Operations(document)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if len(c.Operation) == 0 && !c.All {
		for _, o := range operations {
			fmt.Printf("%-40s %-6s %s\n", o.ID, o.Method, o.Path)
		}
		fmt.Println("Choose with --operation ID, or take all with --all.")
		return nil
	}
	for _, id := range c.Operation {
		if !slices.ContainsFunc(operations, func(o review.Operation) bool { return o.ID == id }) {
			return fmt.Errorf("%s has no operation %q: leave --operation out to list them", c.File, id)
		}
	}
	if c.Server = cmp.Or(c.Server, server); !strings.HasPrefix(c.Server, "http") {
		return errors.New("the document names no full server address: give it with --server")
	}
	if err := os.MkdirAll(c.Tools, 0o755); err != nil {
		return err
	}
	for _, o := range operations {
		if c.All || slices.Contains(c.Operation, o.ID) {
			err = errors.Join(err, c.write(o))
		}
	}
	return err
}

func (c toolsImportCommand) write(o review.Operation) error {
	name, text, err := o.Draft(c.Server, c.Domain)
	if err != nil {
		return err
	}
	path := filepath.Join(c.Tools, name+".yaml")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return fmt.Errorf("%s was not drafted: %w", o.ID, err)
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	fmt.Printf("Drafted %s; finish its description, and check its roles and side effects.\n", path)
	_, err = endpoints.Parse(path, text)
	return err
}
