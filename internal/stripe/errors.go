package stripe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	api "github.com/stripe/stripe-go/v76"

	"github.com/waybill/waybill/workers/ports"
)

// answerOf is the error that Stripe sent, or an empty one if the failure was of another kind.
func answerOf(err error) *api.Error {
	if answer, ok := errors.AsType[*api.Error](err); ok {
		return answer
	}
	return &api.Error{}
}

func isMissing(err error) bool { return answerOf(err).Code == api.ErrorCodeResourceMissing }

// isCachedCrash reports a 500 that Stripe will give to this idempotency key until it forgets the key.
func isCachedCrash(err error) bool {
	answer := answerOf(err)
	return answer.HTTPStatusCode >= http.StatusInternalServerError && answer.LastResponse.Header.Get("Idempotent-Replayed") == "true"
}

// describe leaves out Stripe's messages and the library's, which can quote the payer's details.
func describe(err error) string {
	if answer := answerOf(err); answer.HTTPStatusCode != 0 {
		text := fmt.Sprintf("HTTP %d %.60s %.60s %.60s %.60s", answer.HTTPStatusCode, answer.Type, answer.Code, answer.Param, answer.RequestID)
		return strings.Join(strings.Fields(text), " ")
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err.Error()
	}
	return "an answer that is cut short or not in Stripe's format"
}

// outcome sorts a failed call into refused, safe to retry or unknown.
func outcome(action string, err error) error {
	answer, detail := answerOf(err), "stripe: "+action+": "+describe(err)
	switch answer.HTTPStatusCode {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		// An operator can mend a key, so it must not fail bookings for good.
		return fmt.Errorf("%s: %w", detail, ports.ErrUnavailable)
	case http.StatusBadRequest, http.StatusPaymentRequired, http.StatusNotFound:
		return &ports.Refusal{Reason: reasonFor(answer), Detail: detail}
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return fmt.Errorf("%s: %w", detail, ports.ErrUnavailable)
	}
	for _, ended := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, ended) {
			return fmt.Errorf("stripe: %s: %w", action, ended)
		}
	}
	return errors.New(detail)
}

func reasonFor(answer *api.Error) ports.Reason {
	switch answer.Code {
	case api.ErrorCodeAmountTooSmall, api.ErrorCodeAmountTooLarge:
		return ports.AmountOutOfRange
	case api.ErrorCodeEmailInvalid:
		return ports.TravelerRejected
	}
	return ports.Rejected
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*ports.Refusal](err)
	return refused
}

// unverified is a failed write whose effect could not be looked up. It wraps neither error:
// the outcome is unknown, whatever each of them says alone.
func unverified(write, lookup error) error {
	return fmt.Errorf("%s; then %s", write.Error(), lookup.Error())
}

// needID keeps an empty id out of a path, where it would name the whole collection.
func needID(id, of string) error {
	if id == "" {
		return &ports.Refusal{Reason: ports.Rejected, Detail: "stripe: no " + of + " was named"}
	}
	return nil
}
