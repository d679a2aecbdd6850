package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/eval"
	"github.com/waybill/waybill/toolbus"
)

type evalCommand struct {
	Scenarios    string        `arg:"" optional:"" env:"-" type:"existingdir" help:"A folder of your own scenarios. Default: the shipped ones."`
	ModelURL     string        `name:"model-url" placeholder:"URL" help:"An OpenAI-compatible API, up to /chat/completions, such as http://127.0.0.1:11434/v1."`
	Model        string        `help:"The model's name there."`
	ModelKey     string        `help:"The API's key, if it needs one."`
	ModelTimeout time.Duration `default:"2m" help:"How long one answer may take."`
	Instructions string        `env:"-" type:"existingfile" placeholder:"FILE" help:"Your agent's system message, in place of the built-in one."`
	Tools        string        `env:"-" placeholder:"DIR" help:"Endpoint tools to add. Their endpoints are really called."`
	Only         []string      `env:"-" placeholder:"NAME" help:"Run only these scenarios."`
	List         bool          `env:"-" help:"Check and list the scenarios, and run none."`
	JSON         bool          `env:"-" name:"json" help:"Print JSON, with transcripts."`
}

func (c evalCommand) Run(ctx context.Context) error {
	scenarios, err := c.load(ctx)
	if err != nil {
		return err
	}
	if c.List {
		for _, s := range scenarios {
			fmt.Println(s.Name)
		}
		return nil
	}
	agent, err := c.agent()
	if err != nil {
		return err
	}
	var outcomes []eval.Outcome
	passed := 0
	for _, s := range scenarios {
		outcome, err := c.play(ctx, agent, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
		if outcomes = append(outcomes, outcome); outcome.Passed {
			passed++
		}
		if !c.JSON {
			printOutcome(outcome)
		}
	}
	if c.JSON {
		err = printJSON(os.Stdout, map[string]any{"model": c.Model, "passed": passed, "failed": len(outcomes) - passed, "scenarios": outcomes})
	} else {
		fmt.Printf("%d of %d scenarios passed.\n", passed, len(outcomes))
	}
	if err == nil && passed < len(outcomes) {
		return errReported
	}
	return err
}

func (c evalCommand) load(ctx context.Context) ([]eval.Scenario, error) {
	registry, err := toolsFlag{c.Tools}.registry(ctx)
	if err != nil {
		return nil, err
	}
	scenarios, err := eval.Load(c.Scenarios, registry, time.Now())
	if err != nil {
		return nil, err
	}
	for _, name := range c.Only {
		if !slices.ContainsFunc(scenarios, func(s eval.Scenario) bool { return s.Name == name }) {
			return nil, fmt.Errorf("no scenario is named %q: --list gives the names", name)
		}
	}
	return slices.DeleteFunc(scenarios, func(s eval.Scenario) bool { return len(c.Only) > 0 && !slices.Contains(c.Only, s.Name) }), nil
}

func (c evalCommand) agent() (eval.Agent, error) {
	agent := eval.Agent{Model: eval.Model{URL: c.ModelURL, Name: c.Model, Key: c.ModelKey, Timeout: c.ModelTimeout}, Instructions: eval.Instructions}
	if address, err := url.Parse(c.ModelURL); err != nil || address.Host == "" || c.Model == "" {
		return agent, fmt.Errorf("eval needs --model and --model-url, the address of an OpenAI-compatible API such as http://127.0.0.1:11434/v1; they are %q and %q", c.Model, c.ModelURL)
	}
	if c.Instructions == "" {
		return agent, nil
	}
	text, err := os.ReadFile(c.Instructions)
	agent.Instructions = string(text)
	return agent, err
}

// play gives a scenario a sandbox of its own.
func (c evalCommand) play(ctx context.Context, agent eval.Agent, scenario eval.Scenario) (outcome eval.Outcome, err error) {
	err = throwaway(ctx, c.Tools, toolbus.Caller{User: "eval", Roles: scenario.Roles, Channel: scenario.Channel}, func(url, token string, storage engine.Storage) error {
		outcome, err = agent.Play(ctx, scenario, eval.Sandbox{URL: url, Token: token, Log: storage.Log, Keys: storage.Keys})
		return err
	})
	return outcome, err
}

func printOutcome(o eval.Outcome) {
	if o.Passed {
		fmt.Println("pass ", o.Name)
		return
	}
	fmt.Println("FAIL ", o.Name)
	for _, f := range o.Failures {
		if f.Turn > 0 {
			f.Check += fmt.Sprintf(", turn %d", f.Turn)
		}
		fmt.Printf("      %s: %s\n", f.Check, f.Reason)
	}
}
