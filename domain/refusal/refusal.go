// Package refusal is how a business rule says no, in words that an agent can act on.
package refusal

import "fmt"

// Code is one of the error codes of the tool contract.
type Code string

// The codes that rules use.
const (
	InvalidArguments  Code = "INVALID_ARGUMENTS"
	TooLarge          Code = "TOO_LARGE"
	Forbidden         Code = "FORBIDDEN"
	NotFound          Code = "NOT_FOUND"
	KeyReused         Code = "IDEMPOTENCY_KEY_REUSED"
	VersionConflict   Code = "VERSION_CONFLICT"
	TripLocked        Code = "TRIP_LOCKED"
	RefundChanged     Code = "REFUND_CHANGED"
	OfferExpired      Code = "OFFER_EXPIRED"
	TripIncomplete    Code = "TRIP_INCOMPLETE"
	TravelersMismatch Code = "TRAVELERS_MISMATCH"
)

// Error is a refusal. Nothing was changed.
type Error struct {
	Code    Code
	Message string
	Fields  []Field
	Next    string
}

// Field is what is wrong with one argument.
type Field struct{ Path, Problem string }

// Error leaves the message out, because it can name a traveler.
func (e *Error) Error() string { return "refused: " + string(e.Code) }

// New returns a refusal with its next step.
func New(code Code, next, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Next: next}
}

// Invalid refuses one argument.
func Invalid(path, format string, args ...any) *Error {
	problem := fmt.Sprintf(format, args...)
	return &Error{
		Code: InvalidArguments, Message: path + ": " + problem + ". Nothing was changed.",
		Fields: []Field{{path, problem}}, Next: "Correct that field and call again.",
	}
}
