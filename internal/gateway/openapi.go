package gateway

import (
	"maps"
	"net/http"
	"slices"

	"github.com/waybill/waybill/toolbus"
)

type object = map[string]any

// serveOpenAPI describes the tools of the request's token. Without one it describes a traveler's,
// so that the document shows nobody a tool that is hidden from them.
func (g *gateway) serveOpenAPI(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") == "" {
		writeJSON(w, http.StatusOK, g.openAPI(toolbus.Caller{Roles: []string{toolbus.RoleTraveler}}))
	} else if caller, ok := g.authenticate(w, r); ok {
		writeJSON(w, http.StatusOK, g.openAPI(caller))
	}
}

func (g *gateway) openAPI(caller toolbus.Caller) object {
	paths := object{"/v1/tools": object{"get": listOperation()}, "/v1/domains": object{"get": domainsOperation()}, "/v1/guard": object{"post": guardOperation()}}
	for _, spec := range g.Registry.For(caller, "") {
		paths["/v1/tools/"+spec.Name] = object{"post": callOperation(spec)}
	}
	document := object{
		"openapi":  "3.0.3",
		"info":     object{"title": "waybill", "version": g.Version, "description": "Travel search and booking tools for AI agents."},
		"security": []object{{"bearer": []string{}}},
		"paths":    paths,
		"components": object{
			"securitySchemes": object{"bearer": object{"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}},
			"responses":       object{"Failure": response("A refusal, a failure or a time-out.", failureSchema())},
		},
	}
	if g.PublicURL != "" {
		document["servers"] = []object{{"url": g.PublicURL}}
	}
	return document
}

func callOperation(spec toolbus.Spec) object {
	parameters := []object{
		parameter("header", toolbus.HeaderConversationID, "Groups the calls of one conversation."),
		parameter("header", "traceparent", "W3C trace context."),
	}
	if spec.SideEffects != toolbus.Read {
		parameters = append(parameters, parameter("header", toolbus.HeaderIdempotencyKey, "Used when the arguments have no idempotency_key."))
	}
	success := record(
		object{"call_id": typed("string"), "status": oneOf(toolbus.StatusOK), "result": spec.OutputSchema},
		object{"meta": record(nil, object{"replayed": typed("boolean"), "deprecated": typed("boolean"), "replaced_by": typed("string")})},
	)
	if spec.SideEffects != toolbus.Read {
		pending := record(object{"approval_id": typed("string"), "draft": typed("object"), "url": typed("string"), "expires_at": typed("string")}, nil)
		success = object{"oneOf": []object{success, record(object{"call_id": typed("string"), "status": oneOf(toolbus.StatusPendingApproval), "result": pending}, nil)}}
	}
	return object{
		"operationId": spec.Name, "tags": []string{spec.Domain}, "summary": spec.Summary(), "description": spec.Description, "deprecated": spec.Deprecated,
		"parameters":  parameters,
		"requestBody": object{"required": true, "content": jsonContent(spec.InputSchema)},
		"responses":   responses("The tool's result.", success),
	}
}

func listOperation() object {
	tool := record(object{
		"name": typed("string"), "description": typed("string"), "domain": typed("string"), "roles": listOf(typed("string")),
		"side_effects": oneOf(toolbus.Read, toolbus.Internal, toolbus.External), "timeout_ms": typed("integer"),
		"cost": typed("integer"), "input_schema": typed("object"), "output_schema": typed("object"),
	}, object{"channels": listOf(typed("string"))})
	return object{
		"operationId": "listTools", "summary": "List the caller's tools",
		"parameters": []object{parameter("query", "domain", "Only the tools of this domain.")},
		"responses":  responses("The tools.", record(object{"tools": listOf(tool)}, nil)),
	}
}

func domainsOperation() object {
	tool := record(object{"name": typed("string"), "summary": typed("string"), "side_effects": typed("string")}, nil)
	domain := record(object{"name": typed("string"), "description": typed("string"), "tools": listOf(tool)}, nil)
	return object{
		"operationId": "listDomains", "summary": "List the caller's tools by domain",
		"responses": responses("The domains.", record(object{"domains": listOf(domain)}, nil)),
	}
}

func guardOperation() object {
	finding := record(object{"kind": typed("string"), "text": typed("string")}, nil)
	return object{
		"operationId": "guardReply", "summary": "Take tool names, ids and field names out of a reply",
		"requestBody": object{"required": true, "content": jsonContent(record(object{"text": typed("string")}, nil))},
		"responses":   responses("The reply, and what was found.", record(object{"text": typed("string"), "found": listOf(finding)}, nil)),
	}
}

func failureSchema() object {
	field := record(object{"path": typed("string"), "problem": typed("string")}, nil)
	failure := record(
		object{"code": oneOf(toolbus.Codes()...), "message": typed("string"), "retryable": typed("boolean")},
		object{"fields": listOf(field), "next": typed("string"), "retry_after_seconds": typed("integer")},
	)
	return record(object{"call_id": typed("string"), "status": oneOf(toolbus.StatusError, toolbus.StatusTimeout), "error": failure}, nil)
}

func responses(description string, success object) object {
	return object{"200": response(description, success), "default": object{"$ref": "#/components/responses/Failure"}}
}

func response(description string, schema object) object {
	return object{"description": description, "content": jsonContent(schema)}
}

func parameter(in, name, description string) object {
	return object{"in": in, "name": name, "description": description, "schema": typed("string")}
}

func record(required, optional object) object {
	properties := object{}
	maps.Copy(properties, required)
	maps.Copy(properties, optional)
	schema := object{"type": "object", "properties": properties}
	if len(required) > 0 {
		schema["required"] = slices.Sorted(maps.Keys(required))
	}
	return schema
}

func jsonContent(schema any) object       { return object{"application/json": object{"schema": schema}} }
func typed(name string) object            { return object{"type": name} }
func listOf(items object) object          { return object{"type": "array", "items": items} }
func oneOf[T ~string](values ...T) object { return object{"type": "string", "enum": values} }
