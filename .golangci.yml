version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets:
      - comments
      - std-error-handling
  settings:
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import directions of docs/architecture.md. Tests may reach further.
    depguard:
      rules:
        domain:
          files: ["**/domain/**", "!$test"]
          list-mode: lax
          allow: [github.com/waybill/waybill/domain]
          deny:
            - {pkg: github.com/waybill/waybill, desc: domain imports only itself}
            - {pkg: os, desc: domain does no I/O}
            - {pkg: net/http, desc: domain does no I/O}
            - {pkg: database, desc: domain does no I/O}
        toolbus:
          files: ["**/toolbus/**", "!$test"]
          list-mode: lax
          allow: [github.com/waybill/waybill/toolbus]
          deny:
            - {pkg: github.com/waybill/waybill, desc: toolbus imports only itself}
        eventlog:
          files: ["**/internal/eventlog/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/waybill/waybill/internal/eventlog
            - github.com/waybill/waybill/migrations
          deny:
            - {pkg: github.com/waybill/waybill, desc: eventlog imports only itself and the migrations}
        projections:
          files: ["**/projections/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/waybill/waybill/domain
            - github.com/waybill/waybill/internal/eventlog
            - github.com/waybill/waybill/projections
          deny:
            - {pkg: github.com/waybill/waybill, desc: projections import only domain and eventlog}
        workers:
          files: ["**/workers/**", "!$test"]
          list-mode: lax
          allow: [github.com/waybill/waybill/internal/eventlog]
          deny:
            - {pkg: github.com/waybill/waybill/internal, desc: workers reach adapters through ports}

formatters:
  enable: [gofmt]
