package endpoints

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/toolbus"
)

var placeholder = regexp.MustCompile(`\{([^{}/]+)\}`)

// target is a URL with placeholders in its path alone.
type target struct {
	origin, path string
	query        url.Values
	// inPath are the parameters that the path takes.
	inPath []string
}

func (e *Endpoint) readTarget() {
	s := &e.source
	text := required[string](s, "url")
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.Fragment != "" || strings.ContainsAny(parsed.Host+parsed.RawQuery, "{}") {
		s.check("url", false, "url must be like https://api.example.com/jobs/{job_id}, with parameters only in its path and no password")
		return
	}
	loopback := parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
	s.check("url", parsed.Scheme == "https" || parsed.Scheme == "http" && loopback, "url must use https unless it is on loopback, because the call carries a token")

	// The path is taken as written, since parsing would undo its escapes.
	beforeQuery, _, _ := strings.Cut(text, "?")
	_, afterScheme, _ := strings.Cut(beforeQuery, "//")
	_, path, _ := strings.Cut(afterScheme, "/")
	e.target = target{origin: parsed.Scheme + "://" + parsed.Host, path: "/" + path, query: parsed.Query()}
	s.check("url", !strings.ContainsAny(placeholder.ReplaceAllString(path, ""), "{}"), "url has a brace without its partner")
	for _, match := range placeholder.FindAllStringSubmatch(path, -1) {
		name := match[1]
		p, declared := e.parameter(name)
		s.check("url", e.claims[name] != "" || declared && p.Required && p.Type != "object" && p.Type != "array",
			"{%s} must be a claim, or a required parameter that is no object or array", name)
		if e.target.inPath = append(e.target.inPath, name); declared && p.Format == "text" {
			p.Format = "id"
		}
	}
	for name := range e.target.query {
		_, declared := e.parameter(name)
		s.check("url", !declared && e.claims[name] == "", "%s is fixed in the url's query and is also a parameter", name)
	}
	for _, name := range e.query {
		_, declared := e.parameter(name)
		s.check("query", declared || e.claims[name] != "", "%s is neither a parameter nor a claim", name)
	}
}

func (e *Endpoint) parameter(name string) (toolbus.Property, bool) {
	if i := slices.IndexFunc(e.Input.Properties, func(p toolbus.Property) bool { return p.Name == name }); i >= 0 {
		return e.Input.Properties[i], true
	}
	return toolbus.Property{}, false
}

// fitsPath refuses what a server might read as more or less than one segment, even when escaped.
func fitsPath(value string) bool {
	return strings.Trim(value, ". ") != "" && !strings.ContainsAny(value, `/\`) && !strings.HasPrefix(value, "..")
}

// address places each value in the path, the query or the body. body is nil for a method without one.
func (e *Endpoint) address(values map[string]any) (address string, body map[string]any) {
	path := placeholder.ReplaceAllStringFunc(e.target.path, func(mark string) string {
		// Everything but letters, digits and -_.~ is escaped, such as the ; and : that some routers read.
		return strings.ReplaceAll(url.QueryEscape(asText(values[strings.Trim(mark, "{}")])), "+", "%20")
	})
	if e.method != http.MethodGet && e.method != http.MethodDelete {
		body = map[string]any{}
	}
	query := maps.Clone(e.target.query)
	for name, value := range values {
		switch list, isList := value.([]any); {
		case slices.Contains(e.target.inPath, name):
		case body != nil && !slices.Contains(e.query, name):
			body[name] = value
		case isList:
			for _, item := range list {
				query.Add(name, asText(item))
			}
		default:
			query.Set(name, asText(value))
		}
	}
	return strings.TrimSuffix(e.target.origin+path+"?"+query.Encode(), "?"), body
}

func asText(value any) string {
	switch value.(type) {
	case map[string]any, []any:
		text, _ := encode(value) // it came from JSON
		return string(text)
	}
	return fmt.Sprint(value)
}
