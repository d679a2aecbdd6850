package eventlog_test

import (
	"bytes"
	"errors"
	"sync"
	"testing"

	"github.com/waybill/waybill/internal/eventlog"
)

func TestAWrongMasterKeyStopsTheStart(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		db := start().db
		if _, err := eventlog.OpenKeyring(t.Context(), db, bytes.Repeat([]byte{8}, eventlog.KeySize)); !errors.Is(err, eventlog.ErrWrongMasterKey) {
			t.Errorf("another key: %v", err)
		}
		if _, err := eventlog.OpenKeyring(t.Context(), db, masterKey[:16]); err == nil {
			t.Error("a short key was accepted")
		}
	})
}

func TestRacingFirstUsesAgreeOnOneKey(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		nodes := []node{start(), start()}
		hashes := make([]string, 32)
		var racers sync.WaitGroup
		for i := range hashes {
			racers.Go(func() { hashes[i] = must(nodes[i%2].keys.For(t.Context(), "ana")).Hash("x") })
		}
		racers.Wait()
		stored := must(start().keys.For(t.Context(), "ana")).Hash("x")
		for i, hash := range hashes {
			if hash != stored {
				t.Errorf("racer %d has a key that was not stored", i)
			}
		}
	})
}

func TestSealedDataOpensOnlyForItsUserAndStream(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() node) {
		sealed := must(start().keys.For(t.Context(), "ana")).Seal([]byte("passport"), "trip-1")
		n := start()
		ana, bob := must(n.keys.For(t.Context(), "ana")), must(n.keys.For(t.Context(), "bob"))
		if opened := must(ana.Open(sealed, "trip-1")); string(opened) != "passport" || bytes.Contains(sealed, opened) {
			t.Errorf("sealed as %q and opened as %q", sealed, opened)
		}
		if _, err := ana.Open(sealed, "trip-2"); err == nil {
			t.Error("it opened in another stream")
		}
		if _, err := bob.Open(sealed, "trip-1"); err == nil {
			t.Error("it opened for another user")
		}
		must(n.db.Write(t.Context(), `INSERT INTO user_keys SELECT 'eve', wrapped FROM user_keys WHERE user_id = 'ana'`))
		if _, err := n.keys.For(t.Context(), "eve"); err == nil {
			t.Error("a wrapped key served another user")
		}
	})
}
