package command

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/xeparity/xeparity/emu"
	"github.com/xeparity/xeparity/emu/image"
	"github.com/xeparity/xeparity/emu/ppc"
	"github.com/xeparity/xeparity/harness/internal/record"
	"github.com/xeparity/xeparity/harness/internal/report"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
	"github.com/xeparity/xeparity/harness/internal/statediff"
)

type diffStateCmd struct {
	Canary string `required:"" type:"input" placeholder:"DIR" help:"The reference engine's snapshot: the folder that holds cpu_state.json."`
	Ours   string `required:"" type:"input" placeholder:"DIR" help:"The snapshot to compare with it."`
	Out    string `short:"o" type:"report" placeholder:"FILE" help:"Write the full report: NAME.md (with NAME.json), NAME.html or NAME.json."`

	XEX               string `name:"xex" type:"input" xor:"title" placeholder:"FILE" help:"The title. Moves the gate to the canonical hash, which leaves out import records."`
	XEXJSON           string `name:"xex-json" type:"input" xor:"title" placeholder:"FILE" help:"The same from JSON that lists the import records, such as xenia-rs's xex.json."`
	ValidateIdentical bool   `xor:"rules,known" help:"Compare skipped and optional keys too; for two runs of one engine."`
	ruleFlags
	ciFlags
	updateFlags
}

func (c *diffStateCmd) Run(env *Env) (err error) {
	if err := c.prepare(env, report.StateKey); err != nil {
		return err
	}
	accepted, err := c.loadRules()
	if err != nil {
		return err
	}
	options := statediff.Options{Identical: c.ValidateIdentical, Disassemble: disassembleWord, Rules: accepted.Rules([2]bool{})}
	if c.XEX != "" {
		guest, err := c.openUpdated(env, c.XEX)
		if err != nil {
			return err
		}
		defer guest.Close()
		options.Title = describeGuest(guest)
	} else if c.TitleUpdate != "" {
		return errors.New("--title-update needs --xex, the title that it updates")
	}
	if c.XEXJSON != "" {
		if options.Title, err = statediff.ReadTitle(c.XEXJSON); err != nil {
			return err
		}
	}
	var sides [2]*snapshot.Tree
	for i, dir := range []string{c.Canary, c.Ours} {
		if sides[i], err = snapshot.Read(dir); err != nil {
			return err
		}
		env.Protect(snapshot.Paths(dir)...)
	}
	env.warnIfSame(filepath.Join(c.Canary, snapshot.CPUFile), filepath.Join(c.Ours, snapshot.CPUFile))
	result, err := statediff.Compare(sides[0], sides[1], options)
	if err != nil {
		return fmt.Errorf("%s: %w", c.XEX+c.XEXJSON, err)
	}
	part := report.State(result)
	if err := env.Write(report.Files(c.Out, part)...); err != nil {
		return err
	}
	report.StateSummary(env.Stdout, env.Style, result)
	return c.conclude(env, result.ExitCode, part)
}

func disassembleWord(word, addr uint32) string { return ppc.Disassemble(ppc.Word(word), addr) }

func describeGuest(guest *emu.Guest) *statediff.Title {
	t := describeTitle(guest.Image)
	if guest.Update != nil {
		t.BeforeUpdate = describeTitle(guest.Update.Base)
	}
	return t
}

func describeTitle(img *image.Image) *statediff.Title {
	t := &statediff.Title{
		Base: img.Base, Entry: img.Entry, Size: uint32(len(img.Data)),
		Canonical: sha256.Sum256(img.Canonicalize(img.Data)), Records: record.ImportRecords(img),
	}
	for _, s := range img.Sections {
		span := record.SectionSpan(img, s)
		t.Sections = append(t.Sections, span)
		if s.Code {
			t.Code = append(t.Code, span)
		}
	}
	return t
}
