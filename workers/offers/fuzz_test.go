package offers_test

import (
	"errors"
	"testing"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/testenv"
	"github.com/waybill/waybill/workers/offers"
)

// Tokens are random, so the input is a splice into a real one.
func FuzzAnAlteredTokenNamesNothingOfAnotherUser(f *testing.F) {
	store := offers.New(testenv.SQLiteDatabase(f)())
	flight := offer(travel.KindFlight, "f", noon)
	tokens := append(must(store.Put(f.Context(), "ana", []travel.Offer{flight, offer(travel.KindHotel, "h", noon)})),
		must(store.PutExtras(f.Context(), "ana", flight, []travel.Extra{{Name: "14C", Cost: price}}))...)
	f.Add(uint8(0), uint8(0), uint8(0), "")
	f.Add(uint8(1), uint8(255), uint8(0), "99999999999999999999")
	f.Add(uint8(2), uint8(0), uint8(3), tokens[0][:3])
	f.Fuzz(func(t *testing.T, which, at, cut uint8, inserted string) {
		token := tokens[int(which)%len(tokens)]
		from := min(int(at), len(token))
		token = token[:from] + inserted + token[min(from+int(cut), len(token)):]
		wantNotFound(t, store, "bob", token)
		got, _, err := store.Get(t.Context(), "ana", token)
		if _, refused := errors.AsType[*refusal.Error](err); !refused && (err != nil || got.Ref == "") {
			t.Errorf("%q gives %+v, %v", token, got, err)
		}
	})
}
