package liteapidoor

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/internal/sandbox/door"
	"github.com/waybill/waybill/workers/ports"
)

type person struct {
	OccupancyNumber                   int
	FirstName, LastName, Email, Phone string
}

// exclusivePrefix keeps client references apart from the other door's exclusive keys.
const exclusivePrefix = "liteapi "

func (s server) book(r *http.Request) (door.Reply, error) {
	var body struct {
		PrebookID, ClientReference string
		Holder                     person
		Guests                     []person
		Payment                    struct{ Method string }
	}
	if !door.Read(r, &body) || body.Holder.FirstName == "" || body.Holder.LastName == "" || body.Payment.Method == "" {
		return door.Reply{}, invalid("a holder, guests and a payment method are required")
	}
	ref, quoted, _ := strings.Cut(body.PrebookID, "_")
	offer, err := s.world.Offer(travel.KindHotel, ref)
	minor, notQuoted := strconv.ParseInt(quoted, 10, 64)
	if err != nil || notQuoted != nil {
		return door.Reply{}, invalid("invalid prebookId")
	}
	request := ports.OrderRequest{
		Offer:   travel.Offer{Ref: ref, Cost: money.Money{Minor: minor, Currency: offer.Cost.Currency}},
		Contact: travel.Contact{Email: body.Holder.Email, Phone: body.Holder.Phone},
	}
	// The ledger takes the booking's id from waybill's form of reference: booking, hyphen, item.
	if reference := body.ClientReference; reference != "" {
		request.BookingID, request.Offer.Exclusive = reference, exclusivePrefix+reference
		if hyphen := strings.LastIndexByte(reference, '-'); hyphen >= 0 {
			request.BookingID, request.ItemID = reference[:hyphen], reference[hyphen+1:]
		}
	}
	for i, guest := range body.Guests {
		if guest.OccupancyNumber != i+1 || guest.Email == "" {
			return door.Reply{}, invalid("send one guest with an email for each room, numbered from 1")
		}
		request.Travelers = append(request.Travelers, []travel.Traveler{{FirstName: guest.FirstName, LastName: guest.LastName}})
	}
	order, err := s.world.Hotels().Order(r.Context(), request)
	if err != nil {
		return door.Reply{}, err
	}
	offer.Exclusive = request.Offer.Exclusive
	return data(wireBooking(sandbox.Sale{Order: order, Offer: offer}))
}

func wireBooking(sale sandbox.Sale) door.Object {
	stay := sale.Offer.Stay
	booking := door.Object{
		"bookingId": sale.ID, "clientReference": strings.TrimPrefix(sale.Offer.Exclusive, exclusivePrefix), "status": "CONFIRMED",
		"hotel": door.Object{"hotelId": stay.Hotel.ID, "name": stay.Hotel.Name}, "checkin": stay.Checkin, "checkout": stay.Checkout,
		"price": number(sale.Cost), "currency": sale.Cost.Currency, "amountRefunded": 0,
		"cancellationPolicies": wirePolicy(*stay, func(whole money.Money) money.Money { return whole }),
	}
	if sale.Cancelled != nil {
		booking["status"], booking["amountRefunded"] = "CANCELED", number(*sale.Cancelled.Refund)
	}
	return booking
}

func (s server) listBookings(r *http.Request) (door.Reply, error) {
	sale, err := s.world.ExclusiveSale(r.Context(), exclusivePrefix+r.URL.Query().Get("clientReference"))
	switch {
	case err != nil:
		return door.Reply{}, err
	case sale == nil:
		return data([]any{})
	}
	return data([]any{wireBooking(*sale)})
}

func (s server) sale(r *http.Request) (*sandbox.Sale, error) {
	sale, err := s.world.Sale(r.Context(), r.PathValue("id"))
	if err == nil && (sale == nil || sale.Offer.Stay == nil) {
		err = errNoContent
	}
	return sale, err
}

func (s server) readBooking(r *http.Request) (door.Reply, error) {
	sale, err := s.sale(r)
	if err != nil {
		return door.Reply{}, err
	}
	return data(wireBooking(*sale))
}

// cancel takes no quote: it cancels at once, whatever the penalty.
func (s server) cancel(r *http.Request) (door.Reply, error) {
	sale, err := s.sale(r)
	if err != nil {
		return door.Reply{}, err
	}
	var terms travel.Cancellation
	if sale.Cancelled == nil {
		terms, err = s.world.Hotels().Cancel(r.Context(), sale.Offer, sale.Order, terms)
	}
	if sale.Cancelled != nil || door.ReasonOf(err) != "" {
		err = door.Reply{Status: http.StatusNotModified}
	}
	if err != nil {
		return door.Reply{}, err
	}
	fee, status := sale.Cost.Minus(*terms.Refund), "CANCELLED"
	if fee.Minor > 0 {
		status = "CANCELLED_WITH_CHARGES"
	}
	return data(door.Object{"bookingId": sale.ID, "status": status, "cancellation_fee": number(fee), "refund_amount": number(*terms.Refund), "currency": fee.Currency})
}
