// Package finder has the tool that ranks the other tools for a request.
package finder

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/waybill/waybill/toolbus"
)

var findTools = toolbus.Tool[Input, Result]{
	Name: "find_tools",
	Description: "Rank your tools for a request, best first, with their input schemas. " +
		"Use it when you have many tools and do not know which fits. Do not use it to search for travel or for the user's data.",
	Domain: toolbus.DomainInformation, SideEffects: toolbus.Read, Timeout: 3 * time.Second,
}

// Input is the arguments of find_tools.
type Input struct {
	Query string `json:"query" format:"text" max:"1000" doc:"What the user wants, in English."`
	Limit int    `json:"limit,omitempty" min:"1" max:"20" doc:"Default 5."`
}

// Result is the result of find_tools.
type Result struct {
	Tools  []Match `json:"tools"`
	Reason string  `json:"reason,omitempty" doc:"Why there are none."`
}

// Match is one tool.
type Match struct {
	Name        string          `json:"name"`
	Domain      string          `json:"domain"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

const defaultLimit = 5

// Handler finds among handlers, for any role that has a tool of an agent's among them.
func Handler(handlers []toolbus.Handler) toolbus.Handler {
	tool := findTools
	for _, h := range handlers {
		tool.Roles = append(tool.Roles, h.Spec.Roles...)
	}
	tool.Roles = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(tool.Roles))), func(role string) bool { return role == toolbus.RoleApprover })
	indexed := sync.OnceValue(func() *index { return newIndex(handlers) })

	return toolbus.Bind(tool, nil, func(_ context.Context, call *toolbus.Call, in Input) (result Result, _ error) {
		for _, spec := range indexed().rank(in.Query) {
			if len(result.Tools) < cmp.Or(in.Limit, defaultLimit) && spec.VisibleTo(call.Caller, "") {
				result.Tools = append(result.Tools, Match{spec.Name, spec.Domain, spec.Description, spec.InputSchema})
			}
		}
		if len(result.Tools) == 0 {
			call.MarkEmpty("no_tool")
			result.Reason = "None of your tools is described in those words. Try others once, or tell the user that you cannot do it."
		}
		return result, nil
	})
}
