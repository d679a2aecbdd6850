package trips

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/domain/trip"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var tripTool = toolbus.Tool[TripInput, TripResult]{
	Name: "trip",
	Description: "The cart. Without trip_id it starts a trip; with trip_id alone it reads one. " +
		"Use it to add or remove a flight, room, bag or seat and to say who travels; the actions of one call apply together or not at all. " +
		"Keep one trip for one journey, and read missing to see what booking still needs. " +
		"Any edit cancels an unpaid booking and its payment link. " +
		"Do not use it to pay (use book) or to change a paid trip (use booking_cancel).",
	Domain: toolbus.DomainBooking, Roles: tools.Travelers, SideEffects: toolbus.Internal, Timeout: 3 * time.Second, Cost: 1,
}

// TripInput is the arguments of trip.
type TripInput struct {
	TripID     string `json:"trip_id,omitempty"`
	Version    *int   `json:"version,omitempty" min:"0" doc:"Refuse the edit if the trip is no longer at this version."`
	RemoveItem struct {
		ItemID string `json:"item_id"`
	} `json:"remove_item,omitzero"`
	AddItem struct {
		Token       string   `json:"trip_item_token,omitempty" doc:"From a search or flight_details."`
		TravelerIDs []string `json:"traveler_ids,omitempty" max:"32" doc:"Who it is for. Default: everybody."`
		Rooms       []struct {
			Token       string   `json:"trip_item_token"`
			TravelerIDs []string `json:"traveler_ids" min:"1" max:"32"`
		} `json:"rooms,omitempty" max:"8" doc:"Instead: all the rooms of one rate, and who sleeps in each."`
	} `json:"add_item,omitzero" doc:"Adding an offer again for the same people updates it; it is not bought twice."`
	OfferID       string       `json:"offer_id,omitempty" doc:"Deprecated: use add_item.trip_item_token."`
	Upsert        *PeopleInput `json:"upsert_travelers,omitempty" doc:"Replaces all travelers and the contact. Ask for these details; never make them up."`
	CopyFrom      string       `json:"copy_travelers_from,omitempty" format:"id" doc:"The id of another trip whose travelers and contact to use."`
	ScheduleQuote bool         `json:"schedule_quote,omitempty" doc:"Reprice the items in the background; a later read shows the result."`
	PaymentType   string       `json:"payment_type,omitempty" enum:"checkout,saved_card" doc:"A payment page, which is the default, or a card from payment_methods_list."`
}

// TripResult is the result of trip.
type TripResult struct {
	projections.TripView
	Notice string `json:"notice,omitempty"`
	tools.Closing
}

func (in TripInput) token() string { return cmp.Or(in.AddItem.Token, in.OfferID) }

func (in TripInput) edits() bool {
	return in.TripID == "" || in.token() != "" || len(in.AddItem.Rooms) > 0 ||
		in.RemoveItem.ItemID != "" || in.Upsert != nil || in.CopyFrom != "" || in.PaymentType != ""
}

func (t trips) checkTrip(in TripInput, p *toolbus.Problems) {
	if in.OfferID != "" && in.token() != in.OfferID {
		p.Add("offer_id", "names another offer than add_item; add one item in each call, with add_item")
	}
	if in.TripID == "" && in.RemoveItem.ItemID != "" {
		p.Add("trip_id", "is required to remove an item")
	}
	checkTravelerIDs(p, "add_item", in.AddItem.TravelerIDs)
	for i, room := range in.AddItem.Rooms {
		checkTravelerIDs(p, "add_item.rooms["+strconv.Itoa(i)+"]", room.TravelerIDs)
	}
	switch rooms := len(in.AddItem.Rooms); {
	case rooms == 1:
		p.Add("add_item.rooms", "is for 2 to 8 rooms; add a single one with add_item.trip_item_token")
	case rooms > 0 && (in.token() != "" || len(in.AddItem.TravelerIDs) > 0):
		p.Add("add_item.rooms", "replaces trip_item_token and traveler_ids; give the item one way")
	case in.token() == "" && len(in.AddItem.TravelerIDs) > 0:
		p.Add("add_item.trip_item_token", "is required")
	}
	if in.Upsert != nil {
		t.checkPeople(p, *in.Upsert)
	}
	if in.Upsert != nil && in.CopyFrom != "" {
		p.Add("copy_travelers_from", "and upsert_travelers both replace the travelers; give one of them")
	}
}

func checkTravelerIDs(p *toolbus.Problems, path string, ids []string) {
	for i, id := range ids {
		if travelerIndex(id) < 0 {
			p.Add(path+".traveler_ids["+strconv.Itoa(i)+"]", "must be an id such as traveler_1")
		}
	}
}

