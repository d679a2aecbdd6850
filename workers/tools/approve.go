package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain/approval"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
)

// Approve returns nil if the owner has approved exactly this draft, and uses that approval up.
// Otherwise it asks them, and returns the *toolbus.Pending to answer with. terms is whatever else
// must stay the same between the approval and the call.
func (k *Kit) Approve(ctx context.Context, once Once, draft approval.Draft, terms string) error {
	call := once.call
	key, err := k.Keys.For(ctx, call.Caller.User)
	if err != nil {
		return err
	}
	stream, granted := key.Hash("approval", draft.Tool, string(draft.Arguments), terms), false
	a, err := k.Approvals.Update(ctx, stream, func(a projections.Approval) (change eventlog.Change[approval.Event], err error) {
		change.At, change.Meta = k.Now(), eventlog.Meta{User: call.Caller.User, Call: call.ID, Conversation: call.ConversationID}
		request := approval.Requested{Tool: draft.Tool, Draft: draft, Asker: Credential(key, call), ExpiresAt: change.At.Add(k.ApprovalTTL).UTC()}
		change.Events, granted, err = a.State.Use(once.ID(), request, change.At)
		return change, err
	})
	if err != nil || granted {
		return err
	}
	shown, err := toolbus.Marshal(draft)
	if err != nil {
		return err
	}
	return &toolbus.Pending{
		ApprovalID: projections.ApprovalID(stream, a.State.Round), Draft: shown, URL: k.ApprovalsURL, ExpiresAt: projections.Instant(a.State.ExpiresAt),
		Next: "Nothing was done. Tell the user what is waiting and give them url, where they sign in and answer; you cannot approve it. " +
			"Once approval_status says approved, repeat this call with the same arguments.",
	}
}

// Automatic reports whether the owner lets such a call run without asking. A token that could
// have made the rule itself is not covered by any.
func (k *Kit) Automatic(ctx context.Context, call *toolbus.Call, draft approval.Draft) (bool, error) {
	if slices.Contains(call.Caller.Roles, toolbus.RoleApprover) {
		return false, nil
	}
	id, err := k.UserStream(ctx, call)
	if err != nil {
		return false, err
	}
	rules, err := k.Rules.Load(ctx, id)
	return rules.State.Cover(draft), err
}

// UserStream is the id of the streams that a user has one of.
func (k *Kit) UserStream(ctx context.Context, call *toolbus.Call) (string, error) {
	key, err := k.Keys.For(ctx, call.Caller.User)
	if err != nil {
		return "", err
	}
	return key.Hash("user"), nil
}

// Credential tells tokens apart by what they say. The signature is left out, since one can be
// written in several ways.
func Credential(key *eventlog.Key, call *toolbus.Call) string {
	return key.Hash("credential", call.Token[:strings.LastIndex(call.Token, ".")+1])
}
