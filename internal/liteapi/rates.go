package liteapi

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
)

// wireAmount keeps a JSON number's own digits.
type wireAmount struct {
	Amount   jsontext.Value `json:"amount"`
	Currency string         `json:"currency"`
}

func (a wireAmount) read() (money.Money, bool) {
	amount, err := money.Parse(strings.Trim(string(a.Amount), `"`), a.Currency)
	return amount, err == nil
}

// readTotal takes one amount, bare or in a list: LiteAPI sends both.
func readTotal(text jsontext.Value) (money.Money, bool) {
	list := make([]wireAmount, 1)
	if text.Kind() == '[' && providerhttp.Decode(text, &list) && len(list) == 1 || text.Kind() == '{' && providerhttp.Decode(text, &list[0]) {
		return list[0].read()
	}
	return money.Money{}, false
}

// wireRate is one room of an offer.
type wireRate struct {
	Room       int        `json:"occupancyNumber"`
	Name       string     `json:"name"`
	Board      string     `json:"boardName"`
	Adults     int        `json:"adultCount"`
	Policy     wirePolicy `json:"cancellationPolicies"`
	RetailRate struct {
		Total jsontext.Value `json:"total"`
		Taxes []struct {
			wireAmount
			Included bool `json:"included"`
		} `json:"taxesAndFees"`
	} `json:"retailRate"`
}

// readStay completes a stay, whose rooms have only their occupancy, from one rate for each room.
func readStay(stay travel.Stay, rates []wireRate, cost money.Money) (*travel.Stay, bool) {
	if len(rates) != len(stay.Rooms) || cost.Minor == 0 {
		return nil, false
	}
	slices.SortFunc(rates, func(a, b wireRate) int { return a.Room - b.Room })
	stay.Rooms, stay.DueAtHotel = slices.Clone(stay.Rooms), nil
	policies := make([]wirePolicy, len(rates))
	for i, rate := range rates {
		room := &stay.Rooms[i]
		total, ok := readTotal(rate.RetailRate.Total)
		if !ok || total.Currency != cost.Currency || total.Minor == 0 || rate.Room != i+1 || rate.Adults != 0 && rate.Adults < room.Occupancy.Adults {
			return nil, false
		}
		room.Name, room.Board, room.Cost, policies[i] = rate.Name, rate.Board, total, rate.Policy
		for _, tax := range rate.RetailRate.Taxes {
			if tax.Included {
				continue
			}
			amount, ok := tax.read()
			if !ok {
				return nil, false
			}
			stay.DueAtHotel = addDue(stay.DueAtHotel, amount)
		}
	}
	apportion(stay.Rooms, cost)
	var ok bool
	stay.Refundable, stay.Penalties, ok = readPolicies(policies, cost)
	return &stay, ok
}

func addDue(due []money.Money, amount money.Money) []money.Money {
	if i := slices.IndexFunc(due, func(m money.Money) bool { return m.Currency == amount.Currency }); i >= 0 {
		due[i] = due[i].Plus(amount)
	} else if amount.Minor > 0 {
		due = append(due, amount)
	}
	return due
}

// apportion makes the rooms' costs add up to the offer's, which is the one that is charged.
func apportion(rooms []travel.Room, cost money.Money) {
	var listed int64
	for _, room := range rooms {
		listed += room.Cost.Minor
	}
	for i, room := range rooms {
		rooms[i].Cost = cost.Share(room.Cost.Minor, listed)
		cost, listed = cost.Minus(rooms[i].Cost), listed-room.Cost.Minor
	}
}
