package main

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/waybill/waybill/internal/auth"
	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/toolbus"
)

// throwaway serves a sandbox for as long as use runs, with the endpoint tools in a folder, if any.
// It takes no setting from the environment, which may point at production.
func throwaway(ctx context.Context, tools string, caller toolbus.Caller, use func(url, token string, storage engine.Storage) error) (err error) {
	dev := devCommand{settings: settings{Currency: "USD", QuoteTTL: 30 * time.Minute, Listen: "127.0.0.1:0"}}
	dev.Role, dev.AuthAudience, dev.ApprovalTTL, dev.TraceRetention, dev.Tools = roleAll, "waybill", time.Hour, days(time.Hour), tools
	if dev.Data, err = os.MkdirTemp("", "waybill-"); err != nil {
		return err
	}
	defer os.RemoveAll(dev.Data)
	s, err := listen(dev.Listen, "", logFlags{LogLevel: slog.LevelError, LogFormat: "text"}.logger())
	if err != nil {
		return err
	}
	defer s.closeInto(&err)
	config, err := dev.start(ctx, s)
	if err != nil {
		return err
	}
	token, err := auth.Sign(dev.AuthSecret, dev.AuthAudience, caller, devTokenLife)
	if err != nil {
		return err
	}
	return use(s.url, token, config.Storage)
}
