package tests

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// program finds one that a test needs. Only CI insists on it.
func program(t testing.TB, name string) string {
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s is not installed", name)
	}
	must(t, err)
	return path
}

// visit asks for a console page with a signed-in cookie. A form makes it a POST. headers are pairs.
func (a agent) visit(path string, form url.Values, headers ...string) (int, string) {
	a.Helper()
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[form == nil]
	request, err := http.NewRequest(method, a.url+"/console"+path, strings.NewReader(form.Encode()))
	must(a, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Cookie", "waybill_console="+a.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := web.Do(request)
	must(a, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(a, err)
	return response.StatusCode, string(text) + response.Header.Get("Location") + response.Header.Get("Set-Cookie")
}

func (a agent) wantPage(status int, path string, form url.Values, headers ...string) string {
	a.Helper()
	got, text := a.visit(path, form, headers...)
	if got != status {
		a.Fatalf("%s is %d and not %d: %s", path, got, status, text[max(0, strings.Index(text, "<main")):])
	}
	return text
}

func TestConsolePagesOpenOnlyToTheirRoles(t *testing.T) {
	everywhere(t, func(s *stack) {
		u, analyst := s.user("u"), s.user("a", "analyst")
		o := u.flightAndHotel()
		o.payUntil("confirmed")
		for _, path := range []string{"", "/calls", "/tools/trip", "/conversations/conversation-1", "/bookings/" + o.id, "/attention", "/registry"} {
			lacks(s, analyst.wantPage(200, path, nil), "traveler@", "1990-")
			u.wantPage(403, path, nil)
			agent{stack: s}.wantPage(401, path, nil)
		}
		u.wantPage(403, "/approvals", nil)
		u.wantPage(403, "/login", url.Values{"token": {u.token}})
		analyst.wantPage(403, "/bookings/"+o.id, url.Values{"action": {"refund"}, "amount": {"1.00"}, "note": {"n"}})
		analyst.wantPage(404, "/bookings/bkg_none", nil)
		analyst.wantPage(400, "/calls?before=soon", nil)
		analyst.wantPage(400, "/attention?cursor=zz", nil)
	})
}

func TestConsoleActionsActOnceAndOnlyFromTheConsole(t *testing.T) {
	t.Parallel()
	s := dev(t)
	o, op := s.user("u").flightAndHotel(), s.user("op", "operator")
	o.payUntil("confirmed")
	path, refund := "/bookings/"+o.id, url.Values{"action": {"refund"}, "amount": {"1.00"}, "item_id": {"item_1"}, "note": {"goodwill"}, "key": {"form-1"}}
	op.wantPage(403, path, refund, "Sec-Fetch-Site", "same-site")
	op.wantPage(403, path, refund, "Origin", "https://elsewhere.example")
	op.wantPage(303, path, refund)
	op.wantPage(303, path, refund)
	equal(s, "refunded", o.read().text("booking.totals.refunded"), "1.00")
	contains(s, op.wantPage(200, path, nil), "goodwill")
	lacks(s, s.user("a", "analyst").wantPage(200, path, nil), "goodwill")

	link := "/login?next=//elsewhere.example&token=" + op.token
	lacks(s, agent{stack: s}.wantPage(200, link, nil, "Sec-Fetch-Site", "cross-site"), "waybill_console=")
	lacks(s, agent{stack: s}.wantPage(303, link, nil), "elsewhere")
}

type browser struct {
	testing.TB
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program(t, "chromium")), chromedp.NoSandbox, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := context.WithTimeout(context.Background(), 4*patience)
	ctx, _ = chromedp.NewExecAllocator(ctx, options...)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeBrowser(); stop() })
	return browser{t, ctx}
}

// follow does what leads to another page, and returns that page's text.
func (b browser) follow(steps ...chromedp.Action[chromedp.Void]) string {
	b.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	must(b, err)
	return b.eval("document.body.innerText")
}

func (b browser) eval(script string) string {
	b.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	must(b, err)
	return text
}

