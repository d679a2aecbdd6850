package engine_test

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/toolbus"
)

var update = flag.Bool("update", false, "rewrite docs/tools.md")

func allTools(t *testing.T) *toolbus.Registry {
	world, err := sandbox.Open(t.Context(), sandbox.Config{Dir: t.TempDir(), PublicURL: "http://127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	defer world.Close()
	config := engine.Config{Log: slog.Default()}
	config.Providers = engine.Providers{Flights: world.Flights(), Hotels: world.Hotels(), Payments: world.Payments()}
	config.Search = engine.SearchConfig{Weather: world.Information(), Rates: world.Information()}
	e, err := engine.Assemble(config)
	if err != nil {
		t.Fatal(err)
	}
	return e.Registry
}

func TestEveryToolIsPortableAndSaysWhenNotToUseIt(t *testing.T) {
	for _, spec := range allTools(t).Specs() {
		for _, breach := range append(toolbus.PortabilityBreaches(spec.InputSchema), toolbus.PortabilityBreaches(spec.OutputSchema)...) {
			t.Errorf("%s: %s", spec.Name, breach)
		}
		if !strings.Contains(spec.Description, "Use it") || !strings.Contains(spec.Description, "Do not") {
			t.Errorf("%s does not say both when to use it and when not", spec.Name)
		}
	}
}

func TestATravelersToolsFitAModelsContext(t *testing.T) {
	size := 0
	for _, spec := range allTools(t).Specs() {
		if slices.Contains(spec.Roles, toolbus.RoleTraveler) {
			size += len(spec.Name) + len(spec.Description) + len(spec.InputSchema)
		}
	}
	if t.Logf("%d bytes", size); size > 32_000 {
		t.Error("names, descriptions and input schemas take over 32,000 bytes")
	}
}

func TestTheToolReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/tools.md"
	want := reference(allTools(t))
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Error("docs/tools.md is out of date: run `make docs`")
	}
}

func reference(registry *toolbus.Registry) string {
	var out strings.Builder
	out.WriteString("# Tools\n\n`make docs` generates this page from the tools' declarations. A field in bold is always there, within its object.\n" +
		"Amounts are decimal strings in major units, dates are `YYYY-MM-DD`, and what is unknown is absent.\n\n" +
		"| Tool | Domain | Roles | Side effects | Time-out | Credits |\n|---|---|---|---|--:|--:|\n")
	for _, s := range registry.Specs() {
		fmt.Fprintf(&out, "| [`%[1]s`](#%[1]s) | %s | %s | %s | %s | %d |\n", s.Name, s.Domain, strings.Join(s.Roles, ", "), s.SideEffects, s.Timeout(), s.Cost)
	}
	for _, s := range registry.Specs() {
		handler := registry.Lookup(s.Name)
		fmt.Fprintf(&out, "\n## %s\n\n%s\n\n| Argument | Type | |\n|---|---|---|\n", s.Name, s.Description)
		writeArguments(&out, "", handler.Input)
		out.WriteString("\nResult:\n\n")
		writeResult(&out, "", handler.Output)
	}
	return out.String()
}

// element is a list's items, with the mark that says so, or else the schema itself.
func element(s *toolbus.Schema) (*toolbus.Schema, string) {
	if s.Items != nil {
		return s.Items, "[]"
	}
	return s, ""
}

func fieldName(name string, required bool) string {
	if required {
		return "**`" + name + "`**"
	}
	return "`" + name + "`"
}

func writeArguments(out *strings.Builder, prefix string, object *toolbus.Schema) {
	for _, p := range object.Properties {
		inner, list := element(p.Schema)
		kind := inner.Type
		if inner.Format == "date" || inner.Format == "decimal" || inner.Format == "clock" {
			kind = inner.Format
		}
		if len(inner.Enum) > 0 {
			kind = strings.Join(inner.Enum, ", ")
		}
		if inner.Type != "string" && inner.Min != nil && inner.Max != nil {
			kind += fmt.Sprintf(", %g to %g", *inner.Min, *inner.Max)
		}
		fmt.Fprintf(out, "| %s | %s | %s |\n", fieldName(prefix+p.Name+list, p.Required), kind, p.Description)
		writeArguments(out, prefix+p.Name+list+".", inner)
	}
}

// writeResult gives a line to the plain fields of an object, and one to each that has more to say.
func writeResult(out *strings.Builder, indent string, object *toolbus.Schema) {
	var plain []string
	var rest strings.Builder
	for _, p := range object.Properties {
		inner, list := element(p.Schema)
		name := fieldName(p.Name+list, p.Required)
		if p.Description == "" && len(inner.Properties) == 0 {
			plain = append(plain, name)
			continue
		}
		rest.WriteString(strings.TrimSuffix(indent+"- "+name+": "+p.Description, ": ") + "\n")
		writeResult(&rest, indent+"  ", inner)
	}
	if len(plain) > 0 {
		out.WriteString(indent + "- " + strings.Join(plain, ", ") + "\n")
	}
	out.WriteString(rest.String())
}
