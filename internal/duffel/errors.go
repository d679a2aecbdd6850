package duffel

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

var errNotDuffel = errors.New("the answer is not in Duffel's format")

// refusals are the codes that say for certain that nothing was done.
var refusals = map[string]ports.Reason{
	"offer_no_longer_available":       ports.OfferGone,
	"offer_expired":                   ports.OfferGone,
	"offer_request_already_booked":    ports.OfferGone,
	"ancillary_service_not_available": ports.OfferGone,
	"not_found":                       ports.OfferGone,

	"price_changed": ports.PriceChanged,
	"payment_amount_does_not_match_order_amount":     ports.PriceChanged,
	"payment_currency_does_not_match_order_currency": ports.WrongCurrency,

	"invalid_passenger_name":    ports.TravelerRejected,
	"invalid_passenger_title":   ports.TravelerRejected,
	"invalid_phone_number":      ports.TravelerRejected,
	"invalid_email_address":     ports.TravelerRejected,
	"duplicate_passenger_name":  ports.TravelerRejected,
	"duplicate_passenger_names": ports.TravelerRejected,

	"insufficient_balance":  ports.BalanceEmpty,
	"order_not_cancellable": ports.NotCancellable,
	"already_cancelled":     ports.Rejected,
	"order_not_created":     ports.Rejected,
	"duplicate_booking":     ports.Rejected,
}

// problem is the first error of an answer. Its message is never read: it can quote a passenger.
type problem struct {
	Type   string         `json:"type"`
	Code   jsontext.Value `json:"code"` // sometimes a number
	Source struct {
		Pointer string `json:"pointer"`
	} `json:"source"`
}

func readProblem(answer providerhttp.Answer) (problem, bool) {
	var body struct {
		Errors []problem `json:"errors"`
	}
	if !providerhttp.Decode(answer.Body, &body) || len(body.Errors) == 0 {
		return problem{}, false
	}
	return body.Errors[0], true
}

// coded is an outcome with Duffel's code for it.
type coded struct {
	code string
	error
}

func (e coded) Unwrap() error { return e.error }

func codeOf(err error) string {
	e, _ := errors.AsType[coded](err)
	return e.code
}

// outcome maps an answer that is not a plain success.
func (c *Client) outcome(r providerhttp.Request, answer providerhttp.Answer) error {
	p, fromDuffel := readProblem(answer)
	code, status := providerhttp.Code(string(p.Code)), answer.Status
	detail := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, code))
	if id := providerhttp.Code(answer.Header.Get("X-Request-Id")); id != "" {
		detail += ", request " + id
	}
	// An airline's own failure says nothing of what it did, whatever the status.
	ourMistake := fromDuffel && status >= 400 && status < 500 && status != http.StatusRequestTimeout &&
		p.Type != "airline_error" && p.Type != "api_error" && code != "order_creation_already_attempted"

	var err error
	switch {
	case status == http.StatusAccepted && r.Commits:
		err = c.api.Unsure(r, fmt.Errorf("%w: %s", ports.ErrUndecided, detail))
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		err = c.api.Unavailable(r, errors.New(detail+": the token is not accepted; run waybill doctor"))
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable && fromDuffel:
		err = c.api.Unavailable(r, errors.New(detail))
	case refusals[code] != "":
		err = c.api.Refusal(refusals[code], detail)
	case ourMistake && strings.HasPrefix(p.Source.Pointer, "/passengers"):
		err = c.api.Refusal(ports.TravelerRejected, detail+", at "+providerhttp.Code(p.Source.Pointer))
	case ourMistake:
		err = c.api.Refusal(ports.Rejected, detail)
	case !fromDuffel:
		err = c.api.Unsure(r, fmt.Errorf("%s: %w", detail, errNotDuffel))
	default:
		err = c.api.Unsure(r, errors.New(detail))
	}
	return coded{code, err}
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*ports.Refusal](err)
	return refused
}