// look checks that a page fits the screen, and saves a picture if WAYBILL_TEST_SCREENSHOTS names a folder.
func (b browser) look(name string, width int64, scheme string) {
	b.Helper()
	must(b, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 700)))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	must(b, err)
	equal(b, name+" scrolls sideways", b.eval("document.documentElement.scrollWidth > innerWidth"), "false")
	if dir := os.Getenv("WAYBILL_TEST_SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b, err)
		must(b, os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), picture, 0o600))
	}
}

func TestABrowserWorksTheConsole(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t), dev(t, "--sample", "--markup", "flight=3%,hotel=10%")
	eventually(t, "the sample", func() bool { return strings.Contains(s.servers[0].output.String(), "sample conversations") })
	open := func(path string) string { return b.follow(chromedp.Navigate(s.url + "/console" + path)) }
	click := func(text string) string {
		return b.follow(chromedp.Click(`//*[self::a or self::button][normalize-space()="` + text + `"]`))
	}
	look := func(name string) {
		b.look(name, 390, "dark")
		b.look(name, 1200, "light")
	}
	contains(t, open(""), "Sign in")
	link := regexp.MustCompile(`/login\?token=\S+`).FindString(s.servers[0].output.String())
	contains(t, open(link), "flight_search", "repeated one flight_search call 8 times", "Revenue")
	look("overview")
	contains(t, click("currency_convert"), "Try it")
	must(t, chromedp.Do(b.ctx, chromedp.SetValue("textarea", `{"amount":"10","from":"USD","to":"EUR"}`)))
	contains(t, click("Call as dev"), `"status": "ok"`)
	look("tool")
	contains(t, open("/calls?outcome=any"), "INVALID_ARGUMENTS")
	look("calls")
	contains(t, click("sample-7"), "flight_search")
	contains(t, open("/conversations/sample-3"), "hotel_search")
	look("conversation")
	contains(t, click("booking"), "confirmed", "StatusChanged")
	must(t, chromedp.Do(b.ctx, chromedp.SetValue("select[name=action]", "refund"), chromedp.SetValue("select[name=item_id]", "item_1"), chromedp.SendKeys("input[name=amount]", "2.50")))
	contains(t, b.follow(chromedp.SendKeys("input[name=note]", "<b>late</b> pickup\r")), "−2.50", "<b>late</b> pickup")
	look("booking")
	contains(t, click("Attention"), "Nothing needs a person")
	contains(t, click("Approvals"), "Nothing waits for you")
	contains(t, click("Registry"), "booking_resolve")
	look("registry")

	const markup = `<img src=x id=planted>`
	id := s.user("u").call("trip", `{"upsert_travelers":%s}`, party(person(markup, "Doe", "adult", "1990-01-01"))).text("call_id")
	eventually(t, "the record", func() bool { return strings.Contains(open("/calls/"+id), "Open the sealed part") })
	lacks(t, b.eval("document.body.innerText"), markup)
	contains(t, click("Open the sealed part"), markup)
	equal(t, "the planted element", b.eval("document.getElementById('planted')"), "null")
	eventually(t, "the reading to be recorded", func() bool { return strings.Contains(open("/calls?tool=call_inspect&user=dev"), id) })
	contains(t, click("Sign out"), "Token")
	contains(t, open("/calls"), "Sign in")
}

func TestAnOwnerSeesWhatWillBeSentAndCanTakeAnApprovalBack(t *testing.T) {
	t.Parallel()
	p := newProduct(t)
	p.tool("jobs_invite", "POST /invite", "external", "parameters: {type: object, properties: {text: {type: string}}}")
	s := dev(t, "--tools", p.dir)
	u, owner := s.user("u"), s.user("u", "approver")
	id := u.pending("jobs_invite", `{"text":"<b>pay \u202e001"}`)
	contains(t, owner.wantPage(200, "/approvals", nil), "&lt;b&gt;pay [U&#43;202E]001")
	lacks(t, s.user("stranger", "approver").wantPage(200, "/approvals", nil), id)
	for _, decision := range []string{"approve", "decline"} {
		contains(t, owner.wantPage(200, "/approvals", nil), `value="`+decision+`"`)
		owner.wantPage(303, "/approvals", url.Values{"approval_id": {id}, "decision": {decision}})
		equal(t, "the status", u.ok("approval_status", `{"approval_id":%q}`, id).text("status"), decision+"d")
	}
}
