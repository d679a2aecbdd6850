// Package liteapidoor serves the sandbox's hotels in LiteAPI's wire format, with LiteAPI's habits.
package liteapidoor

import (
	"errors"
	"net/http"
	"strings"

	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/internal/sandbox/door"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

type server struct{ world *sandbox.World }

// New returns the door for both of LiteAPI's hosts, to be mounted with its prefix stripped.
func New(world *sandbox.World) http.Handler {
	s, mux := server{world}, http.NewServeMux()
	for pattern, handle := range map[string]door.Handler{
		"POST /hotels/rates":  s.rates,
		"POST /rates/prebook": s.prebook,
		"POST /rates/book":    s.book,
		"GET /data/hotels":    listHotels,
		"GET /data/hotel":     readHotel,
		"GET /bookings":       s.listBookings,
		"GET /bookings/{id}":  s.readBooking,
		"PUT /bookings/{id}":  s.cancel,
		"GET /data/currencies": func(*http.Request) (door.Reply, error) {
			return data([]door.Object{{"code": "USD", "currency": "US Dollar"}})
		},
		"/": func(*http.Request) (door.Reply, error) {
			return door.Reply{}, problem(http.StatusNotFound, http.StatusNotFound, "the sandbox has no such endpoint")
		},
	} {
		mux.Handle(pattern, door.Serve(authorized(handle), word))
	}
	return mux
}

func authorized(handle door.Handler) door.Handler {
	return func(r *http.Request) (door.Reply, error) {
		if key := r.Header.Get("X-API-Key"); !strings.HasPrefix(key, "sand_") && !strings.HasPrefix(key, "sandbox_") {
			return door.Reply{}, problem(http.StatusUnauthorized, http.StatusUnauthorized, "send a key that starts with sand_")
		}
		return handle(r)
	}
}

func data(value any) (door.Reply, error) {
	return door.Reply{Status: http.StatusOK, Body: door.Object{"data": value, "sandbox": true}}, nil
}

func problem(status, code int, description string) door.Reply {
	return door.Reply{Status: status, Body: door.Object{"error": door.Object{"code": code, "message": "sandbox error", "description": description}}}
}

func invalid(description string) door.Reply { return problem(http.StatusBadRequest, 4002, description) }

var errNoContent = door.Reply{Status: http.StatusNoContent}

func word(header http.Header, err error) door.Reply {
	switch effect, reason := door.EffectOf(err), door.ReasonOf(err); {
	case effect == faults.Error:
		// No other answer of LiteAPI's says both that nothing was done and that a retry may work.
		header.Set("Retry-After", "0")
		fallthrough
	case effect == faults.RateLimit:
		return problem(http.StatusTooManyRequests, 4290, err.Error())
	case effect == faults.NoOrderBody:
		return problem(http.StatusBadRequest, 2014, "the booking's data was not updated")
	case effect == faults.Pending:
		return problem(http.StatusBadRequest, 2010, "the booking is not confirmed")
	case errors.Is(err, sandbox.ErrAlreadyOrdered):
		return problem(http.StatusBadRequest, 4005, "a booking has this clientReference")
	case reason == ports.OfferGone:
		return problem(http.StatusRequestTimeout, 4040, "outdated offerId")
	case reason == ports.PriceChanged:
		return problem(http.StatusBadRequest, 4010, "the prebook no longer holds")
	case reason == ports.BalanceEmpty:
		return problem(http.StatusBadRequest, 5000, "payment failed")
	case reason == ports.TravelerRejected:
		return invalid(err.Error())
	case reason == ports.Rejected:
		return problem(http.StatusBadRequest, 4000, err.Error())
	}
	return problem(http.StatusInternalServerError, 5000, err.Error())
}
