package travel

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
)

// Hotel is a property. A zero number means that the supplier did not say.
type Hotel struct {
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	Address   string  `json:"address,omitempty"`
	City      string  `json:"city,omitempty"`
	Country   string  `json:"country,omitempty"`
	Latitude  float64 `json:"latitude,omitempty"`
	Longitude float64 `json:"longitude,omitempty"`
	Stars     float64 `json:"stars,omitempty"`
	Rating    float64 `json:"rating,omitempty"` // guests' score out of 10
	Reviews   int     `json:"reviews,omitempty"`
}

// DistanceKM is how far the hotel is from a position, to 100 m and never less. It is zero when
// the hotel's own position is unknown.
func (h Hotel) DistanceKM(latitude, longitude float64) float64 {
	if h.Latitude == 0 && h.Longitude == 0 {
		return 0
	}
	return max(math.Round(Area{Latitude: latitude, Longitude: longitude}.KMTo(h.Latitude, h.Longitude)*10), 1) / 10
}

// Stay is one or more rooms in a hotel, booked under one reference.
type Stay struct {
	Hotel    Hotel  `json:"hotel"`
	Checkin  Date   `json:"checkin"`
	Checkout Date   `json:"checkout"`
	Rooms    []Room `json:"rooms"` // at least one
	// Nationality is the guest's, when the search stated it: a rate can depend on it.
	Nationality string `json:"nationality,omitempty"`
	// DueAtHotel are taxes and fees outside the price, one amount per currency.
	DueAtHotel []money.Money `json:"due_at_hotel,omitempty"`
	// Refundable is nil when the supplier did not say.
	Refundable *bool `json:"refundable,omitempty"`
	// Penalties of a refundable stay, earliest first. Cancelling is free before the first.
	Penalties []Penalty `json:"penalties,omitempty"`
}

// Room is one room and who it was priced for.
type Room struct {
	Name      string    `json:"name"`
	Board     string    `json:"board,omitempty"`
	Occupancy Occupancy `json:"occupancy"`
	// Cost is this room's part of the offer's cost.
	Cost money.Money `json:"cost,omitzero"`
}

// Penalty is what the supplier keeps of the whole stay's cost when it is cancelled from a time on.
type Penalty struct {
	From   time.Time   `json:"from"`
	Amount money.Money `json:"amount"`
}

// RefundableUntil is when free cancellation ends, or the zero time if there is none or it is unknown.
func (s Stay) RefundableUntil() time.Time {
	if s.Refundable == nil || !*s.Refundable {
		return time.Time{}
	}
	for _, penalty := range s.Penalties {
		if penalty.Amount.Minor > 0 {
			return penalty.From
		}
	}
	return time.Time{}
}

// RoomNames lists the rooms.
func (s Stay) RoomNames() string {
	names := make([]string, len(s.Rooms))
	for i, room := range s.Rooms {
		names[i] = room.Name
	}
	return strings.Join(names, " + ")
}

// RoomPrices shares a stay's price among its rooms by their costs, without a remainder.
func (o Offer) RoomPrices() []money.Money {
	var costs int64
	for _, room := range o.Stay.Rooms {
		costs += room.Cost.Minor
	}
	prices, left := make([]money.Money, len(o.Stay.Rooms)), o.Price
	for i, room := range o.Stay.Rooms {
		prices[i] = left.Share(room.Cost.Minor, costs)
		left, costs = left.Minus(prices[i]), costs-room.Cost.Minor
	}
	return prices
}

// DueMoreThan reports whether more is due at the hotel than for the stay that was agreed to.
// A fiftieth more is allowed, since suppliers convert these amounts at the day's rate.
func (s Stay) DueMoreThan(agreed Stay) bool {
	return slices.ContainsFunc(s.DueAtHotel, func(due money.Money) bool {
		return due.Minor > 0 && !slices.ContainsFunc(agreed.DueAtHotel, func(was money.Money) bool {
			return was.Currency == due.Currency && !due.Exceeds(was.Plus(was.Share(1, 50)))
		})
	})
}
