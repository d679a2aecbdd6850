// Package suppliertest holds the one suite that every flight and hotel supplier passes: the
// sandbox in process, and the real adapters against the sandbox's doors. With
// WAYBILL_TEST_DUFFEL_TOKEN or WAYBILL_TEST_LITEAPI_KEY set, it also runs against that supplier's test mode.
package suppliertest

import (
	"errors"

	"github.com/waybill/waybill/workers/ports"
)

// The outcomes that are not refusals.
const (
	Done      = "done"
	Retry     = "safe to retry"
	Unknown   = "unknown"
	Undecided = "undecided"
)

// Outcome names how a call ended: one of the constants, or a refusal's reason.
func Outcome(err error) string {
	refusal, refused := errors.AsType[*ports.Refusal](err)
	switch {
	case err == nil:
		return Done
	case refused:
		return string(refusal.Reason)
	case errors.Is(err, ports.ErrUnavailable):
		return Retry
	case errors.Is(err, ports.ErrUndecided):
		return Undecided
	}
	return Unknown
}
