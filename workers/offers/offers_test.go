package offers_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/testenv"
	"github.com/waybill/waybill/workers/offers"
)

var (
	noon  = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	price = must(money.Parse("100.00", "EUR"))
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func offer(kind travel.Kind, ref string, expires time.Time) travel.Offer {
	return travel.Offer{Kind: kind, Ref: ref, Cost: price, Price: price, ExpiresAt: expires}
}

func wantNotFound(t *testing.T, store *offers.Store, user, token string) {
	t.Helper()
	_, _, err := store.Get(t.Context(), user, token)
	if refused, ok := errors.AsType[*refusal.Error](err); !ok || refused.Code != refusal.NotFound {
		t.Errorf("%q for %q: %v", token, user, err)
	}
}

func TestATokenWorksOnAnyNodeForItsUserOnly(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		here, there := offers.New(open()), offers.New(open())
		found := []travel.Offer{offer(travel.KindFlight, "f", noon), offer(travel.KindHotel, "h\x00", noon)}
		tokens := must(here.Put(t.Context(), "ana", found))
		extras := must(here.PutExtras(t.Context(), "ana", found[0], []travel.Extra{{Name: "14C", Cost: price}, {Name: "14D", Cost: price}}))
		for _, store := range []*offers.Store{here, there} {
			for i, token := range tokens {
				if got, extra, err := store.Get(t.Context(), "ana", token); err != nil || extra != nil || got.Ref != found[i].Ref || got.Price != price {
					t.Errorf("%s gives %+v, %v", token, got, err)
				}
				wantNotFound(t, store, "bob", token)
			}
			if flight, extra, err := store.Get(t.Context(), "ana", extras[1]); err != nil || flight.Ref != "f" || extra.Name != "14D" {
				t.Errorf("%s gives %+v, %v", extras[1], extra, err)
			}
			id := strings.TrimSuffix(strings.TrimPrefix(tokens[0], "offer__"), "0")
			for _, token := range []string{"", "\x00", "offer__" + id + "2", "htl_" + id + "0", "extra_" + id + "0", "offer__" + strings.Repeat("0", 27)} {
				wantNotFound(t, store, "ana", token)
			}
		}
	})
}

func TestPurgeKeepsOffersForADayAfterTheyExpire(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		store := offers.New(open())
		old := must(store.Put(t.Context(), "ana", []travel.Offer{offer(travel.KindHotel, "old", noon)}))
		mixed := must(store.Put(t.Context(), "ana", []travel.Offer{offer(travel.KindHotel, "old", noon), offer(travel.KindHotel, "new", noon.Add(2*time.Hour))}))
		must(0, store.Purge(t.Context(), noon.Add(25*time.Hour)))
		restarted := offers.New(open())
		wantNotFound(t, restarted, "ana", old[0])
		if _, _, err := restarted.Get(t.Context(), "ana", mixed[1]); err != nil {
			t.Error(err)
		}
	})
}
