package simulation

import (
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const quickBookings = 2000

// TestMain keeps goroutines that wake together in one order. Run several processes to use more cores.
func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(400)
	m.Run()
}

func setting(t *testing.T, name string, otherwise int) int {
	text := os.Getenv(name)
	if text == "" {
		return otherwise
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < 0 {
		t.Fatalf("%s is %q; give a whole number", name, text)
	}
	return value
}

func play(t *testing.T, seed int, trace io.Writer) (counts map[string]int) {
	synctest.Test(t, func(t *testing.T) { counts = run(t, uint64(seed), trace) })
	return counts
}

func TestThePromisesHoldUnderFaults(t *testing.T) {
	if seed := setting(t, "WAYBILL_SIM_SEED", 0); seed > 0 {
		play(t, seed, t.Output())
		return
	}
	bookings, first := setting(t, "WAYBILL_SIM_BOOKINGS", quickBookings), setting(t, "WAYBILL_SIM_FIRST_SEED", 1)
	limit, began := time.Duration(setting(t, "WAYBILL_SIM_SECONDS", 0))*time.Second, time.Now()
	total, seed := map[string]int{}, first
	for ; total["bookings"] < bookings && (limit == 0 || time.Since(began) < limit); seed++ {
		for what, count := range play(t, seed, nil) {
			total[what] += count
		}
	}
	t.Logf("%d bookings, seeds %d to %d, in %s", total["bookings"], first, seed-1, time.Since(began).Round(time.Second))
	var report strings.Builder
	for _, what := range slices.Sorted(maps.Keys(total)) {
		fmt.Fprintf(&report, "\n%9d %s", total[what], what)
	}
	t.Log(report.String())
	for _, what := range required(total["bookings"]) {
		if total[what] == 0 {
			t.Errorf("never exercised: %s", what)
		}
	}
}

// required is what a batch must have reached to count.
func required(bookings int) []string {
	list := []string{
		"status: confirmed", "status: partially_confirmed rejected", "status: failed rejected", "status: failed order_unknown",
		"status: failed price_changed", "status: failed payment_unavailable",
		"status: cancelled requested", "status: cancelled trip_changed", "status: cancelled quote_expired",
		"flag: order_unknown", "flag: capture_failed", "flag: dispute", "flag: hold_lapsed", "flag: refund_failed", "flag: supplier_balance",
		"webhook: dropped", "webhook: doubled", "webhook: delayed", "call: answer lost", "call: raced with its repeat",
		"race: two bookings", "race: booking and edit", "race: payment and deadline", "race: payment and edit",
		"race: payment and cancellation", "race: two cancellations", "approval: approve", "approval: decline",
		"payment: late", "payment: saved card", "refund: succeeded", "refund: pending", "supplier: pending", "supplier: price_rise",
		"stranger: trip", "stranger: book", "stranger: booking_cancel", "stranger: approval_decide",
	}
	for _, op := range operations {
		for _, f := range allFaults {
			// A quick batch has too few of the rare steps for every fault to meet each.
			if bookings >= 10*quickBookings || op == opAppend || op == opOrder || op == opCapture {
				list = append(list, op.name+": "+string(f))
			}
		}
	}
	return list
}
