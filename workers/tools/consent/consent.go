// Package consent has the tools around approvals: one for the agent that waits, and the rest for
// the owner who answers.
package consent

import (
	"context"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

const timeout = 3 * time.Second

var (
	approvers     = []string{toolbus.RoleApprover}
	errNoApproval = refusal.New(refusal.NotFound, "Use the approval_id of a pending_approval answer.", "No approval has that id.")
)

type consent struct {
	*tools.Kit
	// gated are the tools that a rule can make automatic.
	gated []toolbus.Handler
}

// Handlers returns the tools. Every role of a tool that needs approval can ask for its status.
func Handlers(kit *tools.Kit, others []toolbus.Handler) []toolbus.Handler {
	c, status := consent{Kit: kit}, approvalStatus
	for _, h := range others {
		if h.Spec.Approval {
			c.gated, status.Roles = append(c.gated, h), slices.Concat(status.Roles, h.Spec.Roles)
		}
	}
	status.Roles = slices.Compact(slices.Sorted(slices.Values(status.Roles)))
	return []toolbus.Handler{
		tools.Bind(status, nil, c.status),
		tools.Bind(approvalsList, nil, c.list),
		tools.Bind(approvalDecide, nil, c.decide),
		tools.Bind(approvalAutomate, c.checkAutomate, c.automate),
	}
}

// ApprovalResult is one approval.
type ApprovalResult struct {
	projections.ApprovalView
	Next string `json:"next,omitempty"`
}

func (c consent) own(ctx context.Context, call *toolbus.Call, id string) (stream string, round int, a projections.Approval, err error) {
	stream, round = projections.SplitApprovalID(id)
	if a, err = c.Approvals.Load(ctx, stream); err == nil && (a.User != call.Caller.User || round < 1 || round > a.State.Round) {
		err = errNoApproval
	}
	return stream, round, a, err
}
