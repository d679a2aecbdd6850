// Package tools is what the built-in tools share. Each subpackage is a group of tools, one to a file.
package tools

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/offers"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/process"
)

// Kit is what tools work with.
type Kit struct {
	projections.Streams
	Lists   projections.Lists
	Keys    *eventlog.Keyring
	Offers  *offers.Store
	Process *process.Process
	Places  ports.Places
	// Flights and Hotels are nil without a supplier, which hides their tools.
	Flights ports.Flights
	Hotels  ports.Hotels
	Pricing travel.Pricing
	// PageURL is the traveler's own page for a booking.
	PageURL func(ctx context.Context, b projections.Booking) (string, error)
	// ApprovalsURL is where owners answer approvals, each of which lasts for ApprovalTTL.
	ApprovalsURL string
	ApprovalTTL  time.Duration
	// Sandbox means that no real money moves. Every result says so.
	Sandbox bool
	// Draining ends when the process begins to shut down.
	Draining context.Context
	Now      func() time.Time
	Log      *slog.Logger
}

// Travelers is the role list of most tools.
var Travelers = []string{toolbus.RoleTraveler}

// Closing ends every result.
type Closing struct {
	Sandbox bool   `json:"sandbox,omitempty" doc:"Test data: nothing is really booked or charged."`
	Next    string `json:"next,omitempty"`
}

// Close returns the end of a result, with a hint if there is a clear next step.
func (k *Kit) Close(next string) Closing { return Closing{k.Sandbox, next} }

// Bind is toolbus.Bind for a tool that returns the domain's refusals and the log's faults.
func Bind[In, Out any](t toolbus.Tool[In, Out], check func(In, *toolbus.Problems), run func(context.Context, *toolbus.Call, In) (Out, error)) toolbus.Handler {
	return toolbus.Bind(t, check, func(ctx context.Context, call *toolbus.Call, in In) (Out, error) {
		out, err := run(ctx, call, in)
		return out, Answer(err)
	})
}

// Answer turns a refusal or a fault of the log into what the pipeline takes, and leaves the rest.
func Answer(err error) error {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		answer := &toolbus.Error{Code: toolbus.Code(refused.Code), Message: refused.Message, Next: refused.Next}
		for _, field := range refused.Fields {
			answer.Fields = append(answer.Fields, toolbus.FieldProblem(field))
		}
		return answer
	}
	if _, passing := errors.AsType[eventlog.Fault](err); passing {
		return toolbus.Transient(err)
	}
	return err
}

// SupplierFailed logs a supplier's error and turns it into an answer. what is "flight" or "hotel".
func (k *Kit) SupplierFailed(ctx context.Context, call *toolbus.Call, what travel.Kind, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	k.Log.Warn("a supplier failed", "call_id", call.ID, "supplier", what, "error", err)
	if refused, ok := errors.AsType[*ports.Refusal](err); ok {
		return &toolbus.Error{
			Code: toolbus.CodeSupplierUnavailable, Message: "The " + string(what) + " supplier refused the request (" + string(refused.Reason) + ").",
			Next: "The same request will be refused again. Change it, or tell the traveler that it is not available.",
		}
	}
	return &toolbus.Error{
		Code: toolbus.CodeSupplierUnavailable, Message: "The " + string(what) + " supplier gave no usable answer. Nothing was changed.",
		Next: "Try again in a few seconds.", Retryable: true,
	}
}

// OwnTrip loads a trip of the caller's.
func (k *Kit) OwnTrip(ctx context.Context, call *toolbus.Call, id string) (projections.Trip, error) {
	t, err := k.Trips.Load(ctx, id)
	if err == nil && t.User != call.Caller.User {
		return projections.Trip{}, ErrNoTrip
	}
	return t, err
}

// Somebody else's trip or booking is refused exactly as one that does not exist.
var (
	ErrNoTrip    = refusal.New(refusal.NotFound, "Find the trip with trips_list, or leave trip_id out of trip to start one.", "No trip has that id.")
	ErrNoBooking = refusal.New(refusal.NotFound, "Find the booking's id with trips_list.", "No booking has that id.")
)

// Patience shortens a wait so that the call can still answer before its time-out.
func Patience(ctx context.Context, wait time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(wait, time.Until(deadline)*9/10)
	}
	return wait
}

// CheckCountry accepts an ISO code or nothing.
func (k *Kit) CheckCountry(p *toolbus.Problems, path, code string) {
	if code != "" && !k.Places.IsCountry(code) {
		p.Add(path, "%q is not a two-letter ISO 3166 country code such as FR or GB", toolbus.Clip(code, 40))
	}
}

// Chargeable reads an amount that can be charged or refunded.
func (k *Kit) Chargeable(path, amount, currency string) (money.Money, error) {
	parsed, err := money.Parse(amount, currency)
	if err != nil {
		return parsed, refusal.Invalid(path, "%v", err)
	}
	if parsed.Floor(k.Pricing.Step) != parsed {
		return parsed, refusal.Invalid(path, "must be a multiple of %s", money.Money{Minor: k.Pricing.Step, Currency: currency})
	}
	return parsed, nil
}
