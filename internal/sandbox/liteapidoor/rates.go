package liteapidoor

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/internal/sandbox/door"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

const maxRooms, maxGuests = 16, 16

type ratesRequest struct {
	Checkin, Checkout          travel.Date
	Currency, GuestNationality string
	HotelIDs                   []string
	Occupancies                []struct {
		Adults   int
		Children []int
	}
}

func (b ratesRequest) query() (query ports.HotelQuery, err error) {
	world := places.World{}
	query = ports.HotelQuery{Checkin: b.Checkin, Checkout: b.Checkout, Currency: b.Currency, Nationality: b.GuestNationality}
	if _, known := money.Digits(b.Currency); !known || !world.IsCountry(b.GuestNationality) || len(b.Occupancies) == 0 || len(b.Occupancies) > maxRooms {
		return query, invalid("currency, guestNationality and up to 16 occupancies are required")
	}
	for _, room := range b.Occupancies {
		party := travel.Occupancy{Adults: room.Adults, ChildAges: room.Children}
		if party.Adults < 1 || party.Adults > maxGuests-len(room.Children) || slices.ContainsFunc(room.Children, func(age int) bool { return age < 0 || age >= travel.AdultAge }) {
			return query, invalid("a room has up to 16 guests: an adult or more, and children aged 0 to 17")
		}
		query.Rooms = append(query.Rooms, party)
	}
	if len(b.HotelIDs) == 0 || len(b.HotelIDs) > ports.HotelsPerSearch {
		return query, invalid("the sandbox needs 1 to 200 hotelIds")
	}
	query.Hotels = door.Map(b.HotelIDs, func(_ int, id string) travel.Hotel { return travel.Hotel{ID: id} })
	return query, nil
}

func (s server) rates(r *http.Request) (door.Reply, error) {
	var body ratesRequest
	if !door.Read(r, &body) {
		return door.Reply{}, invalid("the body is not a rates request")
	}
	query, err := body.query()
	if err != nil {
		return door.Reply{}, err
	}
	offers, err := s.world.Hotels().Search(r.Context(), query)
	if err != nil {
		return door.Reply{}, err
	}
	if len(offers) == 0 {
		return door.Reply{}, problem(http.StatusOK, 2001, "no availability found")
	}
	var found, roomTypes []door.Object
	for i, offer := range offers {
		roomTypes = append(roomTypes, door.Object{
			"offerId": offer.Ref, "rates": wireRates(offer), "offerRetailRate": wireAmount(offer.Cost), "suggestedSellingPrice": wireAmount(offer.Cost),
		})
		if hotel := offer.Stay.Hotel; i == len(offers)-1 || offers[i+1].Stay.Hotel.ID != hotel.ID {
			found, roomTypes = append(found, door.Object{"hotelId": hotel.ID, "roomTypes": roomTypes}), nil
		}
	}
	return data(found)
}

// prebook stores nothing: its id is the offer and the cost in minor units.
func (s server) prebook(r *http.Request) (door.Reply, error) {
	var body struct {
		OfferID       string
		UsePaymentSdk *bool
	}
	if !door.Read(r, &body) || body.UsePaymentSdk == nil {
		return door.Reply{}, invalid("usePaymentSdk is required")
	}
	offer, err := s.world.Hotels().Quote(r.Context(), travel.Offer{Ref: body.OfferID})
	swapped := door.EffectOf(err) == faults.SwapRate
	if swapped {
		offer, err = s.world.Offer(travel.KindHotel, body.OfferID)
	}
	if err != nil {
		return door.Reply{}, err
	}
	stay := offer.Stay
	policyChanged := swapped && *stay.Refundable
	if swapped {
		stay.Refundable, stay.Penalties, stay.Rooms[0].Board = new(false), nil, "Self-catering"
	}
	return data(door.Object{
		"prebookId": offer.Ref + "_" + strconv.FormatInt(offer.Cost.Minor, 10), "offerId": offer.Ref, "hotelId": stay.Hotel.ID,
		"checkin": stay.Checkin, "checkout": stay.Checkout, "price": number(offer.Cost), "currency": offer.Cost.Currency,
		"roomTypes": []door.Object{{"rates": wireRates(offer)}}, "cancellationChanged": policyChanged, "boardChanged": swapped,
	})
}
