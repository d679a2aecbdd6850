package toolbus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// The domains of the built-in tools.
const (
	DomainSearch      = "search"
	DomainBooking     = "booking"
	DomainInformation = "information"
	DomainManagement  = "management"
	DomainOperations  = "operations"
)

// The built-in roles.
const (
	RoleTraveler = "traveler"
	RoleOperator = "operator"
	RoleAnalyst  = "analyst"
	RoleApprover = "approver"
)

// SideEffects says what a tool can change.
type SideEffects string

const (
	Read     SideEffects = "read"     // nothing
	Internal SideEffects = "internal" // state that waybill keeps
	External SideEffects = "external" // the outside world: money, orders, messages
)

// Tool declares a tool. Its schemas derive from the struct types In and Out; see Schema for the tags.
type Tool[In, Out any] struct {
	Name        string
	Description string // at most 1,024 characters; says when to use the tool and when not
	Domain      string
	Roles       []string // a caller needs one of them
	Channels    []string // empty means all
	SideEffects SideEffects
	Timeout     time.Duration
	Cost        int // credits
	// Keywords are other words for what the tool does, by which a Finder also finds it.
	Keywords string
}

// Spec is what callers are told about a tool.
type Spec struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	Domain       string          `json:"domain"`
	Roles        []string        `json:"roles"`
	Channels     []string        `json:"channels,omitempty"`
	SideEffects  SideEffects     `json:"side_effects"`
	TimeoutMS    int64           `json:"timeout_ms"`
	Cost         int             `json:"cost"`
	InputSchema  json.RawMessage `json:"input_schema"`
	OutputSchema json.RawMessage `json:"output_schema"`
	// Approval means that a person must approve each call, or have made it automatic.
	Approval   bool   `json:"approval,omitempty"`
	Deprecated bool   `json:"deprecated,omitempty"`
	ReplacedBy string `json:"replaced_by,omitempty"`
	// Version changes whenever the description or a schema does. NewRegistry sets it.
	Version  string `json:"version"`
	Keywords string `json:"-"`
	// Offered, if set, hides the tool while it returns false, as while its data is missing. It must be cheap.
	Offered func() bool `json:"-"`
}

// Timeout is how long a call may run.
func (s *Spec) Timeout() time.Duration { return time.Duration(s.TimeoutMS) * time.Millisecond }

// Summary is the first sentence of the description.
func (s *Spec) Summary() string {
	first, _, _ := strings.Cut(s.Description, ". ")
	return strings.TrimSuffix(first, ".") + "."
}

// VisibleTo reports whether the tool exists for this caller, who may have narrowed its tools to
// one domain. Listing and execution both go by it.
func (s *Spec) VisibleTo(caller Caller, domain string) bool {
	return (domain == "" || domain == s.Domain) && (s.Offered == nil || s.Offered()) &&
		(len(s.Channels) == 0 || slices.Contains(s.Channels, caller.Channel)) &&
		slices.ContainsFunc(caller.Roles, func(role string) bool { return slices.Contains(s.Roles, role) })
}

// Run performs a call whose arguments were accepted, and returns the result as a JSON object.
// It is called again when the call is retried.
type Run func(ctx context.Context, call *Call) (json.RawMessage, error)

// Handler is a tool without its Go types.
type Handler struct {
	Spec          Spec
	Input, Output *Schema
	// Keeps are the paths in a result whose types Output cannot state.
	Keeps []string
	// Public are the paths of the arguments that are never personal, and are recorded in the clear.
	Public []string
	// Unrecorded keeps the result out of the call record, because it is somebody else's.
	Unrecorded bool
	// Prepare applies the tool's own rules to canonical arguments. Values that Input refused are
	// missing from them, and then the Run is not used.
	Prepare func(arguments []byte, p *Problems) (Run, error)

	err error // a fault in the declaration, which NewRegistry reports
}

// Bind joins a declaration to its code. check holds the rules that a schema cannot state, and may
// be nil. It also sees input whose bad values were left zero, so that one answer names every problem.
func Bind[In, Out any](t Tool[In, Out], check func(in In, p *Problems), run func(ctx context.Context, call *Call, in In) (Out, error)) Handler {
	h := Handler{Spec: Spec{
		Name: t.Name, Description: t.Description, Domain: t.Domain, Roles: t.Roles, Channels: t.Channels,
		SideEffects: t.SideEffects, TimeoutMS: t.Timeout.Milliseconds(), Cost: t.Cost, Keywords: t.Keywords,
	}}
	h.err = h.deriveSchemas(reflect.TypeFor[In](), reflect.TypeFor[Out]())
	h.Prepare = func(arguments []byte, p *Problems) (Run, error) {
		in, err := decode[In](arguments)
		if err != nil {
			return nil, err
		}
		if check != nil {
			check(in, p)
		}
		attempted := false
		return func(ctx context.Context, call *Call) (json.RawMessage, error) {
			if attempted { // the first attempt may have changed the input's slices
				in, _ = decode[In](arguments)
			}
			attempted = true
			out, err := run(ctx, call, in)
			if err != nil {
				return nil, err
			}
			return Marshal(&out)
		}, nil
	}
	return h
}

func (h *Handler) deriveSchemas(in, out reflect.Type) (err error) {
	if h.Input, err = schemaOf(in, true); err != nil {
		return fmt.Errorf("input: %w", err)
	}
	if h.Output, err = schemaOf(out, false); err != nil {
		return fmt.Errorf("output: %w", err)
	}
	if h.Input.Type != typeObject || h.Output.Type != typeObject {
		return errors.New("input and output must be structs")
	}
	return h.Complete()
}

// Complete adds the fields that every tool takes to Input, and publishes both schemas in Spec.
// Bind does this; a Handler that is built by hand needs it once.
func (h *Handler) Complete() (err error) {
	if h.Spec.SideEffects != Read {
		err = h.Input.add(Property{Name: fieldKey, Schema: &Schema{
			Type: typeString, Format: formatID,
			Description: "Any unique text for this change. Repeating the call with the same key and arguments has no second effect.",
		}})
	}
	err = errors.Join(err, h.Input.add(Property{Name: fieldIntent, Schema: &Schema{
		Type: typeString, Format: formatText, Max: new(float64(maxIntentLength)),
		Description: "What the user wants from this call, in a sentence.",
	}}))
	var inErr, outErr error
	h.Spec.InputSchema, inErr = Marshal(h.Input)
	h.Spec.OutputSchema, outErr = Marshal(h.Output)
	return errors.Join(err, inErr, outErr)
}

// Accept repairs and validates raw arguments. It sets the call's Arguments and Repairs, and its Key
// if they hold one. A refusal is an *Error that names every bad field.
func (h *Handler) Accept(call *Call, arguments []byte) (Run, error) {
	var w walk
	canonical, err := w.arguments(h.Input, arguments)
	call.Repairs = w.repairs
	if err != nil {
		return nil, err
	}
	if call.Valid = canonical; w.failures > 0 {
		w.problems.merge(h.checkRest(canonical))
		return nil, w.problems.Err()
	}
	call.Arguments = canonical
	if w.key != "" {
		call.Key = w.key
	}
	run, err := h.Prepare(canonical, &w.problems)
	if err != nil {
		return nil, err
	}
	return run, w.problems.Err()
}

// checkRest runs the tool's rules on arguments with holes. A rule that trips over a hole must not
// hide the problems that are already known.
func (h *Handler) checkRest(arguments []byte) (found Problems) {
	defer func() { _ = recover() }()
	_, _ = h.Prepare(arguments, &found)
	return found
}
