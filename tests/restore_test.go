package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/testenv"
)

func (k keeper) program(name string, args ...string) {
	k.Helper()
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		k.Fatalf("%s: %v: %s", name, err, out)
	}
}

// backUp and restore follow docs/backup.md.
func (k keeper) backUp() string {
	file := filepath.Join(k.TempDir(), "backup")
	if k.database == "" {
		k.does("backup", file)
	} else {
		k.program("pg_dump", "--format=custom", "--file="+file, k.database)
	}
	return file
}

func (k keeper) loseDatabase() {
	files, _ := filepath.Glob(filepath.Join(k.data, "waybill.db*"))
	for _, file := range files {
		must(k, os.Remove(file))
	}
}

func (k *keeper) restore(file string, flags ...string) string {
	if k.loseDatabase(); k.database == "" {
		return k.does(append([]string{"restore", file}, flags...)...)
	}
	k.database = testenv.Postgres(k)
	k.program("pg_restore", "--no-owner", "--single-transaction", "--dbname="+k.database, file)
	k.storage = []string{"--database", k.database, "--master-key", masterKey}
	k.servers[0].args = append(k.servers[0].args, k.storage...)
	return k.does(append([]string{"restore"}, flags...)...)
}

func TestARestoreRepeatsNothingAndFlagsWhatItLost(t *testing.T) {
	onBothStores(t, func(k keeper) {
		u := k.user("u")
		finished, partial, held, unpaid := u.flightAndHotel(), u.flightAndHotel(), u.flightAndHotel(), u.flightAndHotel()
		erased := k.user("gone").flightAndHotel()
		refunded := u.flightAndHotel()
		refunded.payUntil("confirmed")
		refunded.resolve("refund", `"amount":1,"item_id":"item_1"`)
		cancelled := u.flightAndHotel()
		cancelled.payUntil("confirmed")
		backup := k.backUp()

		price := cancelled.cart.text("items.0.price")
		cancelled.ok("booking_cancel", commit, cancelled.preview(`"item_1"`).text("quote_id"), price)
		k.awaitLedger(cancelled.id, "flight confirmed, hotel cancelled | captured %s refunded %s", cancelled.cart.text("total"), price)
		refunded.resolve("refund", `"amount":7,"item_id":"item_1"`)
		k.awaitLedger(refunded.id, bothOrdered+" refunded 8.00", refunded.cart.text("total"))
		finished.payUntil("confirmed")
		erased.payUntil("confirmed")
		k.fault("hotel.order", "reject")
		partial.payUntil("partially_confirmed")
		partialLedger := k.ledger(partial.id)
		lost := u.flightAndHotel()
		lost.payUntil("confirmed")
		k.fault("payment.capture", "reject")
		k.pay(held.link, goodCard)
		held.awaitAttention("capture_failed")
		k.servers[0].stop()
		k.does(k.erase("gone")...)

		contains(k, k.restore(backup, "--erasures", k.journal), "erasures applied again: 1")
		k.refuses("start a server first", "unknown-payments")
		k.restart()
		unpaid.payUntil("confirmed")
		for _, o := range []order{finished, erased, held, unpaid} {
			result := o.await("confirmed")
			equal(k, "the attention", result.text("booking.needs_attention"), "")
			equal(k, "the captured total", result.text("booking.totals.captured"), o.cart.text("total"))
			k.wantLedger(o.id, bothOrdered, o.cart.text("total"))
		}
		equal(k, "the attention", partial.await("partially_confirmed").text("booking.needs_attention"), "")
		k.wantLedger(partial.id, "%s", partialLedger)
		lacks(k, erased.shownTrip(), "Lastname")
		eventually(k, "the lost refund", func() bool { return cancelled.read().text("booking.totals.refunded") == price })
		equal(k, "the hotel", cancelled.read().text("booking.items.0.status"), "cancelled")

		unknown := k.does("unknown-payments")
		equal(k, "the unknown payments", strings.Count(unknown, "\n"), 3)
		contains(k, unknown, lost.id+" captured", lost.cart.text("total"), refunded.id+" refund 7.00")
		contains(k, k.get(k.url+"/metrics"), "waybill_unknown_payments 3")
		contains(k, k.user("o", "operator").wantPage(200, "/attention", nil), lost.id)
		first := strings.Fields(unknown)[0]
		lacks(k, k.does("unknown-payments", "--dismiss", first), first)
		k.refuses("not on the list", "unknown-payments", "--dismiss", first)
	})
}

