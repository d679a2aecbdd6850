package suppliertest

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

var family = travel.Occupancy{Adults: 2, ChildAges: []int{14, 0, 6}}

func TestAnOfferIsQuotedOrderedAndFound(t *testing.T) {
	each(t, everyBackend, func(r *rig) {
		offer := r.find(anyOffer)
		if offer.Kind != r.kind || !offer.Sandbox || offer.Cost.Currency != currency || !offer.ExpiresAt.After(time.Now()) {
			r.Fatalf("%+v", offer)
		}
		stored := string(must(json.Marshal(offer)))
		request := r.request(offer)
		if string(must(json.Marshal(offer))) != stored || request.Offer.Ref != offer.Ref {
			r.Error("the quote changed its argument, or the ref")
		}
		lookUp := ports.OrderRequest{BookingID: request.BookingID, ItemID: request.ItemID, Offer: request.Offer}
		if early := must(r.FindOrder(r.Context(), lookUp)); early != nil {
			r.Fatalf("found %+v before ordering", early)
		}
		order := must(r.Order(r.Context(), request))
		if order.Reference == "" || order.Cost != request.Offer.Cost {
			r.Errorf("ordered %+v for %s", order, request.Offer.Cost)
		}
		if found := must(r.FindOrder(r.Context(), lookUp)); found == nil || found.ID != order.ID || found.Reference != order.Reference {
			r.Errorf("found %+v, want %+v", found, order)
		}
		otherItem, otherBooking := lookUp, lookUp
		otherItem.ItemID, otherBooking.BookingID = "item_2", "bkg_other"
		if must(r.FindOrder(r.Context(), otherItem)) != nil || must(r.FindOrder(r.Context(), otherBooking)) != nil {
			r.Error("another item or booking adopts the order")
		}
	})
}

func TestAFamilyBooks(t *testing.T) {
	each(t, everyBackend, func(r *rig) {
		request := r.request(r.find(anyOffer, family, oneAdult))
		// An infant of 1 takes a place that was priced for one of 0.
		request.Travelers[0][3].Born = day.AddDays(-500)
		request.Travelers[0][0].FrequentFlyer = travel.FrequentFlyer{Airline: "ZZ", Number: "1234567890"}
		order := must(r.Order(r.Context(), request))
		if want := map[travel.Kind]int{travel.KindFlight: family.Size(), travel.KindHotel: 1}[r.kind]; r.world != nil && len(order.Documents) != want {
			r.Errorf("got %v, want %d documents", order.Documents, want)
		}
	})
}

func TestTheDoorsSellWhatThePortsDo(t *testing.T) {
	describe := func(offers []travel.Offer) (all []string) {
		for _, offer := range offers {
			if flight := offer.Flight; flight != nil {
				flight.SeatsLeft, flight.PassengerRefs = nil, nil // Duffel has only the second
			} else {
				for i, penalty := range offer.Stay.Penalties {
					offer.Stay.Penalties[i].From = penalty.From.UTC()
				}
			}
			all = append(all, string(must(json.Marshal([]any{offer.Cost, offer.MinPrice, offer.Flight, offer.Stay}))))
		}
		slices.Sort(all)
		return all
	}
	each(t, []backend{duffelDoor, liteAPIDoor}, func(r *rig) {
		direct := rig{T: r.T, Supplier: map[travel.Kind]ports.Supplier{travel.KindFlight: r.world.Flights(), travel.KindHotel: r.world.Hotels()}[r.kind]}
		got, want := describe(must(r.search(family, oneAdult))), describe(must(direct.search(family, oneAdult)))
		if len(got) != len(want) || len(want) < 16 {
			r.Fatalf("got %d offers, want %d", len(got), len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				r.Fatalf("got  %s\nwant %s", got[i], want[i])
			}
		}
	})
}

func TestNoOffersIsNoError(t *testing.T) {
	each(t, sandboxes, func(r *rig) {
		r.ahead.Store(int64(90 * 24 * time.Hour))
		if offers := must(r.search(oneAdult)); len(offers) > 0 {
			r.Errorf("%d offers in the past", len(offers))
		}
	})
}

func TestAnExpiredOfferIsGone(t *testing.T) {
	each(t, sandboxes, func(r *rig) {
		request := r.request(r.find(anyOffer))
		r.ahead.Store(int64(time.Hour))
		_, err := r.Quote(r.Context(), request.Offer)
		r.want(string(ports.OfferGone), err)
		_, err = r.Order(r.Context(), request)
		r.want(string(ports.OfferGone), err)
	})
}

