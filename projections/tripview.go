package projections

import (
	"slices"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/domain/trip"
)

// TripView is a trip as an agent sees it.
type TripView struct {
	TripID      string         `json:"trip_id"`
	Version     int            `json:"version"`
	Items       []CartItem     `json:"items"`
	Travelers   []TravelerView `json:"travelers"`
	Contact     travel.Contact `json:"contact,omitzero"`
	Total       string         `json:"total"`
	Currency    string         `json:"currency"`
	Missing     []string       `json:"missing" doc:"What must be supplied or mended before booking."`
	PaymentType string         `json:"payment_type,omitempty"`
	Booking     BookingRef     `json:"booking,omitzero"`
}

// CartItem is a flight, a stay, a bag or a seat.
type CartItem struct {
	ItemID         string      `json:"item_id"`
	Kind           travel.Kind `json:"kind"`
	Summary        string      `json:"summary"`
	Price          string      `json:"price"`
	PreviousPrice  string      `json:"previous_price,omitempty" doc:"Present when a repricing moved the price."`
	NeedsRepricing bool        `json:"needs_repricing,omitempty" doc:"The price is stale: schedule_quote checks it, and so does book."`
	DueAtHotel     string      `json:"due_at_hotel,omitempty" doc:"Taxes and fees outside the price."`
	ExpiresAt      time.Time   `json:"expires_at"`
	Token          string      `json:"trip_item_token,omitempty"`
	TravelerIDs    []string    `json:"traveler_ids,omitempty" doc:"Absent when the item is for everybody."`
	Rooms          []CartRoom  `json:"rooms,omitempty" doc:"Present for a stay with several."`
	FlightItemID   string      `json:"flight_item_id,omitempty" doc:"The flight of a bag or a seat."`
}

// CartRoom is one of a stay's rooms.
type CartRoom struct {
	Room        string   `json:"room"`
	Price       string   `json:"price"`
	TravelerIDs []string `json:"traveler_ids,omitempty"`
}

// TravelerView leaves the passport's number out: an agent has no use for it once it is stored.
type TravelerView struct {
	TravelerID     string      `json:"traveler_id"`
	FirstName      string      `json:"first_name"`
	LastName       string      `json:"last_name"`
	PassengerType  string      `json:"passenger_type"`
	DateOfBirth    travel.Date `json:"date_of_birth"`
	Gender         string      `json:"gender"`
	Title          string      `json:"title"`
	Nationality    string      `json:"nationality,omitempty"`
	PassportOnFile bool        `json:"passport_on_file,omitempty"`
	NameOnTicket   string      `json:"name_on_ticket,omitempty" doc:"Present when airlines need another spelling."`
}

// BookingRef points at a trip's latest booking.
type BookingRef struct {
	ID        string         `json:"id"`
	Status    booking.Status `json:"status"`
	Reference string         `json:"booking_reference,omitempty"`
}

// ViewTrip takes the trip's latest booking, or the zero Booking. An empty trip is in currency.
func ViewTrip(id string, t trip.Trip, latest booking.Booking, currency string, now time.Time) TripView {
	total := t.Total()
	if len(t.Items) == 0 {
		total = money.Money{Currency: currency}
	}
	view := TripView{
		TripID: id, Version: t.Version, Contact: t.People.Contact, Total: total.Decimal(), Currency: total.Currency, PaymentType: t.PaymentType,
		Booking: BookingRef{latest.ID, latest.Status, latest.Reference()},
	}
	open := !latest.Unpaid() && !latest.LocksTrip()
	if open {
		view.Missing = t.Missing(now)
	}
	flies := false
	for _, item := range t.Items {
		views := viewCartItem(item, t.People)
		views[0].NeedsRepricing = open && item.Offer.Stale(now)
		view.Items = append(view.Items, views...)
		flies = flies || item.Offer.Flight != nil
	}
	view.Travelers = viewTravelers(t.People, flies)
	return view
}

func viewCartItem(item trip.Item, people travel.People) []CartItem {
	offer := item.Offer
	bare := offer
	bare.Extras = nil
	views := []CartItem{{
		ItemID: item.ID, Kind: offer.Kind, Summary: bare.Summary(), Price: offer.Price.Decimal(), DueAtHotel: DueAtHotel(offer),
		ExpiresAt: Instant(offer.PayBy()), Token: item.Token, TravelerIDs: travelerIDs(slices.Concat(item.Travelers...)),
	}}
	if rise := offer.TotalPrice().Minus(item.Seen); rise.Minor != 0 {
		views[0].PreviousPrice = offer.Price.Minus(rise).Decimal()
	}
	if offer.Stay != nil && len(item.Travelers) > 1 {
		for i, price := range offer.RoomPrices() {
			views[0].Rooms = append(views[0].Rooms, CartRoom{offer.Stay.Rooms[i].Name, price.Decimal(), travelerIDs(item.Travelers[i])})
		}
	}
	if len(offer.Extras) == 0 {
		return views
	}
	seated, gaps := travel.Fit(offer, people, item.Travelers)
	for _, extra := range offer.Extras {
		view := CartItem{
			ItemID: extra.ID, Kind: extra.Kind, Summary: extra.Summary() + " on " + FlightNumbers(offer, extra.Segments),
			Price: extra.Price.Decimal(), ExpiresAt: views[0].ExpiresAt, FlightItemID: item.ID,
		}
		if !item.Unassigned && !slices.ContainsFunc(gaps, func(gap travel.Gap) bool { return gap.Mismatch }) {
			view.TravelerIDs = travelerIDs(seated[0][extra.Passenger:][:1])
		}
		views = append(views, view)
	}
	return views
}

func viewTravelers(people travel.People, flies bool) []TravelerView {
	views := make([]TravelerView, len(people.Travelers))
	for i, t := range people.Travelers {
		views[i] = TravelerView{
			TravelerID: travel.TravelerID(i), FirstName: t.FirstName, LastName: t.LastName, PassengerType: t.Type,
			DateOfBirth: t.Born, Gender: t.Gender, Title: t.Title, Nationality: t.Nationality, PassportOnFile: t.Passport.Number != "",
		}
		if !flies {
			continue
		}
		first, firstErr := travel.TicketName(t.FirstName)
		last, lastErr := travel.TicketName(t.LastName)
		if firstErr == nil && lastErr == nil && (first != t.FirstName || last != t.LastName) {
			views[i].NameOnTicket = first + " " + last
		}
	}
	return views
}

func travelerIDs(indexes []int) []string {
	var ids []string
	for _, i := range indexes {
		ids = append(ids, travel.TravelerID(i))
	}
	return ids
}
