package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/xeparity/xeparity/emu/ppc"
)

// jitFamily leaves out the code of one instruction's rule, or one guard, which compare must report.
var jitFamily = family{"jit", plantJIT, listJIT}

const (
	translateDir = "emu/jit/internal/translate"
	writtenDir   = "harness/internal/mutants/testdata/jit"

	// These stand in for a mutant's name. One has the build print the
	// instructions that have a rule, and the other each mutant that a run comes by.
	listRules, listReached = "?rules", "?reached"
)

// guardCalls are the translator's methods that only emit a check, or prepare for one.
var guardCalls = []string{
	"exitIf", "exitIfAny", "exitIfOverflow", "exitUnlessNormal", "checkNumbers", "checkCoarse", "checkLarge",
	"trapIfTiny", "screen", "screenOperands", "require", "preserve",
}

// otherGuards are statements that stand once in a file.
var otherGuards = []struct{ name, file, statement string }{
	{"inlined-callee", translateDir + "/branch.go", "c.compare(b32, c.get(ctr), imm(t.value))"},
	{"return-address", translateDir + "/branch.go", "c.Jump(amd64.NotEqual, c.misreturn)"},
	{"budget-at-departure", translateDir + "/branch.go", "c.Jump(amd64.Sign, short)"},
	{"budget-at-dispatch", translateDir + "/routines.go", "a.Jump(amd64.Sign, miss)"},
	{"table-tag", translateDir + "/routines.go", "a.Jump(amd64.NotEqual, miss)"},
	{"switch-range", translateDir + "/switch.go", "c.current.cond, c.current.taken = amd64.AboveOrEqual, table.miss"},
	{"skipped-result", translateDir + "/select.go", "c.Cmov(cond, b64, d, rdx)"},
	{"skipped-budget", translateDir + "/select.go", "c.Cmov(cond, b64, budget, rax)"},
	{"nan-in-lfs", translateDir + "/loadstore.go", "c.V(amd64.Vmaxss, c.get(i.d), x0, x0)"},
	{"nan-in-frsp", translateDir + "/float.go", "c.V(singles.max, d, x0, x0)"},
	{"nan-in-dot", translateDir + "/vector_float.go", "c.V(singles.max, x1, x0, x0)"},
	{"denormal-in-rounding", translateDir + "/vector_float.go", "c.V(amd64.Vmaxps, x0, v.b, v.b)"},
	{"summary-overflow", "emu/jit/engine.go", "e.overflowed = true"},
	{"rewritten-code", "emu/jit/engine.go", "e.space.OnCodeChange(e.forget)"},
	{"spin-code", "emu/interp/engine.go", "e.spins.forget()"},
}

// spinGuards are what the profiled JIT tests before it skips a loop. With the mutant, each is
// false, or true if it is a need.
var spinGuards = []struct {
	name, condition string
	need            bool
}{
	{"spin-registers", "!unchanged", false},
	{"spin-memory", "!p.memoryHolds(from.values)", false},
	{"spin-stores", "to.values != from.values", false},
	{"spin-lap-memory", "!p.memoryHolds(0)", false},
	{"spin-floats", "!i.keepsToScalars()", false},
	{"spin-clock", "!isTimeBase(i.word().SPR())", true},
	{"spin-lap-registers", "scalarsOf(s) == start", true},
}

// switchSource is for ppc, which all the changed packages import.
const switchSource = `package ppc

import (
	"fmt"
	"os"
	"sync"
)

var (
	mutant  = os.Getenv("XEPARITY_MUTANT")
	reached sync.Map
)

func Mutated(name string) bool {
	if mutant == "` + listReached + `" {
		if _, seen := reached.LoadOrStore(name, true); !seen {
			fmt.Println(name)
		}
	}
	return name == mutant
}
`

const rulesSource = `package translate

import (
	"fmt"
	"os"

	"github.com/xeparity/xeparity/emu/ppc"
)

var Mutated = ppc.Mutated

func init() {
	if os.Getenv("XEPARITY_MUTANT") != "` + listRules + `" {
		return
	}
	for op := range ppc.Ops() {
		if r := rules()[ppc.DecodeVector(op, op.Bits()).Op]; r.emit != nil && r.traits&ignoresOperands == 0 {
			fmt.Println(op)
		}
	}
	os.Exit(0)
}
`

// guardNames are found by plantJIT.
var guardNames []string

