package consent

import (
	"cmp"
	"context"
	"slices"

	"github.com/waybill/waybill/domain/approval"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var approvalAutomate = toolbus.Tool[AutomateInput, AutomateResult]{
	Name: "approval_automate",
	Description: "Let a tool run for this user without approval, always or for one value of one argument, or make it ask again. " +
		"A saved card is never automatic. Use it for the owner's own choice. Do not give it, or its role, to an agent.",
	Domain: toolbus.DomainManagement, Roles: approvers, SideEffects: toolbus.Internal, Timeout: timeout,
}

// AutomateInput is the arguments of approval_automate.
type AutomateInput struct {
	Tool      string `json:"tool" format:"id"`
	Automatic bool   `json:"automatic" doc:"false removes the rule."`
	Argument  string `json:"argument,omitempty" format:"id" doc:"With value, limits the rule to calls in which this argument has it."`
	Value     string `json:"value,omitempty"`
}

// AutomateResult is the result of approval_automate.
type AutomateResult struct {
	Automatic []approval.Rule `json:"automatic"`
}

func (c consent) checkAutomate(in AutomateInput, p *toolbus.Problems) {
	if (in.Argument == "") != (in.Value == "") {
		p.Add("value", "and argument go together")
	}
	if !in.Automatic { // a rule can outlive its tool
		return
	}
	i := slices.IndexFunc(c.gated, func(h toolbus.Handler) bool { return h.Spec.Name == in.Tool })
	if i < 0 {
		p.Add("tool", "is not a tool that can be made automatic")
	} else if in.Argument != "" && !slices.ContainsFunc(c.gated[i].Input.Properties, func(f toolbus.Property) bool { return f.Name == in.Argument }) {
		p.Add("argument", "is not an argument of that tool")
	}
}

func (c consent) automate(ctx context.Context, call *toolbus.Call, in AutomateInput) (AutomateResult, error) {
	id, idErr := c.UserStream(ctx, call)
	once, err := c.Once(ctx, approvalAutomate.Name, call)
	if err := cmp.Or(idErr, err); err != nil {
		return AutomateResult{}, err
	}
	rules, err := c.Rules.Update(ctx, id, func(rules eventlog.Folded[approval.Rules]) (change eventlog.Change[*approval.RuleSet], err error) {
		if _, done, err := tools.Done(once, rules); done || err != nil {
			return change, err
		}
		set, err := rules.State.Set(approval.Rule{Tool: in.Tool, Argument: in.Argument, Value: in.Value}, in.Automatic)
		return eventlog.Change[*approval.RuleSet]{Events: []*approval.RuleSet{set}, At: c.Now(), Meta: once.Meta("")}, err
	})
	return AutomateResult{rules.State}, err
}