func TestARestoreKnowsThatAFailedRefundWasRetried(t *testing.T) {
	t.Parallel()
	k := embeddedKeeper(t)
	o := k.user("u").flightAndHotel()
	o.payUntil("confirmed")
	k.fault("payment.refund", "reject")
	o.resolve("refund", `"amount":7,"item_id":"item_1"`)
	o.awaitAttention("refund_failed")
	backup := k.backUp()
	o.resolve("retry")
	k.awaitLedger(o.id, bothOrdered+" refunded 7.00", o.cart.text("total"))
	k.servers[0].stop()

	k.restore(backup, "--no-erasures")
	k.restart()
	equal(t, "the attention", o.read().text("booking.needs_attention"), "")
	equal(t, "another retry", o.resolve("retry").text("status"), "error")
}

func TestRestoredDataIsNotServedUntilTheProvidersAnswer(t *testing.T) {
	t.Parallel()
	k := embeddedKeeper(t)
	o := k.user("u").flightAndHotel()
	backup := k.backUp()
	o.payUntil("confirmed")
	k.servers[0].stop()
	k.restore(backup, "--no-erasures")

	out, _ := run(t, append(k.servers[0].args, "--liteapi-url", k.sandbox+"/nowhere")...)
	contains(t, out, "nothing is sent until it has been checked", o.id)
	k.restart()
	o.await("confirmed")
	k.wantLedger(o.id, bothOrdered, o.cart.text("total"))
}

func TestBackupAndRestoreRefuseWhatWouldLoseData(t *testing.T) {
	t.Parallel()
	k := embeddedKeeper(t)
	k.user("u").flightAndHotel()
	backup := k.backUp()
	k.refuses("exists", "backup", backup)
	k.refuses("another waybill", "restore", backup, "--no-erasures")
	k.servers[0].stop()
	k.refuses("may be newer", "restore", backup, "--no-erasures")

	k.loseDatabase()
	k.refuses("erased users would come back", "restore", backup)
	k.refuses("the master key is not the one", "restore", backup, "--no-erasures", "--master-key", masterKey)
	whole, err := os.ReadFile(backup)
	must(t, err)
	for size, why := range map[int]string{len(whole) / 2: "cannot be read as a backup", 0: "holds no events"} {
		must(t, os.WriteFile(backup, whole[:size], 0o600))
		k.refuses(why, "restore", backup, "--no-erasures")
	}
	k.refuses("holds no waybill.db", "backup", backup+"2")
}

func TestDevRestoresAgainstItsOwnSandbox(t *testing.T) {
	t.Parallel()
	s := dev(t)
	k := keeper{stack: s, storage: []string{"--data", s.data}}
	o := k.user("u").flightAndHotel()
	backup := k.backUp()
	o.payUntil("confirmed")
	o.resolve("refund", `"amount":7,"item_id":"item_1"`)
	k.awaitLedger(o.id, bothOrdered+" refunded 7.00", o.cart.text("total"))
	open := k.user("u").flightAndHotel()
	k.servers[0].stop()

	k.restore(backup, "--no-erasures")
	k.restart()
	o.await("confirmed")
	k.wantLedger(o.id, bothOrdered+" refunded 7.00", o.cart.text("total"))
	contains(t, k.does("unknown-payments"), open.id+" open", o.id+" refund 7.00")

	o.resolve("refund", `"amount":2,"item_id":"item_1"`)
	eventually(t, "the lost refund and the new one", func() bool { return o.read().text("booking.totals.refunded") == "9.00" })
	k.wantLedger(o.id, bothOrdered+" refunded 9.00", o.cart.text("total"))
}
