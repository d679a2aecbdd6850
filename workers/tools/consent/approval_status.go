package consent

import (
	"context"

	"github.com/waybill/waybill/domain/approval"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var approvalStatus = toolbus.Tool[StatusInput, ApprovalResult]{
	Name: "approval_status",
	Description: "Tell whether the user has answered an approval. Use it after a call answered pending_approval, when the user says that they have. " +
		"Do not call it in a loop, and do not expect it to approve or run anything.",
	Domain: toolbus.DomainManagement, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: timeout,
	Keywords: "approved declined permission consent confirmed waiting",
}

// StatusInput is the arguments of approval_status.
type StatusInput struct {
	ApprovalID string `json:"approval_id"`
}

var nextForStatus = map[approval.Status]string{
	approval.Pending:  "Wait for the user to answer.",
	approval.Approved: "Repeat the call with the same arguments.",
	approval.Declined: "Do not repeat the call.",
	approval.Expired:  "If it is still wanted, repeat the call to ask again.",
}

func (c consent) status(ctx context.Context, call *toolbus.Call, in StatusInput) (ApprovalResult, error) {
	stream, round, a, err := c.own(ctx, call, in.ApprovalID)
	if err == nil && round < a.State.Round {
		err = c.Approvals.Replay(ctx, stream, func(_ eventlog.Event, _ approval.Event, after projections.Approval) {
			if after.State.Round == round {
				a = after
			}
		})
	}
	if err != nil {
		return ApprovalResult{}, err
	}
	view := projections.ViewApproval(stream, a, c.Now())
	return ApprovalResult{view, nextForStatus[view.Status]}, nil
}