func TestBadTravelersAreRejected(t *testing.T) {
	each(t, sandboxes, func(r *rig) {
		offer := r.find(anyOffer, family)
		mistakes := map[string]func(*ports.OrderRequest){
			"local phone":  func(o *ports.OrderRequest) { o.Contact.Phone = "020 7946 0000" },
			"no email":     func(o *ports.OrderRequest) { o.Contact.Email = "" },
			"no last name": func(o *ports.OrderRequest) { o.Travelers[0][0].LastName = "" },
			"nobody":       func(o *ports.OrderRequest) { o.Travelers = nil },
		}
		if r.kind == travel.KindFlight {
			mistakes["untransliterated"] = func(o *ports.OrderRequest) { o.Travelers[0][0].LastName = "Kjær" }
			mistakes["long name"] = func(o *ports.OrderRequest) { o.Travelers[0][0].LastName = "Abcdefghij Klmnopqrst" }
			mistakes["namesakes"] = func(o *ports.OrderRequest) { o.Travelers[0][1] = o.Travelers[0][0] }
			mistakes["older child"] = func(o *ports.OrderRequest) { o.Travelers[0][4].Born = o.Travelers[0][4].Born.AddDays(-365) }
			mistakes["no gender"] = func(o *ports.OrderRequest) { o.Travelers[0][0].Gender = "" }
		}
		for name, mistake := range mistakes {
			request := r.request(offer)
			mistake(&request)
			if _, err := r.Order(r.Context(), request); Outcome(err) != string(ports.TravelerRejected) || r.ledger() != nil {
				r.Fatalf("%s: %v", name, err)
			}
		}
	})
}

func TestOneAirlineNeedsPassports(t *testing.T) {
	each(t, sandboxFlights, func(r *rig) {
		request := r.request(r.find(func(o travel.Offer) bool { return o.Flight.PassportRequired }))
		_, err := r.Order(r.Context(), request)
		r.want(string(ports.TravelerRejected), err)
		request.Travelers[0][0].Passport = travel.Passport{Number: "X0000000", Country: "GB", Expires: day.AddDays(400)}
		_, err = r.Order(r.Context(), request)
		r.want(Done, err)
	})
}

func TestBagsAndSeatsAreOrderedWithTheFlight(t *testing.T) {
	each(t, sandboxFlights, func(r *rig) {
		offer := r.find(anyOffer, family)
		extras := must(r.Supplier.(ports.Flights).Extras(r.Context(), offer))
		if slices.ContainsFunc(extras, func(e travel.Extra) bool { return e.Passenger == 3 }) {
			r.Error("the infant can have a bag or a seat")
		}
		choose := func(kind travel.Kind, id string) travel.Extra {
			extra := extras[slices.IndexFunc(extras, func(e travel.Extra) bool { return e.Kind == kind && e.Passenger == 4 && slices.Contains(e.Segments, 1) })]
			extra.ID = id
			return extra
		}
		offer.Extras = []travel.Extra{choose(travel.KindBag, "item_2"), choose(travel.KindSeat, "item_3"), choose(travel.KindBag, "item_4")}

		tooMany := r.request(offer)
		tooMany.Offer.Extras = append(tooMany.Offer.Extras, offer.Extras[0])
		_, err := r.Order(r.Context(), tooMany)
		r.want(string(ports.Rejected), err)

		request, order := r.book(offer)
		if !reflect.DeepEqual(request.Offer.Extras, offer.Extras) || order.Cost != offer.TotalCost() || !order.Cost.Exceeds(offer.Cost) {
			r.Errorf("ordered %+v for %s", request.Offer.Extras, order.Cost)
		}
	})
}

func TestAFaultyOrderSaysNoMoreThanIsTrue(t *testing.T) {
	for _, c := range []struct {
		effect  faults.Effect
		outcome string
		made    bool
	}{
		{faults.Error, Retry, false},
		{faults.RateLimit, Retry, false},
		{faults.Reject, string(ports.Rejected), false},
		{faults.EmptyBalance, string(ports.BalanceEmpty), false},
		{faults.PriceRise, string(ports.PriceChanged), false},
		{faults.HTML, Unknown, false},
		{faults.LoseReply, Unknown, true},
		{faults.Truncate, Unknown, true},
		{faults.Pending, Undecided, true},
	} {
		t.Run(string(c.effect), func(t *testing.T) {
			each(t, sandboxes, func(r *rig) {
				request := r.request(r.find(anyOffer))
				r.fault("order", c.effect)
				_, err := r.Order(r.Context(), request)
				r.want(c.outcome, err)
				if orders := len(r.ledger()); orders > 1 || (orders == 1) != c.made {
					r.Fatalf("the ledger has %d orders", orders)
				}
				// After a rate limit the look-up would wait.
				if c.effect != faults.RateLimit && (must(r.FindOrder(r.Context(), request)) != nil) != c.made {
					r.Error("the look-up disagrees with the ledger")
				}
			})
		})
	}
}

