// Package endpoints makes tools of a product's HTTP endpoints, from one YAML file each.
package endpoints

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/waybill/waybill/toolbus"
)

const (
	maxFileBytes   = 256 << 10
	defaultTimeout = 10 * time.Second
	longestTimeout = 2 * time.Minute
)

var (
	namespaced = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)+$`)
	methods    = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	fileKeys   = []string{
		"name", "description", "domain", "method", "url", "parameters", "roles", "side_effects", "channels", "timeout", "cost", "approval",
		"result", "deprecated", "replaced_by", "audience", "claims", "query", "honors_idempotency_key", "keywords", "domain_description", "public",
	}
)

// Endpoint is one checked file.
type Endpoint struct {
	// Handler lacks Prepare until a Caller binds it.
	toolbus.Handler
	DomainDescription string

	source   source
	method   string
	target   target
	validate func(arguments map[string]any, p *toolbus.Problems)
	// claims name the token's claim for each parameter that the model never sees.
	claims map[string]string
	// query are parameters that go in the query although the method has a body.
	query      []string
	audience   string
	repeatable bool
	keep       []field
}

// Load reads every .yaml and .yml file under a folder. taken are the names of other tools.
// It reports every fault, each with its file and line.
func Load(dir string, taken []string) ([]*Endpoint, error) {
	var list []*Endpoint
	var faults []error
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && filepath.Clean(path) != filepath.Clean(dir) {
			return filepath.SkipDir // such as the copies inside a Kubernetes volume
		}
		if ending := strings.ToLower(filepath.Ext(path)); err != nil || ending != ".yaml" && ending != ".yml" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		e, err := Parse(path, text)
		if faults = append(faults, err); err == nil {
			list = append(list, e)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("--tools: %w", err)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return list, checkNames(list, taken)
}

func checkNames(list []*Endpoint, taken []string) (err error) {
	owners := map[string]string{}
	for _, name := range taken {
		owners[name] = "a built-in tool"
	}
	for _, e := range list {
		if owner, clash := owners[e.Spec.Name]; clash {
			e.source.fail(e.source.keys["name"], "the name %s is taken by %s", e.Spec.Name, owner)
		}
		owners[e.Spec.Name] = e.source.path
	}
	for _, e := range list {
		if next := e.Spec.ReplacedBy; next != "" && (owners[next] == "" || next == e.Spec.Name) {
			e.source.fail(e.source.keys["replaced_by"], "replaced_by must name another tool, and %s is none", next)
		}
		err = errors.Join(err, e.source.err())
	}
	return err
}

// Parse checks one file. path only labels its faults.
func Parse(path string, text []byte) (*Endpoint, error) {
	e := &Endpoint{source: source{path: path}}
	s := &e.source
	if !s.read(text) {
		return nil, s.err()
	}
	e.readSpec()
	e.method = strings.ToUpper(required[string](s, "method"))
	s.check("method", slices.Contains(methods, e.method), "method must be one of %s", strings.Join(methods, ", "))
	s.check("side_effects", e.method != http.MethodGet || e.Spec.SideEffects == toolbus.Read, "a GET may be sent twice on the way, so its side_effects must be read")
	s.check("side_effects", e.method == http.MethodGet || e.method == http.MethodPost || e.Spec.SideEffects != toolbus.Read,
		"a %s changes something, so its side_effects must be internal or external", e.method)
	e.audience, e.repeatable = optional(s, "audience", ""), optional(s, "honors_idempotency_key", false)
	e.claims, e.query = optional(s, "claims", map[string]string{}), optional[[]string](s, "query", nil)
	e.DomainDescription = optional(s, "domain_description", "")
	e.readParameters()
	e.readPublic()
	e.readTarget()
	e.readResult()
	if s.err() == nil {
		if err := e.Complete(); err != nil {
			s.fail(s.keys["parameters"], "%v: waybill adds that one itself", err)
		}
	}
	return e, s.err()
}

func (e *Endpoint) readSpec() {
	s, spec := &e.source, &e.Spec
	spec.Name, spec.Domain = required[string](s, "name"), required[string](s, "domain")
	s.check("name", namespaced.MatchString(spec.Name) && len(spec.Name) <= 64, "name must be snake_case with a namespace, such as jobs_list_mine, and at most 64 characters")
	s.check("domain", namespaced.MatchString(spec.Domain+"_x") && len(spec.Domain) <= 64, "domain must be a snake_case word, such as jobs")

	spec.Roles, spec.Channels = required[[]string](s, "roles"), optional[[]string](s, "channels", nil)
	s.check("roles", len(spec.Roles) > 0, "roles must list at least one role, such as [traveler]")
	s.check("channels", len(spec.Channels) > 0, "channels is empty: leave it out to allow every channel")
	spec.SideEffects = toolbus.SideEffects(strings.ToLower(required[string](s, "side_effects")))
	s.check("side_effects", slices.Contains([]toolbus.SideEffects{toolbus.Read, toolbus.Internal, toolbus.External}, spec.SideEffects), "side_effects must be read, internal or external")
	spec.Approval = optional(s, "approval", spec.SideEffects == toolbus.External)
	s.check("approval", !spec.Approval || spec.SideEffects != toolbus.Read, "approval is for a tool that changes something")

	timeout := optional(s, "timeout", defaultTimeout)
	s.check("timeout", timeout >= time.Millisecond && timeout <= longestTimeout, "timeout must be a time such as 5s, of at most %s", longestTimeout)
	spec.TimeoutMS, spec.Cost, spec.Keywords = timeout.Milliseconds(), optional(s, "cost", 1), strings.Join(optional[[]string](s, "keywords", nil), " ")
	s.check("cost", spec.Cost >= 0, "cost is in credits, and cannot be negative")

	spec.ReplacedBy = optional(s, "replaced_by", "")
	spec.Deprecated = optional(s, "deprecated", spec.ReplacedBy != "")
	s.check("deprecated", spec.Deprecated || spec.ReplacedBy == "", "a tool with replaced_by is deprecated")
	spec.Description = strings.Join(strings.Fields(required[string](s, "description")), " ")
	s.check("description", spec.Description != "", "description is empty: say what the tool does, when to use it and when not")
	if spec.ReplacedBy != "" {
		spec.Description += " Deprecated: use " + spec.ReplacedBy + " instead."
	} else if spec.Deprecated {
		spec.Description += " Deprecated."
	}
	s.check("description", utf8.RuneCountInString(spec.Description) <= 1024, "description is over 1,024 characters, which some model providers refuse")
}
