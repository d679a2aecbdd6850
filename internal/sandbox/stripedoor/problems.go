package stripedoor

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/waybill/waybill/internal/sandbox/cards"
	"github.com/waybill/waybill/workers/ports"
)

// problem is Stripe's error object. It is a 400 invalid_request_error unless it says otherwise.
// One that names a parameter is a failed validation.
type problem struct {
	status  int
	Type    string `json:"type"`
	Code    string `json:"code,omitempty"`
	Param   string `json:"param,omitempty"`
	Message string `json:"message"`
}

var crashed = problem{status: http.StatusInternalServerError, Type: "api_error", Message: "The sandbox failed. The request may or may not have been carried out."}

func (p problem) Error() string { return p.Message }

func (p problem) reply() reply {
	p.Type = cmp.Or(p.Type, "invalid_request_error")
	return reply{status: cmp.Or(p.status, http.StatusBadRequest), body: encode(object{"error": p}), invalid: p.Param != ""}
}

func invalid(param, message string) error {
	return problem{Param: param, Message: param + ": " + message}
}

// wrongState gives cards.ErrWrongState the code that an endpoint has for it.
func wrongState(err error, code string) error {
	if errors.Is(err, cards.ErrWrongState) {
		return problem{Code: code, Message: err.Error()}
	}
	return err
}

func (d *Door) problemOf(err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	refusal, refused := errors.AsType[*ports.Refusal](err)
	switch {
	case refused && refusal.Reason == ports.AmountOutOfRange:
		// Amounts that are too large are caught as they are read.
		return problem{Code: "amount_too_small", Param: "amount", Message: refusal.Detail}
	case refused:
		return problem{Param: "line_items", Message: refusal.Detail}
	case errors.Is(err, cards.ErrNotFound):
		return problem{status: http.StatusNotFound, Code: "resource_missing", Param: "id", Message: err.Error()}
	case errors.Is(err, cards.ErrExpiry):
		return problem{Param: "expires_at", Message: err.Error()}
	case errors.Is(err, cards.ErrTooMuch):
		return problem{Code: "amount_too_large", Param: "amount", Message: err.Error()}
	case errors.Is(err, cards.ErrDisputed):
		return problem{Code: "charge_disputed", Message: err.Error()}
	case errors.Is(err, cards.ErrWrongState):
		return problem{Message: err.Error()}
	}
	d.config.Log.Error("sandbox Stripe request failed", "error", err)
	return crashed
}