func TestASuccessWithoutTheOrderIsLookedUp(t *testing.T) {
	each(t, sandboxes, func(r *rig) {
		request := r.request(r.find(anyOffer))
		r.fault("order", faults.NoOrderBody)
		order, err := r.Order(r.Context(), request)
		if found := must(r.FindOrder(r.Context(), request)); found == nil || len(r.ledger()) != 1 || Outcome(err) != Unknown && order.ID != found.ID {
			r.Errorf("got %+v, %v, and then found %+v", order, err, found)
		}
	})
}

func TestAFaultyReadGivesNoPrice(t *testing.T) {
	each(t, sandboxes, func(r *rig) {
		offer := r.find(anyOffer)
		for _, effect := range []faults.Effect{faults.Error, faults.HTML, faults.Truncate} {
			r.fault("search", effect)
			r.fault("quote", effect)
			offers, searchErr := r.search(oneAdult)
			quoted, quoteErr := r.Quote(r.Context(), offer)
			if searchErr == nil || quoteErr == nil || offers != nil || quoted.Cost.Minor != 0 {
				r.Errorf("%s: %d offers, %v; %s, %v", effect, len(offers), searchErr, quoted.Cost, quoteErr)
			}
		}
	})
}

func TestARisenPriceStaysForThatOfferAlone(t *testing.T) {
	each(t, sandboxes, func(r *rig) {
		offer := r.find(freeToCancel)
		stale := r.request(offer)
		r.fault("quote", faults.PriceRise)
		risen := r.request(offer).Offer.Cost
		if rise := 100 * risen.Minus(offer.Cost).Minor / offer.Cost.Minor; rise < 9 || rise > 10 {
			r.Errorf("%s rose to %s", offer.Cost, risen)
		}
		_, err := r.Order(r.Context(), stale)
		r.want(string(ports.PriceChanged), err)
		if _, order := r.book(offer); order.Cost != risen {
			r.Errorf("ordered for %s, want %s", order.Cost, risen)
		}
		if other := r.request(r.find(freeToCancel)).Offer.Cost; other != offer.Cost {
			r.Errorf("another search's offer costs %s, want %s", other, offer.Cost)
		}
	})
}

func TestASwappedRateIsRefused(t *testing.T) {
	each(t, sandboxHotels, func(r *rig) {
		offer := r.find(freeToCancel)
		r.fault("quote", faults.SwapRate)
		_, err := r.Quote(r.Context(), offer)
		r.want(string(ports.TermsChanged), err)
	})
}

func TestThePortsHaveNoIdempotency(t *testing.T) {
	each(t, []backend{portFlights, portHotels}, func(r *rig) {
		request, first := r.book(r.find(anyOffer))
		if second := must(r.Order(r.Context(), request)); second.ID == first.ID || len(r.ledger()) != 2 {
			r.Errorf("the ledger has %v", r.ledger())
		}
	})
}

func TestARefusedRepeatAdoptsTheFirstOrder(t *testing.T) {
	each(t, []backend{duffelDoor, liteAPIDoor}, func(r *rig) {
		request, first := r.book(r.find(anyOffer))
		if second := must(r.Order(r.Context(), request)); second.ID != first.ID || len(r.ledger()) != 1 {
			r.Errorf("the ledger has %v", r.ledger())
		}
	})
}

func TestADuffelSearchBooksOnce(t *testing.T) {
	each(t, []backend{duffelDoor}, func(r *rig) {
		offers := must(r.search(oneAdult))
		if offers[0].Exclusive == "" || offers[0].Exclusive != offers[15].Exclusive {
			r.Fatal("the offers of one search do not exclude each other")
		}
		sibling := r.request(offers[1])
		r.book(offers[0])
		_, err := r.Quote(r.Context(), offers[2])
		r.want(string(ports.OfferGone), err)
		_, err = r.Order(r.Context(), sibling)
		r.want(string(ports.OfferGone), err)
		r.book(r.find(anyOffer))
	})
}
