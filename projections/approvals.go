package projections

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/approval"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// Approval is one as folded from its stream.
type Approval = eventlog.Folded[approval.Approval]

const approvalPrefix = "apr_"

// ApprovalID names one round of a stream.
func ApprovalID(stream string, round int) string {
	return approvalPrefix + stream + "_" + strconv.Itoa(round)
}

// SplitApprovalID undoes ApprovalID. The round is zero for what is no id.
func SplitApprovalID(id string) (stream string, round int) {
	stream, number, _ := strings.Cut(strings.TrimPrefix(id, approvalPrefix), "_")
	round, _ = strconv.Atoi(number)
	return stream, round
}

// ApprovalView is an approval's latest round.
type ApprovalView struct {
	ApprovalID  string          `json:"approval_id"`
	Status      approval.Status `json:"status" enum:"pending,approved,declined,used,expired"`
	Tool        string          `json:"tool"`
	Draft       approval.Draft  `json:"draft,omitzero"`
	RequestedAt time.Time       `json:"requested_at"`
	ExpiresAt   time.Time       `json:"expires_at"`
	UserID      string          `json:"-"`
}

// ViewApproval shows an approval that exists.
func ViewApproval(stream string, f Approval, now time.Time) ApprovalView {
	a := f.State
	return ApprovalView{ApprovalID(stream, a.Round), a.Status(now), a.Tool, a.Draft, Instant(a.RequestedAt), Instant(a.ExpiresAt), f.User}
}

func approvalRow(id string, a Approval) sqldb.Statement {
	return sqldb.SQL(`INSERT INTO approvals (id, user_id, requested_at) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET requested_at = excluded.requested_at`, id, a.User, a.State.RequestedAt.UnixMicro())
}

// Approvals lists the latest approvals, newest first: one user's, or with no user everybody's.
func (l Lists) Approvals(ctx context.Context, streams Streams, user string, limit int, now time.Time) ([]ApprovalView, error) {
	if err := l.Index.CatchUp(ctx); err != nil {
		return nil, err
	}
	query, args := `SELECT id FROM approvals ORDER BY requested_at DESC LIMIT $1`, []any{limit}
	if user != "" {
		query, args = `SELECT id FROM approvals WHERE user_id = $2 ORDER BY requested_at DESC LIMIT $1`, append(args, user)
	}
	ids, err := sqldb.Collect(ctx, l.DB, func(id *string) []any { return []any{id} }, query, args...)
	if err != nil {
		return nil, eventlog.Fault{Err: err}
	}
	views := make([]ApprovalView, len(ids))
	for i, id := range ids {
		a, err := streams.Approvals.Load(ctx, id)
		if err != nil {
			return nil, err
		}
		views[i] = ViewApproval(id, a, now)
	}
	return views, nil
}
