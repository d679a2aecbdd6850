// Package console serves the pages for analysts, operators and approvers. It reads the projections
// itself, and does everything else by calling tools with the token of whoever is signed in.
package console

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/projections/monitor"
	"github.com/waybill/waybill/toolbus"
)

// Console needs all its fields.
type Console struct {
	Bus      toolbus.Transport
	Verify   func(token string) (toolbus.Caller, error)
	Registry *toolbus.Registry
	Monitor  monitor.Monitor
	Streams  projections.Streams
	Lists    projections.Lists
	// CatchUp brings the monitor's tables up to date.
	CatchUp   func(context.Context) error
	PublicURL string
	Sandbox   bool
	Log       *slog.Logger
}

var (
	staff     = []string{toolbus.RoleAnalyst, toolbus.RoleOperator}
	operators = []string{toolbus.RoleOperator}
	approvers = []string{toolbus.RoleApprover}
	everybody = slices.Concat(staff, approvers)
)

// handler fills a page, or sets where to go instead.
type handler func(r *http.Request, p *page) error

// Mount adds the routes under /console.
func (c Console) Mount(mux *http.ServeMux) {
	guard := http.NewCrossOriginProtection()
	route := func(method, path string, roles []string, h handler) {
		mux.Handle(method+" /console"+path, guard.Handler(c.serve(roles, h)))
	}
	route("GET", "", staff, c.overview)
	route("GET", "/{$}", staff, c.overview)
	route("GET", "/tools/{name}", staff, c.tool)
	route("GET", "/calls", staff, c.calls)
	route("GET", "/calls/{id}", staff, c.call)
	route("POST", "/calls/{id}", operators, c.openCall)
	route("GET", "/conversations/{id...}", staff, c.conversation)
	route("GET", "/bookings/{id}", staff, c.booking)
	route("POST", "/bookings/{id}", operators, c.resolve)
	route("GET", "/attention", staff, c.attention)
	route("GET", "/approvals", approvers, c.approvals)
	route("POST", "/approvals", approvers, c.decide)
	route("GET", "/registry", staff, c.registry)
	route("POST", "/tools/{name}", staff, c.try)
	route("GET", "/login", nil, c.signIn)
	route("POST", "/login", nil, c.signIn)
	route("POST", "/logout", nil, c.signOut)
}

// problem is an error that the page may show.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

// A form holds at most one call's arguments, URL-encoded.
const maxFormBytes = 4 * toolbus.MaxArgumentBytes

func (c Console) serve(roles []string, h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p := &page{Sandbox: c.Sandbox, Path: r.URL.Path, status: http.StatusOK, header: w.Header()}
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		err := c.admit(r, p, roles)
		if err == nil && r.ParseForm() != nil {
			err = problem{http.StatusBadRequest, "The form is too large or damaged. Go back and send it again."}
		}
		if err == nil && p.name == "" && p.redirect == "" {
			err = h(r, p)
		}
		if err != nil {
			known := problem{http.StatusServiceUnavailable, "The page could not be made. The server's log has the cause."}
			if refused, ok := errors.AsType[*refusal.Error](err); ok {
				known = problem{http.StatusBadRequest, refused.Error()}
			} else if !errors.As(err, &known) {
				c.Log.Error("a console page failed", "route", r.Pattern, "error", err)
			}
			p.status, p.Problem = known.status, known.text
			p.show("problem", http.StatusText(known.status), nil)
		}
		w.Header().Set("Cache-Control", "no-store")
		if p.redirect != "" {
			http.Redirect(w, r, p.redirect, http.StatusSeeOther)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.WriteHeader(p.status)
		if err := templates.ExecuteTemplate(w, p.name, p); err != nil && r.Context().Err() == nil {
			c.Log.Error("a console page was cut short", "page", p.name, "error", err)
		}
	}
}

// act calls a tool as the visitor. A refusal becomes the page's problem, and ok is false.
func (c Console) act(r *http.Request, p *page, tool string, arguments, out any) (ok bool, err error) {
	// Each form carries a key of its own, so sending it twice acts once.
	result, err := toolbus.NewClient(c.Bus, p.token).Call(r.Context(), tool, arguments, toolbus.WithIdempotencyKey(r.PostFormValue("key")))
	if err != nil {
		return false, err
	}
	if e := result.Error; e != nil {
		p.status, p.Problem = result.HTTPStatus(), strings.TrimSpace(e.Message+" "+e.Next)
		return false, nil //nolint:nilerr // the page shows it
	}
	if out == nil {
		return true, nil
	}
	return true, result.Decode(out)
}
