package duffeldoor

import (
	"net/http"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/internal/sandbox/door"
	"github.com/waybill/waybill/workers/ports"
)

const maxQuantity = 9

// tags is the only metadata that the ledger keeps.
type tags struct {
	BookingID string `json:"waybill_booking_id,omitempty"`
	ItemID    string `json:"waybill_item_id,omitempty"`
}

type orderRequest struct {
	Offers     []string `json:"selected_offers"`
	Passengers []orderPassenger
	Payments   []struct{ Type, Amount, Currency string }
	Services   []struct {
		ID       string
		Quantity int
	}
	Metadata tags
}

type orderPassenger struct {
	ID, Title, Gender, Email string
	Given                    string      `json:"given_name"`
	Family                   string      `json:"family_name"`
	Born                     travel.Date `json:"born_on"`
	Phone                    string      `json:"phone_number"`
	Infant                   string      `json:"infant_passenger_id"`
	Documents                []struct {
		Number  string      `json:"unique_identifier"`
		Country string      `json:"issuing_country_code"`
		Expires travel.Date `json:"expires_on"`
	} `json:"identity_documents"`
}

func (s *server) order(r *http.Request) (door.Reply, error) {
	var body struct{ Data orderRequest }
	if !door.Read(r, &body) || len(body.Data.Offers) != 1 || len(body.Data.Payments) != 1 || body.Data.Payments[0].Type != "balance" {
		return door.Reply{}, invalid("/data", "An order has one offer and one payment from the balance.")
	}
	offer, err := s.world.Offer(travel.KindFlight, offerRef(body.Data.Offers[0]))
	if err != nil {
		return door.Reply{}, err
	}
	request, err := body.Data.read(offer)
	if err != nil {
		return door.Reply{}, err
	}
	order, err := s.world.Flights().Order(r.Context(), request)
	if err != nil {
		return door.Reply{}, err
	}
	return data(http.StatusCreated, wireOrder(sandbox.Sale{Order: order, BookingID: request.BookingID, ItemID: request.ItemID, Offer: offer}))
}

func (o orderRequest) read(offer travel.Offer) (ports.OrderRequest, error) {
	paid, err := money.Parse(o.Payments[0].Amount, o.Payments[0].Currency)
	if err != nil {
		return ports.OrderRequest{}, invalid("/payments/0/amount", err.Error())
	}
	// The payment is the whole of the cost that the caller expects, so the extras carry none.
	request := ports.OrderRequest{
		BookingID: o.Metadata.BookingID, ItemID: o.Metadata.ItemID, Travelers: [][]travel.Traveler{nil},
		Offer: travel.Offer{Ref: offer.Ref, Exclusive: requestID(offer.Ref), Cost: paid},
	}
	for _, service := range o.Services {
		for range min(service.Quantity, maxQuantity) {
			request.Offer.Extras = append(request.Offer.Extras, travel.Extra{Ref: strings.TrimPrefix(service.ID, "ase_")})
		}
	}
	party := offer.Flight.Party
	for place := range party.Size() {
		i := slices.IndexFunc(o.Passengers, func(p orderPassenger) bool { return p.ID == passengerID(place) })
		if i < 0 || len(o.Passengers) != party.Size() || o.Passengers[i].Email == "" || o.Passengers[i].Phone == "" {
			return request, invalid("/passengers", "Send each of the offer's passengers once, with an email address and a phone number.")
		}
		p := o.Passengers[i]
		if isInfant(party, place) && !slices.ContainsFunc(o.Passengers, func(adult orderPassenger) bool { return adult.Infant == p.ID && adult.ID != p.ID }) {
			return request, invalid("/passengers", "Each infant must be an adult's infant_passenger_id.")
		}
		request.Travelers[0], request.Contact = append(request.Travelers[0], p.traveler()), travel.Contact{Email: p.Email, Phone: p.Phone}
	}
	return request, nil
}

func (p orderPassenger) traveler() travel.Traveler {
	traveler := travel.Traveler{FirstName: p.Given, LastName: p.Family, Born: p.Born, Title: p.Title, Gender: map[string]string{"m": "male", "f": "female"}[p.Gender]}
	if len(p.Documents) == 1 {
		traveler.Passport = travel.Passport(p.Documents[0])
	}
	return traveler
}

func wireOrder(sale sandbox.Sale) door.Object {
	order := withTotal(door.Object{
		"id": "ord_" + sale.ID, "offer_id": "off_" + sale.Offer.Ref, "live_mode": false, "type": "instant", "booking_reference": sale.Reference,
		"metadata": tags{sale.BookingID, sale.ItemID}, "owner": wireCarrier(sale.Offer.Flight.Carrier), "slices": wireSlices(sale.Offer.Flight),
		"documents": door.Map(sale.Documents, func(_ int, ticket travel.Document) door.Object {
			return door.Object{"type": "electronic_ticket", "unique_identifier": ticket.Number}
		}),
		"available_actions": []string{"cancel"}, "cancellation": nil,
	}, sale.Cost)
	if sale.Cancelled != nil {
		order["available_actions"], order["cancellation"] = []string{}, confirmed(sale, *sale.Cancelled)
	}
	return order
}

func (s *server) listOrders(r *http.Request) (door.Reply, error) {
	ref := offerRef(r.URL.Query().Get("offer_id"))
	if ref == "" {
		return door.Reply{}, invalid("/offer_id", "The sandbox lists orders by offer_id only.")
	}
	sale, err := s.world.ExclusiveSale(r.Context(), requestID(ref))
	orders := []door.Object{}
	if sale != nil && sale.Offer.Ref == ref {
		orders = append(orders, wireOrder(*sale))
	}
	return door.Reply{Status: http.StatusOK, Body: door.Object{"data": orders, "meta": door.Object{"after": nil}}}, err
}

func (s *server) sale(r *http.Request, orderID string) (sandbox.Sale, error) {
	sale, err := s.world.Sale(r.Context(), strings.TrimPrefix(orderID, "ord_"))
	switch {
	case err != nil:
		return sandbox.Sale{}, err
	case sale == nil || sale.Offer.Flight == nil:
		return sandbox.Sale{}, errNotFound
	}
	return *sale, nil
}

func (s *server) readOrder(r *http.Request) (door.Reply, error) {
	sale, err := s.sale(r, r.PathValue("id"))
	if err != nil {
		return door.Reply{}, err
	}
	return data(http.StatusOK, wireOrder(sale))
}
