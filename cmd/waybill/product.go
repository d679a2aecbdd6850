package main

import (
	"errors"
	"time"

	"github.com/waybill/waybill/internal/engine"
)

type productCommands struct {
	Tools toolsCommand `cmd:"" group:"Review" help:"List, export, check and draft tools."`
	Eval  evalCommand  `cmd:"" group:"Review" help:"Score a model on scenarios, each in a throwaway sandbox."`
}

type toolsFlag struct {
	Tools string `placeholder:"DIR" help:"A folder of endpoint tools, one YAML file each."`
}

type productFlags struct {
	toolsFlag
	ApprovalTTL time.Duration `name:"approval-ttl" default:"1h" help:"How long an approval can be given and then used."`
}

func (f productFlags) configureProduct(c *engine.Config) error {
	c.Product = engine.ProductConfig{ToolsDir: f.Tools, ApprovalTTL: f.ApprovalTTL}
	if f.ApprovalTTL < time.Second {
		return errors.New("--approval-ttl must be at least 1s")
	}
	return nil
}
