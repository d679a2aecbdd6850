package consent

import (
	"cmp"
	"context"

	"github.com/waybill/waybill/domain/approval"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var approvalDecide = toolbus.Tool[DecideInput, ApprovalResult]{
	Name: "approval_decide",
	Description: "Approve or decline one of this user's approvals; the call runs when the agent repeats it. " +
		"Use it for the owner's own click. Do not give it, or its role, to an agent.",
	Domain: toolbus.DomainManagement, Roles: approvers, SideEffects: toolbus.Internal, Timeout: timeout,
}

// DecideInput is the arguments of approval_decide.
type DecideInput struct {
	ApprovalID string `json:"approval_id"`
	Decision   string `json:"decision" enum:"approve,decline"`
}

var answers = map[string]approval.Status{"approve": approval.Approved, "decline": approval.Declined}

func (c consent) decide(ctx context.Context, call *toolbus.Call, in DecideInput) (ApprovalResult, error) {
	stream, round, _, err := c.own(ctx, call, in.ApprovalID)
	if err != nil {
		return ApprovalResult{}, err
	}
	key, keyErr := c.Keys.For(ctx, call.Caller.User)
	once, err := c.Once(ctx, approvalDecide.Name, call)
	if err := cmp.Or(keyErr, err); err != nil {
		return ApprovalResult{}, err
	}
	a, err := c.Approvals.Update(ctx, stream, func(a projections.Approval) (change eventlog.Change[approval.Event], err error) {
		if _, done, err := tools.Done(once, a); done || err != nil {
			return change, err
		}
		change.At, change.Meta = c.Now(), once.Meta("")
		change.Events, err = a.State.Answer(round, answers[in.Decision], tools.Credential(key, call), change.At)
		return change, err
	})
	return ApprovalResult{ApprovalView: projections.ViewApproval(stream, a, c.Now())}, err
}
