package tools

import (
	"context"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
)

// maxRevision bounds a stream that calls can grow, and so the time to load it.
const maxRevision = 10_000

// Once makes a state-changing call take effect one time. Its receipt is stored in the same append
// as the call's events, so a key is scoped to user, tool and stream.
type Once struct {
	call    *toolbus.Call
	receipt eventlog.Receipt
}

// Once hashes a call's key and arguments under its user's key.
func (k *Kit) Once(ctx context.Context, tool string, call *toolbus.Call) (Once, error) {
	key, err := k.Keys.For(ctx, call.Caller.User)
	if err != nil {
		return Once{}, err
	}
	return Once{call, eventlog.Receipt{Key: key.Hash("key", tool, call.Key), Arguments: key.Hash("arguments", string(call.Arguments))}}, nil
}

// ID is the same for every repeat of the call, and differs between users.
func (o Once) ID() string { return o.receipt.Key }

// Meta goes with the call's events. subject is what a repeat should answer with.
func (o Once) Meta(subject string) eventlog.Meta {
	meta := eventlog.Meta{User: o.call.Caller.User, Call: o.call.ID, Conversation: o.call.ConversationID, Receipt: o.receipt}
	meta.Receipt.Subject = subject
	return meta
}

// Done is Seen for a stream on which a receipt means that the call has had its effect.
// It marks the call as replayed if so.
func Done[S any](o Once, stream eventlog.Folded[S]) (subject string, done bool, err error) {
	if subject, done, err = Seen(o, stream); done {
		o.call.MarkReplayed()
	}
	return subject, done, err
}

// Seen reports whether a stream has the call's receipt. It refuses a key that was used for other arguments.
func Seen[S any](o Once, stream eventlog.Folded[S]) (subject string, seen bool, err error) {
	receipt, found := stream.Receipt(o.receipt.Key)
	switch {
	case !found:
		return "", false, HasRoom(stream)
	case receipt.Arguments != o.receipt.Arguments:
		return "", false, refusal.New(refusal.KeyReused, "Use a new idempotency_key for a new request, or repeat the first one exactly.",
			"This idempotency key was used with other arguments. Nothing was changed.")
	}
	return receipt.Subject, true, nil
}

// HasRoom refuses to let a call grow a stream that is full.
func HasRoom[S any](stream eventlog.Folded[S]) error {
	if stream.Revision < maxRevision {
		return nil
	}
	return refusal.New(refusal.TooLarge, "Start a new trip.", "This has had %d changes, which is the limit.", maxRevision)
}