func plantJIT(o overlay) error {
	paths, _ := filepath.Glob(translateDir + "/*.go") // the pattern is well formed
	for _, path := range paths {
		if err := plantGuards(o, filepath.ToSlash(path)); err != nil {
			return err
		}
	}
	o["emu/ppc/mutated.go"], o[translateDir+"/mutated.go"] = switchSource, rulesSource
	for _, g := range spinGuards {
		name, format := "guard/"+g.name, "(%s && !ppc.Mutated(%q))"
		if g.need {
			format = "(%s || ppc.Mutated(%q))"
		}
		if err := o.replace("emu/interp/spin.go", g.condition, fmt.Sprintf(format, g.condition, name)); err != nil {
			return err
		}
		guardNames = append(guardNames, name)
	}
	for _, g := range otherGuards {
		name, test := "guard/"+g.name, "Mutated"
		if !strings.HasPrefix(g.file, translateDir) {
			test = "ppc.Mutated"
		}
		planted := fmt.Sprintf("if !%s(%q) { %s }", test, name, g.statement)
		if g.name == "inlined-callee" { // so that it is always the one
			planted = fmt.Sprintf("if t.value != 0 && Mutated(%q) { c.Do(amd64.Cmp, b32, rax, rax) } else { %s }", name, g.statement)
		}
		if err := o.replace(g.file, g.statement, planted); err != nil {
			return err
		}
		guardNames = append(guardNames, name)
	}
	return o.replace(translateDir+"/instr.go", "\ti.emit(c, i)\n", "\tif !Mutated(\"rule/\" + ppc.Decode(i.word).String()) { i.emit(c, i) }\n")
}

// plantGuards makes each of a file's guardCalls conditional, and names it after its function.
func plantGuards(o overlay, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, text, 0)
	if err != nil {
		return err
	}
	var planted strings.Builder
	done, function := 0, ""
	for node := range ast.Preorder(file) {
		if declared, ok := node.(*ast.FuncDecl); ok {
			function = declared.Name.Name
		}
		if _, ok := node.(*ast.ExprStmt); !ok {
			continue
		}
		from, to := files.Position(node.Pos()).Offset, files.Position(node.End()).Offset
		method, _, _ := strings.Cut(strings.TrimPrefix(string(text[from:to]), "c."), "(")
		if !slices.Contains(guardCalls, method) {
			continue
		}
		name := "guard/" + function + "/" + method
		for n := 2; slices.Contains(guardNames, name); n++ {
			name = fmt.Sprintf("guard/%s/%s-%d", function, method, n)
		}
		fmt.Fprintf(&planted, "%sif !Mutated(%q) { %s }", text[done:from], name, text[from:to])
		done, guardNames = to, append(guardNames, name)
	}
	o[path] = planted.String() + string(text[done:])
	return nil
}

// jitGuest is one on which the engines agree, with the mutants that it comes by.
type jitGuest func() (path string, reached []string, err error)

func (l *lab) jitGuest(write func() (path string, err error)) jitGuest {
	var path string
	check := sync.OnceValues(func() (_ []string, err error) {
		path, err = write()
		if err != nil {
			return nil, err
		}
		code, out, err := l.compare(listReached, path)
		if err == nil && code != 0 {
			err = fmt.Errorf("compare fails on %s with no mutant:\n%s", path, out)
		}
		return strings.Fields(out), err
	})
	return func() (string, []string, error) {
		reached, err := check()
		return path, reached, err
	}
}

func listJIT(l *lab) (mutants []mutant, _ error) {
	_, out, err := l.run(listRules, ".")
	paths, _ := filepath.Glob(writtenDir + "/*.s") // the pattern is well formed
	var written []jitGuest
	for _, path := range paths {
		written = append(written, l.jitGuest(func() (string, error) { return path, nil }))
	}
	candidates, forGuards := map[string][]jitGuest{}, slices.Clone(written)
	for op := range ppc.Ops() {
		name := "rule/" + op.String()
		if !slices.Contains(strings.Fields(out), op.String()) {
			continue
		}
		candidates[name] = written
		if op.Family() == ppc.FamilyBranch {
			continue
		}
		guest := l.jitGuest(func() (string, error) {
			path := l.path(name + ".s")
			return path, os.WriteFile(path, []byte(guestFor(op)), 0o666)
		})
		candidates[name] = append([]jitGuest{guest}, written...)
		if slices.Contains(guardedOps, op) {
			forGuards = append(forGuards, guest)
		}
	}
	for _, name := range guardNames {
		candidates[name] = forGuards
	}
	for _, name := range slices.Sorted(maps.Keys(candidates)) {
		mutants = append(mutants, mutant{name, func() (verdict, error) { return l.judgeJIT(name, candidates[name]) }})
	}
	return mutants, err
}

func (l *lab) judgeJIT(name string, guests []jitGuest) (verdict, error) {
	for _, guest := range guests {
		path, reached, err := guest()
		if err != nil {
			return "", err
		}
		if !slices.Contains(reached, name) {
			continue
		}
		switch code, out, err := l.compare(name, path); {
		case err != nil:
			return "", err
		case code == 1:
			return byCompare, nil
		case code != 0 && strings.Contains(out, "goroutine "):
			return byCrash, nil
		case code != 0:
			return "", fmt.Errorf("compare exits with %d on %s:\n%s", code, path, out)
		}
	}
	return survived, nil
}

// compare is bounded, since a wrong branch may loop for ever.
func (l *lab) compare(mutant, guest string) (int, string, error) {
	return l.run(mutant, ".", "compare", guest, "-n", "20M", "--runs", "1")
}