func travelerIndexes(ids []string) (indexes []int) {
	for _, id := range ids {
		indexes = append(indexes, travelerIndex(id))
	}
	return indexes
}

// travelerIndex is negative for what is no traveler's id.
func travelerIndex(id string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(id, "traveler_"))
	if travel.TravelerID(number-1) != id {
		return -1
	}
	return number - 1
}

func (t trips) trip(ctx context.Context, call *toolbus.Call, in TripInput) (result TripResult, err error) {
	if in.TripID == "" {
		if err := call.StartNewWork(); err != nil {
			return result, err
		}
	}
	id, cancelled := in.TripID, false
	var current projections.Trip
	if in.edits() {
		id, current, cancelled, err = t.edit(ctx, call, in)
	} else {
		current, err = t.OwnTrip(ctx, call, id)
	}
	if err != nil {
		return result, err
	}
	latest, err := t.Process.Latest(ctx, id, current)
	if err != nil {
		return result, err
	}
	result.TripView = projections.ViewTrip(id, current.State, latest.State, t.Pricing.Currency, t.Now())
	result.Closing = t.Close(t.nextForTrip(result.TripView, current.State, latest.State))
	if cancelled {
		result.Notice = "This edit cancelled the unpaid booking, and its payment link no longer works. Book again for a new one."
	}
	if in.ScheduleQuote && !latest.State.Unpaid() && !latest.State.LocksTrip() && !t.repriceLater(id, current.State) {
		result.Notice = strings.TrimSpace(result.Notice + " Too many trips are being repriced just now; book reprices this one anyway.")
	}
	return result, nil
}

// edit checks key, version and validity, then cancels an unpaid booking, then changes the trip.
func (t trips) edit(ctx context.Context, call *toolbus.Call, in TripInput) (id string, after projections.Trip, cancelled bool, err error) {
	once, err := t.Once(ctx, tripTool.Name, call)
	if err != nil {
		return "", after, false, err
	}
	id = cmp.Or(in.TripID, tripPrefix+once.ID())
	after, err = t.Trips.Update(ctx, id, func(before projections.Trip) (change eventlog.Change[trip.Event], err error) {
		if in.TripID != "" && before.User != call.Caller.User {
			return change, tools.ErrNoTrip
		}
		if _, done, err := tools.Done(once, before); done || err != nil {
			return change, err
		}
		edit, err := t.resolve(ctx, call, in)
		if err != nil {
			return change, err
		}
		edited, err := before.State.Edit(edit, t.Now())
		if err != nil {
			return change, err
		}
		justNow, err := t.Process.Unlock(ctx, id, before)
		cancelled = cancelled || justNow
		return eventlog.Change[trip.Event]{Events: []trip.Event{edited}, At: t.Now(), Meta: once.Meta("")}, err
	})
	return id, after, cancelled, err
}

// resolve turns tokens and ids into what they name.
func (t trips) resolve(ctx context.Context, call *toolbus.Call, in TripInput) (trip.Edit, error) {
	edit := trip.Edit{Version: in.Version, Remove: in.RemoveItem.ItemID, PaymentType: in.PaymentType}
	if in.Upsert != nil {
		edit.People = in.Upsert.people()
	}
	if in.CopyFrom != "" {
		source, err := t.OwnTrip(ctx, call, in.CopyFrom)
		if err != nil {
			return edit, err
		}
		if edit.People = &source.State.People; len(edit.People.Travelers) == 0 {
			return edit, refusal.Invalid("copy_travelers_from", "that trip has no travelers; use upsert_travelers")
		}
	}
	var err error
	edit.Add, err = t.addition(ctx, call.Caller.User, in)
	return edit, err
}

// addition is nil if the call adds nothing.
func (t trips) addition(ctx context.Context, user string, in TripInput) (*trip.Addition, error) {
	var tokens []string
	for _, room := range in.AddItem.Rooms {
		tokens = append(tokens, room.Token)
	}
	if tokens != nil {
		offer, rooms, err := t.Offers.Rooms(ctx, user, tokens)
		add := &trip.Addition{Offer: offer, Travelers: make(travel.Assignment, len(rooms))}
		for i, room := range rooms {
			add.Travelers[room] = travelerIndexes(in.AddItem.Rooms[i].TravelerIDs)
		}
		return add, err
	}
	if in.token() == "" {
		return nil, nil
	}
	offer, extra, err := t.Offers.Get(ctx, user, in.token())
	add := &trip.Addition{Token: in.token(), Offer: offer, Extra: extra}
	if len(in.AddItem.TravelerIDs) > 0 {
		add.Travelers = travel.Assignment{travelerIndexes(in.AddItem.TravelerIDs)}
	}
	return add, err
}
