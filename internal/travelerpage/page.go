// Package travelerpage is the page that a traveler reaches after checkout: the booking's status,
// its itinerary and a calendar file. The link's key is the only credential.
package travelerpage

import (
	"context"
	"crypto/subtle"
	_ "embed"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
)

//go:embed page.html
var pageSource string

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"words": func(code any) string { return strings.ReplaceAll(fmt.Sprint(code), "_", " ") },
	}).Parse(pageSource))
})

// Pages serves and names the pages.
type Pages struct {
	Streams   projections.Streams
	Keys      *eventlog.Keyring
	PublicURL string
	// Refresh reads the payment of an unpaid booking, since the traveler may be here before the webhook.
	Refresh func(context.Context, projections.Booking) projections.Booking
	Sandbox bool
	Log     *slog.Logger
}

// URL is the same on every call and on every node.
func (p *Pages) URL(ctx context.Context, b projections.Booking) (string, error) {
	key, err := p.key(ctx, b)
	return p.PublicURL + "/bookings/" + b.State.ID + "?key=" + key, err
}

func (p *Pages) key(ctx context.Context, b projections.Booking) (string, error) {
	key, err := p.Keys.For(ctx, b.User)
	if err != nil {
		return "", err
	}
	return key.Hash("page", b.State.ID), nil
}

// Mount adds the routes.
func (p *Pages) Mount(mux *http.ServeMux) {
	mux.HandleFunc("GET /bookings/{id}", p.authorized(p.servePage))
	mux.HandleFunc("GET /bookings/{id}/calendar.ics", p.authorized(serveCalendar))
}

func (p *Pages) authorized(serve func(http.ResponseWriter, *http.Request, projections.Booking) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Robots-Tag", "noindex")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")

		b, err := p.Streams.Bookings.Load(r.Context(), r.PathValue("id"))
		key := ""
		if err == nil && b.Revision > 0 {
			key, err = p.key(r.Context(), b)
		}
		switch {
		case err != nil:
			http.Error(w, "This page cannot be shown just now. Your booking is not affected; try again in a minute.", http.StatusServiceUnavailable)
		case key == "" || subtle.ConstantTimeCompare([]byte(key), []byte(r.URL.Query().Get("key"))) != 1:
			http.Error(w, "There is no booking at this link. Check that it was copied whole.", http.StatusNotFound)
		default:
			err = serve(w, r, b)
		}
		if err != nil {
			p.Log.Warn("serving a traveler's page failed", "error", err)
		}
	}
}

type pageItem struct {
	projections.BookingItem
	Offer     travel.Offer
	Documents []travel.Document
}

var headlines = map[booking.Status][2]string{
	booking.Pricing:            {"Checking prices", "This takes a few seconds."},
	booking.AwaitingPayment:    {"Waiting for your payment", "If you have just paid, this page will show it in a moment."},
	booking.Processing:         {"Booking your trip", "The amount is held on your card. You are charged only for what is confirmed."},
	booking.Confirmed:          {"Your trip is booked", "Keep this link: it is your itinerary, and anybody who has it can read it."},
	booking.PartiallyConfirmed: {"Part of your trip is booked", "You were charged only for the confirmed items."},
	booking.Failed:             {"Your trip could not be booked", "You were not charged. Your bank may take a few days to drop the hold."},
	booking.Cancelled:          {"This booking is cancelled", "A refund, or the end of a hold, may take your bank a few days to show."},
}

func (p *Pages) servePage(w http.ResponseWriter, r *http.Request, f projections.Booking) error {
	b := p.Refresh(r.Context(), f).State
	view := projections.ViewBooking(b)
	items := make([]pageItem, len(b.Items))
	for i, item := range b.Items {
		items[i] = pageItem{BookingItem: view.Items[i], Offer: item.Current()}
		if item.Status == booking.Ordered {
			items[i].Documents = item.Order.Documents
		}
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	return page().Execute(w, map[string]any{
		"Booking": view, "Items": items, "Headline": headlines[b.Status], "Refunded": b.Refunded().Minor > 0,
		"Changing": b.Unpaid() || b.Status == booking.Processing, "Key": r.URL.Query().Get("key"), "Sandbox": p.Sandbox,
	})
}
