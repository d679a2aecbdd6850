// Package duffeldoor serves the sandbox's flights in Duffel's wire format, with Duffel's habits.
package duffeldoor

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/internal/sandbox/door"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

const rememberedSearches = 10_000

type server struct {
	world *sandbox.World
	// searches holds each offer request's refs, cheapest first. Only listing them needs it.
	searches *otter.Cache[string, []string]
}

// New returns the door, to be mounted with its prefix stripped.
func New(world *sandbox.World) http.Handler {
	s := &server{world, otter.Must(&otter.Options[string, []string]{MaximumSize: rememberedSearches})}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]door.Handler{
		"POST /air/offer_requests":                           s.search,
		"GET /air/offers":                                    s.listOffers,
		"GET /air/offers/{id}":                               s.readOffer,
		"PATCH /air/offers/{id}/passengers/{passenger}":      s.updatePassenger,
		"GET /air/seat_maps":                                 s.seatMaps,
		"POST /air/orders":                                   s.order,
		"GET /air/orders":                                    s.listOrders,
		"GET /air/orders/{id}":                               s.readOrder,
		"POST /air/order_cancellations":                      s.quoteCancellation,
		"POST /air/order_cancellations/{id}/actions/confirm": s.confirmCancellation,
		"/": func(*http.Request) (door.Reply, error) { return door.Reply{}, errNotFound },
	} {
		mux.Handle(pattern, door.Serve(authorized(handle), word))
	}
	mux.Handle("POST /sandbox/schedule-change", door.Serve(s.changeSchedule, word))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Request-Id", rand.Text())
		mux.ServeHTTP(w, r)
	})
}

func authorized(handle door.Handler) door.Handler {
	return func(r *http.Request) (door.Reply, error) {
		switch {
		case !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer duffel_test_"):
			return door.Reply{}, problem(http.StatusUnauthorized, "authentication_error", "access_token_not_found", "Send a token that starts with duffel_test_.")
		case r.Header.Get("Duffel-Version") != "v2":
			return door.Reply{}, problem(http.StatusBadRequest, "invalid_request_error", "unsupported_version", "Send Duffel-Version: v2.")
		}
		return handle(r)
	}
}

// accountCurrency is USD, unless the token ends in another, as duffel_test_EUR does.
func accountCurrency(r *http.Request) string {
	token := r.Header.Get("Authorization")
	code := token[strings.LastIndexByte(token, '_')+1:]
	if _, ok := money.Digits(code); ok {
		return code
	}
	return "USD"
}

func data(status int, value any) (door.Reply, error) {
	return door.Reply{Status: status, Body: door.Object{"data": value}}, nil
}

func problem(status int, kind, code, message string) door.Reply {
	return problemAt("", status, kind, code, message)
}

func problemAt(pointer string, status int, kind, code, message string) door.Reply {
	first := door.Object{"type": kind, "code": code, "title": http.StatusText(status), "message": message}
	if pointer != "" {
		first["source"] = door.Object{"pointer": pointer}
	}
	return door.Reply{Status: status, Body: door.Object{"errors": []any{first}, "meta": door.Object{"status": status}}}
}

func invalid(pointer, message string) door.Reply {
	return problemAt(pointer, http.StatusUnprocessableEntity, "validation_error", "validation_required", message)
}

func wrongState(code, message string) door.Reply {
	return problem(http.StatusUnprocessableEntity, "invalid_state_error", code, message)
}

var (
	errNotFound = problem(http.StatusNotFound, "invalid_request_error", "not_found", "There is no such resource.")

	refusalCodes = map[ports.Reason]string{
		ports.OfferGone:      "offer_no_longer_available",
		ports.PriceChanged:   "payment_amount_does_not_match_order_amount",
		ports.BalanceEmpty:   "insufficient_balance",
		ports.NotCancellable: "order_not_cancellable",
		ports.Rejected:       "order_not_created",
	}
)

func word(header http.Header, err error) door.Reply {
	switch effect, reason := door.EffectOf(err), door.ReasonOf(err); {
	case effect == faults.Error:
		return problem(http.StatusServiceUnavailable, "api_error", "service_unavailable", err.Error())
	case effect == faults.RateLimit:
		header.Set("Ratelimit-Remaining", "0")
		header.Set("Ratelimit-Reset", time.Now().Add(time.Second).UTC().Format(http.TimeFormat))
		return problem(http.StatusTooManyRequests, "rate_limit_error", "rate_limit_exceeded", err.Error())
	case effect == faults.NoOrderBody:
		return door.Reply{Status: http.StatusOK, Body: door.Object{"data": door.Object{"message": "Booked. The order will be listed shortly."}}}
	case effect == faults.Pending:
		return door.Reply{Status: http.StatusAccepted, Body: door.Object{"data": door.Object{"message": "The airline has not decided yet."}}}
	case errors.Is(err, sandbox.ErrAlreadyOrdered):
		return wrongState("offer_request_already_booked", "An offer of this request is booked. Search again.")
	case reason == ports.TravelerRejected:
		return invalid("/passengers", err.Error())
	case refusalCodes[reason] != "":
		return wrongState(refusalCodes[reason], err.Error())
	}
	return problem(http.StatusInternalServerError, "api_error", "internal_server_error", err.Error())
}
