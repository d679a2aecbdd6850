package toolbus

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Limits that model providers put on a tool.
const (
	maxNameLength        = 64
	maxDescriptionLength = 1024
)

var portableName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// Registry is the set of tools that exist. It does not change once calls are served.
type Registry struct {
	handlers []Handler
	byName   map[string]*Handler
}

// NewRegistry checks the declarations and reports every faulty one.
func NewRegistry(handlers ...Handler) (*Registry, error) {
	r := &Registry{handlers: slices.Clone(handlers), byName: make(map[string]*Handler, len(handlers))}
	var faults []error
	for i := range r.handlers {
		h := &r.handlers[i]
		if err := r.admit(h); err != nil {
			faults = append(faults, fmt.Errorf("tool %q: %w", h.Spec.Name, err))
		}
		h.Spec.Version = versionOf(h.Spec)
		r.byName[h.Spec.Name] = h
	}
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	return r, nil
}

func versionOf(s Spec) string {
	sum := sha256.Sum256(slices.Concat([]byte(s.Description), s.InputSchema, s.OutputSchema))
	return hex.EncodeToString(sum[:4])
}

func (r *Registry) admit(h *Handler) error {
	spec := h.Spec
	switch length := utf8.RuneCountInString(spec.Description); {
	case !portableName.MatchString(spec.Name):
		return fmt.Errorf("the name must be snake_case of at most %d characters", maxNameLength)
	case r.byName[spec.Name] != nil:
		return errors.New("the name is declared twice")
	case length == 0 || length > maxDescriptionLength:
		return fmt.Errorf("the description has %d characters; write 1 to %d", length, maxDescriptionLength)
	case !portableName.MatchString(spec.Domain):
		return errors.New("the domain must be a snake_case name")
	case len(spec.Roles) == 0:
		return errors.New("name at least one role that may call it")
	case !slices.Contains([]SideEffects{Read, Internal, External}, spec.SideEffects):
		return errors.New("the side effects must be read, internal or external")
	case spec.TimeoutMS <= 0:
		return errors.New("the time-out must be at least 1ms")
	case h.err == nil && (h.Input == nil || h.Prepare == nil):
		return errors.New("the handler needs Input and Prepare")
	}
	return h.err
}

// SetTimeout replaces a tool's time-out. Call it before the registry is in use.
func (r *Registry) SetTimeout(tool string, d time.Duration) error {
	h := r.byName[tool]
	if h == nil {
		return fmt.Errorf("there is no tool %q; the tools are %s", tool, strings.Join(Names(r.Specs()), ", "))
	}
	if d < time.Millisecond {
		return fmt.Errorf("the time-out of %s must be at least 1ms, not %s", tool, d)
	}
	h.Spec.TimeoutMS = d.Milliseconds()
	return nil
}

// Lookup finds a tool whoever asks, or returns nil. See Spec.VisibleTo.
func (r *Registry) Lookup(name string) *Handler { return r.byName[name] }

// Specs lists every tool, in the order of registration.
func (r *Registry) Specs() []Spec {
	specs := make([]Spec, len(r.handlers))
	for i := range r.handlers {
		specs[i] = r.handlers[i].Spec
	}
	return specs
}

// For lists the caller's tools: those of one domain, or all if domain is empty.
func (r *Registry) For(caller Caller, domain string) []Spec {
	specs := []Spec{}
	for i := range r.handlers {
		if spec := &r.handlers[i].Spec; spec.VisibleTo(caller, domain) {
			specs = append(specs, *spec)
		}
	}
	return specs
}

// Names lists the tools' names.
func Names(specs []Spec) []string {
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = spec.Name
	}
	return names
}
