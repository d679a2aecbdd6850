package console

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/waybill/waybill/toolbus"
)

// The session is the visitor's own token, so it ends when that does and the server keeps nothing.
const (
	cookieName    = "waybill_console"
	maxTokenBytes = 4000 // what a browser keeps in a cookie
)

// admit names the visitor. It shows the sign-in form to one who has no token that holds.
func (c Console) admit(r *http.Request, p *page, roles []string) error {
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		p.token = token
	} else if cookie, err := r.Cookie(cookieName); err == nil {
		p.token = cookie.Value
	}
	caller, err := c.Verify(p.token)
	if err == nil {
		p.Caller = caller
	}
	switch {
	case roles == nil || p.has(roles):
	case err != nil:
		p.status = http.StatusUnauthorized
		p.show("login", "Sign in", r.URL.RequestURI())
	default:
		return problem{http.StatusForbidden, "This page needs a token with the role " + strings.Join(roles, " or ") + "."}
	}
	return nil
}

// signIn takes a token from the form, or from a link that no other site sent the visitor to.
func (c Console) signIn(r *http.Request, p *page) error {
	token, next := strings.TrimSpace(r.FormValue("token")), r.FormValue("next")
	if !strings.HasPrefix(next, "/console/") && !strings.HasPrefix(next, "/console?") || strings.Contains(next, "..") {
		next = ""
	}
	p.show("login", "Sign in", next)
	if site := r.Header.Get("Sec-Fetch-Site"); token == "" || site == "cross-site" || site == "same-site" {
		return nil
	}
	caller, err := c.Verify(token)
	visitor := page{Caller: caller}
	switch {
	case err != nil:
		p.status, p.Problem = http.StatusUnauthorized, "That token is not accepted. Check that it is whole and has not expired."
	case !visitor.has(everybody):
		p.status, p.Problem = http.StatusForbidden, "That token has none of the roles analyst, operator and approver."
	case len(token) > maxTokenBytes:
		p.status, p.Problem = http.StatusBadRequest, "That token is too long for a cookie. Use one with fewer claims."
	default:
		c.setCookie(p, token, 0)
		if p.redirect = cmp.Or(next, "/console"); !visitor.Staff() {
			p.redirect = "/console/approvals"
		}
	}
	return nil
}

func (c Console) signOut(_ *http.Request, p *page) error {
	c.setCookie(p, "", -1)
	p.Caller, p.redirect = toolbus.Caller{}, "/console/login"
	return nil
}

func (c Console) setCookie(p *page, token string, maxAge int) {
	cookie := http.Cookie{ //nolint:gosec // Secure follows the public URL, which is plain HTTP on loopback
		Name: cookieName, Value: token, Path: "/console", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(c.PublicURL, "https:"),
	}
	p.header.Add("Set-Cookie", cookie.String())
}
