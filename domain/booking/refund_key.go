package booking

import (
	"strconv"
	"strings"
)

// RefundKey is what a refund's key says of it. The processor keeps the key, so a restore can
// learn from it what a lost refund was for.
type RefundKey struct {
	// Number counts a booking's refunds from 1. Replaces is that of a failed one, or 0.
	Number, Replaces int
	Item             string
}

// of reads like bkg_…:refund:2:item_1:1, less the parts at its end that are unset.
func (k RefundKey) of(bookingID string) string {
	key := bookingID + ":refund:" + strconv.Itoa(k.Number) + ":" + k.Item
	if k.Replaces > 0 {
		key += ":" + strconv.Itoa(k.Replaces)
	}
	return strings.TrimSuffix(key, ":")
}

// ParseRefundKey leaves unset what a key does not say.
func ParseRefundKey(key string) (k RefundKey) {
	_, rest, _ := strings.Cut(key, ":refund:")
	number, rest, _ := strings.Cut(rest, ":")
	item, replaces, _ := strings.Cut(rest, ":")
	k.Number, _ = strconv.Atoi(number)
	k.Replaces, _ = strconv.Atoi(replaces)
	k.Item = item
	return k
}
