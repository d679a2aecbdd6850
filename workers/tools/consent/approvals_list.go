package consent

import (
	"context"

	"github.com/waybill/waybill/domain/approval"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
)

var approvalsList = toolbus.Tool[struct{}, ListResult]{
	Name: "approvals_list",
	Description: "List this user's latest 100 approvals, newest first, and the rules that make tools automatic. " +
		"Use it to show the owner what waits for them. Do not give it, or its role, to an agent.",
	Domain: toolbus.DomainManagement, Roles: approvers, SideEffects: toolbus.Read, Timeout: timeout,
}

// ListResult is the result of approvals_list.
type ListResult struct {
	Approvals []projections.ApprovalView `json:"approvals"`
	Automatic []approval.Rule            `json:"automatic"`
}

const approvalsShown = 100

func (c consent) list(ctx context.Context, call *toolbus.Call, _ struct{}) (ListResult, error) {
	id, err := c.UserStream(ctx, call)
	if err != nil {
		return ListResult{}, err
	}
	rules, err := c.Rules.Load(ctx, id)
	if err != nil {
		return ListResult{}, err
	}
	approvals, err := c.Lists.Approvals(ctx, c.Streams, call.Caller.User, approvalsShown, c.Now())
	return ListResult{approvals, rules.State}, err
}
