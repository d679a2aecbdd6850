package liteapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

// LiteAPI's codes. Those of three digits are HTTP statuses, which stand in when there is no body.
const (
	codeNoContent      = "204"
	codeCancelFailed   = "304"
	codeUnauthorized   = "401"
	codeNoAvailability = "2001"
	codeNotConfirmed   = "2010"
	codeBadRequest     = "4000"
	codeBadField       = "4002"
	codeDuplicate      = "4005"
	codeStalePrebook   = "4010"
	codeStaleOffer     = "4040"
	codeInternal       = "5000"
)

var errNotLiteAPI = errors.New("the answer is not in LiteAPI's format")

// problem is an answer's error. Its description is matched but never repeated: it can quote a guest.
type problem struct {
	Code        jsontext.Value `json:"code"`
	Description string         `json:"description"`
}

func (p problem) code() string { return providerhttp.Code(string(p.Code)) }

func (p problem) mentions(words string) bool { return strings.Contains(p.Description, words) }

// failure is an outcome with the problem that caused it.
type failure struct {
	problem problem
	error
}

func (f failure) Unwrap() error { return f.error }

func problemOf(err error) problem {
	f, _ := errors.AsType[failure](err)
	return f.problem
}

// outcome is nil for a success.
func (c *Client) outcome(r providerhttp.Request, answer providerhttp.Answer) error {
	var body struct {
		Error *problem `json:"error"`
	}
	readable, status := providerhttp.Decode(answer.Body, &body), answer.Status
	if readable && body.Error == nil && status == http.StatusOK {
		return nil
	}
	p := *cmp.Or(body.Error, &problem{})
	detail := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, p.code()))
	if p.code() == "" || status == http.StatusUnauthorized {
		p.Code = fmt.Append(nil, status)
	}
	var err error
	switch reason := p.refusal(r.Commits); {
	case status == http.StatusUnauthorized:
		err = c.api.Unavailable(r, errors.New(detail+": the key is not accepted; run waybill doctor"))
	case status == http.StatusTooManyRequests:
		err = c.api.Unavailable(r, errors.New(detail))
	case reason != "":
		err = c.api.Refusal(reason, detail)
	case p.code() == codeNotConfirmed:
		err = c.api.Unsure(r, fmt.Errorf("%w: %s", ports.ErrUndecided, detail))
	case !readable && len(answer.Body) > 0:
		err = c.api.Unsure(r, fmt.Errorf("%s: %w", detail, errNotLiteAPI))
	default:
		// HTTP 400 too: LiteAPI uses it for failures in the middle of a booking.
		err = c.api.Unsure(r, errors.New(detail))
	}
	return failure{p, err}
}

// refusal is empty unless the problem says for certain that nothing was done.
func (p problem) refusal(commits bool) ports.Reason {
	switch code := p.code(); {
	case code == codeNoAvailability, code == codeStaleOffer, code == codeBadField && (p.mentions("offerId") || p.mentions("prebookId")):
		return ports.OfferGone
	case code == codeStalePrebook:
		return ports.PriceChanged // the remedy is the same: quote again
	case code == codeBadField && commits:
		return ports.TravelerRejected
	case code == codeBadField, code == codeBadRequest:
		return ports.Rejected
	}
	return ""
}
