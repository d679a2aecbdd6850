package engine

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/auth"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/endpoints"
	"github.com/waybill/waybill/workers/tools/consent"
	"github.com/waybill/waybill/workers/tools/finder"
)

// ProductConfig is for the tools that a product adds, and for approvals.
type ProductConfig struct {
	// ToolsDir is a folder of endpoint tools, or empty.
	ToolsDir    string
	ApprovalTTL time.Duration
}

// addProduct comes after the features that add tools, since its own look at those.
func (e *Engine) addProduct() error {
	c := e.config
	e.kit.ApprovalTTL, e.kit.ApprovalsURL = c.Product.ApprovalTTL, c.PublicURL+"/console/approvals"
	issuer := auth.Issuer{Name: c.PublicURL, Secret: func(ctx context.Context) (string, error) { return c.Storage.Keys.Secret(ctx, "issuer") }}
	e.routes = append(e.routes, func(mux *http.ServeMux) { mux.Handle("GET /.well-known/jwks.json", issuer) })

	if c.Product.ToolsDir != "" {
		var taken []string
		for _, h := range slices.Concat(e.tools, consent.Handlers(e.kit, nil), []toolbus.Handler{finder.Handler(nil)}) {
			taken = append(taken, h.Spec.Name)
		}
		files, err := endpoints.Load(c.Product.ToolsDir, taken)
		if err != nil {
			return err
		}
		caller := endpoints.NewCaller(e.kit, issuer.Sign)
		e.domains = map[string]string{}
		for _, file := range files {
			e.tools = append(e.tools, caller.Bind(file))
			e.domains[file.Spec.Domain] = cmp.Or(e.domains[file.Spec.Domain], file.DomainDescription)
		}
	}
	e.tools = append(e.tools, consent.Handlers(e.kit, e.tools)...)
	e.tools = append(e.tools, finder.Handler(e.tools))
	return nil
}
