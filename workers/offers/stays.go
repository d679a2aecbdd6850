package offers

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
)

// Page is stored stays, and what their search needs to go on.
type Page string

// PutStays stores priced stays for a user. rest may be nil.
func (s *Store) PutStays(ctx context.Context, user string, stays []travel.Offer, rest any) (Page, error) {
	r := &result{user: user, Offers: stays}
	var err error
	if r.Rest, err = json.Marshal(rest); err != nil {
		return "", err
	}
	id, err := s.put(ctx, r)
	return Page(id), err
}

// Token names a stay.
func (p Page) Token(stay int) string {
	return prefixes[travel.KindHotel] + string(p) + strconv.Itoa(stay)
}

// RoomToken names one of a stay's several rooms.
func (p Page) RoomToken(stay, room int) string { return p.Token(stay) + "r" + strconv.Itoa(room) }

// HotelRef names a stay's hotel, and the party that was searched for.
func (p Page) HotelRef(stay int) string { return hotelPrefix + string(p) + strconv.Itoa(stay) }

// Handle names the rest of the search.
func (p Page) Handle() string { return handlePrefix + string(p) + "0" }

// Rest reads what a user's handle names.
func (s *Store) Rest(ctx context.Context, user, handle string, into any) error {
	t, err := s.open(ctx, user, handle)
	if err != nil {
		return err
	}
	if t.prefix != handlePrefix || len(t.Rest) == 0 || t.Rest[0] != '{' {
		return refusal.New(refusal.NotFound, "Copy next_handle exactly from a recent result, or search again.", "No search has that next_handle.")
	}
	return json.Unmarshal(t.Rest, into)
}

// Hotel returns a stay in the hotel that a user's hotel_ref names.
func (s *Store) Hotel(ctx context.Context, user, ref string) (*travel.Stay, error) {
	t, err := s.open(ctx, user, ref)
	if err != nil {
		return nil, err
	}
	if t.prefix != hotelPrefix || t.index >= len(t.Offers) || t.Offers[t.index].Stay == nil {
		return nil, refusal.New(refusal.NotFound, "Copy hotel_ref exactly from a recent result, or give hotel_id.", "No hotel has that hotel_ref.")
	}
	return t.Offers[t.index].Stay, nil
}

// Rooms returns the stay of which tokens name every room once, and which room each names.
func (s *Store) Rooms(ctx context.Context, user string, tokens []string) (stay travel.Offer, rooms []int, err error) {
	const path = "add_item.rooms"
	for _, token := range tokens {
		t, err := s.open(ctx, user, token)
		switch {
		case err != nil:
			return stay, nil, err
		case !t.namesOffer():
			return stay, nil, errNoOffer
		case t.room < 0 || !strings.HasPrefix(tokens[0], token[:len(token)-1]):
			return stay, nil, refusal.Invalid(path, "these cannot be booked under one reference; "+
				"search with one of occupancies for each room, and use the rooms of a single rate")
		case slices.Contains(rooms, t.room):
			return stay, nil, refusal.Invalid(path, "has one room twice; each room of the rate has its own trip_item_token")
		}
		stay, rooms = t.Offers[t.index], append(rooms, t.room)
	}
	if len(rooms) != len(stay.Stay.Rooms) {
		return stay, nil, refusal.Invalid(path, "the rate is for %d rooms together; add them all, or search again for %d", len(stay.Stay.Rooms), len(rooms))
	}
	return stay, rooms, nil
}
