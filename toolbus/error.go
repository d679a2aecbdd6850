package toolbus

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Code is the stable name of a refusal or failure. docs/errors.md explains each.
type Code string

const (
	CodeInvalidArguments         Code = "INVALID_ARGUMENTS"
	CodeTooLarge                 Code = "TOO_LARGE"
	CodeUnauthenticated          Code = "UNAUTHENTICATED"
	CodeForbidden                Code = "FORBIDDEN"
	CodeNotFound                 Code = "NOT_FOUND"
	CodeUnknownTool              Code = "UNKNOWN_TOOL"
	CodeMethodNotAllowed         Code = "METHOD_NOT_ALLOWED"
	CodeIdempotencyKeyReused     Code = "IDEMPOTENCY_KEY_REUSED"
	CodeVersionConflict          Code = "VERSION_CONFLICT"
	CodeTripLocked               Code = "TRIP_LOCKED"
	CodeRefundChanged            Code = "REFUND_CHANGED"
	CodeOfferExpired             Code = "OFFER_EXPIRED"
	CodeTripIncomplete           Code = "TRIP_INCOMPLETE"
	CodeTravelersMismatch        Code = "TRAVELERS_MISMATCH"
	CodeHotelNameLowConfidence   Code = "HOTEL_NAME_LOW_CONFIDENCE"
	CodeDestinationLowConfidence Code = "DESTINATION_LOW_CONFIDENCE"
	CodeEndpointRefused          Code = "ENDPOINT_REFUSED"
	CodeOutcomeUnknown           Code = "OUTCOME_UNKNOWN"
	CodeRateLimited              Code = "RATE_LIMITED"
	CodeCallerGone               Code = "CALLER_GONE"
	CodeInternal                 Code = "INTERNAL"
	CodeSupplierUnavailable      Code = "SUPPLIER_UNAVAILABLE"
	CodeOverloaded               Code = "OVERLOADED"
	CodeTimeout                  Code = "TIMEOUT"
)

const statusClientClosedRequest = 499

var httpStatuses = map[Code]int{
	CodeInvalidArguments:         http.StatusBadRequest,
	CodeTooLarge:                 http.StatusRequestEntityTooLarge,
	CodeUnauthenticated:          http.StatusUnauthorized,
	CodeForbidden:                http.StatusForbidden,
	CodeNotFound:                 http.StatusNotFound,
	CodeUnknownTool:              http.StatusNotFound,
	CodeMethodNotAllowed:         http.StatusMethodNotAllowed,
	CodeIdempotencyKeyReused:     http.StatusConflict,
	CodeVersionConflict:          http.StatusConflict,
	CodeTripLocked:               http.StatusConflict,
	CodeRefundChanged:            http.StatusConflict,
	CodeOfferExpired:             http.StatusUnprocessableEntity,
	CodeTripIncomplete:           http.StatusUnprocessableEntity,
	CodeTravelersMismatch:        http.StatusUnprocessableEntity,
	CodeHotelNameLowConfidence:   http.StatusUnprocessableEntity,
	CodeDestinationLowConfidence: http.StatusUnprocessableEntity,
	CodeEndpointRefused:          http.StatusUnprocessableEntity,
	CodeOutcomeUnknown:           http.StatusBadGateway,
	CodeRateLimited:              http.StatusTooManyRequests,
	CodeCallerGone:               statusClientClosedRequest,
	CodeInternal:                 http.StatusInternalServerError,
	CodeSupplierUnavailable:      http.StatusBadGateway,
	CodeOverloaded:               http.StatusServiceUnavailable,
	CodeTimeout:                  http.StatusGatewayTimeout,
}

// Codes lists every code, in alphabetical order.
func Codes() []Code { return slices.Sorted(maps.Keys(httpStatuses)) }

// HTTPStatus is the code's status. A code of a tool's own is a refusal: 422.
func (c Code) HTTPStatus() int {
	if status, ok := httpStatuses[c]; ok {
		return status
	}
	return http.StatusUnprocessableEntity
}

// Error is a refusal or failure that an agent can act on. It reaches the caller as it is.
type Error struct {
	Code       Code           `json:"code"`
	Message    string         `json:"message"`
	Fields     []FieldProblem `json:"fields,omitempty"`
	Next       string         `json:"next,omitempty"`
	Retryable  bool           `json:"retryable"` // the same call may succeed later
	RetryAfter int            `json:"retry_after_seconds,omitempty"`
}

// FieldProblem says what is wrong with one argument. The empty path means the arguments as a whole.
type FieldProblem struct {
	Path    string `json:"path"`
	Problem string `json:"problem"`
}

// Error may echo the caller's arguments, so log the code instead.
func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString(string(e.Code) + ": " + e.Message)
	for _, field := range e.Fields {
		text.WriteString(" [" + strings.TrimPrefix(field.Path+": ", ": ") + field.Problem + "]")
	}
	return text.String()
}

// Overloaded refuses a call for a reason that soon passes.
func Overloaded(reason string) *Error {
	return &Error{
		Code: CodeOverloaded, Message: reason,
		Next: "Wait a second and repeat the call.", Retryable: true, RetryAfter: 1,
	}
}

type transientError struct{ error }

func (t transientError) Unwrap() error { return t.error }

// Transient marks an infrastructure fault after which the call is worth repeating under the same
// key. Transient(nil) is nil.
func Transient(err error) error {
	if err == nil {
		return nil
	}
	return transientError{err}
}

// IsTransient reports whether err, or an error that it wraps, was marked by Transient.
func IsTransient(err error) bool {
	_, ok := errors.AsType[transientError](err)
	return ok
}
