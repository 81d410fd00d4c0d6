package command

import "github.com/xeparity/xeparity/harness/internal/known"

// ruleFlags accept differences that the user already understands.
type ruleFlags struct {
	Rules string `type:"input" xor:"rules" placeholder:"FILE" help:"Accept the known differences that FILE lists. No rule lifts a STOP."`
	Known string `xor:"known" placeholder:"xenia|none" help:"Accept the known differences of Xenia, as canary. A xenia: side implies it."`
}

func (f ruleFlags) loadRules() (known.Choice, error) { return known.Load(f.Rules, f.Known) }
